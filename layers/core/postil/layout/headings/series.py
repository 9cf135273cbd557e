"""Finds numbered series of titles, such as "Item 1", "Item 1A" and "Item 2", which are headings in any type."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from postil.layout.headings.titles import is_title_case
from postil.layout.hints import is_bold, size_of
from postil.text.model import Block

_NUMBERED = re.compile(
    r"(?:(?P<label>(?i:item|note|article|section|chapter|part|clause|rule|schedule|annex|appendix|§"
    r"|artikel|kapitel|chapitre|artículo|capítulo|статья|глава|раздел)) ?)?"
    r"(?P<number>\d{1,3})[A-C]?(?:[.:]? ?[—–-] ?|[.:]? +|[.:]?$)(?P<title>.*)"
)
_MIN_MEMBERS = 3
_MIN_TITLE_CHARS = 4
_MAX_STEP = 3
"""A number may be skipped, or recur with a letter as "1" does in "1A"."""
_MIN_APART_SHARE = 0.6
"""Titles that follow each other with no text between them are a list."""


class _Member(NamedTuple):
    block_index: int
    number: int


def members(blocks: Sequence[Block], lines: Iterable[int]) -> set[int]:
    """Those of the lines, by their indexes, that look alike, count upwards and have text between them."""
    alike: dict[tuple[str, bool, int], list[_Member]] = defaultdict(list)
    for index in lines:
        block = blocks[index]
        found = _NUMBERED.fullmatch(block.text)
        if found and _is_title(found["title"], bool(found["label"]), is_bold(block)):
            kind = (found["label"] or "").lower(), is_bold(block), round(size_of(block))
            alike[kind].append(_Member(index, int(found["number"])))
    in_series: set[int] = set()
    for numbered in alike.values():
        for chain in filter(_is_series, _chains(numbered)):
            in_series.update(member.block_index for member in chain)
    return in_series


def _is_title(title: str, has_label: bool, bold: bool) -> bool:
    is_contents_entry = title[-1:].isdigit() or " … " in title
    if is_contents_entry:
        return False
    if has_label:
        return not title[:1].islower() and (bold or is_title_case(title))
    return len(title) >= _MIN_TITLE_CHARS and is_title_case(title) and (bold or title.isupper())


def _chains(numbered: list[_Member]) -> Iterator[list[_Member]]:
    chain = numbered[:1]
    for before, member in pairwise(numbered):
        if not 0 <= member.number - before.number <= _MAX_STEP:
            yield chain
            chain = []
        chain.append(member)
    yield chain


def _is_series(chain: list[_Member]) -> bool:
    span = chain[-1].number - chain[0].number + 1
    apart = sum(after.block_index - before.block_index > 1 for before, after in pairwise(chain))
    return min(len(chain), span) >= _MIN_MEMBERS and apart > _MIN_APART_SHARE * (len(chain) - 1)
