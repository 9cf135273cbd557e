"""`data.json` of an OpenContracts corpus ZIP. What that format has no place for travels in `postil` keys."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from postil.annotation.model import Annotation as ChunkAnnotation
from postil.annotation.model import Unit
from postil.annotation.taxonomy import Taxonomy
from postil.catalog.model import Metadata
from postil.review.fields import FieldDefinition
from postil.review.transfer import SavedFinding
from postil.settings import NAME_PATTERN

SECTION: Final = "OC_SECTION"
DATA: Final = "data.json"
PLACEHOLDER: Final = b"\0"
"""The file of a document whose text is only in `content`."""

Id = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
"""Files give the same id as a number in one place and a string in another."""
Json = dict[str, Any]


class _Lenient(BaseModel):
    """Keeps the fields that it does not know, and takes null for a field that was left out."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class Label(_Lenient):
    text: str
    label_type: str = "SPAN_LABEL"
    color: str = "#2f6f8f"
    description: str = ""
    icon: str = "tag"


class Token(BaseModel):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    x: float
    y: float
    width: float
    height: float
    text: str = ""


class PageSize(_Lenient):
    width: float = Field(gt=0)
    height: float = Field(gt=0)
    index: int


class Page(_Lenient):
    page: PageSize
    tokens: list[Token] = []


class OwnAnnotation(BaseModel):
    """Where it lies in Postil's text, and for a chunk, what is written on it."""

    start: int = Field(ge=0)
    text: str
    author: str | None = Field(None, max_length=300)
    unit: Unit | None = None
    chunk_id: str | None = None
    annotation: ChunkAnnotation | None = None
    is_evidence: bool | None = None
    """It repeats a part of one of its document's `findings`."""


class Annotation(_Lenient):
    id: Id | None = None
    annotationLabel: Id
    rawText: str = ""
    page: int = 0
    annotation_json: Json = {}
    structural: bool = False
    parent_id: Id | None = None
    annotation_type: str | None = None
    long_description: str | None = None
    postil: OwnAnnotation | None = None


class OwnDocument(BaseModel):
    filename: str
    collection: str = Field(pattern=NAME_PATTERN)
    original: str | None = None
    """The file in the archive that has its bytes, where its own is a placeholder and `content` is not them."""
    metadata: Metadata = {}
    force_ocr: bool = False
    is_superseded: bool = False
    superseded_by: str | None = None
    """A key of `annotated_docs`."""
    has_index: bool = False
    """Someone wrote it, even if it is empty."""
    from_headings: bool = False
    taxonomies: dict[Unit, Taxonomy] = {}
    fields: list[FieldDefinition] = []
    """Its collection's."""
    findings: list[SavedFinding] = []


class Document(_Lenient):
    title: str = ""
    content: str = ""
    description: str = ""
    page_count: int = 0
    file_type: str = ""
    pawls_file_content: list[Page] = []
    doc_labels: list[Id] = []
    labelled_text: list[Annotation] = []
    postil: OwnDocument | None = None


class Relationship(_Lenient):
    relationshipLabel: Id
    source_annotation_ids: list[Id]
    target_annotation_ids: list[Id]
    structural: bool = False
    postil: bool = False
    """It repeats what its source's `postil` key holds."""


class Corpus(_Lenient):
    version: Annotated[Literal["1.0", "2.0", "3.0"], BeforeValidator(lambda value: f"{value}.0"[:3])] = "1.0"
    annotated_docs: dict[str, Document]
    doc_labels: dict[str, Label] = {}
    text_labels: dict[str, Label] = {}
    relationships: list[Relationship] = []


def is_span(place: Json) -> bool:
    return "start" in place and "end" in place


def verbose(place: Json, pages: list[Page]) -> Json:
    """An `annotation_json` with its tokens spelt out, whichever form it came in."""
    if "p" not in place:
        return place
    spelt = {}
    for number, on_page in place["p"].items():
        tokens = pages[int(number)].tokens if 0 <= int(number) < len(pages) else []
        indexes = list(_ranges(str(on_page.get("t") or ""), len(tokens)))
        spelt[str(number)] = {
            "bounds": dict(zip(("top", "left", "right", "bottom"), on_page.get("b") or [0] * 4, strict=True)),
            "tokensJsons": [{"pageIndex": int(number), "tokenIndex": index} for index in indexes],
            "rawText": " ".join(tokens[index].text for index in indexes),
        }
    return spelt


def _ranges(text: str, count: int) -> Iterator[int]:
    seen: set[int] = set()
    for first, last in re.findall(r"(\d{1,9})(?:-(\d{1,9}))?", text):
        fresh = [index for index in range(int(first), min(int(last or first) + 1, count)) if index not in seen]
        seen.update(fresh)
        yield from fresh
