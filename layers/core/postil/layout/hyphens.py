"""Decides whether a hyphen at a line's end belongs to the word."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from postil.layout.lines import SOFT_HYPHEN
from postil.text import english, markup
from postil.text.model import Block

_BROKEN = re.compile(rf"(?<!\w)(?P<head>\w++){SOFT_HYPHEN}(?P<tail>\w+)")
_WORD = re.compile(rf"[\w{SOFT_HYPHEN}-]+")
_ADDRESS = re.compile(r"://|^www\.|@")
_MAX_ADDRESS_CHARS = 200
_PREFIX = re.compile(
    "anti|auto|bio|con|counter|dis|hyper|inter|macro|micro|mis|mono|out|over|per|pro|pre|sub|super|trans?|under"
)
_SUFFIX = re.compile("able|ally|ate|ions?|ism|less|ness|ship|ting|ted|wise")
"""These are in the dictionary, but seldom half of a compound."""
_SAMPLE_BLOCKS = 200
_MIN_SAMPLE_WORDS = 30
"""Fewer words do not show their language, and are taken for English."""
_MIN_HALF_CHARS = 3
_MIN_CHAINED_HALF_CHARS = 2
"""Within "up-to-date", even the shortest halves are words."""
_MIN_FOREIGN_HEAD_CHARS, _MIN_FOREIGN_TAIL_CHARS = 5, 4
"""Without a dictionary, a shorter half is more likely a syllable that happens to be a word."""


def mend_hyphens(blocks: Sequence[Block]) -> None:
    """The hyphen goes, unless the document spells the word with one, or its halves are words and the whole is none."""
    broken = [block for block in blocks if SOFT_HYPHEN in block.text]
    if not broken:
        return
    spelling = _Spelling(_words_in(blocks), _is_english(broken))
    for block in broken:
        markup.rewrite(block, spelling.mended)


def _words_in(blocks: Sequence[Block]) -> set[str]:
    """Of "up-to-date", these are "up", "to", "date", "up-to" and "to-date"."""
    words: set[str] = set()
    for block in blocks:
        for word in set(_WORD.findall(block.text.lower())):
            parts = word.split("-")
            words.update(parts, map("-".join, pairwise(parts)))
    return words


def _is_english(blocks: Sequence[Block]) -> bool:
    sample = " ".join(block.text for block in blocks[:_SAMPLE_BLOCKS]).split()
    return len(sample) < _MIN_SAMPLE_WORDS or english.is_language_of(sample)


@dataclass(frozen=True, slots=True)
class _Spelling:
    """How one document spells its words."""

    words: set[str]
    is_english: bool

    def mended(self, text: str) -> str:
        return _BROKEN.sub(self._mended_word, text).replace(SOFT_HYPHEN, "")

    def _mended_word(self, broken: re.Match[str]) -> str:
        head, tail = broken["head"], broken["tail"]
        before = broken.string[max(broken.start() - _MAX_ADDRESS_CHARS, 0) : broken.start()]
        is_address = _ADDRESS.search(re.split(r"\s", before)[-1])
        is_chained = before.endswith("-") or broken.string.startswith("-", broken.end())
        if is_address or self._is_compound(head.lower(), tail.lower(), is_chained):
            return f"{head}-{tail}"
        return head + tail

    def _is_compound(self, head: str, tail: str, is_chained: bool) -> bool:
        if head + tail in self.words:
            return False
        if f"{head}-{tail}" in self.words or (is_chained and tail in self.words):
            return True
        if self.is_english:
            return self._is_english_compound(head, tail, is_chained)
        are_long = len(head) >= _MIN_FOREIGN_HEAD_CHARS and len(tail) >= _MIN_FOREIGN_TAIL_CHARS
        return are_long and head in self.words and tail in self.words

    def _is_english_compound(self, head: str, tail: str, is_chained: bool) -> bool:
        if len(head) == 1 and head.isascii():
            # No typesetter breaks a word after its first letter, so this is "e-mail" or "x-ray".
            return True
        shortest = _MIN_CHAINED_HALF_CHARS if is_chained else _MIN_HALF_CHARS
        if min(len(head), len(tail)) < shortest or _PREFIX.fullmatch(head) or _SUFFIX.fullmatch(tail):
            return False
        known = english.dictionary()
        return head + tail not in known and all(half in known or half in self.words for half in (head, tail))
