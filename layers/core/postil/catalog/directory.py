"""What filters ask of every document, in one small record for each shard, so that they need not read the documents.

A shard's summary has a digest of its record here. One with another digest, as a crash leaves it, is
made again from the shard's documents. So it is never trusted once it is stale.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

from postil.catalog.migrations import load_document
from postil.catalog.model import DocumentRecord, Metadata
from postil.storage.records import MAX_VALUE_BYTES, Json, Record, Records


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
    has_text_warnings: bool = False
    has_warnings: bool = False
    format: str | None = None
    page_count: int | None = None
    cited_reading: int | None = None
    """That of its edition, so that a grid's links need no record."""

    @property
    def is_awaited(self) -> bool:
        """Whether work is under way after which searches will find it, or find it better."""
        return self.status in ("queued", "processing") and (self.reading is None or self.has_words_only)

    @classmethod
    def of(cls, document: DocumentRecord) -> "Entry":
        sources = list(document.sources)
        if document.former_source and not sources:
            sources = [document.former_source]
        searched, served = document.searched, document.served
        shown = document.published or (document.job.reading if document.job else None)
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
            has_text_warnings=bool(served and served.reading.text_warnings),
            has_warnings=bool(shown and shown.warnings),
            format=document.format,
            page_count=shown.page_count if shown else None,
            cited_reading=searched.cited_reading if searched else None,
        )


class Sizes(NamedTuple):
    chunks: int
    size_bytes: int
    stored_bytes: int

    @classmethod
    def of(cls, document: DocumentRecord) -> "Sizes":
        chunks = document.published.chunk_count if document.published else 0
        return cls(chunks, document.size_bytes, document.stored_bytes)


class Shard(NamedTuple):
    stamp: str
    """Changes whenever the entries do."""
    entries: list[Entry]
    sizes: list[Sizes]
    """One for each entry."""

    @classmethod
    def of(cls, documents: Iterable[DocumentRecord]) -> "Shard":
        return cls._of_rows(_rows_of(documents))

    @classmethod
    def _of_rows(cls, rows: list[tuple[Entry, Sizes]]) -> "Shard":
        entries = [entry for entry, _ in rows]
        return cls(_digest(entries), entries, [sizes for _, sizes in rows])

    @property
    def digest(self) -> str:
        """Changes whenever the entries or their sizes do."""
        return _digest([self.stamp, self.sizes])

    def with_document(self, document_id: str, document: DocumentRecord | None) -> "Shard":
        """`document` is None once its record is erased."""
        rows = [row for row in zip(self.entries, self.sizes, strict=True) if row[0].id != document_id]
        if document:
            rows += _rows_of([document])
        return self._of_rows(sorted(rows, key=lambda row: row[0].id))


class Directory:
    def __init__(self, records: Records, workspace: str) -> None:
        self._records, self._workspace = records, workspace
        self._known: dict[str, tuple[str, Shard]] = {}
        """By shard, the version of its summary, and what it held then."""

    def put(self, name: str, shard: Shard) -> None:
        packed = base64.b64encode(zlib.compress(json.dumps(shard).encode())).decode()
        if shard.entries and len(packed) < MAX_VALUE_BYTES - 100:
            self._records.put(self._partition(name), name, {"digest": shard.digest, "shard": packed})
        else:
            self._records.delete(self._partition(name), name)

    def get(self, name: str, summary: Json) -> Shard:
        """As that summary saw it, or else as its documents are now."""
        return self._load(name, summary, self._records.get(self._partition(name), name))

    def from_documents(self, name: str) -> Shard:
        records = self._records.scan(f"{self._workspace}/documents", name)
        return Shard.of(load_document(record.value) for record in records)

    def shards(self, summaries: Mapping[str, Record]) -> dict[str, Shard]:
        """Those of these summaries. Only the ones that changed since this process last asked are read."""
        known = dict(self._known)
        changed = [
            name for name, summary in summaries.items() if name not in known or known[name][0] != summary.version
        ]
        stored: dict[str, Record] = {}
        for partition, names in groupby(changed, self._partition):
            stored |= self._records.get_many(partition, list(names))
        for name in changed:
            summary = summaries[name]
            known[name] = self._known[name] = (summary.version, self._load(name, summary.value, stored.get(name)))
        return {name: known[name][1] for name in summaries}

    def _partition(self, name: str) -> str:
        """There are sixteen, since DynamoDB writes only 1 MB a second to one, and a bulk load rewrites these most."""
        return f"{self._workspace}/directory/{name[0]}"

    def _load(self, name: str, summary: Json, stored: Record | None) -> Shard:
        if stored is None or stored.value["digest"] != summary["digest"]:
            return self.from_documents(name)
        stamp, entries, sizes = json.loads(zlib.decompress(base64.b64decode(stored.value["shard"])))
        return Shard(stamp, [Entry(*row) for row in entries], [Sizes(*row) for row in sizes])


def _rows_of(documents: Iterable[DocumentRecord]) -> list[tuple[Entry, Sizes]]:
    return [(Entry.of(document), Sizes.of(document)) for document in documents if document.standing != "removed"]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
