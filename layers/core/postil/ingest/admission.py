"""The way in: makes a document of some bytes, or finds the one that already has them, and tells its history."""

import time
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from postil.catalog import history_transitions, transitions
from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.history import Earlier, History, history_begun_by
from postil.catalog.history_transitions import Arrival, Change, merged_metadata
from postil.catalog.model import DocumentRecord, Failure, Origin, Outcome, Unpacking, new_document_id
from postil.catalog.sources import SourceRecord
from postil.catalog.tasks import Tasks
from postil.catalog.transitions import Fingerprint
from postil.errors import PostilError
from postil.formats.detection import detect
from postil.ingest import lineage
from postil.ingest.files import check_size, is_local, is_missing, sha256_of, snapshot
from postil.ingest.lifecycle import Lifecycle
from postil.ingest.request import Admitted, Request
from postil.ingest.tracking import Tracking
from postil.settings import Settings


class KeptOut(Exception):
    """A follower offered the bytes of a document that someone has removed, or an overtaken archive a member."""


class Admission:
    """The loops here go round again where another add or a removal came between two steps."""

    def __init__(
        self, settings: Settings, catalog: Catalog, contents: Contents, tasks: Tasks, lifecycle: Lifecycle
    ) -> None:
        self.settings = settings
        self._catalog = catalog
        self._histories = catalog.histories
        self._contents = contents
        self._tasks = tasks
        self._lifecycle = lifecycle
        self._claims = lifecycle.claims
        self._tracking = Tracking(lifecycle)

    def add_file(self, path: Path, request: Request) -> Admitted:
        with snapshot(path, self.settings) as copy:
            return self.add(copy, request)

    def add_content(self, content: bytes, request: Request, is_text: bool = False) -> Admitted:
        with TemporaryDirectory(prefix="postil-") as folder:
            path = Path(folder, "inline")
            path.write_bytes(content)
            return self.add(path, request, is_text)

    def add(self, path: Path, request: Request, is_text: bool = False) -> Admitted:
        """For a file that nobody changes meanwhile. With `is_text`, no signature makes it another kind of file."""
        target = self._target(request)
        is_unnamed = not (request.filename or request.own_name)
        filename = target.filename if target and is_unnamed else request.name
        fingerprint = self._fingerprint(path, filename, is_text, takes_archive=not request.is_member)
        sha256 = fingerprint.sha256
        if target and (untouched := self._already_replaced(target, request, sha256)):
            return untouched
        while True:
            collection = target.collection if target and not request.replaces else request.collection
            if holder := self._claims.holder(collection, sha256):
                admitted = self._join(holder, request, target)
            elif request.stamp and target is None and self._tracking.bytes_stay_out(collection, sha256):
                raise KeptOut
            else:
                admitted = self._add_new(transitions.identify(self._draft(request), fingerprint), request, target, path)
            if admitted:
                return admitted
            target = self._target(request)

    def add_member(self, path: Path, request: Request) -> None:
        admitted = self.add(path, request)
        if admitted.duplicate and admitted.document.status == "queued":
            # The worker that made it may have died before queueing it.
            self._tasks.dispatch(admitted.document)

    def add_later(self, origin: Origin, request: Request) -> Admitted:
        """For bytes that a worker has to fetch. It then calls `receive` and `claim`."""
        return self._add_unread(self._draft(request).but(origin=origin.but(filename=request.name)), request)

    def record_refusal(self, request: Request, error: PostilError) -> None:
        """Where nobody is there to be told, a refused file shows as a failed document."""
        failed = transitions.fail(self._draft(request), Failure(code=error.code, message=error.message))
        assert failed is not None
        self._add_unread(failed.but(unpacking=None), request)

    def receive(self, document: DocumentRecord, path: Path, location: str | None = None) -> DocumentRecord | None:
        fingerprint = self._fingerprint(path, (document.origin and document.origin.filename) or document.filename)
        self._contents.blobs.put(self._contents.original_key(document.id), path)
        return self._catalog.commit(document.id, transitions.identify, fingerprint, location)

    def claim(self, document: DocumentRecord) -> bool:
        """Whether the document is the one for its bytes. If not, the add goes to that one, and this one ends."""
        outcome: Outcome = "unchanged"
        while (holder_id := self._claims.claim(document)) != document.id or document.duplicate_of:
            history = self._catalog.history(document.history_id)
            holder = self._catalog.get_kept(holder_id) if holder_id != document.id else None
            if history and document.id in history.versions:
                if holder_id == document.id:
                    self._catalog.commit(document.id, transitions.note_duplicate, None)
                    return True
                self._catalog.commit(document.id, transitions.note_duplicate, holder_id)
                joined = self._join_instead(holder, document, history) if holder else None
                if joined is None:
                    continue
                outcome = joined.outcome
            self._end_as_duplicate(document, outcome)
            return False
        return True

    def retry(self, document_id: str) -> DocumentRecord | None:
        queued = self._catalog.commit(document_id, transitions.retry)
        if queued:
            self._tasks.dispatch(queued)
        return queued

    def _target(self, request: Request) -> History | None:
        """The history that the request names."""
        if not request.is_wanted():
            raise KeptOut
        merged_metadata({}, request.metadata, self.settings.max_metadata_chars)
        if request.replaces:
            old = self._catalog.require_or_successor(request.replaces)
            if old.standing == "duplicate" and old.duplicate_of:
                old = self._catalog.require_or_successor(old.duplicate_of)
            return self._catalog.history(old.history_id)
        return self._tracking.history_at(request.source, request.collection) if request.source else None

    def _already_replaced(self, target: History, request: Request, sha256: str) -> Admitted | None:
        """A file that is only seen again, by a follower or in a folder, does not undo a replacement by hand."""
        source, current = request.source, target.current
        is_seen_again = source is not None and not request.replaces and bool(request.stamp or request.bulk)
        if not (source and is_seen_again and current and current.is_outright):
            return None
        record = self._tracking.sources.get(source, request.collection)
        document = self._catalog.get(current.id)
        if record is None or document is None or record.sha256 != sha256 or target.sources.get(source) == current.id:
            return None
        self._tracking.point(record.but(stamp=request.stamp))
        return Admitted(document, duplicate=True)

    def _draft(self, request: Request) -> DocumentRecord:
        """The document that the request makes, if it begins a history."""
        draft = DocumentRecord(
            collection=request.collection,
            filename=request.name,
            metadata=request.metadata,
            sources=[request.source] if request.source else [],
            unpacking=Unpacking(
                metadata=request.metadata,
                include=list(request.include),
                exclude=list(request.exclude),
                keeps_previous=request.keep_previous,
                is_followed=request.stamp is not None and is_local(request.source or ""),
            ),
        )
        return transitions.queue(draft, request.force_ocr, request.bulk)

    def _fingerprint(self, path: Path, filename: str, is_text: bool = False, takes_archive: bool = True) -> Fingerprint:
        size = path.stat().st_size
        check_size(size, self.settings)
        return Fingerprint(detect(path, filename, is_text, takes_archive), sha256_of(path), size)

    def _add_unread(self, draft: DocumentRecord, request: Request) -> Admitted:
        while (admitted := self._add_new(draft, request, self._target(request))) is None:
            pass
        return admitted

    def _add_new(
        self, draft: DocumentRecord, request: Request, target: History | None, original: Path | None = None
    ) -> Admitted | None:
        """The add counts from the write to the history. The sweep removes a document that no history lists."""
        document_id = new_document_id()
        epoch = self._catalog.state.establish().epoch
        document = draft.but(id=document_id, history_id=document_id, revision=1, added=time.time(), epoch=epoch)
        if target and lineage.branches_off(target, request):
            metadata = merged_metadata(target.metadata, request.metadata, self.settings.max_metadata_chars)
            document = document.but(collection=target.collection, metadata=metadata, replaces=target.current_id)
            target = None
        if target:
            arrival = replace(self._arrival(document.id, request, target), is_new=True)
            expected = history_transitions.arrive(target, arrival)
            assert expected is not None
            document = transitions.follow(document.but(history_id=target.id, revision=0), expected) or document

        def store_original() -> None:
            if original:
                self._contents.blobs.put(self._contents.original_key(document.id), original)

        def arrive(now: History) -> History | None:
            return history_transitions.arrive(now, arrival) if request.is_wanted() else None

        self._catalog.create(document, store_original)
        if target is None and request.is_wanted():
            self._histories.put(history_begun_by(document))
        elif target is None or self._histories.commit(target.id, arrive) is None:
            self._lifecycle.remove_stray(document.id)
            return None
        # An archive claims no bytes: it is deleted once it is unpacked, so adding it again has to store it again.
        if original and not document.is_archive and self._claims.claim(document) != document.id:
            self._lifecycle.remove(document, keep_earlier=True)
            return None

        if target:
            self._lifecycle.settle(target.id, request.bulk)
        if request.source and (loser := self._tracking.point(_record_of(request, document.history_id, document))):
            self._tracking.release(loser, request.source)
        if document.is_pending:
            self._tasks.dispatch(document)
        if target:
            return Admitted(self._catalog.get(document.id) or document, duplicate=False, outcome="replaced")
        return Admitted(document, duplicate=False, outcome="added")

    def _arrival(self, document_id: str, request: Request, history: History) -> Arrival:
        """A request that names the history by id may move it. One that comes through a source leaves it in place."""
        is_moved = request.replaces is not None and request.collection != history.collection
        is_current = document_id == history.current_id
        change = Change(
            max_metadata_chars=self.settings.max_metadata_chars,
            filename=request.name_after(history.filename) if request.replaces or not is_current else None,
            collection=request.collection if is_moved else None,
            epoch=self._catalog.state.get().epoch if is_moved else 0,
            metadata=request.metadata,
        )
        # Unless it is named, a version that exists only in the library stays: no file could bring it back.
        is_only_copy = history.current is not None and not history.holders(history.current_id)
        return Arrival(
            document_id,
            at=time.time(),
            change=change,
            sources=[request.source] if request.source else [],
            is_outright=request.replaces is not None,
            keeps_previous=request.keep_previous or (not request.replaces and (is_only_copy or not request.source)),
        )

    def _join(
        self, holder: DocumentRecord, request: Request, target: History | None, stand_in: DocumentRecord | None = None
    ) -> Admitted | None:
        """Adds what the request asks for to the document that has its bytes. None if that has just gone or moved."""
        home = self._catalog.history(holder.history_id)
        if home is None or holder.id not in home.versions:
            self._lifecycle.settle(holder.history_id)
            self._lifecycle.remove_stray(holder.id)
            return None
        young_since = time.time() - self.settings.missing_file_seconds
        history = lineage.history_for_known(holder, home, target, request, young_since)
        outcome = _outcome(holder, home, history)
        history = history or self._begin_history(holder, request)
        arrival = self._arrival_of_known(holder, home, history, request)

        def arrive(now: History) -> History | None:
            if not request.is_wanted():
                return None
            is_overtaken = stand_in and stand_in.history_id == now.id and stand_in.id not in now.versions
            return now if is_overtaken else history_transitions.arrive(now, arrival)

        if self._histories.commit(history.id, arrive) is None:
            return None
        losers = {}
        for source in arrival.sources:
            record = _record_of(request, history.id, holder)
            if source != request.source:
                record = record.but(source=source, stamp=None)
            losers[source] = self._tracking.point(record, lambda old: self._still_wants(old, stand_in, history.id))
        self._lifecycle.settle(history.id, request.bulk)
        for source, loser in losers.items():
            if loser:
                self._tracking.release(loser, source)
        if request.source and is_local(request.source):
            # A file that was renamed or moved leaves a path behind that nothing may be following.
            for source in filter(self._has_vanished, history.sources.keys() - arrival.sources):
                self._tracking.bytes_moved(source, history.id)

        if queued := self._catalog.commit(holder.id, transitions.add_again, request.force_ocr, request.bulk):
            self._tasks.dispatch(queued)
        return Admitted(self._catalog.get(holder.id) or holder, holder.standing != "absent", outcome)

    def _has_vanished(self, source: str) -> bool:
        """In a bucket or a stack, a path whose folder is not on this machine may be another machine's."""
        is_shared = self.settings.stack is not None or not is_local(self.settings.store)
        return is_missing(source) and not (is_shared and is_missing(str(Path(source).parent)))

    def _begin_history(self, holder: DocumentRecord, request: Request) -> History:
        """An empty one, for a version that leaves its own."""
        history = History(
            id=new_document_id(),
            collection=holder.collection,
            epoch=holder.epoch,
            filename=request.name,
            metadata=holder.metadata,
        )
        self._catalog.marks.put(history.id)
        self._histories.put(history)
        return history

    def _arrival_of_known(self, holder: DocumentRecord, home: History, history: History, request: Request) -> Arrival:
        arrival = self._arrival(holder.id, request, history)
        if history.id == home.id:
            former = holder.former_source
            is_renamed = former and former != request.source and home.filename == PurePosixPath(former).name
            if is_renamed and home.current is None and request.own_name and not request.replaces:
                return replace(arrival, change=replace(arrival.change, filename=request.name))
            return arrival

        waits_until = time.time() + self.settings.missing_file_seconds
        own = home.earlier_one(holder.id) or Earlier(version=home.versions[holder.id], waits_until=waits_until)
        brought = [own.but(superseded_by=None, holds_work=None)]
        if history.versions and holder.id in (home.current_id, home.incoming_id):
            # Two histories become one.
            brought = [*(each for each in home.earlier if each.is_kept and each != own), *brought]
            others = [source for source in home.holders(holder.id) if not self._has_vanished(source)]
            change = replace(arrival.change, metadata=home.metadata | request.metadata)
            arrival = replace(arrival, sources=list(dict.fromkeys([*arrival.sources, *others])), change=change)
        return replace(arrival, brought=[each.but(taken_from=home.id) for each in brought])

    def _join_instead(self, holder: DocumentRecord, stand_in: DocumentRecord, history: History) -> Admitted | None:
        """Repeats the add that made `stand_in`, now that its bytes are known to be the holder's."""
        assert stand_in.job is not None
        source = next(iter(history.holders(stand_in.id)), None)
        records = self._tracking.sources.named(source) if source else []
        collection = next((each.collection for each in records if each.history_id == history.id), stand_in.collection)
        request = Request(
            collection=collection,
            source=source,
            # A branch has copied its metadata from the document that it left.
            metadata={} if stand_in.replaces else stand_in.metadata,
            force_ocr=stand_in.force_ocr,
            bulk=stand_in.job.bulk,
            own_name=stand_in.filename,
        )
        incoming = history.incoming
        if incoming is None or incoming.version.id != stand_in.id:
            return self._join(holder, request if source else replace(request, filename=request.name), None, stand_in)
        request = replace(
            request, filename=incoming.filename or "", metadata=incoming.metadata, keep_previous=incoming.keeps_previous
        )
        if incoming.version.is_outright:
            request = replace(request, replaces=stand_in.id, collection=stand_in.collection)
        return self._join(holder, request, history, stand_in)

    def _still_wants(self, record: SourceRecord, stand_in: DocumentRecord | None, history_id: str) -> bool:
        """A source that has had newer bytes since those of a slow fetch stays with them."""
        if stand_in is None or record.history_id in (None, history_id):
            return True
        history = self._histories.get(record.history_id)
        return history is None or history.sources.get(record.source) not in history.versions.keys() - {stand_in.id}

    def _end_as_duplicate(self, document: DocumentRecord, outcome: Outcome) -> None:
        self._catalog.marks.put(document.history_id)
        self._catalog.commit(document.id, transitions.end_as_duplicate, outcome)
        self._lifecycle.settle(document.history_id)
        self._contents.blobs.delete_under(self._contents.folder(document.id))


def _record_of(request: Request, history_id: str, document: DocumentRecord) -> SourceRecord:
    return SourceRecord(
        source=request.source or "",
        collection=request.collection,
        history_id=history_id,
        stamp=request.stamp,
        sha256=document.sha256,
    )


def _outcome(holder: DocumentRecord, home: History, history: History | None) -> Outcome:
    if history is None:
        return "added"
    if history.id != home.id:
        return "replaced"
    is_earlier = home.earlier_one(holder.id) is not None
    return "restored" if is_earlier else "unchanged"
