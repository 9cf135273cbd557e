"""A note: ranges of a reading, fields, an origin, an author and a version."""

import secrets
import time
from typing import Any, Final, Literal, NamedTuple, cast

from postil.catalog.model import Edition
from postil.catalog.stored import Stored

Origin = Literal["passage", "row", "config", "imported", "section", "finding"]
"""The first three are sessions: on a document, by their unit, or from a config."""

UNPLACED: Final = "~"
"""Begins the key of a note that has no place in the text. It sorts after those that have."""


def new_stamp() -> int:
    """Microseconds since 1970."""
    return time.time_ns() // 1000


def new_note_id() -> str:
    return secrets.token_hex(6)


class Previous(Stored):
    """The words that a range had, before a revision changed them."""

    document_id: str
    text: str
    before: str = ""
    after: str = ""
    is_cut: bool = False


class Range(Stored):
    start: int
    end: int
    page: int | None = None
    is_chunk: bool = False
    """It is one of a session's chunks, and what is written on it holds only for a chunk with just these words."""
    previous: Previous | None = None
    """If its words are gone. It then covers what stands in their place, and is empty if nothing does."""

    def overlaps(self, start: int, end: int) -> bool:
        return max(self.start, start) < min(self.end, end)


class Link(Stored):
    kind: str
    to: Range


class Note(Stored):
    origin: Origin
    name: str = ""
    """A finding's field, a section's key, or an imported annotation's id."""
    ranges: list[Range] = []
    fields: dict[str, Any] = {}
    links: list[Link] = []

    # A write sets these four, and they stay the same in every version of the document that the note is carried to.
    id: str = ""
    author: str | None = None
    version: int = 0
    """Rises with each write that changes it. Callers compare it, as `if_version`."""
    stamp: int = 0
    """When it was written; always later than the note that it replaced. Of two notes, the later one stands."""

    # Carrying sets these.
    inherited: int = 0
    """The stamp that it had when it last came from another reading."""
    is_outdated: bool = False
    """It tells of the whole text, which a revision has changed."""
    is_settled: bool = False
    """It is stale, and someone has written on what took its words' place."""

    @property
    def is_deleted(self) -> bool:
        """A deleted note stays as a record, so that no earlier version brings it back."""
        return not (self.fields or self.links)

    @property
    def is_stale(self) -> bool:
        return self.is_outdated or any(each.previous for each in self.ranges)

    @property
    def tells_of_whole_text(self) -> bool:
        """A finding of "none" does so even if it quotes something, since the clause may be added anywhere."""
        return not self.ranges or (self.origin == "finding" and self.fields.get("value") is None)

    @property
    def is_placed(self) -> bool:
        return bool(self.ranges) and not self.is_stale

    @property
    def is_listed(self) -> bool:
        """Whether it says something of the present text. Links alone do not."""
        return bool(self.fields) and not self.is_stale

    @property
    def passages(self) -> list["Note"]:
        """As a list shows it: a finding once for each piece of its evidence, or of a stale one's that is gone."""
        if self.origin != "finding" or (self.is_outdated and not self.ranges):
            return [self]
        gone = [each for each in self.ranges if each.previous]
        return [self.but(ranges=[each]) for each in gone or self.ranges]

    @property
    def standing_links(self) -> list[Link]:
        """Those whose targets are in the text. The others wait for theirs to come back."""
        return [link for link in self.links if link.to.previous is None]

    @property
    def is_own(self) -> bool:
        """Whether it was last written on this very reading."""
        return self.stamp > self.inherited

    @property
    def key(self) -> str:
        """A shelf holds one note under each key: one finding for a field, and one annotation for a range."""
        if self.origin == "finding":
            return self.name
        if not self.is_placed:
            return UNPLACED + self.id
        return range_key(self.ranges[0].start, self.ranges[0].end, self.name)


def range_key(start: int, end: int, name: str = "") -> str:
    """These sort in reading order."""
    return f"{start:016d}-{end:016d}{name and f'-{name}'}"


class Shelf(NamedTuple):
    """The notes of one origin on one reading."""

    owner: str
    """A document's id, or that of a session from a config."""
    reading: int
    origin: Origin

    @classmethod
    def of(cls, document: Edition, origin: Origin) -> "Shelf":
        return cls(document.id, document.reading.number, origin)

    @classmethod
    def named(cls, name: str) -> "Shelf":
        owner, _, rest = name.partition(".")
        reading, _, origin = rest.partition("-")
        return cls(owner, int(reading), cast(Origin, origin))

    @property
    def name(self) -> str:
        """For the shelf of a session on a document, this is the session's id."""
        return f"{self.owner}.{self.reading}-{self.origin}"
