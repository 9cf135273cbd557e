"""Reads a grid's rows: which belong to a table, which are its header, and which hold several rows between two lines."""

import math
from collections.abc import Iterator
from itertools import pairwise

from postil.layout.cells import is_amount
from postil.layout.lines import Row, runs_in
from postil.layout.tables.grid import Grid, text_of
from postil.layout.tables.model import Line, Table

MAX_HEADER_ROWS = 3
_LONGEST_REPEAT = 100
"""In characters. A merged cell with more is shown once."""
_LEVEL_EMS = 0.5
_PARAGRAPH_STEP_EMS = 1.7
_PADDING_EMS = 1.5
"""What a cell's margins and a space take of its width."""
_MIN_UNRULED_ROWS = 3


def of_each_table(grid: Grid) -> Iterator[list[int]]:
    """The rows of each table in one frame. Titles above them and notes below stay in the page's text."""
    filled = sorted({row for row, _ in grid.cells})
    tables = [filled[:1]]
    for above, row in pairwise(filled):
        if _is_next_header(grid, above, row):
            tables.append([])
        tables[-1].append(row)
    for rows in tables:
        while len(rows) > 1 and _is_title(grid, rows[0], rows[1]):
            rows = rows[1:]
        while rows and grid.cell_count(rows[-1]) == 1:
            rows = rows[:-1]
        if len(rows) > 1:
            yield rows


def _is_next_header(grid: Grid, above: int, row: int) -> bool:
    """Whether it is a bold row of names between two rows of figures."""
    if not all(run.bold for run in grid.runs_in(row)) or grid.has_figures(row):
        return False
    names = [text for text in grid.texts_in(row)[1:] if text]
    follows_figures = grid.has_figures(above) or grid.has_figures(above - 1)
    return len(names) > 1 and follows_figures and grid.has_figures(row + 1)


def _is_title(grid: Grid, row: int, below: int) -> bool:
    """A title spans the frame, or stands alone in the first cell above a header that names every column."""
    if grid.cell_count(row) == 1:
        return True
    is_above_header = grid.width > 2 and all(grid.texts_in(below)) and not grid.has_figures(below)
    return is_above_header and not any(grid.texts_in(row)[1:])


def table_of(grid: Grid, rows: list[int]) -> Table:
    header_count = _header_count(grid, rows)
    used = {column for row, column in grid.cells if rows[0] <= row <= rows[-1]}
    lines = [_line(grid, row, headed=used) for row in rows[:header_count]]
    body = rows[header_count:]
    for row in body:
        lines += _unruled_rows(grid, row, len(body)) or [_line(grid, row, headed=set())]
    return Table(lines, header_count, grid.xs, is_drawn=True)


def _header_count(grid: Grid, rows: list[int]) -> int:
    """A header goes on for as long as each row parts the cells of the row above."""
    if grid.has_figures(rows[0]):
        return 0
    count = 1
    for above, row in pairwise(rows[:-1][:MAX_HEADER_ROWS]):
        if grid.cell_count(row) <= grid.cell_count(above) or grid.has_figures(row):
            break
        count += 1
    return count


def _line(grid: Grid, row: int, headed: set[int]) -> Line:
    """A merged cell speaks for each row beside it, and in a header for each of the `headed` columns below it."""
    line = Line([""] * grid.width, grid.runs_in(row))
    for column in range(grid.width):
        first_row, first_column = owner = grid.owners[row, column]
        text = text_of(grid.cells.get(owner, []))
        is_repeated = len(text) < _LONGEST_REPEAT and (column == first_column or column in headed)
        if text and (owner == (row, column) or is_repeated):
            line.cells[column] = text
            if first_row != row:
                line.repeats.add(column)
    return line


def _unruled_rows(grid: Grid, row: int, ruled_count: int) -> list[Line]:
    """The rows between two lines, in a table that rules its columns and not its rows. Empty where cells only wrap."""
    cells = grid.lines_in(row)
    labels = next(filter(None, cells))
    starts = [label for label in labels[1:] if _starts_a_row(grid, cells, label)]
    # A table with many ruled rows rules them all, and its cells have several lines.
    if len(starts) + 1 < max(ruled_count, _MIN_UNRULED_ROWS) or _are_two_lists(grid, cells):
        return []
    tops = [label.base - _LEVEL_EMS * label.size for label in starts]
    lines = []
    for top, bottom in pairwise([-math.inf, *tops, math.inf]):
        line = Line([], [])
        for cell in cells:
            part = [each for each in cell if top <= each.base < bottom]
            line.cells.append(text_of(part))
            line.runs += runs_in(part)
        lines.append(line)
    return lines


def _are_two_lists(grid: Grid, cells: list[list[Row]]) -> bool:
    """The items of two lists are level by chance, which shows where the first list goes on below the second."""
    if grid.width != 2:
        return False
    end = max((line.base + _LEVEL_EMS * line.size for line in cells[1]), default=0)
    below = [(above, line) for above, line in pairwise(cells[0]) if line.base > end]
    return any(_starts_anew(above, line, grid.xs[1] - grid.xs[0]) for above, line in below)


def _starts_a_row(grid: Grid, cells: list[list[Row]], label: Row) -> bool:
    """Whether most cells have a line level with this line of the first, and it and most of those start anew."""
    votes = []
    for cell, (left, right) in zip(cells, pairwise(grid.xs), strict=True):
        for number, line in enumerate(cell):
            if abs(line.base - label.base) < _LEVEL_EMS * label.size:
                votes.append(number == 0 or _starts_anew(cell[number - 1], line, right - left))
    filled = sum(map(bool, cells))
    return len(votes) > max(1, filled / 2) and votes[0] and sum(votes) > len(votes) / 2


def _starts_anew(above: Row, line: Row, width: float) -> bool:
    """Whether a cell's line is not the rest of the line above: a gap parts them, or its first word had room there."""
    word = line.runs[0].pieces[0]
    taken = above.runs[-1].right - above.runs[0].left
    had_room = taken + word.right - word.left + _PADDING_EMS * line.size < width
    is_spaced = line.base - above.base > _PARAGRAPH_STEP_EMS * line.size
    return had_room or is_spaced or is_amount(line.runs[0].text)
