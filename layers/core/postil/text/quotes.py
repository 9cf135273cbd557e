"""Words that a revision took away, kept with enough of their surroundings to know them when they come back."""

from array import array
from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from postil.text.model import Reading
from postil.text.words import WORD, sentences

# Enough to tell one row from its copy in another table.
_CONTEXT_CHARS = 120
_SENTENCE_CHARS = 600
# Words that stand more often than this cannot be told apart, and trying each place would take quadratic time.
_MOST_PLACES = 200


class Quote(NamedTuple):
    text: str
    before: str
    after: str


class Quotes:
    """Of one reading."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._sentences = cache(lambda span: sentences(reading.text, span.start, span.end, span.kind))
        self._index: _WordIndex | None = None

    def of(self, start: int, end: int) -> Quote:
        """Its surroundings take in the rest of its sentences."""
        first, last = self._sentences_around(start, end)
        text = self._reading.text
        before = text[max(min(first, start - _CONTEXT_CHARS), 0) : start]
        return Quote(text[start:end], before, text[end : max(last, end + _CONTEXT_CHARS)])

    def find(self, quote: Quote, may_be: Callable[[int, int], bool]) -> tuple[int, int] | None:
        """The place that has the same words in the same sentences. Of several, the one most like it, if one is."""
        self._index = self._index or _WordIndex(self._reading.text)
        before, after = WORD.findall(quote.before)[::-1], WORD.findall(quote.after)
        text = self._reading.text
        likeness: dict[tuple[int, int], int] = {}
        for start, end in self._index.places(WORD.findall(quote.text)):
            if not may_be(start, end):
                continue
            first, last = self._sentences_around(start, end)
            here = self.of(start, end)
            same_before = _in_common(before, WORD.findall(here.before)[::-1])
            same_after = _in_common(after, WORD.findall(here.after))
            if same_before >= len(WORD.findall(text, first, start)) and same_after >= len(
                WORD.findall(text, end, last)
            ):
                likeness[start, end] = same_before + same_after
        most = max(likeness.values(), default=0)
        best = [place for place, each in likeness.items() if each == most]
        return best[0] if len(best) == 1 else None

    def _sentences_around(self, start: int, end: int) -> tuple[int, int]:
        blocks = self._reading.spans_in(start, end)
        if not blocks:
            return start, end
        opening, closing = self._sentences(blocks[0]), self._sentences(blocks[-1])
        if not (opening and closing):
            return start, end
        first = opening[max(bisect_right(opening, start, key=lambda each: each[0]) - 1, 0)][0]
        last = closing[max(bisect_right(closing, end - 1, key=lambda each: each[0]) - 1, 0)][1]
        return max(min(first, start), start - _SENTENCE_CHARS), min(max(last, end), end + _SENTENCE_CHARS)


class _WordIndex:
    """Arrays of numbers, since a long text has millions of words."""

    def __init__(self, text: str) -> None:
        self._numbers: dict[str, int] = {}
        self._words, self._starts, self._ends = array("i"), array("i"), array("i")
        self._places: list[array[int]] = []
        for place, found in enumerate(WORD.finditer(text)):
            number = self._numbers.setdefault(found[0], len(self._numbers))
            if number == len(self._places):
                self._places.append(array("i"))
            self._places[number].append(place)
            self._words.append(number)
            self._starts.append(found.start())
            self._ends.append(found.end())

    def places(self, words: list[str]) -> list[tuple[int, int]]:
        if not words or any(word not in self._numbers for word in words):
            return []
        wanted = array("i", (self._numbers[word] for word in words))
        rarest = min(range(len(wanted)), key=lambda at: len(self._places[wanted[at]]))
        if len(self._places[wanted[rarest]]) > _MOST_PLACES:
            return []
        firsts = [place - rarest for place in self._places[wanted[rarest]] if place >= rarest]
        firsts = [first for first in firsts if self._words[first : first + len(wanted)] == wanted]
        return [(self._starts[first], self._ends[first + len(wanted) - 1]) for first in firsts]


def _in_common(one: list[str], other: list[str]) -> int:
    count = 0
    while count < min(len(one), len(other)) and one[count] == other[count]:
        count += 1
    return count
