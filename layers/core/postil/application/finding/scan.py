"""One call's part of a find: it fills a page with matches, and counts as far as its time allows.

The count runs ahead of the pages, and the cursor holds both places. So nothing is counted twice, and all the pages
of a find together read each text about twice.
"""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from pydantic import BaseModel

from postil.application.call import Call
from postil.application.finding.matches import Citer, Match
from postil.application.finding.texts import editions, place_in_order, with_texts
from postil.application.operations.paging import json_size
from postil.application.scope import DocumentScope
from postil.catalog.directory import Entry
from postil.catalog.model import Edition
from postil.errors import Conflict
from postil.finding.marks import MarkEffects
from postil.finding.matcher import Matcher


class Place(NamedTuple):
    """Before a byte of a document's text. Places compare in reading order."""

    document: str
    reading: int
    byte: int


BEGINNING = Place("", 0, 0)
END = Place("~", 0, 0)


class Progress(BaseModel):
    shown: Place = BEGINNING
    counted: Place = BEGINNING
    total: int = 0


class Counted(BaseModel):
    document_id: str
    filename: str
    count: int


class _Step(NamedTuple):
    """Where the scan stands, and the match that begins there, if one does."""

    place: Place
    document: Edition
    data: bytes
    match_end: int | None = None


class Scan:
    def __init__(
        self,
        call: Call,
        matcher: Matcher,
        marks: MarkEffects,
        scope: DocumentScope,
        entries: list[Entry],
        are_named: bool,
        deadline: float,
    ) -> None:
        self._call = call
        self._matcher = matcher
        self._marks = marks
        self._ranges = scope.ranges
        self._entries = sorted(entries, key=place_in_order)
        self._are_named = are_named
        self._deadline = deadline
        self.matches: list[Match] = []
        self.documents: dict[str, Counted] = {}
        self.met_emptiness = False

    def run(self, before: Progress, context: int, room: int) -> Progress:
        """`room` is the characters that the matches may take."""
        shown = self._show(before, context, room)
        counted = max(shown, before.counted)
        if counted != END and time.monotonic() < self._deadline:
            counted = self._count_from(counted)
        total = before.total + sum(each.count for each in self.documents.values())
        return Progress(shown=shown, counted=counted, total=total)

    def _show(self, before: Progress, context: int, room: int) -> Place:
        """Returns where it stopped."""
        citers: dict[str, Citer] = {}
        with closing(self._steps(before.shown)) as steps:
            for step in steps:
                # Each call gets past the place at which it began, however little time it has.
                if time.monotonic() > self._deadline and step.place > before.shown:
                    return step.place
                if step.match_end is None:
                    continue
                if step.document.id not in citers:
                    citers = {step.document.id: Citer(self._call, step.document, step.data, context)}
                match = citers[step.document.id].match(step.place.byte, step.match_end)
                room -= json_size(match) + 2
                if room < 0 and self.matches:
                    return step.place
                self.matches.append(match)
                if step.place >= before.counted:
                    self._count(step)
        return END

    def _count_from(self, start: Place) -> Place:
        with closing(self._steps(start)) as steps:
            for step in steps:
                if time.monotonic() > self._deadline:
                    return max(step.place, start)
                if step.match_end is not None:
                    self._count(step)
        return END

    def _count(self, step: _Step) -> None:
        document = step.document
        self._marks.count(step.data, step.place.byte)
        if document.id not in self.documents:
            self.documents[document.id] = Counted(document_id=document.id, filename=document.filename, count=0)
        self.documents[document.id].count += 1

    def _steps(self, start: Place) -> Generator[_Step, None, None]:
        workspace = self._call.workspace
        following = (entry for entry in self._entries if place_in_order(entry) >= start.document)
        for document, data in with_texts(workspace, editions(workspace, following, self._are_named)):
            name, reading = place_in_order(document), document.reading.number
            first = start.byte if name == start.document else 0
            if name == start.document and reading != start.reading:
                raise Conflict(f"Document {document.id} has been read again since. Begin again without `cursor`.")
            yield _Step(Place(name, reading, first), document, data)
            for begin, end in self._matches(document, data, first):
                self.met_emptiness |= begin == end
                yield _Step(Place(name, reading, begin), document, data, end if end > begin else None)

    def _matches(self, document: Edition, data: bytes, first: int) -> Iterator[tuple[int, int]]:
        ranges = [(0, len(data))]
        if self._ranges is not None:
            text = data.decode()
            ranges = [(len(text[:start].encode()), len(text[:end].encode())) for start, end in self._ranges]
        for start, end in ranges:
            if first <= start:
                self._marks.look_through(document.id, document.filename, data, start, end)
            if first < end:
                yield from self._matcher.matches(data, max(start, first), end)
