"""Every change that a document's record can undergo. docs/development.md has the diagram.

Each transition is a plain function from a record to the next one, or to None where it does not apply.
`Catalog.commit` applies one by compare-and-swap, so it may run several times, and must have no other effect.
"""

import json
from dataclasses import dataclass
from pathlib import PurePosixPath

from postil.catalog.model import DocumentRecord, Failure, IndexPointer, Job, KeptBy, Metadata, ReadingRecord, Work
from postil.errors import LimitExceeded


@dataclass(frozen=True)
class Fingerprint:
    """What a document's bytes turned out to be."""

    format: str
    sha256: str
    size_bytes: int


@dataclass(frozen=True)
class StepResult:
    """The step that follows, and whatever the finished step has learnt."""

    work: Work
    reading: ReadingRecord | None = None
    pages_per_part: int | None = None
    stored_bytes: int | None = None


@dataclass(frozen=True)
class Retirement:
    """The terms on which a document goes."""

    is_written: bool
    """Whether it holds annotations or an index that someone wrote."""
    successor_id: str | None = None
    kept_until: float | None = None
    kept_by: KeptBy | None = None


# A document's job.


def queue(document: DocumentRecord, force_ocr: bool = False, bulk: bool = False) -> DocumentRecord:
    """Begins a new reading. It takes the place of any that is under way."""
    attempt = document.attempt + 1
    reading = ReadingRecord(number=attempt, force_ocr=force_ocr)
    return document.but(attempt=attempt, job=Job(reading=reading, bulk=bulk))


def retry(document: DocumentRecord) -> DocumentRecord | None:
    """Queues a failed document again, unless it was refused before its bytes were stored."""
    can_be_read = document.sha256 is not None or document.origin is not None
    if document.status != "failed" or not can_be_read:
        return None
    return queue(document, document.force_ocr, bulk=True)


def read_again(document: DocumentRecord) -> DocumentRecord | None:
    """Begins a new reading of a ready document, by OCR if the published one is. That one serves meanwhile."""
    if document.status != "ready":
        return None
    return queue(document, document.force_ocr, bulk=True)


def identify(document: DocumentRecord, fingerprint: Fingerprint) -> DocumentRecord:
    return document.but(format=fingerprint.format, sha256=fingerprint.sha256, size_bytes=fingerprint.size_bytes)


def start(document: DocumentRecord, seen: DocumentRecord) -> DocumentRecord | None:
    job = _job_as_seen(document, seen)
    if job is None:
        return None
    return document.but(job=job.but(is_started=True))


def finish_part(document: DocumentRecord, seen: DocumentRecord, part: int) -> DocumentRecord | None:
    job = _job_as_seen(document, seen)
    if job is None:
        return None
    return document.but(job=job.but(work=job.work.with_done(part)))


def finish_step(document: DocumentRecord, seen: DocumentRecord, result: StepResult) -> DocumentRecord | None:
    job = _job_as_seen(document, seen)
    if job is None:
        return None
    job = job.but(
        work=result.work,
        reading=result.reading or job.reading,
        pages_per_part=result.pages_per_part or job.pages_per_part,
    )
    return document.but(job=job, stored_bytes=result.stored_bytes or document.stored_bytes)


def show_words(document: DocumentRecord, seen: DocumentRecord) -> DocumentRecord | None:
    """The job's passages are in the search index, and serve while their vectors are made."""
    job = document.job
    if job is None or job.has_words or not document.is_newcomer or document.attempt != seen.attempt:
        return None
    return document.but(job=job.but(has_words=True))


def publish(document: DocumentRecord, seen: DocumentRecord, warnings: list[str]) -> DocumentRecord | None:
    """The job's reading is in the search index, and takes the place of the published one."""
    job = _job_as_seen(document, seen)
    if job is None or not document.awaits_index:
        return None
    return document.but(published=job.reading.with_warnings(warnings), job=None)


