"""A reading's tables, whatever its format was."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from postil.text.cells import BETWEEN_CELLS, BETWEEN_ROWS, Merge, Row, ranges_of_rows, rows_in_markdown
from postil.text.model import Reading, Span
from postil.text.table_context import scale_of

_SLICE_ROWS = 5000
_SAMPLE_ROWS = 100
_MAX_TITLE_CHARS = 200


@dataclass(slots=True)
class Slice:
    """Some thousands of rows, packed as they are stored: a long table is never in memory as single cells."""

    texts: str
    starts: list[int]
    ends: list[int]
    pages: list[int | None]
    values: str = ""
    formats: str = ""
    merges: dict[int, tuple[Merge, ...]] = field(default_factory=dict)
    offsets: dict[int, tuple[int, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Slice":
        return cls(
            BETWEEN_ROWS.join([row.texts for row in rows]),
            [row.start for row in rows],
            [row.end for row in rows],
            [row.page for row in rows],
            BETWEEN_ROWS.join([row.values for row in rows]).rstrip(BETWEEN_ROWS),
            BETWEEN_ROWS.join([row.formats for row in rows]).rstrip(BETWEEN_ROWS),
            {place: row.merges for place, row in enumerate(rows) if row.merges},
            {place: row.offsets for place, row in enumerate(rows) if row.offsets},
        )

    def __len__(self) -> int:
        return len(self.starts)

    def rows(self) -> Iterator[Row]:
        fields = zip(self._by_row(self.texts), self._by_row(self.values), self._by_row(self.formats), strict=True)
        for place, (texts, values, formats) in enumerate(fields):
            merges, offsets = self.merges.get(place, ()), self.offsets.get(place, ())
            yield Row(texts, values, formats, merges, offsets, self.starts[place], self.ends[place], self.pages[place])

    def _by_row(self, packed: str) -> list[str]:
        rows = packed.split(BETWEEN_ROWS)
        return rows + [""] * (len(self) - len(rows))


@dataclass(slots=True)
class Table:
    header: list[Row]
    start: int
    end: int
    first_page: int | None = None
    last_page: int | None = None
    width: int = 0
    """The cells of its longest row."""
    title: str | None = None
    """The heading and the caption above it."""
    scale: str | None = None
    """The words that say in what its figures are counted: "in millions"."""
    decimal_mark: str | None = None
    """The one that the file suggests, as a CSV file does by its semicolons. The cells themselves may show another."""
    slices: list[Slice] = field(default_factory=list)

    @property
    def row_count(self) -> int:
        return sum(map(len, self.slices))

    def rows(self) -> Iterator[Row]:
        """Those below the header."""
        for each in self.slices:
            yield from each.rows()


class Collector:
    """Gathers the tables of a reading from its blocks, as they come in order.

    A table that goes on under the same header on the next page is one table, or a sum would miss its rest.
    """

    def __init__(self) -> None:
        self._tables: list[Table] = []
        self._rows: list[Row] = []
        self._heading: str | None = None
        self._caption: str | None = None
        self._is_open = False

    def add(self, span: Span, text: str, rows: Sequence[Row] = (), decimal_mark: str | None = None) -> None:
        """A table that comes without its cells was written in Markdown, and they are read from that."""
        if span.kind in ("table_header", "table_row") and not rows:
            rows = rows_in_markdown(text)
        if span.kind == "table_row" and self._tables:
            self._add_row(span, rows[0])
        elif span.kind == "table_header":
            self._add_header(span, text, rows)
            self._tables[-1].decimal_mark = decimal_mark
        elif span.kind == "heading":
            self._is_open, self._caption = False, None
            self._heading = span.title or " ".join(text.lstrip("#").split())
        elif span.kind not in ("furniture", "footnote", "picture"):
            self._is_open = False
            self._caption = " ".join(text.split()) if len(text) <= _MAX_TITLE_CHARS else None

    def tables(self, reading: Reading) -> list[Table]:
        self._close_slice()
        tables = [table for table in self._tables if table.slices]
        for table in tables:
            table.scale = scale_of(reading, bisect_left(reading.spans, table.start, key=lambda span: span.start))
            if table.scale and _stores_more_than_it_shows(table):
                table.scale += ", as shown. The values are the stored ones, in full"
        return tables

    def _add_header(self, span: Span, text: str, rows: Sequence[Row]) -> None:
        if not (self._is_open and self._continues(span, rows)):
            self._close_slice()
            header = []
            for row, (start, end) in zip(rows, ranges_of_rows(span.start, text), strict=True):
                header.append(replace(row, start=start, end=end, page=span.page))
            title = ": ".join(filter(None, [self._heading, self._caption]))[:_MAX_TITLE_CHARS]
            width = max(len(row.shown()) for row in rows)
            self._tables.append(Table(header, span.start, span.end, span.page, span.page, width, title or None))
        self._is_open, self._caption = True, None

    def _continues(self, span: Span, header: Sequence[Row]) -> bool:
        table = self._tables[-1]
        is_next_page = table.last_page is not None and span.page == table.last_page + 1
        is_same = [row.texts for row in header] == [row.texts for row in table.header]
        return is_next_page and is_same and any(header[0].shown())

    def _add_row(self, span: Span, row: Row) -> None:
        table = self._tables[-1]
        # Exports that were joined into one file repeat their header.
        if row.texts == table.header[0].texts:
            return
        row.start, row.end, row.page = span.start, span.end, span.page
        table.end, table.last_page = span.end, span.page
        table.width = max(table.width, row.texts.count(BETWEEN_CELLS) + 1)
        self._rows.append(row)
        if len(self._rows) == _SLICE_ROWS:
            self._close_slice()

    def _close_slice(self) -> None:
        if self._rows:
            self._tables[-1].slices.append(Slice.of(self._rows))
            self._rows = []


def _stores_more_than_it_shows(table: Table) -> bool:
    """A sheet's format may do the scaling, and then a value that was multiplied again would be far too large."""
    for row in islice(table.rows(), _SAMPLE_ROWS) if table.slices[0].values else ():
        for cell in row.cells():
            whole = cell.value.lstrip("-").partition(".")[0]
            if whole.isdigit() and len(whole) > sum(map(str.isdigit, cell.text)) + 1:
                return True
    return False


def tables_in_markdown(reading: Reading) -> list[Table]:
    """For a reading that was stored without its cells. It knows no stored value, and no merged cell."""
    collector = Collector()
    for span in reading.spans:
        collector.add(span, reading.of(span))
    return collector.tables(reading)
