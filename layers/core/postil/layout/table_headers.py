"""Gives each header of an unruled table to the columns that it stands over."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from postil.layout.cells import Line
from postil.layout.lines import Row, Rule, Run
from postil.layout.table_columns import Column, place

_NOTE = re.compile(r"\[\^[^\]]+\]")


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
        runs = [part for run in row.runs for part in self._parts(run)]
        if len(self._rows) > 1 and row is self._rows[0] and len(runs) == 1 and re.fullmatch(r"\(.*\)", runs[0].text):
            # A unit, such as "(dollars in millions)", holds for the whole table wherever it stands.
            return Line([runs[0].text, *[""] * (len(self._columns) - 1)], runs)
        spans = [self._drawn(run, runs) for run in runs]
        for number, run in enumerate(runs):
            claimed = {index for other, span in enumerate(spans) if other != number for index in span}
            if len(spans[number]) == 1:
                # A group's underline may be drawn in pieces, one for each of its columns.
                spans[number] = self._repeated_group(run, runs) or spans[number]
            spans[number] = spans[number] or self._inferred(run, runs, claimed)
        line = Line([""] * len(self._columns), runs)
        for run, span in zip(runs, spans, strict=True):
            if len(span) == 1 and span[0]:
                self._columns[span[0]].widen(run.left, run.right)
            for index in span:
                line.cells[index] = f"{line.cells[index]} {run.text}".lstrip()
                self._stacks[index].append(_Header(run, span))
        return line

    def _parts(self, run: Run) -> list[Run]:
        """Cuts apart the headers of neighbouring columns that stand so close as to look like one."""
        groups = [[run.pieces[0]]]
        for before, piece in pairwise(run.pieces):
            gap = piece.left - before.right
            ends_column = any(abs(column.right - before.right) < 0.15 * run.size for column in self._columns[1:])
            ends_next = any(abs(column.right - run.right) < 0.15 * run.size for column in self._columns[1:])
            if gap > 0.45 * run.size or (gap > 0.15 * run.size and ends_column and ends_next):
                groups.append([])
            groups[-1].append(piece)
        if len(groups) == 1:
            return [run]
        parts = [Run(group) for group in groups]
        places = [place(part, self._columns) for part in parts]
        return parts if len(set(places)) == len(places) else [run]

    def _drawn(self, run: Run, runs: list[Run]) -> range:
        """The columns that lines give to a header: those above its own underline, or between its own walls."""
        for rule in self._rules:
            is_under = rule.horizontal and 0 < rule.at - run.base < run.size and rule.start < run.middle < rule.end
            is_own = is_under and sum(rule.start < other.middle < rule.end for other in runs) == 1
            # A rule under the labels too belongs to the whole header, and one as long as the text is only emphasis.
            if is_own and rule.start > self._body[0].middle and rule.end - rule.start > run.right - run.left + 2:
                span = self._between(rule.start, rule.end)
                if len(span) == 1:
                    self._columns[span[0]].widen(rule.start, rule.end)
                return span
        walls = [rule.at for rule in self._rules if not rule.horizontal and rule.start < run.base - 1 < rule.end]
        left = max((x for x in walls if x < run.left + 1), default=None)
        right = min((x for x in walls if x > run.right - 1), default=self._body[-1].right + 0.5 * run.size)
        is_centred = left is not None and abs((left + right) / 2 - run.middle) < run.size
        if left is not None and is_centred and sum(left < other.middle < right for other in runs) == 1:
            return self._between(left, right)
        return range(0)

    def _between(self, left: float, right: float) -> range:
        return _hull([index for index, column in enumerate(self._body) if left < column.middle < right])

    def _inferred(self, run: Run, runs: list[Run], claimed: set[int]) -> range:
        own = place(run, self._columns)
        if own == 0:
            return range(1)
        touched = [
            index for index, column in enumerate(self._columns) if index and column.overlap(run) > 0.3 * run.size
        ]
        least = _hull([own, *(index for index in touched if index not in claimed)])
        if not self._stacks[own]:
            is_wide = all(self._columns[index].overlap(run) > run.size for index in least)
            is_shared = any(other is not run and place(other, self._columns) in least for other in runs)
            if is_shared or not is_wide:
                least = range(own, own + 1)
            column = self._columns[own]
            if min(abs(run.left - column.left), abs(run.right - column.right)) < 0.5 * run.size:
                return least
        group = self._repeated_group(run, runs)
        if self._stacks[own] and self._wraps(run, own):
            is_over_middle = len(group) % 2 == 1 and own == group[len(group) // 2]
            return group if is_over_middle else self._stacks[own][-1].span
        return group or self._centred(run, runs, claimed, least)

    def _repeated_group(self, run: Run, runs: list[Run]) -> range:
        """Where names recur ("2022 2021 2022 2021"), a line with one header over each round tells them apart."""
        names = [" ".join(_NOTE.sub("", header.run.text) for header in stack) for stack in self._stacks]
        first = next((name for name in names[1:] if name and names[1:].count(name) > 1), None)
        starts = [index for index, name in enumerate(names) if index and name == first]
        groups = [range(start, end) for start, end in pairwise(starts)]
        if not groups or min(map(len, groups)) < 2:
            return range(0)
        groups.append(range(starts[-1], min(starts[-1] + max(map(len, groups)), len(names))))
        places = [place(other, self._columns) for other in runs]
        if any(sum(index in group for index in places) != 1 for group in groups):
            return range(0)
        return next((group for group in groups if places[runs.index(run)] in group), range(0))

    def _wraps(self, run: Run, own: int) -> bool:
        """Whether this is an upper line of the header below it."""
        below = self._stacks[own][-1]
        lower = below.run
        is_ruled_off = any(
            rule.horizontal
            and run.base < rule.at < lower.base - 0.5 * lower.size
            and rule.start < run.middle < rule.end
            for rule in self._rules
        )
        offset = min(abs(run.left - lower.left), abs(run.middle - lower.middle), abs(run.right - lower.right))
        if is_ruled_off or lower.base - run.base > 1.6 * run.size or offset > run.size:
            return False
        # Words over the middle one of several years are a header for them all.
        beside = [stack[-1].run for stack in self._stacks[own - 1 : own + 2] if stack]
        is_series = len(beside) == 3 and all(re.fullmatch(r"\d{4}", other.text) for other in beside)
        others = (stack[-1].run for stack in self._stacks if stack and stack[-1] != below)
        covers_others = any(min(run.right, other.right) - max(run.left, other.left) > 0 for other in others)
        return not (is_series or covers_others)

    def _centred(self, run: Run, runs: list[Run], claimed: set[int], least: range) -> range:
        """The widest stretch of free columns that a header is centred on, or else those that it touches."""
        columns = self._columns

        def is_free(index: int) -> bool:
            # A column without a header so far may yet get one from a line above.
            near = runs if self._stacks[index] else [other for row in self._rows for other in row.runs]
            rivals = (other for other in near if abs(other.middle - run.middle) > run.size)
            return index not in claimed and not any(place(other, columns) == index for other in rivals)

        first, last = least.start, least.stop - 1
        while first > 1 and is_free(first - 1):
            first -= 1
        while last + 1 < len(columns) and is_free(last + 1):
            last += 1
        best = least
        for start in range(first, least.start + 1):
            for end in range(least.stop - 1, last + 1):
                left, right = columns[start].left, columns[end].right
                is_centred = abs((left + right) / 2 - run.middle) < 0.25 * (right - left) / (end - start + 1)
                is_better = is_centred and end - start >= len(best)
                if is_better and self._is_whole(start, end) and self._is_nearest(run, runs, start, end):
                    best = range(start, end + 1)
        return best

    def _is_whole(self, start: int, end: int) -> bool:
        """Whether these columns cut through no group below."""
        spans = [stack[-1].span for stack in (self._stacks[start], self._stacks[end]) if stack]
        return all(start <= span.start and span.stop <= end + 1 for span in spans)

    def _is_nearest(self, run: Run, runs: list[Run], start: int, end: int) -> bool:
        """Whether no other header of the line is much nearer to the outer columns."""
        rivals = [other for other in runs if other is not run and place(other, self._columns)]
        return all(
            abs(run.middle - column.middle) < 1.6 * abs(other.middle - column.middle)
            for column in (self._columns[start], self._columns[end])
            for other in rivals
        )


def _hull(indexes: Sequence[int]) -> range:
    return range(min(indexes), max(indexes) + 1) if indexes else range(0)
