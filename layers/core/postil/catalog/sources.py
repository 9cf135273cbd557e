"""Sources: which history each path, URL or S3 key names, in each collection that it was added to."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Final

from postil.catalog.claims import digest
from postil.catalog.stored import Stored
from postil.storage.records import Json, Records, Stale

UNSEEN: Final = ""
"""The stamp of a source that its follower has to look at again."""
MEMBER: Final = "member"
"""The stamp of a member of a followed archive. Its follower looks at the archive alone."""


class SourceRecord(Stored):
    source: str
    """Empty for a file that stays out, since a removed document's name is purged with it."""
    collection: str
    history_id: str | None = None
    """None for a followed file whose document was removed. While it has this `stamp`, it stays out."""
    stamp: str | None = None
    """What a follower last saw of the source, such as its size and time, or its ETag."""
    sha256: str | None = None
    """Of the bytes that were last seen there."""


class Sources:
    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._partition = f"{workspace}/sources"

    def get(self, source: str, collection: str) -> SourceRecord | None:
        record = self._records.get(self._partition, _key(source, collection))
        return SourceRecord.model_validate(record.value) if record else None

    def named(self, source: str | None = None) -> Iterator[SourceRecord]:
        """This source's record in each collection, or all records."""
        return self.with_digest("" if source is None else f"{digest(source)}/")

    def with_digest(self, beginning: str) -> Iterator[SourceRecord]:
        """In any collection, those whose source's digest begins so."""
        records = self._records.scan(self._partition, beginning)
        return (SourceRecord.model_validate(record.value) for record in records)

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

    def delete_if(self, source: str, is_unwanted: Callable[[SourceRecord], bool]) -> None:
        """In every collection. A record that is written again while `is_unwanted` looks at it stays."""
        for stored in [*self._records.scan(self._partition, f"{digest(source)}/")]:
            if is_unwanted(SourceRecord.model_validate(stored.value)):
                with suppress(Stale):
                    self._records.delete(self._partition, stored.key, stored.version)


def _key(source: str, collection: str) -> str:
    return f"{digest(source)}/{collection}"
