"""Every change that a document's record can undergo. docs/development.md has the diagram.

Each transition is a plain function from a record to the next one, or to None where it does not apply.
`Catalog.commit` applies one by compare-and-swap, so it may run several times, and must have no other effect.
"""

from dataclasses import dataclass

from postil.catalog.history import History
from postil.catalog.model import DocumentRecord, Failure, IndexPointer, Job, Outcome, ReadingRecord, Unpacking, Work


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
    unpacking: Unpacking | None = None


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


def add_again(document: DocumentRecord, force_ocr: bool, bulk: bool) -> DocumentRecord | None:
    """Known bytes are read again only if they had failed, or if `force_ocr` is new."""
    if document.standing not in ("live", "incoming"):
        return None
    if document.status == "failed" or (force_ocr and not document.force_ocr):
        return queue(document, document.force_ocr or force_ocr, bulk)
    return None


def identify(document: DocumentRecord, fingerprint: Fingerprint, location: str | None = None) -> DocumentRecord:
    """`location` is where the bytes were found in the end. A web page's relative links start there."""
    if location and document.origin:
        document = document.but(origin=document.origin.but(location=location))
    document = document.but(format=fingerprint.format, sha256=fingerprint.sha256, size_bytes=fingerprint.size_bytes)
    return document if document.is_archive else document.but(unpacking=None)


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
    if _job_as_seen(document, seen) is None:
        return None
    return after_step(document, result)


def after_step(document: DocumentRecord, result: StepResult) -> DocumentRecord:
    job = document.job
    assert job is not None
    job = job.but(
        work=result.work,
        reading=result.reading or job.reading,
        pages_per_part=result.pages_per_part or job.pages_per_part,
    )
    return document.but(
        job=job,
        stored_bytes=result.stored_bytes or document.stored_bytes,
        unpacking=result.unpacking or document.unpacking,
    )


def finish_unpacking(document: DocumentRecord, seen: DocumentRecord) -> DocumentRecord | None:
    """Each member is a document by now, and the archive's own bytes are deleted."""
    return document.but(job=None) if _job_as_seen(document, seen) else None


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
    if document.published and not document.is_returning:
        earlier_readings = [*document.earlier_readings, document.published.number]
        document = document.but(former_reading=document.published, earlier_readings=earlier_readings)
    # An incoming version's job ends only when its history makes it the current one.
    waiting = job.but(work=job.work.with_done(0)) if document.standing == "incoming" else None
    return document.but(published=job.reading.with_warnings(warnings), job=waiting)


def finish_rereading(document: DocumentRecord, seen: DocumentRecord) -> DocumentRecord | None:
    """All that was written on the former reading has been carried over."""
    return document.but(former_reading=None) if document.former_reading == seen.former_reading else None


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
    if document.published is None or not document.is_searched:
        return document.but(job=document.job.but(error=failure))
    warning = f"Reading it again failed, so the earlier text stands. {failure.message}"
    return document.but(published=document.published.with_warnings([warning]), job=None)


def _job_as_seen(document: DocumentRecord, seen: DocumentRecord) -> Job | None:
    """The job, if it is still in the step in which a worker saw it."""
    if document.job is None or seen.job is None or not document.is_pending:
        return None
    is_same = document.attempt == seen.attempt and document.job.work.step == seen.job.work.step
    return document.job if is_same else None


# A document's place in its history.


def follow(document: DocumentRecord, history: History, bulk: bool = False) -> DocumentRecord | None:
    """Copies what the history says of the document. None if the record says the same, or something later."""
    earlier = history.earlier_one(document.id)
    is_taken_over = earlier is not None and earlier.taken_from == document.history_id != history.id
    is_behind = document.history_id == history.id and document.revision < history.revision
    if document.standing == "duplicate" or not (is_behind or is_taken_over):
        return None
    if document.id in history.dropped:
        # A duplicate ends as a pointer, for whoever was told its id.
        return None if document.duplicate_of else remove(document, history.dropped[document.id])
    version = history.versions.get(document.id)
    if version is None:
        return None
    if document.id == history.incoming_id:
        followed = _as_incoming(document, history, bulk)
    elif document.id == history.current_id:
        followed = _as_current(document, history)
    else:
        followed = _as_earlier(document, history)
    followed = followed.but(history_id=history.id, version=version.number, replaces=version.replaces, is_outgoing=False)
    # Python takes 1 for True, and users' metadata does not.
    is_same = followed == document and repr(followed.metadata) == repr(document.metadata)
    return None if is_same else followed.but(revision=history.revision)


