"""Takes a document's sessions out of one store, and puts them into another."""

import re
from collections.abc import Iterable
from dataclasses import replace

from postil.annotation.checks import taxonomy_faults
from postil.annotation.model import PHRASE_ID, Annotation, Layout, Piece, Unit, phrase_id
from postil.annotation.sessions import Sessions
from postil.annotation.taxonomy import Taxonomy
from postil.annotation.validation_errors import shown
from postil.catalog.model import Edition
from postil.catalog.stored import Stored
from postil.errors import InvalidArgument, LimitExceeded
from postil.notes.model import Note
from postil.text.model import Reading

Range = tuple[int, int]


class Mark(Stored):
    """A chunk or a phrase that has an annotation, or is the target of a relation."""

    id: str
    start: int
    end: int
    page: int | None = None
    text: str
    """What stands from `start` to `end`."""
    annotation: Annotation = Annotation()
    """Its relations name other marks."""


class SavedSession(Stored):
    unit: Unit
    taxonomy: Taxonomy
    marks: list[Mark]


def dump(sessions: Sessions, document: Edition) -> list[SavedSession]:
    saved = []
    for opened in sessions.of(document):
        marks = [
            Mark(
                id=piece.id,
                start=piece.start,
                end=piece.end,
                page=piece.page,
                text=opened.source.text[piece.start : piece.end],
                annotation=annotation,
            )
            for piece, annotation in opened.written()
        ]
        if marks and opened.session.unit:
            saved.append(SavedSession(unit=opened.session.unit, taxonomy=opened.session.taxonomy, marks=marks))
    return saved


def restore(sessions: Sessions, document: Edition, saved: SavedSession) -> list[str]:
    """Overwrites nothing, so it may run twice. Returns what could not be restored, as warnings."""
    reading = sessions.contents.reading(document)
    ranges = {mark.id: found for mark in saved.marks if (found := _anchor(reading.text, mark))}
    chunks = [found for name, found in ranges.items() if not PHRASE_ID.fullmatch(name)]
    try:
        opened = sessions.resume_or_create(
            document, saved.unit, saved.taxonomy, lambda usual: _spliced(reading, Layout(usual), chunks)
        )
    except (InvalidArgument, LimitExceeded) as error:
        return [f"No {saved.unit} annotation was restored. {error.message}"]

    first_on = {found: name for name, found in reversed(ranges.items())}
    placed = {name: opened.layout.on(*found) for found, name in first_on.items()}
    ids = {name: piece.id for name, piece in placed.items()}
    present = {piece: annotation for piece, annotation in opened.written() if not annotation.is_empty}
    restored: dict[str, Note] = {}
    warnings = []
    for mark in saved.marks:
        piece = placed.get(mark.id)
        moved = mark.annotation.retargeted(
            {target: ids[target] for _, target in mark.annotation.links if target in ids and target != mark.id}
        )
        if piece is None:
            fault = "its text is not in the document"
        elif faults := taxonomy_faults(opened.session.taxonomy, moved):
            fault = faults[0].message.rstrip(".")
        elif moved.length > sessions.settings.max_annotation_chars:
            fault = f"it is longer than {sessions.settings.max_annotation_chars:,} characters"
        elif present.get(piece, moved).model_dump() != moved.model_dump():
            fault = "the chunk has another annotation, which stays"
        else:
            if piece not in present and not moved.is_empty:
                restored[opened.key_of(piece)] = opened.note(piece, moved)
            lost = len(mark.annotation.links) - len(moved.links)
            fault = f"{lost} of its relations lead to no other chunk" if lost else ""
        if fault and not mark.annotation.is_empty:
            warnings.append(f"The annotation of {shown(mark.text)} was not restored in full: {fault}.")
    if restored:
        sessions.writes.fill(document, saved.unit, restored, "import")
    return warnings


def _anchor(text: str, mark: Mark) -> Range | None:
    if not mark.text.strip():
        return None
    if mark.start >= 0 and text.startswith(mark.text, mark.start):
        return mark.start, mark.start + len(mark.text)
    places = re.finditer(r"\s+".join(map(re.escape, mark.text.split())), text)
    return min((place.span() for place in places), key=lambda span: abs(span[0] - mark.start), default=None)


def _spliced(reading: Reading, usual: Layout, ranges: Iterable[Range]) -> list[Piece]:
    """The usual chunks, cut anew where another chunker or model had put the marks' bounds elsewhere."""
    by_range = {(piece.start, piece.end): piece for piece in usual.pieces}
    marked: list[Range] = []
    for start, end in sorted(set(ranges)):
        if not marked or start >= marked[-1][1]:
            marked.append((start, end))
    bounds = [0, *(bound for pair in marked for bound in pair), len(reading.text)]
    rest = [
        (max(piece.start, start), min(piece.end, end))
        for start, end in zip(bounds[::2], bounds[1::2], strict=True)
        for piece in usual.overlapping(start, end)
    ]
    pieces: list[Piece] = []
    for start, end in sorted([*marked, *rest]):
        if reading.text[start:end].strip():
            section = next((piece.section for piece in usual.overlapping(start, end)), ())
            odd = Piece(phrase_id(start, end), 0, start, end, reading.page_at(start), section)
            pieces.append(replace(by_range.get((start, end), odd), position=len(pieces)))
    return pieces
