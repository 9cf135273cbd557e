"""The titles of financial statements. They are often set as plain text, or as a page's running header."""

import re
from collections.abc import Iterator

from postil.text.model import Reading, Span

_TITLE = re.compile(
    r"(?=[A-Z])(?i:\b(?:statements? of (?:consolidated |changes in )?(?:comprehensive|income|earnings|operations|cash|"
    r"financial|profit|equity|s\w+holders)|balance sheets?|(?:income|cash flows?) statements?)\b)"
)
# Sentences and other tables' captions speak of the statements too.
_ONLY_MENTIONS = re.compile(
    r"[a-z]{3}[.:]\s*$|(?i:\b(?:see|notes? to|following|continued|the con\w+|data|information|location)\b)"
)
_LONGEST_TITLE_CHARS = 200
# The company's name, the period and the unit may stand between the top of the page, the title and the table.
_MOST_BLOCKS_ABOVE_TABLE = 6


def statement_titles(reading: Reading) -> Iterator[Span]:
    """A statement is a table that begins a page. One that goes on over several has its title only once."""
    last_title, last_page = "", 0
    for header in reading.table_headers:
        page = reading.spans[header].page
        above = reading.spans[max(header - _MOST_BLOCKS_ABOVE_TABLE - 1, 0) : header]
        on_page = [span for span in above if span.page == page]
        if page is None or len(on_page) > _MOST_BLOCKS_ABOVE_TABLE:
            continue
        if title := next((span for span in on_page if _is_title(reading, span)), None):
            if reading.title(title) != last_title or page > last_page + 1:
                yield title
            last_title, last_page = reading.title(title), page


def _is_title(reading: Reading, span: Span) -> bool:
    if span.kind not in ("heading", "paragraph", "furniture") or span.end - span.start > _LONGEST_TITLE_CHARS:
        return False
    return bool(_TITLE.search(reading.of(span))) and not _ONLY_MENTIONS.search(reading.of(span))
