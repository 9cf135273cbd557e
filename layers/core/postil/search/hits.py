"""What a search asks, and what it finds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, Field

from postil.catalog.brief import Abridgeable
from postil.catalog.claims import digest
from postil.catalog.model import Edition

_PLACE_FIELDS = ("document_id", "filename", "chunk_id", "page", "line", "section", "start", "end")


def folded_tag(tag: str) -> str:
    """Tags are typed freely and shown with a `#`, so neither that nor their case tells two apart."""
    return tag.strip().removeprefix("#").casefold()


def facet(kind: str, *value: str | bool | int | float) -> str:
    """A filterable property of a row, such as `facet("tag", "urgent")`. A hash, so it is never filter text."""
    if kind == "tag":
        value = tuple(folded_tag(str(item)) for item in value)
    plain = [int(item) if isinstance(item, float) and item.is_integer() else item for item in value]
    return digest(json.dumps([kind, *plain]))[:16]


@dataclass(frozen=True)
class Query:
    """What the caller asks for."""

    text: str
    count: int
    """How many passages are wanted."""
    least_score: float | None = None
    """Takes the place of the test of relevance."""
    per_document: int | None = None
    examples: Sequence[str] = ()
    """Passages that answer it elsewhere."""


@dataclass(frozen=True)
class Scope:
    """Which rows a search may return. Every part that is given must hold."""

    collection: str | None = None
    document_ids: list[str] | None = None
    facets: list[str] = field(default_factory=list)
    overlapping: list[tuple[int, int]] | None = None
    """Ranges of the canonical text, within one document."""


class Related(BaseModel):
    relation_type: str
    origin: Literal["annotation", "document"] = "annotation"
    chunk_id: str = Field(description="An annotation's is that of its session")
    page: int | None
    start: int
    end: int
    text: str
    shortened: list[str] = Field([], description="Fields that were cut to fit", exclude_if=lambda value: not value)


class Hit(Abridgeable):
    """A brief one has only its place, its score and its best words."""

    BRIEF_FIELDS = frozenset({*_PLACE_FIELDS, "score", "text", "weak", "warnings"})

    document_id: str
    filename: str
    source: str | None = None
    collection: str = ""
    date_added: str = ""
    chunk_id: str = ""
    text: str = Field(description="The passage. Table rows come with their header, which may lie before `start`")
    score: float = Field(description="From 0 to 1")
    page: int | None = Field(description="The page, slide or sheet")
    line: int | None = Field(None, description="Of `start`, in a plain-text original")
    section: list[str] = Field([], description="Titles, from the root down")
    start: int
    end: int
    url: str = Field("", description="The passage in the viewer")
    annotations: list[dict[str, Any]] = Field([], description="What was written about this passage")
    related: list[Related] = Field([], description="Footnotes and clauses that it cites, and what annotations link")
    weak: bool = Field(False, description="It is only among the nearest", exclude_if=lambda value: not value)
    warnings: list[str] = Field([], description="If its table may be misread", exclude_if=lambda value: not value)
    shortened: list[str] = Field([], description="Lists that were cut to fit", exclude_if=lambda value: not value)


@dataclass(frozen=True)
class Answer:
    hits: list[Hit]
    has_more: bool = False
    """Whether relevant passages were left out."""
    about: list[Edition] = field(default_factory=list)
    """The documents that the query was taken to name."""
    corrected_query: str | None = None
    documents: dict[str, Edition] = field(default_factory=dict)
    """Those of the hits, by id."""
    lacks_clause: bool = False
    """Whether the query only cites a clause, and none has its number."""
    is_partial: bool = False
    """Whether the index is being rebuilt, and lacks some documents."""
