"""Where an unruled table begins and ends, among the lines of a column of text."""

import re
from collections.abc import Sequence
from itertools import pairwise

from postil.layout.cells import has_figures, is_amount
from postil.layout.lines import Placed, Row, Rule, Run, runs_in
from postil.layout.tables import columns, header_rows
from postil.layout.tables.columns import Column

_CAPTION = re.compile(r"(?i)(?:table|tabelle|tableau|tabla|таблица) [A-Z]?\d[\d.-]*[.:] \w")

# Steps from one baseline to the next.
_WRAPPED_EMS = 1.45
_SET_OFF_EMS = 2.2
_FAR_HEADER_EMS = 3.2
_TABLE_END_EMS = 3.6

_LARGER_TYPE = 1.25
_MAX_LONE_LABELS = 4
"""Lines of the first column alone that may follow each other inside a table."""
_MAX_LABELS_UNDER_HEADER = 3
_NEAR_EMS = 2
_HEADER_OVERHANG_EMS = 6
"""How far to the left of its figures a header may begin."""
_MAX_SPACE_EMS = 1.3
"""A typescript is justified by doubling its spaces, which makes them 1.2 ems wide."""


def is_text(row: Row) -> bool:
    return not any(isinstance(run, Placed) for run in row.runs)


def may_begin(row: Row) -> bool:
    return len(row.runs) > 1 and is_text(row) and not _is_caption(row)


def _is_caption(row: Row) -> bool:
    """With a page number beside it, "Table 2. Output" is a row in a list of tables."""
    return bool(_CAPTION.match(row.runs[0].text)) and not has_figures(row)


def is_running_header(rows: list[Row]) -> bool:
    """Whether the first row has fewer cells than the others, and its last is far to the right of them all."""
    first, *others = rows
    if not others or len(first.runs) >= max(len(row.runs) for row in others):
        return False
    return first.runs[-1].left > max(row.runs[-1].right for row in others) + columns.INDENT_EMS * first.size


def is_justified_prose(rows: list[Row]) -> bool:
    """Whether most gaps are only wide spaces between words. Asking this is far quicker than trying a table."""
    gaps = spaces = 0
    for above, row in pairwise(rows):
        starts_above = {round(run.left) for run in above.runs}
        for before, run in pairwise(row.runs):
            gaps += 1
            is_narrow = run.left - before.right < _MAX_SPACE_EMS * row.size
            spaces += is_narrow and run.text[:1].isalpha() and round(run.left) not in starts_above
    return spaces > gaps / 2


def _step(above: Row, row: Row) -> float:
    return (row.base - above.base) / above.size


def end(rows: list[Row], first: int, rules: Sequence[Rule]) -> int:
    """Where the table that has this first row would end: at a wide gap, a line of prose, or another header."""
    last = first
    parted = rows[first]
    for index in range(first + 1, len(rows)):
        row, above = rows[index], rows[index - 1]
        if _step(above, row) > _TABLE_END_EMS or not is_text(row) or row.size > _LARGER_TYPE * rows[first].size + 1:
            break
        if has_figures(above) and (header := header_rows.of_next_table(rows, first, index, rules)):
            while index < header and _is_rest_of_label(rows[index - 1], rows[index]):
                index += 1
            return index
        if len(row.runs) > 1:
            is_new_header = _step(above, row) > _SET_OFF_EMS and all(run.bold for run in row.runs)
            if is_new_header and not has_figures(row) and any(map(has_figures, rows[first:index])):
                break
            last, parted = index, row
        elif _is_in_first_column(row.runs[0], parted):
            is_long = row.runs[0].right > parted.runs[1].left + row.size
            if index - last > _MAX_LONE_LABELS or (is_long and not _goes_on_below(rows, index)):
                break
            if last == index - 1 and _is_rest_of_label(above, row):
                last = index
        elif last == index - 1 and _step(above, row) < _WRAPPED_EMS:
            last = index
    return last + 1


def _is_in_first_column(run: Run, parted: Row) -> bool:
    label, second = parted.runs[:2]
    return run.left < min(label.right, second.left - _NEAR_EMS * run.size) + run.size


def _is_rest_of_label(above: Row, row: Row) -> bool:
    return _step(above, row) < _WRAPPED_EMS and row.runs[0].text[:1].islower()


def _goes_on_below(rows: list[Row], label: int) -> bool:
    """Whether the row below a long label has several figures."""
    below = runs_in(rows[label + 1 : label + 2])
    return sum(is_amount(run.text) for run in below[1:]) > 1


def start(rows: list[Row], first: int, end: int, limit: int) -> int:
    """Takes in the lines above that head the columns, such as "Year ended December 31", as far up as `limit`."""
    found = columns.find([], rows[first:end]) if end - first > 1 else []
    if len(found) < 2:
        return first
    for index in reversed(range(max(limit, first - header_rows.MAX_LINES), first)):
        row, below = rows[index], rows[index + 1]
        # A table that begins with figures has yet to meet its header, which may lie beyond a gap or a label.
        is_headless = has_figures(rows[first])
        if not is_text(row) or _is_caption(row) or row.size > _LARGER_TYPE * below.size:
            break
        if _step(row, below) > (_FAR_HEADER_EMS if is_headless else _SET_OFF_EMS):
            break
        if is_headless and _is_title(row, found, rows[first]):
            break
        if _heads_columns(row, found):
            first = index
            continue
        is_label = len(row.runs) == 1 and row.runs[0].right < found[1].left
        is_close = is_headless or _step(row, below) < _WRAPPED_EMS
        if not is_label or not is_close or first - index > _MAX_LABELS_UNDER_HEADER:
            break
    return first


def _is_title(row: Row, found: list[Column], figures: Row) -> bool:
    """A title is centred on the page, and so stands over the labels of a table of contents."""
    is_indented = row.runs[0].left >= found[0].left + columns.INDENT_EMS * row.size
    figure = next(run for run in figures.runs[1:] if is_amount(run.text))
    return is_indented and row.runs[-1].right < figure.left - _NEAR_EMS * row.size


def _heads_columns(row: Row, found: list[Column]) -> bool:
    if row.runs[0].left >= max(found[0].right, found[1].left - _HEADER_OVERHANG_EMS * row.size):
        return True
    if len(row.runs) == 1:
        return len(columns.cut(row.runs[0], found)) == len(found) > 2
    return row.runs[0].right < found[1].left and not has_figures(row)
