"""Decides whether what was read as a table is one, or is a chart, a formula, a list or justified prose."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from statistics import median

from postil.layout.cells import is_amount
from postil.layout.lines import Rule, Run, rows_of
from postil.layout.signs import Signs, Weights
from postil.layout.tables.model import Table
from postil.values.numbers import number_in

WEIGHTS = Weights(
    prior=-7.25,
    of_sign={
        "drawn": 4.5,
        "ruled_header": 2.0,
        "bold_header": 1.5,
        "rows": 4.0,
        "three_columns": 0.5,
        "figures": 2.0,
        "filled": 3.0,
        "aligned": 3.0,
        "narrow_gutters": -2.0,
        "crowded_cells": -6.0,
        "staggered": -4.0,
        "mixed_sizes": -3.0,
        "scraps": -3.0,
        "loose_words": -3.0,
        "running_text": -3.0,
        "formulas": -8.0,
        "axis": -8.0,
        "numbered_prose": -8.0,
        "prose_across": -10.0,
    },
)

_ENOUGH_ROWS = 5
"""More rows make a table no likelier."""
_FLUSH_EMS = 0.3
_HANGING_SIGNS_EMS = {")": 0.33, "%": 0.9}
_NEAR_ROWS = 2
_NARROW_GUTTER_EMS = 1.8
_STAGGERED_EMS = 0.9
_OTHER_SIZE = 0.2
"""As a share of the usual size."""
_PROSE_EMS = 20
"""The width of a line of running text."""
_MIN_PROSE_SPACES = 3
_MIN_TICKS = 4
_FORMULA = re.compile(r"[=∂∑∏∫√≈∈∇⎛-⎭]|[a-zα-ω)] ?[−+] ?[a-zα-ω(]\b")
_WORD = re.compile(r"[^\W\d]{3}|\d|[^\x00-\u2e7f]")
_LOOSE_WORD = re.compile(r"[a-z][a-z’'-]+[,.;]?")
"""A narrow column of justified text falls apart into these."""
_CLAUSE_NUMBER = re.compile(r"(?:\(?(?:\d{1,3}|[a-zA-Z]|[ivxIVX]{1,5})\b[.) ]*)+|\W")


def is_table(table: Table, rules: Sequence[Rule]) -> bool:
    """Also notes on the table how certain that is."""
    if sum(_filled(line.cells) > 1 for line in table.lines) < 1 or len(table.lines) < 2:
        return False
    table.certainty = WEIGHTS.score(signs_of(table, rules))
    return table.certainty > 0


def signs_of(table: Table, rules: Sequence[Rule]) -> Signs:
    runs = [run for line in table.lines for run in line.runs]
    texts = [cell for line in table.lines for cell in line.cells if cell]
    parted = [line for line in table.lines if _filled(line.cells) > 1]
    used = sum(any(line.cells[column] for line in table.lines) for column in range(table.width))
    # A drawn row counts although its cells are blank, as on a form.
    row_count = len(table.lines if table.is_drawn else parted)
    size = median(run.size for run in runs)
    return {
        "drawn": table.is_drawn,
        "ruled_header": _has_ruled_header(table, rules),
        "bold_header": _has_bold_header(table),
        "rows": (min(row_count, _ENOUGH_ROWS) - 1) / (_ENOUGH_ROWS - 1),
        "three_columns": used > 2,
        "figures": share([any(map(is_amount, line.cells[1:])) for line in table.body]),
        "filled": sum(_filled(line.cells) for line in parted) / (len(parted) * used),
        "aligned": _aligned_share(table),
        "narrow_gutters": not table.is_drawn and _usual_gutter(runs) < _NARROW_GUTTER_EMS * size,
        "crowded_cells": _crowded_share(table),
        "staggered": 0 if table.is_drawn else _staggered_share(runs),
        "mixed_sizes": share([abs(run.size - size) > _OTHER_SIZE * size for run in runs]),
        "scraps": share([not _WORD.search(text) and not is_amount(text) for text in texts]),
        "loose_words": share([bool(_LOOSE_WORD.fullmatch(text)) for text in texts]),
        "running_text": 0 if table.is_drawn else share([_is_running_text(line.cells) for line in table.lines]),
        "formulas": 0 if table.is_drawn else share([bool(_FORMULA.search(text)) for text in texts]),
        "axis": _axis_share(table),
        "numbered_prose": 0 if table.is_drawn else _numbered_prose_share(table),
        "prose_across": 0 if table.is_drawn else _prose_across_share(table, runs),
    }


def share(answers: Sequence[bool]) -> float:
    return sum(answers) / len(answers) if answers else 0


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _has_ruled_header(table: Table, rules: Sequence[Rule]) -> bool:
    if not table.head or not table.body:
        return False
    names, below = table.head[-1].runs, table.body[0].runs[0]
    level = [rule for rule in rules if rule.horizontal and names[0].base < rule.at < below.base]
    return all(any(rule.start < name.middle < rule.end for rule in level) for name in names[-2:])


def _has_bold_header(table: Table) -> bool:
    is_bold = [all(run.bold for run in line.runs) for line in table.lines]
    return is_bold[0] and not all(is_bold)


def _aligned_share(table: Table) -> float:
    """Of the cells beside the labels, those that line up with one a little above or below. A chart's labels do not."""
    columns: list[list[Run]] = [[] for _ in range(table.width)]
    for line in table.lines:
        firsts = {table.column_at(run.middle): run for run in reversed(line.runs)}
        for column, run in firsts.items():
            columns[column].append(run)
    answers = []
    for runs in filter(None, columns[1:]):
        for number, run in enumerate(runs):
            near = runs[max(number - _NEAR_ROWS, 0) : number + _NEAR_ROWS + 1]
            answers.append(any(_are_flush(run, other) for other in near if other is not run))
    return share(answers)


