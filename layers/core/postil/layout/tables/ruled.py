"""Finds the tables whose cells are drawn with lines."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from postil.layout.cells import has_figures, is_amount
from postil.layout.lines import Piece, Row, Rule, rows_of, runs_of, without
from postil.layout.tables import detection, drawn_lines, ruled_rows, unwalled
from postil.layout.tables.drawn_lines import Frame
from postil.layout.tables.grid import Grid
from postil.layout.tables.model import Line, Table

_SAME_EDGE = 4
_HEADER_FRAME_GAP = 8
"""How far above its rows a header may stand in a frame of its own."""
_HEADER_ABOVE_EMS = 1.5
_MIN_STACK = 3
"""So many figures, one below the other in a cell, are rows."""
_MAX_UNPARTED_SHARE = 0.125
"""Of the lines of text in a frame, those that may hold a figure beside other text in one cell."""
_MAX_STACKED_SHARE = 0.25


def take_tables(pieces: list[Piece], rules: Sequence[Rule]) -> tuple[list[Table], list[Piece]]:
    """The ruled tables, and the pieces outside them."""
    tables: list[Table] = []
    if len(rules) > drawn_lines.MAX_RULES:
        return tables, pieces
    drawn = _with_header_frames(list(drawn_lines.frames(rules)), pieces)
    for frame in [*drawn, *unwalled.frames(rules, pieces)]:
        for table in list(_tables_in(frame, pieces, rules)):
            tables.append(table)
            pieces = without(pieces, [run for line in table.lines for run in line.runs])
    return tables, pieces


def _tables_in(frame: Frame, pieces: list[Piece], rules: Sequence[Rule]) -> Iterator[Table]:
    grid = Grid(frame, pieces)
    if not grid.cells or _is_partly_ruled(grid):
        return
    for rows in ruled_rows.of_each_table(grid):
        table = ruled_rows.table_of(grid, rows)
        if not table.header_count:
            _take_header_above(table, grid.ys[rows[0]], pieces)
        if detection.is_table(table, rules):
            yield table


def _with_header_frames(frames: list[Frame], pieces: list[Piece]) -> list[Frame]:
    """Joins a frame without figures to the frame of the same width that begins just below it."""
    kept: list[Frame] = []
    for frame in sorted(frames, key=attrgetter("top")):
        if kept and _heads(kept[-1], frame, pieces):
            kept[-1] = Frame(kept[-1].across + frame.across, kept[-1].down + frame.down)
        else:
            kept.append(frame)
    return kept


def _heads(upper: Frame, lower: Frame, pieces: list[Piece]) -> bool:
    left, top, right, bottom = upper.left, upper.top, upper.right, upper.bottom
    is_as_wide = abs(left - lower.left) < _SAME_EDGE and abs(right - lower.right) < _SAME_EDGE
    if not is_as_wide or not 0 < lower.top - bottom < _HEADER_FRAME_GAP:
        return False
    inside = [piece for piece in pieces if top < piece.base < bottom and left < piece.left < right]
    return not any(is_amount(run.text) for run in runs_of(inside))


def _is_partly_ruled(grid: Grid) -> bool:
    """Whether the cells hold further columns or rows of figures, which their alignment shows better."""
    lines = [line for cell in grid.cells.values() for line in cell]
    unparted = sum(map(has_figures, lines))
    stacked = sum(len(cell) for cell in grid.cells.values() if _is_stack(cell))
    return unparted > max(1, _MAX_UNPARTED_SHARE * len(lines)) or stacked >= _MAX_STACKED_SHARE * len(lines)


def _is_stack(cell: list[Row]) -> bool:
    return len(cell) >= _MIN_STACK and all(is_amount(line.runs[-1].text) for line in cell)


def _take_header_above(table: Table, top: float, pieces: list[Piece]) -> None:
    """A header may stand above the frame, with each of its names over one column."""
    above = [
        piece for piece in _in_width(pieces, table.edges) if 0 <= top - piece.base < _HEADER_ABOVE_EMS * piece.size
    ]
    runs = rows_of(runs_of(above))[-1].runs if above else []
    names = [""] * table.width
    for run in runs:
        column = table.column_at(run.left + drawn_lines.SLACK)
        if names[column] or column != table.column_at(run.right - drawn_lines.SLACK):
            return
        names[column] = run.text
    if len(runs) > 1:
        table.lines.insert(0, Line(names, runs))
        table.header_count = 1


def _in_width(pieces: list[Piece], edges: list[float]) -> list[Piece]:
    return [piece for piece in pieces if edges[0] - drawn_lines.SLACK < piece.left < edges[-1]]
