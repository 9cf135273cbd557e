"""Reading order: cuts a page into regions that are each one column wide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from postil.layout import margin_headings, prose
from postil.layout.cells import is_amount, is_marker
from postil.layout.lines import RIGHT_TO_LEFT, Row, Run, rows_of, runs_in

_MAX_DEPTH = 12
_MIN_ROWS = 3
"""Fewer lines than this show neither a column's edge nor a gutter."""
_GUTTER_OFFSET_EMS = 0.3
"""How far beside a column's edge its gutter is tried."""
_STANDS_OFF_EMS = 2.3
"""A header, a footer or a title is further than this from the next baseline."""
_MAX_STANDING_OFF_ROWS = 2
_MAX_HEADER_ROWS = 10
_ROWS_BELOW_HEADER = 2
_WIDER_THAN_A_CELL_EMS = 16
_MIN_FIGURES = 2
_FREE_SWITCHES, _LINES_PER_SWITCH = 3, 8
"""How often a source that draws one column after the other may yet switch sides, as for a caption or a note."""
_MAX_LEVEL_SHARE = 0.7
"""With more of its rows level with the other side's, a side may be a table's column."""


class _Cut(NamedTuple):
    """A gutter that rows `start` to `end` leave free. The longest cuts sort last."""

    length: int
    start: int
    end: int
    gutter: float


class _Fullness(NamedTuple):
    """How much of a side must be full lines for it to be a column of text."""

    lines: int
    share: float


_SOME_PROSE = _Fullness(2, 0.25)
_SOLID_PROSE = _Fullness(4, 0.6)


@dataclass(frozen=True)
class _Side:
    runs: list[Run]

    @cached_property
    def full_lines(self) -> int:
        return prose.count_full_lines(self.runs)

    @property
    def full_share(self) -> float:
        return self.full_lines / len(self.runs)

    def has(self, fullness: _Fullness) -> bool:
        return self.full_lines >= fullness.lines and self.full_share > fullness.share


def regions(runs: Sequence[Run], depth: int = 0) -> Iterator[list[Row]]:
    rows = rows_of(runs)
    gutters = _gutters(runs) if depth < _MAX_DEPTH else []
    cuts = [cut for gutter in gutters for cut in _cuts(rows, gutter)]
    for cut in cuts:
        if sections := margin_headings.find(rows[cut.start : cut.end], cut.gutter):
            yield from regions(runs_in(rows[: cut.start + sections.start]), depth + 1)
            yield from sections.regions
            yield from regions(runs_in(rows[cut.end :]), depth + 1)
            return
    for cut in sorted((_trimmed(cut, rows) for cut in cuts), reverse=True):
        if sides := _columns(cut, rows):
            for region in (runs_in(rows[: cut.start]), *sides, runs_in(rows[cut.end :])):
                yield from regions(region, depth + 1)
            return
    if rows:
        yield rows


def _gutters(runs: Sequence[Run]) -> list[float]:
    """Places beside which several long lines start, or end."""
    long = [run for run in runs if prose.is_long(run)]
    if len(long) < _MIN_ROWS:
        return []
    size = median(run.size for run in long)
    offset = _GUTTER_OFFSET_EMS * size
    found = [edge - offset for edge in _shared_edges(sorted(run.left for run in long), size)]
    found += [edge + offset for edge in _shared_edges(sorted((run.right for run in long), reverse=True), size)]
    first_end = min(run.right for run in runs)
    last_start = max(run.left for run in runs)
    return [gutter for gutter in found if first_end < gutter < last_start]


def _shared_edges(edges: list[float], tolerance: float) -> Iterator[float]:
    """The first of each cluster among the sorted edges."""
    start = 0
    while start < len(edges):
        end = start + 1
        while end < len(edges) and abs(edges[end] - edges[start]) < tolerance:
            end += 1
        if end - start >= _MIN_ROWS:
            yield edges[start]
            start = end
        else:
            start += 1


def _cuts(rows: Sequence[Row], gutter: float) -> Iterator[_Cut]:
    crossing = [index for index, row in enumerate(rows) if _crosses(row, gutter)]
    for above, end in pairwise([-1, *crossing, len(rows)]):
        start = above + 1
        if end - start >= _MIN_ROWS:
            yield _Cut(end - start, start, end, gutter)


def _crosses(row: Row, gutter: float) -> bool:
    return any(run.left < gutter < run.right for run in row.runs)


