"""A document's tables, with typed columns. Importing this loads Arrow."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postil.catalog.contents import Contents, Recent
from postil.catalog.model import Edition
from postil.formats.registry import SHEETS
from postil.layout.tables import misreading
from postil.tables import pitfalls
from postil.tables.columns import Cells, as_seen
from postil.tables.model import TOTAL, Typed, TypedTable
from postil.tables.totals import totals_in
from postil.text.cells import BETWEEN_CELLS, BETWEEN_ROWS
from postil.text.tables import Table
from postil.values.columns import Conventions
from postil.values.figures import YEAR
from postil.values.numbers import MARKS, DecimalMark

T = TypeVar("T")

_PAGES_NAMED = 5
_MAX_NAME_CHARS = 120
_WRITTEN_IN_MARKDOWN = ("markdown", "mdx", "ipynb", "rst", "text")
_NAME_OF_KEYS = re.compile(
    r"^(?:year|month|week|order|group)$|(?<!total )(?:\b(?:id|no|nr|code)\.?|(?<=\w )number|#)$", re.IGNORECASE
)

_recent = Recent(capacity=256_000_000)


@dataclass(kw_only=True)
class DocumentTable(TypedTable):
    title: str | None
    scale: str | None
    first_page: int | None
    last_page: int | None
    start: int
    end: int

    def is_on(self, page: int) -> bool:
        return (self.first_page or 0) <= page <= (self.last_page or 0)

    def may_go_with(self, other: "DocumentTable") -> bool:
        """Whether the two could be parts of one list: they are as wide, and no header tells them apart."""
        if list(self.columns) == list(other.columns):
            return True
        earlier, later = sorted((self, other), key=lambda table: table.first_page or 0)
        is_on_next_page = earlier.last_page is not None and later.first_page == earlier.last_page + 1
        return is_on_next_page and list(later.columns) == _column_names([], len(earlier.columns))

    def may_go_on_as(self, other: "DocumentTable") -> bool:
        """Whether the other's header could be a row of this table, after an empty row that was taken for its end."""
        follows_directly = 0 < other.start - self.end <= len("\n\n") and other.first_page == self.last_page
        own, others = ([column.is_numeric for column in table.columns.values()] for table in (self, other))
        return follows_directly and own == others and self.columns.keys().isdisjoint(other.columns)


def tables_of(contents: Contents, document: Edition) -> list[DocumentTable]:
    def load() -> list[DocumentTable]:
        tables = typed_tables(contents.tables(document), document.format)
        for table in tables:
            pages = set(document.reading.doubtful_tables).intersection(pc.unique(table.arrow["_page"]).to_pylist())
            table.own_warnings += [
                f"{table.name}, page {page}: {misreading.WARNING}" for page in sorted(pages)[:_PAGES_NAMED]
            ]
        return tables

    def weigh(tables: list[DocumentTable]) -> int:
        return sum(table.arrow.nbytes + 1000 * len(table.columns) for table in tables) + 500

    return _recent.get(contents.reading_key(document, "tables"), load, weigh)


def typed_tables(tables: Sequence[Table], file_format: str | None) -> list[DocumentTable]:
    """A table whose cells show no decimal mark has that of the others."""
    untyped = [_Untyped(table, file_format in _WRITTEN_IN_MARKDOWN) for table in tables]
    mark = _most_usual(each.mark for each in untyped)
    return [each.typed(f"t{number}", file_format, mark) for number, each in enumerate(untyped, 1)]


