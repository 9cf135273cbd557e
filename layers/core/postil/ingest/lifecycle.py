"""How documents follow their sources, replace each other, and go."""

from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from postil.catalog.claims import Claims
from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord
from postil.catalog.sources import SourceRecord, Sources
from postil.catalog.tasks import Tasks
from postil.search.overlay import Overlay


class Lifecycle:
    """Every method may run twice, and the sweep runs `settle` again after a crash."""

    def __init__(self, catalog: Catalog, contents: Contents, tasks: Tasks, overlays: Sequence[Overlay]) -> None:
        self._catalog, self._contents, self._tasks, self._overlays = catalog, contents, tasks, overlays
        self.sources = Sources(catalog.records, catalog.workspace)
        self.claims = Claims(catalog)

    def current(self, source: str, collection: str) -> DocumentRecord | None:
        """The ready document that a source stands for at present."""
        record = self.sources.get(source, collection)
        held = self._catalog.get_many(record.held).values() if record else []
        return next((document for document in held if document.status == "ready"), None)

    def point(
        self, source: str, collection: str, document_id: str, stamp: str | None, instead_of: str | None = None
    ) -> int | None:
        """Makes the source want this document, and returns the turn for the document to note.

        With `instead_of`, only if it still wants that one; None otherwise.
        """

        def want(record: SourceRecord) -> SourceRecord:
            if instead_of and record.wanted not in (instead_of, document_id):
                return record
            held = list(dict.fromkeys([*record.held, document_id]))
            return record.but(wanted=document_id, turn=record.turn + 1, held=held, stamp=stamp or record.stamp)

        record = self.sources.change(source, collection, want)
        return record.turn if record.wanted == document_id else None

    def source_gone(self, source: str, collection: str) -> None:
        if record := self.sources.get(source, collection):
            for document_id in record.held:
                self._catalog.watch(document_id)
            self.sources.change(source, collection, lambda old: old.but(wanted=None, turn=old.turn + 1, stamp=None))
            self._reconcile(source, collection)

    def settle(self, document: DocumentRecord) -> None:
        """Retires what this document replaces, if it is ready, and lets go of sources that want another."""
        for source in document.sources:
            self._reconcile(source, document.collection)
        if document.status == "ready" and document.replaces and document.replaces_outright:
            self._retire(document.replaces, document, lambda old: old.but(sources={}))
            # Done once: the old document's bytes may be added again, and then both stay.
            self._catalog.change(document.id, lambda now: now.but(replaces_outright=False))

    def prepare(self, document: DocumentRecord) -> list[str]:
        return [warning for overlay in self._overlays for warning in overlay.prepare(document)]

    def carry(self, old: DocumentRecord, new: DocumentRecord) -> list[str]:
        if old.published is None:
            return []
        old = old.but(reading=old.published)
        return [warning for overlay in self._overlays if overlay.is_written(old) for warning in overlay.carry(old, new)]

    def remove(self, document_id: str) -> bool:
        """The tombstone hides the document at once. The writer then purges it, so the caller does not wait for that."""
        self._catalog.watch(document_id)
        removed = self._catalog.change(document_id, lambda document: document.but(status="removed"))
        if removed:
            self._tasks.mark_changed([document_id], bulk=True)
        return removed is not None

    def clear(self, collection: str | None) -> None:
        self._catalog.clear(collection)
        self._tasks.wake_writer()

    def purge(self, document_id: str) -> None:
        """Deletes all that a removed document left, but its tombstone."""
        if document := self._catalog.get_even_removed(document_id):
            self._catalog.unlist(document)
            self.claims.release(document)
            for source in document.sources:
                self.sources.forget(source, document.collection, document.id)
            if document.origin and document.origin.kind == "upload":
                self._contents.blobs.delete(document.origin.location)
        for overlay in self._overlays:
            overlay.purge(document_id)
        self._contents.blobs.delete_under(self._contents.folder(document_id))

    def _reconcile(self, source: str, collection: str) -> None:
        record = self.sources.get(source, collection)
        if record is None or (record.wanted and record.held == [record.wanted]):
            return
        held = self._catalog.get_many(record.held)
        wanted = held.get(record.wanted or "")
        successor = wanted if wanted and wanted.status == "ready" else None
        released = set()
        for document_id in set(record.held) - {record.wanted}:
            old = held.get(document_id)
            # What can be searched stays until its successor is ready, and for good if that one never is.
            if old and old.published and record.wanted and not successor:
                continue
            if old:
                self._retire(old.id, successor, lambda document: _without_source(document, source, record.turn))
            released.add(document_id)
        self.sources.change(
            source,
            collection,
            lambda now: now.but(held=[i for i in now.held if i not in released]) if now.turn == record.turn else now,
        )
        if record.wanted is None:
            self.sources.forget(source, collection, None)

    def _retire(
        self,
        document_id: str,
        successor: DocumentRecord | None,
        release: Callable[[DocumentRecord], DocumentRecord | None],
    ) -> None:
        """Applies `release`, which takes sources away, and retires the document if that leaves it none."""
        outright = successor is not None and successor.replaces_outright and successor.replaces == document_id

        def retire(before: DocumentRecord) -> DocumentRecord | None:
            document = release(before)
            if document is None or document.sources or (document.pinned and not outright):
                return document
            if document.status in ("superseded", "duplicate"):
                return document
            written = document.but(reading=document.published)
            if document.published and any(overlay.is_written(written) for overlay in self._overlays):
                return written.but(
                    status="superseded", superseded_by=successor and successor.id, pinned=False, error=None
                )
            return document.but(status="removed")

        self._catalog.watch(document_id)
        if self._catalog.change(document_id, retire):
            self._tasks.mark_changed([document_id], bulk=True)


def _without_source(document: DocumentRecord, source: str, turn: int) -> DocumentRecord | None:
    if document.sources.get(source, turn + 1) > turn:
        return None
    sources = {name: at for name, at in document.sources.items() if name != source}
    was_named_after_it = bool(sources) and document.filename == PurePosixPath(source).name
    filename = PurePosixPath(next(iter(sources))).name if was_named_after_it else document.filename
    return document.but(sources=sources, filename=filename or document.filename)
