"""The columns of a table that has no lines between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from postil.layout.cells import has_figures
from postil.layout.lines import Row, Run, runs_in

INDENT_EMS = 4
"""How far in a label may begin."""
_NEAR_EMS = 2
_WIDE_SPACE_EMS = 0.45
_FLUSH_EMS = 0.15


@dataclass(slots=True)
class Column:
    left: float
    right: float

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
    return _without_strays(_gathered(parted), parted, head)


def place(run: Run, columns: Sequence[Column]) -> int:
    """The column that a run belongs to."""
    if columns[0].overlap(run) > 0 and run.left < columns[0].left + INDENT_EMS * run.size:
        return 0
    return max(range(len(columns)), key=lambda index: columns[index].overlap(run))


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
                columns.append(Column(run.left, run.right))
            elif len(under) == 1 and under[0] not in taken and (may_widen or run is row.runs[0]):
                columns[under[0]].widen(run.left, run.right)
            taken.update(under)
    return sorted(columns, key=attrgetter("left"))


def _without_strays(columns: list[Column], rows: Sequence[Row], head: Sequence[Row]) -> list[Column]:
    """Joins neighbours that no row fills both of, as where dashes are centred and figures are set to the right."""
    named = {place(run, columns) for run in runs_in(head)}
    kept = columns[:1]
    left_rows = _rows_in(columns[0], rows)
    for index, column in enumerate(columns[1:], 1):
        right_rows = _rows_in(column, rows)
        are_apart = bool(left_rows & right_rows)
        is_near = column.left - kept[-1].right < _NEAR_EMS * rows[0].size
        lacks_name = bool(head) and not {index - 1, index} <= named
        is_beside_labels = len(kept) == 1
        if not are_apart and (is_near or (lacks_name and not is_beside_labels)):
            kept[-1] = Column(kept[-1].left, column.right)
            left_rows |= right_rows
        else:
            kept.append(column)
            left_rows = right_rows
    return kept


def _rows_in(column: Column, rows: Sequence[Row]) -> set[int]:
    return {number for number, row in enumerate(rows) if any(column.overlap(run) > 0 for run in row.runs)}
