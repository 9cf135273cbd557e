"""Compares two versions of a text unit by unit: which units stayed, changed, came and went."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from postil.text.model import Reading, Span

Pair = tuple[int, int]
"""The index of an old unit, and that of a new one."""

# Chinese, Japanese and Korean are compared by character, since they need no spaces.
_WORD = re.compile(r"[\u2e80-\u9fff\uac00-\ud7af]|[^\W\u2e80-\u9fff\uac00-\ud7af]+(?:[.,]\d+)*")
_LEAST_LIKENESS = 0.5
_SAME_LEAD_BONUS = 0.3
# About this many pairs of units are compared in one stretch of changes, so that time grows with its length alone.
_COMPARISONS = 20_000


@dataclass(frozen=True, slots=True)
class Unit:
    text: str
    """With single spaces, because lines that break elsewhere are no change."""
    is_row: bool = False

    @classmethod
    def of(cls, text: str, is_row: bool = False) -> "Unit":
        return cls(" ".join(text.split()), is_row)

    @classmethod
    def of_span(cls, reading: Reading, span: Span) -> "Unit":
        text = reading.of(span)
        if span.kind == "code":
            # In Python and YAML, a line that is indented further means something else.
            return cls("\n".join(line.rstrip() for line in text.splitlines() if line.strip()))
        return cls.of(text, span.kind == "table_row")

    @property
    def lead(self) -> str:
        """What tends to name it: a row's first cell, or the first words."""
        if self.is_row:
            return self.text.lstrip("| ").partition("|")[0]
        return " ".join(self.text.split(" ", 3)[:3])


class Change(NamedTuple):
    """Indexes of units. An added one has no `before`, and a removed one no `after`."""

    before: int | None
    after: int | None


@dataclass(frozen=True)
class Comparison:
    unchanged: list[Pair]
    changes: list[Change]
    """In reading order. A unit that moved is removed in one place and added in another."""


def compare(old: Sequence[Unit], new: Sequence[Unit]) -> Comparison:
    unchanged = aligned([unit.text for unit in old], [unit.text for unit in new])
    changes: list[Change] = []
    for olds, news in _gaps(unchanged, range(len(old)), range(len(new))):
        changes += _changes(old, new, olds, news)
    return Comparison(unchanged, changes)


def moved_rows(old: Sequence[Unit], new: Sequence[Unit], changes: Iterable[Change]) -> list[Pair]:
    """Rows that went in one place and came in another under their own name, as when a table is sorted by price."""

    def names(units: Sequence[Unit]) -> dict[int, Hashable]:
        return {at: unit.lead for at, unit in enumerate(units) if unit.is_row and unit.lead}

    lone = set(changes)
    namesakes = unique_pairs(names(old), names(new))
    moved = [(before, after) for before, after in namesakes if {Change(before, None), Change(None, after)} <= lone]
    return [(before, after) for before, after in moved if _is_name(old[before].lead)]


def _is_name(lead: str) -> bool:
    """A running number does not make two rows the same."""
    return not lead.strip(" .").isdecimal()


def blocks_of(reading: Reading) -> list[Span]:
    """What a reading is compared by. Running headers and page numbers are left out."""
    return [span for span in reading.spans if span.kind != "furniture"]


def compare_readings(old: Reading, new: Reading) -> Comparison:
    """The indexes are those of `blocks_of`."""

    def units(reading: Reading) -> list[Unit]:
        return [Unit.of_span(reading, span) for span in blocks_of(reading)]

    return compare(units(old), units(new))


