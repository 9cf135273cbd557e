"""A grid for the viewer: its order once sorted and filtered, any of its rows, and one row with its evidence."""

import operator
import re
from collections.abc import Callable
from typing import Any, Final

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.application.grid.cells import Cell, Cells, cut
from postil.application.grid.reading import Grid, Row, as_defined
from postil.application.operations.operation import Arguments, CollectionScope
from postil.application.scope import DocumentScope, folded_name, resolve_scope
from postil.errors import InvalidArgument
from postil.review.fields import FieldDefinition, Value, as_text, require_field
from postil.review.findings import PENDING, Brief, Finding, Status
from postil.review.typed_values import typed

_CONDITION = re.compile(r"(\w+)\s*(<=|>=|!=|<|>|=|~)(.*)", re.DOTALL)
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_SHOWN_CHARS = 100
_AWAITING_REVIEW: list[Status] = ["recorded", "stale"]
MAX_ROWS: Final = 200

Test = Callable[[Row], bool]


class GridQuery(Arguments):
    collection: CollectionScope = None
    sort: str = Field("filename", description="Or a field's name. Cells without a value come last")
    descending: bool = False
    status: list[Status] = Field([], description="Only rows that have a cell with one of these")
    field: str | None = Field(None, description="Look for `status` in this field only")
    where: list[str] = Field(
        [], max_length=20, description="Such as `cap>=1000`, with = != < <= > >= or ~ (contains). `cap=` is none found"
    )
    text: str = Field("", max_length=500, description="In the filename or in any value")
    limit: int = Field(50, ge=0, le=MAX_ROWS, description="How many of the first rows come with their cells")


class ViewedRow(BaseModel):
    document_id: str
    filename: str
    reading: int | None
    cells: dict[str, Cell] = Field(description="With `value` (cut if long), `status`, `stated` and `version`")


class ViewedRows(BaseModel):
    rows: dict[str, ViewedRow] = Field(
        description="By the id that was asked for. A revised document has its current version's, and a removed one none"
    )


class RowDocument(BaseModel):
    document_id: str
    filename: str
    format: str | None
    page_count: int | None
    reading: int


class WholeRow(BaseModel):
    document: RowDocument
    cells: dict[str, Cell]


class GridStamp(BaseModel):
    stamp: str = Field(description="Changes whenever a row, a field or a cell does")


class GridView(GridStamp):
    fields: list[FieldDefinition]
    rows: list[ViewedRow]
    order: list[str] = Field(description="The ids of all the documents that pass the filters")
    due: list[int] = Field(description="Their positions, for those with a cell that has `status` or awaits review")
    row_count: int = Field(description="All rows")
    counts: dict[str, int] = Field(description="All cells, by status")
    field_counts: dict[str, dict[Status, int]]
    unread: int = Field(description="Documents that are no rows, since they are being read or have failed")


def stamp_of(call: Call, collection: str | None) -> GridStamp:
    return GridStamp(stamp=Grid(call, resolve_scope(call, collection)).stamp)


def view_of(call: Call, query: GridQuery) -> GridView:
    grid = Grid(call, resolve_scope(call, query.collection))
    rows = grid.rows
    for test in _tests(grid, query):
        rows = list(filter(test, rows))
    rows = _sorted(grid, rows, query)
    is_due = _has_status(grid, query.field, query.status or _AWAITING_REVIEW)
    return GridView(
        stamp=grid.stamp,
        fields=list(grid.fields.values()),
        rows=[_viewed(row) for row in rows[: query.limit]],
        order=[row.entry.id for row in rows],
        due=[position for position, row in enumerate(rows) if is_due(row)],
        row_count=len(grid.rows),
        counts={str(status): count for status, count in grid.counts.items()},
        field_counts=grid.field_counts,
        unread=grid.unread,
    )


def rows_of(call: Call, collection: str | None, document_ids: list[str]) -> ViewedRows:
    def rows_by_id(ids: list[str]) -> dict[str, Row]:
        grid = Grid(call, DocumentScope(call.collection_to_read(collection), ids))
        return {row.entry.id: row for row in grid.rows}

    rows = rows_by_id(document_ids)
    successors = {}
    for absent in set(document_ids) - set(rows):
        if current := call.workspace.catalog.current_version(absent):
            successors[absent] = current.id
    revised = rows_by_id(list(successors.values())) if successors else {}
    rows |= {old: revised[new] for old, new in successors.items() if new in revised}
    return ViewedRows(rows={asked: _viewed(row) for asked, row in rows.items()})


