"""Takes a document's findings out of one store, and puts them into another."""

from collections.abc import Iterable
from dataclasses import replace

from pydantic import BaseModel, Field

from postil.errors import PostilError
from postil.finding.quotations import Quotations
from postil.notes.model import Note, Previous, Range
from postil.review.evidence import MAX_EVIDENCE, proven
from postil.review.fields import FieldDefinition, Fields, Value, named
from postil.review.findings import Finding, Quotation, Verdict
from postil.review.typed_values import typed
from postil.text.model import Reading


class SavedQuotation(BaseModel):
    text: str
    """As a reader sees it."""
    start: int = Field(ge=0)
    stored: str
    """What stands at `start` in Postil's text, or stood there before a revision."""
    item: int | None = Field(None, ge=0)
    is_gone: bool = False


class SavedFinding(BaseModel):
    field: FieldDefinition
    """As the value was recorded for it."""
    value: Value = None
    evidence: list[SavedQuotation] = Field([], max_length=MAX_EVIDENCE)
    note: str = ""
    author: str | None = None
    verdict: Verdict | None = None
    reviewed_by: str | None = None
    reason: str = ""
    is_outdated: bool = False


def dump(notes: Iterable[Note], fields: Fields, reading: Reading) -> list[SavedFinding]:
    saved = []
    for note in notes:
        field = named(fields, note.name)
        if note.is_deleted or field is None:
            continue
        finding = Finding.of(note)
        evidence = []
        for quotation, place in zip(finding.evidence, note.ranges, strict=True):
            stored = place.previous.text if place.previous else reading.text[place.start : place.end]
            parts = {name: getattr(quotation, name) for name in ("text", "start", "item", "is_gone")}
            evidence.append(SavedQuotation(stored=stored, **parts))
        saved.append(
            SavedFinding(
                field=_fitting(field, finding),
                value=finding.value,
                evidence=evidence,
                note=finding.note,
                author=finding.author,
                verdict=note.fields.get("verdict"),
                reviewed_by=note.fields.get("reviewed_by"),
                reason=finding.reason,
                is_outdated=note.is_outdated,
            )
        )
    return saved


def restored(saved: list[SavedFinding], document_id: str, reading: Reading) -> tuple[dict[str, Note], list[str]]:
    """The notes by key, and warnings. An archive is checked as an agent is: evidence that is not there is stale."""
    quotations = Quotations(reading)
    notes: dict[str, Note] = {}
    warnings = []
    for each in saved:
        name = each.field.name[:80]
        ranges = [_range_of(quotation, document_id, reading, quotations) for quotation in each.evidence]
        evidence = []
        for quotation, place in zip(each.evidence, ranges, strict=True):
            text = quotation.text if place.previous else _words_at(place, quotation.text, quotations)
            evidence.append(Quotation(text, place.page, place.start, place.end, quotation.item))
        try:
            each.field.check()
            finding = proven(each.field, typed(each.field, each.value), evidence)
        except PostilError as error:
            warnings.append(f"The finding for `{name}` was not imported. {error.message}")
            continue
        if sum(place.previous is not None for place in ranges) > sum(old.is_gone for old in each.evidence):
            warnings.append(f"The evidence for `{name}` was not found in the text, so the finding is stale.")
        finding = replace(finding, note=each.note, author=each.author)
        note = finding.judged(each.verdict, each.reviewed_by, each.reason).as_note(name)
        notes[note.key] = note.but(ranges=ranges, is_outdated=each.is_outdated and note.tells_of_whole_text)
    return notes, warnings


def _fitting(field: FieldDefinition, finding: Finding) -> FieldDefinition:
    """A value that came from another collection may be none of this one's field."""
    value = finding.value
    bare = FieldDefinition(name=field.name, type="text", unit=finding.unit, many=isinstance(value, list))
    candidates = [field.but(description="", unit=finding.unit), bare, bare.but(type="number"), bare.but(type="boolean")]
    return next(each for each in candidates if each.takes(value))


def _range_of(saved: SavedQuotation, document_id: str, reading: Reading, quotations: Quotations) -> Range:
    if not saved.is_gone:
        if saved.stored and reading.text.startswith(saved.stored, saved.start):
            return Range(start=saved.start, end=saved.start + len(saved.stored), page=reading.page_at(saved.start))
        # Another release may have read the same bytes otherwise.
        if places := quotations.places(saved.text):
            nearest = min(places, key=lambda place: abs(place.start - saved.start))
            return Range(start=nearest.start, end=nearest.end, page=nearest.page)
    start = min(saved.start, len(reading.text))
    previous = Previous(document_id=document_id, text=saved.stored or saved.text)
    return Range(start=start, end=start, page=reading.page_at(start), previous=previous)


def _words_at(place: Range, saved: str, quotations: Quotations) -> str:
    """The document's own, whatever the archive says. A quotation keeps its omissions."""
    words = quotations.words_in(place.start, place.end)
    parts = saved.split(" … ")
    return saved if len(parts) > 1 and all(part in words for part in parts) else words