def aligned(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Equal items, in order on both sides. This is patience diff; difflib takes quadratic time on a long table."""
    pairs: list[Pair] = []
    waiting = [(range(len(old)), range(len(new)))]
    while waiting:
        olds, news = waiting.pop()
        while olds and news and old[olds[0]] == new[news[0]]:
            pairs.append((olds[0], news[0]))
            olds, news = olds[1:], news[1:]
        while olds and news and old[olds[-1]] == new[news[-1]]:
            pairs.append((olds[-1], news[-1]))
            olds, news = olds[:-1], news[:-1]
        if not (olds and news):
            continue
        before, after = {at: old[at] for at in olds}, {at: new[at] for at in news}
        if anchors := _in_order(unique_pairs(before, after) or _pairs_by_turn(before, after)):
            pairs += anchors
            waiting += _gaps(anchors, olds, news)
    return sorted(pairs)


def unique_pairs(old: dict[int, Hashable], new: dict[int, Hashable]) -> list[Pair]:
    """The indexes of the items that stand exactly once on each side."""
    in_old, in_new = Counter(old.values()), Counter(new.values())
    places = {item: at for at, item in new.items()}
    return [(at, places[item]) for at, item in old.items() if in_old[item] == in_new[item] == 1]


def _pairs_by_turn(old: dict[int, Hashable], new: dict[int, Hashable]) -> list[Pair]:
    """Where every item repeats, its first occurrence goes with the first, and so on."""

    def numbered(items: dict[int, Hashable]) -> dict[int, Hashable]:
        seen: Counter[Hashable] = Counter()
        turns: dict[int, Hashable] = {}
        for at, item in items.items():
            seen[item] += 1
            turns[at] = (item, seen[item])
        return turns

    return unique_pairs(numbered(old), numbered(new))


def _in_order(pairs: list[Pair]) -> list[Pair]:
    """The most pairs of which no two cross: a longest increasing subsequence."""
    ends: list[Pair] = []
    earlier: dict[Pair, Pair | None] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        earlier[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    kept = []
    last = ends[-1] if ends else None
    while last:
        kept.append(last)
        last = earlier[last]
    return kept[::-1]


def _gaps(pairs: Iterable[Pair], olds: range, news: range) -> Iterator[tuple[range, range]]:
    """What lies before, between and after the pairs."""
    bounds = [(olds.start - 1, news.start - 1), *pairs, (olds.stop, news.stop)]
    for first, last in pairwise(bounds):
        if last[0] - first[0] > 1 or last[1] - first[1] > 1:
            yield range(first[0] + 1, last[0]), range(first[1] + 1, last[1])


def _changes(old: Sequence[Unit], new: Sequence[Unit], olds: range, news: range) -> Iterator[Change]:
    """For a stretch in which no unit stayed as it was."""
    pairs: list[Pair] = []
    if len(olds) * len(news) > _COMPARISONS:
        pairs = _in_order(unique_pairs({at: old[at].lead for at in olds}, {at: new[at].lead for at in news}))
    for gap in list(_gaps(pairs, olds, news)):
        pairs += _most_alike(old, new, *gap)
    for lone_olds, lone_news in list(_gaps(sorted(pairs), olds, news)):
        # A paragraph in another's place is that one rewritten, whereas a row with other words is another row.
        if len(lone_olds) == len(lone_news) == 1 and not (old[lone_olds[0]].is_row or new[lone_news[0]].is_row):
            pairs.append((lone_olds[0], lone_news[0]))
    next_old, next_new = olds.start, news.start
    for before, after in [*sorted(pairs), (olds.stop, news.stop)]:
        yield from (Change(at, None) for at in range(next_old, before))
        yield from (Change(None, at) for at in range(next_new, after))
        if before in olds:
            yield Change(before, after)
        next_old, next_new = before + 1, after + 1


def _most_alike(old: Sequence[Unit], new: Sequence[Unit], olds: range, news: range) -> list[Pair]:
    """Pairs units by the words that they share, the likest first, so that no two pairs cross."""
    if not (olds and news):
        return []
    reach = max(2, _COMPARISONS // len(olds))
    new_words = {at: _words(new[at]) for at in news}
    candidates = []
    for place, before in enumerate(olds):
        words, lead = _words(old[before]), old[before].lead
        level = place * len(news) // len(olds)
        for after in news[max(level - reach, 0) : level + reach + 1]:
            likeness = 2 * len(words & new_words[after]) / (len(words) + len(new_words[after]) or 1)
            if lead and lead == new[after].lead:
                likeness += _SAME_LEAD_BONUS
            if likeness >= _LEAST_LIKENESS:
                candidates.append((-likeness, abs(after - news[level]), before, after))
    pairs = [(olds.start - 1, news.start - 1), (olds.stop, news.stop)]
    for _, _, before, after in sorted(candidates):
        place = bisect_left(pairs, (before, after))
        lower, upper = pairs[place - 1], pairs[place]
        if lower[0] < before < upper[0] and lower[1] < after < upper[1]:
            pairs.insert(place, (before, after))
    return pairs[1:-1]


def _words(unit: Unit) -> frozenset[str]:
    return frozenset(_WORD.findall(unit.text.casefold()))
