"""What only the whole document shows: running headers, tables and words that cross pages, and headings."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import attrgetter

from postil.layout import headings, running_headers
from postil.layout.hints import hint
from postil.layout.hyphens import mend_hyphens
from postil.layout.lines import SOFT_HYPHEN
from postil.layout.page import goes_on
from postil.text import markup
from postil.text.model import Block

_OUT_OF_FLOW = ("furniture", "footnote", "picture")
_LOOKS_LIKE_MARKUP = re.compile(r"#{1,6} |```|~~~|\|")
_MIN_WIDTH_RATIO = 0.6
"""The parts of one table on two pages are at least this alike in width."""


def finish(blocks: list[Block], bookmarks: Sequence[headings.Bookmark] = ()) -> list[Block]:
    blocks = headings.mark(join_pages(blocks), bookmarks)
    for block in blocks:
        if block.kind == "paragraph" and _LOOKS_LIKE_MARKUP.match(block.text):
            block.text = f"\\{block.text}"
    return blocks


def join_pages(blocks: list[Block]) -> list[Block]:
    """Sets the furniture aside, and mends what the ends of pages and lines broke."""
    pages = [list(page) for _, page in groupby(blocks, attrgetter("page"))]
    running_headers.mark(pages)
    for before, page in pairwise(pages):
        _carry_over(before, page)
    blocks = [block for page in pages for block in page]
    mend_hyphens(blocks)
    return blocks


def _carry_over(before: list[Block], page: list[Block]) -> None:
    last = next((block for block in reversed(before) if block.kind not in _OUT_OF_FLOW), None)
    index = next((index for index, block in enumerate(page) if block.kind not in _OUT_OF_FLOW), None)
    if last is None or index is None:
        return
    first = page[index]
    if last.text.endswith("-") and last.text[-2:-1].isalpha() and goes_on(last, first):
        rest_of_word, _, first.text = first.text.partition(" ")
        last.text = f"{last.text[:-1]}{SOFT_HYPHEN}{rest_of_word}"
    elif last.kind == "table_row" and first.kind == "table_header":
        header = next(block for block in reversed(before) if block.kind == "table_header")
        if _table_goes_on(header, last, first):
            # What was taken for this page's header is the table's next row.
            if any(first.rows[0].shown()):
                page.insert(index + 1, markup.table_row(first.rows[0], first.page, first.box))
            first.text, first.rows = header.text, header.rows


def _table_goes_on(header: Block, last_row: Block, next_header: Block) -> bool:
    """Whether a table at the top of a page goes on from the page before, without a header of its own."""
    if not next_header.hints or hint(next_header, "marked") or next_header.text == header.text:
        return False
    # Facing pages have other margins, so the widths are compared and not the edges.
    widths = [box[2] - box[0] for box in (last_row.box, next_header.box) if box]
    if widths and min(widths) < _MIN_WIDTH_RATIO * max(widths):
        return False
    return hint(header, "columns") == hint(next_header, "columns")
