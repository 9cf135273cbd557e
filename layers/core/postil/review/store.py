"""Writes findings, and keeps their summaries in step with revisions, rereadings and removals."""

from collections.abc import Sequence

from postil.catalog.model import Edition
from postil.errors import LimitExceeded
from postil.notes.model import Note
from postil.notes.store import Change
from postil.notes.writing import Writes
from postil.review.fields import FieldStore
from postil.review.summaries import FindingSummaries
from postil.search.overlay import Overlay


class Findings(Overlay):
    """The notes themselves are carried, searched and purged with all others. So this overlay comes after theirs."""

    def __init__(self, writes: Writes, fields: FieldStore, summaries: FindingSummaries) -> None:
        self._writes = writes
        self._fields = fields
        self.summaries = summaries

    def change(self, document: Edition, fields: Sequence[str], change: Change, author: str) -> list[Note | None]:
        """A compare-and-swap of each field's note. Returns what stands afterwards."""
        names = {name.lower(): name for name in fields}
        try:
            return self._writes.change(
                document, "finding", list(names), lambda key, old: change(names[key], old), author
            )
        finally:
            self.summaries.follow(document.text_key)

    def bring_fields(self, document: Edition, collection: str) -> list[str]:
        """Gives the collection to which a document moves the fields for which it has findings. Returns warnings."""
        if collection == document.collection:
            return []
        findings = self.summaries.read(document.text_key).cells
        filled = {key for key, finding in findings.items() if finding.status != "pending"}
        brought = [field for field in self._fields.of(document.collection).values() if field.key in filled]
        try:
            self._fields.adopt(collection, brought)
        except LimitExceeded as error:
            return [f"Its findings are kept, but {collection!r} has no room for their fields. {error.message}"]
        return []

    def is_written(self, document: Edition) -> bool:
        return False

    def carry(self, old: Edition, new: Edition) -> list[str]:
        self.summaries.follow(new.text_key)
        return self.bring_fields(old, new.collection)

    def refresh(self, document: Edition) -> None:
        if document.has_notes or document.replaces:
            self.summaries.save({document.text_key: self.summaries.follow(document.text_key)})

    def purge(self, document_id: str) -> None:
        self.summaries.purge(document_id)
