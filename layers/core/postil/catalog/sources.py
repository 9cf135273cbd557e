"""Sources: each path, URL or S3 key names the one document that it wants, in each collection."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from postil.catalog.claims import digest
from postil.catalog.model import Stored
from postil.storage.records import Json, Records, Stale


class SourceRecord(Stored):
    source: str
    collection: str
    turn: int = 0
    """Rises with each change of `wanted`, so that a slow release cannot undo a later add."""
    wanted: str | None = None
    held: list[str] = []
    """The documents that may still list this source: the wanted one, and those it will replace."""
    stamp: str | None = None
    """What a follower last saw of the source, such as its size and time, or its ETag."""


class Sources:
    def __init__(self, records: Records, workspace: str) -> None:
        self._records, self._partition = records, f"{workspace}/sources"

    def get(self, source: str, collection: str) -> SourceRecord | None:
        record = self._records.get(self._partition, _key(source, collection))
        return SourceRecord.model_validate(record.value) if record else None

    def named(self, source: str | None = None) -> Iterator[SourceRecord]:
        """This source's record in each collection, or all records."""
        prefix = "" if source is None else f"{digest(source)}/"
        return (SourceRecord.model_validate(record.value) for record in self._records.scan(self._partition, prefix))

    def change(self, source: str, collection: str, change: Callable[[SourceRecord], SourceRecord]) -> SourceRecord:
        def apply(value: Json | None) -> Json:
            old = SourceRecord.model_validate(value) if value else SourceRecord(source=source, collection=collection)
            return change(old).model_dump(mode="json")

        return SourceRecord.model_validate(self._records.update(self._partition, _key(source, collection), apply))

    def forget(self, source: str, collection: str, document_id: str | None) -> None:
        """Deletes the record, if it names no document but this one."""
        record = self._records.get(self._partition, _key(source, collection))
        if record and set(record.value["held"]) <= {document_id}:
            with suppress(Stale):
                self._records.delete(self._partition, record.key, record.version)


def _key(source: str, collection: str) -> str:
    return f"{digest(source)}/{collection}"
