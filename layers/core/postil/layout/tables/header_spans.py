"""Gives each header of an unruled table to the columns that it stands over."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product

from postil.layout.lines import Row, Rule, Run, runs_in
from postil.layout.tables.columns import Column, cut, place
from postil.layout.tables.model import Line
from postil.values.figures import YEAR

_NOTE = re.compile(r"\[\^[^\]]+\]")
_UNIT = re.compile(r"\(.*\)")
_NONE = range(0)
_TOUCH_EMS = 0.3
_FLUSH_EMS = 0.5
_WRAPPED_EMS = 1.6
_OFF_CENTRE = 0.25
"""As a share of a column's width."""
_MUCH_NEARER = 1.6


@dataclass(frozen=True, slots=True)
class _Header:
    run: Run
    span: range


def lines_of(rows: Sequence[Row], columns: Sequence[Column], rules: Sequence[Rule]) -> list[Line]:
    headers = _Headers(rows, columns, rules)
    # The lowest line names single columns, and each line above is read in the light of those below it.
    return [headers.add(row) for row in reversed(rows)][::-1]


class _Headers:
    def __init__(self, rows: Sequence[Row], columns: Sequence[Column], rules: Sequence[Rule]) -> None:
        self._rows, self._body, self._rules = rows, columns, rules
        self._columns = [replace(column) for column in columns]
        """Widened by their own headers, which show better than figures do where a column's middle is."""
        self._stacks: list[list[_Header]] = [[] for _ in columns]
        """For each column, its headers so far, from the bottom up."""

    def add(self, row: Row) -> Line:
        runs = [part for run in row.runs for part in cut(run, self._columns)]
        line = Line([""] * len(self._columns), runs)
        if row is self._rows[0] and len(runs) == 1 and _UNIT.fullmatch(runs[0].text):
            # A unit, such as "(dollars in millions)", holds for the whole table wherever it stands.
            line.cells[0] = runs[0].text
            return line
        for run, span in self._spans(runs).items():
            if len(span) == 1 and span.start > 0:
                self._columns[span.start].widen(run.left, run.right)
            for index in span:
                line.cells[index] = f"{line.cells[index]} {run.text}".lstrip()
                self._stacks[index].append(_Header(run, span))
        return line

    def _spans(self, runs: list[Run]) -> dict[Run, range]:
        """What lines on the page say counts first, and the other headers share the columns that are left."""
        spans = {run: self._underlined(run, runs) for run in runs}
        for run in runs:
            if not spans[run]:
                claimed = {index for span in spans.values() for index in span}
                spans[run] = self._inferred(run, runs, claimed)
        return spans

    def _underlined(self, run: Run, runs: list[Run]) -> range:
        """The columns below a header's own underline."""
        for rule in self._rules:
            if not 0 < rule.at - run.base < run.size:
                continue
            is_own = _between(runs, rule.start, rule.end) == [run]
            is_under_labels = rule.start <= self._body[0].middle
            if is_own and not is_under_labels:
                span = self._columns_between(rule.start, rule.end)
                if len(span) == 1:
                    self._columns[span.start].widen(rule.start, rule.end)
                return span
        return _NONE

    def _columns_between(self, left: float, right: float) -> range:
        return _hull([index for index, column in enumerate(self._body) if left < column.middle < right])

    def _inferred(self, run: Run, runs: list[Run], claimed: set[int]) -> range:
        own = place(run, self._columns)
        if own == 0:
            return range(1)
        least = self._touched(run, runs, own, claimed)
        group = self._repeated_group(run, runs)
        if not self._stacks[own]:
            column = self._columns[own]
            if min(abs(run.left - column.left), abs(run.right - column.right)) < _FLUSH_EMS * run.size:
                return least
        elif self._wraps(run, own):
            is_over_middle = len(group) % 2 == 1 and own == group[len(group) // 2]
            return group if is_over_middle else self._stacks[own][-1].span
        return group or self._centred(run, runs, claimed, least)

    def _touched(self, run: Run, runs: list[Run], own: int, claimed: set[int]) -> range:
        """The columns that a header stands over. The lowest header of a column may jut a little over the next."""
        touched = [own]
        for index, column in enumerate(self._columns[1:], 1):
            if index not in claimed and column.overlap(run) > _TOUCH_EMS * run.size:
                touched.append(index)
        span = _hull(touched)
        if self._stacks[own]:
            return span
        is_wide = all(self._columns[index].overlap(run) > run.size for index in span)
        is_shared = any(place(other, self._columns) in span for other in runs if other is not run)
        return span if is_wide and not is_shared else _hull([own])

    def _repeated_group(self, run: Run, runs: list[Run]) -> range:
        """Where names recur ("2022 2021 2022 2021"), a line with one header over each round tells them apart."""
        rounds = self._rounds()
        places = [place(other, self._columns) for other in runs] if rounds else []
        for columns in rounds:
            if sum(index in columns for index in places) != 1:
                return _NONE
        return next((columns for columns in rounds if places[runs.index(run)] in columns), _NONE)

    def _rounds(self) -> list[range]:
        names = []
        for stack in self._stacks[1:]:
            names.append(" ".join(_NOTE.sub("", header.run.text) for header in stack))
        recurring = next((name for name in names if name and names.count(name) > 1), None)
        starts = [index for index, name in enumerate(names, 1) if name == recurring]
        rounds = [range(start, end) for start, end in pairwise(starts)]
        if not rounds or min(map(len, rounds)) == 1:
            return []
        end = min(starts[-1] + max(map(len, rounds)), len(self._stacks))
        return [*rounds, range(starts[-1], end)]

    def _wraps(self, run: Run, own: int) -> bool:
        """Whether this is an upper line of the header below it."""
        lower = self._stacks[own][-1].run
        offset = min(abs(run.left - lower.left), abs(run.middle - lower.middle), abs(run.right - lower.right))
        if lower.base - run.base > _WRAPPED_EMS * run.size or offset > run.size:
            return False
        for rule in self._rules:
            is_between = run.base < rule.at < lower.base - lower.size / 2
            if is_between and rule.start < run.middle < rule.end:
                return False
        # Words over the middle one of several years are a header for them all.
        beside = [stack[-1].run for stack in self._stacks[own - 1 : own + 2] if stack]
        if len(beside) > 2 and all(YEAR.fullmatch(other.text) for other in beside):
            return False
        others = [stack[-1].run for stack in self._stacks if stack and stack[-1].run is not lower]
        return not any(other.left < run.right and run.left < other.right for other in others)

    def _centred(self, run: Run, runs: list[Run], claimed: set[int], least: range) -> range:
        """The widest stretch of free columns that a header is centred on, or else those that it touches."""
        first, last = least[0], least[-1]
        while first > 1 and first - 1 not in claimed and self._is_free(first - 1, run, runs):
            first -= 1
        while last + 1 < len(self._columns) and last + 1 not in claimed and self._is_free(last + 1, run, runs):
            last += 1
        best = least
        for start, end in product(range(first, least[0] + 1), range(least[-1], last + 1)):
            span = range(start, end + 1)
            if len(span) > len(best) and self._is_centred(run, span) and self._is_group(span, run, runs):
                best = span
        return best

    def _is_free(self, index: int, run: Run, runs: list[Run]) -> bool:
        # A column without a header so far may yet get one from a line above.
        near = runs if self._stacks[index] else runs_in(self._rows)
        rivals = [other for other in near if abs(other.middle - run.middle) > run.size]
        return all(place(other, self._columns) != index for other in rivals)

    def _is_centred(self, run: Run, span: range) -> bool:
        left, right = self._columns[span[0]].left, self._columns[span[-1]].right
        return abs((left + right) / 2 - run.middle) < _OFF_CENTRE * (right - left) / len(span)

    def _is_group(self, span: range, run: Run, runs: list[Run]) -> bool:
        """Whether these columns cut through no group below, and no other header is much nearer to the outer ones."""
        rivals = [other for other in runs if other is not run and place(other, self._columns) > 0]
        for index in (span[0], span[-1]):
            below = self._stacks[index][-1].span if self._stacks[index] else span
            if below.start < span.start or below.stop > span.stop:
                return False
            middle = self._columns[index].middle
            if any(abs(run.middle - middle) >= _MUCH_NEARER * abs(other.middle - middle) for other in rivals):
                return False
        return True


def _between(runs: list[Run], left: float, right: float) -> list[Run]:
    return [run for run in runs if left < run.middle < right]


def _hull(indexes: Sequence[int]) -> range:
    return range(min(indexes), max(indexes) + 1) if indexes else _NONE