def withdraw_warning(document: DocumentRecord, beginning: str) -> DocumentRecord | None:
    """Its cause is gone."""
    if (reading := document.published) is None:
        return None
    kept = [warning for warning in reading.warnings if not warning.startswith(beginning)]
    return None if kept == reading.warnings else document.but(published=reading.but(warnings=kept))


def fail(document: DocumentRecord, failure: Failure) -> DocumentRecord | None:
    """A document that has a published reading goes on serving it, with a warning."""
    if document.job is None or not document.is_pending:
        return None
    if document.published is None or document.is_returning:
        return document.but(job=document.job.but(error=failure))
    warning = f"Reading it again failed, so the earlier text stands. {failure.message}"
    return document.but(published=document.published.with_warnings([warning]), job=None)


def _job_as_seen(document: DocumentRecord, seen: DocumentRecord) -> Job | None:
    """The job, if it is still in the step in which a worker saw it."""
    if document.job is None or seen.job is None or not document.is_pending:
        return None
    is_same = document.attempt == seen.attempt and document.job.work.step == seen.job.work.step
    return document.job if is_same else None


# A document's sources, and its coming and going.


def add_source(document: DocumentRecord, source: str, turn: int) -> DocumentRecord:
    return document.but(sources=document.sources | {source: turn})


def join(document: DocumentRecord, arrival: DocumentRecord, max_metadata_chars: int) -> DocumentRecord | None:
    """The document's bytes were added again. `arrival` is the document that they would otherwise have made."""
    assert arrival.job is not None
    if document.standing == "duplicate":
        return None
    joined = document.but(
        sources=document.sources | arrival.sources,
        pinned=document.pinned or arrival.pinned,
        metadata=merged_metadata(document.metadata, arrival.metadata, max_metadata_chars),
    )
    if arrival.replaces or arrival.keeps_previous:
        joined = joined.but(keeps_previous=arrival.keeps_previous)
    if arrival.replaces:
        joined = joined.but(replaces=arrival.replaces, replaces_outright=arrival.replaces_outright)
    if document.is_retired:
        joined = _revive(joined, arrival)
    if document.status == "failed" or (arrival.force_ocr and not document.force_ocr):
        return queue(joined, document.force_ocr or arrival.force_ocr, arrival.job.bulk)
    return joined


def merged_metadata(old: Metadata, new: Metadata, limit: int) -> Metadata:
    """Metadata that is over a limit that was since lowered may stay as it is."""
    merged = old | new
    size = len(json.dumps(merged, ensure_ascii=False))
    if size <= limit or merged == old:
        return merged
    if old:
        what = f"With the metadata that these bytes have already, there would be {size:,} characters"
        raise LimitExceeded.of(what, "max_metadata_chars", limit, "Shorten it, or remove the document first.")
    raise LimitExceeded.of(f"The metadata has {size:,} characters", "max_metadata_chars", limit, "Shorten it.")


def _revive(document: DocumentRecord, arrival: DocumentRecord) -> DocumentRecord:
    """Its text and vectors are still stored, so only the index writer has work to do."""
    assert document.published is not None and arrival.job is not None
    filename = document.filename
    if document.former_source and document.former_source not in arrival.sources:
        filename = arrival.filename
    return document.but(
        standing="live",
        filename=filename,
        former_source=None,
        kept_until=None,
        superseded_by=None,
        kept_by=None,
        kept_versions=[],
        keeps_previous=arrival.keeps_previous,
        # What it replaced long ago must not hand its annotations over a second time.
        replaces=arrival.replaces,
        attempt=document.attempt + 1,
        job=Job(reading=document.published, work=Work(step="index"), is_started=True, bulk=arrival.job.bulk),
    )


def lose_source(document: DocumentRecord, source: str, turn: int, terms: Retirement) -> DocumentRecord | None:
    """`turn` is the source's when it let go. A document that has got the source back since then keeps it."""
    if source not in document.sources or document.sources[source] > turn:
        return None
    others = {name: at for name, at in document.sources.items() if name != source}
    document = document.but(sources=others)
    if others and document.filename == PurePosixPath(source).name:
        return document.but(filename=PurePosixPath(next(iter(others))).name or document.filename)
    if others or document.pinned:
        return document
    return retire(document.but(former_source=source), terms)


