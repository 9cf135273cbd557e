"""The one writer of a workspace's index. It commits changed documents, makes them ready, and compacts."""

import logging
import time
from contextlib import suppress
from typing import Final

from postil.catalog.documents import PENDING, Catalog
from postil.catalog.model import DocumentRecord
from postil.catalog.state import Generation, WorkspaceState
from postil.catalog.tasks import Tasks
from postil.errors import PostilError, classify
from postil.ingest.indexing import belongs_in_index, sync_rows
from postil.ingest.lifecycle import Lifecycle
from postil.ingest.pipeline import fail
from postil.ingest.sweep import scrub_is_due
from postil.search.embedders import embedder_of
from postil.search.location import IndexLocation
from postil.search.rows import RowMaker
from postil.search.table import TableWriter
from postil.storage.lease import LEASE_SECONDS, Lease
from postil.storage.queue import MAX_DELIVERIES
from postil.storage.records import Record, Stale

BATCH: Final = 200
# A commit costs about the same for one document as for many, so bulk loads, removals and clears are gathered.
_GATHER_SECONDS = 2.0
# Meanwhile it looks for a change that someone waits for. On DynamoDB, each look is a paid query.
_LOOK_SECONDS = 0.3
_TURN_SECONDS = 60
_MAX_FAILURES = 3

_log = logging.getLogger(__name__)


class IndexWriter:
    def __init__(
        self, catalog: Catalog, tasks: Tasks, lifecycle: Lifecycle, maker: RowMaker, location: IndexLocation
    ) -> None:
        self._catalog, self._tasks, self._lifecycle = catalog, tasks, lifecycle
        self.maker, self.location = maker, location
        self.catch_up = f"{catalog.workspace}/catch-up"
        """The documents that changed while `reindex` was building the next generation."""
        self._last_commit = 0.0

    def lease(self) -> Lease:
        return Lease(self._catalog.records, self._catalog.state.partition, "writer")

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

    def give_up(self, error: PostilError) -> None:
        """Fails the documents that wait for the writer. Other changes stay listed, and the sweep tries them again."""
        for entry in self._tasks.changed(BATCH):
            fail(self._catalog, entry.value["id"], error, belongs_in_index)

    def _drain(self, patience: float) -> None:
        turn_ends = time.monotonic() + _TURN_SECONDS
        # Looking again after each release catches a change whose wake-up found the lease taken.
        while self._has_work():
            if time.monotonic() > turn_ends:
                self._tasks.wake_writer()
                return
            lease = self.lease()
            with lease.held(patience) as is_held:
                if not is_held:
                    return
                self._commit(self._gather(), lease)

    def _has_work(self) -> bool:
        if self._tasks.changed(1):
            return True
        state = self._catalog.state.get()
        return state.generation.epoch < state.epoch or scrub_is_due(state.generation, time.time())

    def _gather(self) -> list[Record]:
        while True:
            entries = self._tasks.changed(BATCH)
            can_wait = len(entries) < BATCH and not (entries and entries[0].key.startswith("first"))
            left = self._last_commit + _GATHER_SECONDS - time.monotonic()
            if not can_wait or left <= 0:
                return entries
            time.sleep(min(left, _LOOK_SECONDS))

    def _commit(self, entries: list[Record], lease: Lease) -> None:
        records, state = self._catalog.records, self._catalog.state.get()
        ids = {entry.value["id"] for entry in entries}
        watched = records.get_many(PENDING, [f"{self._catalog.workspace}/{document_id}" for document_id in ids])
        documents = self._catalog.get_many(ids, state)
        if state.next_generation:
            for document_id in ids:
                records.put(self.catch_up, document_id, {})
        failures: dict[str, PostilError] = {}
        warnings = {}
        for document in documents.values():
            if document.is_pending and belongs_in_index(document):
                try:
                    warnings[document.id] = self._inherit(document)
                    if document.replaces or document.published:
                        documents[document.id] = self._with_indexes(document)
                except Exception as cause:
                    failures[document.id] = classify(cause)

        generation = state.generation
        table = TableWriter(self.location, generation.id)
        table.delete_cleared(state.cleared_lately)
        embedder = embedder_of(generation)
        synced = sync_rows(table, self.maker, embedder, ids - set(failures), documents, lease.confirm)
        failures |= synced.failures
        deleted = synced.deleted_rows or generation.epoch < state.epoch
        generation = generation.but(
            epoch=state.epoch,
            deleted_at=generation.deleted_at or (time.time() if deleted else None),
            signature=generation.signature or embedder.signature,
        )
        self._announce(generation, table)

        for document_id in ids - set(failures):
            if document_id in warnings:
                self._publish(documents[document_id], warnings[document_id], watched)
            elif document_id not in documents:
                self._lifecycle.purge(document_id)
        for entry in entries:
            self._finish(entry, failures.get(entry.value["id"]))
        self._maintain(generation, table)
        self._last_commit = time.monotonic()

    def _inherit(self, document: DocumentRecord) -> list[str]:
        """Carries annotations and a written index over, before the rows that they feed are made."""
        earlier = [document] if document.published not in (None, document.reading) else []
        if old := self._catalog.get(document.replaces or ""):
            earlier.append(old)
        carried = [warning for old in earlier for warning in self._lifecycle.carry(old, document)]
        return [*self._lifecycle.prepare(document), *carried]

    def _with_indexes(self, seen: DocumentRecord) -> DocumentRecord:
        return seen.but(indexes=(self._catalog.get(seen.id) or seen).indexes)

    def _announce(self, generation: Generation, table: TableWriter) -> None:
        """Searchers open the table again when they see a newer version here. So this precedes `ready`."""
        current = table.described_in(generation)

        def announce(state: WorkspaceState) -> WorkspaceState:
            is_newer = state.generation.id == current.id and state.generation.version <= current.version
            return state.but(generation=current) if is_newer else state

        self._catalog.state.change(announce)

    def _publish(self, seen: DocumentRecord, warnings: list[str], watched: dict[str, Record]) -> None:
        def ready(now: DocumentRecord) -> DocumentRecord | None:
            if not (now.is_pending and now.attempt == seen.attempt):
                return None
            return now.but(status="ready", published=now.reading, warnings=[*dict.fromkeys(now.warnings + warnings)])

        if document := self._catalog.change(seen.id, ready):
            self._lifecycle.settle(document)
            if mark := watched.get(f"{self._catalog.workspace}/{seen.id}"):
                with suppress(Stale):
                    self._catalog.records.delete(PENDING, mark.key, mark.version)

    def _finish(self, entry: Record, error: PostilError | None) -> None:
        if error and error.transient and entry.value.get("failures", 0) < _MAX_FAILURES:
            self._tasks.mark_failed(entry)
            return
        if error:
            _log.error("Document %s could not be indexed: %s", entry.value["id"], error.message)
            # For a document that is ready already, this has the sweep try again.
            self._catalog.watch(entry.value["id"])
            fail(self._catalog, entry.value["id"], error, belongs_in_index)
        self._tasks.mark_handled(entry)

    def _maintain(self, generation: Generation, table: TableWriter) -> None:
        version, scrub = table.version, scrub_is_due(generation, time.time())
        if scrub and generation.rewritten_at:
            table.drop_old_versions()
            generation = generation.but(rewritten_at=None)
        elif scrub:
            table.rewrite()
            generation = generation.but(deleted_at=None, rewritten_at=time.time())
        elif is_tidied := table.tidy(version - generation.tidied_version, is_quiet=not self._tasks.changed(1)):
            generation = generation.but(tidied_version=table.version)
        if scrub or is_tidied:
            self._announce(generation, table)
