"""What each archive's name has brought into a collection, so that a newer archive can tell which members are gone."""

from collections.abc import Callable
from contextlib import suppress

from postil.catalog.claims import digest
from postil.catalog.stored import Stored
from postil.storage.records import Json, Records, Stale

# At this length, the members of two archives of the largest size fit into one record.
_MEMBER_DIGEST_CHARS = 12


class ArchiveRecord(Stored):
    """It holds no user's text, so removing a document leaves nothing of it here."""

    document_id: str
    """The latest archive of this name."""
    history_id: str
    added: float
    sha256: str | None
    repeats: bool = False
    """Whether the one before it had the same bytes."""
    follows: str | None = None
    """The one before it."""
    members: list[str] = []
    """The `member_digest` of every source that it, or an earlier one, may still hold."""


def member_digest(source: str) -> str:
    """The beginning of the key of the source's record."""
    return digest(source)[:_MEMBER_DIGEST_CHARS]


class Archives:
    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._partition = f"{workspace}/archives"

    def get(self, name: str, collection: str) -> ArchiveRecord | None:
        record = self._records.get(self._partition, _key(name, collection))
        return ArchiveRecord.model_validate(record.value) if record else None

    def change(
        self, name: str, collection: str, change: Callable[[ArchiveRecord | None], ArchiveRecord | None]
    ) -> ArchiveRecord | None:
        """By compare-and-swap. `change` returns None to leave the record as it is."""

        def apply(value: Json | None) -> Json | None:
            changed = change(ArchiveRecord.model_validate(value) if value else None)
            return changed.model_dump(mode="json") if changed else None

        value = self._records.update(self._partition, _key(name, collection), apply)
        return ArchiveRecord.model_validate(value) if value else None

    def delete(self, name: str, collection: str, document_id: str) -> None:
        """Unless a later archive has taken the name."""
        record = self._records.get(self._partition, _key(name, collection))
        if record and record.value["document_id"] == document_id:
            with suppress(Stale):
                self._records.delete(self._partition, record.key, record.version)


def _key(name: str, collection: str) -> str:
    return f"{digest(name)}/{collection}"
