"""Passes what is written on a document to its next version, or to its next reading."""

import logging
from collections.abc import Sequence

from postil.catalog import transitions
from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, Edition
from postil.errors import Damaged
from postil.ingest.citations import Citations
from postil.search.overlay import Overlay
from postil.storage.blobs import MissingBlob

_log = logging.getLogger(__name__)


class Handover:
    """Carries twice: before a swap, so that readers see no gap, and after it, for what was written meanwhile.

    Every method may run twice.
    """

    def __init__(self, catalog: Catalog, contents: Contents, overlays: Sequence[Overlay]) -> None:
        self._catalog = catalog
        self._overlays = overlays
        self.citations = Citations(catalog, contents)

    def prepare(self, document: DocumentRecord) -> list[str]:
        """Readies a job's reading for the index, with what it inherits. Returns warnings."""
        draft = document.draft
        inherited = self._carry(document, draft)
        if document.replaces and not document.is_searched:
            inherited += self._carry(self._predecessor(document), draft)
        own = [warning for overlay in self._overlays for warning in overlay.prepare(draft)]
        return own + inherited

    def refresh(self, document: DocumentRecord) -> None:
        """Has the overlays make anew what they derive from the document."""
        edition = document.draft if document.awaits_index else document.edition
        for overlay in self._overlays:
            if edition:
                overlay.refresh(edition)

    def finish_rereading(self, document: DocumentRecord) -> None:
        if document.former_reading and document.edition:
            self._carry_if_sound(document.in_reading(document.former_reading), document.edition)
        self._catalog.commit(document.id, transitions.finish_rereading, document)

    def finish_replacing(self, outgoing: DocumentRecord) -> bool:
        """For a version whose record refuses writes by now. Returns whether it has to be kept."""
        if outgoing.edition is None:
            return False
        successor = self._catalog.get_kept(outgoing.superseded_by)
        if successor and successor.edition:
            if not self._carry_if_sound(outgoing.edition, successor.edition):
                return True
            self.citations.record(outgoing)
            return outgoing.is_touched and self._is_written(outgoing.edition)
        # With nowhere to pass them on to, it may hold the only copy of notes that it inherited.
        return self._is_written(outgoing.edition)

    def purge(self, document_id: str) -> None:
        for overlay in self._overlays:
            overlay.purge(document_id)

    def _is_written(self, edition: Edition) -> bool:
        return any(overlay.is_written(edition) for overlay in self._overlays)

    def _carry(self, old: DocumentRecord | None, new: Edition) -> list[str]:
        edition = old.edition if old else None
        return self._carry_from(edition, new) if edition else []

    def _carry_from(self, old: Edition, new: Edition) -> list[str]:
        if old.text_key == new.text_key:
            return []
        return [warning for overlay in self._overlays for warning in overlay.carry(old, new)]

    def _carry_if_sound(self, old: Edition, new: Edition) -> bool:
        """A text that is lost would otherwise hold up its history, and the sweep, for good."""
        try:
            self._carry_from(old, new)
        except (Damaged, MissingBlob) as error:
            _log.error("What is written on document %s could not be carried over: %s", old.id, error.message)
            return False
        return True

    def _predecessor(self, document: DocumentRecord) -> DocumentRecord | None:
        """The document to inherit from."""
        history = self._catalog.history(document.history_id)
        newer = history.versions.get(document.id) if history else None
        if history is None or newer is None:
            return None
        returning = history.earlier_one(document.id)
        if returning and returning.version == newer:
            # It had only vanished, and has inherited already.
            return None
        return self._catalog.get_kept(newer.replaces)
