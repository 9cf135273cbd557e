"""The one writer of a workspace's index. It commits changed documents, makes them ready, and compacts."""

import logging
import time
from collections.abc import Sequence
from typing import Final

from postil.catalog import transitions
from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.marks import Mark
from postil.catalog.model import DocumentRecord, Failure
from postil.catalog.state import Generation, WorkspaceState
from postil.catalog.tasks import Tasks
from postil.embedding.loading import embedder_of
from postil.errors import PostilError, classify
from postil.ingest.indexing import sync_rows
from postil.ingest.lifecycle import Lifecycle
from postil.ingest.mending import restore_published
from postil.ingest.refill import refill_batch
from postil.ingest.sweep import index_needs_upkeep, pruning_is_due, scrub_is_due
from postil.search.index.location import IndexLocation, table_prefix
from postil.search.index.loss import is_damage, open_unless_lost, replace_lost
from postil.search.index.rows import RowMaker
from postil.search.index.table import TableWriter
from postil.search.overlay import Overlay
from postil.storage.lease import LEASE_SECONDS, Lease
from postil.storage.queue import MAX_DELIVERIES
from postil.storage.records import Record

BATCH: Final = 200
# A commit costs about the same for one document as for many, so bulk loads, removals and clears are gathered.
_GATHER_SECONDS = 2.0
# Meanwhile it looks for a change that someone waits for. On DynamoDB, each look is a paid query.
_LOOK_SECONDS = 0.3
_TURN_SECONDS = 60
_MAX_FAILURES = 3
# A smaller table's replaced files are left to the next commit or sweep, so that no command waits for them.
_WORTH_WAITING_BYTES = 8_000_000

_log = logging.getLogger(__name__)