def retire(document: DocumentRecord, terms: Retirement) -> DocumentRecord | None:
    """Takes the document out of search. It stays readable if someone has written on it, or wants it kept."""
    if document.standing != "live":
        return None
    document = document.but(sources={}, pinned=False, superseded_by=terms.successor_id)
    stays = terms.is_written or terms.kept_by is not None
    if document.published is None or not (stays or terms.kept_until):
        return document.but(standing="removed")
    return document.but(
        standing="superseded" if stays else "absent",
        job=None,
        kept_until=terms.kept_until,
        kept_by=terms.kept_by,
    )


def release_version(document: DocumentRecord, terms: Retirement) -> DocumentRecord | None:
    """Enough newer versions are kept, so it goes as it would have gone without the setting."""
    if document.kept_by != "setting":
        return None
    document = document.but(kept_by=None)
    if terms.is_written:
        return document
    return document.but(standing="absent" if document.kept_until else "removed")


def note_kept_versions(document: DocumentRecord, ids: list[str]) -> DocumentRecord | None:
    kept = list(dict.fromkeys([*document.kept_versions, *ids]))
    return None if kept == document.kept_versions else document.but(kept_versions=kept)


def name_successor(
    document: DocumentRecord, successor: DocumentRecord, kept_by: KeptBy | None
) -> DocumentRecord | None:
    """For a document whose source had vanished before its next version came."""
    if document.superseded_by or document.former_source not in successor.sources:
        return None
    standing = "superseded" if kept_by else document.standing
    return document.but(superseded_by=successor.id, standing=standing, kept_by=kept_by)


def finish_replacing(document: DocumentRecord) -> DocumentRecord:
    """An outright replacement is done once. The old document's bytes may be added again, and then both stay."""
    return document.but(replaces_outright=False)


def expire(document: DocumentRecord, now: float) -> DocumentRecord | None:
    """Ends the wait for a retired document's bytes to come back."""
    if document.kept_until is None or document.kept_until > now:
        return None
    if document.standing == "absent":
        return document.but(standing="removed")
    return document.but(kept_until=None)


def end_as_duplicate(document: DocumentRecord, holder_id: str) -> DocumentRecord:
    return document.but(standing="duplicate", duplicate_of=holder_id, sources={}, job=None)


def remove(document: DocumentRecord) -> DocumentRecord:
    """Leaves a tombstone, which keeps what the purge needs to know."""
    return document.but(standing="removed", is_withdrawn=True)


# What is written on a document.


def warn(document: DocumentRecord, warnings: list[str]) -> DocumentRecord | None:
    if document.published is None or not warnings:
        return None
    return document.but(published=document.published.with_warnings(warnings))


def note_session(document: DocumentRecord) -> DocumentRecord | None:
    return None if document.has_sessions else document.but(has_sessions=True)


def note_imports(document: DocumentRecord) -> DocumentRecord | None:
    return None if document.has_imports else document.but(has_imports=True)


def note_touch(document: DocumentRecord) -> DocumentRecord | None:
    return None if document.is_touched else document.but(is_touched=True)


def note_writing(document: DocumentRecord) -> DocumentRecord:
    """A write may race the document's retirement. That then has to look again, or is put right here."""
    standing = "superseded" if document.standing == "absent" else document.standing
    return document.but(is_touched=True, standing=standing)


def point_index(
    document: DocumentRecord, reading: int, seen: IndexPointer | None, pointer: IndexPointer, by_hand: bool
) -> DocumentRecord | None:
    """Swaps a reading's section index, unless someone else has swapped it since it was `seen`."""
    if not document.has_reading(reading) or document.indexes.get(reading) not in (seen, pointer):
        return None
    document = document.but(indexes=document.indexes | {reading: pointer})
    return note_writing(document) if by_hand else document


def renew(document: DocumentRecord) -> DocumentRecord:
    """Changes nothing but the time of the last change, which committing sets."""
    return document
