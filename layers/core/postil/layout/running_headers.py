"""Finds a document's furniture: running headers and footers, page numbers and repeated logos."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from postil.layout.hints import size_of
from postil.layout.numbering import LABELLED
from postil.text.model import Block

_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(
    r"(?i)\W*(?:(?:page|seite|p\.|стр\.?|第) ?)?(?:[a-z]-)?(?:#|[ivx]{1,5})(?: ?(?:of|/|von) ?#)?[\W页]*"
)
"""Matches a text whose numbers have been replaced by #."""
_MARGIN = 0.13
"""As a share of the page's height."""
_MAX_BLOCKS_IN_MARGIN = 3
_MAX_CHARS = 300
_MAX_PAGE_DIGITS = 3
_MAX_DRIFT = 0.015
_NEAR_PAGES = 4
_NEAR_LINES = 3
_MANY_REPEATS = 4
_LARGER = 1.15
_MAX_LABEL_CHARS = 15


class _MarginLine(NamedTuple):
    page: int
    top: float
    is_header: bool
    block: Block


def mark(pages: list[list[Block]]) -> None:
    """Furniture is in a margin, and is a page number or recurs at that height with only its numbers changed."""
    alike: dict[tuple[str, bool], list[_MarginLine]] = defaultdict(list)
    for number, page in enumerate(pages):
        for line in _margin_lines(page, number):
            alike[_DIGITS.sub("#", line.block.text), line.is_header].append(line)
    large_size = _LARGER * _usual_size(pages)
    for (pattern, _), lines in alike.items():
        is_page_number = bool(_PAGE_NUMBER.fullmatch(pattern))
        # Two lines may be alike by chance, unless the document is too short to have a third.
        min_twins = 1 if len(pages) <= _NEAR_PAGES or len(lines) >= _MANY_REPEATS else 2
        for index, line in enumerate(lines):
            near = lines[max(index - _NEAR_LINES, 0) : index + _NEAR_LINES + 1]
            twins = [other for other in near if _are_twins(line, other)]
            if size_of(line.block) > large_size:
                # A title that heads several pages in a row is a heading where it first appears.
                is_furniture = len(twins) >= min_twins and twins[0].page < line.page
            else:
                is_furniture = len(twins) >= min_twins or is_page_number
            if is_furniture:
                line.block.kind = "furniture"
    _mark_logos(pages)
    for page in pages:
        _put_headers_first_and_footers_last(page)


def _usual_size(pages: Sequence[list[Block]]) -> float:
    sizes: Counter[float] = Counter()
    for page in pages:
        for block in page:
            if block.kind == "paragraph":
                sizes[size_of(block)] += len(block.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def _margin_lines(page: list[Block], number: int) -> Iterator[_MarginLine]:
    placed = [(block.box, block) for block in page if block.box and block.kind != "picture"]
    placed.sort(key=lambda each: each[0][1])
    headers = [(box, block) for box, block in placed[:_MAX_BLOCKS_IN_MARGIN] if box[3] < _MARGIN]
    footers = [(box, block) for box, block in placed[-_MAX_BLOCKS_IN_MARGIN:] if box[1] > 1 - _MARGIN]
    if not footers and len(placed) > 2 and _is_bare_number(placed[-1][1].text):
        # Pages printed from HTML end where their text does.
        footers = placed[-1:]
    for is_header, found in ((True, headers), (False, footers)):
        for box, block in found:
            if block.kind == "paragraph" and len(block.text) < _MAX_CHARS:
                yield _MarginLine(number, box[1], is_header, block)


def _is_bare_number(text: str) -> bool:
    return text.isdigit() and len(text) <= _MAX_PAGE_DIGITS


def _are_twins(line: _MarginLine, other: _MarginLine) -> bool:
    """Numbers in furniture stay, or count pages. "Invoice 1041" and "Invoice 2210" are content."""
    distance = other.page - line.page
    if not 0 < abs(distance) <= _NEAR_PAGES or abs(line.top - other.top) >= _MAX_DRIFT:
        return False
    text = line.block.text
    numbers = zip(_DIGITS.findall(text), _DIGITS.findall(other.block.text), strict=False)
    steps = [int(theirs) - int(ours) for ours, theirs in numbers if ours != theirs]
    if steps and LABELLED.match(text) and len(text) <= _MAX_LABEL_CHARS:
        # "Exhibit 1" and "Exhibit 2" may be a page apart.
        return False
    return all(step == distance for step in steps)


def _mark_logos(pages: Sequence[list[Block]]) -> None:
    """A picture counts where it first appears."""
    shown: set[str] = set()
    for page in pages:
        for block in page:
            if block.kind == "picture":
                if block.text in shown:
                    block.kind = "furniture"
                shown.add(block.text)


def _put_headers_first_and_footers_last(page: list[Block]) -> None:
    """A page's number may follow a short text, and so be a footer in the upper half."""
    last_top = max((block.box[1] for block in page if block.box and block.kind != "furniture"), default=1)

    def place(block: Block) -> int:
        if block.kind != "furniture" or not block.box:
            return 0
        return 1 if block.box[1] > min(last_top, 1 / 2) else -1

    page.sort(key=place)
