"""A document's record: its identity, its published reading, its job, and a copy of what its history says of it.

Only `transitions` changes one.
"""

import secrets
import time
from typing import Any, Literal, Self

from pydantic import Field

from postil.catalog.stored import Stored
from postil.text.model import Method

Status = Literal["queued", "processing", "ready", "failed", "superseded", "duplicate"]
Standing = Literal["live", "incoming", "absent", "superseded", "duplicate", "removed"]
"""A `live` document is its history's current version, and an `incoming` one is that once it is ready. An `absent` one
is hidden, and stored for a while in case its bytes come back."""
Outcome = Literal["added", "unchanged", "replaced", "restored"]
Searchable = Literal["none", "words", "full"]
Step = Literal["open", "extract", "gather", "ocr", "chunk", "embed", "index", "unpack", "discard"]
IndexOrigin = Literal["extracted", "written", "imported"]
Metadata = dict[str, str | bool | int | float]

ARCHIVE_FORMAT = "zip"


def new_document_id() -> str:
    return secrets.token_hex(8)


class Failure(Stored):
    code: str
    message: str


class Origin(Stored):
    """Where a worker gets the bytes of a document that was added without them."""

    kind: str
    location: str
    filename: str | None = None
    """The name that the bytes came under, which tells their format, if the document has another."""


class Unpacking(Stored):
    """What an add asks for the members of an archive, and then what was found in that."""

    metadata: Metadata = {}
    include: list[str] = []
    exclude: list[str] = []
    keeps_previous: bool = False
    is_followed: bool = False

    name: str = ""
    """Each member's source is this, a slash, and its path in the archive."""
    members: int | None = None
    skipped: dict[str, int] = {}
    outcome: Outcome | None = None
    warnings: list[str] = []


class IndexPointer(Stored):
    version: str
    origin: IndexOrigin


class ReadingRecord(Stored):
    """One reading of a document's bytes. Its text, chunks and vectors lie in Blobs under its number."""

    number: int
    readers_version: int = 1
    """The READERS_VERSION of the worker that began it. The first release noted none."""
    force_ocr: bool = False
    method: Method | None = None
    page_count: int | None = None
    chunk_count: int = 0
    warnings: list[str] = []
    text_warnings: list[str] = []
    """Those of the warnings which say that words may be missing from its text, or wrong in it."""
    doubtful_tables: list[int] = []
    """The pages on which a table looks misread. Hits on those tables say so."""

    def with_warnings(self, warnings: list[str]) -> Self:
        return self.but(warnings=list(dict.fromkeys(self.warnings + warnings)))


class Work(Stored):
    """The step that a job is in, and which of its parts are done."""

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
        bits = int(self.done, 16) | 1 << part
        return self.but(done=f"{bits:x}")


class Job(Stored):
    """Work in progress on a reading. It may fail without touching the published one."""

    reading: ReadingRecord
    """What is known of the reading so far."""
    work: Work = Work()
    is_started: bool = False
    pages_per_part: int | None = None
    bulk: bool = False
    has_words: bool = False
    """The reading's passages are in the search index, ahead of their vectors."""
    error: Failure | None = None


