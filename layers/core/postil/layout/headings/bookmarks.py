"""Makes headings of the text that a PDF's bookmarks name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from postil.layout.headings.titles import as_heading, has_label, key_of
from postil.layout.hints import hint, size_of
from postil.text.model import Block

_MAX_PAGES_PER_BOOKMARK = 40
_MAX_TITLE_CHARS = 400
_MAX_TITLE_BLOCKS = 3
_MAX_LABEL_CHARS = 12
"""The page may have "Chapter 12" before a title, and the bookmark not."""
_MAX_OWN_LABEL_CHARS = 10
"""Or the bookmark has it, and the page not."""
_MIN_UNLABELLED_CHARS = 5
_MIN_RUN_IN_CHARS = 4
_CLOSING_MARKS = re.compile(r"\S{0,3}")
_MAX_LIGATURE_CHARS = 3


@dataclass(frozen=True, slots=True)
class Bookmark:
    title: str
    level: int
    page: int
    top: float | None = None
    """Where on the page it points, as a fraction of the height."""


class _Match(NamedTuple):
    """The best sorts first: a title that stands alone, and then the largest."""

    is_run_in: bool
    smallness: float
    start: int
    end: int


def mark(blocks: list[Block], bookmarks: Sequence[Bookmark]) -> list[Block]:
    """Empty where the bookmarks do not describe the text, as with "Page 1" or the names of merged files."""
    if not bookmarks:
        return []
    pages: dict[int | None, list[Block]] = defaultdict(list)
    for block in blocks:
        pages[block.page].append(block)
    missing = []
    for bookmark in bookmarks:
        page = pages.get(bookmark.page, [])
        if match := min(_matches(page, key_of(bookmark.title)), default=None):
            page[match.start : match.end] = _marked(page, match, bookmark)
        else:
            missing.append(bookmark)
    found = len(bookmarks) - len(missing)
    at_least = 1 if len(pages) <= 1 else max(2, len(pages) / _MAX_PAGES_PER_BOOKMARK)
    if found < max(at_least, len(missing)):
        return []
    for bookmark in missing:
        _insert(pages.get(bookmark.page, []), bookmark)
    return [block for page in pages.values() for block in page]


def _matches(page: list[Block], wanted: str) -> Iterator[_Match]:
    """A title may be a paragraph, several, or the start of one."""
    if not wanted:
        return
    keys = [key_of(block.text[:_MAX_TITLE_CHARS]) if block.kind in ("paragraph", "list_item") else "" for block in page]
    for start, block in enumerate(page):
        key = ""
        for end, part in enumerate(keys[start : start + _MAX_TITLE_BLOCKS], start + 1):
            if not part:
                break
            key += part
            if _is_title(key, wanted, block):
                yield _Match(False, -size_of(block), start, end)
        if keys[start].startswith(wanted) and len(wanted) >= _MIN_RUN_IN_CHARS:
            yield _Match(True, 0, start, start + 1)


def _is_title(key: str, wanted: str, first: Block) -> bool:
    if key == wanted:
        return True
    if key.endswith(wanted):
        return len(key) - len(wanted) <= _MAX_LABEL_CHARS and has_label(first.text)
    return wanted.endswith(key) and len(key) >= max(len(wanted) - _MAX_OWN_LABEL_CHARS, _MIN_UNLABELLED_CHARS)


def _marked(page: list[Block], match: _Match, bookmark: Bookmark) -> list[Block]:
    first = page[match.start]
    if not match.is_run_in:
        title = " ".join(block.text for block in page[match.start : match.end])
        return [as_heading(first, title, bookmark.level)]
    end = _end_of_title(first.text, len(key_of(bookmark.title)))
    return [as_heading(first, first.text[:end], bookmark.level), replace(first, text=first.text[end:].lstrip())]


def _end_of_title(text: str, key_length: int) -> int:
    end = key_length // _MAX_LIGATURE_CHARS
    while len(key_of(text[:end])) < key_length:
        end += 1
    closing = _CLOSING_MARKS.match(text, end)
    return closing.end() if closing else end


def _insert(page: list[Block], bookmark: Bookmark) -> None:
    """A title that the page does not have stands where its bookmark points, after any others that were put there."""
    for index, block in enumerate(page):
        is_place = block.kind not in ("furniture", "table_row") and not hint(block, "inserted")
        if is_place and block.box and block.box[3] > (bookmark.top or 0):
            heading = as_heading(block, bookmark.title, bookmark.level)
            page.insert(index, replace(heading, hints={"inserted": True}))
            return
