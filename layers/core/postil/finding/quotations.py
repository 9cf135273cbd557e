"""Where a quotation stands in a reading; or, if it does not, what it may have meant."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from postil.finding.matcher import PhraseMatcher
from postil.finding.offsets import ByteOffsets
from postil.text.characters import UNSPACED
from postil.text.folding import squeezed
from postil.text.model import Reading
from postil.text.phrases import Phrase
from postil.text.visible import HIDDEN, Visible

Range = tuple[int, int]

_OMISSION = re.compile(r"[\[(]?(?:…|\.{3,}|\.(?: \.){2,})[\])]?")
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}](?:[{HIDDEN}]*+[^\W{UNSPACED}]|[.,]\d)*")
# A wording that shares less than this part of a quotation's letters is no help.
_LEAST_SHARE = 0.4
# Comparing two wordings takes time that grows with the square of their length.
_MAX_COMPARED_WORDS = 400


@dataclass(frozen=True, slots=True)
class Quoted:
    """One place of a quotation. Its offsets are those of the reading's text."""

    parts: tuple[Range, ...]
    """Several where the quotation leaves something out."""
    page: int | None
    """Where it begins."""
    text: str
    """The reading's own words as a reader sees them, with … between the parts."""

    @property
    def start(self) -> int:
        return self.parts[0][0]

    @property
    def end(self) -> int:
        return self.parts[-1][1]


class Quotations:
    """Keep one for all the quotations of a reading, since it makes the visible text only once."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._visible = Visible.of(reading)
        self._data = self._visible.text.encode()

    def places(self, quote: str) -> list[Quoted]:
        """All of them, in order. `…` or `...` stands for what is left out.

        It is matched as knowledge-find matches `text` with `whole_word`. So "lawful" is not in "unlawful", nor
        "250,000" in "1,250,000".
        """
        parts = [part.strip() for part in _OMISSION.split(quote) if squeezed(Phrase(part).text)]
        if not parts:
            return []
        # The dots may be the document's own.
        if len(parts) > 1 and (whole := self._ranges(quote.strip())):
            return [self._quoted([each]) for each in whole]
        return [self._quoted(chain) for chain in _shortest_chains([self._ranges(part) for part in parts])]

    def nearest(self, quote: str) -> Quoted | None:
        """The wording most like a quotation that has no place; None if nothing is much like it."""
        wanted = [squeezed(word) for word in _WORD.findall(Phrase(quote).text)][:_MAX_COMPARED_WORDS]
        words, ranges = self._words
        if not (wanted and words):
            return None
        densest = _densest_window(words, wanted)
        first = max(densest - len(wanted) // 2 - 1, 0)
        window = words[first : densest + len(wanted) * 3 // 2 + 1]
        *runs, _ = SequenceMatcher(None, wanted, window, autojunk=False).get_matching_blocks()
        shared = sum(len(word) for run in runs for word in wanted[run.a : run.a + run.size])
        if shared < _LEAST_SHARE * sum(map(len, wanted)):
            return None
        # The words that differ may be the first or the last, so as many are taken on as the quotation has there.
        opening = max(first + runs[0].b - runs[0].a, 0)
        closing = min(first + runs[-1].b + len(wanted) - runs[-1].a, len(words)) - 1
        return self._quoted([self._visible.range_of(ranges[opening][0], ranges[closing][1])])

    def words_in(self, start: int, end: int) -> str:
        """A range of the reading's text, as a reader sees it."""
        return self._visible.words_in(start, end)

    def _ranges(self, text: str) -> list[Range]:
        matcher = PhraseMatcher(text, case_sensitive=False, whole_word=True)
        offsets = ByteOffsets(self._data)
        return [offsets.range_of(*found) for found in matcher.matches(self._data, 0, len(self._data))]

    def _quoted(self, parts: list[Range]) -> Quoted:
        text = " … ".join(self._visible.words_in(*part) for part in parts)
        return Quoted(tuple(parts), self._reading.page_at(parts[0][0]), text)

    @cached_property
    def _words(self) -> tuple[list[str], list[Range]]:
        found = list(_WORD.finditer(self._visible.text))
        return [squeezed(word[0]) for word in found], [word.span() for word in found]


def _shortest_chains(places: list[list[Range]]) -> list[list[Range]]:
    """Each takes one place of each part, in order. One that encloses another chain is left out."""
    by_end: dict[int, list[Range]] = {}
    for opening in places[0]:
        chain = [opening]
        for candidates in places[1:]:
            following = bisect_left(candidates, (chain[-1][1], 0))
            if following == len(candidates):
                return list(by_end.values())
            chain.append(candidates[following])
        by_end[chain[-1][1]] = chain
    return list(by_end.values())


def _densest_window(words: list[str], wanted: list[str]) -> int:
    """Where the run of as many words begins that has the most of the wanted ones. Long words count for more."""
    lacking = Counter(wanted)
    score = best_score = best = 0
    for at, word in enumerate(words):
        if word in lacking:
            lacking[word] -= 1
            score += len(word) if lacking[word] >= 0 else 0
        if at >= len(wanted) and (leaving := words[at - len(wanted)]) in lacking:
            lacking[leaving] += 1
            score -= len(leaving) if lacking[leaving] > 0 else 0
        if score > best_score:
            best_score, best = score, max(at - len(wanted) + 1, 0)
    return best
