"""HTML, parsed as a browser parses it. Nothing is run or fetched."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

from postil.formats import limits, type_sizes
from postil.formats.decoding import decode
from postil.formats.reader import Reader
from postil.formats.web import invisible, style_sheets
from postil.formats.web.flow import Flow
from postil.formats.web.footnotes import Footnotes
from postil.text import links, markup
from postil.text.model import Block, Notice, Original, Part

# In XHTML these close themselves. To an HTML parser they would hold the rest of the page.
_SELF_CLOSED = re.compile(r"<(script|title|style|textarea|iframe)(\s[^<>]*)?/>(?!\s*</\1)", re.IGNORECASE)
_NOTABLE_HIDDEN_CHARS = 200


class HtmlReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        data = original.path.read_bytes()
        limits.check_nodes(2 * (data.count(b"<") - data.count(b"</")) + data.count(b'="'))
        # The parser's own decoding takes labels such as gb2312 more narrowly than browsers do, and loses characters.
        decoded = decode(data)
        page = LexborHTMLParser(_SELF_CLOSED.sub("", decoded.text))
        part = Part(notices=decoded.notices)
        if not style_sheets.apply(page):
            part.notices.append(Notice("The style sheets are too long to apply, so hidden text may read as visible."))
        if _drop_invisible(page):
            part.notices.append(Notice(invisible.LEFT_OUT))
        _make_links_absolute(page, original.url or "")
        flow = Flow(part, original.settings, Footnotes(page))
        blocks = flow.read(page.root) if page.root else []
        blocks = type_sizes.promote(list(limits.TextBudget(original.settings).watch(blocks)))
        title = page.css_first("title:not(svg title)")
        part.blocks = [*_title(markup.one_line(title.text()) if title else "", blocks), *blocks]
        part.notices += _omissions(flow.missed)
        if page.css_first("script") and sum(len(block.text) for block in blocks if block.kind != "furniture") < 20:
            part.notices.append(Notice("Scripts were not run. If they write the page's text, print it to PDF instead."))
        return part


def _drop_invisible(page: LexborHTMLParser) -> bool:
    """Returns whether there were any words in it."""
    hid_words = False
    for element, stand_in in invisible.holders(page):
        for text in [child for child in element.iter(include_text=True) if child.is_text_node]:
            if invisible.has_ink(text.text_content):
                hid_words = True
                text.replace_with(stand_in)
    return hid_words


def _make_links_absolute(page: LexborHTMLParser, url: str) -> None:
    """A link to a place in the page itself stays mere words."""
    if base := page.css_first("base[href]"):
        url = _joined(url, base.attributes["href"] or "")
    for link in page.css("a[href]") if url else ():
        target = (link.attributes["href"] or "").strip()
        if target and not target.startswith("#"):
            link.attrs["href"] = _joined(url, target)


def _joined(url: str, target: str) -> str:
    with suppress(ValueError):
        return urljoin(url, target.strip())
    return ""


def _title(title: str, blocks: list[Block]) -> list[Block]:
    """The window's title heads a page that has no main heading, and is left out where it repeats one."""
    main = [links.without_targets(block.text).lstrip("# ") for block in blocks if block.level == 1]
    if not title or title in main:
        return []
    return [Block("paragraph", title) if main else markup.heading(title[:250], 1)]


def _omissions(missed: Counter[str]) -> Iterator[Notice]:
    if count := missed["pictures"]:
        yield Notice(f"Linked pictures ({count:,}) were not fetched; only their alt text was read.")
    if count := missed["frames"]:
        yield Notice(f"Frames ({count:,}) were not fetched. Add the pages that they show by themselves.")
    if (count := missed["hidden"]) >= _NOTABLE_HIDDEN_CHARS:
        yield Notice(f"Text that the page hides ({count:,} characters) was left out.")