class IndexWriter:
    def __init__(
        self,
        catalog: Catalog,
        contents: Contents,
        tasks: Tasks,
        lifecycle: Lifecycle,
        overlays: Sequence[Overlay],
        location: IndexLocation,
    ) -> None:
        self._catalog = catalog
        self._contents = contents
        self._tasks = tasks
        self._lifecycle = lifecycle
        self._overlays = overlays
        self.location = location
        self.catch_up = f"{catalog.workspace}/catch-up"
        """The documents that changed while `reindex` was building the next generation."""
        self._last_commit = 0.0
        self._is_refilling = False

    def lease(self) -> Lease:
        return Lease(self._catalog.records, self._catalog.state.partition, "writer")

    def row_maker(self, generation: Generation) -> RowMaker:
        return RowMaker(self._contents, self._overlays, embedder_of(generation))

    def handle(self, deliveries: int = 1) -> None:
        """Answers a wake-up. Raises if it should come again."""
        try:
            # A message that comes again may be that of a writer who died with the lease.
            self._drain(patience=LEASE_SECONDS + 1 if deliveries > 1 else 0)
        except Exception as cause:
            error = classify(cause)
            if error.transient and deliveries < MAX_DELIVERIES:
                raise
            _log.exception("The index of workspace %s could not be written", self._catalog.workspace)
            self.give_up(error)

    def refill_a_batch(self) -> bool:
        """For a caller who cannot count on a worker. False if another writer is at work."""
        lease = self.lease()
        with lease.held(0) as is_held:
            if is_held:
                self._commit([], lease)
        return is_held

    def await_pruning(self) -> None:
        """On a disk, sees to it that what a compaction replaced goes soon, since no server may be there to sweep."""
        generation = self._catalog.state.get().generation
        if self.location.is_remote or generation.tidied_at is None:
            return
        files = self._contents.blobs.list(table_prefix(self._catalog.workspace, generation.id))
        if sum(file.size for file in files) < _WORTH_WAITING_BYTES:
            return
        deadline = time.monotonic() + self.location.keep_seconds
        while not self.has_work():
            if time.monotonic() > deadline:
                return
            time.sleep(0.05)
        self._tasks.wake_writer()

    def give_up(self, error: PostilError) -> None:
        """Fails the documents that wait for the writer. Other changes stay listed, and the sweep tries them again."""
        for entry in self._tasks.changed(BATCH):
            self._fail(entry.value["id"], error)

    def _drain(self, patience: float) -> None:
        turn_ends = time.monotonic() + _TURN_SECONDS
        # Looking again after each release catches a change whose wake-up found the lease taken.
        while self.has_work():
            if time.monotonic() > turn_ends:
                self._tasks.wake_writer()
                return
            lease = self.lease()
            with lease.held(patience) as is_held:
                if not is_held:
                    return
                try:
                    self._commit(self._gather(), lease)
                except Exception as error:
                    if is_damage(error):
                        # The wake-up comes again, and then finds a table to refill.
                        replace_lost(self._catalog.state, self._catalog.state.get().generation)
                    raise

    def has_work(self) -> bool:
        if self._tasks.changed(1):
            return True
        return index_needs_upkeep(self._catalog.state.get(), self.location, time.time())

    def _gather(self) -> list[Record]:
        while True:
            entries = self._tasks.changed(BATCH)
            can_wait = len(entries) < BATCH and not (entries and entries[0].key.startswith("first"))
            left = self._last_commit + _GATHER_SECONDS - time.monotonic()
            if not can_wait or left <= 0 or self._is_refilling or not entries:
                return entries
            time.sleep(min(left, _LOOK_SECONDS))

    def _open_table(self) -> tuple[WorkspaceState, TableWriter]:
        """Rows added to what is left of a lost table would hide the loss, so such a table is replaced first."""
        state = self._catalog.state.get()
        while (table := open_unless_lost(self.location, state.generation)) is None:
            state = replace_lost(self._catalog.state, state.generation)
        return state, table

    def _commit(self, entries: list[Record], lease: Lease) -> None:
        state, table = self._open_table()
        ids = {entry.value["id"] for entry in entries}
        # The marks are read before the documents, so that clearing one cannot hide a later change.
        marks = self._catalog.marks.of(ids)
        documents = self._catalog.get_many_kept(ids, state)
        if state.next_generation:
            for document_id in ids:
                self._catalog.records.put(self.catch_up, document_id, {})
        failures: dict[str, PostilError] = {}
        warnings: dict[str, list[str]] = {}
        for document in documents.values():
            if document.awaits_index:
                try:
                    restore_published(self._contents, self._overlays, document)
                    # Annotations and a written index are carried over before the rows that they feed are made.
                    warnings[document.id] = self._lifecycle.handover.prepare(document)
                    if document.replaces or document.published:
                        documents[document.id] = self._with_indexes(document)
                except Exception as cause:
                    failures[document.id] = classify(cause)

        # Deleting rows takes room, so on a full disk the files have to go first.
        for document_id in ids - documents.keys():
            self._lifecycle.purge(document_id)
        generation = self._prune(state.generation, table, is_idle=not entries)

        table.delete_cleared(state.cleared_lately)
        maker = self.row_maker(generation)
        synced = sync_rows(table, maker, ids - set(failures), documents, lease.confirm)
        failures |= synced.failures
        if generation.is_refilling:
            generation = refill_batch(self._catalog, self._tasks, generation, table, maker, lease.confirm)
        self._is_refilling = generation.is_refilling
        has_deleted = synced.deleted_rows or generation.epoch < state.epoch
        if has_deleted and generation.deleted_at is None:
            generation = generation.but(deleted_at=time.time())
        generation = generation.but(epoch=state.epoch, signature=generation.signature or maker.embedder.signature)
        self._announce(generation, table)

        for document_id in ids - set(failures):
            if document_id in warnings:
                self._publish(documents[document_id], warnings[document_id], marks.get(document_id))
            elif document_id in documents and documents[document_id].shows_words_first:
                self._catalog.commit(document_id, transitions.show_words, documents[document_id])
            if document_id in documents:
                self._lifecycle.handover.refresh(documents[document_id])
        for entry in entries:
            self._finish(entry, failures.get(entry.value["id"]))
        self._maintain(generation, table)
        self._last_commit = time.monotonic()

    def _prune(self, generation: Generation, table: TableWriter, is_idle: bool) -> Generation:
        """Drops what the last compaction replaced. This precedes a commit's writes, so the announced version stays."""
        now, tidied_at = time.time(), generation.tidied_at
        if tidied_at is None or not pruning_is_due(generation, self.location, now):
            return generation
        if table.version > generation.tidied_version and (is_idle or table.is_untidy(commits=0, is_quiet=True)):
            # Dropping versions also indexes the new rows, which would hide that a compaction is owed.
            generation = generation.but(tidied_version=0)
        table.drop_old_versions(keep_seconds=now - tidied_at)
        return generation.but(tidied_at=None)

    def _with_indexes(self, seen: DocumentRecord) -> DocumentRecord:
        """With the section index that it has just inherited."""
        now = self._catalog.get(seen.id) or seen
        return seen.but(indexes=now.indexes)

    def _announce(self, generation: Generation, table: TableWriter) -> None:
        """Searchers open the table again when they see a newer version here. So this precedes `ready`."""
        current = table.described_in(generation)

        def announce(state: WorkspaceState) -> WorkspaceState:
            is_newer = state.generation.id == current.id and state.generation.version <= current.version
            return state.but(generation=current) if is_newer else state

        self._catalog.state.change(announce)

    def _publish(self, seen: DocumentRecord, warnings: list[str], mark: Mark | None) -> None:
        document = self._catalog.commit(seen.id, transitions.publish, seen, warnings)
        if document is None:
            return
        history = self._lifecycle.settle(document.history_id)
        if seen.is_searched:
            # The earlier reading served until now, and its rows have to go.
            self._tasks.mark_changed([document.id])
        elif mark and history and history.revision == 1:
            # The mark is also the history's, and the sweep has to look at one that has changed.
            self._catalog.marks.clear(mark)

    def _fail(self, document_id: str, error: PostilError) -> None:
        failure = Failure(code=error.code, message=error.message)

        def fail_if_waiting(document: DocumentRecord) -> DocumentRecord | None:
            return transitions.fail(document, failure) if document.awaits_index else None

        self._catalog.commit(document_id, fail_if_waiting)

    def _finish(self, entry: Record, error: PostilError | None) -> None:
        if error and error.transient and entry.value.get("failures", 0) < _MAX_FAILURES:
            self._tasks.mark_failed(entry)
            return
        if error:
            _log.error("Document %s could not be indexed: %s", entry.value["id"], error.message)
            # For a document that is ready already, this has the sweep try again.
            self._catalog.marks.put(entry.value["id"])
            self._fail(entry.value["id"], error)
        self._tasks.mark_handled(entry)

    def _maintain(self, generation: Generation, table: TableWriter) -> None:
        now = time.time()
        commits = table.version - generation.tidied_version
        is_quiet = not generation.is_refilling and not self._tasks.changed(1)
        # On a disk, the files that one compaction replaced go before the next replaces more.
        may_tidy = generation.tidied_at is None or self.location.is_remote
        if scrub_is_due(generation, now) and generation.rewritten_at:
            table.drop_old_versions()
            generation = generation.but(rewritten_at=None)
        elif scrub_is_due(generation, now):
            table.rewrite()
            generation = generation.but(deleted_at=None, rewritten_at=time.time())
        elif may_tidy and table.tidy(commits, is_quiet=is_quiet):
            generation = generation.but(tidied_version=table.version, tidied_at=time.time())
        else:
            return
        self._announce(generation, table)
