"""Which history each source names, as files come, move and vanish.

A source's record has the last word. A history hears of a new source first, and of a lost one last, so after a crash it
may list one too many, which the sweep takes from it.
"""

import time
from collections.abc import Callable, Collection

from postil.catalog import history_transitions
from postil.catalog.archives import Archives, member_digest
from postil.catalog.history import History
from postil.catalog.model import DocumentRecord
from postil.catalog.sources import UNSEEN, SourceRecord
from postil.ingest.lifecycle import Lifecycle


class Tracking:
    """Every method may run twice."""

    def __init__(self, lifecycle: Lifecycle) -> None:
        self._lifecycle = lifecycle
        self._catalog = lifecycle.catalog
        self._histories = lifecycle.catalog.histories
        self.sources = lifecycle.sources
        self.archives = Archives(self._catalog.records, self._catalog.workspace)

    def history_at(self, source: str, collection: str) -> History | None:
        """The one of which new bytes at this source are the next version. It may have been moved in or out."""
        records = sorted(self.sources.named(source), key=lambda record: record.collection != collection)
        for record in records:
            history = self._catalog.history(record.history_id)
            if history and history.claims(source) and collection in (record.collection, history.collection):
                return history
        return None

    def document_at(self, source: str, collection: str) -> DocumentRecord | None:
        """The version whose bytes were last seen there, in whatever state."""
        history = self.history_at(source, collection)
        if history is None:
            return None
        vanished = history.latest.id if history.latest else None
        return self._catalog.get_kept(history.sources.get(source, vanished))

    def ids_from(self, source: str) -> list[str]:
        """The current and incoming versions of the histories that this source names, in any collection."""
        histories = self._histories.get_many(each.history_id for each in self.sources.named(source) if each.history_id)
        return [key for each in histories.values() for key in (each.current_id, each.incoming_id) if key]

    def stays_out(self, source: str, collection: str, stamp: str) -> bool:
        """Whether a followed file is as it was when someone removed its document."""
        record = self.sources.get(source, collection)
        return record is not None and record.history_id is None and record.stamp == stamp

    def bytes_stay_out(self, collection: str, sha256: str) -> bool:
        """Whether they are those of a followed file whose document someone removed."""
        claims = self._lifecycle.claims
        if gone := self._catalog.get_even_gone(claims.last_holder_id(collection, sha256)):
            # The sweep may not have reached a cleared document yet.
            self._lifecycle.settle(gone.history_id)
        return claims.is_kept_out(collection, sha256)

    def point(self, new: SourceRecord, is_wanted: Callable[[SourceRecord], bool] = lambda _: True) -> str | None:
        """Gives a source to a history that lists it. Returns the history that is to `release` it, if any is."""
        loser = None

        def point(old: SourceRecord) -> SourceRecord | None:
            nonlocal loser
            if not is_wanted(old):
                loser = new.history_id
                return None
            loser = old.history_id if old.history_id != new.history_id else None
            if loser:
                self._catalog.marks.put(loser)
            # A file that is added by hand stays its follower's.
            return new.but(stamp=new.stamp or old.stamp)

        self.sources.change(new.source, new.collection, point)
        return loser

    def release(self, history_id: str, source: str, changed_before: float | None = None) -> None:
        """Takes a source from a history, unless the source's record names that after all."""

        def lose_if_unnamed(history: History) -> History | None:
            if changed_before is not None and history.changed > changed_before:
                return None
            if any(record.history_id == history_id for record in self.sources.named(source)):
                return None
            return history_transitions.lose_source(history, source, self._until(), may_return=False)

        if self._histories.commit(history_id, lose_if_unnamed):
            self._lifecycle.settle(history_id)

    def repair(self, history: History, changed_before: float) -> None:
        """For the sweep. A history that changed later may have a source whose record is about to be written."""
        for source in history.sources:
            self.release(history.id, source, changed_before)

    def source_gone(self, source: str, collection: str, waiting_seconds: float | None = None) -> bool:
        """Returns whether that took a document out of search."""
        self.archive_gone(source, collection, waiting_seconds)
        record = self.sources.get(source, collection)
        if record is None or record.history_id is None:
            return False
        history_id = record.history_id
        # After a crash between the next steps, the follower must neither forget the file nor take it for done.
        self._restamp(record, UNSEEN if record.stamp is not None else None)
        before = self._catalog.history(history_id)
        if before:
            self._histories.commit(
                history_id, history_transitions.lose_source, source, self._until(waiting_seconds), True
            )
        after = self._lifecycle.settle(history_id, bulk=True)
        if after and after.claims(source):
            self._restamp(record, None)
        else:
            self.sources.delete_if(source, lambda now: now.history_id == history_id and now.stamp == UNSEEN)
        return bool(before and before.current and not (after and after.current))

    def members_of(self, name: str, collection: str, but: Collection[str] = ()) -> list[str]:
        """The sources that the archives of this name have brought, and that still name a history."""
        archive = self.archives.get(name, collection)
        digests = set(archive.members if archive else ()) - set(map(member_digest, but))
        sources = []
        for digest in sorted(digests):
            for record in self.sources.with_digest(digest):
                if record.collection == collection and record.source.startswith(f"{name}/"):
                    sources.append(record.source)
        return sources

    def archive_gone(self, name: str, collection: str, waiting_seconds: float | None = None) -> None:
        """Its members vanish with it. For any other source, this does nothing."""
        if archive := self.archives.get(name, collection):
            for source in self.members_of(name, collection):
                self.source_gone(source, collection, waiting_seconds)
            self.archives.delete(name, collection, archive.document_id)

    def bytes_moved(self, source: str, history_id: str) -> None:
        """The source's bytes now lie elsewhere, so whatever it holds next is no version of their document."""
        if self._histories.commit(history_id, history_transitions.lose_source, source, self._until(), may_return=False):
            self._lifecycle.settle(history_id)

    def file_moved(self, record: SourceRecord, destination: str) -> None:
        """The file has moved with its folder, and may have changed or vanished as well."""
        if record.history_id is None:
            return
        self.sources.change(destination, record.collection, lambda _: record.but(source=destination, stamp=UNSEEN))
        self._histories.commit(record.history_id, history_transitions.move_source, record.source, destination)
        self._lifecycle.settle(record.history_id, bulk=True)

    def _restamp(self, seen: SourceRecord, stamp: str | None) -> None:
        def restamp(record: SourceRecord) -> SourceRecord | None:
            return record.but(stamp=stamp, sha256=None) if record.history_id == seen.history_id else None

        self.sources.change(seen.source, seen.collection, restamp)

    def _until(self, waiting_seconds: float | None = None) -> float:
        return time.time() + (waiting_seconds or self._lifecycle.waiting_seconds)
