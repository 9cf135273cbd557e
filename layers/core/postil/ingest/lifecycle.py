"""Carries out what a history says: its versions' records follow it, and it takes the steps that are due."""

import time
from collections.abc import Mapping, Sequence

from postil.catalog import history_transitions, transitions
from postil.catalog.claims import Claims
from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.expiries import Expiries
from postil.catalog.history import Earlier, History
from postil.catalog.history_transitions import Change, Keeping
from postil.catalog.model import DocumentRecord
from postil.catalog.sources import SourceRecord, Sources
from postil.catalog.tasks import Tasks
from postil.errors import Conflict
from postil.ingest.files import is_local
from postil.ingest.handover import Handover
from postil.search.overlay import Overlay
from postil.settings import Settings

_ENDED = ("removed", "duplicate")


class Lifecycle:
    """Whoever changes a history then calls `settle`. That may run twice, and the sweep runs it again after a crash."""

    def __init__(
        self, settings: Settings, catalog: Catalog, contents: Contents, tasks: Tasks, overlays: Sequence[Overlay]
    ) -> None:
        self.waiting_seconds = settings.missing_file_seconds
        self._kept_versions = settings.keep_versions
        self.catalog = catalog
        self._histories = catalog.histories
        self._contents = contents
        self._tasks = tasks
        self._expiries = Expiries(catalog.records, catalog.workspace)
        self.sources = Sources(catalog.records, catalog.workspace)
        self.claims = Claims(catalog)
        self.handover = Handover(catalog, contents, overlays)
        self.citations = self.handover.citations

    def update(self, document: DocumentRecord, change: Change) -> None:
        """Renames, moves or tags the document's history."""
        if document.standing not in ("live", "incoming"):
            other = document.duplicate_of or getattr(self.catalog.current_version(document.id), "id", None)
            remedy = f"Update {other} instead." if other else "Add it again first."
            raise Conflict(f"Document {document.id} is {document.standing}, and cannot be changed. {remedy}")
        if change.collection and change.collection != document.collection:
            holder = self.claims.holder(change.collection, document.sha256) if document.sha256 else None
            if holder and not holder.is_retired:
                raise Conflict(
                    f"Collection {change.collection!r} has these bytes already, as document {holder.id}. "
                    "Remove one of the two."
                )
        self._histories.commit(document.history_id, history_transitions.update, change)
        self.settle(document.history_id)

    def remove(self, document: DocumentRecord, keep_earlier: bool = False) -> None:
        """Tombstones hide the versions at once. The writer then purges them, so the caller does not wait for that."""
        if self._histories.commit(document.history_id, history_transitions.remove, document.id, keep_earlier):
            self.settle(document.history_id)
        else:
            self.remove_stray(document.id)

    def remove_stray(self, document_id: str) -> None:
        """For a document that is in no history: a duplicate, or what is left of an add that did not get that far."""

        def remove_unless_listed(document: DocumentRecord) -> DocumentRecord | None:
            history = self.catalog.history(document.history_id)
            is_listed = history is not None and document.id in history.versions and document.standing != "duplicate"
            return None if is_listed else transitions.remove(document)

        if self.catalog.commit(document_id, remove_unless_listed):
            self._tasks.mark_changed([document_id], bulk=True)

    def supersede(self, document_id: str, successor_id: str | None) -> None:
        """For a document that was imported from a library in which it was superseded."""
        document, successor = self.catalog.require(document_id), self.catalog.get(successor_id)
        history = self._histories.commit(document.history_id, history_transitions.retire, document_id, successor_id)
        self.settle(document.history_id)
        history = history and self._histories.get(history.id)
        if history and successor and successor.history_id != history.id:
            brought = [each.but(taken_from=history.id) for each in history.earlier]
            self._histories.commit(successor.history_id, history_transitions.put_before, brought)
            self.settle(successor.history_id)

    def clear(self, collection: str | None) -> None:
        self.catalog.clear(collection)
        self._tasks.wake_writer()

    def expire(self, now: float, deadline: float) -> None:
        """Gives up on the versions whose bytes have not come back. Stops at `deadline`, on the monotonic clock."""
        for history_id in self._expiries.due(now):
            if time.monotonic() > deadline:
                return
            if self._histories.commit(history_id, history_transitions.expire, now):
                self.settle(history_id)

    def purge(self, document_id: str) -> None:
        """Deletes all that a removed or cleared document left, but its tombstone and what leads its citations on."""
        if document := self.catalog.get_even_gone(document_id):
            if document.standing != "removed":
                self.settle(document.history_id)
                if self.catalog.get_kept(document_id):
                    # Its history had left the collection before that was cleared, and its record has only now followed.
                    return
                document = self.catalog.commit(document_id, transitions.remove) or transitions.remove(document)
            self.citations.purge(document)
            self.claims.release(document)
            if document.origin and document.origin.kind == "upload":
                self._contents.blobs.delete(document.origin.location)
        self.handover.purge(document_id)
        self._contents.blobs.delete_under(self._contents.folder(document_id))

    def settle(self, history_id: str, bulk: bool = False) -> History | None:
        """Returns the history once it has nothing left to do, or None if it has ended."""
        seen = None
        while (history := self._histories.get(history_id)) and history.revision != seen:
            seen = history.revision
            is_cleared = self.catalog.state.get().is_void(history.collection, history.epoch)
            if not (is_cleared and self._histories.commit(history_id, history_transitions.clear)):
                self._take_step(history, self._have_records_follow(history, bulk, is_cleared))
        return history

    def _have_records_follow(self, history: History, bulk: bool, is_cleared: bool) -> dict[str, DocumentRecord]:
        """The earlier versions come first, so that no two records ever say that they are current."""
        ids = [*history.dropped, *history.ids]
        documents = self.catalog.as_stored(ids)
        changed = []
        for before in filter(None, map(documents.get, ids)):
            expected = None if before.standing == "removed" else transitions.follow(before, history, bulk)
            if expected is None:
                continue
            if expected.history_id != before.history_id:
                self.catalog.marks.put(before.history_id)
            if (expected.collection, expected.filename) != (before.collection, before.filename):
                self.claims.move(before, expected)
            after = self.catalog.commit(before.id, transitions.follow, history, bulk)
            documents[before.id] = after or self.catalog.as_stored([before.id]).get(before.id, before)
            if after and after.is_searched:
                # A restored or renamed document is the one that a later namesake is warned of.
                self.claims.take_name(after)
            if after and after.history_id != before.history_id:
                self.settle(before.history_id)
            if after and after.attempt != before.attempt:
                self._tasks.dispatch(after)
            elif after and _has_other_rows(before, after):
                changed.append(after)
        # One command takes a cleared collection's rows from the index.
        if changed and not is_cleared:
            self._tasks.mark_changed([each.id for each in changed], bulk=not any(each.is_searched for each in changed))
        return documents

    def _take_step(self, history: History, documents: Mapping[str, DocumentRecord]) -> None:
        """Takes the first step that is due, if any is. Each changes the history, which is then looked at anew."""
        lost = [key for key in history.ids if not _belongs_to(history, documents.get(key))]
        unfinished = [each for each in history.earlier if each.holds_work is None]
        unfinished = [each for each in unfinished if each.version.id != history.incoming_id]
        for document in documents.values():
            if document.former_reading and document.standing != "removed":
                self.handover.finish_rereading(document)

        if lost:
            self._histories.commit(history.id, history_transitions.forget, lost)
        elif history.dropped or history.left:
            self._tidy(history)
        elif unfinished:
            self._hand_over(history, unfinished[0], documents[unfinished[0].version.id])
        elif history.incoming_id:
            self._swap_if_due(history, documents.get(history.current_id or ""), documents[history.incoming_id])
        elif history.is_spent:
            self._histories.delete_if_spent(history.id)

    def _swap_if_due(self, history: History, outgoing: DocumentRecord | None, incoming: DocumentRecord) -> None:
        """What can be searched stays until its successor is ready, and for good if that one never is."""
        was_read = outgoing is None or outgoing.served is not None
        takes_over_at_once = not was_read and incoming.published is None
        if not (incoming.awaits_swap or takes_over_at_once):
            return
        if outgoing:
            self.catalog.commit(outgoing.id, transitions.note_outgoing)
        keeping = Keeping(time.time() + self.waiting_seconds, self._kept_versions)
        self._histories.commit(history.id, history_transitions.swap, history, keeping, was_read)

    def _hand_over(self, history: History, earlier: Earlier, outgoing: DocumentRecord) -> None:
        holds_work = self.handover.finish_replacing(outgoing)
        was_read = outgoing.published is not None
        if earlier.waits_until:
            self._expiries.schedule(history.id, earlier.waits_until)
        self._histories.commit(history.id, history_transitions.finish_handover, earlier, holds_work, was_read)

    def _tidy(self, history: History) -> None:
        def is_former(record: SourceRecord) -> bool:
            # The history is read after the record, so a source that has just come back keeps its record.
            now = self._histories.get(history.id)
            return record.history_id == history.id and not (now and now.claims(record.source))

        for source, removed_id in history.left.items():
            if removed_id and is_local(source):
                self._keep_out(history, source, self.catalog.get_even_gone(removed_id))
            self.sources.delete_if(source, is_former)
        self._histories.commit(history.id, history_transitions.finish_tidying, history)

    def _keep_out(self, history: History, source: str, removed: DocumentRecord | None) -> None:
        """A follower would otherwise add a removed document's file again."""

        def bar(record: SourceRecord) -> SourceRecord | None:
            if record.history_id != history.id:
                return None
            return SourceRecord(source="", collection=record.collection, stamp=record.stamp)

        for record in [*self.sources.named(source)]:
            if record.history_id != history.id or not record.stamp:
                continue
            if sha256 := record.sha256 or (removed and removed.sha256):
                self.claims.keep_out(record.collection, sha256)
            self.sources.change(source, record.collection, bar)


def _belongs_to(history: History, document: DocumentRecord | None) -> bool:
    return document is not None and document.history_id == history.id and document.standing not in _ENDED


def _has_other_rows(before: DocumentRecord, after: DocumentRecord) -> bool:
    """Whether the index writer has rows to change, or a document to purge."""
    if after.standing == "removed":
        return True
    had_rows = before.searched is not None or before.awaits_index
    if after.is_retired:
        return had_rows
    facts = [(each.collection, each.filename, repr(each.metadata)) for each in (before, after)]
    return had_rows and facts[0] != facts[1]
