"""What would make a sum or a count over a table wrong, though each of its cells is read rightly."""

from typing import Any

import pyarrow.compute as pc

from postil.formats.sheets.sheet_shapes import has_usual_name
from postil.tables.model import TypedTable
from postil.values.dates import date_in
from postil.values.figures import YEAR
from postil.values.numbers import number_in

_LABEL_CHARS = 40
_ROWS_NAMED = 3


def rows_named(table: TypedTable, rows: list[int]) -> str:
    """The first few, each by its label and its place."""
    names = []
    for row in rows[:_ROWS_NAMED]:
        texts = (column.values[row].as_py() for column in table.columns.values() if column.type == "VARCHAR")
        label = next(filter(None, texts), "")[:_LABEL_CHARS]
        names.append(f"{repr(label) if label else 'the row'} with _start {table.arrow['_start'][row]}")
    return ", ".join(names) + ", …" * (len(rows) > _ROWS_NAMED)


def possible_totals(table: TypedTable, rows: list[int]) -> list[str]:
    if not rows:
        return []
    return [
        f"{table.name} has rows that may be totals, but are not surely the sum of other rows ({len(rows):,}): "
        f"{rows_named(table, rows)}. Aggregates count them."
    ]


def missing_header(table: TypedTable) -> list[str]:
    """A file without a header loses its first row to the names of its columns."""
    years = [name for name in table.columns if YEAR.fullmatch(name)]
    is_named = has_usual_name(table.columns)
    for name, column in table.columns.items():
        is_date = column.type in ("DATE", "TIMESTAMP") and date_in(name)
        number = (number_in(name, ".") or number_in(name, ",")) if column.is_numeric else None
        is_number = number is not None and number.unit in ("", column.unit)
        if is_number and name in years:
            is_number = not is_named and len(years) == 1 and _is_among(int(name), column.values)
        recurs = not is_named and column.type == "VARCHAR" and pc.any(pc.equal(column.values, name)).as_py()
        if is_date or is_number or recurs:
            return [f"{table.name} has a column named {name!r}. If it has no header, its first row is in no result."]
    return []


def doubtful_first_row(table: TypedTable, header: list[str]) -> list[str]:
    """In a sheet, one figure is enough to have the first row taken for data, though it may name its column."""
    figures = [column for column in table.columns.values() if column.type != "VARCHAR"]
    if len(figures) != 1 or any(header):
        return []
    start = table.arrow["_start"][0]
    return [f"{table.name} was read without a header. If its row with _start {start} is one, leave that out."]


def _is_among(number: int, values: Any) -> bool:
    """Whether it is of their order of size."""
    bounds = pc.min_max(values).as_py()
    return bounds["min"] is not None and bool(bounds["min"] / 2 <= number <= 2 * bounds["max"])


def surplus_cells(table: TypedTable, header: list[str]) -> list[str]:
    """In CSV, a separator in a value without quotation marks, as in 1,200, moves the rest of its row to the right."""
    named = max((place for place, name in enumerate(header, 1) if name), default=0)
    if not 0 < named < len(table.columns):
        return []
    starts = table.arrow["_start"].filter(table.arrow.column(named).is_valid())
    if not len(starts):
        return []
    return [
        f"{table.name} has rows with more cells than the header ({len(starts):,}), such as that with _start "
        f"{starts[0]}. A separator inside a value may have cut it in two."
    ]
