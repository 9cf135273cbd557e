"""The footnote that each mark in a part of a document leads to."""

import re
from bisect import bisect_left
from collections import defaultdict

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.application.viewing.markup import FOOTNOTE_MARK
from postil.text.model import Reading, Span

_NOTE_CHARS = 500
_MOST_MARKS = 2_000


class Footnote(BaseModel):
    page: int | None
    start: int
    end: int
    text: str = Field(description=f"At most {_NOTE_CHARS} characters")


class Mark(BaseModel):
    label: str
    start: int
    end: int
    note: Footnote


class Marks(BaseModel):
    marks: list[Mark] = Field(description=f"The first {_MOST_MARKS:,} that have a note")


def marks_in(call: Call, document_id: str, start: int, end: int | None) -> Marks:
    reading = call.workspace.contents.reading(call.workspace.catalog.require_readable(document_id))
    notes = _notes_by_label(reading)
    note_starts = {note.start for same_label in notes.values() for note in same_label}
    marks = []
    for found in FOOTNOTE_MARK.finditer(reading.text, start, len(reading.text) if end is None else end):
        if found[1] not in notes or found.start() in note_starts:
            continue
        span = _note_of(reading, found, notes[found[1]])
        text = reading.text[span.start : min(span.end, span.start + _NOTE_CHARS)]
        note = Footnote(page=span.page, start=span.start, end=span.end, text=text)
        marks.append(Mark(label=found[1], start=found.start(), end=found.end(), note=note))
        if len(marks) == _MOST_MARKS:
            break
    return Marks(marks=marks)


def _notes_by_label(reading: Reading) -> dict[str, list[Span]]:
    notes = defaultdict(list)
    for span in reading.spans:
        if span.kind == "footnote" and (found := FOOTNOTE_MARK.match(reading.text, span.start, span.end)):
            notes[found[1]].append(span)
    return notes


def _note_of(reading: Reading, mark: re.Match[str], notes: list[Span]) -> Span:
    """Numbers may begin anew on each page or in each chapter. So it is the note on the mark's page, or the next."""
    following = bisect_left(notes, mark.start(), key=lambda note: note.start)
    nearest = notes[following : following + 1] + notes[max(following - 1, 0) : following]
    page = reading.page_at(mark.start())
    return next((note for note in nearest if note.page == page), nearest[0])