def _are_flush(one: Run, other: Run) -> bool:
    offsets = (one.left - other.left, one.middle - other.middle, one.right - other.right, _right(one) - _right(other))
    return min(map(abs, offsets)) < _FLUSH_EMS * one.size


def _right(run: Run) -> float:
    """Accounts let a closing bracket and a per cent sign hang out of the column."""
    return run.right - _HANGING_SIGNS_EMS.get(run.text[-1:], 0) * run.size


def _crowded_share(table: Table) -> float:
    """Of the gaps between the runs of a line, those that do not part two columns, or have a run across a border."""
    answers = []
    for line in table.body:
        for row in rows_of(line.runs):
            for before, run in pairwise(row.runs):
                ends_in = table.column_at(before.right - before.size / 2)
                begins_in = table.column_at(run.left + run.size / 2)
                is_across = not table.is_drawn and begins_in < table.column_at(run.right - run.size / 2)
                answers.append(is_across or ends_in >= begins_in)
    return share(answers)


def _usual_gutter(runs: list[Run]) -> float:
    gaps = [run.left - before.right for row in rows_of(runs) for before, run in pairwise(row.runs)]
    return median(gaps) if gaps else 0


def _staggered_share(runs: list[Run]) -> float:
    """Of the lines of print, those that overlap the line above, as a fraction's parts and a chart's labels do."""
    return share([row.base - above.base < _STAGGERED_EMS * row.size for above, row in pairwise(rows_of(runs))])


def _axis_share(table: Table) -> float:
    """Of the figures, those that rise in equal steps up the first or last column, or along the last row."""
    left = [line.cells[0] for line in reversed(table.lines)]
    right = [line.cells[-1] for line in reversed(table.lines)]
    ticks = sum(map(_tick_count, (left, right, table.lines[-1].cells)))
    if not ticks:
        return 0
    return min(1, ticks / sum(len(_values(line.cells)) for line in table.lines))


def _values(cells: list[str]) -> list[Decimal]:
    numbers = [number_in(word) for cell in cells for word in cell.split() if is_amount(word)]
    return [number.value for number in numbers if number]


def _tick_count(cells: list[str]) -> int:
    values = _values(cells)
    steps = Counter(after - before for before, after in pairwise(values))
    for step, count in steps.most_common(1):
        # An axis shows sooner if it begins at zero.
        if step > 0 and count + 1 >= (_MIN_TICKS if values[0] else 2):
            return count + 1
    return 0


def _is_prose(run: Run) -> bool:
    return run.right - run.left > _PROSE_EMS * run.size


def _is_running_text(cells: list[str]) -> bool:
    """Whether each cell takes up a sentence, as in two columns of a page."""
    return all(cell[:1].islower() and cell.count(" ") >= _MIN_PROSE_SPACES for cell in cells)


def _prose_across_share(table: Table, runs: list[Run]) -> float:
    """Of the lines of print, those with running text across a border, as where justified words line up by chance."""
    answers = []
    for row in rows_of(runs):
        prose = filter(_is_prose, row.runs)
        answers.append(
            any(table.column_at(run.left + run.size) < table.column_at(run.right - run.size) for run in prose)
        )
    return share(answers)


def _numbered_prose_share(table: Table) -> float:
    """Of the rows, those that are a clause: running text, with a number or nothing before it. A title counts half."""
    if not any(_CLAUSE_NUMBER.fullmatch(line.cells[0]) for line in table.lines):
        return 0
    clauses = 0.0
    for line in table.lines:
        label, *others = line.cells
        if (label and not _CLAUSE_NUMBER.fullmatch(label)) or any(map(is_amount, others)):
            continue
        if any(map(_is_prose, line.runs)):
            clauses += 1
        elif _filled(others) == 1:
            clauses += 0.5
    return clauses / len(table.lines)
