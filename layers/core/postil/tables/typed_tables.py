"""A document's tables, as Arrow tables. Importing this loads Arrow."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, TypeVar

import pyarrow as pa

from postil.catalog.contents import Contents, Recent
from postil.catalog.model import Edition
from postil.formats.registry import SHEETS
from postil.layout import doubts
from postil.tables import pitfalls
from postil.tables.columns import Cells, Typed
from postil.tables.grids import ROW_PLACES, Grid, cells_of, column_names, grids_of
from postil.text.model import Reading

T = TypeVar("T")

# Only this many rows are ever held as Python's strings, which take several times the room.
_ROWS_AT_ONCE = 10_000
_PAGES_NAMED = 5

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
    start: int
    end: int

    def is_on(self, page: int) -> bool:
        return (self.first_page or 0) <= page <= (self.last_page or 0)

    def may_go_with(self, other: "TypedTable") -> bool:
        """Whether the two could be parts of one list: they are as wide, and no header tells them apart."""
        if list(self.columns) == list(other.columns):
            return True
        earlier, later = sorted((self, other), key=lambda table: table.first_page or 0)
        is_on_next_page = earlier.last_page is not None and later.first_page == earlier.last_page + 1
        return is_on_next_page and list(later.columns) == column_names("\n", len(earlier.columns))

    def may_go_on_as(self, other: "TypedTable") -> bool:
        """Whether the other's header could be a row of this table, after an empty row that was taken for its end."""
        follows_directly = 0 < other.start - self.end <= len("\n\n") and other.first_page == self.last_page
        own, others = ([column.is_numeric for column in table.columns.values()] for table in (self, other))
        return follows_directly and own == others and self.columns.keys().isdisjoint(other.columns)

    def warnings(self, names: Iterable[str]) -> list[str]:
        """Those of these columns, and of the table as a whole."""
        of_columns = [f'{self.name}."{name}" {warning}' for name in names for warning in self.columns[name].warnings]
        return [*self.own_warnings, *of_columns]


def tables_of(contents: Contents, document: Edition) -> list[TypedTable]:
    def load() -> list[TypedTable]:
        reading = contents.reading(document)
        return [_typed(f"t{number}", document, reading, grid) for number, grid in enumerate(grids_of(reading), 1)]

    def weigh(tables: list[TypedTable]) -> int:
        return sum(table.arrow.nbytes + 1000 * len(table.columns) for table in tables) + 500

    return _recent.get(contents.reading_key(document, "tables"), load, weigh)


def _typed(name: str, document: Edition, reading: Reading, grid: Grid) -> TypedTable:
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
    warnings = [*pitfalls.totals(name, reading, grid, [*columns.values()]), *pitfalls.missing_header(name, columns)]
    if document.format in SHEETS:
        warnings += pitfalls.doubtful_first_row(name, reading, grid, [*columns.values()])
    if document.format == "csv":
        warnings += pitfalls.surplus_cells(name, reading, grid, [*columns.values()])
    doubtful_pages = set(document.reading.doubtful_tables)
    for page in sorted(doubtful_pages.intersection(row.page for row in grid.rows))[:_PAGES_NAMED]:
        warnings.append(f"{name}, page {page}: {doubts.WARNING}")
    first, last = grid.header, grid.rows[-1]
    return TypedTable(name, grid.title, first.page, last.page, columns, arrow, warnings, first.start, last.end)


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
