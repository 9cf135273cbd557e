"""Finds the titles, headers and tables in a sheet's rows, as they stream by."""

import sys
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, pairwise

from postil.formats.sheets import sheet_shapes
from postil.formats.sheets.sheet_shapes import SheetRow
from postil.text import markup
from postil.text.cells import MAX_REPEATED_CHARS, Cell, Row
from postil.text.model import Block
from postil.values.figures import is_figure

_EMPTY = Cell("")
_SAMPLE_ROWS = 60
_MAX_TITLE_ROWS = 30
_MAX_HEADER_ROWS = 3
_NEARBY_ROWS = 6


class _Rows:
    """An iterator that can look ahead."""

    def __init__(self, rows: Iterable[SheetRow]) -> None:
        self._source = iter(rows)
        self._ahead: deque[SheetRow] = deque()

    def peek(self, count: int) -> list[SheetRow]:
        self._ahead.extend(islice(self._source, max(0, count - len(self._ahead))))
        return list(islice(self._ahead, count))

    def take(self) -> SheetRow:
        return self._ahead.popleft()


def opening(name: str | None, is_hidden: bool, page: int) -> Iterator[Block]:
    yield markup.heading(name or f"Sheet {page}", 1, page)
    if is_hidden:
        yield Block("paragraph", "(Hidden sheet)", page)


def blocks_of(rows: Iterable[SheetRow], page: int | None, may_part: bool = True) -> Iterator[Block]:
    """`may_part` allows for tables side by side."""
    stream = _Rows(rows)
    while sample := stream.peek(_SAMPLE_ROWS):
        sample = _first_table(sample)
        if may_part and (gutters := sheet_shapes.gutters(sample)):
            for side in _sides(stream, gutters):
                yield from blocks_of(side, page, may_part=False)
            continue
        start, depth = _find_header(sample)
        for _ in range(start):
            yield _paragraph(stream.take(), page)
        if start < len(sample):
            yield from _table(stream, sample[start:], depth, page)


def _sides(stream: _Rows, gutters: list[range]) -> list[list[SheetRow]]:
    """The rows of each of the tables that stand side by side, down to where another begins under them."""
    starts = [0, *(gutter.stop for gutter in gutters)]
    sides: dict[range, list[SheetRow]] = {
        range(*ends): [] for ends in zip(starts, [*starts[1:], sys.maxsize], strict=True)
    }
    for row in _rows_of_table(stream, [], gutters):
        for columns, side in sides.items():
            if part := sheet_shapes.part_of(row, columns):
                side.append(part)
    return list(sides.values())


def _rows_of_table(stream: _Rows, heads: list[SheetRow], gutters: list[range]) -> Iterator[SheetRow]:
    """Takes rows until one begins another table, or runs across a gutter."""
    recent = deque(heads[-1:], maxlen=_NEARBY_ROWS)
    header = heads[-1] if heads else None
    has_begun = bool(heads)
    while ahead := stream.peek(1):
        row = ahead[0]
        is_break = has_begun and sheet_shapes.may_start_anew(recent[-1], row)
        if is_break and sheet_shapes.starts_anew(list(recent), stream.peek(_NEARBY_ROWS), header):
            return
        if gutters and len(row.cells) > 1 and any(column in gutter for gutter in gutters for column in row.cells):
            return
        recent.append(stream.take())
        has_begun = has_begun or not gutters or sum(len(each.cells) > 1 for each in recent) > 1
        yield row


def _table(stream: _Rows, sample: list[SheetRow], depth: int, page: int | None) -> Iterator[Block]:
    known = {column for row in sample for column in row.cells}
    # Where the cells on either side may be unrelated, an empty column stays between them, as on the sheet.
    known.update(gutter.start for gutter in sheet_shapes.doubtful_gutters(sample))
    columns = sorted(known)
    heads = [stream.take() for _ in range(depth)]
    header = _header(heads, columns, sample[0], page)
    yield header
    width = len(columns)
    for row in _rows_of_table(stream, heads, []):
        if not known.issuperset(row.cells):
            # The rows above are written already, so a column that first shows here goes last. It has no name.
            columns += sorted(row.cells.keys() - known)
            known.update(row.cells)
        yield Block("table_row", "", page, rows=(_row(row, columns),))
    if len(columns) > width:
        wider = _header(heads, columns, sample[0], page)
        header.text, header.rows = wider.text, wider.rows


def _row(row: SheetRow, columns: list[int]) -> Row:
    if row.details is None:
        texts = _marked(row)
        return Row.of_texts([texts.get(column, "") for column in columns])
    return Row.of(_cells(row, columns))


def _cells(row: SheetRow, columns: list[int]) -> list[Cell]:
    texts, details = _marked(row), row.details or {}
    cells = []
    for column in columns:
        cell = details.get(column, _EMPTY)
        text = texts.get(column, "")
        if cell.text != text:
            cell = replace(cell, text=text)
        if cell.columns > 1:
            # The columns in which no cell begins are left out, so a span may have shrunk.
            cell = replace(cell, columns=bisect_left(columns, column + cell.columns) - bisect_left(columns, column))
        cells.append(cell)
    return cells


