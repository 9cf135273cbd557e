"""Completes the frame of a table that has level lines and none between its columns, where alignment would not do.

Cells that are paragraphs would be read as the columns of a page, and a form whose cells are blank as a list.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from operator import attrgetter

from postil.layout.cells import is_amount, is_marker
from postil.layout.lines import Piece, Row, Rule, Run, rows_of, runs_in, runs_of
from postil.layout.tables.drawn_lines import SLACK, Frame

_MIN_BANDS = 3
"""Two may be a page's running header and its columns."""
_MAX_LINES_IN_BAND = 20
_MAX_FIGURE_SHARE = 0.2
"""A table with more figures rules only some of its rows, and is read by its alignment."""
_MIN_WRAPPED_SHARE = 0.1
"""Of the runs, those that begin in the middle of a sentence."""
_NARROWEST_GUTTER_EMS = 0.6
_BULLET_INDENT_EMS = 2
_OPEN_ROW_STEP_EMS = 1.7
"""The longest step from line to line in a first or last row that has no rule on its outer side."""
_SAME_EDGE = 2 * SLACK


@dataclass(frozen=True, slots=True)
class _Band:
    """The text between two lines of the same length."""

    ceiling: Rule
    floor: Rule
    lines: list[Row]


def frames(rules: Sequence[Rule], pieces: Sequence[Piece]) -> Iterator[Frame]:
    for stack in _stacks(rules):
        inside = [piece for piece in pieces if piece.right > stack[0].start and piece.left < stack[0].end]
        # A page of accounts has many short stacks, and making lines of all its text for each would be slow.
        near = [piece for piece in inside if stack[0].at - piece.size < piece.base < stack[-1].at + piece.size]
        lines = rows_of(runs_of(near))
        bands = [_Band(ceiling, floor, _between(lines, ceiling.at, floor.at)) for ceiling, floor in pairwise(stack)]
        if form := _blank_form(bands):
            yield form
            continue
        for are_rows, group in groupby(bands, _is_row):
            rows = list(group)
            if are_rows and len(stack) >= _MIN_BANDS and (frame := _frame(rows, inside)):
                yield frame


def _blank_form(bands: list[_Band]) -> Frame | None:
    """Bold names over columns of which only the first is filled in."""
    lines = _lines_in(bands)
    if len(lines) < _MIN_BANDS or not all(run.bold for run in lines[0].runs):
        return None
    names = lines[0].runs[1:]
    if not names or any(run.right > names[0].left for run in runs_in(lines[1:])):
        return None
    ceiling, floor = bands[0].ceiling, bands[-1].floor
    between = [replace(ceiling, at=line.base - line.size) for line in lines[1:]]
    walls = [Rule(False, name.left - 1, ceiling.at, floor.at) for name in names]
    return Frame([ceiling, *between, floor], walls)


def _stacks(rules: Sequence[Rule]) -> list[list[Rule]]:
    """Level lines with the same ends, from the top down."""
    stacks: list[list[Rule]] = []
    for rule in sorted((rule for rule in rules if rule.horizontal), key=attrgetter("at")):
        for stack in stacks:
            if abs(stack[0].start - rule.start) < _SAME_EDGE and abs(stack[0].end - rule.end) < _SAME_EDGE:
                stack.append(rule)
                break
        else:
            stacks.append([rule])
    return [stack for stack in stacks if len(stack) > 1]


def _between(lines: list[Row], top: float, bottom: float) -> list[Row]:
    return [line for line in lines if top < line.base <= bottom]


def _is_row(band: _Band) -> bool:
    return len(band.lines) <= _MAX_LINES_IN_BAND and bool(_gutters(band.lines))


def _frame(rows: list[_Band], pieces: list[Piece]) -> Frame | None:
    ruled = _lines_in(rows)
    if not _are_paragraphs(runs_in(ruled)):
        return None
    lines = rows_of(runs_of(pieces))
    ceiling, floor = rows[0].ceiling, rows[-1].floor
    if above := _open_row(_between(lines, -math.inf, ceiling.at)[::-1], ceiling, ruled):
        rows = [_Band(replace(ceiling, at=above[-1].base - above[-1].size), ceiling, above), *rows]
    if below := _open_row(_between(lines, floor.at, math.inf), floor, ruled):
        rows = [*rows, _Band(floor, replace(floor, at=below[-1].base + 1), below)]
    if len(rows) < _MIN_BANDS:
        return None
    # The first row may be the names of groups, which span columns.
    gutters = max(_gutters(_lines_in(rows)), _gutters(_lines_in(rows[1:])), key=len)
    walls = [Rule(False, x, row.ceiling.at, row.floor.at) for row in rows for x in gutters if _is_free(row.lines, x)]
    return Frame([rows[0].ceiling, *(row.floor for row in rows)], walls) if walls else None


def _lines_in(rows: list[_Band]) -> list[Row]:
    return [line for row in rows for line in row.lines]


def _are_paragraphs(runs: list[Run]) -> bool:
    figures = sum(is_amount(run.text) for run in runs)
    wrapped = sum(run.text[:1].islower() for run in runs)
    return figures <= _MAX_FIGURE_SHARE * len(runs) and wrapped >= _MIN_WRAPPED_SHARE * len(runs)


def _gutters(lines: list[Row]) -> list[float]:
    """The middle of each upright strip that the text leaves free. A bullet is no column."""
    runs = sorted(runs_in(lines), key=attrgetter("left"))
    gutters = []
    reach = -math.inf
    for before, run in pairwise(runs):
        is_bullet = len(before.text) == 1 and is_marker(before.text)
        reach = max(reach, before.right + is_bullet * _BULLET_INDENT_EMS * before.size)
        if run.left - reach > _NARROWEST_GUTTER_EMS * run.size:
            gutters.append((reach + run.left) / 2)
    return gutters


def _is_free(lines: list[Row], x: float) -> bool:
    return not any(run.left < x < run.right for run in runs_in(lines))


def _open_row(lines: list[Row], rule: Rule, ruled: list[Row]) -> list[Row]:
    """Of the lines that lead away from an outer rule, those that keep to the columns of the `ruled` lines."""
    count = len(_gutters(ruled))
    row: list[Row] = []
    last = rule.at
    for line in lines[:_MAX_LINES_IN_BAND]:
        # Text may be further from a rule than from other text, by a cell's padding.
        reach = _OPEN_ROW_STEP_EMS * line.size + (0 if row else line.size)
        if abs(line.base - last) > reach or len(_gutters([*ruled, *row, line])) < count:
            break
        row.append(line)
        last = line.base
    return row if _gutters(row) else []
