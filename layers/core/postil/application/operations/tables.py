"""knowledge-table."""

import re
import secrets
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.application.metadata_filters import MetadataFilter
from postil.application.operations.operation import Arguments, CollectionScope, Cursor, DocumentId, operation
from postil.application.operations.paging import BAD_CURSOR, ROOM, cursor_at, fitting, json_size, place_of
from postil.application.operations.reading import checked_page
from postil.application.scope import DocumentIds, PathPattern, resolve_scope
from postil.catalog.model import Edition
from postil.errors import Conflict, InvalidArgument, LimitExceeded, NotFound
from postil.formats.registry import SHEETS
from postil.layout.tables import misreading
from postil.tables.queries import Place

if TYPE_CHECKING:
    from postil.application.grid.tables import ScopeTables
    from postil.tables.model import TypedTable
    from postil.tables.typed_tables import DocumentTable

_SAMPLE_ROWS, _SAMPLE_CELL_CHARS = 3, 80
_TABLES_NAMED = 30
_TABLES_SAMPLED = 10
_WARNINGS_ROOM = 4000
_COLUMNS_ROOM = 16_000


class TableArguments(Arguments):
    document_id: DocumentId | None = None
    sql: str | None = Field(None, description="One DuckDB SELECT")
    page: int | None = Field(None, ge=1, description="Only this page or sheet")
    detail: Literal["full", "brief"] | None = Field(None, description="Samples of all tables, or of none. Default: ten")
    collection: CollectionScope = None
    path: PathPattern = None
    document_ids: DocumentIds = None
    metadata: MetadataFilter = {}
    cursor: Cursor = None


class Column(BaseModel):
    name: str
    type: str
    unit: str | None = Field(None, description="Such as $ or %", exclude_if=lambda value: value is None)


class Table(BaseModel):
    name: str
    title: str | None
    page: int | None = Field(description="Where it begins")
    scale: str | None = Field(None, description="Not applied to the cells", exclude_if=lambda value: value is None)
    row_count: int
    columns: list[Column]
    sample: list[list[Any]] = Field([], description="The first rows", exclude_if=lambda value: not value)


class Tables(BaseModel):
    tables: list[Table] = Field([], description="Without `sql`")
    columns: list[str] = Field([], description="With `sql`")
    rows: list[list[Any]] = []
    total: int = Field(description="Rows, or without `sql` tables, over all pages")
    warnings: list[str]
    next_cursor: str | None


@operation("knowledge-table", "Query tables or findings", "read")
def table(call: Call, arguments: TableArguments) -> Tables:
    """SQL over a document's tables, or without `document_id` over `documents`, `findings` and `cells`. No `sql` lists
    them. Cells are typed: `(0.9)` is -0.9, `12%` is 12. A document's rows have `_page`, `_start` and `_end` to cite,
    and `_total`: aggregates skip totals unless the query names it. Heed `warnings`.
    """
    if arguments.document_id is None:
        return _across_documents(call, arguments)
    if arguments.path or arguments.document_ids or arguments.metadata:
        raise InvalidArgument("With `document_id`, leave out `path`, `document_ids` and `metadata`.")
    # Importing this loads Arrow, for which a cold `tools/list` must not wait.
    from postil.tables.answers import named_in
    from postil.tables.typed_tables import tables_of

    document = call.workspace.catalog.require_readable(arguments.document_id)
    tables = tables_of(call.workspace.contents, document)
    if not tables:
        raise NotFound("This document has no table. Read it with knowledge-read, or use knowledge-find.")
    chosen = tables if arguments.page is None else _on_page(tables, checked_page(document, arguments.page))
    if arguments.sql is None:
        answer = _listed(chosen, arguments, document.text_key)
    else:
        answer = queried(call, chosen, arguments.sql, arguments.cursor, document.text_key)
        used = named_in(arguments.sql, chosen)
        rests = _possible_rests(used, tables) if document.format in SHEETS else []
        answer.warnings[:0] = [*_scales(used), *_parts_left_out(used, tables), *rests]
    answer.warnings = _few([*answer.warnings, *_reading_warnings(document)])
    return answer


def _across_documents(call: Call, given: TableArguments) -> Tables:
    from postil.application.grid.tables import NAMES, ScopeTables
    from postil.tables.answers import words_of

    if given.page is not None:
        raise InvalidArgument("`page` is one document's. Give its `document_id` too.")
    scope = resolve_scope(call, given.collection, given.path, given.document_ids, metadata=given.metadata)
    tables = ScopeTables(call, scope)
    if given.sql is None:
        answer = _listed_across(tables, has_samples=given.detail != "brief")
    elif names := sorted(words_of(given.sql).intersection(NAMES)):
        stamps = [tables.stamp(name) for name in names]
        answer = queried(call, [tables.table(name) for name in names], given.sql, given.cursor, stamps)
    else:
        raise InvalidArgument("Query one of `valid_options`, or give the `document_id` whose tables you mean.", NAMES)
    answer.warnings = _few(list(dict.fromkeys(filter(None, [scope.why_empty, *answer.warnings]))))
    return answer


