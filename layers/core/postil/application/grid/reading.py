"""The grid of a scope, whole. It is read from summaries, so its size hardly matters."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from postil.application.call import Call
from postil.application.scope import DocumentScope, entries_in
from postil.catalog.directory import Entry
from postil.catalog.model import Edition
from postil.errors import Conflict, InvalidArgument
from postil.review.fields import FieldDefinition, Fields, require_field
from postil.review.findings import PENDING, STATUSES, Brief, Finding, Quotation, Status
from postil.review.summaries import Copy

_NOTHING = Finding()


class Row(NamedTuple):
    entry: Entry
    cells: dict[str, Brief]
    """One for each of the grid's fields that the document's collection has, the pending ones too.

    Requests share it, so it is never to be changed."""


class _LaidOut(NamedTuple):
    columns: str
    cells: dict[str, Brief]
    statuses: bytes
    """Each cell's position in STATUSES. As bytes, those of a whole grid are counted at once."""


class _Columns:
    """Lays a row's values out under one collection's fields. Only a row that has changed is laid out again."""

    def __init__(self, fields: Fields) -> None:
        self._fields = [(name, field.key, field.takes) for name, field in fields.items()]
        self._digest = hashlib.sha256(repr(fields).encode()).hexdigest()
        self._empty = self._lay_out({})

    def of(self, copy: Copy[Brief] | None) -> _LaidOut:
        if copy is None:
            return self._empty
        laid: _LaidOut | None = copy.derived
        if laid is None or laid.columns != self._digest:
            laid = copy.derived = self._lay_out(copy.cells)
        return laid

    def _lay_out(self, recorded: dict[str, Brief]) -> _LaidOut:
        cells = {}
        for name, key, takes in self._fields:
            cell = recorded.get(key, PENDING)
            cells[name] = cell if takes(cell.value, cell.unit) else _as_misfit(cell)
        statuses = bytes(STATUSES.index(cell.status) for cell in cells.values())
        return _LaidOut(self._digest, cells, statuses)


