"""How many notes of each kind a shelf has, so that a total need not read them all."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from postil.notes.carrying import left_behind
from postil.notes.model import Note
from postil.search.hits import folded_tag
from postil.storage.records import Json

# A listing reads the counts of every shelf, so each has to stay small.
_MAX_JSON_CHARS = 20_000


class Group(NamedTuple):
    """Notes that no filter tells apart."""

    categories: tuple[str, ...]
    subtypes: tuple[str, ...]
    tags: tuple[str, ...]

    @classmethod
    def of(cls, note: Note) -> "Group":
        fields = note.fields
        terms = (fields.get("categories", ()), fields.get("subtypes", {}).values(), fields.get("tags", ()))
        return cls(*(tuple(sorted(each)) for each in terms))


@dataclass(frozen=True)
class Wanted:
    """Every term that is given must be on one and the same note."""

    category: str | None = None
    subtype: str | None = None
    tag: str | None = None

    def takes(self, group: Group) -> bool:
        return (
            self.category in (None, *group.categories)
            and self.subtype in (None, *group.subtypes)
            and (self.tag is None or folded_tag(self.tag) in map(folded_tag, group.tags))
        )


class Count(NamedTuple):
    notes: int = 0
    checksum: int = 0
    """Of their keys. It changes if one note goes and another comes, and not if one is edited."""

    def plus(self, other: "Count") -> "Count":
        return Count(self.notes + other.notes, self.checksum ^ other.checksum)

    @classmethod
    def of(cls, note: Note) -> "Count":
        return cls(len(note.passages), zlib.crc32(note.key.encode()))


@dataclass(frozen=True)
class Counts:
    groups: dict[Group, Count]
    chunks: int
    """How many of a session's chunks have a note. The other notes are on phrases."""
    not_carried: int
    stamps: int
    """A checksum that any write changes."""

    @classmethod
    def of(cls, notes: Sequence[Note]) -> "Counts":
        groups: dict[Group, Count] = {}
        stamps = 0
        for note in notes:
            stamps ^= zlib.crc32(f"{note.key} {note.stamp}".encode())
            if note.is_listed:
                group = Group.of(note)
                groups[group] = groups.get(group, Count()).plus(Count.of(note))
        chunks = sum(note.is_listed and note.is_placed and note.ranges[0].is_chunk for note in notes)
        return cls(groups, chunks, len(left_behind(notes)), stamps)

    @classmethod
    def from_stored(cls, value: Json, wanted: Wanted) -> "Counts | None":
        """None if what is stored cannot tell how many are wanted."""
        if "groups" not in value or (wanted.tag and not value["has_tags"]):
            return None
        groups = {Group(*map(tuple, terms)): Count(*count) for terms, count in value["groups"]}
        return cls(groups, value["chunks"], value["not_carried"], value["stamps"])

    def as_stored(self) -> Json:
        """Tags are free text, and may differ on every note. They are left out where they make too many groups."""
        untagged: dict[Group, Count] = {}
        for group, count in self.groups.items():
            bare = group._replace(tags=())
            untagged[bare] = untagged.get(bare, Count()).plus(count)
        value: Json = {"chunks": self.chunks, "not_carried": self.not_carried, "stamps": self.stamps}
        for kept in (self.groups, untagged):
            rows = json.dumps(list(kept.items()))
            if len(rows) <= _MAX_JSON_CHARS:
                return value | {"groups": json.loads(rows), "has_tags": kept is self.groups}
        return value

    def of_wanted(self, wanted: Wanted) -> Count:
        total = Count()
        for group, count in self.groups.items():
            if wanted.takes(group):
                total = total.plus(count)
        return total
