"""The way in: makes a document of some bytes, or finds the one that already has them."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from postil.catalog import transitions
from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, Failure, Metadata, Origin, new_document_id
from postil.catalog.tasks import Tasks
from postil.catalog.transitions import Fingerprint
from postil.errors import InvalidArgument, PostilError
from postil.formats.assembly import clean
from postil.formats.detection import detect
from postil.ingest.files import check_size, sha256_of, snapshot
from postil.ingest.lifecycle import Lifecycle
from postil.settings import Settings

_MAX_FILENAME_CHARS = 500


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
    keep_previous: bool = False

    def named(self, filename: str) -> "Request":
        """With this filename, unless the caller gave one."""
        return replace(self, filename=self.filename or filename)


@dataclass(frozen=True)
class Admitted:
    document: DocumentRecord
    duplicate: bool


class Admission:
    def __init__(
        self, settings: Settings, catalog: Catalog, contents: Contents, tasks: Tasks, lifecycle: Lifecycle
    ) -> None:
        self._settings = settings
        self._catalog = catalog
        self._contents = contents
        self._tasks = tasks
        self._lifecycle = lifecycle
        self._claims = lifecycle.claims

    def add_file(self, path: Path, request: Request) -> Admitted:
        with snapshot(path, self._settings) as copy:
            return self.add(copy, request)

    def add_content(self, content: bytes, request: Request, is_text: bool = False) -> Admitted:
        with TemporaryDirectory(prefix="postil-") as folder:
            path = Path(folder, "inline")
            path.write_bytes(content)
            return self.add(path, request, is_text)

    def add(self, path: Path, request: Request, is_text: bool = False) -> Admitted:
        """For a file that nobody changes meanwhile. With `is_text`, no signature makes it another kind of file."""
        draft = self._draft(request)
        fingerprint = self._fingerprint(path, draft.filename, is_text)
        draft = transitions.identify(draft, fingerprint)
        # Each further round means that another add or a removal of the same bytes came between two steps.
        while True:
            holder = self._claims.holder(draft.collection, fingerprint.sha256)
            if holder is None:
                document = self._create(draft, path)
                if self._claims.claim(document) == document.id:
                    return Admitted(self._begin(document, request), duplicate=False)
                self._lifecycle.remove(document.id)
            elif joined := self._join(holder, draft, request.source):
                self._note_stamp(request)
                return Admitted(joined, duplicate=holder.standing != "absent")

    def add_later(self, origin: Origin, request: Request) -> Admitted:
        """For bytes that a worker has to fetch. It then calls `receive` and `claim`."""
        document = self._create(self._draft(request).but(origin=origin))
        return Admitted(self._begin(document, request), duplicate=False)

    def record_refusal(self, request: Request, error: PostilError) -> None:
        """Where nobody is there to be told, a refused file shows as a failed document."""
        failed = transitions.fail(self._draft(request), Failure(code=error.code, message=error.message))
        assert failed is not None
        self._begin(self._create(failed), request)

    def receive(self, document: DocumentRecord, path: Path) -> DocumentRecord | None:
        fingerprint = self._fingerprint(path, document.filename)
        self._contents.blobs.put(self._contents.original_key(document.id), path)
        return self._catalog.commit(document.id, transitions.identify, fingerprint)

    def claim(self, document: DocumentRecord) -> bool:
        """Whether the document is the one for its bytes. If not, it hands its sources to that one and ends."""
        sources: list[str | None] = [*document.sources] or [None]
        while (holder_id := self._claims.claim(document)) != document.id:
            holder = self._catalog.get_kept(holder_id)
            if holder and all(self._join(holder, document, source, document.id) for source in sources):
                self._catalog.commit(document.id, transitions.end_as_duplicate, holder_id)
                self._contents.blobs.delete_under(self._contents.folder(document.id))
                return False
        return True

    def retry(self, document_id: str) -> DocumentRecord | None:
        queued = self._catalog.commit(document_id, transitions.retry)
        if queued:
            self._tasks.dispatch(queued)
        return queued

    def _draft(self, request: Request) -> DocumentRecord:
        """The document that the request makes, if its bytes are new."""
        metadata = transitions.merged_metadata({}, request.metadata, self._settings.max_metadata_chars)
        filename = " ".join(clean(request.filename).splitlines()).strip()
        if not 0 < len(filename) <= _MAX_FILENAME_CHARS:
            raise InvalidArgument(f"`filename` must have from 1 to {_MAX_FILENAME_CHARS} characters.")
        old = None
        if request.replaces:
            old = self._catalog.require(request.replaces)
        elif request.source:
            old = self._lifecycle.current(request.source, request.collection)
            if old and not metadata:
                # A file that changes on disk keeps what was said about it.
                metadata = old.metadata
        draft = DocumentRecord(
            collection=request.collection,
            filename=filename,
            metadata=metadata,
            sources={request.source: 0} if request.source else {},
            pinned=request.source is None,
            replaces=old.id if old else None,
            replaces_outright=request.replaces is not None,
            keeps_previous=request.keep_previous,
        )
        return transitions.queue(draft, request.force_ocr, request.bulk)

    def _fingerprint(self, path: Path, filename: str, is_text: bool = False) -> Fingerprint:
        size = path.stat().st_size
        check_size(size, self._settings)
        return Fingerprint(detect(path, filename, is_text), sha256_of(path), size)

    def _create(self, draft: DocumentRecord, original: Path | None = None) -> DocumentRecord:
        epoch = self._catalog.state.establish().epoch
        document = draft.but(id=new_document_id(), added=time.time(), epoch=epoch)

        def store_original() -> None:
            if original:
                self._contents.blobs.put(self._contents.original_key(document.id), original)

        self._catalog.create(document, store_original)
        return document

    def _begin(self, document: DocumentRecord, request: Request) -> DocumentRecord:
        if request.source:
            turn = self._lifecycle.point(request.source, document.collection, document.id)
            assert turn is not None
            document = self._catalog.commit(document.id, transitions.add_source, request.source, turn) or document
            self._lifecycle.settle(document)
        if document.is_pending:
            self._tasks.dispatch(document)
        self._note_stamp(request)
        return document

    def _note_stamp(self, request: Request) -> None:
        if request.source and request.stamp:
            self._lifecycle.note_stamp(request.source, request.collection, request.stamp)

    def _join(
        self,
        holder: DocumentRecord,
        draft: DocumentRecord,
        source: str | None,
        instead_of: str | None = None,
    ) -> DocumentRecord | None:
        """Adds what `draft` asks for to the document that has its bytes. None if that was removed just now."""
        arrival = self._arrival(holder, draft, source)
        limit = self._settings.max_metadata_chars
        # A refusal has to come before the source is changed.
        transitions.merged_metadata(holder.metadata, arrival.metadata, limit)
        if source:
            turn = self._lifecycle.point(source, holder.collection, holder.id, instead_of)
            if turn is None:
                return holder
            arrival = transitions.add_source(arrival, source, turn)
        joined = self._catalog.commit(holder.id, transitions.join, arrival, limit)
        if joined is None:
            return None
        if holder.former_source and holder.former_source != source:
            self._lifecycle.sources.forget(holder.former_source, holder)
        replaced = self._catalog.get_kept(arrival.replaces)
        if replaced and joined.edition and joined.status == "ready":
            warnings = self._lifecycle.carry(replaced, joined.edition)
            joined = self._catalog.commit(joined.id, transitions.warn, warnings) or joined
        self._lifecycle.settle(joined)
        if joined.is_pending and joined.attempt != holder.attempt:
            self._tasks.dispatch(joined)
        elif replaced or joined.metadata != holder.metadata:
            self._tasks.mark_changed([joined.id])
        return joined

    def _arrival(self, holder: DocumentRecord, draft: DocumentRecord, source: str | None) -> DocumentRecord:
        """What of `draft` applies to the document that has its bytes already.

        Known bytes at a source are a version of what was there only if they were there before, as after an undo.
        Otherwise a file was moved or copied there, and takes neither the notes nor the metadata of another.
        """
        arrival = draft.but(sources={})
        if draft.replaces is None:
            return arrival
        is_back = holder.is_retired and holder.former_source in (source, None)
        if draft.replaces != holder.id and (draft.replaces_outright or is_back):
            return arrival
        displaced = self._catalog.get_kept(draft.replaces)
        if displaced and not draft.replaces_outright and draft.metadata == displaced.metadata:
            arrival = arrival.but(metadata={})
        return arrival.but(replaces=None, replaces_outright=False)
