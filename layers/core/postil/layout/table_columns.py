"""The columns of a table that has no lines between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from postil.layout.cells import has_figures, is_amount
from postil.layout.lines import Row, Run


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


def line_up(rows: Sequence[Row]) -> bool:
    """Whether these rows are a table's."""
    full = [row for row in rows if len(row.runs) > 1]
    if len(full) < 2:
        return False
    figures = list(filter(has_figures, full))
    columns, misfits = _gather(full)
    columns = _without_strays(columns, full, [])
    cells = [run for row in full for run in row.runs]
    gaps = sorted((run.left - before.right) / run.size for row in full for before, run in pairwise(row.runs))
    is_wide = gaps[len(gaps) // 2] > 1.8
    is_worded = sum(len(run.text) > 2 or run.text.isdigit() for run in cells) > len(cells) / 3
    if len(figures) >= 2:
        is_enough = is_wide or len(full) > 2
    else:
        is_enough = len(full) >= (4 if not is_wide else 2 if figures or len(columns) > 2 else 3)
    fits = misfits <= (0.35 if figures else 0.15) * len(cells) and len(cells) > 0.3 * len(columns) * len(full)
    return len(columns) > 1 and is_enough and is_worded and fits


def find(head: Sequence[Row], body: Sequence[Row]) -> list[Column]:
    """The body alone gives the columns, because a header may be centred over figures or span several."""
    full = [row for row in body if len(row.runs) > 1]
    if not any(map(has_figures, full)):
        full = [row for row in (*head, *body) if len(row.runs) > 1]
    columns = _without_strays(_gather(full)[0], full, head)
    for row in head[-1:] if columns else []:
        # A column may have a header and nothing under it.
        for run in row.runs:
            nearest = columns[place(run, columns)]
            is_taken = any(other is not run and nearest.overlap(other) > 0 for other in row.runs)
            if is_taken and all(column.overlap(run) <= 0 for column in columns):
                columns = sorted([*columns, Column(run.left, run.right)], key=lambda column: column.left)
    return columns


def place(run: Run, columns: Sequence[Column]) -> int:
    """Figures are set to the right, so most of the blank before them is their column's."""
    if columns[0].overlap(run) > 0 and run.left < columns[0].left + 4 * run.size:
        return 0
    best = max(range(len(columns)), key=lambda index: columns[index].overlap(run))
    if columns[best].overlap(run) <= 0 and best + 1 < len(columns) and run.left >= columns[best].right:
        following = columns[best + 1]
        if following.has_figures and run.middle - columns[best].right > 0.3 * (following.left - columns[best].right):
            return best + 1
    return best


def _gather(rows: Sequence[Row]) -> tuple[list[Column], int]:
    """The columns from left to right, and the number of cells that fit none."""
    with_figures = {id(row) for row in rows if has_figures(row)}
    columns: list[Column] = []
    misfits = 0
    # Rows of figures go first: their cells are narrow, whereas others may span columns.
    for row in sorted(rows, key=lambda row: (id(row) not in with_figures, -len(row.runs))):
        taken: list[Column] = []
        for run in row.runs:
            under = [column for column in columns if column.left < run.right and run.left < column.right]
            if not under:
                columns.append(Column(run.left, run.right, is_amount(run.text)))
            elif len(under) > 1 or any(under[0] is column for column in taken):
                misfits += 1
            elif id(row) in with_figures or len(with_figures) < 2 or run is row.runs[0]:
                under[0].widen(run.left, run.right)
            taken += under
    return sorted(columns, key=lambda column: column.left), misfits


def _without_strays(columns: list[Column], rows: Sequence[Row], head: Sequence[Row]) -> list[Column]:
    """Joins neighbours that no row fills both of, as where dashes are centred and figures are set to the right."""
    users = [{id(row) for row in rows if any(column.overlap(run) > 0 for run in row.runs)} for column in columns]
    figures = {id(row) for row in rows if has_figures(row)}
    headed = [{place(run, columns) for run in row.runs} for row in head] if columns else []
    kept, last_users = columns[:1], users[0] if users else set()
    for index, column in enumerate(columns[1:], 1):
        is_near = column.left - kept[-1].right < 2 * rows[0].size
        is_bare = bool(figures) and not (last_users & figures and users[index] & figures)
        names = [{index - 1, index} & places for places in headed]
        shares_header = bool(head) and len(set().union(*names)) < 2
        are_named_apart = any(len(each) == 2 for each in names)
        is_stray = is_near or ((is_bare or shares_header) and len(kept) > 1)
        if is_stray and not are_named_apart and not last_users & users[index]:
            kept[-1] = Column(kept[-1].left, column.right, kept[-1].has_figures or column.has_figures)
            last_users = last_users | users[index]
        else:
            kept.append(column)
            last_users = users[index]
    return kept
