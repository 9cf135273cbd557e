"""Reading order: cuts a page into regions that are each one column wide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from statistics import median

from postil.layout.cells import is_amount, is_marker
from postil.layout.lines import RIGHT_TO_LEFT, Placed, Row, Run, rows_of

_MAX_DEPTH = 12
_MAX_HEADER_ROWS = 10


@dataclass(frozen=True, slots=True)
class _Sections:
    start: int
    regions: list[list[Row]]


def regions(runs: Sequence[Run], depth: int = 0) -> Iterator[list[Row]]:
    rows = rows_of(runs)
    gutters = _gutters(runs) if depth < _MAX_DEPTH else []
    free = [(x, start, end) for x in gutters for start, end in _free(rows, x)]
    for x, start, end in free:
        if sections := _side_headed(rows[start:end], x, at_left=True) or _side_headed(rows[start:end], x, False):
            start += sections.start
            yield from regions(_runs(rows[:start]), depth + 1)
            yield from sections.regions
            yield from regions(_runs(rows[end:]), depth + 1)
            return
    cuts = [(end - start, start, end, x) for x in gutters for start, end in _stretches(rows, x)]
    for _, start, end, x in sorted(cuts, reverse=True):
        inside = _runs(rows[start:end])
        sides = [[run for run in inside if run.left < x], [run for run in inside if run.left >= x]]
        if _are_columns(*sides) and not _cuts_a_table(rows[start:end], rows[end : end + 2], x):
            if sum(bool(RIGHT_TO_LEFT.search(run.text)) for run in inside) > len(inside) / 2:
                sides.reverse()
            for region in (_runs(rows[:start]), *sides, _runs(rows[end:])):
                yield from regions(region, depth + 1)
            return
    if rows:
        yield rows


def _runs(rows: Sequence[Row]) -> list[Run]:
    return [run for row in rows for run in row.runs]


def _is_long(run: Run) -> bool:
    return run.right - run.left > 8 * run.size


def _gutters(runs: Sequence[Run]) -> list[float]:
    """Places beside which several long lines start, or end."""
    long = [run for run in runs if _is_long(run)]
    if len(long) < 3:
        return []
    size = median(run.size for run in long)
    first, last = min(run.right for run in runs), max(run.left for run in runs)
    found = []
    for edges, side in (([run.left for run in long], -1), ([run.right for run in long], 1)):
        edges.sort(reverse=side > 0)
        index = 0
        while index + 2 < len(edges):
            edge = edges[index]
            if abs(edges[index + 2] - edge) < size:
                found.append(edge + side * 0.3 * size)
                while index < len(edges) and abs(edges[index] - edge) < size:
                    index += 1
            else:
                index += 1
    return [x for x in found if first < x < last]


def _free(rows: Sequence[Row], x: float) -> Iterator[tuple[int, int]]:
    """Ranges of three rows or more that leave `x` free."""
    crossing = [index for index, row in enumerate(rows) if any(run.left < x < run.right for run in row.runs)]
    return ((before + 1, end) for before, end in pairwise([-1, *crossing, len(rows)]) if end - before > 3)


def _side_headed(rows: Sequence[Row], x: float, at_left: bool) -> _Sections | None:
    """Headings in the margin, each followed by the paragraphs that begin level with it."""
    start = next((index for index, row in enumerate(rows) if row.runs[0].left < x <= row.runs[-1].left), None)
    if start is None or any(len(row.runs) > 2 for row in rows[start:]):
        return None
    labels = [[run for run in row.runs if (run.left < x) == at_left] for row in rows[start:]]
    texts = [[run for run in row.runs if (run.left < x) != at_left] for row in rows[start:]]
    lines = [runs[0] for runs in texts if runs]
    titles = [run for runs in labels for run in runs]
    if any(len(runs) > 1 for runs in (*labels, *texts)) or any(isinstance(run, Placed) for run in (*titles, *lines)):
        return None
    width = max(line.right - line.left for line in lines)
    is_prose = _prose(lines)[0] >= 3 and _flows(lines) and not lines[0].bold
    is_margin = max(run.right - run.left for run in titles) < 0.6 * width
    is_worded = not any(is_marker(run.text) or is_amount(run.text) for run in titles)
    if not (is_prose and is_margin and is_worded and len(titles) <= 0.6 * len(lines)):
        return None
    size = median(line.size for line in lines)
    stand_out = all(run.bold or run.size > 1.1 * size for run in titles)
    # Without a type of their own, headings show by being few, where a table would begin with its short header.
    are_few = len(titles) <= len(lines) / 3 and lines[0].right - lines[0].left > 0.7 * width
    if not (stand_out or are_few):
        return None
    tops = [
        index for index, runs in enumerate(labels) if runs and not (index and _is_wrapped(labels[index - 1], runs[0]))
    ]
    # A note in the margin may stand beside any line, and would break its sentence.
    begin_paragraphs = all(texts[top] and not texts[top][0].text[:1].islower() for top in tops)
    if not (stand_out and at_left) and not (begin_paragraphs and len(tops) > 1):
        return None
    found = [
        rows_of(run for runs in side[top:end] for run in runs)
        for top, end in pairwise([*tops, len(labels)])
        for side in (labels, texts)
    ]
    return _Sections(start, list(filter(None, found)))


def _is_wrapped(above: list[Run], run: Run) -> bool:
    return bool(above) and run.base - above[0].base < 1.5 * run.size


def _stretches(rows: Sequence[Row], x: float) -> Iterator[tuple[int, int]]:
    """Ranges of rows that leave `x` free, less the headers, footers and titles that stand off from them."""
    for start, end in _free(rows, x):
        for index in range(min(start + 2, end - 3), start, -1):
            if _stands_off(rows[index - 1], rows[index]) and (start == 0 or rows[start].runs[-1].left < x):
                start = index
                break
        for index in range(max(end - 2, start + 3), end):
            if _stands_off(rows[index - 1], rows[index]):
                end = index
                break
        yield start, end


def _stands_off(above: Row, below: Row) -> bool:
    return below.base - above.base > 2.3 * max(above.size, below.size)


def _cuts_a_table(rows: Sequence[Row], following: Sequence[Row], x: float) -> bool:
    """A header of several lines can look like columns of text. The figures in it or just below show that it is not."""

    def is_cut(row: Row, share: float) -> bool:
        beyond = [is_amount(run.text.rstrip(" $")) for run in row.runs if run.left >= x and len(run.text) > 1]
        return row.runs[0].left < x and sum(beyond) >= max(2, share * len(beyond))

    prose = [run for run in _runs(rows) if run.right - run.left > 16 * run.size and run.text[:1].islower()]
    if len(rows) <= _MAX_HEADER_ROWS and len(prose) < 2:
        return any(is_cut(row, 0.5) for row in (*rows, *following))
    return sum(is_cut(row, 1) for row in rows) > len(rows) / 3


def _are_columns(left: list[Run], right: list[Run]) -> bool:
    """Columns are read one after the other; the sides of a table, or a list and its numbers, row by row."""
    if not (left and right):
        return False
    (left_lines, left_share), (right_lines, right_share) = _prose(left), _prose(right)
    is_left = {id(run) for run in left}
    drawn = [id(run) in is_left for run in sorted([*left, *right], key=attrgetter("order"))]
    switches = sum(one != other for one, other in pairwise(drawn))
    if switches > 3 + min(len(left), len(right)) // 8:
        return min(left_lines, right_lines) >= 4 and min(left_share, right_share) > 0.6 and _flows(left, right)
    if min(left_lines, right_lines) >= 2 and min(left_share, right_share) > 0.25:
        return True
    lesser = left if left_share < right_share else right
    if max(left_lines, right_lines) < 3 or sum(is_marker(run.text) for run in lesser) > len(lesser) / 2:
        return False
    rows = rows_of([*left, *right])
    shared = sum(len({id(run) in is_left for run in row.runs}) == 2 for row in rows)
    if shared < 0.7 * len(rows_of(lesser)):
        return len(lesser) >= 3
    return sum(is_amount(run.text) for run in lesser) < len(lesser) / 3 and _flows(right if lesser is left else left)


def _prose(runs: list[Run]) -> tuple[int, float]:
    """How many lines fill their column, and their share of all."""
    long = [run.right - run.left for run in runs if _is_long(run) and run.text]
    width = median(long) if long else 0
    lines = sum(each > 0.8 * width for each in long)
    return lines, lines / len(runs)


def _flows(*sides: list[Run]) -> bool:
    """Whether sentences go on from line to line. A table's cells mostly start anew."""
    return all(
        sum(not (run.text[:1].isupper() or run.text[:1].isdigit()) for run in side) > 0.5 * len(side) for side in sides
    )
