"""A document's tables, as Arrow tables. Importing this loads Arrow."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from postil.application.tables.columns import Cells, Typed
from postil.application.tables.grids import ROW_PLACES, Grid, cells_of, column_names, grids_of
from postil.catalog.contents import Contents, Recent
from postil.catalog.model import Edition
from postil.documents.layout import doubts
from postil.documents.model import Reading

T = TypeVar("T")

# Only this many rows are ever held as Python's strings, which take several times the room.
_ROWS_AT_ONCE = 10_000
_PAGES_NAMED = 5
_SUM_LABEL = r"^\W*((grand|sub)[- ]?)?(totals?|summe|gesamt)\b"

_recent = Recent(capacity=256_000_000)


@dataclass(frozen=True)
class TypedTable:
    name: str
    title: str | None
    first_page: int | None
    last_page: int | None
    columns: dict[str, Typed]
    arrow: Any
    """The columns, and after them each row's place."""
    own_warnings: list[str]

    def is_on(self, page: int) -> bool:
        return (self.first_page or 0) <= page <= (self.last_page or 0)

    def warnings(self, names: Iterable[str]) -> list[str]:
        """Those of these columns, and of the table as a whole."""
        of_columns = [f'{self.name}."{name}" {warning}' for name in names for warning in self.columns[name].warnings]
        return [*self.own_warnings, *of_columns]


def tables_of(contents: Contents, document: Edition) -> list[TypedTable]:
    def load() -> list[TypedTable]:
        reading = contents.reading(document)
        doubtful = set(document.reading.doubtful_tables)
        return [_typed(f"t{number}", reading, grid, doubtful) for number, grid in enumerate(grids_of(reading), 1)]

    def weigh(tables: list[TypedTable]) -> int:
        return sum(table.arrow.nbytes + 1000 * len(table.columns) for table in tables) + 500

    return _recent.get(contents.reading_key(document, "tables"), load, weigh)


def _typed(name: str, reading: Reading, grid: Grid, doubtful_pages: set[int]) -> TypedTable:
    cells = [Cells(texts) for texts in _texts(reading, grid)]
    mark = _most_usual(each.mark for each in cells)
    order = _most_usual(each.order for each in cells)
    names = column_names(reading.of(grid.header), len(cells))
    columns = {column: each.typed(mark, order) for column, each in zip(names, cells, strict=True)}
    places = [
        pa.array([row.page for row in grid.rows], pa.int32()),
        pa.array([row.start for row in grid.rows], pa.int64()),
        pa.array([row.end for row in grid.rows], pa.int64()),
    ]
    arrow = pa.table([*(column.values for column in columns.values()), *places], [*names, *ROW_PLACES])
    warnings = _sum_warnings(name, reading, grid)
    for page in sorted(doubtful_pages.intersection(row.page for row in grid.rows))[:_PAGES_NAMED]:
        warnings.append(f"{name}, page {page}: {doubts.WARNING}")
    return TypedTable(name, grid.title, grid.header.page, grid.rows[-1].page, columns, arrow, warnings)


def _texts(reading: Reading, grid: Grid) -> list[Any]:
    """By column, an array with null for each empty cell. A row may be shorter or longer than the header."""
    batches = []
    for first in range(0, len(grid.rows), _ROWS_AT_ONCE):
        rows = [cells_of(reading.of(row)) for row in grid.rows[first : first + _ROWS_AT_ONCE]]
        batches.append([pa.array([cell or None for cell in column], pa.string()) for column in zip_longest(*rows)])
    width = max(len(cells_of(reading.of(grid.header).partition("\n")[0])), *map(len, batches))
    for batch in batches:
        batch += [pa.nulls(len(batch[0]), pa.string())] * (width - len(batch))
    return [pa.concat_arrays(parts) for parts in zip(*batches, strict=True)]


def _most_usual(values: Iterable[T | None]) -> T | None:
    counts = Counter(value for value in values if value is not None)
    return max(counts, key=counts.__getitem__, default=None)


def _sum_warnings(name: str, reading: Reading, grid: Grid) -> list[str]:
    """A sum over a table that has its own totals would count everything twice."""
    starts = pa.array([reading.text[row.start : min(row.end, row.start + 60)] for row in grid.rows], pa.string())
    places = pc.indices_nonzero(pc.match_substring_regex(starts, _SUM_LABEL, ignore_case=True))
    if not len(places):
        return []
    row = grid.rows[places[0].as_py()]
    label = next(filter(None, cells_of(reading.of(row))))[:40]
    return [
        f"{name} has totals among its rows ({len(places):,}), such as {label!r} with _start {row.start}. "
        "Leave them out of a sum."
    ]
