"""What a sheet of Excel says outside its rows: merged cells, links, hidden columns, and its header and footer."""

from collections import defaultdict
from collections.abc import Collection

from postil.formats.sheets.margins import Margins
from postil.formats.sheets.merged_cells import Merges
from postil.formats.sheets.sheet_shapes import SheetRow
from postil.text import links
from postil.text.cells import Cell

_MAX_MERGES = 2_000_000
_MAX_LINKED_CELLS = 500_000
_LAST_COLUMN = 16_384


class Layout:
    def __init__(self) -> None:
        self.margins = Margins()
        self._merges = Merges()
        self._links: dict[int, dict[int, str]] = defaultdict(dict)
        """By row and column."""
        self._hidden_columns: set[int] = set()
        self._merge_count = self._link_count = 0
        self._last_hidden = -1

    def merge(self, top: int, left: int, bottom: int, right: int) -> None:
        if self._merge_count < _MAX_MERGES:
            self._merge_count += 1
            self._merges.add(top, left, bottom, min(right, _LAST_COLUMN))

    def hide_columns(self, first: int, last: int) -> None:
        # Ranges ascend and never overlap. A file in which they do must not cost a step for each column of each.
        last = min(last, _LAST_COLUMN)
        self._hidden_columns.update(range(max(first, self._last_hidden + 1), last + 1))
        self._last_hidden = max(last, self._last_hidden)

    def link(self, rows: range, columns: range, address: str | None, fragment: str | None) -> None:
        if not address or not columns or self._link_count + len(rows) * len(columns) > _MAX_LINKED_CELLS:
            return
        self._link_count += len(rows) * len(columns)
        for row in rows:
            self._links[row].update(dict.fromkeys(columns, f"{address}#{fragment}" if fragment else address))

    def row(self, number: int, cells: dict[int, Cell], bold: Collection[int], is_hidden: bool) -> SheetRow:
        """The rows must come in order."""
        for column, address in self._links.pop(number, {}).items():
            if column in cells:
                cells[column].text = links.linked(cells[column].text, address)
        row = self._merges.row(number, cells)
        row.bold, row.hidden, row.is_hidden = bold, self._hidden_columns, is_hidden
        return row
