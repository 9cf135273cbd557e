"""A hit in brief: its place, and the stretch of its text that has the most of the query."""

import re
from collections import Counter
from typing import Final

from postil.search.hits import Hit
from postil.search.index.terms import STOP_WORDS

BRIEF_CHARS: Final = 300
_ELLIPSIS = "…"
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")
_OPENING = re.compile(r"(?<=[.!?:;])\s+|[。\n]\s*")
# Words that agree this far are taken for forms of one word.
_STEM_CHARS = 5
_LEAD_CHARS = 40


def brief(hit: Hit, query: str) -> Hit:
    fields = {name: getattr(hit, name) for name in Hit.BRIEF_FIELDS}
    fields["text"] = best_stretch(hit.text, query)
    if hit.line is None:
        del fields["line"]
    return Hit(**fields)


def best_stretch(text: str, query: str) -> str:
    if len(text) <= BRIEF_CHARS:
        return text
    room = BRIEF_CHARS - 2 * len(_ELLIPSIS)
    wanted = {_stem(word) for word in _WORD.findall(query) if word.casefold() not in STOP_WORDS}
    found = [word for word in _WORD.finditer(text) if _stem(word[0]) in wanted]
    counts = Counter(_stem(word[0]) for word in found)

    def worth(start: int) -> float:
        """A word counts for more if it is long, and if the passage has it seldom."""
        inside = {_stem(word[0]) for word in found if start <= word.start() and word.end() <= start + room}
        return sum(len(stem) / counts[stem] ** 0.5 for stem in sorted(inside))

    # An answer follows the words that ask for it. So of stretches that are worth the same, the last is taken, and one
    # that opens a sentence or a row is preferred.
    openings = [0, *(gap.end() for gap in _OPENING.finditer(text))]
    before_words = [text.find(" ", max(word.start() - _LEAD_CHARS, 0), word.start()) + 1 for word in found]
    starts = [*reversed(openings), *reversed(before_words), *(word.start() for word in found)]
    start = max(starts, key=worth) if found else 0
    # Room that is left at the end goes to what stands before.
    start = min([start, *(opening for opening in openings if opening + room >= len(text))])
    end = start + room
    if end >= len(text):
        return _ELLIPSIS + text[start:]
    last_space = text.rfind(" ", end - _LEAD_CHARS, end + 1)
    return _ELLIPSIS * (start > 0) + text[start : end if last_space < 0 else last_space] + _ELLIPSIS


def _stem(word: str) -> str:
    return word.casefold()[:_STEM_CHARS]
