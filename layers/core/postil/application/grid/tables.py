"""The documents of a scope and their findings, as tables for SQL. Importing this loads Arrow."""

import hashlib
import json
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, Final

import pyarrow as pa
from cachetools import LRUCache

from postil.application.call import Call
from postil.application.grid.gaps import LEFT_OUT, gaps
from postil.application.grid.links import evidence_link
from postil.application.grid.reading import Grid
from postil.application.scope import DocumentScope, entries_in
from postil.catalog.directory import Entry
from postil.plurals import counted
from postil.review.fields import FieldDefinition, as_text
from postil.review.findings import Finding, Status
from postil.tables.json_columns import inferred, of_type
from postil.tables.model import Typed, TypedTable

NAMES: Final = ("documents", "findings", "cells")

_MAX_METADATA_COLUMNS = 200
_CACHE_BYTES = 128 * 2**20
_CELLS_AT_ONCE = 10_000
_OTHER_TYPES = {"stated": pa.bool_(), "page": pa.int64()}
_CELL_COLUMNS = (
    *("document_id", "filename", "collection", "field", "value", "status", "old_value", "stated"),
    *("quotation", "page", "url", "note", "author", "reviewed_by", "reason"),
)
_CELLS = pa.schema([(name, _OTHER_TYPES.get(name, pa.string())) for name in _CELL_COLUMNS])

_recent: LRUCache[tuple[object, ...], TypedTable] = LRUCache(_CACHE_BYTES, lambda table: table.arrow.nbytes + 2**20)
_recent_lock = threading.Lock()


