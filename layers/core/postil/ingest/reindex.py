"""Builds the next generation of a workspace's index beside the one in use, then swaps them."""

import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from postil.catalog import transitions
from postil.catalog.documents import Catalog
from postil.catalog.state import Generation, WorkspaceState
from postil.catalog.tasks import Tasks
from postil.embedding.loading import embedder_for
from postil.errors import Conflict, Unavailable
from postil.ingest.indexing import indexed_editions, kept_documents, sync_rows
from postil.ingest.writer import BATCH, IndexWriter
from postil.search.index.table import TableWriter
from postil.search.index.vectors import part_count
from postil.storage.lease import LEASE_SECONDS, Lease
from postil.storage.records import Stale
from postil.text.language import NOT_ENGLISH

_WRITER_PATIENCE = 300


class Reindex:
    def __init__(self, catalog: Catalog, tasks: Tasks, writer: IndexWriter, model: str, threads: int) -> None:
        self._catalog, self._records, self._tasks, self._writer = catalog, catalog.records, tasks, writer
        self._embedder, self._threads = embedder_for(model), threads
        self._next = Generation(model=model)
        self.errors: dict[str, str] = {}
        """By document, why it could not be indexed."""

    def run(self, progress: Callable[[int, int], None] = lambda done, total: None) -> int:
        """Returns the number of documents. If interrupted, the old index stays, and so do the vectors made so far."""
        self._embedder.embed_query("Fail now if the model cannot be loaded.")
        self._next = self._next.but(signature=self._embedder.signature)
        self._catalog.state.establish()
        lease = Lease(self._records, self._catalog.state.partition, "reindex")
        with lease.held(LEASE_SECONDS + 1) as is_held:
            if not is_held:
                raise Conflict("Another `postil reindex` is running on this workspace. Wait for it to end.")
            self._as_writer(lambda: self._catalog.state.change(self._begin))
            ids = [document.id for document in kept_documents(self._catalog) if indexed_editions(document)]
            for start in range(0, len(ids), BATCH):
                self._sync(ids[start : start + BATCH])
                progress(min(start + BATCH, len(ids)), len(ids))
            self._catch_up()
            self._table().build_indexes()
            self._table().compact()
            self._table().drop_old_versions(keep_seconds=0)
            lease.confirm()
            self._as_writer(self._swap)
        if not self._embedder.english_only:
            self._withdraw_language_warnings()
        return sum(tally.documents for tally in self._catalog.tallies() if tally.status == "ready")

    def _withdraw_language_warnings(self) -> None:
        for document in kept_documents(self._catalog):
            if transitions.withdraw_warning(document, NOT_ENGLISH):
                self._catalog.commit(document.id, transitions.withdraw_warning, NOT_ENGLISH)

    def _table(self) -> TableWriter:
        """Opened for each use: LanceDB keeps its first credentials, and those of `aws login` last minutes."""
        return TableWriter(self._writer.location, self._next.id)

    def _as_writer(self, action: Callable[[], object]) -> None:
        with self._writer.lease().held(_WRITER_PATIENCE) as is_held:
            if not is_held:
                raise Unavailable("The index writer stayed busy. Run `postil reindex` again after the current load.")
            action()
        # Wake-ups that came meanwhile found the lease taken.
        if self._tasks.changed(1):
            self._tasks.wake_writer()

    def _begin(self, state: WorkspaceState) -> WorkspaceState:
        abandoned = {state.next_generation.id: time.time()} if state.next_generation else {}
        return state.but(next_generation=self._next, retired=state.retired | abandoned)

    def _sync(self, ids: Collection[str]) -> None:
        documents = self._catalog.get_many(ids)
        maker = self._writer.row_maker(self._next)
        editions = [edition for document in documents.values() for edition in indexed_editions(document)]
        with ThreadPoolExecutor(self._threads) as pool:
            # This only embeds in parallel. `sync_rows` meets any failure again, and reports it.
            for edition in (each for each in editions if not each.shows_words_first):
                for part in range(part_count(edition.reading.chunk_count)):
                    pool.submit(maker.vectors.part, edition, self._embedder, part)
        synced = sync_rows(self._table(), maker, ids, documents)
        for document_id in ids:
            self.errors.pop(document_id, None)
        self.errors |= {key: error.message for key, error in synced.failures.items()}

    def _catch_up(self) -> None:
        while entries := self._records.page(self._writer.catch_up, limit=BATCH):
            self._sync([entry.key for entry in entries])
            for entry in entries:
                with suppress(Stale):
                    self._records.delete(self._writer.catch_up, entry.key, entry.version)
            if len(entries) < BATCH:
                return

    def _swap(self) -> None:
        self._catch_up()
        if lost := [key for key in self.errors if self._catalog.get(key)]:
            raise Unavailable(
                f"{len(lost)} documents could not be indexed, so the old index stays in use. Document {lost[0]}: "
                f"{self.errors[lost[0]]} Mend or remove them, and run `postil reindex` again."
            )
        state = self._catalog.state.get()
        table = self._table()
        table.delete_cleared(state.cleared)
        built = table.described_in(self._next).but(epoch=state.epoch, deleted_at=time.time())
        self._catalog.state.change(
            lambda now: now.but(
                generation=built, next_generation=None, retired=now.retired | {now.generation.id: time.time()}
            )
        )
