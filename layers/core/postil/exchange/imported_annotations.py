"""Makes notes of other tools' annotations, by finding their places in Postil's text."""

from postil.exchange.foreign_annotations import ForeignAnnotations
from postil.exchange.format import Annotation, is_span
from postil.exchange.places import Places
from postil.formats.assembly import clean
from postil.notes.model import Note, Range
from postil.text.model import Reading

# With this much of each text, a note fits its record. The export has them whole.
_TEXT_CHARS = 40_000


def imported_notes(reading: Reading, foreign: ForeignAnnotations) -> list[Note]:
    places = Places(reading, foreign.content, foreign.pages)
    return [_note(places, each, foreign.labels[each.annotationLabel].text) for each in foreign.annotations]


def _note(places: Places, annotation: Annotation, label: str) -> Note:
    """Its label serves as its category. If its words are not in the text, it has no range, and keeps them itself."""
    fields: dict[str, object] = {"categories": [clean(label)], "labels": [clean(label)]}
    if summary := clean(annotation.long_description or ""):
        fields["summary"] = summary[:_TEXT_CHARS]
    name = annotation.id or ""
    note = Note(origin="imported", id=name, name=name, fields=fields)
    first, is_found = places.inward(annotation)
    if not is_found:
        return note.but(fields=fields | {"text": clean(annotation.rawText)[:_TEXT_CHARS], "page": first.page})
    end = first.end
    pages = annotation.annotation_json
    if not is_span(pages) and len(pages) > 1:
        # Its words are looked for page by page, since a footer may stand between them.
        number = max(pages, key=int)
        rest = annotation.model_copy(update={"rawText": "", "annotation_json": {number: pages[number]}})
        last, is_found = places.inward(rest)
        end = max(end, last.end) if is_found else end
    return note.but(ranges=[Range(start=first.start, end=end, page=first.page)])