class DocumentRecord(Stored):
    id: str = Field(default_factory=new_document_id)
    added: float = Field(default_factory=time.time)
    updated: float = Field(default_factory=time.time)

    origin: Origin | None = None
    format: str | None = None
    sha256: str | None = None
    size_bytes: int = 0
    stored_bytes: int = 0
    unpacking: Unpacking | None = None
    """Of an archive, or of bytes that are yet to be fetched and may be one."""

    history_id: str = Field(default_factory=lambda fields: fields["id"])
    """The same in all versions of a document, through renaming and moving."""
    revision: int = 0
    """The history's, when the fields down to `is_withdrawn` were copied from it."""
    version: int = 1
    standing: Standing = "live"
    collection: str
    epoch: int = 0
    """How many times the workspace had been cleared when this came into its collection; see WorkspaceState."""
    filename: str
    metadata: Metadata = {}
    """An earlier version keeps the name and the metadata that it last had."""
    sources: list[str] = []
    former_source: str | None = None
    """The last source of a document that is absent or superseded."""
    replaces: str | None = None
    superseded_by: str | None = None
    is_withdrawn: bool = False
    """Someone removed it, as opposed to its being replaced, so its id is to lead nowhere."""
    is_outgoing: bool = False
    """Its successor is about to take its place, so whoever reads this record has to ask the history."""

    duplicate_of: str | None = None
    duplicate_outcome: Outcome = "unchanged"
    """What adding the bytes of `duplicate_of` again did."""

    published: ReadingRecord | None = None
    """The reading that every tool serves."""
    earlier_readings: list[int] = []
    """The numbers of those that were published before it, oldest first."""
    former_reading: ReadingRecord | None = None
    """The one that was published before, until what was last written on it has been carried over."""
    job: Job | None = None
    attempt: int = 0
    """How many jobs it has had. Messages carry this, so those of an earlier job do nothing."""

    is_touched: bool = False
    """Someone has worked on this very document, as opposed to what it took over from the one that it replaced."""
    has_notes: bool = False
    """Set before its first session or note is stored, so that a search need not look for any on every hit."""
    indexes: dict[int, IndexPointer] = {}
    """By a reading's number, its stored section index."""

    @property
    def status(self) -> Status | Literal["absent", "removed", "unpacked"]:
        if self.standing != "live" and self.standing != "incoming":
            return self.standing
        if self.job is None:
            return "unpacked" if self.is_archive else "ready"
        if self.job.error:
            return "failed"
        return "processing" if self.job.is_started else "queued"

    @property
    def is_archive(self) -> bool:
        """An archive never has a reading. Its job makes documents of its members."""
        return self.format == ARCHIVE_FORMAT

    @property
    def archive_name(self) -> str:
        return self.unpacking.name if self.unpacking else ""

    @property
    def is_pending(self) -> bool:
        return self.status in ("queued", "processing")

    @property
    def is_retired(self) -> bool:
        """Whether adding its bytes again would bring it back."""
        return self.standing in ("absent", "superseded")

    @property
    def is_returning(self) -> bool:
        """Whether its job is to put the published reading back into the search index."""
        if self.job is None or self.published is None:
            return False
        return self.job.reading.number == self.published.number

    @property
    def awaits_swap(self) -> bool:
        """Whether it is in the search index, and only has to be made the current version."""
        return self.standing == "incoming" and self.job is not None and self.awaits_index and self.job.work.has_done(0)

    @property
    def is_searched(self) -> bool:
        return self.standing == "live" and self.published is not None and not self.is_returning

    @property
    def is_newcomer(self) -> bool:
        """Whether its text is being read for the first time. A replacement is none, since it appears all at once."""
        return self.standing == "live" and self.is_pending and self.published is None and self.replaces is None

    @property
    def searchable(self) -> Searchable:
        if self.is_searched:
            return "full"
        if self.is_newcomer and self.job is not None and self.job.has_words:
            return "words"
        return "none"

    @property
    def shows_words_first(self) -> bool:
        """Whether its passages belong in the index now, while it is being embedded."""
        if self.job is None or not self.is_newcomer or self.job.work.step != "embed":
            return False
        # The vectors of a short document that was added alone come sooner than a commit without them would.
        return self.job.bulk or self.job.work.total > 1

    @property
    def awaits_index(self) -> bool:
        return self.is_pending and self.job is not None and self.job.work.step == "index"

    @property
    def error(self) -> Failure | None:
        return self.job.error if self.job else None

    @property
    def force_ocr(self) -> bool:
        """Whether its latest reading is by OCR throughout, or is to be."""
        latest = self.job.reading if self.job else self.published
        return latest is not None and latest.force_ocr

    @property
    def edition(self) -> "Edition | None":
        """The document with its published reading."""
        return self.in_reading(self.published) if self.published else None

    @property
    def served(self) -> "Edition | None":
        """What tools read: the published reading or, while there is none, the one that is searched by its words."""
        return self.draft if self.searchable == "words" else self.edition

    @property
    def searched(self) -> "Edition | None":
        """The served reading, if searches find it."""
        return None if self.searchable == "none" else self.served

    @property
    def draft(self) -> "Edition":
        """The document with the reading that its job is making."""
        assert self.job is not None
        return self.in_reading(self.job.reading)

    def in_reading(self, reading: ReadingRecord) -> "Edition":
        fields: dict[str, Any] = {**vars(self), "reading": reading}
        return Edition.model_construct(**fields)

    def has_reading(self, number: int) -> bool:
        """Whether that reading is the published one, or is being made."""
        readings = (self.published, self.job.reading if self.job else None)
        return any(reading is not None and reading.number == number for reading in readings)

    def chunk_id(self, position: int) -> str:
        return f"{self.id}-{position}"


class Edition(DocumentRecord):
    """A document with one of its readings. Whatever uses a document's text takes one of these. It is never stored."""

    reading: ReadingRecord

    @property
    def is_published(self) -> bool:
        return self.published is not None and self.published.number == self.reading.number

    @property
    def cited_reading(self) -> int | None:
        """As a link names it. A link that names none counts in the document's first reading."""
        is_first = self.reading.number == next(iter(self.earlier_readings), self.reading.number)
        return None if is_first else self.reading.number

    @property
    def text_key(self) -> str:
        """Names this text for good. Reading a document again gives the same id another text."""
        return f"{self.id}.{self.reading.number}"

    @property
    def index(self) -> IndexPointer | None:
        return self.indexes.get(self.reading.number)
