"""What filters ask of every document, in one small record for each shard, so that they need not read the documents.

A shard's summary has a stamp of its entries. Entries with another stamp, or none, as a crash or an earlier release
leaves them, are made again from the shard's documents. So they are never trusted once they are stale.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from postil.catalog.migrations import load_document
from postil.catalog.model import DocumentRecord, Metadata
from postil.storage.records import MAX_VALUE_BYTES, Record, Records


class Entry(NamedTuple):
    id: str
    collection: str
    epoch: int
    status: str
    added: float
    filename: str
    sources: list[str]
    """For a document that has lost its sources, the last one."""
    metadata: Metadata
    reading: int | None
    """The number of the reading that is searched, if one is."""
    has_words_only: bool = False

    @property
    def is_awaited(self) -> bool:
        """Whether work is under way after which searches will find it, or find it better."""
        return self.status in ("queued", "processing") and (self.reading is None or self.has_words_only)

    @classmethod
    def of(cls, document: DocumentRecord) -> "Entry":
        sources = list(document.sources)
        if document.former_source and not sources:
            sources = [document.former_source]
        searched = document.searched
        return cls(
            id=document.id,
            collection=document.collection,
            epoch=document.epoch,
            status=document.status,
            added=document.added,
            filename=document.filename,
            sources=sources,
            metadata=document.metadata,
            reading=searched.reading.number if searched else None,
            has_words_only=document.searchable == "words",
        )


class Shard(NamedTuple):
    stamp: str
    """Changes whenever the entries do."""
    entries: list[Entry]

    @classmethod
    def of(cls, documents: Iterable[DocumentRecord]) -> "Shard":
        entries = [Entry.of(document) for document in documents if document.standing != "removed"]
        return cls(hashlib.sha256(json.dumps(entries).encode()).hexdigest()[:16], entries)


class Directory:
    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._partition = f"{workspace}/directory"
        self._documents = f"{workspace}/documents"
        self._known: dict[str, tuple[str, Shard]] = {}
        """By shard, the version of its summary, and what it held then."""

    def put(self, name: str, shard: Shard) -> None:
        packed = base64.b64encode(zlib.compress(json.dumps(shard.entries).encode())).decode()
        if shard.entries and len(packed) < MAX_VALUE_BYTES - 100:
            self._records.put(self._partition, name, {"stamp": shard.stamp, "entries": packed})
        else:
            self._records.delete(self._partition, name)

    def shards(self, summaries: Mapping[str, Record]) -> dict[str, Shard]:
        """Those of these summaries. Only the ones that changed since this process last asked are read."""
        known = dict(self._known)
        changed = [
            name for name, summary in summaries.items() if name not in known or known[name][0] != summary.version
        ]
        stored = self._records.get_many(self._partition, changed) if changed else {}
        for name in changed:
            summary = summaries[name]
            known[name] = self._known[name] = (summary.version, self._load(summary, stored.get(name)))
        return {name: known[name][1] for name in summaries}

    def _load(self, summary: Record, stored: Record | None) -> Shard:
        if stored and stored.value["stamp"] == summary.value.get("stamp"):
            rows = json.loads(zlib.decompress(base64.b64decode(stored.value["entries"])))
            return Shard(stored.value["stamp"], [Entry(*row) for row in rows])
        return Shard.of(load_document(record.value) for record in self._records.scan(self._documents, summary.key))
