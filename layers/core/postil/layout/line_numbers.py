"""Numbers that count up in a margin beside running text, as in transcripts, bills and manuscripts."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from postil.layout.cells import is_amount
from postil.layout.lines import Piece, Row, Run, pieces_in, rows_of, runs_in, without

_LEFTMOST, _RIGHTMOST = 0, -1
_MAX_DIGITS = 4
_MAX_MISALIGNMENT_EMS = 1.2
_MIN_STEPS = {1: 3, 5: 2}
"""Every line is numbered, or every fifth. For each, how many such steps make a count."""
_MIN_REGULAR_SHARE = 0.8
_MAX_TABLE_ROW_SHARE = 0.2
_MIN_FULL_LINE_EMS = 14
_MIN_RUN_ON_SHARE = 0.2
_FEW_NUMBERS = 5
_MIN_RUN_ON_SHARE_OF_FEW = 0.6
_MIN_NUMBERED_BLANKS = 3
"""No list numbers its empty lines, so with this many, two lines that run on are enough."""


def find(rows: Sequence[Row]) -> list[Run]:
    numbers = [*_in_margin(rows, _LEFTMOST), *_in_margin(rows, _RIGHTMOST)]
    return [Run([number]) for number in numbers]


def removed_from(column: list[Row]) -> list[Row]:
    """Numbers in a gutter are at an edge only once the page is cut into its columns."""
    numbers = {id(number) for number in pieces_in(find(column))}
    if not numbers:
        return column
    return rows_of(run for run in runs_in(column) if len(run.pieces) > 1 or id(run.pieces[0]) not in numbers)


def _in_margin(rows: Sequence[Row], side: int) -> list[Piece]:
    numbers = [piece for row in rows if _is_number(piece := row.runs[side].pieces[side])]
    if not numbers:
        return []
    edge = median(number.right for number in numbers)
    numbers = [number for number in numbers if abs(number.right - edge) < _MAX_MISALIGNMENT_EMS * number.size]
    steps = [int(after.text) - int(before.text) for before, after in pairwise(numbers)]
    step = max(_MIN_STEPS, key=steps.count)
    if steps.count(step) < max(_MIN_REGULAR_SHARE * len(steps), _MIN_STEPS[step]):
        return []
    beside = [row for row in rows if numbers[0].base - 1 <= row.base <= numbers[-1].base + 1]
    return numbers if _are_numbered_lines(beside, numbers, step) else []


def _is_number(piece: Piece) -> bool:
    return piece.text.isascii() and piece.text.isdigit() and len(piece.text) <= _MAX_DIGITS


def _are_numbered_lines(rows: Sequence[Row], numbers: Sequence[Piece], step: int) -> bool:
    """Sentences run on past a line's number, whereas a list's item or a table's row begins at its number."""
    margin = Run(numbers)
    rests = [without(pieces_in(row.runs), [margin]) for row in rows]
    lines = [Run(rest) for rest in rests if rest]
    if any(line.left < margin.right and margin.left < line.right for line in lines):
        return False
    if sum(map(_is_table_row, rows)) > _MAX_TABLE_ROW_SHARE * len(rows):
        return False
    running_on = [line for above, line in pairwise(lines) if _runs_on(above, line)]
    if step > 1:
        has_lines_between = len(lines) >= _MIN_REGULAR_SHARE * step * (len(numbers) - 1)
        return has_lines_between and len(running_on) > _MIN_RUN_ON_SHARE * len(lines)
    if len(rows) - len(lines) >= _MIN_NUMBERED_BLANKS:
        return len(running_on) > 1
    numbered = {round(number.base) for number in numbers}
    share = _MIN_RUN_ON_SHARE if len(numbers) > _FEW_NUMBERS else _MIN_RUN_ON_SHARE_OF_FEW
    return sum(round(line.base) in numbered for line in running_on) > share * len(numbers)


def _is_table_row(row: Row) -> bool:
    """It has a number, a label and a figure at least."""
    return len(row.runs) > 2 and is_amount(row.runs[-1].text)


def _runs_on(above: Run, line: Run) -> bool:
    is_full = above.width > _MIN_FULL_LINE_EMS * above.size
    return is_full and line.text[:1].islower() and not above.text.endswith((".", ";"))
