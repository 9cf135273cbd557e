"""Writes findings, and keeps their summaries in step with revisions, rereadings and removals."""

from collections.abc import Sequence

from postil.catalog.model import Edition
from postil.notes.model import Note
from postil.notes.store import Change
from postil.notes.writing import Writes
from postil.review.summaries import FindingSummaries
from postil.search.overlay import Overlay


class Findings(Overlay):
    """The notes themselves are carried, searched and purged with all others. So this overlay comes after theirs."""

    def __init__(self, writes: Writes, summaries: FindingSummaries) -> None:
        self._writes = writes
        self.summaries = summaries

    def change(self, document: Edition, fields: Sequence[str], change: Change, author: str) -> list[Note | None]:
        """A compare-and-swap of each field's note. Returns what stands afterwards."""
        try:
            return self._writes.change(document, "finding", fields, change, author)
        finally:
            self.summaries.follow(document.text_key)

    def is_written(self, document: Edition) -> bool:
        return False

    def carry(self, old: Edition, new: Edition) -> list[str]:
        self.summaries.follow(new.text_key)
        return []

    def refresh(self, document: Edition) -> None:
        if document.has_notes or document.replaces:
            self.summaries.save({document.text_key: self.summaries.follow(document.text_key)})

    def purge(self, document_id: str) -> None:
        self.summaries.purge(document_id)
