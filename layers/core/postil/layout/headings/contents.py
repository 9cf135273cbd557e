"""Finds the lines that a contents page names, which are headings in any type."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from postil.layout.headings.titles import key_of
from postil.layout.hints import hint
from postil.text.model import Block

_ENTRY = re.compile(r"(?P<title>.*[^\W\d].*?)[ |…]+(?P<page>\d{1,4})[ |]*")
_MAX_ENTRY_CHARS = 220
_MIN_KEY_CHARS = 3
_MIN_ENTRIES = 4
_MIN_RISING_SHARE = 0.8
_MIN_VOTES = 3
_MAX_LINES_PER_TITLE = 20


@dataclass(frozen=True, slots=True)
class _Entry:
    """A line of a contents page."""

    key: str
    page: int
    is_link: bool
    """A link gives the page of the file, and a number the page as it is printed."""


class _Sighting(NamedTuple):
    """A line that has an entry's words."""

    block_index: int
    lag: int
    """How many pages after the entry's it stands."""
    is_link: bool


def listed(blocks: Sequence[Block], lines: Iterable[int]) -> set[int]:
    """Those of the lines, by their indexes, that stand on the page that a contents page gives for them."""
    by_key: dict[str, list[int]] = defaultdict(list)
    for index in lines:
        if not hint(blocks[index], "goes_to"):
            by_key[key_of(blocks[index].text)].append(index)
    found: set[int] = set()
    for contents_page, entries in _contents_pages(blocks):
        sightings = []
        for entry in entries:
            for index in by_key.get(entry.key, [])[:_MAX_LINES_PER_TITLE]:
                page = blocks[index].page or 0
                if page != contents_page:
                    sightings.append(_Sighting(index, page - entry.page, entry.is_link))
        found.update(_on_their_pages(sightings))
    return found


def _on_their_pages(sightings: list[_Sighting]) -> Iterator[int]:
    """Printed numbers lag behind the file's by the pages of the front matter, which most entries agree on."""
    lags = Counter(sighting.lag for sighting in sightings if not sighting.is_link)
    usual_lag, votes = lags.most_common(1)[0] if lags else (0, 0)
    for sighting in sightings:
        is_linked = sighting.is_link and sighting.lag == 0
        is_numbered = not sighting.is_link and votes >= _MIN_VOTES and abs(sighting.lag - usual_lag) <= 1
        if is_linked or is_numbered:
            yield sighting.block_index


def _contents_pages(blocks: Sequence[Block]) -> Iterator[tuple[int, list[_Entry]]]:
    pages: dict[int, list[_Entry]] = defaultdict(list)
    for block in blocks:
        if block.page and (entry := _as_entry(block)):
            pages[block.page].append(entry)
    for page, entries in pages.items():
        rising = sum(before.page <= after.page for before, after in pairwise(entries))
        if len(entries) >= _MIN_ENTRIES and rising >= _MIN_RISING_SHARE * (len(entries) - 1):
            yield page, [entry for entry in entries if len(entry.key) >= _MIN_KEY_CHARS]


def _as_entry(block: Block) -> _Entry | None:
    if block.kind not in ("paragraph", "list_item", "table_row") or len(block.text) > _MAX_ENTRY_CHARS:
        return None
    ends_in_digit = block.text.rstrip(" |")[-1:].isdigit()
    numbered = _ENTRY.fullmatch(block.text) if ends_in_digit else None
    if target := hint(block, "goes_to"):
        return _Entry(key_of(numbered["title"] if numbered else block.text), int(target), is_link=True)
    if numbered:
        return _Entry(key_of(numbered["title"]), int(numbered["page"]), is_link=False)
    return None
