"""knowledge-table."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.application.operations.operation import Arguments, Cursor, DocumentId, operation
from postil.application.operations.paging import ROOM, cursor_at, fitting, json_size, place_of
from postil.application.operations.reading import checked_page
from postil.catalog.model import Edition
from postil.errors import InvalidArgument, LimitExceeded, NotFound
from postil.formats.registry import SHEETS
from postil.layout import doubts
from postil.tables.queries import run_query

if TYPE_CHECKING:
    from postil.tables.typed_tables import TypedTable

_TABLE_NAME = re.compile(r"\bt[0-9]+\b")
_EVERY_COLUMN = re.compile(r"(?:select|distinct|,|\.)\s*\*|\bcolumns\s*\(|^\s*(?:from|summarize)\b")
_SAMPLE_ROWS, _SAMPLE_CELL_CHARS = 3, 80
_TABLES_NAMED = 30
_WARNINGS_ROOM = 4000
_COLUMNS_ROOM = 16_000


class TableArguments(Arguments):
    document_id: DocumentId
    sql: str | None = Field(None, description='One DuckDB SELECT, such as: SELECT sum("Net amount") FROM t1')
    page: int | None = Field(None, ge=1, description="Only the tables on this page or sheet")
    cursor: Cursor = None


class Column(BaseModel):
    name: str
    type: str
    unit: str | None = Field(None, description="Such as $ or %", exclude_if=lambda value: value is None)


class Table(BaseModel):
    name: str
    title: str | None
    page: int | None = Field(description="Where it begins")
    row_count: int
    columns: list[Column]
    sample: list[list[Any]] = Field(description="The first rows, with long cells cut")


class Tables(BaseModel):
    tables: list[Table] = Field([], description="Without `sql`")
    columns: list[str] = Field([], description="With `sql`")
    rows: list[list[Any]] = []
    total: int = Field(description="Rows, or without `sql` tables, over all pages")
    warnings: list[str]
    next_cursor: str | None


@operation("knowledge-table", "Query a document's tables", "read")
def table(call: Call, arguments: TableArguments) -> Tables:
    """Filter, count and sum any document's tables. Without `sql`, it lists them with their columns. Cells are typed:
    `$1,749` is 1749, `(0.9)` is -0.9, `12%` is 12. Each row has `_page`, `_start` and `_end` to cite. Heed `warnings`.
    """
    # Importing this loads Arrow, for which a cold `tools/list` must not wait.
    from postil.tables.typed_tables import tables_of

    if len(arguments.sql or "") > (limit := call.settings.max_query_chars):
        raise LimitExceeded.of("`sql` has too many characters", "max_query_chars", limit, "Shorten it.")
    document = call.workspace.catalog.require_readable(arguments.document_id)
    first = place_of(arguments.cursor, 0, document.text_key)
    tables = tables_of(call.workspace.contents, document)
    if not tables:
        raise NotFound("This document has no table. Read it with knowledge-read, or use knowledge-find.")
    chosen = tables if arguments.page is None else _on_page(tables, checked_page(document, arguments.page))
    if arguments.sql is None:
        answer = _listed(chosen, first, document.text_key)
    else:
        answer = _queried(call, chosen, arguments.sql, first, document.text_key)
        used = _named_in(arguments.sql, chosen)
        rests = _possible_rests(used, tables) if document.format in SHEETS else []
        answer.warnings[:0] = [*_parts_left_out(used, tables), *rests]
    answer.warnings = _few([*answer.warnings, *_reading_warnings(document)])
    return answer


def _named_in(sql: str, tables: list["TypedTable"]) -> list["TypedTable"]:
    named = set(_TABLE_NAME.findall(sql.lower()))
    return [each for each in tables if each.name in named]


def _parts_left_out(used: list["TypedTable"], tables: list["TypedTable"]) -> list[str]:
    """A list that titles or empty rows break up comes as several tables, and a sum over the first looks whole."""
    names = {each.name for each in used}
    others = [other.name for other in tables if other.name not in names and any(map(other.may_go_with, used))]
    if not others:
        return []
    listed = ", ".join(others[:_TABLES_NAMED]) + ", …" * (len(others) > _TABLES_NAMED)
    return [f"Tables of the same columns ({len(others):,}) are not in this query: {listed}. UNION ALL takes them in."]


def _possible_rests(used: list["TypedTable"], tables: list["TypedTable"]) -> list[str]:
    names = {each.name for each in used}
    return [
        f"{lower.name} follows {upper.name} directly. If its header is a row, they are one table."
        for upper, lower in pairwise(tables)
        if not names.isdisjoint([upper.name, lower.name]) and upper.may_go_on_as(lower)
    ]


def _reading_warnings(document: Edition) -> list[str]:
    """A page that was left out takes its rows with it. A doubtful table has a warning of its own."""
    warnings = document.reading.text_warnings
    return [f"The document: {warning}" for warning in warnings if not warning.endswith(doubts.WARNING)]


def _on_page(tables: list["TypedTable"], page: int) -> list["TypedTable"]:
    here = [each for each in tables if each.is_on(page)]
    if not here:
        pages = dict.fromkeys(str(each.first_page) for each in tables)
        raise NotFound(f"Page {page} has no table. Tables begin on the pages in `valid_options`.", fitting(pages)[0])
    return here


def _listed(tables: list["TypedTable"], first: int, text_key: str) -> Tables:
    described, has_more = fitting(map(_described, tables[first:]), room=ROOM - _WARNINGS_ROOM)
    warnings = []
    for source, shown in zip(tables[first:], described, strict=False):
        if len(shown.columns) < len(source.columns):
            warnings.append(f"Not all {len(source.columns):,} columns are listed. Query `DESCRIBE {source.name}`.")
        warnings += source.warnings(source.columns)
    next_cursor = cursor_at(first + len(described), text_key) if has_more else None
    return Tables(tables=described, total=len(tables), warnings=warnings, next_cursor=next_cursor)


def _described(table: "TypedTable") -> Table:
    from postil.tables.values import as_json

    every_column = (Column(name=name, type=each.type, unit=each.unit) for name, each in table.columns.items())
    columns = fitting(every_column, room=_COLUMNS_ROOM)[0]
    sample: list[list[Any]] = []
    for row in table.arrow.slice(0, _SAMPLE_ROWS).to_pylist():
        cells = [as_json(row[column.name]) for column in columns]
        sample.append([cell[:_SAMPLE_CELL_CHARS] if isinstance(cell, str) else cell for cell in cells])
    while json_size(sample) > _COLUMNS_ROOM:
        sample.pop()
    return Table(
        name=table.name,
        title=table.title,
        page=table.first_page,
        row_count=table.arrow.num_rows,
        columns=columns,
        sample=sample,
    )


def _queried(call: Call, tables: list["TypedTable"], sql: str, first: int, text_key: str) -> Tables:
    lowered = sql.lower()
    used = _named_in(sql, tables)
    arrows = {each.name: each.arrow for each in used or tables}
    answer = run_query(call.settings, arrows, sql, first, ROOM - _WARNINGS_ROOM)
    if "error" in answer:
        outlines = fitting(map(_outline, used or tables), room=_COLUMNS_ROOM // 4)[0]
        raise InvalidArgument(
            f"The query failed. {answer['error'][:1500].rstrip('.')}.\nWrite one SELECT over the document's tables, "
            f"with column names in double quotes: {'; '.join(outlines)}. Leave `sql` out to list them all."
        )
    warnings = []
    if answer["shortened"]:
        warnings.append("Long cells are cut, and end in …. Select the rest with substr.")
    has_every_column = _EVERY_COLUMN.search(lowered)
    for each in used:
        warnings += each.warnings(
            name for name in each.columns if has_every_column or name.lower().replace('"', '""') in lowered
        )
    following = first + len(answer["rows"])
    return Tables(
        columns=answer["columns"],
        rows=answer["rows"],
        total=answer["total"],
        warnings=warnings,
        next_cursor=cursor_at(following, text_key) if following < answer["total"] else None,
    )


def _outline(table: "TypedTable") -> str:
    columns, has_more = fitting((f'"{name}" {each.type}' for name, each in table.columns.items()), room=3000)
    return f"{table.name}({', '.join(columns)}{', …' * has_more})"


def _few(warnings: list[str]) -> list[str]:
    kept, has_more = fitting(warnings, room=_WARNINGS_ROOM)
    if has_more:
        kept.append(f"… and {len(warnings) - len(kept):,} more. A query gets those of the columns that it names.")
    return kept
