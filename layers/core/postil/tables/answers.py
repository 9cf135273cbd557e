"""Answers a query over typed tables, with the warnings that bear on it. Importing this loads Arrow."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import pyarrow.compute as pc

from postil.errors import InvalidArgument
from postil.settings import Settings
from postil.tables.model import TOTAL, TypedTable
from postil.tables.pitfalls import rows_named
from postil.tables.queries import Place, run_query

T = TypeVar("T", bound=TypedTable)

_EVERY_COLUMN = re.compile(r"(?:select|distinct|,|\.)\s*\*|\bcolumns\s*\(|^\s*(?:from|summarize|(?:un)?pivot)\b")
_PIVOT = re.compile(r"\b(?:un)?pivot\b")
_OUTLINE_CHARS = 4000
_ERROR_CHARS = 1500
_OF_TOTALS = {
    "left out": "{table}'s rows of totals ({count:,}) are left out of aggregates: {rows}. Name _total to have them.",
    "alone": "The query selects only rows of totals from {table}, so they are not left out.",
    "listed": "{table} has totals among its rows ({count:,}): {rows}. WHERE NOT _total leaves them out.",
}


class RowsMoved(Exception):
    """The query gave other rows than it did for the page before."""


@dataclass
class Answer:
    columns: list[str]
    rows: list[list[Any]]
    total: int
    warnings: list[str]
    following: Place | None


def words_of(sql: str) -> set[str]:
    return set(re.findall(r"\w+", sql.lower()))


def named_in(sql: str, tables: Sequence[T]) -> list[T]:
    words = words_of(sql)
    return [table for table in tables if table.name in words]


def answer(settings: Settings, tables: Sequence[TypedTable], sql: str, place: Place, room: int) -> Answer:
    """The rows from `place` on that fit in `room` characters."""
    # The cells' accents are composed too.
    sql = unicodedata.normalize("NFC", sql)
    lowered = sql.lower()
    used = named_in(sql, tables)
    totals = {} if re.search(rf"\b{TOTAL}\b", lowered) else _totals_of(used)
    arrows = {table.name: table.arrow for table in used or tables}
    # A PIVOT would group by the rows' places too, and so by nothing.
    hidden = [fact for table in used for fact in table.row_facts if _PIVOT.search(lowered) and fact not in lowered]
    result = run_query(settings, arrows, sql, place, room, with_totals=list(totals), hidden=hidden)
    if "error" in result:
        raise _failure(result["error"], used or tables)
    if "moved" in result:
        raise RowsMoved
    warnings = ["Long cells are cut, and end in …. Select the rest with substr."] if result["shortened"] else []
    for table in used:
        has_every_column = _EVERY_COLUMN.search(lowered) or _takes_whole_rows(table.name, lowered)
        if rows := totals.get(table.name):
            words = _OF_TOTALS[result["totals"].get(table.name, "listed")]
            warnings.append(words.format(table=table.name, count=len(rows), rows=rows_named(table, rows)))
        names = [name for name in table.columns if has_every_column or _is_named(name, lowered)]
        warnings += table.warnings(names)
    skip = place.skip + len(result["rows"])
    following = Place(skip, place.seed, result["seam"]) if skip < result["total"] else None
    return Answer(result["columns"], result["rows"], result["total"], warnings, following)


def _is_named(column: str, lowered_sql: str) -> bool:
    written = re.escape(column.lower().replace('"', '""'))
    return re.search(rf"(?<!\w){written}(?!\w)", lowered_sql) is not None


def _takes_whole_rows(table: str, lowered_sql: str) -> bool:
    """A table's name or alias also stands for all of a row, as in `SELECT f FROM findings f`."""
    source = re.compile(rf"\b(?:from|join)\s+{table}\b(?:\s+(?:as\s+)?(\w+))?")
    names = "|".join([table, *filter(None, source.findall(lowered_sql))])
    return re.search(rf"(?:select|distinct|[,(])\s*(?:{names})\s*(?:[,)]|from\b|as\b)", lowered_sql) is not None


def _totals_of(tables: Sequence[TypedTable]) -> dict[str, list[int]]:
    totals = {}
    for table in tables:
        if TOTAL in table.row_facts and (rows := pc.indices_nonzero(table.row_facts[TOTAL]).to_pylist()):
            totals[table.name] = rows
    return totals


def _failure(error: str, tables: Sequence[TypedTable]) -> InvalidArgument:
    """A column's warning may be the cause, as when dates have stayed text."""
    outlines, causes = [], []
    for table in tables:
        columns = ", ".join(f'"{name}" {column.type}' for name, column in table.columns.items())
        outlines.append(f"{table.name}({columns})")
        for name, column in table.columns.items():
            if column.type == "VARCHAR" and "VARCHAR" in error:
                causes += [f'{table.name}."{name}" {warning}' for warning in column.warnings]
    if "sum(TIME)" in error:
        causes.append("sum(epoch(x)) / 3600 adds times up, in hours.")
    outline = "; ".join(outlines)
    if len(outline) > _OUTLINE_CHARS:
        outline = f"{outline[:_OUTLINE_CHARS]}…"
    lines = [
        f"The query failed. {error[:_ERROR_CHARS].rstrip('.')}.",
        *causes[:3],
        f"Write one SELECT, with column names in double quotes, over: {outline}. Leave `sql` out to list the tables.",
    ]
    return InvalidArgument("\n".join(lines))