class _Untyped:
    def __init__(self, table: Table, is_markdown: bool) -> None:
        self._table = table
        self._names = _column_names(
            [as_seen(pa.array(row.shown()), is_markdown).to_pylist() for row in table.header], table.width
        )
        self._cells: list[Cells] = []
        self._repeats = np.zeros((table.width, table.row_count), bool)
        self._is_bold = np.zeros(table.row_count, bool)
        first = 0
        for each in table.slices:
            for row, merges in each.merges.items():
                self._repeats[[merge.column for merge in merges if merge.is_repeat], first + row] = True
            first += len(each)
        all_texts = _by_column([(each.texts, len(each)) for each in table.slices], table.width)
        all_stored = _by_column([(each.values, len(each)) for each in table.slices], table.width)
        for name, texts, stored in zip(self._names, all_texts, all_stored, strict=True):
            self._is_bold |= pc.starts_with(texts, "**").fill_null(False).to_numpy(zero_copy_only=False)
            self._cells.append(Cells(name, texts, stored, is_markdown))
        self.mark = _most_usual(each.shown.mark for each in self._cells)

    def typed(self, name: str, file_format: str | None, usual_mark: DecimalMark | None) -> DocumentTable:
        table = self._table
        likely_mark = next((mark for mark in MARKS if mark == table.decimal_mark), None)
        usual = Conventions(self.mark or usual_mark, _most_usual(each.shown.order for each in self._cells), likely_mark)
        columns = {column: each.typed(usual) for column, each in zip(self._names, self._cells, strict=True)}
        self._count_merged_once(columns)
        labels = []
        for cells, column in zip(self._cells, columns.values(), strict=True):
            is_text = column.type == "VARCHAR"
            labels.append(column.values if is_text else pc.if_else(column.values.is_null(), cells.texts, None))
        pages = pa.concat_arrays([pa.array(each.pages, pa.int32()) for each in table.slices])
        totals = totals_in(list(columns.values()), labels, self._is_bold, pages)
        facts = {
            "_page": pages,
            "_start": pa.concat_arrays([pa.array(each.starts, pa.int64()) for each in table.slices]),
            "_end": pa.concat_arrays([pa.array(each.ends, pa.int64()) for each in table.slices]),
            TOTAL: pa.array(totals.are),
        }
        typed = DocumentTable(
            name=name,
            columns=columns,
            row_facts=facts,
            title=table.title,
            scale=table.scale,
            first_page=table.first_page,
            last_page=table.last_page,
            start=table.start,
            end=table.end,
        )
        header = table.header[0].shown()
        typed.own_warnings += [*pitfalls.possible_totals(typed, totals.doubtful), *pitfalls.missing_header(typed)]
        if file_format in SHEETS:
            typed.own_warnings += pitfalls.doubtful_first_row(typed, header)
        if file_format == "csv":
            typed.own_warnings += pitfalls.surplus_cells(typed, header)
        return typed

    def _count_merged_once(self, columns: dict[str, Typed]) -> None:
        """A merged amount stays in its first cell. A merged year or order's number names each of its rows."""
        for (name, column), is_repeat in zip(columns.items(), self._repeats, strict=True):
            if not column.is_numeric or not is_repeat.any():
                continue
            merged = len(column.values.filter(pa.array(is_repeat)).drop_null())
            values = pc.unique(column.values.drop_null()).to_pylist() if name == self._names[0] else []
            are_years = bool(values) and all(YEAR.fullmatch(str(value)) for value in values)
            is_key = column.type == "BIGINT" and not column.unit and (are_years or _NAME_OF_KEYS.search(name))
            if merged and not is_key:
                column.values = pc.if_else(is_repeat, None, column.values)
                column.warnings.append("has merged cells. Each counts once, and is NULL where it would repeat.")


def _by_column(slices: list[tuple[str, int]], width: int) -> Iterator[Any]:
    """From slices' packed cells and their counts of rows. Arrow splits them, since Python's strings take more room."""
    columns: list[list[Any]] = [[] for _ in range(width)]
    for packed, row_count in slices:
        if not packed:
            for column in columns:
                column.append(pa.nulls(row_count, pa.string()))
            continue
        # Empty rows at a slice's end, and empty cells at a row's, are not stored.
        packed += BETWEEN_ROWS * (row_count - 1 - packed.count(BETWEEN_ROWS))
        rows = pc.split_pattern(pc.split_pattern(pa.array([packed]), BETWEEN_ROWS).flatten(), BETWEEN_CELLS)
        cells, edges = rows.flatten(), rows.offsets.to_numpy()
        is_empty = pc.binary_length(cells).to_numpy() == 0
        for place, column in enumerate(columns):
            wanted = edges[:-1] + place
            is_null = (wanted >= edges[1:]) | is_empty.take(wanted, mode="clip")
            column.append(cells.take(pa.array(wanted, mask=is_null)))
    while columns:
        yield pa.concat_arrays(columns.pop(0))


def _column_names(header: Sequence[Sequence[str | None]], width: int) -> list[str]:
    """The rows of a stacked header are joined. Names differ in more than case, as SQL needs."""
    taken = {"_page", "_start", "_end", TOTAL}
    names = []
    for column in range(width):
        parts = dict.fromkeys(row[column] or "" for row in header if column < len(row))
        name = " ".join(" ".join(parts).split())[:_MAX_NAME_CHARS] or f"column{column + 1}"
        while name.lower() in taken:
            name = f"{name}_{column + 1}"
        taken.add(name.lower())
        names.append(name)
    return names


def _most_usual(values: Iterable[T | None]) -> T | None:
    counts = Counter(value for value in values if value is not None)
    return max(counts, key=counts.__getitem__, default=None)
