"""A table's cells, and the rows that hold them.

A sheet may have millions of cells, so a row packs its own into a few strings, and makes a `Cell` only when asked.
"""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

MAX_REPEATED_CHARS = 200
"""A merged cell is repeated in the rows that it spans, so that each stands alone, unless it is longer than this."""

BETWEEN_CELLS = "\t"
BETWEEN_ROWS = "\x1e"

_BAR = re.compile(r"(?<!\\)\|")


@dataclass(slots=True)
class Cell:
    text: str
    """As it is shown, with Markdown's marks for links and emphasis. A newline parts its lines or paragraphs."""
    value: str = ""
    """What a sheet stores: `-1234.5`, `2024-03-01`, `2024-03-01T09:30:00`, `09:30:00`, or a duration, `PT5400S`."""
    format: str = ""
    """The number format that shows the value, where the file names one: `#,##0.00`."""
    rows: int = 1
    columns: int = 1
    is_repeat: bool = False
    """Whether it only repeats a merged cell, which began above it or on its left. A sum must pass over it."""
    start: int = 0
    end: int = 0
    """Its range of the reading's text, once it has one."""


@dataclass(frozen=True, slots=True)
class Merge:
    """A row's part in a merged cell."""

    column: int
    rows: int = 1
    columns: int = 1
    is_repeat: bool = False


@dataclass(slots=True)
class Row:
    texts: str
    values: str = ""
    formats: str = ""
    merges: tuple[Merge, ...] = ()
    offsets: tuple[int, ...] = ()
    """Where each cell begins in a line that somebody else wrote. Those of `line` follow from the cells' lengths."""
    start: int = 0
    end: int = 0
    page: int | None = None

    @classmethod
    def of_texts(cls, texts: Iterable[str]) -> "Row":
        return cls(BETWEEN_CELLS.join(map(tidy, texts)))

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "Row":
        merges = []
        for column, cell in enumerate(cells):
            if cell.is_repeat or cell.rows > 1 or cell.columns > 1:
                merges.append(Merge(column, cell.rows, cell.columns, cell.is_repeat))
        return cls(
            BETWEEN_CELLS.join([tidy(cell.text) for cell in cells]),
            packed([cell.value for cell in cells]),
            sys.intern(packed([cell.format for cell in cells])),
            tuple(merges),
        )

    @classmethod
    def in_markdown(cls, line: str) -> "Row":
        """A row of a Markdown file's table."""
        pieces = _BAR.split(line) if "\\|" in line else line.split("|")
        texts, offsets = [], []
        offset = 0
        for piece in pieces:
            texts.append(piece.strip().replace("\\|", "|").replace(BETWEEN_CELLS, " "))
            offsets.append(offset + min(len(piece) - len(piece.lstrip()), 1 if piece.isspace() else len(piece)))
            offset += len(piece) + 1
        first = 0 if texts[0] else 1
        after = len(texts) if texts[-1] or len(texts) - first < 2 else -1
        row = cls(BETWEEN_CELLS.join(texts[first:after]))
        if row.line() != line:
            row.offsets = tuple(offsets[first:after])
        return row

    def line(self) -> str:
        """The row as Markdown."""
        return "| " + self.texts.replace("|", "\\|").replace("\n", " ").replace(BETWEEN_CELLS, " | ") + " |"

    def shown(self) -> list[str]:
        """The text of each cell."""
        return self.texts.split(BETWEEN_CELLS)

    def cells(self) -> list[Cell]:
        cells = []
        start = self.start + len("| ")
        for column, text in enumerate(self.shown()):
            if self.offsets:
                start = self.start + self.offsets[column]
            end = start + len(text) + text.count("|")
            cells.append(Cell(text, start=start, end=end))
            start = end + len(" | ")
        for cell, value in zip(cells, self.values.split(BETWEEN_CELLS), strict=False):
            cell.value = value
        for cell, number_format in zip(cells, self.formats.split(BETWEEN_CELLS), strict=False):
            cell.format = number_format
        for merge in self.merges:
            cell = cells[merge.column]
            cell.rows, cell.columns, cell.is_repeat = merge.rows, merge.columns, merge.is_repeat
        return cells


def tidy(text: str) -> str:
    """With single spaces, and one newline between lines."""
    if "\n" not in text:
        return " ".join(text.split())
    lines = [" ".join(line.split()) for line in text.split("\n")]
    return "\n".join(filter(None, lines))


def packed(fields: list[str]) -> str:
    """Empty fields at the end take no room."""
    return BETWEEN_CELLS.join(fields).rstrip(BETWEEN_CELLS)


def markdown_of(rows: Sequence[Row], is_header: bool) -> str:
    """Markdown has one header row. Further ones stand below the rule, in the block that chunks repeat."""
    lines = [row.line() for row in rows]
    if is_header:
        lines.insert(1, "|" + " --- |" * len(rows[0].shown()))
    return "\n".join(lines)


def ranges_of_rows(start: int, block: str) -> list[tuple[int, int]]:
    """For a table's block that begins at this offset. A header's second line is its rule, which is no row."""
    ranges = []
    for line in block.split("\n"):
        ranges.append((start, start + len(line)))
        start += len(line) + 1
    del ranges[1:2]
    return ranges


def rows_in_markdown(block: str) -> tuple[Row, ...]:
    return tuple(Row.in_markdown(block[start:end]) for start, end in ranges_of_rows(0, block))
