"""Joins the lines of print in an unruled table's body into its rows, since a cell may wrap."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from postil.layout.cells import has_figures, is_amount
from postil.layout.lines import Row, Run, join_lines
from postil.layout.tables.columns import Column, cut, place
from postil.layout.tables.model import Line
from postil.values.figures import CURRENCY_SIGN

_LOOSE_SIGN = re.compile(rf"(?:(?<={CURRENCY_SIGN})|(?<=\()) (?=[\d(—])|(?<=[\d)—]) (?=[)%])")
_OPEN_END = re.compile(r"(?:[,&-]|\b(?:and|of|to|for|the|in|from|on|by|or))$")
_WORDS_OF_PROSE = 5

# Steps from one baseline to the next.
_STAGGERED_EMS = 0.9
"""Lines that are closer are cells of one row, centred on each other."""
_WRAPPED_EMS = 1.5
_TIGHT_SHARE = 0.88
"""Of the step between rows, that between the lines of a cell."""
_MIN_STEPS = 3
_INDENTED_EMS = 0.5


@dataclass(frozen=True, slots=True)
class _Printed:
    """A line of print, with the runs that it has in each column."""

    row: Row
    cells: list[list[Run]]

    def line(self) -> Line:
        texts = [" ".join(run.text for run in cell) for cell in self.cells]
        return Line([_LOOSE_SIGN.sub("", text) for text in texts], [run for cell in self.cells for run in cell])


def lines_of(rows: Sequence[Row], columns: Sequence[Column]) -> list[Line]:
    printed = [_placed(row, columns) for row in rows]
    pitch = _pitch(rows)
    lines = [printed[0].line()]
    for upper, lower in pairwise(printed):
        above, line = lines[-1], lower.line()
        if _continues(above, line, upper, lower, pitch, columns):
            above.cells = [join_lines(pair) for pair in zip(above.cells, line.cells, strict=True)]
            above.runs += line.runs
        else:
            lines.append(line)
    return lines


def _placed(row: Row, columns: Sequence[Column]) -> _Printed:
    cells: list[list[Run]] = [[] for _ in columns]
    for run in row.runs:
        spans_columns = len(row.runs) > 1 and sum(column.overlap(run) > 0 for column in columns) > 1
        for part in cut(run, columns) if spans_columns else [run]:
            cells[place(part, columns)].append(part)
    return _Printed(row, cells)


def _pitch(rows: Sequence[Row]) -> float:
    """The least step from one row to the next, or 0 where nothing shows it."""
    steps = [row.base - above.base for above, row in pairwise(rows) if has_figures(above) and has_figures(row)]
    if len(steps) >= _MIN_STEPS:
        return min(steps)
    # Rows of text show by the steps that are wider than a cell's own.
    steps = [
        row.base - above.base for above, row in pairwise(rows) if row.base - above.base > _STAGGERED_EMS * row.size
    ]
    tightest = min(steps, default=0)
    return min((step for step in steps if tightest < _TIGHT_SHARE * step), default=0)


def _continues(
    above: Line, line: Line, upper: _Printed, lower: _Printed, pitch: float, columns: Sequence[Column]
) -> bool:
    """Whether `line` is the rest of the row `above`. `upper` and `lower` are their neighbouring lines of print."""
    step = lower.row.base - upper.row.base
    pairs = list(zip(above.cells, line.cells, strict=True))
    if step > _WRAPPED_EMS * lower.row.size or any(is_amount(old) and new for old, new in pairs[1:]):
        return False
    if step < _STAGGERED_EMS * lower.row.size:
        return True
    if not line.cells[0]:
        # Figures may stand level with the last line of a wrapped description.
        return any(old and new for old, new in pairs) or not any(map(is_amount, line.cells))
    if above.cells[0].endswith(":"):
        return False
    is_tight = step < _TIGHT_SHARE * pitch
    if not any(above.cells[1:]) or not any(line.cells[1:]):
        is_mid_sentence = line.cells[0][0].islower() or bool(_OPEN_END.search(above.cells[0]))
        return is_mid_sentence or (is_tight and _is_same_label(above, upper.row, lower.row, columns[0]))
    wraps = list(map(_had_no_room, upper.cells, lower.cells, columns))
    if any(is_full and _is_one_sentence(old, new) for is_full, (old, new) in zip(wraps, pairs, strict=True)):
        return True
    return is_tight and all(wraps) and any(len(cell.split()) >= _WORDS_OF_PROSE for cell in above.cells)


def _is_one_sentence(old: str, new: str) -> bool:
    """Where a column's cells begin in lower case, as definitions do, a lower-case line shows nothing."""
    return " " in old and not old[0].islower() and new[:1].islower()


def _is_same_label(above: Line, upper: Row, lower: Row, labels: Column) -> bool:
    """Items are indented under their group's name. So is the rest of a label, but that had no room above."""
    before, after = upper.runs[0], lower.runs[0]
    if before.bold != after.bold or after.left < above.runs[0].left - 1:
        return False
    is_indented = after.left > before.left + _INDENTED_EMS * after.size
    return not is_indented or _had_no_room([before], [after], labels)


def _had_no_room(upper: list[Run], lower: list[Run], column: Column) -> bool:
    """Whether a cell's first word in the lower line would not have fitted into the upper one."""
    if not upper or not lower:
        return True
    word = lower[0].pieces[0]
    return upper[-1].right + word.right - word.left + word.size >= column.right
