"""Applies a sheet's merged ranges to its rows, as they come in order."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from postil.formats.sheets.sheet_shapes import SheetRow
from postil.text.cells import MAX_REPEATED_CHARS, Cell


class _Range(NamedTuple):
    left: int
    bottom: int
    right: int


class Merges:
    def __init__(self) -> None:
        self._ranges: defaultdict[int, list[_Range]] = defaultdict(list)
        """By their top rows."""
        self._reaching: dict[_Range, Cell] = {}
        """The cells that come down from a row above."""

    def add(self, top: int, left: int, bottom: int, right: int) -> None:
        if bottom > top or right > left:
            self._ranges[top].append(_Range(left, bottom, right))

    def row(self, number: int, cells: dict[int, Cell]) -> SheetRow:
        """A cell that is merged downwards is repeated, so that each row stands alone."""
        spans = {}
        if self._reaching or number in self._ranges:
            cells = dict(cells)
            self._repeat_from_above(number, cells)
            for merged in self._ranges.pop(number, ()):
                self._begin(merged, number, cells)
                if merged.right > merged.left:
                    spans[merged.left] = merged.right
        return SheetRow(number, {column: cell.text for column, cell in cells.items()}, spans or None, details=cells)

    def _repeat_from_above(self, number: int, cells: dict[int, Cell]) -> None:
        self._reaching = {merged: cell for merged, cell in self._reaching.items() if merged.bottom >= number}
        for merged, repeat in self._reaching.items():
            if len(repeat.text) <= MAX_REPEATED_CHARS:
                cells.setdefault(merged.left, repeat)
            _mark_copies(repeat, range(merged.left, merged.right + 1), cells)

    def _begin(self, merged: _Range, number: int, cells: dict[int, Cell]) -> None:
        if cell := cells.get(merged.left):
            repeat = replace(cell, is_repeat=True)
            rows, columns = max(merged.bottom - number + 1, 1), max(merged.right - merged.left + 1, 1)
            cells[merged.left] = replace(cell, rows=rows, columns=columns)
            _mark_copies(repeat, range(merged.left + 1, merged.right + 1), cells)
            if rows > 1:
                self._reaching[merged] = repeat


def _mark_copies(repeat: Cell, columns: range, cells: dict[int, Cell]) -> None:
    """Some programs store a merged cell's value in every place that it covers."""
    for column in columns:
        if column not in cells or cells[column].text != repeat.text:
            break
        cells[column] = repeat