def _paragraph(row: SheetRow, page: int | None) -> Block:
    texts = (text + " (hidden column)" * (column in row.hidden) for column, text in sorted(_marked(row).items()))
    return Block("paragraph", " | ".join(texts), page)


def _marked(row: SheetRow) -> dict[int, str]:
    """A hidden row says so in its first cell of words, which leaves its figures fit for sums."""
    if not row.is_hidden:
        return row.cells
    first = min(row.cells, key=lambda column: (is_figure(row.cells[column]), column))
    return row.cells | {first: f"{row.cells[first]} (hidden row)"}


def _header(rows: list[SheetRow], columns: list[int], first_row: SheetRow, page: int | None) -> Block:
    lines = [_cells(row, columns) for row in rows] or [[_EMPTY] * len(columns)]
    for line, (row, lower) in zip(lines, pairwise(rows), strict=False):
        groups = _spread(row, lower)
        for place, column in enumerate(columns):
            if column in groups and column not in row.cells:
                line[place] = Cell(groups[column], is_repeat=True)
    for place, column in enumerate(columns):
        if column in first_row.hidden:
            lines[0][place] = replace(lines[0][place], text=f"{lines[0][place].text} (hidden column)")
    return markup.table_header([Row.of(line) for line in lines], page)


def _spread(row: SheetRow, lower: SheetRow) -> dict[int, str]:
    """The name of a group, over each of its columns."""
    if not row.spans:
        names = sheet_shapes.group_names(row, lower)
    else:
        spans = ((first, last) for first, last in row.spans.items() if first in row.cells)
        names = {column: row.cells[first] for first, last in spans for column in range(first, last + 1)}
    return {column: name for column, name in names.items() if len(name) <= MAX_REPEATED_CHARS}


def _first_table(sample: list[SheetRow]) -> list[SheetRow]:
    for at in range(2, len(sample)):
        if not sheet_shapes.may_start_anew(sample[at - 1], sample[at]):
            continue
        above = sample[max(0, at - _NEARBY_ROWS) : at]
        wide = [row for row in sample[:at] if len(row.cells) > 1]
        if not any(len(row.cells) > 1 for row in above):
            continue
        if sheet_shapes.starts_anew(above, sample[at : at + _NEARBY_ROWS], wide[0]):
            return sample[:at]
    return sample


def _find_header(sample: list[SheetRow]) -> tuple[int, int]:
    """How many rows are titles, and how many then make the header."""
    counts = sorted(len(row.cells) for row in sample if len(row.cells) > 1)
    if not counts:
        is_list = len({column for row in sample for column in row.cells}) == 1 and len(sample) > 2
        is_list &= all(len(text) <= 80 for row in sample[:3] for text in row.cells.values())
        return (0, int(sample[0].has_labels)) if is_list else (len(sample), 0)
    width = counts[len(counts) * 2 // 3]
    start = next(at for at, row in enumerate(sample) if len(row.cells) >= max(2, 0.75 * width))
    if start > _MAX_TITLE_ROWS or start == len(sample) - 1:
        start = next(at for at, row in enumerate(sample) if len(row.cells) > 1)
    if start == len(sample) - 1:
        return len(sample), 0
    has_only_titles_above = all(len(row.cells) == 1 for row in sample[:start])
    if start and _names_all_but_the_first(sample[start - 1], sample[start]):
        start -= 1
    elif has_only_titles_above and sheet_shapes.is_a_record(sample[start], sample[start + 1 :]):
        return start, 0
    elif not sample[start].has_labels:
        named = [at for at in range(start) if len(sample[at].cells) > 1 and sample[at].has_labels]
        if not named:
            return start, int(not all(map(is_figure, sample[start].cells.values())))
        start = max(reversed(named), key=lambda at: len(sample[at].cells))
    end = start + 1
    while end - start < _MAX_HEADER_ROWS and end < len(sample) - 1 and _groups(sample[end - 1], sample[end]):
        end += 1
    while end - start < _MAX_HEADER_ROWS and start and _groups(sample[start - 1], sample[start]):
        start -= 1
    return start, end - start


def _names_all_but_the_first(upper: SheetRow, lower: SheetRow) -> bool:
    return sorted(upper.cells) == sorted(lower.cells)[1:] and not upper.spans


def _groups(upper: SheetRow, lower: SheetRow) -> bool:
    """Whether the upper row names groups of the lower one's columns. A lone cell over them all is a title."""
    if lower.number != upper.number + 1 or not lower.has_labels:
        return False
    if not upper.spans:
        return bool(sheet_shapes.group_names(upper, lower))
    if len(upper.cells) == 1 and min(upper.cells) <= min(lower.cells):
        return False
    spans = (span for span in upper.spans.items() if span[0] in upper.cells)
    return any(sum(first <= column <= last for column in lower.cells) > 1 for first, last in spans)