def _listed_across(tables: "ScopeTables", has_samples: bool) -> Tables:
    found = [tables.table("documents")]
    warnings = []
    try:
        found += [tables.table("findings"), tables.first_cells()]
    except InvalidArgument as fields_differ:
        warnings.append(f"`findings` and `cells` are not listed. {fields_differ.message}")
    described = []
    for each in found:
        # A table's columns and its sample take up to this much each, and all three tables share one result.
        shown = _described(each, has_samples, room=(ROOM - _WARNINGS_ROOM) // 7)
        if each.name == "cells":
            shown.row_count = sum(tables.grid.counts.values())
        warnings += [*_unlisted_columns(each, shown), *each.own_warnings]
        described.append(shown)
    return Tables(tables=described, total=len(described), warnings=warnings, next_cursor=None)


def _scales(used: list["DocumentTable"]) -> list[str]:
    return [f"{each.name} has its figures {each.scale}, and they are given as written." for each in used if each.scale]


def _parts_left_out(used: list["DocumentTable"], tables: list["DocumentTable"]) -> list[str]:
    """A list that titles or empty rows break up comes as several tables, and a sum over the first looks whole."""
    names = {each.name for each in used}
    others = [other.name for other in tables if other.name not in names and any(map(other.may_go_with, used))]
    if not others:
        return []
    listed = ", ".join(others[:_TABLES_NAMED]) + ", …" * (len(others) > _TABLES_NAMED)
    return [f"Tables of the same columns ({len(others):,}) are not in this query: {listed}. UNION ALL takes them in."]


def _possible_rests(used: list["DocumentTable"], tables: list["DocumentTable"]) -> list[str]:
    names = {each.name for each in used}
    return [
        f"{lower.name} follows {upper.name} directly. If its header is a row, they are one table."
        for upper, lower in pairwise(tables)
        if not names.isdisjoint([upper.name, lower.name]) and upper.may_go_on_as(lower)
    ]


def _reading_warnings(document: Edition) -> list[str]:
    """A page that was left out takes its rows with it. A doubtful table has a warning of its own."""
    warnings = document.reading.text_warnings
    return [f"The document: {warning}" for warning in warnings if not warning.endswith(misreading.WARNING)]


def _on_page(tables: list["DocumentTable"], page: int) -> list["DocumentTable"]:
    here = [each for each in tables if each.is_on(page)]
    if not here:
        pages = dict.fromkeys(str(each.first_page) for each in tables)
        raise NotFound(f"Page {page} has no table. Tables begin on the pages in `valid_options`.", fitting(pages)[0])
    return here


def _listed(tables: list["DocumentTable"], arguments: TableArguments, text_key: str) -> Tables:
    first = place_of(arguments.cursor, 0, text_key)
    sampled = {"full": len(tables), "brief": 0, None: _TABLES_SAMPLED}[arguments.detail]
    every_table = (_in_document(tables[place], has_sample=place < sampled) for place in range(first, len(tables)))
    described, has_more = fitting(every_table, room=ROOM - _WARNINGS_ROOM)
    warnings = []
    for source, shown in zip(tables[first:], described, strict=False):
        warnings += [*_unlisted_columns(source, shown), *source.warnings(source.columns)]
    next_cursor = cursor_at(first + len(described), text_key) if has_more else None
    return Tables(tables=described, total=len(tables), warnings=warnings, next_cursor=next_cursor)


def _unlisted_columns(source: "TypedTable", shown: Table) -> list[str]:
    if len(shown.columns) == len(source.columns):
        return []
    return [f"Not all {len(source.columns):,} columns are listed. Query `DESCRIBE {source.name}`."]


def _in_document(table: "DocumentTable", has_sample: bool) -> Table:
    place = {"title": table.title, "page": table.first_page, "scale": table.scale}
    return _described(table, has_sample, _COLUMNS_ROOM).model_copy(update=place)


def _described(table: "TypedTable", has_sample: bool, room: int) -> Table:
    from postil.tables.json_values import as_json

    every_column = (Column(name=name, type=each.type, unit=each.unit) for name, each in table.columns.items())
    columns = fitting(every_column, room=room)[0]
    sample: list[list[Any]] = []
    for row in table.arrow.slice(0, _SAMPLE_ROWS if has_sample else 0).to_pylist():
        cells = [as_json(row[column.name]) for column in columns]
        sample.append([cell[:_SAMPLE_CELL_CHARS] if isinstance(cell, str) else cell for cell in cells])
    while json_size(sample) > room:
        sample.pop()
    return Table(
        name=table.name,
        title=None,
        page=None,
        row_count=table.arrow.num_rows,
        columns=columns,
        sample=sample,
    )


def queried(call: Call, tables: Sequence["TypedTable"], sql: str, cursor: str | None, data: object) -> Tables:
    """A page of a query over any typed tables. `data` is what `cursor_at` takes: it changes when they do."""
    from postil.tables.answers import RowsMoved, answer

    if len(sql) > (limit := call.settings.max_query_chars):
        raise LimitExceeded.of("`sql` has too many characters", "max_query_chars", limit, "Shorten it.")
    try:
        found = answer(call.settings, tables, sql, _place_in_rows(cursor, data), ROOM - _WARNINGS_ROOM)
    except RowsMoved:
        raise Conflict(
            "This query gives other rows each time, so its pages would not add up. Leave out what changes, such as "
            "now() or a sample without a seed, and begin again without `cursor`."
        ) from None
    following = cursor_at(" ".join(map(str, found.following)), data) if found.following else None
    return Tables(
        columns=found.columns, rows=found.rows, total=found.total, warnings=found.warnings, next_cursor=following
    )


def _place_in_rows(cursor: str | None, data: object) -> Place:
    if not cursor:
        return Place(seed=secrets.randbits(31))
    parts = re.fullmatch(r"(\d{1,15}) (\d{1,10}) (\w+)", place_of(cursor, "", data), re.ASCII)
    if parts is None:
        raise InvalidArgument(BAD_CURSOR)
    return Place(int(parts[1]), int(parts[2]), parts[3])


def _few(warnings: list[str]) -> list[str]:
    kept, has_more = fitting(warnings, room=_WARNINGS_ROOM)
    if has_more:
        kept.append(f"… and {len(warnings) - len(kept):,} more. A query gets those of the columns that it names.")
    return kept
