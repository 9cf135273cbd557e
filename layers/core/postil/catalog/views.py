"""A document as tools and commands show it."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field

from postil.catalog.brief import Abridgeable
from postil.catalog.model import (
    DocumentRecord,
    Failure,
    Metadata,
    Outcome,
    ReadingRecord,
    Searchable,
    Status,
    Unpacking,
)
from postil.catalog.tasks import STAGE_OF
from postil.text.model import Method

_LIST_CHARS = 4_000


class Progress(BaseModel):
    stage: str = Field(description="queued, extract, ocr, chunk, embed, index, or done")
    done: int
    total: int


class Document(Abridgeable):
    BRIEF_FIELDS = frozenset({"document_id", "filename", "collection", "status", "page_count", "warnings", "error"})

    document_id: str
    version: int = Field(0, description="Counts from 1 along its history")
    filename: str
    sources: list[str] = []
    collection: str
    format: str | None = Field(None, description="Null until a URL or an upload has been fetched")
    size_bytes: int = 0
    date_added: str = ""
    status: Status
    searchable: Searchable = Field(
        "none", description="At `words` it can be read, found and searched by words, but not by meaning"
    )
    progress: Progress = Progress(stage="", done=0, total=0)
    processing_method: Method | None = None
    page_count: int | None = Field(None, description="Pages, slides or sheets; null for formats that have none")
    chunk_count: int = 0
    metadata: Metadata = {}
    warnings: list[str] = []
    error: Failure | None = None
    replaces: str | None = None
    superseded_by: str | None = None
    duplicate_of: str | None = None
    reading: int | None = Field(None, description="If it was read again", exclude_if=lambda value: value is None)
    members: int | None = Field(None, description="Of a ZIP", exclude_if=lambda value: value is None)
    skipped: dict[str, int] | None = Field(None, description="In a ZIP", exclude_if=lambda value: value is None)
    outcome: Outcome | None = Field(None, description="Of a duplicate's add", exclude_if=lambda value: value is None)


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def view(record: DocumentRecord) -> Document:
    assert record.status != "removed" and record.status != "absent"
    reading = record.published or (record.job.reading if record.job else ReadingRecord(number=0))
    sources = _leading(record.sources)
    unpacking = record.unpacking or Unpacking()
    warnings = shorten_warnings(reading.warnings + unpacking.warnings)
    if len(sources) < len(record.sources):
        warnings.append(f"`sources` is shortened to {len(sources)} of {len(record.sources)}.")
    return Document(
        document_id=record.id,
        version=record.version,
        filename=record.filename,
        sources=sources,
        collection=record.collection,
        format=record.format,
        size_bytes=record.size_bytes,
        date_added=iso_time(record.added),
        status="ready" if record.status == "unpacked" else record.status,
        searchable=record.searchable,
        progress=_progress(record),
        processing_method=reading.method,
        page_count=reading.page_count,
        chunk_count=reading.chunk_count,
        metadata=record.metadata,
        warnings=warnings,
        error=record.error,
        replaces=record.replaces,
        superseded_by=record.superseded_by,
        duplicate_of=record.duplicate_of if record.standing == "duplicate" else None,
        reading=record.edition.cited_reading if record.earlier_readings and record.edition else None,
        members=unpacking.members,
        skipped=unpacking.skipped or None,
        outcome=record.duplicate_outcome if record.standing == "duplicate" else unpacking.outcome,
    )


def shorten_warnings(warnings: list[str]) -> list[str]:
    """Short enough for a record and a result. The middle of a long one goes: its pages lead and its cause ends it."""
    short = [text if len(text) <= 900 else f"{text[:500]} … (shortened) … {text[-380:]}" for text in warnings]
    kept = _leading(short)
    left = len(short) - len(kept)
    return short if left <= 1 else [*kept, f"… and {left} more warnings."]


def _leading(texts: list[str]) -> list[str]:
    total = 0
    for count, text in enumerate(texts):
        total += len(ascii(text))
        if total > _LIST_CHARS and count:
            return texts[:count]
    return texts


def _progress(record: DocumentRecord) -> Progress:
    if record.job is None:
        return Progress(stage="done", done=1, total=1)
    if record.status == "queued":
        return Progress(stage="queued", done=0, total=1)
    work = record.job.work
    stage = "chunk" if work.step == "chunk" else STAGE_OF[work.step]
    return Progress(stage=stage, done=work.done_count, total=work.total)
