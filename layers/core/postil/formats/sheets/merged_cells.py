"""Applies a sheet's merged ranges to its rows, as they come in order."""

from collections import defaultdict

from postil.formats.sheets.sheet_tables import Row
from postil.text.cells import MAX_REPEATED_CHARS


class Merges:
    def __init__(self) -> None:
        self._ranges: defaultdict[int, list[tuple[int, int, int]]] = defaultdict(list)
        self._reaching: dict[int, tuple[str, int]] = {}
        """By column, the text that comes down from a row above, and the last row that it reaches."""

    def add(self, top: int, left: int, bottom: int, right: int) -> None:
        if bottom > top or right > left:
            self._ranges[top].append((left, bottom, right))

    def row(self, number: int, cells: dict[int, str]) -> Row:
        """A cell that is merged downwards is repeated, so that each row stands alone."""
        self._reaching = {column: merged for column, merged in self._reaching.items() if merged[1] >= number}
        cells = {column: text for column, (text, _) in self._reaching.items()} | cells
        spans = {}
        for left, bottom, right in self._ranges.pop(number, ()):
            if right > left:
                spans[left] = right
            if bottom > number and 0 < len(cells.get(left, "")) <= MAX_REPEATED_CHARS:
                self._reaching[left] = cells[left], bottom
        return Row(number, cells, spans or None)
