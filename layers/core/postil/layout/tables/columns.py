"""The columns of a table that has no lines between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from postil.layout.cells import has_figures, is_amount
from postil.layout.lines import Row, Run

INDENT_EMS = 4
"""How far in a label may begin."""
_NEAR_EMS = 2
_BLANK_BEFORE_FIGURES = 0.7
"""Figures are set to the right, so this share of the blank before them is their column's."""
_WIDE_SPACE_EMS = 0.45
_FLUSH_EMS = 0.15


@dataclass(slots=True)
class Column:
    left: float
    right: float
    has_figures: bool = False

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def overlap(self, run: Run) -> float:
        """Negative for a run that stands apart: the distance between them."""
        return min(self.right, run.right) - max(self.left, run.left)

    def widen(self, left: float, right: float) -> None:
        self.left, self.right = min(self.left, left), max(self.right, right)


def find(head: Sequence[Row], body: Sequence[Row]) -> list[Column]:
    """A body of figures alone gives the columns, because a header may be centred over figures or span several."""
    rows = body if any(map(has_figures, body)) else [*head, *body]
    parted = [row for row in rows if len(row.runs) > 1]
    if not parted:
        return []
    columns = _without_strays(_gathered(parted), parted, head)
    return _with_blank_columns(columns, head[-1].runs) if head else columns


def place(run: Run, columns: Sequence[Column]) -> int:
    """The column that a run belongs to."""
    if columns[0].overlap(run) > 0 and run.left < columns[0].left + INDENT_EMS * run.size:
        return 0
    best = max(range(len(columns)), key=lambda index: columns[index].overlap(run))
    if best + 1 < len(columns) and run.left >= columns[best].right and columns[best + 1].has_figures:
        blank = columns[best + 1].left - columns[best].right
        if run.middle > columns[best + 1].left - _BLANK_BEFORE_FIGURES * blank:
            return best + 1
    return best


def cut(run: Run, columns: Sequence[Column]) -> list[Run]:
    """Cuts apart the cells of neighbouring columns that stand so close as to look like one."""
    if len(run.pieces) == 1:
        return [run]
    # One word may begin level with a column by chance, and several do not.
    starts = [piece for piece in run.pieces[1:] if _is_flush(piece.left, [each.left for each in columns], run.size)]
    rights = [column.right for column in columns[1:]]
    groups = [[run.pieces[0]]]
    for before, piece in pairwise(run.pieces):
        gap = (piece.left - before.right) / run.size
        begins_column = len(starts) > 1 and piece in starts
        ends_column = _is_flush(before.right, rights, run.size) and _is_flush(run.right, rights, run.size)
        if gap > (_FLUSH_EMS if begins_column or ends_column else _WIDE_SPACE_EMS):
            groups.append([])
        groups[-1].append(piece)
    parts = [Run(group) for group in groups]
    places = {place(part, columns) for part in parts}
    return parts if len(places) == len(parts) > 1 else [run]


def _is_flush(x: float, edges: list[float], size: float) -> bool:
    return any(abs(edge - x) < _FLUSH_EMS * size for edge in edges)


def _gathered(rows: Sequence[Row]) -> list[Column]:
    """Each cell begins a column or widens one, unless it spans several."""
    # Rows of figures go first: their cells are narrow, whereas others may span columns.
    ordered = sorted(rows, key=lambda row: (not has_figures(row), -len(row.runs)))
    is_of_figures = sum(map(has_figures, rows)) > 1
    columns: list[Column] = []
    for row in ordered:
        may_widen = not is_of_figures or has_figures(row)
        taken: set[int] = set()
        for run in row.runs:
            under = [index for index, column in enumerate(columns) if column.overlap(run) > 0]
            if not under:
                columns.append(Column(run.left, run.right, is_amount(run.text)))
            elif len(under) == 1 and under[0] not in taken and (may_widen or run is row.runs[0]):
                columns[under[0]].widen(run.left, run.right)
            taken.update(under)
    return sorted(columns, key=attrgetter("left"))


def _without_strays(columns: list[Column], rows: Sequence[Row], head: Sequence[Row]) -> list[Column]:
    """Joins neighbours that no row fills both of, as where dashes are centred and figures are set to the right."""
    figure_rows = {number for number, row in enumerate(rows) if has_figures(row)}
    named = [{place(run, columns) for run in row.runs} for row in head]
    named_at_all = set[int]().union(*named)
    kept = columns[:1]
    left_rows = _rows_in(columns[0], rows)
    for index, column in enumerate(columns[1:], 1):
        right_rows = _rows_in(column, rows)
        pair = {index - 1, index}
        are_apart = bool(left_rows & right_rows) or any(pair <= places for places in named)
        is_near = column.left - kept[-1].right < _NEAR_EMS * rows[0].size
        lacks_figures = bool(figure_rows) and not (left_rows & figure_rows and right_rows & figure_rows)
        lacks_name = bool(head) and not pair <= named_at_all
        is_beside_labels = len(kept) == 1
        if not are_apart and (is_near or (not is_beside_labels and (lacks_figures or lacks_name))):
            kept[-1] = Column(kept[-1].left, column.right, kept[-1].has_figures or column.has_figures)
            left_rows |= right_rows
        else:
            kept.append(column)
            left_rows = right_rows
    return kept


def _rows_in(column: Column, rows: Sequence[Row]) -> set[int]:
    return {number for number, row in enumerate(rows) if any(column.overlap(run) > 0 for run in row.runs)}


def _with_blank_columns(columns: list[Column], names: list[Run]) -> list[Column]:
    """A column may have a name and nothing under it."""
    for name in names:
        nearest = columns[place(name, columns)]
        is_taken = any(nearest.overlap(other) > 0 for other in names if other is not name)
        if is_taken and all(column.overlap(name) <= 0 for column in columns):
            columns = sorted([*columns, Column(name.left, name.right)], key=attrgetter("left"))
    return columns
