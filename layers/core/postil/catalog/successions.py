"""Which version took each replaced document's place. These records outlive the documents, and hold only ids."""

from postil.catalog.stored import Stored
from postil.storage.records import Records


class Succession(Stored):
    successor_id: str
    reading: int
    """The replaced document's last reading."""
    successor_reading: int
    """The successor's reading that the map of unchanged ranges leads to."""
    first_reading: int | None = None
    """If it was read again, the reading that a citation counts in unless it names another."""
    is_withdrawn: bool = False
    """Someone removed the version. Its id leads nowhere, but those of earlier versions lead on through it."""


class Successions:
    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._partition = f"{workspace}/successions"

    def get(self, document_id: str) -> Succession | None:
        record = self._records.get(self._partition, f"after/{document_id}")
        return Succession.model_validate(record.value) if record else None

    def put(self, document_id: str, succession: Succession) -> None:
        """The way back is written first, so that after a crash a removal still finds the record."""
        earlier = self.get(document_id)
        self._records.put(self._partition, f"before/{succession.successor_id}/{document_id}", {})
        self._records.put(self._partition, f"after/{document_id}", succession.model_dump())
        if earlier and earlier.successor_id != succession.successor_id:
            self._records.delete(self._partition, f"before/{earlier.successor_id}/{document_id}")

    def before(self, document_id: str) -> dict[str, Succession]:
        """By id, the versions whose place this one took."""
        ids = (
            record.key.rpartition("/")[2] for record in self._records.scan(self._partition, f"before/{document_id}/")
        )
        found = {each: self.get(each) for each in ids}
        return {each: step for each, step in found.items() if step and step.successor_id == document_id}

    def delete(self, document_id: str) -> None:
        if succession := self.get(document_id):
            self._records.delete(self._partition, f"after/{document_id}")
            self._records.delete(self._partition, f"before/{succession.successor_id}/{document_id}")
