"""Maps a range from one reading to another: for a revision, a rereading and a citation alike.

`follow` is the one function that does so. Its map is all numbers, so that can outlive the old text.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from postil.text.model import Reading
from postil.text.pairing import Pairing, Range
from postil.text.words import first_word, trimmed

# A passage's remains may lie far apart. Beyond this many characters more than its length, only the longest counts.
_SCATTER_CHARS = 2_000
_NOT_SPACE = re.compile(r"\S")


class Run(NamedTuple):
    """Characters that are the same in both texts."""

    start: int
    end: int
    new_start: int
    joins: bool
    """Whether nothing that counts parts it from the run before, in both texts."""

    @property
    def new_end(self) -> int:
        return self.new_start + self.end - self.start


class Followed(NamedTuple):
    start: int
    end: int
    is_changed: bool
    """If so, the range is empty, and lies about where the passage stood."""


def follow(runs: list[Run], place: Followed) -> Followed:
    """The same passage in the new text."""
    first, beyond = _touched(runs, place.start, place.end)
    touched = runs[first:beyond]
    if not touched:
        near = runs[first - 1].new_end if first else 0
        return Followed(near, near, is_changed=True)
    head, tail = touched[0], touched[-1]
    start = head.new_start + max(place.start - head.start, 0)
    is_head_whole = head.start <= place.start or head.joins
    is_tail_whole = place.end <= tail.end or (beyond < len(runs) and runs[beyond].joins)
    if place.is_changed or not (is_head_whole and is_tail_whole and all(run.joins for run in touched[1:])):
        return Followed(start, start, is_changed=True)
    return Followed(start, tail.new_end - max(tail.end - place.end, 0), is_changed=False)


class RangeMap:
    """Between two readings that are both at hand.

    A range stands if each of its rows and sentences does. With `by_words` it is enough that its own words stand,
    whatever has become of their marks and of the words around them.
    """

    def __init__(self, old: Reading, new: Reading) -> None:
        self.old = old
        self.new = new
        self._pairing = Pairing(old, new)
        self._runs: dict[bool, list[Run]] = {}

    def runs(self, by_words: bool = False) -> list[Run]:
        """In the order of the old text."""
        if by_words not in self._runs:
            self._runs[by_words] = self._joined(self._pairing.same_ranges(by_words), by_words)
        return self._runs[by_words]

    def follow(self, start: int, end: int, by_words: bool = False) -> Range | None:
        """None if the passage has changed."""
        blocks = self.old.spans_in(start, end)
        is_in_margin = bool(blocks) and all(span.kind == "furniture" for span in blocks)
        runs = self._furniture_runs if is_in_margin else self.runs(by_words)
        place = follow(runs, Followed(start, end, is_changed=False))
        if place.is_changed and by_words:
            place = follow(runs, Followed(*trimmed(self.old.text, start, end), is_changed=False))
        return None if place.is_changed else (place.start, place.end)

    def where_it_stood(self, start: int, end: int) -> Range:
        """What has taken a changed passage's place. The range is empty if nothing has."""
        runs = self.runs(by_words=True)
        remains = sorted(self._pairing.counterparts(start, end)) if start < end else []
        if not remains:
            near = follow(runs, Followed(start, start, is_changed=True)).start
            return near, near
        low, high = remains[0][0], remains[-1][1]
        if high - low > end - start + _SCATTER_CHARS:
            low, high = max(remains, key=lambda each: each[1] - each[0])
        # What still stands before and after the passage was no part of it.
        before = follow(runs, Followed(*self._last_before(runs, start), is_changed=False))
        if low <= before.end <= high and not before.is_changed:
            low = before.end
        after = follow(runs, Followed(*self._first_after(runs, end), is_changed=False))
        if low <= after.start <= high and not after.is_changed:
            high = after.start
        return low, high

    def has_arrived(self, start: int, end: int) -> bool:
        """Whether a range of the new text has words of a row or sentence that the old text lacks."""
        place = bisect_right(self._arrivals, start, key=lambda each: each[1])
        return place < len(self._arrivals) and self._arrivals[place][0] < end

    @cached_property
    def is_same_text(self) -> bool:
        return self.old.text.split() == self.new.text.split()

    @cached_property
    def _arrivals(self) -> list[Range]:
        arrivals = []
        reached = 0
        for start, end in [*sorted((run.new_start, run.new_end) for run in self.runs()), (len(self.new.text), 0)]:
            if first_word(self.new.text, reached, start):
                arrivals.append(trimmed(self.new.text, reached, start))
            reached = end
        return arrivals

    @cached_property
    def _furniture_runs(self) -> list[Run]:
        """Running headers have their own map, since a page break that moves must not part a sentence."""
        return self._joined(self._pairing.same_furniture(), by_words=False)

    def _joined(self, pairs: Iterator[tuple[Range, Range]], by_words: bool) -> list[Run]:
        runs: list[Run] = []
        for (start, end), (new_start, _) in sorted(pairs):
            last = runs[-1] if runs else Run(0, 0, 0, joins=False)
            joins = _is_idle(self.old, last.end, start, by_words) and _is_idle(
                self.new, last.new_end, new_start, by_words
            )
            if runs and joins and self.old.text[last.end : start] == self.new.text[last.new_end : new_start]:
                runs[-1] = last._replace(end=end)
            else:
                runs.append(Run(start, end, new_start, joins))
        return runs

    @staticmethod
    def _last_before(runs: list[Run], offset: int) -> Range:
        """The last character before the offset that is in a run."""
        place = bisect_left(runs, offset, key=lambda run: run.start)
        end = min(runs[place - 1].end, offset) if place else 0
        return max(end - 1, 0), end

    @staticmethod
    def _first_after(runs: list[Run], offset: int) -> Range:
        place = bisect_right(runs, offset, key=lambda run: run.end)
        start = max(runs[place].start, offset) if place < len(runs) else offset
        return start, start + 1


def _touched(runs: list[Run], start: int, end: int) -> tuple[int, int]:
    first = bisect_right(runs, start, key=lambda run: run.end)
    return first, bisect_left(runs, max(end, start + 1), key=lambda run: run.start)


def _is_idle(reading: Reading, start: int, end: int, by_words: bool) -> bool:
    """Whether there is only white space and running headers; with `by_words`, Markdown's marks too."""
    if start > end:
        return False
    while start < end:
        found = first_word(reading.text, start, end) if by_words else _NOT_SPACE.search(reading.text, start, end)
        if not found:
            return True
        holder = reading.spans_in(found.start(), found.start() + 1)
        if not (holder and holder[0].kind == "furniture"):
            return False
        start = holder[0].end
    return True