class ScopeTables:
    """A table is made only when it is asked for."""

    def __init__(self, call: Call, scope: DocumentScope) -> None:
        self._call, self._scope = call, scope

    @cached_property
    def grid(self) -> Grid:
        return Grid(self._call, self._scope)

    def table(self, name: str) -> TypedTable:
        makers: dict[str, Callable[[], TypedTable]] = {
            "documents": self._documents,
            "findings": self._findings,
            "cells": lambda: self._cells(self.grid.findings()),
        }
        key = (self._call.workspace.name, self._call.base_url, name, self.stamp(name))
        with _recent_lock:
            table = _recent.get(key)
        if table is None:
            table = makers[name]()
            if _recent.getsizeof(table) <= _recent.maxsize:
                with _recent_lock:
                    _recent[key] = table
        return table

    def first_cells(self) -> TypedTable:
        """Those of one document, since a listing needs no more, and all the evidence takes long to read."""
        return self._cells(islice(self.grid.findings(), 1))

    def stamp(self, name: str) -> str:
        """Changes whenever that table does."""
        return self._documents_stamp if name == "documents" else f"{self.grid.stamp} {self.grid.without_fields}"

    @cached_property
    def _entries(self) -> list[Entry]:
        entries = entries_in(self._call, self._scope)
        return [entry for entry in entries if entry.status not in ("superseded", "duplicate")]

    @cached_property
    def _documents_stamp(self) -> str:
        return hashlib.sha256(json.dumps(self._entries).encode()).hexdigest()[:16]

    def _documents(self) -> TypedTable:
        entries = self._entries
        columns = _names_of(entries) | {
            "format": Typed(pa.array([entry.format for entry in entries], pa.string())),
            "page_count": Typed(pa.array([entry.page_count for entry in entries], pa.int64())),
            "date_added": Typed(pa.array([int(entry.added) for entry in entries], pa.timestamp("s"))),
        }
        warnings = []
        if unread := sum(entry.reading is None for entry in entries):
            warnings.append(f"`documents` includes {unread:,} that are being read or failed. `_status` tells which.")
        uses = Counter(key for entry in entries for key in entry.metadata)
        if len(uses) > _MAX_METADATA_COLUMNS:
            warnings.append(
                f"Of {len(uses):,} metadata keys, only the {_MAX_METADATA_COLUMNS} most used are columns. "
                "The argument `metadata` filters by any."
            )
        for key in sorted(key for key, _ in uses.most_common(_MAX_METADATA_COLUMNS)):
            name = _unused_name(key, [*columns, "_status"])
            columns[name] = inferred([entry.metadata.get(key) for entry in entries])
            if name != key:
                warnings.append(f"The metadata key {key[:80]!r} is the column {name[:80]!r}.")
        statuses = pa.array([entry.status for entry in entries], pa.string())
        return TypedTable(name="documents", columns=columns, row_facts={"_status": statuses}, own_warnings=warnings)

    def _findings(self) -> TypedTable:
        columns = _names_of(self.grid.entries)
        for field in self.grid.fields.values():
            columns[field.name] = self._column(field)
        return TypedTable(name="findings", columns=columns, own_warnings=gaps(self.grid))

    def _column(self, field: FieldDefinition) -> Typed:
        cells = [row.cells.get(field.name) for row in self.grid.rows]
        values = [None if cell is None or cell.status in LEFT_OUT else cell.value for cell in cells]
        warnings = _nulls(Counter(cell.status for cell in cells if cell))
        if without := cells.count(None):
            warnings.append(f"is NULL for {counted(without, 'document')} in collections without this field.")
        return Typed(of_type(values, field.type, field.many), field.unit or None, warnings)

    def _cells(self, rows: Iterable[tuple[Entry, dict[str, Finding]]]) -> TypedTable:
        cells = self._cell_rows(rows)
        batches = []
        while batch := list(islice(cells, _CELLS_AT_ONCE)):
            batches.append(pa.RecordBatch.from_pylist(batch, _CELLS))
        whole = pa.Table.from_batches(batches, _CELLS)
        columns = {name: Typed(whole[name]) for name in _CELL_COLUMNS}
        columns["value"].warnings = _nulls(Counter(whole["status"].to_pylist()))
        return TypedTable(name="cells", columns=columns, own_warnings=gaps(self.grid))

    def _cell_rows(self, rows: Iterable[tuple[Entry, dict[str, Finding]]]) -> Iterator[dict[str, Any]]:
        for entry, findings in rows:
            for name, finding in findings.items():
                first = finding.evidence[0] if finding.evidence else None
                value = None if finding.value is None else as_text(finding.value)
                yield {
                    "document_id": entry.id,
                    "filename": entry.filename,
                    "collection": entry.collection,
                    "field": name,
                    "old_value" if finding.status in LEFT_OUT else "value": value,
                    "status": finding.status,
                    "stated": finding.stated,
                    "quotation": "\n".join(each.text for each in finding.evidence) or None,
                    "page": first.page if first else None,
                    "url": evidence_link(self._call, entry, first) if first else None,
                    "note": finding.note or None,
                    "author": finding.author,
                    "reviewed_by": finding.reviewed_by,
                    "reason": finding.reason or None,
                }


def _names_of(entries: list[Entry]) -> dict[str, Typed]:
    return {
        "document_id": Typed(pa.array([entry.id for entry in entries], pa.string())),
        "filename": Typed(pa.array([entry.filename for entry in entries], pa.string())),
        "collection": Typed(pa.array([entry.collection for entry in entries], pa.string())),
    }


def _unused_name(key: str, taken: list[str]) -> str:
    """SQL takes a name in any case, and has none that is empty or holds a NUL."""
    name, folded = key.replace("\0", ""), {each.lower() for each in taken}
    while not name or name.lower() in folded:
        name = f"metadata_{name}"
    return name


def _nulls(counts: Mapping[Status, int]) -> list[str]:
    parts = [f"{counts[status]:,} {status}" for status in LEFT_OUT if counts.get(status)]
    if not parts:
        return []
    return [f"leaves out, as NULL, {', '.join(parts)} of its {counted(sum(counts.values()), 'cell')}."]
