"""A session, its chunks and the annotations as which it shows its notes."""

import re
import secrets
import time
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Final, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from postil.annotation.taxonomy import Taxonomy
from postil.catalog.stored import Stored
from postil.notes.model import Note

Unit = Literal["passage", "row"]
ChunkStatus = Literal["annotated", "pending"]

PHRASE_ID: Final = re.compile(r"range-([0-9]{1,10})-([0-9]{1,10})")
NOT_CARRIED: Final = "left-"
"""With a note's id after it, the `chunk_id` of an annotation that a revision left behind."""


def phrase_id(start: int, end: int) -> str:
    return f"range-{start}-{end}"


class Fields(Stored):
    """What can be written on a chunk."""

    categories: list[str] = []
    labels: list[str] = []
    subtypes: dict[str, str] = {}
    keywords: list[str] = []
    tags: list[str] = []
    notes: str = ""
    summary: str = ""
    relations: dict[str, list[str]] = {}


class Annotation(Fields):
    version: SkipJsonSchema[int] = Field(0, exclude=True)
    """Rises with each write that changes it. It belongs to the chunk, so it is in no export."""

    @classmethod
    def of(cls, note: Note) -> "Annotation":
        """Without relations, which only a session can name."""
        fields = {name: value for name, value in note.fields.items() if name in Fields.model_fields}
        return cls(**fields, version=note.version)

    def revised(self, changes: Mapping[str, Any]) -> "Annotation":
        """A category that is taken away takes its subtype with it, unless `changes` has the subtypes too."""
        changed = self.but(**changes)
        if "subtypes" in changes:
            return changed
        removed = set(self.categories) - set(changed.categories)
        return changed.but(subtypes={name: each for name, each in self.subtypes.items() if name not in removed})

    @property
    def status(self) -> ChunkStatus:
        described = (self.categories, self.labels, self.subtypes, self.keywords, self.tags, self.notes, self.summary)
        return "annotated" if any(described) else "pending"

    @property
    def is_empty(self) -> bool:
        return self.status == "pending" and not self.relations

    @property
    def links(self) -> list[tuple[str, str]]:
        """Each relation's type and target."""
        return [(kind, target) for kind, targets in self.relations.items() for target in targets]

    @property
    def length(self) -> int:
        words = [*self.categories, *self.labels, *self.subtypes.values(), *self.keywords, *self.tags]
        return sum(map(len, [*words, self.notes, self.summary, *(target for _, target in self.links)]))

    def retargeted(self, ids: dict[str, str]) -> "Annotation":
        """With its relations' targets renamed by `ids`, and without those that it lacks."""
        relations = {kind: [ids[old] for old in targets if old in ids] for kind, targets in self.relations.items()}
        return self.but(relations={kind: targets for kind, targets in relations.items() if targets})


@dataclass(frozen=True, slots=True)
class Piece:
    """A session's chunk: a range of the document's canonical text, or of a config's texts end to end."""

    id: str
    position: int
    start: int
    end: int
    page: int | None = None
    section: tuple[str, ...] = ()
    header: str = ""
    """The table header that it stands under."""

    def text(self, whole: str) -> str:
        body = whole[self.start : self.end]
        return f"{self.header}\n{body}" if self.header else body


class Layout:
    """A session's chunks, which never change. They are in order of position, which is also that of their ranges."""

    def __init__(self, pieces: list[Piece], takes_phrases: bool = True) -> None:
        self.pieces = pieces
        self.by_id = {piece.id: piece for piece in pieces}
        self._takes_phrases = takes_phrases

    def named(self, chunk_id: object) -> Piece | None:
        """A chunk, or any other range of a document."""
        if not isinstance(chunk_id, str):
            return None
        phrase = PHRASE_ID.fullmatch(chunk_id) if self._takes_phrases else None
        return self.on(int(phrase[1]), int(phrase[2])) if phrase else self.by_id.get(chunk_id)

    def on(self, start: int, end: int) -> Piece:
        """The chunk with just this range; or else a phrase, with the position of the chunk in or before which it is."""
        if not self.pieces:
            return Piece(phrase_id(start, end), 0, start, end)
        near = self.pieces[min(bisect_right(self.pieces, start, key=lambda piece: piece.end), len(self.pieces) - 1)]
        if (near.start, near.end) == (start, end):
            return near
        return Piece(phrase_id(start, end), near.position, start, end, near.page, near.section)

    def overlapping(self, start: int, end: int) -> list[Piece]:
        first = bisect_right(self.pieces, start, key=lambda piece: piece.end)
        return self.pieces[first : bisect_left(self.pieces, end, key=lambda piece: piece.start)] if start < end else []

    def place_of(self, position: int) -> int:
        """The index of the first chunk at or after a position. A config's positions may have gaps."""
        return bisect_left(self.pieces, position, key=lambda piece: piece.position)

    def at(self, position: int) -> Piece | None:
        place = self.place_of(position)
        return next((piece for piece in self.pieces[place : place + 1] if piece.position == position), None)


class CarryOver(Stored):
    """What came over from the document's previous version."""

    from_session_id: str = Field(description="The previous version's")
    carried: int = Field(description="Annotated chunks whose text is unchanged")
    not_carried: int = Field(description="Those whose text changed or went, until they are dealt with")
    relations_carried: int
    relations_not_carried: int
    review_chunk_ids: list[str] = Field(description="Unchanged chunks that lost a relation's target; at most 100")


class Session(Stored):
    id: str
    taxonomy: Taxonomy
    taxonomy_stamp: int = 0
    """When someone last gave the taxonomy, if anyone did. Of two versions' sessions, the later one's stands."""
    layout: str = Field(default_factory=lambda: secrets.token_hex(4))
    """Names the blob of its chunks. Two callers that race to start it may have cut them differently."""
    expires: float | None = None
    document_id: str | None = None
    reading: int | None = None
    unit: Unit | None = None
    carry_over: CarryOver | None = None
    chunk_count: int = 0

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()