def _trimmed(cut: _Cut, rows: Sequence[Row]) -> _Cut:
    """Less the headers, footers and titles that stand off from the columns."""
    _, start, end, gutter = cut
    may_be_titled = start == 0 or rows[start].runs[-1].left < gutter
    for index in range(min(start + _MAX_STANDING_OFF_ROWS, end - _MIN_ROWS), start, -1):
        if may_be_titled and _stand_off(rows[index - 1], rows[index]):
            start = index
            break
    for index in range(max(end - _MAX_STANDING_OFF_ROWS, start + _MIN_ROWS), end):
        if _stand_off(rows[index - 1], rows[index]):
            end = index
            break
    return _Cut(end - start, start, end, gutter)


def _stand_off(above: Row, below: Row) -> bool:
    return below.base - above.base > _STANDS_OFF_EMS * max(above.size, below.size)


def _columns(cut: _Cut, rows: Sequence[Row]) -> list[list[Run]]:
    """The two sides in reading order, or nothing if they are to be read row by row."""
    inside = runs_in(rows[cut.start : cut.end])
    left = [run for run in inside if run.left < cut.gutter]
    right = [run for run in inside if run.left >= cut.gutter]
    if not (left and right and _are_columns(_Side(left), _Side(right))) or _cuts_a_table(cut, rows):
        return []
    is_right_to_left = sum(bool(RIGHT_TO_LEFT.search(run.text)) for run in inside) > len(inside) / 2
    return [right, left] if is_right_to_left else [left, right]


def _are_columns(left: _Side, right: _Side) -> bool:
    """Columns are read one after the other; the sides of a table, or a list and its numbers, row by row."""
    if _are_drawn_row_by_row(left.runs, right.runs):
        return all(side.has(_SOLID_PROSE) and prose.flows(side.runs) for side in (left, right))
    if left.has(_SOME_PROSE) and right.has(_SOME_PROSE):
        return True
    if max(left.full_lines, right.full_lines) < _MIN_ROWS:
        return False
    if left.full_share < right.full_share:
        return _is_sidebar(left.runs, text=right.runs)
    return _is_sidebar(right.runs, text=left.runs)


def _are_drawn_row_by_row(left: list[Run], right: list[Run]) -> bool:
    on_left = set(left)
    drawn = sorted([*left, *right], key=attrgetter("order"))
    switches = sum((one in on_left) != (other in on_left) for one, other in pairwise(drawn))
    return switches > _FREE_SWITCHES + min(len(left), len(right)) // _LINES_PER_SWITCH


def _is_sidebar(runs: list[Run], text: list[Run]) -> bool:
    """Whether short lines beside a text stand by themselves, and are neither its bullets nor its figures."""
    if sum(is_marker(run.text) for run in runs) > len(runs) / 2:
        return False
    own = set(runs)
    level_rows = 0
    for row in rows_of([*runs, *text]):
        level_rows += not own.isdisjoint(row.runs) and not own.issuperset(row.runs)
    if level_rows < _MAX_LEVEL_SHARE * len(rows_of(runs)):
        return len(runs) >= _MIN_ROWS
    return sum(is_amount(run.text) for run in runs) < len(runs) / 3 and prose.flows(text)


def _cuts_a_table(cut: _Cut, rows: Sequence[Row]) -> bool:
    """A header of several lines can look like columns of text. The figures in it or just below show that it is not."""
    inside = rows[cut.start : cut.end]
    if cut.length <= _MAX_HEADER_ROWS and sum(map(_is_mid_sentence, runs_in(inside))) <= 1:
        with_those_below = rows[cut.start : cut.end + _ROWS_BELOW_HEADER]
        return any(_parts_label_and_figures(row, cut.gutter, share=0.5) for row in with_those_below)
    return sum(_parts_label_and_figures(row, cut.gutter, share=1) for row in inside) > cut.length / 3


def _is_mid_sentence(run: Run) -> bool:
    return run.width > _WIDER_THAN_A_CELL_EMS * run.size and run.text[:1].islower()


def _parts_label_and_figures(row: Row, gutter: float, share: float) -> bool:
    """Whether this share of what lies beyond the gutter is figures. A currency's sign may stand alone, or trail."""
    beyond = [run.text for run in row.runs if run.left >= gutter and len(run.text) > 1]
    figures = sum(is_amount(text.rstrip(" $")) for text in beyond)
    return row.runs[0].left < gutter and figures >= max(_MIN_FIGURES, share * len(beyond))
