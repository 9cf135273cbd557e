"""Counts of documents, without listing them all.

Ids fall into shards by their first two digits. When a document changes, its row in the directory is made anew from
its record, and the shard's summary is added up again from the rows. So a repeat cannot skew a count, and after a crash
the document's mark has the sweep do the same.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Container
from typing import NamedTuple

from postil.catalog.directory import Directory, Entry, Shard, Sizes
from postil.catalog.migrations import load_document
from postil.catalog.model import DocumentRecord
from postil.storage.records import Json, Records

# A count follows its record at once or, after a crash, with the next sweep.
_LONGEST_LAG_SECONDS = 600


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
    return Entry.of(one) == Entry.of(other) and (one.is_pending or Sizes.of(one) == Sizes.of(other))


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
        return {record.key: record.value["stamp"] for record in self._records.scan(self._partition)}

    def refresh(self, shard: str) -> None:
        """Reads all of its documents."""
        self._write(shard, lambda _: self._directory.from_documents(shard))

    def follow(self, document_id: str) -> None:
        """Takes in a change to one document. It reads no other, since on DynamoDB they all share one partition."""
        shard = shard_of(document_id)

        def with_change(summary: Json | None) -> Shard:
            if summary is None:
                return self._directory.from_documents(shard)
            record = self._records.get(self._documents, document_id)
            document = load_document(record.value) if record else None
            return self._directory.get(shard, summary).with_document(document_id, document)

        self._write(shard, with_change)

    def catch_up(self, document: DocumentRecord) -> None:
        """Before a caller is told that a document's job has ended. Whoever ended it may not have counted it yet."""
        if document.is_pending or time.time() - document.updated > _LONGEST_LAG_SECONDS:
            return
        shard = shard_of(document.id)
        summary = self._records.get(self._partition, shard)
        entries = self._directory.get(shard, summary.value).entries if summary else []
        if not any(entry.id == document.id and entry.status == document.status for entry in entries):
            self.follow(document.id)

    def _write(self, name: str, read: Callable[[Json | None], Shard]) -> None:
        def recompute(summary: Json | None) -> Json:
            shard = read(summary)
            self._directory.put(name, shard)
            return {"rows": _sums(shard), "stamp": shard.stamp, "digest": shard.digest}

        # The version is read before the documents are, so a stale count never overwrites a newer one.
        self._records.update(self._partition, name, recompute)


def _sums(shard: Shard) -> list[list[str | int]]:
    """The fields of each Tally, but for its shard."""
    groups: dict[tuple[str, str, int], list[Sizes]] = defaultdict(list)
    for entry, sizes in zip(shard.entries, shard.sizes, strict=True):
        groups[entry.collection, entry.status, entry.epoch].append(sizes)
    return [[*group, len(alike), *map(sum, zip(*alike, strict=True))] for group, alike in groups.items()]
