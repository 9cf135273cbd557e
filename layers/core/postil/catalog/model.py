"""A document's record, as it is stored."""

import secrets
import time
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from postil.documents.model import Method

Status = Literal["queued", "processing", "ready", "failed", "superseded", "duplicate"]
Step = Literal["open", "extract", "gather", "ocr", "chunk", "embed", "index"]
IndexOrigin = Literal["extracted", "written", "imported"]
Metadata = dict[str, str | bool | int | float]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Failure(Stored):
    code: str
    message: str


class Origin(Stored):
    """Where a worker gets the bytes of a document that was added without them."""

    kind: str
    location: str


class IndexPointer(Stored):
    version: str
    origin: IndexOrigin


class Work(Stored):
    """The step that a document is in, and which of its parts are done."""

    step: Step = "open"
    total: int = 1
    done: str = "0"
    """A bit per part, in hexadecimal. A repeated message sets the same bit again, where a count would go wrong."""
    opened_by: tuple[Step, int] | None = None
    """The message that began this step. Should it come again, it may have died before it queued the parts."""

    @property
    def done_count(self) -> int:
        return int(self.done, 16).bit_count()

    def has_done(self, part: int) -> bool:
        return bool(int(self.done, 16) >> part & 1)

    def with_done(self, part: int) -> "Work":
        return self.but(done=f"{int(self.done, 16) | 1 << part:x}")


class DocumentRecord(Stored):
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    collection: str
    epoch: int = 0
    """How many times the workspace had been cleared when this was added; see WorkspaceState."""
    filename: str
    metadata: Metadata = {}
    added: float = Field(default_factory=time.time)
    updated: float = Field(default_factory=time.time)

    sources: dict[str, int] = {}
    """Each source that names this document, with the source record's turn at the time."""
    pinned: bool = False
    """It was also added without a source, so it outlives its sources."""
    replaces: str | None = None
    replaces_outright: bool = False
    """Asked for by id: the old document goes, whatever other sources it has."""
    superseded_by: str | None = None
    duplicate_of: str | None = None

    origin: Origin | None = None
    format: str | None = None
    sha256: str | None = None
    size_bytes: int = 0
    stored_bytes: int = 0

    status: Status | Literal["removed"] = "queued"
    work: Work = Work()
    attempt: int = 1
    force_ocr: bool = False
    bulk: bool = False
    error: Failure | None = None

    reading: int | None = None
    """The attempt whose text is stored."""
    published: int | None = None
    """The last reading that became ready."""
    processing_method: Method | None = None
    page_count: int | None = None
    pages_per_part: int | None = None
    chunk_count: int = 0
    warnings: list[str] = []
    has_sessions: bool = False
    """Set before its first annotation session is stored, so that a search need not look for one on every hit."""
    indexes: dict[int, IndexPointer] = {}
    """By reading, its stored section index."""

    @property
    def index(self) -> IndexPointer | None:
        return self.indexes.get(self.reading or 0)

    @property
    def is_pending(self) -> bool:
        return self.status in ("queued", "processing")

    @property
    def text_key(self) -> str:
        """Names this document's text for good. `force_ocr` can give the same id another text."""
        return f"{self.id}.{self.reading}"

    @property
    def as_published(self) -> "DocumentRecord":
        """While a document is read again, its earlier text serves."""
        is_read_again = self.is_pending and self.published is not None and self.work.step != "index"
        is_replacing = self.is_pending and self.published not in (None, self.reading)
        return self.but(status="ready", reading=self.published) if is_read_again or is_replacing else self

    def chunk_id(self, position: int) -> str:
        return f"{self.id}-{position}"

    def queued_again(self, **changes: Any) -> "DocumentRecord":
        return self.but(status="queued", attempt=self.attempt + 1, work=Work(), error=None, **changes)
