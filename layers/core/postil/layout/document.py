"""What only the whole document shows: running headers, tables and words that cross pages, and headings."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

from postil.layout import headings
from postil.layout.hyphens import mend_hyphens
from postil.layout.lines import SOFT_HYPHEN
from postil.layout.page import goes_on
from postil.text import markup
from postil.text.model import Block

_PAGE_NUMBER = re.compile(
    r"(?i)\W*(?:(?:page|seite|p\.|стр\.?|第) ?)?(?:[a-z]-)?(?:#|[ivx]{1,5})(?: ?(?:of|/|von) ?#)?[\W页]*"
)
_MARGIN = 0.13
_ASIDE = ("furniture", "footnote", "picture")


def finish(blocks: list[Block], bookmarks: Sequence[headings.Bookmark] = ()) -> list[Block]:
    pages = [list(group) for _, group in groupby(blocks, lambda block: block.page)]
    _mark_furniture(pages)
    for before, page in pairwise(pages):
        _carry_over(before, page)
    blocks = [block for page in pages for block in page]
    mend_hyphens(blocks)
    blocks = headings.mark(blocks, bookmarks)
    for block in blocks:
        if block.kind == "paragraph" and re.match(r"#{1,6} |```|~~~", block.text):
            block.text = f"\\{block.text}"
    return blocks


def _mark_furniture(pages: list[list[Block]]) -> None:
    """Furniture is in a margin, and is a page number or recurs at that height with only its numbers changed."""
    sizes: Counter[float] = Counter()
    seen: dict[tuple[str, bool], list[tuple[int, Block]]] = defaultdict(list)
    for number, page in enumerate(pages):
        for block in page:
            sizes[headings.size_of(block)] += len(block.text) if block.kind == "paragraph" else 0
        for block, is_top in _outermost(page):
            seen[re.sub(r"\d+", "#", block.text), is_top].append((number, block))
    body = max(sizes, key=sizes.__getitem__, default=0)
    for (pattern, _), found in seen.items():
        is_number = bool(_PAGE_NUMBER.fullmatch(pattern))
        for index, (number, block) in enumerate(found):
            near = found[max(index - 3, 0) : index + 4]
            twins = [n for n, other in near if 0 < abs(n - number) <= 4 and _is_twin(block, other, n - number)]
            is_large = headings.size_of(block) > 1.15 * body
            # A title that heads several pages in a row is a heading where it first appears.
            is_title = is_large and not any(twin < number for twin in twins)
            is_repeated = len(twins) >= (1 if len(pages) <= 4 or len(found) > 3 else 2)
            if (is_number and not is_large) or (is_repeated and not is_title):
                block.kind = "furniture"
    shown: Counter[str] = Counter()
    for block in (block for page in pages for block in page if block.kind == "picture"):
        shown[block.text] += 1
        if shown[block.text] > 1:
            # A logo counts where it first appears.
            block.kind = "furniture"
    for page in pages:
        page.sort(
            key=lambda block: 0 if block.kind != "furniture" or not block.box else 1 if block.box[1] > 0.5 else -1
        )


def _outermost(page: list[Block]) -> list[tuple[Block, bool]]:
    """The short paragraphs in a page's margins, and whether each is at the top."""
    placed = sorted(
        ((block.box, block) for block in page if block.box and block.kind != "picture"), key=lambda p: p[0][1]
    )
    top = [(block, True) for box, block in placed[:3] if box[3] < _MARGIN]
    bottom = [(block, False) for box, block in placed[-3:] if box[1] > 1 - _MARGIN]
    if len(placed) > 2 and not bottom and placed[-1][1].text.isdigit() and len(placed[-1][1].text) < 4:
        # Pages printed from HTML end where their text does.
        bottom = [(placed[-1][1], False)]
    return [(block, is_top) for block, is_top in top + bottom if block.kind == "paragraph" and len(block.text) < 300]


def _is_twin(block: Block, other: Block, distance: int) -> bool:
    """Numbers in furniture stay, or count pages. "Invoice 1041" and "Invoice 2210" are content."""
    assert block.box and other.box
    pairs = zip(re.findall(r"\d+", block.text), re.findall(r"\d+", other.text), strict=False)
    steps = [int(theirs) - int(ours) for ours, theirs in pairs if ours != theirs]
    is_label = bool(steps) and bool(headings.LABELLED.match(block.text)) and len(block.text) < 16
    return abs(block.box[1] - other.box[1]) < 0.015 and all(step == distance for step in steps) and not is_label


def _carry_over(before: list[Block], page: list[Block]) -> None:
    last = next((block for block in reversed(before) if block.kind not in _ASIDE), None)
    index = next((index for index, block in enumerate(page) if block.kind not in _ASIDE), None)
    if last is None or index is None:
        return
    first = page[index]
    if last.text.endswith("-") and last.text[-2:-1].isalpha() and goes_on(last, first):
        rest, _, first.text = first.text.partition(" ")
        last.text = f"{last.text[:-1]}{SOFT_HYPHEN}{rest}"
    elif last.kind == "table_row" and first.kind == "table_header" and first.hints and not first.hints["marked"]:
        header = next(block for block in reversed(before) if block.kind == "table_header")
        names = first.rows[0]
        # Facing pages have other margins, so the widths are compared and not the edges.
        widths = [box[2] - box[0] for box in (last.box, first.box) if box]
        if widths and min(widths) < 0.6 * max(widths):
            return
        if header.hints and header.hints["columns"] == first.hints["columns"] and header.text != first.text:
            if any(names.shown()):
                page.insert(index + 1, markup.table_row(names, first.page, first.box))
            first.text, first.rows = header.text, header.rows
