"""The way in: makes a document of some bytes, or finds the one that already has them."""

import hashlib
import json
import time
from dataclasses import dataclass, field
from pathlib import Path

from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, Failure, Metadata, Origin, Work
from postil.catalog.tasks import Tasks
from postil.documents.assembly import clean
from postil.documents.formats import detect
from postil.errors import Conflict, InvalidArgument, LimitExceeded, PostilError, Unreadable, from_json
from postil.ingest.lifecycle import Lifecycle
from postil.settings import Settings

_MAX_FILENAME_CHARS = 500
_FAULTS_OF_THE_FILE = ("unsupported_format", "encrypted", "unreadable", "limit_exceeded", "not_found", "forbidden")


@dataclass(frozen=True)
class Request:
    filename: str
    collection: str = "default"
    source: str | None = None
    stamp: str | None = None
    metadata: Metadata = field(default_factory=dict)
    force_ocr: bool = False
    replaces: str | None = None
    bulk: bool = False


@dataclass(frozen=True)
class Admitted:
    document: DocumentRecord
    duplicate: bool


def check_size(size: int, settings: Settings) -> None:
    if size == 0:
        raise Unreadable("The file is empty. Add it once it has content.")
    if size > settings.max_file_bytes:
        raise LimitExceeded.of(f"The file has {size:,} bytes", "max_file_bytes", settings.max_file_bytes, "Split it.")