def _as_current(document: DocumentRecord, history: History) -> DocumentRecord:
    return _in_collection(document, history.collection, history.epoch).but(
        standing="live",
        filename=history.filename,
        metadata=history.metadata,
        sources=list(history.sources),
        former_source=None,
        superseded_by=None,
        job=None if document.awaits_swap else document.job,
    )


def _as_incoming(document: DocumentRecord, history: History, bulk: bool) -> DocumentRecord:
    incoming = history.incoming
    assert incoming is not None
    if document.job is None and document.published:
        # Its text and vectors are still stored, so only the index writer has work to do.
        job = Job(reading=document.published, work=Work(step="index"), is_started=True, bulk=bulk)
        document = document.but(attempt=document.attempt + 1, job=job)
    elif document.job is None:
        document = queue(document, bulk=bulk)
    place = (incoming.collection, incoming.epoch) if incoming.collection else (history.collection, history.epoch)
    return _in_collection(document, *place).but(
        standing="incoming",
        filename=incoming.filename or history.filename,
        metadata=history.metadata | incoming.metadata,
        sources=list(history.sources),
        former_source=None,
        superseded_by=None,
    )


def _as_earlier(document: DocumentRecord, history: History) -> DocumentRecord:
    earlier = history.earlier_one(document.id)
    assert earlier is not None
    return _in_collection(document, history.collection, history.epoch).but(
        standing="superseded" if earlier.is_kept and document.published else "absent",
        sources=[],
        former_source=next(iter(document.sources), document.former_source),
        superseded_by=earlier.superseded_by,
        job=None,
    )


def _in_collection(document: DocumentRecord, collection: str, epoch: int) -> DocumentRecord:
    if collection == document.collection:
        return document
    return document.but(collection=collection, epoch=epoch)


def enter(document: DocumentRecord, history: History) -> DocumentRecord:
    """For a migration that gives a document its history. All else that the record says stays as it was shown."""
    standing = "incoming" if document.id == history.incoming_id else document.standing
    number = history.versions[document.id].number
    return document.but(history_id=history.id, revision=history.revision, version=number, standing=standing)


def note_outgoing(document: DocumentRecord) -> DocumentRecord | None:
    return document.but(is_outgoing=True) if document.standing == "live" and not document.is_outgoing else None


def note_duplicate(document: DocumentRecord, holder_id: str | None) -> DocumentRecord:
    """Comes before its history hears of it, which would otherwise remove the document."""
    return document.but(duplicate_of=holder_id)


def end_as_duplicate(document: DocumentRecord, outcome: Outcome) -> DocumentRecord:
    """One that a later add had overtaken before it was known to be a duplicate just goes."""
    if document.duplicate_of is None:
        return remove(document, is_withdrawn=False)
    return document.but(standing="duplicate", duplicate_outcome=outcome, sources=[], job=None)


def remove(document: DocumentRecord, is_withdrawn: bool = True) -> DocumentRecord:
    """Leaves a tombstone, which keeps what the purge needs to know."""
    return document.but(standing="removed", is_withdrawn=is_withdrawn)


# What is written on a document.


def warn(document: DocumentRecord, warnings: list[str]) -> DocumentRecord | None:
    if document.published is None or not warnings:
        return None
    return document.but(published=document.published.with_warnings(warnings))


def expect_notes(document: DocumentRecord) -> DocumentRecord | None:
    return None if document.has_notes else document.but(has_notes=True)


def note_touch(document: DocumentRecord) -> DocumentRecord | None:
    return None if document.is_touched else document.but(is_touched=True)


def point_index(
    document: DocumentRecord, reading: int, seen: IndexPointer | None, pointer: IndexPointer
) -> DocumentRecord | None:
    """Swaps a reading's section index, unless someone else has swapped it since it was `seen`."""
    if not document.has_reading(reading) or document.indexes.get(reading) not in (seen, pointer):
        return None
    return document.but(indexes=document.indexes | {reading: pointer})


def renew(document: DocumentRecord) -> DocumentRecord:
    """Changes nothing but the time of the last change, which committing sets."""
    return document
