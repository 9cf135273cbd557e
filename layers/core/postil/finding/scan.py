"""One call's part of a find: it fills a page with matches, and counts as far as its time allows.

The count runs ahead of the pages, and the cursor holds both places. So nothing is counted twice, and all the pages
of a find together read each text about twice.
"""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from pydantic import BaseModel

from postil.catalog.directory import Entry
from postil.catalog.model import Edition
from postil.errors import Conflict
from postil.finding.matcher import Matcher, PhraseMatcher
from postil.finding.offsets import ByteOffsets
from postil.finding.texts import Texts, place_in_order

Offer = Callable[[Edition, int, int], bool]
"""Is given a match by its offsets, and tells whether the page had room for it."""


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
    listed: int = 0
    """How many matches the pages have had."""
    last: str = ""
    """The last document in which a match was counted."""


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
        texts: Texts,
        matcher: Matcher,
        entries: list[Entry],
        ranges: list[tuple[int, int]] | None,
        are_named: bool,
        deadline: float,
    ) -> None:
        """With `ranges`, only those parts of each text are looked through."""
        self._texts = texts
        self._matcher = matcher
        self._entries = sorted(entries, key=place_in_order)
        self._ranges = ranges
        self._are_named = are_named
        self._deadline = deadline
        self._listed = 0
        self._last = ""
        self.documents: dict[str, Counted] = {}
        self.met_emptiness = False

    def run(self, before: Progress, offer: Offer) -> Progress:
        if before.counted == END:
            # The total has been told, so documents that came since are no part of this find.
            self._entries = [entry for entry in self._entries if place_in_order(entry) <= before.last]
        shown = self._show(before, offer)
        counted = max(shown, before.counted)
        if counted != END and time.monotonic() < self._deadline:
            counted = self._count_from(counted)
        return Progress(
            shown=shown,
            counted=counted,
            total=before.total + sum(each.count for each in self.documents.values()),
            listed=before.listed + self._listed,
            last=self._last or before.last,
        )

    def _show(self, before: Progress, offer: Offer) -> Place:
        """Returns where it stopped."""
        offsets: dict[str, ByteOffsets] = {}
        with closing(self._steps(before.shown)) as steps:
            for step in steps:
                # Each call gets past the place at which it began, however little time it has.
                if time.monotonic() > self._deadline and step.place > before.shown:
                    return step.place
                if step.match_end is None:
                    continue
                if step.document.id not in offsets:
                    offsets = {step.document.id: ByteOffsets(step.data)}
                if not offer(step.document, *offsets[step.document.id].range_of(step.place.byte, step.match_end)):
                    return step.place
                self._listed += 1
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
        if document.id not in self.documents:
            self.documents[document.id] = Counted(document_id=document.id, filename=document.filename, count=0)
            self._last = step.place.document
        self.documents[document.id].count += 1

    def _steps(self, start: Place) -> Generator[_Step, None, None]:
        following = (entry for entry in self._entries if place_in_order(entry) >= start.document)
        documents = self._texts.editions(following, self._are_named)
        for document, data in self._texts.of(documents, visible=isinstance(self._matcher, PhraseMatcher)):
            name, reading = place_in_order(document), document.reading.number
            first = start.byte if name == start.document else 0
            if name == start.document and reading != start.reading:
                raise Conflict(f"Document {document.id} has been read again since. Begin again without `cursor`.")
            yield _Step(Place(name, reading, first), document, data)
            for begin, end in self._matches(data, first):
                self.met_emptiness |= begin == end
                yield _Step(Place(name, reading, begin), document, data, end if end > begin else None)

    def _matches(self, data: bytes, first: int) -> Iterator[tuple[int, int]]:
        ranges = [(0, len(data))]
        if self._ranges is not None:
            offsets = ByteOffsets(data)
            ranges = [(offsets.byte_of(start), offsets.byte_of(end)) for start, end in self._ranges]
        for start, end in ranges:
            if first < end:
                yield from self._matcher.matches(data, max(start, first), end)