class Admission:
    def __init__(
        self, settings: Settings, catalog: Catalog, contents: Contents, tasks: Tasks, lifecycle: Lifecycle
    ) -> None:
        self._settings, self._catalog, self._contents = settings, catalog, contents
        self._tasks, self._lifecycle, self._claims = tasks, lifecycle, lifecycle.claims

    def add(self, path: Path, request: Request) -> Admitted:
        """For bytes at hand. `path` must not change meanwhile; see `files.snapshot`."""
        draft = self._identified(self._draft(request), path)
        assert draft.sha256 is not None
        while True:
            if existing := self._claims.holder(draft.collection, draft.sha256):
                if joined := self._join(existing, draft, request.source, request.stamp):
                    return Admitted(joined, duplicate=True)
                continue
            draft = self._renewed(draft)
            self._catalog.watch(draft.id)
            self._contents.blobs.put(self._contents.original_key(draft.id), path)
            self._catalog.create(draft)
            if self._claims.claim(draft) == draft.id:
                return Admitted(self._begin(draft, request), duplicate=False)
            self._lifecycle.remove(draft.id)

    def add_later(self, origin: Origin, request: Request) -> Admitted:
        """For bytes that a worker has to fetch. It then calls `receive` and `claim`."""
        draft = self._renewed(self._draft(request)).but(origin=origin)
        self._catalog.watch(draft.id)
        self._catalog.create(draft)
        return Admitted(self._begin(draft, request), duplicate=False)

    def record_refusal(self, request: Request, error: PostilError) -> None:
        """Where nobody is there to be told, a refused file shows as a failed document."""
        failure = Failure(code=error.code, message=error.message)
        draft = self._renewed(self._draft(request)).but(status="failed", error=failure)
        self._catalog.watch(draft.id)
        self._catalog.create(draft)
        self._begin(draft, request)

    def receive(self, document: DocumentRecord, path: Path) -> DocumentRecord | None:
        known = self._identified(document, path)
        self._contents.blobs.put(self._contents.original_key(document.id), path)
        facts = {"format": known.format, "sha256": known.sha256, "size_bytes": known.size_bytes}
        return self._catalog.change(document.id, lambda now: now.but(**facts))

    def claim(self, document: DocumentRecord) -> bool:
        """Whether the document is the one for its bytes. If not, it hands its sources to that one and ends."""
        while (holder_id := self._claims.claim(document)) != document.id:
            holder = self._catalog.get(holder_id)
            sources: list[str | None] = [*document.sources] or [None]
            if holder and all(self._join(holder, document, source, None, document.id) for source in sources):
                ended = {"status": "duplicate", "duplicate_of": holder_id, "sources": {}}
                self._catalog.change(document.id, lambda now: now.but(**ended))  # noqa: B023
                self._contents.blobs.delete_under(self._contents.folder(document.id))
                return False
        return True

    def retry(self, document_id: str) -> DocumentRecord | None:
        """Queues a failed document again, unless it was refused before its bytes were stored."""

        def again(document: DocumentRecord) -> DocumentRecord | None:
            can_be_read = document.sha256 is not None or document.origin is not None
            return document.queued_again(bulk=True) if document.status == "failed" and can_be_read else None

        self._catalog.watch(document_id)
        if queued := self._catalog.change(document_id, again):
            self._tasks.dispatch(queued)
        return queued

    def wait(self, admitted: Admitted, seconds: float) -> Admitted:
        """The outcome, or the document as it stands when time is up."""
        deadline, pause = time.monotonic() + seconds, 0.02
        while True:
            admitted = self.outcome(admitted, self._catalog.get(admitted.document.id))
            if not admitted.document.is_pending or time.monotonic() >= deadline:
                return admitted
            time.sleep(pause)
            pause = min(pause * 1.2, 0.2)

    def outcome(self, admitted: Admitted, now: DocumentRecord | None) -> Admitted:
        """What has become of an add whose id nobody has been told yet. Raises its failure."""
        if now is None:
            raise Conflict(
                "The document was removed or replaced while it was being added. Add it again if you need it."
            )
        if now.duplicate_of:
            self._lifecycle.remove(now.id)
            holder = self._catalog.get(now.duplicate_of)
            return self.outcome(Admitted(holder or now, duplicate=True), holder)
        if now.error:
            # No retry can mend these, so the library stays as it was. Other failures wait for `postil retry`.
            if now.error.code in _FAULTS_OF_THE_FILE and not admitted.duplicate:
                self._lifecycle.remove(now.id)
            raise from_json(now.error.model_dump())
        if now.status == "ready" and now.replaces:
            # The writer does this too, a moment later; the caller must not find the old text meanwhile.
            self._lifecycle.settle(now)
        return Admitted(now, admitted.duplicate)

    def _draft(self, request: Request) -> DocumentRecord:
        size, limit = len(json.dumps(request.metadata, ensure_ascii=False)), self._settings.max_metadata_chars
        if size > limit:
            raise LimitExceeded.of(f"The metadata has {size:,} characters", "max_metadata_chars", limit, "Shorten it.")
        filename = " ".join(clean(request.filename).splitlines()).strip()
        if not 0 < len(filename) <= _MAX_FILENAME_CHARS:
            raise InvalidArgument(f"`filename` must have from 1 to {_MAX_FILENAME_CHARS} characters.")
        if request.replaces:
            old: DocumentRecord | None = self._catalog.require(request.replaces)
        else:
            old = self._lifecycle.current(request.source, request.collection) if request.source else None
        return DocumentRecord(
            collection=request.collection,
            filename=filename,
            # A file that changes on disk keeps what was said about it.
            metadata=request.metadata or (old.metadata if old and not request.replaces else {}),
            pinned=request.source is None,
            replaces=old.id if old else None,
            replaces_outright=request.replaces is not None,
            force_ocr=request.force_ocr,
            bulk=request.bulk,
        )

    def _renewed(self, draft: DocumentRecord) -> DocumentRecord:
        fresh = DocumentRecord(collection=draft.collection, filename=draft.filename)
        return draft.but(id=fresh.id, added=fresh.added, epoch=self._catalog.state.establish().epoch)

    def _identified(self, document: DocumentRecord, path: Path) -> DocumentRecord:
        size = path.stat().st_size
        check_size(size, self._settings)
        format_name = detect(path, document.filename)
        with path.open("rb") as file:
            return document.but(
                format=format_name, size_bytes=size, sha256=hashlib.file_digest(file, "sha256").hexdigest()
            )

    def _begin(self, document: DocumentRecord, request: Request) -> DocumentRecord:
        if request.source:
            added = {
                request.source: self._lifecycle.point(request.source, document.collection, document.id, request.stamp)
            }
            document = self._catalog.change(document.id, lambda now: now.but(sources=now.sources | added)) or document
            self._lifecycle.settle(document)
        if document.is_pending:
            self._tasks.dispatch(document)
        return document

    def _join(
        self,
        existing: DocumentRecord,
        draft: DocumentRecord,
        source: str | None,
        stamp: str | None,
        instead_of: str | None = None,
    ) -> DocumentRecord | None:
        """Adds what `draft` asks for to the document that has its bytes. None if that was removed just now."""
        replaces = draft.replaces if draft.replaces != existing.id else None
        turn = self._lifecycle.point(source, existing.collection, existing.id, stamp, instead_of) if source else None
        if source and turn is None:
            return existing
        before = existing

        def merge(now: DocumentRecord) -> DocumentRecord:
            nonlocal before
            before = now
            now = now.but(
                sources=now.sources | ({source: turn} if source else {}),
                pinned=now.pinned or draft.pinned,
                metadata=now.metadata | draft.metadata,
                superseded_by=None,
            )
            if replaces:
                now = now.but(replaces=replaces, replaces_outright=draft.replaces_outright)
            if now.status == "failed" or (draft.force_ocr and not now.force_ocr):
                return now.queued_again(force_ocr=now.force_ocr or draft.force_ocr, bulk=draft.bulk)
            if now.status == "superseded":
                # Its text and vectors are there; only the writer has work.
                return now.but(status="processing", work=Work(step="index"), bulk=draft.bulk)
            return now

        self._catalog.watch(existing.id)
        joined = self._catalog.change(existing.id, merge)
        if joined is None:
            return None
        if joined.status == "ready" and (old := self._catalog.get(replaces or "")):
            warnings = self._lifecycle.carry(old, joined)
            joined = (
                self._catalog.change(joined.id, lambda now: now.but(warnings=[*dict.fromkeys(now.warnings + warnings)]))
                or joined
            )
        self._lifecycle.settle(joined)
        if (joined.attempt, joined.status) != (before.attempt, before.status):
            self._tasks.dispatch(joined)
        elif replaces or joined.metadata != before.metadata:
            self._tasks.mark_changed([joined.id])
        return joined
