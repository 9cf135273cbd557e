"""Finishes what a crash left half done, and purges what was removed."""

import time
from typing import Final

from postil.catalog import transitions
from postil.catalog.documents import Catalog
from postil.catalog.marks import Mark
from postil.catalog.model import DocumentRecord
from postil.catalog.state import Generation, WorkspaceState
from postil.catalog.tasks import Tasks
from postil.ingest.lifecycle import Lifecycle
from postil.ingest.tracking import Tracking
from postil.ingest.uploads import Uploads
from postil.search.index.location import KEEP_VERSIONS_SECONDS, IndexLocation, table_prefix
from postil.storage.blobs import Blobs
from postil.storage.queue import Queue

QUIET_SECONDS: Final = 20
"""How long a document is left alone after a change, since whoever made it may be about to make the next."""
PURGE_AFTER_SECONDS: Final = 3600
"""Longer than any step runs, so that no worker can still write under a removed document's id."""
_STUCK_SECONDS = 24 * 3600
# Lambda ends every step within 900 seconds.
_ABANDONED_SECONDS = 960
# Rewriting a large table is costly, so deletions are gathered.
_REWRITE_AFTER_SECONDS = 6 * 3600


def scrub_is_due(generation: Generation, now: float) -> bool:
    """Deleted rows leave the index's files in two moves: a rewrite, and later the dropping of the old versions."""
    if generation.rewritten_at:
        return now > generation.rewritten_at + KEEP_VERSIONS_SECONDS + 60
    return generation.deleted_at is not None and now > generation.deleted_at + _REWRITE_AFTER_SECONDS


def pruning_is_due(generation: Generation, location: IndexLocation, now: float) -> bool:
    """A compaction leaves the files that it replaced, which take several times the room, until no search reads them."""
    return generation.tidied_at is not None and now > generation.tidied_at + location.keep_seconds


def index_needs_upkeep(state: WorkspaceState, location: IndexLocation, now: float) -> bool:
    """Whether the index writer has work though no document has changed."""
    generation = state.generation
    if generation.is_refilling or generation.epoch < state.epoch:
        return True
    return scrub_is_due(generation, now) or pruning_is_due(generation, location, now)


def _may_have_rows(document: DocumentRecord) -> bool:
    is_chunked = document.job is not None and document.job.work.step in ("embed", "index")
    # An earlier attempt may have got further than this one.
    return document.published is not None or is_chunked or document.attempt > 1


class Sweep:
    def __init__(
        self,
        catalog: Catalog,
        tasks: Tasks,
        lifecycle: Lifecycle,
        uploads: Uploads,
        blobs: Blobs,
        queue: Queue,
        index: IndexLocation,
    ) -> None:
        self._catalog, self._tasks, self._lifecycle = catalog, tasks, lifecycle
        self._uploads, self._blobs, self._queue = uploads, blobs, queue
        self._index = index

    def run(self, now: float, deadline: float) -> None:
        """Stops at `deadline`, on the monotonic clock; the next run goes on."""
        # Judged once, before this run queues anything itself.
        lost_after = self._seconds_until_lost()
        for mark in self._catalog.marks.all():
            if time.monotonic() > deadline:
                break
            if now - mark.at >= QUIET_SECONDS and self._repair(mark, now, lost_after):
                self._catalog.marks.clear(mark)
        self._lifecycle.expire(now, deadline)
        state = self._catalog.state.get()
        self._remove_cleared(state, deadline)
        self._drop_retired_tables(state, now)
        self._uploads.drop_abandoned(now)
        if self._tasks.changed(1) or index_needs_upkeep(state, self._index, now):
            self._tasks.wake_writer()

    def _seconds_until_lost(self) -> float:
        """How long a document at work may be quiet before its step is queued again."""
        if self._queue.is_idle():
            return QUIET_SECONDS
        return _STUCK_SECONDS if self._queue.has_backlog() else _ABANDONED_SECONDS

    def _repair(self, mark: Mark, now: float, lost_after: float) -> bool:
        """Whether it needs no more watching. A mark names a document, a history, or both, as a first version's does."""
        document_id = mark.document_id
        document = self._catalog.get_even_gone(document_id)
        is_at_work = document is not None and document.is_pending
        if document and is_at_work and now - document.updated < lost_after:
            return False
        history = self._catalog.histories.get(document_id)
        if history:
            Tracking(self._lifecycle).repair(history, changed_before=now - QUIET_SECONDS)
        elif document and document.standing == "removed":
            return self._purge(document_id, document, now - document.updated >= PURGE_AFTER_SECONDS)
        if document and document.published is None and not document.duplicate_of:
            self._lifecycle.remove_stray(document_id)
        for history_id in {document_id, document.history_id if document else document_id}:
            self._lifecycle.settle(history_id, bulk=True)

        document = self._catalog.get_even_gone(document_id)
        if document is None:
            return history is not None or self._purge(document_id, None, now - mark.at >= PURGE_AFTER_SECONDS)
        if document.standing == "removed":
            return self._purge(document_id, document, now - document.updated >= PURGE_AFTER_SECONDS)
        self._catalog.summaries.follow(document_id)
        if document.is_pending:
            self._catalog.commit(document_id, transitions.renew)
            self._tasks.dispatch(document)
            return False
        if _may_have_rows(document):
            self._tasks.mark_changed([document_id], bulk=True)
        return True

    def _purge(self, document_id: str, tombstone: DocumentRecord | None, is_due: bool) -> bool:
        if is_due:
            self._lifecycle.purge(document_id)
            self._catalog.erase(document_id)
            self._catalog.summaries.follow(document_id)
            if tombstone and _may_have_rows(tombstone):
                self._tasks.mark_changed([document_id], bulk=True)
        return is_due

    def _remove_cleared(self, state: WorkspaceState, deadline: float) -> None:
        if not state.cleared:
            return
        tallies = self._catalog.summaries.all()
        for shard in sorted({tally.shard for tally in tallies if state.is_void(tally.collection, tally.epoch)}):
            for document in self._catalog.in_shard(shard):
                if time.monotonic() > deadline:
                    return
                if document.standing != "removed" and state.is_void(document.collection, document.epoch):
                    self._lifecycle.purge(document.id)

    def _drop_retired_tables(self, state: WorkspaceState, now: float) -> None:
        due = {key for key, since in state.retired.items() if now - since > PURGE_AFTER_SECONDS}
        for generation_id in due:
            self._blobs.delete_under(table_prefix(self._catalog.workspace, generation_id))
        if due:
            self._catalog.state.change(lambda s: s.but(retired={k: at for k, at in s.retired.items() if k not in due}))
