"""What would make a sum or a count over a table wrong, though each of its cells is read rightly."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from postil.formats.sheets.sheet_shapes import has_usual_name
from postil.tables.columns import Typed
from postil.tables.dates import date_in
from postil.tables.grids import Grid, cells_of
from postil.tables.numbers import number_in
from postil.text.model import Reading

# A row that begins with such a word, or has a cell that ends in it, as Excel's "East Total" does.
_SUM_LABEL = r"^\W*((grand|sub)[- ]?)?(totals?|summe|gesamt)\b|\b(sub)?totals?[ :*]*\|"
_LABEL_CHARS = 120
_YEAR = re.compile(r"(19|20)\d\d")


def totals(name: str, reading: Reading, grid: Grid, columns: list[Typed]) -> list[str]:
    """A sum over a table that has its own totals would count everything twice."""
    starts = [reading.text[row.start : min(row.end, row.start + _LABEL_CHARS)] for row in grid.rows]
    places = pc.indices_nonzero(pc.match_substring_regex(pa.array(starts, pa.string()), _SUM_LABEL, ignore_case=True))
    if len(places):
        row = grid.rows[places[0].as_py()]
        label = next(filter(None, cells_of(reading.of(row))))[:40]
        example = f"such as {label!r} with _start {row.start}"
        return [f"{name} has totals among its rows ({len(places):,}), {example}. Leave them out of a sum."]
    for column in columns:
        if column.is_numeric and (place := _closing_sum(column.values, columns)) is not None:
            start = grid.rows[place].start
            return [f"{name}'s row with _start {start} has the sum of the rows above. If it is a total, leave it out."]
    return []


def _closing_sum(values: Any, columns: list[Typed]) -> int | None:
    """The row of a column's last number, if that is the sum of the others. A total may have any label, or none."""
    places = pc.indices_nonzero(values.cast(pa.float64(), safe=False))
    if len(places) < 3:
        return None
    last: int = places[-1].as_py()
    # In a full row, the third of three numbers is too often the sum by chance, as in 1, 2, 3.
    if len(places) == 3 and all(column.values[last].is_valid for column in columns):
        return None
    return last if pc.sum(values[:last]).as_py() == values[last].as_py() else None


def missing_header(name: str, columns: dict[str, Typed]) -> list[str]:
    """A file without a header loses its first row to the names of its columns."""
    years = [column for column in columns if _YEAR.fullmatch(column)]
    is_named = has_usual_name(columns)
    for column, typed in columns.items():
        is_date = typed.type in ("DATE", "TIMESTAMP") and date_in(column, "day first")
        is_number = typed.is_numeric and bool(number_in(column, ".") or number_in(column, ","))
        if is_number and column in years:
            is_number = not is_named and len(years) == 1 and _is_among(int(column), typed.values)
        recurs = not is_named and typed.type == "VARCHAR" and pc.any(pc.equal(typed.values, column)).as_py()
        if is_date or is_number or recurs:
            return [f"{name} has a column named {column!r}. If it has no header, its first row is in no result."]
    return []


def doubtful_first_row(name: str, reading: Reading, grid: Grid, columns: list[Typed]) -> list[str]:
    """In a sheet, one figure is enough to have the first row taken for data, though it may name its column."""
    figures = [column for column in columns if column.type != "VARCHAR"]
    if len(figures) != 1 or any(cells_of(reading.of(grid.header).partition("\n")[0])):
        return []
    return [f"{name} was read without a header. If its row with _start {grid.rows[0].start} is one, leave that out."]


def _is_among(number: int, values: Any) -> bool:
    """Whether it is of their order of size."""
    bounds = pc.min_max(values).as_py()
    return bounds["min"] is not None and bool(bounds["min"] / 2 <= number <= 2 * bounds["max"])


def surplus_cells(name: str, reading: Reading, grid: Grid, columns: list[Typed]) -> list[str]:
    """In CSV, a separator in a value without quotation marks, as in 1,200, moves the rest of its row to the right."""
    names = cells_of(reading.of(grid.header).partition("\n")[0])
    named = max((at for at, each in enumerate(names, 1) if each), default=0)
    if not 0 < named < len(columns):
        return []
    places = pc.indices_nonzero(columns[named].values.is_valid())
    if not len(places):
        return []
    return [
        f"{name} has rows with more cells than the header ({len(places):,}), such as that with _start "
        f"{grid.rows[places[0].as_py()].start}. A separator inside a value may have cut it in two."
    ]
