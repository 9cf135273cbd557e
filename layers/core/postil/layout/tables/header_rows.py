"""Tells which lines of an unruled table are its header, and where the header of another table begins."""

import re
from collections.abc import Sequence
from itertools import pairwise

from postil.layout.cells import has_figures, is_amount
from postil.layout.lines import Row, Rule, Run, runs_in
from postil.layout.tables.columns import INDENT_EMS
from postil.layout.tables.drawn_lines import is_ruled_between

MAX_LINES = 12
_MAX_BOLD_LINES = 3
_MAX_PLAIN_LABELLED_LINES = 2
"""More lines with a plain label above the first figures are rows of text."""
_UNRULED_ROWS = 4
"""So many rows without a line between them show that a table does not rule its rows."""
_NO_FIGURE = re.compile(r"(?i)n[./]?[am]\.?|nil|none|\W+|\(?[a-z]\)?")
"""What stands in place of a figure."""
_MEASURED = re.compile("[,.$€£]")
_WRAPPED_EMS = 1.5
_NEAR_EMS = 2


def count(rows: list[Row], rules: Sequence[Rule]) -> int:
    """The lines before the first figures, less the labels that lead up to those. Without figures, the bold lines."""
    margin = min(row.runs[0].left for row in rows) + INDENT_EMS * rows[0].size
    for index, row in enumerate(rows[:MAX_LINES]):
        if has_figures(row) and not _names_columns(rows, index, rules):
            head = _without_labels(rows[:index], row, margin, rules)
            labels = [line.runs[0] for line in head if len(line.runs) > 1 and line.runs[0].left < margin]
            if sum(not label.bold for label in labels) <= _MAX_PLAIN_LABELLED_LINES:
                return len(head)
            break
    for index, row in enumerate(rows[: _MAX_BOLD_LINES + 1]):
        if not _is_bold(row):
            return max(index, 1)
    return 1


def _is_bold(row: Row) -> bool:
    return all(run.bold for run in row.runs)


def _without_labels(head: list[Row], figures: Row, margin: float, rules: Sequence[Rule]) -> list[Row]:
    figure = next(run for run in figures.runs[1:] if is_amount(run.text))
    while head and head[-1].runs[0].left < margin:
        last = head[-1]
        is_under_rule = len(head) > 1 and is_ruled_between(rules, head[-2], last, figure.middle)
        ends_before_figures = last.runs[-1].right < figure.left - _NEAR_EMS * figures.size
        if len(last.runs) > 1 and not (is_under_rule and ends_before_figures):
            break
        head = head[:-1]
    return head


def _names_columns(rows: list[Row], index: int, rules: Sequence[Rule]) -> bool:
    """Whether a row of figures names the columns, as "30", "60" and "90" can."""
    row, below = rows[index], rows[index + 1 :]
    if not below:
        return False
    labels = [later.runs[0] for later in below if has_figures(later)]
    has_no_label = bool(labels) and all(row.runs[0].left > label.right for label in labels)
    if has_no_label and not any(_MEASURED.search(run.text) for run in row.runs):
        return True
    if index == 0:
        return _is_bold(row) and not _is_bold(below[0])
    return _is_above_header_rule(rows[index - 1], row, below, rules)


def _is_above_header_rule(above: Row, row: Row, below: list[Row], rules: Sequence[Rule]) -> bool:
    """Whether it goes on from the line above, and the one rule that crosses the table lies below it."""
    if len(above.runs) == 1 or row.base - above.base >= _WRAPPED_EMS * row.size or len(below) < _UNRULED_ROWS:
        return False
    left, right = row.runs[0].middle, row.runs[-1].middle
    neighbours = [(above, row), *pairwise(below[:_UNRULED_ROWS])]
    if any(is_ruled_between(rules, upper, lower, right) for upper, lower in neighbours):
        return False
    return all(is_ruled_between(rules, row, below[0], x) for x in (left, right))


def of_next_table(rows: list[Row], first: int, index: int, rules: Sequence[Rule]) -> int | None:
    """If the lines from `index` to the next figures head a new table, the first of them. This one began at `first`."""
    ahead = range(index, min(index + MAX_LINES, len(rows)))
    end = next((at for at in ahead if has_figures(rows[at])), index)
    if end == index:
        return None
    figures = [run for row in rows[first : end + 1] for run in row.runs[1:] if is_amount(run.text)]
    names = {at: found for at in range(index, end) if (found := _names_over(rows[at], figures))}
    own_figures = next(at for at in range(first, index) if has_figures(rows[at]))
    # The lines just above the table may yet turn out to be part of its header.
    known = {run.text for run in runs_in(rows[max(first - 2, 0) : own_figures])}
    if not any(len(found) > 1 or _repeats(rows[at], known) for at, found in names.items()):
        return None
    top, bottom = min(names), max(names)
    runs = [run for found in names.values() for run in found]
    if sum(run.text in known for run in runs) > len(runs) / 2:
        return top
    is_underlined = is_ruled_between(rules, rows[bottom], rows[bottom + 1], runs[-1].middle)
    return top if is_underlined or all(run.bold for run in runs) else None


def _repeats(row: Row, known: set[str]) -> bool:
    return len(row.runs) > 1 and all(run.text in known for run in row.runs)


def _names_over(row: Row, figures: list[Run]) -> list[Run]:
    names = []
    for run in row.runs:
        is_over = any(run.left - run.size < figure.right and figure.left < run.right + run.size for figure in figures)
        if is_over and not _NO_FIGURE.fullmatch(run.text):
            names.append(run)
    return names
