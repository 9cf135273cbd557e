"""A document's index: a tree of sections, each anchored in the canonical text."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

from postil.catalog.model import IndexOrigin
from postil.catalog.stored import Stored
from postil.errors import NotFound
from postil.notes.carrying import left_behind
from postil.notes.model import Note

Range = tuple[int, int]


class Entry(Stored):
    key: str
    """Unique within the document. With the document's id before it, it is the `section_id`."""
    title: str
    long_description: str | None = None
    parent: str | None = None
    start: int
    anchor_end: int
    page: int | None = None
    author: str | None = None
    """Who last wrote it; None for a heading as it was extracted."""
    version: int = 0
    """Rises with each edit."""


class Index(Stored):
    origin: IndexOrigin = "extracted"
    entries: list[Entry] = []
    from_headings: bool = False
    """It began as the extracted one, so the headings of the document's next version belong in it too."""
    generation: int = 0
    """The stamp of the write that made it as a whole; 0 if it began as the extracted one."""


class Tree:
    def __init__(self, document_id: str, index: Index, length: int, notes: Sequence[Note] = ()) -> None:
        """`length` is that of the document's text, and `notes` are what a stored index is made from."""
        self.notes = notes
        self.document_id, self.index, self._length = document_id, index, length
        self.by_key = {entry.key: entry for entry in index.entries}
        self.depths = {entry.key: len(self.path(entry)) for entry in index.entries}
        self.entries = sorted(index.entries, key=lambda entry: (entry.start, self.depths[entry.key]))

    def section_id(self, key: str) -> str:
        return f"{self.document_id}-{key}"

    def require(self, section_id: str) -> Entry:
        document_id, _, key = section_id.partition("-")
        if document_id != self.document_id or key not in self.by_key:
            raise NotFound(
                f"Document {self.document_id} has no section {section_id[:80]!r}. get_document_index lists its "
                "sections; their ids change when the index is replaced."
            )
        return self.by_key[key]

    @cached_property
    def not_carried(self) -> dict[str, Note]:
        """By `section_id`, the written entries whose anchors a revision took away."""
        return {self.section_id(note.name): note for note in left_behind(self.notes)}

    def path(self, entry: Entry) -> list[Entry]:
        """From the root down to the entry."""
        path = [entry]
        while (parent := path[-1].parent) is not None:
            path.append(self.by_key[parent])
        return path[::-1]

    def family(self, entry: Entry) -> list[Entry]:
        """The entry and its descendants, in reading order."""
        return [other for other in self.entries if any(each is entry for each in self.path(other))]

    @cached_property
    def ends(self) -> dict[str, int]:
        """A section runs to the next entry that is not its descendant."""
        ends = dict.fromkeys(self.by_key, self._length)
        running: list[Entry] = []
        for entry in self.entries:
            above = {each.key for each in self.path(entry)}
            ended = {each.key for each in running if each.key not in above and each.start < entry.start}
            ends |= dict.fromkeys(ended, entry.start)
            running = [*(each for each in running if each.key not in ended), entry]
        return ends

    def ranges(self, entry: Entry) -> list[Range]:
        """The section with its descendants: one range, unless a descendant is anchored elsewhere."""
        ranges: list[Range] = []
        for each in self.family(entry):
            if ranges and each.start <= ranges[-1][1]:
                ranges[-1] = ranges[-1][0], max(ranges[-1][1], self.ends[each.key])
            else:
                ranges.append((each.start, self.ends[each.key]))
        return ranges

    def titles_at(self, start: int, end: int) -> list[str]:
        """The path of the section that holds most of a passage."""
        _, _, entry = max(self._shares(start, end), key=lambda share: share[:2], default=(0, 0, None))
        return [each.title for each in self.path(entry)] if entry else []

    def _shares(self, start: int, end: int) -> Iterator[tuple[int, int, Entry]]:
        first = max(bisect_right(self.entries, start, key=lambda entry: entry.start) - 1, 0)
        for place in range(first, len(self.entries)):
            entry = self.entries[place]
            if entry.start >= end:
                return
            own_end = self.entries[place + 1].start if place + 1 < len(self.entries) else end
            yield max(0, min(end, own_end) - max(start, entry.anchor_end)), place, entry


def in_cycles(parents: dict[str, str | None]) -> set[str]:
    """The keys that are their own ancestors."""
    looped: set[str] = set()
    seen: set[str] = set()
    for first in parents:
        trail: list[str] = []
        key: str | None = first
        while key is not None and key not in seen:
            seen.add(key)
            trail.append(key)
            key = parents.get(key)
        if key in trail:
            looped.update(trail[trail.index(key) :])
    return looped