class Grid:
    """Its rows are the current versions whose text is read, in the order of their ids."""

    def __init__(self, call: Call, scope: DocumentScope, names: Sequence[str] | None = None) -> None:
        """`names` keeps only these fields."""
        self._summaries = call.workspace.findings.summaries
        entries = [entry for entry in entries_in(call, scope) if entry.status not in ("superseded", "duplicate")]
        defined = call.workspace.fields.by_collection(scope.collection)
        if in_use := defined.keys() & {entry.collection for entry in entries}:
            defined = {collection: fields for collection, fields in defined.items() if collection in in_use}
        self.fields: Fields = _united(defined, names)
        self.fields_of = {
            collection: {name: fields[name] for name in self.fields if name in fields}
            for collection, fields in defined.items()
        }
        """By collection."""
        reviewed = [entry for entry in entries if self.fields_of.get(entry.collection)] if self.fields else entries
        self.entries = [entry for entry in reviewed if entry.reading is not None]
        self.unread = len(reviewed) - len(self.entries)
        """How many documents in scope are no rows, since they are being read or have failed."""
        self.without_fields = len(entries) - len(reviewed)
        """How many are no rows, since their collections have none of the fields."""

    @cached_property
    def rows(self) -> list[Row]:
        return [Row(entry, laid.cells) for entry, laid in zip(self.entries, self._laid_out, strict=True)]

    @cached_property
    def counts(self) -> dict[Status, int]:
        return _counted(b"".join(laid.statuses for laid in self._laid_out))

    @cached_property
    def field_counts(self) -> dict[str, dict[Status, int]]:
        by_collection = defaultdict[str, bytearray](bytearray)
        for entry, laid in zip(self.entries, self._laid_out, strict=True):
            by_collection[entry.collection] += laid.statuses
        columns = {name: bytearray() for name in self.fields}
        for collection, statuses in by_collection.items():
            names = self.fields_of.get(collection, {})
            for position, name in enumerate(names):
                columns[name] += statuses[position :: len(names)]
        return {name: _counted(column) for name, column in columns.items()}

    @cached_property
    def stamp(self) -> str:
        """Changes whenever a row, a field or a cell does. No cell is read for it."""
        rows = [(each.id, each.reading, each.filename, each.collection) for each in self.entries]
        state = [rows, self._digests, repr(self.fields_of), self.unread]
        return hashlib.sha256(json.dumps(state).encode()).hexdigest()[:16]

    def findings(self) -> Iterator[tuple[Entry, dict[str, Finding]]]:
        """Every row with its whole cells, a few at a time."""
        stored = self._summaries.findings(self._digests)
        for entry in self.entries:
            recorded = next(stored)[1] if text_key(entry) in self._digests else {}
            yield entry, self._cells(entry, recorded)

    def findings_of(self, entry: Entry) -> dict[str, Finding]:
        """One row's whole cells, from its notes."""
        key = text_key(entry)
        return self._cells(entry, self._summaries.read(key).cells if key in self._digests else {})

    def examples(self, name: str, limit: int) -> list[tuple[Entry, Quotation]]:
        """A field's evidence in up to `limit` documents, the approved first. None is rejected or stale."""
        rows = [row for row in self.rows if name in row.cells and row.cells[name].counts]
        rows = [row for row in rows if row.cells[name].value is not None]
        rows.sort(key=lambda row: row.cells[name].status != "approved")
        examples = []
        for row in rows[:limit]:
            finding = self.findings_of(row.entry)[name]
            if finding.brief.counts:
                examples += [(row.entry, quotation) for quotation in finding.evidence]
        return examples

    def _cells(self, entry: Entry, recorded: dict[str, Finding]) -> dict[str, Finding]:
        fields = self.fields_of.get(entry.collection, {})
        return {name: as_defined(field, recorded.get(field.key, _NOTHING)) for name, field in fields.items()}

    @cached_property
    def _laid_out(self) -> list[_LaidOut]:
        copies = self._summaries.values(self._digests)
        collections = {entry.collection for entry in self.entries}
        columns = {collection: _Columns(self.fields_of.get(collection, {})) for collection in collections}
        return [columns[entry.collection].of(copies.get(text_key(entry))) for entry in self.entries]

    @cached_property
    def _digests(self) -> dict[str, str]:
        return self._summaries.digests(map(text_key, self.entries)) if self.fields else {}


def text_key(entry: Entry) -> str:
    return f"{entry.id}.{entry.reading}"


def edition_of(call: Call, entry: Entry) -> Edition:
    document = call.workspace.catalog.get(entry.id)
    edition = document.served if document else None
    if edition is None or edition.reading.number != entry.reading:
        raise Conflict(f"{entry.filename} was revised or removed just now. Ask again.")
    return edition


def as_defined(field: FieldDefinition, finding: Finding) -> Finding:
    """A document may have come from a collection whose field of this name means something else."""
    if field.takes(finding.value, finding.unit):
        return finding
    return replace(finding, status=_as_misfit(finding.brief).status)


def _counted(statuses: bytes | bytearray) -> dict[Status, int]:
    return {status: statuses.count(position) for position, status in enumerate(STATUSES)}


def _as_misfit(cell: Brief) -> Brief:
    return cell if cell.status == "rejected" else cell._replace(status="stale")


def _united(defined: dict[str, Fields], names: Sequence[str] | None) -> Fields:
    """Fields of one name in several collections are one column."""
    united: Fields = {}
    for fields in defined.values():
        united |= {name: field for name, field in fields.items() if name not in united}
    if names:
        united = {field.name: field for field in (require_field(united, name) for name in names)}
    meanings: dict[str, tuple[str, str, str, bool]] = {}
    for collection, fields in defined.items():
        for name in united.keys() & fields.keys():
            field = fields[name]
            meaning = (name, field.type, field.unit, field.many)
            if meanings.setdefault(name.lower(), meaning) != meaning:
                raise InvalidArgument(
                    f"The field `{name}` of collection {collection!r} has another type, unit or spelling than its "
                    "namesake in another. Give one `collection`.",
                    defined,
                )
    return united
