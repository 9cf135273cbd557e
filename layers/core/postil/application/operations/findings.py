"""`define_fields`, `record_findings` and `get_findings`."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, SkipValidation, StrictBool, StringConstraints

from postil.application.call import Call
from postil.application.grid import defining, recording
from postil.application.grid.cells import SHORTENINGS, Cell, Cells, brief_cell
from postil.application.grid.gaps import gaps
from postil.application.grid.links import grid_link
from postil.application.grid.reading import Grid, Row, edition_of
from postil.application.metadata_filters import MetadataFilter
from postil.application.operations.operation import Arguments, CollectionName, CollectionScope, Cursor, operation
from postil.application.operations.paging import ROOM, Remainder, fitting, json_size
from postil.application.scope import DocumentIds, PathPattern, folded_name, resolve_scope
from postil.errors import InvalidArgument, PostilError
from postil.review.fields import MAX_FIELDS, FieldDefinition, FieldType
from postil.review.findings import Status

Word = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]

_MAX_ROWS = 200
# A cursor has room for this much of a name, even in \u escapes.
_SORTED_CHARS = 30
_SHORT_ERROR_CHARS = 80


def _unless_none() -> Any:
    return Field(None, exclude_if=lambda value: value is None)


class GivenField(Arguments):
    name: str = Field(description="An SQL identifier")
    type: FieldType | None = None
    description: str | None = Field(None, max_length=2000, description="What to look for")
    options: list[Word] | None = Field(None, description="Of a choice")
    unit: Word | None = None
    many: bool | None = Field(None, description="The value is a list")


class DefineArguments(Arguments):
    collection: CollectionName | None = None
    fields: list[GivenField] = Field([], max_length=MAX_FIELDS)
    remove: list[str] = Field([], description="Names. Their findings go too; needs `confirm`")
    confirm: StrictBool = False
    copy_from: CollectionName | None = Field(None, description="Another collection")


class Defined(BaseModel):
    collection: str
    fields: list[FieldDefinition]


@operation("define_fields", "Define a review's fields", "write", destructive=True)
def define_fields(call: Call, arguments: DefineArguments) -> Defined:
    """Define what to find in each document of a collection: the columns of its grid. A name that exists is updated in
    the parts given. Returns all its fields.
    """
    collection = call.collection_to_add_to(arguments.collection)
    if arguments.remove:
        if {name.lower() for name in arguments.remove} & {each.name.lower() for each in arguments.fields}:
            raise InvalidArgument("A name is in both `fields` and `remove`. Remove it in one call, and define it anew.")
        defining.require_removal_confirmed(call, collection, arguments.remove, arguments.confirm)
    given = [each.model_dump(exclude_none=True) for each in arguments.fields]
    fields = defining.define(call, collection, given, arguments.copy_from)
    if arguments.remove:
        fields = defining.remove(call, collection, arguments.remove)
    return Defined(collection=collection, fields=list(fields.values()))


class RecordArguments(Arguments):
    # Each item is checked later, so that a bad one fails alone.
    findings: list[SkipValidation[recording.Item]] = Field(min_length=1, max_length=recording.MAX_BATCH)


class Recorded(Cell):
    success: bool
    error: dict[str, Any] | None = None


class RecordedBatch(BaseModel):
    results: list[Recorded]
    success_count: int
    error_count: int
    message: str | None = _unless_none()


@operation("record_findings", "Record findings", "write")
def record_findings(call: Call, arguments: RecordArguments) -> RecordedBatch:
    """Record fields' values for documents. A value needs `evidence`: the document's exact words as `quote` (`…` for
    an omission; `page` if they recur), or `start` and `end`. `value: null` means you looked and found none. Dates are
    YYYY-MM-DD. Items fail alone: check `error_count`. Overwriting an approved cell needs `if_version`.
    """
    outcomes = recording.record(call, arguments.findings)
    results, message = _fitted(outcomes)
    failed = sum(isinstance(outcome, PostilError) for outcome in outcomes)
    return RecordedBatch(results=results, success_count=len(outcomes) - failed, error_count=failed, message=message)


def _fitted(outcomes: list[recording.Outcome]) -> tuple[list[Recorded], str | None]:
    """The errors are shortened last, since they say what to do."""
    results: list[Recorded] = []
    for shorten, how in SHORTENINGS:
        results = [_failure(each) if isinstance(each, PostilError) else _success(shorten(each)) for each in outcomes]
        if sum(map(json_size, results)) <= ROOM:
            return results, how and f"To fit, {how}. get_findings has the whole cells."
    room = ROOM
    for position, outcome in enumerate(outcomes):
        if not isinstance(outcome, PostilError):
            results[position] = Recorded(success=True)
        elif json_size(results[position]) > room - _SHORT_ERROR_CHARS * (len(outcomes) - position):
            results[position] = Recorded(success=False, error={"code": outcome.code})
        room -= json_size(results[position]) + 2
    return results, "To fit, the cells and some errors' messages are left out. Send the failed items again for those."


def _success(cell: Cell) -> Recorded:
    return Recorded(success=True, **{name: getattr(cell, name) for name in cell.model_fields_set})


def _failure(error: PostilError) -> Recorded:
    return Recorded(success=False, error=error.as_json())


class GetArguments(Arguments):
    collection: CollectionScope = None
    path: PathPattern = None
    document_ids: DocumentIds = None
    metadata: MetadataFilter = {}
    fields: list[str] | None = None
    status: Status | None = Field(None, description="Only such cells")
    detail: Literal["brief", "full"] = Field("brief", description="`full` adds evidence")
    cursor: Cursor = None


class GridRow(BaseModel):
    document_id: str
    filename: str
    cells: dict[str, Cell]


class GridPage(BaseModel):
    fields: list[FieldDefinition]
    rows: list[GridRow]
    counts: dict[str, int] = Field(description="Cells in scope, by status")
    total: int = Field(description="Rows")
    url: str = Field(description="Where a person reviews them")
    download_url: str = Field(description="CSV")
    workbook_url: str = Field(description="XLSX")
    next_cursor: str | None
    message: str | None = _unless_none()


@operation("get_findings", "Get the grid of findings", "read")
def get_findings(call: Call, arguments: GetArguments) -> GridPage:
    """The grid of findings, by document and field. Record `pending`, `rejected` and `stale` (revised since) cells. To
    filter by value, use knowledge-table.
    """
    given = arguments
    scope = resolve_scope(call, given.collection, given.path, given.document_ids, metadata=given.metadata)
    grid = Grid(call, scope, given.fields)
    rows = {_place(row): row for row in _with_status(grid.rows, given.status)}
    rest = Remainder(given.cursor, sorted(rows))
    fields = list(grid.fields.values())
    query = given.model_dump_json(exclude={"cursor", "detail"}, exclude_defaults=True)
    download_url = call.workspace.list_links.for_query("findings.csv", query, call.requester)
    workbook_url = call.workspace.list_links.for_query("findings.xlsx", query, call.requester)
    room = ROOM - sum(map(json_size, fields)) - len(download_url + workbook_url)
    if room < 0:
        raise InvalidArgument("These collections have too many fields for one answer. Give `collection` or `fields`.")

    shown = (_shown(call, grid, rows[place], given.detail) for place in rest.places)
    page, has_more = fitting(shown, _MAX_ROWS, room)
    remarks = [*filter(None, [scope.why_empty]), *gaps(grid)]
    if page and json_size(page[0]) > room:
        page[0], how = _shortened(page[0], room)
        remarks.append(f"To fit, {how}. Ask for fewer `fields`.")
    return GridPage(
        fields=fields,
        rows=page,
        counts={str(status): count for status, count in grid.counts.items()},
        total=rest.total,
        url=grid_link(call, scope, grid),
        download_url=download_url,
        workbook_url=workbook_url,
        next_cursor=rest.cursor_after(rest.places[len(page) - 1]) if has_more else None,
        message=" ".join(remarks) or None,
    )


def _place(row: Row) -> str:
    name = folded_name(row.entry.filename)[:_SORTED_CHARS]
    return f"{name if name.isprintable() else ascii(name)[1:_SORTED_CHARS]} {row.entry.id}"


def _with_status(rows: list[Row], status: Status | None) -> Iterator[Row]:
    if status is None:
        yield from rows
        return
    for row in rows:
        if cells := {name: cell for name, cell in row.cells.items() if cell.status == status}:
            yield Row(row.entry, cells)


def _shown(call: Call, grid: Grid, row: Row, detail: str) -> GridRow:
    entry = row.entry
    cells = {name: brief_cell(cell) for name, cell in row.cells.items()}
    if detail == "full":
        findings = grid.findings_of(entry)
        whole = Cells(call, edition_of(call, entry))
        cells = {name: whole.of(findings[name]) for name in row.cells}
    return GridRow(document_id=entry.id, filename=entry.filename, cells=cells)


def _shortened(row: GridRow, room: int) -> tuple[GridRow, str | None]:
    shorter, how = row, None
    for shorten, how in SHORTENINGS:  # noqa: B007
        shorter = row.model_copy(update={"cells": {name: shorten(cell) for name, cell in row.cells.items()}})
        if json_size(shorter) <= room:
            break
    return shorter, how
