"""The headings that a document declares itself, whatever their type: in numbered series, and on its contents page."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from postil.text.model import Block

_NUMBERED = re.compile(r"(?:([^\W\d]{2,10}|§) ?)?(\d{1,3})([A-C]?)(?:[.:]? ?[—–-] ?|[.:]? +|[.:]?$)(.*)")
_LABELS = frozenset(
    [
        "item",
        "note",
        "article",
        "section",
        "chapter",
        "part",
        "clause",
        "rule",
        "schedule",
        "annex",
        "appendix",
        "§",
        "artikel",
        "kapitel",
        "chapitre",
        "artículo",
        "capítulo",
        "статья",
        "глава",
        "раздел",
    ]
)
_ENTRY = re.compile(r"(.*[^\W\d].*?)[ |…]+(\d{1,4})[ |]*")
_MAX_CHARS = 220
_MIN_SERIES = 3
_MIN_ENTRIES = 4
_MAX_NAMESAKES = 20


@dataclass(frozen=True, slots=True)
class _Entry:
    """A line of a contents page."""

    key: str
    listed_on: int
    page: int
    is_link: bool
    """A link gives the page of the file, and a number the page as it is printed."""


def key_of(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def in_series(blocks: Sequence[Block]) -> set[int]:
    """The indexes of short paragraphs that look alike, count upwards and have text between them."""
    alike: dict[tuple[object, ...], list[tuple[int, int]]] = defaultdict(list)
    for index, block in enumerate(blocks):
        found = _NUMBERED.fullmatch(block.text) if _is_short(block) else None
        if not (found and block.hints):
            continue
        label, title = (found[1] or "").lower(), found[4]
        is_bold = bool(block.hints.get("bold"))
        if label in _LABELS:
            is_title = not title[:1].islower() and (is_bold or _is_titled(title))
        else:
            is_title = not label and _is_titled(title) and len(title) > 3 and (is_bold or title.isupper())
        if is_title and not title[-1:].isdigit() and " … " not in title:
            alike[label, is_bold, round(float(block.hints["size"]))].append((index, int(found[2])))
    members: set[int] = set()
    for chain in (chain for numbered in alike.values() for chain in _chains(numbered)):
        apart = sum(after - before > 1 for before, after in pairwise(chain))
        if len(chain) >= _MIN_SERIES and apart > 0.6 * (len(chain) - 1):
            members.update(chain)
    return members


def _chains(numbered: list[tuple[int, int]]) -> Iterator[list[int]]:
    """Stretches that count upwards. A number may be skipped, or recur with a letter as "1" does in "1A"."""
    chain = numbered[:1]
    for member in [*numbered[1:], (0, -1)]:
        if not 0 <= member[1] - chain[-1][1] <= 3:
            if chain[-1][1] - chain[0][1] >= _MIN_SERIES - 1:
                yield [index for index, _ in chain]
            chain = []
        chain.append(member)


def _is_short(block: Block) -> bool:
    hints = block.hints or {}
    return block.kind == "paragraph" and "size" in hints and len(block.text) <= _MAX_CHARS and float(hints["lines"]) < 4


def _is_titled(title: str) -> bool:
    words = [word for word in title.split() if len(word) > 3]
    return sum(word[0].islower() for word in words) <= len(words) / 4


def in_contents(blocks: Sequence[Block]) -> set[int]:
    """The indexes of the paragraphs that a contents page names, on the pages that it gives."""
    titles: dict[str, list[int]] = defaultdict(list)
    for index, block in enumerate(blocks):
        if _is_short(block) and not (block.hints or {}).get("goes_to"):
            titles[key_of(block.text)].append(index)
    listed: set[int] = set()
    for entries in _contents_pages(blocks):
        pairs = [
            (entry, index, (blocks[index].page or 0) - entry.page)
            for entry in entries
            for index in titles.get(entry.key, [])[:_MAX_NAMESAKES]
            if blocks[index].page != entry.listed_on
        ]
        # Printed numbers lag behind the file's by the pages of the front matter, which most entries agree on.
        lags = Counter(lag for entry, _, lag in pairs if not entry.is_link)
        lag, votes = lags.most_common(1)[0] if lags else (0, 0)
        for entry, index, own in pairs:
            if own == 0 if entry.is_link else votes >= _MIN_SERIES and abs(own - lag) <= 1:
                listed.add(index)
    return listed


def _contents_pages(blocks: Sequence[Block]) -> Iterator[list[_Entry]]:
    pages: dict[int, list[_Entry]] = defaultdict(list)
    for block in blocks:
        if block.page and block.kind in ("paragraph", "list_item", "table_row") and len(block.text) <= _MAX_CHARS:
            found = _ENTRY.fullmatch(block.text) if block.text.rstrip(" |")[-1:].isdigit() else None
            key = key_of(found[1] if found else block.text)
            if target := (block.hints or {}).get("goes_to"):
                pages[block.page].append(_Entry(key, block.page, int(target), is_link=True))
            elif found:
                pages[block.page].append(_Entry(key, block.page, int(found[2]), is_link=False))
    for entries in pages.values():
        rising = sum(before.page <= after.page for before, after in pairwise(entries))
        if len(entries) >= _MIN_ENTRIES and rising >= 0.8 * (len(entries) - 1):
            yield [entry for entry in entries if len(entry.key) > 2]
