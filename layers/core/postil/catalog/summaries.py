"""Counts of documents, without listing them all.

Ids fall into shards by their first two digits. A shard's summary is recomputed from its documents whenever one of
them changes, so a crash or a repeat cannot skew it.
"""

from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

from postil.catalog.directory import Directory, Entry, Shard
from postil.catalog.migrations import load_document
from postil.catalog.model import DocumentRecord
from postil.storage.records import Json, Records


class Tally(NamedTuple):
    shard: str
    collection: str
    status: str
    epoch: int
    documents: int
    chunks: int
    size_bytes: int
    stored_bytes: int


def shard_of(document_id: str) -> str:
    return document_id[:2]


def counts_alike(one: DocumentRecord, other: DocumentRecord) -> bool:
    """Sizes settle while a document is pending, and are counted once it no longer is."""
    return Entry.of(one) == Entry.of(other) and (one.is_pending or _chunks_of(one) == _chunks_of(other))


def _chunks_of(document: DocumentRecord) -> int:
    return document.published.chunk_count if document.published else 0


class Summaries:
    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._partition, self._documents = f"{workspace}/summaries", f"{workspace}/documents"
        self._directory = Directory(records, workspace)

    def all(self) -> list[Tally]:
        return [
            Tally(record.key, *row) for record in self._records.scan(self._partition) for row in record.value["rows"]
        ]

    def shards(self, names: Container[str] | None = None) -> dict[str, Shard]:
        """The entries of every shard that has any, or of these."""
        filled = (record for record in self._records.scan(self._partition) if record.value["rows"])
        return self._directory.shards({each.key: each for each in filled if names is None or each.key in names})

    def stamps(self) -> dict[str, str]:
        """By shard, a value that changes whenever its entries do."""
        return {record.key: record.value.get("stamp", "") for record in self._records.scan(self._partition)}

    def unstamped(self) -> list[str]:
        """The shards that an earlier release summed up. They have no stored entries until they are refreshed."""
        return [shard for shard, stamp in self.stamps().items() if not stamp]

    def refresh(self, shard: str) -> None:
        def recompute(_: Json | None) -> Json:
            documents = [load_document(record.value) for record in self._records.scan(self._documents, shard)]
            groups: dict[tuple[str, str, int], list[DocumentRecord]] = defaultdict(list)
            for document in documents:
                if document.standing != "removed":
                    groups[document.collection, document.status, document.epoch].append(document)
            listed = Shard.of(documents)
            self._directory.put(shard, listed)
            return {"rows": [[*group, *_sums(alike)] for group, alike in groups.items()], "stamp": listed.stamp}

        # The version is read before the documents are, so a stale count never overwrites a newer one.
        self._records.update(self._partition, shard, recompute)


def _sums(documents: list[DocumentRecord]) -> list[int]:
    """The last four fields of a Tally."""
    return [
        len(documents),
        sum(map(_chunks_of, documents)),
        sum(document.size_bytes for document in documents),
        sum(document.stored_bytes for document in documents),
    ]