def whole_row(call: Call, document_id: str) -> WholeRow:
    workspace = call.workspace
    document = workspace.catalog.require_readable(document_id)
    recorded = workspace.findings.summaries.read(document.text_key).cells
    whole = Cells(call, document)
    cells = {}
    for name, field in workspace.fields.of(document.collection).items():
        cells[name] = whole.of(as_defined(field, recorded.get(name, Finding())))
    facts = RowDocument(
        document_id=document.id,
        filename=document.filename,
        format=document.format,
        page_count=document.reading.page_count or None,
        reading=document.reading.number,
    )
    return WholeRow(document=facts, cells=cells)


def _has_status(grid: Grid, field: str | None, statuses: list[Status]) -> Test:
    names = [require_field(grid.fields, field).name] if field else list(grid.fields)
    return lambda row: any(row.cells[name].status in statuses for name in names if name in row.cells)


def _tests(grid: Grid, query: GridQuery) -> list[Test]:
    text = folded_name(query.text.strip())

    def has_text(row: Row) -> bool:
        values = [str(cell.value) for cell in row.cells.values() if cell.value is not None]
        return text in folded_name("\n".join([row.entry.filename, *values]))

    tests = [_condition(grid, each) for each in query.where]
    if query.status:
        tests.append(_has_status(grid, query.field, query.status))
    if text:
        tests.append(has_text)
    return tests


def _condition(grid: Grid, condition: str) -> Test:
    """A list meets it if any of its items does."""
    parts = _CONDITION.fullmatch(condition.strip())
    if parts is None:
        raise InvalidArgument("A filter is a field's name, one of = != < <= > >= ~, and a value, as in `cap>=1000`.")
    field, sign, text = require_field(grid.fields, parts[1]), parts[2], parts[3].strip()
    wanted = text if sign == "~" or not text else typed(field.but(many=False), text)
    if not text and sign not in ("=", "!="):
        raise InvalidArgument(f"Give a value after `{field.name}{sign}`.")
    folded = _comparable(wanted)

    def is_met(value: Value) -> bool:
        if not text or value is None:
            return not text and value is None
        items = value if field.many else [value]
        if sign == "~":
            return any(folded in folded_name(as_text(item)) for item in items)
        compare = _COMPARISONS.get(sign, operator.eq)
        return any(compare(_comparable(item), folded) for item in items)

    def test(row: Row) -> bool:
        cell = row.cells.get(field.name, PENDING)
        is_comparable = cell.status != "pending" and field.takes(cell.value, cell.unit)
        return is_comparable and is_met(cell.value) != (sign == "!=")

    return test


def _sorted(grid: Grid, rows: list[Row], query: GridQuery) -> list[Row]:
    if query.sort == "filename":
        return sorted(rows, key=lambda row: folded_name(row.entry.filename), reverse=query.descending)
    field = require_field(grid.fields, query.sort)
    valued: list[Row] = []
    others: list[Row] = []
    for row in sorted(rows, key=lambda row: folded_name(row.entry.filename)):
        cell = row.cells.get(field.name, PENDING)
        has_value = cell.value is not None and field.takes(cell.value, cell.unit)
        (valued if has_value else others).append(row)
    valued.sort(key=lambda row: _comparable(row.cells[field.name].value), reverse=query.descending)
    return valued + others


def _comparable(value: Value) -> Any:
    if isinstance(value, list):
        return [_comparable(item) for item in value]
    return folded_name(value) if isinstance(value, str) else value


def _viewed(row: Row) -> ViewedRow:
    entry = row.entry
    cells = {name: _viewed_cell(cell) for name, cell in row.cells.items()}
    return ViewedRow(document_id=entry.id, filename=entry.filename, reading=entry.reading, cells=cells)


def _viewed_cell(cell: Brief) -> Cell:
    value = cell.value
    if isinstance(value, str | list) and len(as_text(value)) > _SHOWN_CHARS:
        value = cut(as_text(value), _SHOWN_CHARS)
    return Cell(value=value, status=cell.status, stated=cell.stated, version=cell.version)
