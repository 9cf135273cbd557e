"""Finds the labels of charts. Left in the text's flow, they line up like a table.

A chart shows by its axis: numbers that fall in equal steps, with a line that runs level from one of them. A table's
lines run between its rows.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from postil.layout.lines import Row, Rule, Run, runs_in
from postil.values.figures import has_figure_shape
from postil.values.numbers import number_in

_MIN_STEPS = 3
_MAX_MISALIGNMENT_EMS = 0.3
_MAX_UNEVENNESS = 0.15
"""By what share the distances between an axis's numbers may differ."""
_GRID_GAP_EMS = (-0.2, 3)
"""How far to the right of the axis's numbers a grid line begins."""
_GRID_HEIGHT_EMS = (-0.05, 0.65)
"""How far above a number's baseline its grid line runs."""
_MIN_GRID_LENGTH_EMS = 6
_MARGIN_EMS = 1.5
"""How far above and to the right of the grid a label may begin."""
_BOTTOM_MARGIN_EMS = 2.5
_MAX_OVERHANG_EMS = 4


class _Tick(NamedTuple):
    run: Run
    value: float


class _Step(NamedTuple):
    fall: float
    distance: float


def labels(rows: Sequence[Row], rules: Sequence[Rule]) -> Iterator[list[Run]]:
    """Those of each chart: its axis, and then the others in reading order."""
    free = runs_in(rows)
    for axis in _axes(free):
        grid = [rule for rule in rules if _is_grid_line(rule, axis)]
        if grid and axis[0] in free:
            chart = [*axis, *_inside(axis, grid, free)]
            taken = set(chart)
            free = [run for run in free if run not in taken]
            yield chart


def _is_grid_line(rule: Rule, axis: Sequence[Run]) -> bool:
    size = axis[0].size
    if not rule.horizontal or rule.end - rule.start <= _MIN_GRID_LENGTH_EMS * size:
        return False
    gap = rule.start - max(run.right for run in axis)
    is_level = any(_is_within((run.base - rule.at) / size, _GRID_HEIGHT_EMS) for run in axis)
    return is_level and _is_within(gap / size, _GRID_GAP_EMS)


def _is_within(value: float, limits: tuple[float, float]) -> bool:
    return limits[0] < value < limits[1]


def _inside(axis: Sequence[Run], grid: Sequence[Rule], runs: Sequence[Run]) -> Iterator[Run]:
    size = axis[0].size
    left = min(run.left for run in axis) - size
    right = max(rule.end for rule in grid) + _MARGIN_EMS * size
    top = axis[0].base - _MARGIN_EMS * size
    bottom = axis[-1].base + _BOTTOM_MARGIN_EMS * size
    for run in runs:
        begins_inside = top < run.base < bottom and left < run.left < right
        if begins_inside and run.right < right + _MAX_OVERHANG_EMS * size and run not in axis:
            yield run


def _axes(runs: Sequence[Run]) -> Iterator[list[Run]]:
    """From left to right, so that a chart takes its second axis with it."""
    for stack in _stacks(runs):
        steps = [_Step(tick.value - below.value, below.run.base - tick.run.base) for tick, below in pairwise(stack)]
        start = 0
        for end in range(1, len(steps) + 1):
            if end < len(steps) and _are_equal(steps[start], steps[end]):
                continue
            if steps[start].fall > 0 and end - start >= _MIN_STEPS:
                yield [tick.run for tick in stack[start : end + 1]]
            start = end


def _stacks(runs: Sequence[Run]) -> list[list[_Tick]]:
    """The numbers that end one above the other, each stack from the top down."""
    stacks: list[list[_Tick]] = []
    for run in sorted(runs, key=attrgetter("right")):
        if has_figure_shape(run.text) and (number := number_in(run.text)):
            if not stacks or run.right - stacks[-1][-1].run.right > _MAX_MISALIGNMENT_EMS * run.size:
                stacks.append([])
            stacks[-1].append(_Tick(run, float(number.value)))
    return [sorted(stack, key=attrgetter("run.base")) for stack in stacks]


def _are_equal(first: _Step, other: _Step) -> bool:
    is_even = abs(other.distance - first.distance) < _MAX_UNEVENNESS * first.distance
    return is_even and math.isclose(first.fall, other.fall)
