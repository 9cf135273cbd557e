"""Parts short texts that stand side by side, such as the titles of two charts or the addresses of two parties.

They have too few lines to show a gutter, and could be a table's header, so this comes after tables are found.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from postil.layout.cells import is_amount, is_marker
from postil.layout.lines import RIGHT_TO_LEFT, Row, Run, rows_of, runs_in

_MIN_GAP_EMS = 1.5
_MAX_LEADING_EMS = 2.6
_MAX_DEPTH = 6


def split(rows: Sequence[Row], depth: int = 0) -> Iterator[Sequence[Row]]:
    """The rows in reading order, in groups that each hold one text."""
    done = start = 0
    while start < len(rows) and depth < _MAX_DEPTH:
        boxes = _boxes_at(rows, start)
        if boxes is None:
            start += 1
            continue
        end, sides = boxes
        yield rows[done:start]
        for side in sides:
            yield from split(rows_of(side), depth + 1)
        done = start = end
    yield rows[done:]


def _boxes_at(rows: Sequence[Row], start: int) -> tuple[int, list[list[Run]]] | None:
    """Where two texts that begin on this row end, and their runs. The source must draw one after the other."""
    for before, run in pairwise(rows[start].runs):
        if run.left - before.right < _MIN_GAP_EMS * min(run.size, before.size):
            continue
        end = start + 1
        left, right = _sides(rows[start], before.right, run.left)
        while end < len(rows) and _is_close(rows[end - 1], rows[end]):
            more_left, more_right = _sides(rows[end], before.right, run.left)
            if not _are_apart(left + more_left, right + more_right):
                break
            left, right, end = left + more_left, right + more_right, end + 1
        if _is_text(left) and _is_text(right):
            is_right_to_left = any(RIGHT_TO_LEFT.search(each.text) for each in runs_in(rows[start:end]))
            return end, [right, left] if is_right_to_left else [left, right]
    return None


def _sides(row: Row, gap_start: float, gap_end: float) -> tuple[list[Run], list[Run]]:
    middle = (gap_start + gap_end) / 2
    return [run for run in row.runs if run.left < middle], [run for run in row.runs if run.left >= middle]


def _is_close(above: Row, row: Row) -> bool:
    return row.base - above.base < _MAX_LEADING_EMS * max(above.size, row.size)


def _are_apart(left: list[Run], right: list[Run]) -> bool:
    """On the page, and in the source."""
    if max(run.right for run in left) >= min(run.left for run in right):
        return False
    left_order, right_order = [run.order for run in left], [run.order for run in right]
    return max(left_order) < min(right_order) or max(right_order) < min(left_order)


def _is_text(runs: list[Run]) -> bool:
    """It has several lines, and is not the bullets or the figures of what stands beside it."""
    worded = [run for run in runs if not is_marker(run.text) and not is_amount(run.text)]
    return len(rows_of(worded)) > 1 and len(worded) > len(runs) / 2
