"""How documents follow their sources, replace each other, and go."""

import time
from collections.abc import Callable, Sequence

from postil.catalog import transitions
from postil.catalog.claims import Claims
from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.expiries import Expiries
from postil.catalog.model import DocumentRecord, Edition, KeptBy
from postil.catalog.sources import SourceRecord, Sources
from postil.catalog.tasks import Tasks
from postil.catalog.transitions import Retirement
from postil.ingest.citations import Citations
from postil.search.overlay import Overlay
from postil.settings import Settings


class Lifecycle:
    """Every method may run twice, and the sweep runs `settle` again after a crash."""

    def __init__(
        self, settings: Settings, catalog: Catalog, contents: Contents, tasks: Tasks, overlays: Sequence[Overlay]
    ) -> None:
        self._kept_seconds = settings.missing_file_seconds
        self._kept_versions = settings.keep_versions
        self._catalog = catalog
        self._contents = contents
        self._tasks = tasks
        self._overlays = overlays
        self._expiries = Expiries(catalog.records, catalog.workspace)
        self.sources = Sources(catalog.records, catalog.workspace)
        self.claims = Claims(catalog)
        self.citations = Citations(catalog, contents)

    def current(self, source: str, collection: str) -> DocumentRecord | None:
        """The document of which new bytes at this source would be the next version."""
        record = self.sources.get(source, collection)
        if record is None:
            return None
        held = self._catalog.get_many(record.held)
        for document_id in reversed(record.held):
            document = held.get(document_id)
            if document and document.standing == "live" and document.served:
                return document
        last = self._catalog.get_kept(record.last)
        if last and last.former_source == source and (last.kept_until or 0) > time.time():
            return last
        return None

    def stays_out(self, source: str, collection: str, stamp: str, sha256: Callable[[], str | None]) -> bool:
        """Whether a followed file is as it was when someone removed its document."""
        record = self.sources.get(source, collection)
        if record is None:
            return False
        if record.exclusion:
            known_stamp, known_sha256 = record.exclusion.stamp, record.exclusion.sha256
        elif record.stamp and self._catalog.get_kept(record.wanted) is None:
            # The purge, which writes the exclusion, has yet to run.
            tombstone = self._catalog.get_even_gone(record.wanted)
            known_stamp, known_sha256 = record.stamp, tombstone.sha256 if tombstone else None
        else:
            return False
        return stamp == known_stamp or (known_sha256 is not None and sha256() == known_sha256)

    def point(self, source: str, collection: str, document_id: str, instead_of: str | None = None) -> int | None:
        """Makes the source want this document, and returns the turn for the document to note.

        With `instead_of`, only if it still wants that one; None otherwise.
        """

        def want(record: SourceRecord) -> SourceRecord | None:
            if instead_of and record.wanted not in (instead_of, document_id):
                return None
            others = [each for each in record.held if each != document_id]
            return record.but(
                source=source,
                wanted=document_id,
                turn=record.turn + 1,
                held=[*others, document_id],
                kept_seconds=None,
                exclusion=None,
            )

        record = self.sources.change(source, collection, want)
        return record.turn if record.wanted == document_id else None

    def note_stamp(self, source: str, collection: str, stamp: str) -> None:
        """Comes last in an add. A follower takes a source that has its stamp for done, also after a crash."""
        self.sources.change(source, collection, lambda record: record.but(stamp=stamp) if record.wanted else None)

    def source_gone(self, source: str, collection: str, kept_seconds: float | None = None) -> bool:
        """Returns whether that took a document out of search."""
        current = self.current(source, collection)
        if current is None or current.pinned or set(current.sources) - {source}:
            self._let_go(source, collection, None, kept_seconds)
            return False
        self._let_go(source, collection, current.id, kept_seconds)
        return current.standing == "live"

    def bytes_moved(self, source: str, collection: str) -> None:
        """The source's bytes now lie elsewhere, so whatever it holds next is no version of their document."""
        self._let_go(source, collection, None, None)

    def settle(self, document: DocumentRecord) -> None:
        """Retires what this document replaces, if it is ready, and lets go of sources that want another."""
        self._expiries.schedule(document)
        self._hand_over(document)
        for source, turn in document.sources.items():
            if turn == 0 and not document.is_pending:
                self._undo_unfinished_add(document, source)
            self._reconcile(source, document.collection)
        if document.status != "ready" or document.replaces is None:
            return
        if document.replaces_outright:
            self._retire(document.replaces, document, None, transitions.retire)
            self._catalog.commit(document.id, transitions.finish_replacing)
        if named := self._catalog.commit(
            document.replaces, transitions.name_successor, document, self._keeping(document)
        ):
            self._hand_over(named)

    def prepare(self, document: DocumentRecord) -> list[str]:
        """Readies a job's reading for the index, with what it inherits. Returns warnings."""
        draft = document.draft
        inherited = self.carry(document, draft)
        if predecessor := self._predecessor(document):
            inherited += self.carry(predecessor, draft)
        own = [warning for overlay in self._overlays for warning in overlay.prepare(draft)]
        return own + inherited

    def refresh(self, document: DocumentRecord) -> None:
        """Has the overlays make anew what they derive from the document."""
        edition = document.draft if document.awaits_index else document.edition
        for overlay in self._overlays:
            if edition:
                overlay.refresh(edition)

    def carry(self, old: DocumentRecord, new: Edition) -> list[str]:
        """Brings over what was written on the old document's published reading. Returns warnings."""
        edition = old.edition
        if edition is None or edition.text_key == new.text_key:
            return []
        written = [overlay for overlay in self._overlays if overlay.is_written(edition)]
        return [warning for overlay in written for warning in overlay.carry(edition, new)]

    def remove(self, document_id: str) -> bool:
        """The tombstone hides the document at once. The writer then purges it, so the caller does not wait for that."""
        removed = self._catalog.commit(document_id, transitions.remove)
        if removed:
            self._tasks.mark_changed([document_id], bulk=True)
        return removed is not None

    def supersede(self, document_id: str, successor_id: str | None) -> None:
        """For a document that was imported from a library in which it was superseded."""
        terms = Retirement(is_written=True, successor_id=successor_id)
        if superseded := self._catalog.commit(document_id, transitions.retire, terms):
            self._hand_over(superseded)
            self._tasks.mark_changed([document_id], bulk=True)

    def clear(self, collection: str | None) -> None:
        self._catalog.clear(collection)
        self._tasks.wake_writer()

    def expire(self, now: float, deadline: float) -> None:
        """Gives up on the documents whose bytes have not come back. Stops at `deadline`, on the monotonic clock."""
        for document_id in self._expiries.due(now):
            if time.monotonic() > deadline:
                return
            document = self._catalog.commit(document_id, transitions.expire, now)
            if document and document.former_source:
                self.sources.forget(document.former_source, document)
            if document and document.standing == "removed":
                self._tasks.mark_changed([document_id], bulk=True)

    def purge(self, document_id: str) -> None:
        """Deletes all that a removed document left, but its tombstone and what leads its citations on."""
        if document := self._catalog.get_even_gone(document_id):
            self.citations.purge(document)
            self._catalog.unlist(document)
            self.claims.release(document)
            for source in filter(None, [*document.sources, document.former_source]):
                self.sources.forget(source, document)
            if document.origin and document.origin.kind == "upload":
                self._contents.blobs.delete(document.origin.location)
        for overlay in self._overlays:
            overlay.purge(document_id)
        self._contents.blobs.delete_under(self._contents.folder(document_id))

    def _predecessor(self, document: DocumentRecord) -> DocumentRecord | None:
        """The document to inherit from.

        A program may save a file in several goes, and a half-written version takes over only some annotations.
        So a version that stood briefly, and on which nobody worked, is passed over for the one before it.
        """
        newer, older = document, self._catalog.get_kept(document.replaces)
        if document.replaces_outright:
            return older
        while older and not older.is_touched and 0 < newer.added - older.added < self._kept_seconds:
            before = self._catalog.get_kept(older.replaces)
            if before is None or before.former_source not in document.sources:
                break
            newer, older = older, before
        return older

    def _undo_unfinished_add(self, document: DocumentRecord, source: str) -> None:
        """If an add died before its source had heard of the document, nothing would ever retire that document."""
        record = self.sources.get(source, document.collection)
        if record is None or document.id not in record.held:
            self._retire(document.id, None, None, lambda now, terms: transitions.lose_source(now, source, 0, terms))

    def _let_go(self, source: str, collection: str, last: str | None, kept_seconds: float | None) -> None:
        record = self.sources.get(source, collection)
        if record is None or record.exclusion:
            return
        # Should this process die before it has told the documents, the sweep does.
        for document_id in record.held:
            self._catalog.marks.put(document_id)

        def want_nothing(now: SourceRecord) -> SourceRecord:
            return now.but(wanted=None, turn=now.turn + 1, stamp=None, last=last, kept_seconds=kept_seconds)

        self.sources.change(source, collection, want_nothing)
        self._reconcile(source, collection)

    def _reconcile(self, source: str, collection: str) -> None:
        """Takes the source from the documents that it no longer wants."""
        record = self.sources.get(source, collection)
        if record is None or (record.wanted and record.held == [record.wanted]):
            return
        held = self._catalog.get_many(record.held)
        wanted = held.get(record.wanted or "")
        successor = wanted if wanted and wanted.is_searched else None
        kept_until = time.time() + (record.kept_seconds or self._kept_seconds)

        def lose_source(document: DocumentRecord, terms: Retirement) -> DocumentRecord | None:
            return transitions.lose_source(document, source, record.turn, terms)

        released = set()
        for document_id in set(record.held) - {record.wanted}:
            old = held.get(document_id)
            # What can be searched stays until its successor is ready, and for good if that one never is.
            if old and old.served and record.wanted and not successor:
                continue
            if old:
                self._retire(old.id, successor, kept_until, lose_source)
            released.add(document_id)

        def release(now: SourceRecord) -> SourceRecord | None:
            if now.turn != record.turn or not released:
                return None
            return now.but(held=[each for each in now.held if each not in released])

        self.sources.change(source, collection, release)
        if record.wanted is None:
            self.sources.drop_if_unused(source, collection)

    def _retire(
        self,
        document_id: str,
        successor: DocumentRecord | None,
        kept_until: float | None,
        transition: Callable[[DocumentRecord, Retirement], DocumentRecord | None],
    ) -> None:
        successor_id = successor.id if successor else None
        kept_by = self._keeping(successor) if successor else None

        def on_present_terms(document: DocumentRecord) -> DocumentRecord | None:
            # This is asked within the compare-and-swap, so that a first annotation cannot slip in unseen.
            edition = document.edition
            is_written = edition is not None and any(overlay.is_written(edition) for overlay in self._overlays)
            return transition(document, Retirement(is_written, successor_id, kept_until, kept_by))

        if document := self._catalog.commit(document_id, on_present_terms):
            self._expiries.schedule(document)
            self._tasks.mark_changed([document_id], bulk=True)
            self._hand_over(document)

    def _keeping(self, successor: DocumentRecord) -> KeptBy | None:
        """Why the version that it replaces is to stay, even if nobody has written on that."""
        if successor.keeps_previous:
            return "request"
        return "setting" if self._kept_versions else None

    def _hand_over(self, replaced: DocumentRecord) -> None:
        """Leads a replaced document's citations to its successor, and lets go of the versions that are now too old."""
        successor = self._catalog.get(replaced.superseded_by)
        if successor is None:
            return
        self.citations.record(replaced)
        if successor.standing != "live":
            return
        ids = [*(each for each in replaced.kept_versions if each != replaced.id), replaced.id]
        known = self._catalog.get_many(ids)
        kept = [each for each in ids if each in known and known[each].kept_by == "setting"]
        surplus = max(len(kept) - self._kept_versions, 0)
        for document_id in kept[:surplus]:
            self._retire(document_id, None, None, transitions.release_version)
        if kept[surplus:]:
            self._catalog.commit(successor.id, transitions.note_kept_versions, kept[surplus:])
