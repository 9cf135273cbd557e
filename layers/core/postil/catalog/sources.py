"""Sources: each path, URL or S3 key names the one document that it wants, in each collection."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from postil.catalog.claims import digest
from postil.catalog.model import DocumentRecord
from postil.catalog.stored import Stored
from postil.storage.records import Json, Records, Stale


class Exclusion(Stored):
    """What a followed file was when its document was removed. While it is still so, it stays out."""

    stamp: str
    sha256: str | None


class SourceRecord(Stored):
    source: str
    """Empty beside an `exclusion`, since a removed document's name is purged with it."""
    collection: str
    turn: int = 0
    """Rises with each change of `wanted`, so that a slow release cannot undo a later add."""
    wanted: str | None = None
    held: list[str] = []
    """The documents that may still list this source: the wanted one, and those it will replace."""
    stamp: str | None = None
    """What a follower last saw of the source, such as its size and time, or its ETag."""
    last: str | None = None
    """The document that the source stood for when it vanished."""
    kept_seconds: float | None = None
    """How long a vanished source's document is kept, where that is not the usual time."""
    exclusion: Exclusion | None = None


class Sources:
    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._partition = f"{workspace}/sources"

    def get(self, source: str, collection: str) -> SourceRecord | None:
        record = self._records.get(self._partition, _key(source, collection))
        return SourceRecord.model_validate(record.value) if record else None

    def named(self, source: str | None = None) -> Iterator[SourceRecord]:
        """This source's record in each collection, or all records."""
        prefix = "" if source is None else f"{digest(source)}/"
        return (SourceRecord.model_validate(record.value) for record in self._records.scan(self._partition, prefix))

    def change(
        self, source: str, collection: str, change: Callable[[SourceRecord], SourceRecord | None]
    ) -> SourceRecord:
        """By compare-and-swap. `change` returns None to leave the record as it is, or absent."""
        blank = SourceRecord(source=source, collection=collection)

        def apply(value: Json | None) -> Json | None:
            changed = change(SourceRecord.model_validate(value) if value else blank)
            return changed.model_dump(mode="json") if changed else None

        value = self._records.update(self._partition, _key(source, collection), apply)
        return SourceRecord.model_validate(value) if value else blank

    def forget(self, source: str, document: DocumentRecord) -> None:
        """Takes a document that has left for good out of the source's record."""

        def without_it(record: SourceRecord) -> SourceRecord | None:
            if document.id not in (*record.held, record.last):
                return None
            held = [each for each in record.held if each != document.id]
            last = None if record.last == document.id else record.last
            is_followed_file = record.wanted == document.id and document.origin is None
            if record.stamp and is_followed_file and not held:
                exclusion = Exclusion(stamp=record.stamp, sha256=document.sha256)
                return SourceRecord(source="", collection=record.collection, turn=record.turn, exclusion=exclusion)
            return record.but(held=held, last=last)

        self.change(source, document.collection, without_it)
        self.drop_if_unused(source, document.collection)

    def drop_if_unused(self, source: str, collection: str) -> None:
        stored = self._records.get(self._partition, _key(source, collection))
        if stored is None:
            return
        record = SourceRecord.model_validate(stored.value)
        if not (record.held or record.last or record.exclusion):
            with suppress(Stale):
                self._records.delete(self._partition, stored.key, stored.version)


def _key(source: str, collection: str) -> str:
    return f"{digest(source)}/{collection}"
