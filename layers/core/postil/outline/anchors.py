"""Finds where a string stands in a document, however it was broken, hyphenated or marked up."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

from postil.text.folding import Folded, fold
from postil.text.model import Reading
from postil.text.visible import Visible

_PAGE_REFERENCE = re.compile(r"\.*(\d{1,4}|[ivxlc]{1,6})\.?|\.{3,}.{0,8}")
_MATCHES_WEIGHED = 300
# What stands for the page being read in a text that has no pages.
_SCREEN_CHARS = 3000


@dataclass(frozen=True, slots=True)
class Anchor:
    start: int
    end: int
    page: int | None
    ends_line: bool = False


class Anchors:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._text = reading, reading.text
        self._folded = Folded(Visible.of(reading))
        self._lines, self._starts = self._folded.lines, self._folded.starts
        self._places: dict[str, list[int]] = {}
        for place, line in enumerate(self._lines):
            self._places.setdefault(line, []).append(place)

    def find(self, string: str, page: int | None = None, after: int = -1, near: int | None = None) -> Anchor | None:
        """The likeliest heading. Among equals: the nearest to `near`, or else the first that lies past `after`."""
        needle = fold(string)
        if not needle:
            return None

        def rank(at: int) -> tuple[int, ...]:
            start, end = self._folded.range_of(at, at + len(needle))
            marked = self._with_marks(start)
            order = (abs(marked - near),) if near is not None else (marked <= after, marked)
            return (self._standing(at, at + len(needle), start, end), *order)

        best = min(self._matches(needle, page, after if near is None else near), key=rank, default=None)
        return None if best is None else self._anchor(*self._folded.range_of(best, best + len(needle)))

    def in_view(self, string: str, offset: int) -> Anchor | None:
        """For someone who reads at `offset`: the match that begins there, or else the best on that page."""
        needle = fold(string)
        if not needle:
            return None
        page = self._reading.page_at(offset)
        low, high = self._reading.page_range(page) if page else (offset, offset + _SCREEN_CHARS)

        def rank(at: int) -> tuple[int, ...]:
            start, end = self._folded.range_of(at, at + len(needle))
            begins_there = offset in (start, self._with_marks(start))
            standing = self._standing(at, at + len(needle), start, end)
            return not begins_there, not low <= start < high, standing, abs(start - offset)

        matches = self._matches(needle, None, offset) | self._matches(needle, page, offset)
        best = min(matches, key=rank, default=None)
        return None if best is None else self._anchor(*self._folded.range_of(best, best + len(needle)))

    def nearest(self, string: str) -> list[Anchor]:
        """What a string that was not found may have meant, best first."""
        needle = fold(string)[:200]
        size = min(6, max(2, len(needle) // 3))
        votes: Counter[int] = Counter()
        for offset in range(0, len(needle) - size + 1, max(1, size // 2)):
            places = list(islice(self._occurrences(needle[offset : offset + size], 0, len(self._folded.text)), 200))
            votes.update(max(0, at - offset) for at in places)
        ranges = {
            self._whole_words(at, min(at + len(needle), len(self._folded.text))) for at, _ in votes.most_common(40)
        }
        scored = [(SequenceMatcher(None, needle, fold(self._text[slice(*each)])).ratio(), each) for each in ranges]
        chosen: list[tuple[int, int]] = []
        for score, (start, end) in sorted(scored, key=lambda pair: (-pair[0], pair[1])):
            if score >= 0.5 and all(end <= other[0] or other[1] <= start for other in chosen):
                chosen.append((start, end))
        return [Anchor(start, end, self._reading.page_at(start)) for start, end in chosen[:3]]

    def _matches(self, needle: str, page: int | None, around: int) -> set[int]:
        """A common word has too many to weigh: those are its first, those near `around`, and its own lines."""
        low, high = map(self._folded.place_of, self._reading.page_range(page) if page else (0, len(self._text)))
        middle = max(low, self._folded.place_of(around - 2000))
        lines = (self._starts[place] for place in self._places.get(needle, []))
        return {
            at
            for found in (self._occurrences(needle, low, high), self._occurrences(needle, middle, high), lines)
            for at in islice((at for at in found if low <= at < high), _MATCHES_WEIGHED)
        }

    def _occurrences(self, needle: str, low: int, high: int) -> Iterator[int]:
        while (low := self._folded.text.find(needle, low, high + len(needle) - 1)) >= 0:
            yield low
            low += 1

    def _standing(self, at: int, stop: int, start: int, end: int) -> int:
        """How much a match looks like a heading; the lowest is best."""
        first, last = self._folded.line_at(at), self._folded.line_at(stop - 1)
        opens, rest = at == self._starts[first], self._folded.text[stop : self._starts[last + 1]]
        kind = next((span.kind for span in self._reading.spans_in(start, start + 1)), None)
        if _is_spaced(self._text[start - 1 : start + 1]) or _is_spaced(self._text[end - 1 : end + 1]):
            return 9
        if kind == "furniture":
            return 8
        if rest and _PAGE_REFERENCE.fullmatch(rest) and kind != "heading":
            return 7
        if kind == "heading":
            return 0 if opens and not rest else 1
        if not opens:
            return 6
        # In a list of contents without page numbers, a line and its neighbour both stand again further on.
        is_listed = self._recurs(first) and (self._recurs(first - 1) or self._recurs(last + 1))
        return 4 if rest else 3 if is_listed or kind in ("list_item", "table_row") else 2

    def _recurs(self, place: int) -> bool:
        if not 0 <= place < len(self._lines) or self._places[self._lines[place]][-1] == place:
            return False
        return all(span.kind != "furniture" for span in self._reading.spans_in(*self._folded.range_of_line(place)))

    def _with_marks(self, start: int) -> int:
        """A heading's marks belong to its section, not to the one before."""
        line = self._text.rfind("\n", max(0, start - 20), start) + 1
        return line if start - line <= 20 and not fold(self._text[line:start]) else start

    def _anchor(self, start: int, end: int) -> Anchor:
        start = self._with_marks(start)
        return Anchor(start, end, self._reading.page_at(start), not fold(self._text[end : end + 80].partition("\n")[0]))

    def _whole_words(self, at: int, stop: int) -> tuple[int, int]:
        start, end = self._folded.range_of(at, stop)
        while start > 0 and _is_spaced(self._text[start - 1 : start + 1]) and end - start < 300:
            start -= 1
        while _is_spaced(self._text[end - 1 : end + 1]) and end - start < 300:
            end += 1
        lines = (found.span() for found in re.compile(r"[^\n#]+").finditer(self._text, start, end))
        return max(lines, key=lambda span: span[1] - span[0], default=(start, end))


def _is_spaced(pair: str) -> bool:
    """Whether two characters are within one word, in a script that puts spaces between words."""
    return len(pair) == 2 and pair.isalnum() and max(pair) < "\u0e00"
