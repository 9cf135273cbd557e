"""Headings: those that bookmarks name, or else those that type size, weight and numbering show."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from postil.documents import markup
from postil.documents.model import Block

LABELLED = re.compile(
    r"(?i:(part|teil|partie|часть|book|title)|(chapter|kapitel|chapitre|capítulo|глава|article|artikel|статья|item|"
    r"appendix|annex|anhang|schedule|exhibit|section|раздел|note|§)) ?(?:\d+[A-C]?|[IVXLC]+|[A-Z])\b"
    r"|第[一二三四五六七八九十百\d]+[章节節条部编篇]"
)
_NUMBER = re.compile(
    r"(\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+)\.? +(?=\w)|(?:[IVX]{1,5}|[A-Z])\. |[一二三四五六七八九十]+、"
)
_CAPTION = re.compile(r"(?i)(?:fig(?:ure|\.)?|table|tab\.|abbildung|tabelle|chart|source|рис\.?|таблица|[图表]) ?[\d:]")
_NOT_A_TITLE = re.compile(
    r"^[©¢*]|[,;，；。=]$|^\(.*\)$|[=@]|://| … |^/s/|(?i:\(?continued\)?$)|(?i:^\(?(?:dollars )?in [mbt]\w+s\b)"
)
_DATE = re.compile(r"(?:\d{1,2} )?[A-Z][a-z]+\.?(?: \d{1,2},)? \d{4}")


@dataclass(frozen=True, slots=True)
class Bookmark:
    title: str
    level: int
    page: int
    top: float | None = None
    """Where on the page it points, as a fraction of the height."""


def size_of(block: Block) -> float:
    return float((block.hints or {}).get("size", 0))


def mark(blocks: list[Block], bookmarks: Sequence[Bookmark]) -> list[Block]:
    return _from_bookmarks(blocks, bookmarks) or _from_type(blocks)


def _as_heading(block: Block, title: str, level: int) -> Block:
    return replace(markup.heading(title, level, block.page), box=block.box)


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def _from_bookmarks(blocks: list[Block], bookmarks: Sequence[Bookmark]) -> list[Block]:
    """Empty where the bookmarks do not describe the text, as with "Page 1" or the names of merged files."""
    if not bookmarks:
        return []
    pages: dict[int | None, list[Block]] = defaultdict(list)
    for block in blocks:
        pages[block.page].append(block)
    missing = [bookmark for bookmark in bookmarks if not _claim(pages.get(bookmark.page, []), bookmark)]
    found = len(bookmarks) - len(missing)
    if found < max(len(missing), 2 if len(pages) > 1 else 1, len(pages) / 40):
        return []
    for bookmark in missing:
        page = pages.get(bookmark.page, [])
        places = [i for i, block in enumerate(page) if block.kind not in ("furniture", "table_row") and block.box]
        below = [i for i in places if (box := page[i].box) and box[3] > (bookmark.top or 0)]
        if below:
            index = below[0]
            while index < len(page) and page[index].kind == "heading" and page[index].hints:
                index += 1
            title = _as_heading(page[below[0]], bookmark.title, bookmark.level)
            page.insert(index, replace(title, hints={"inserted": True}))
    return [block for page in pages.values() for block in page]


def _claim(page: list[Block], bookmark: Bookmark) -> bool:
    """Makes a heading of the text that a bookmark names: a paragraph, several, or the start of one."""
    wanted = _key(bookmark.title)
    if not wanted:
        return False
    keys = [_key(block.text[:400]) if block.kind in ("paragraph", "list_item") else "" for block in page]
    matches = []
    for index, key in enumerate(keys):
        for count in (1, 2, 3) if key else ():
            whole = "".join(keys[index : index + count])
            if not all(keys[index : index + count]):
                break
            is_numbered = whole.endswith(wanted) and len(whole) <= len(wanted) + 12 and _is_label(page[index].text)
            if whole == wanted or is_numbered or (wanted.endswith(whole) and len(whole) >= max(len(wanted) - 10, 5)):
                matches.append((0, -size_of(page[index]), index, count))
                break
        else:
            if key.startswith(wanted) and len(wanted) > 3:
                matches.append((1, 0, index, 1))
    if not matches:
        return False
    is_run_in, _, index, count = min(matches)
    block = page[index]
    title = " ".join(each.text for each in page[index : index + count])
    rest = []
    if is_run_in:
        end = next(end for end in range(len(wanted) // 3, len(title) + 1) if len(_key(title[:end])) >= len(wanted))
        end += len(re.split(r"\s", title[end:], maxsplit=1)[0][:3])
        title, rest = title[:end], [replace(block, text=title[end:].lstrip())]
    page[index : index + count] = [_as_heading(block, title, bookmark.level), *rest]
    return True


def _is_label(text: str) -> bool:
    return bool(LABELLED.match(text) or _NUMBER.match(text) or text.isdigit())


@dataclass(frozen=True, slots=True)
class _Style:
    size: float
    rank: int
    """From its numbering: 0 for parts, 1 for chapters, 2 for "1", 3 for "1.1", and so on."""
    is_capitals: bool
    is_bold: bool


def _from_type(blocks: list[Block]) -> list[Block]:
    sizes: Counter[float] = Counter()
    bold = 0
    for block in blocks:
        if block.hints and block.kind in ("paragraph", "list_item"):
            # Each paragraph counts as a line at least, so that a title does not outweigh a short text.
            weight = max(len(block.text), 40)
            sizes[round(size_of(block) * 2) / 2] += weight
            bold += weight * bool(block.hints.get("bold"))
    if not sizes:
        return blocks
    body = max(sizes, key=lambda size: (sizes[size], -size))
    # Where footnotes or small print outweigh the text, the largest size that is much used is the body's.
    long = Counter(round(size_of(b) * 2) / 2 for b in blocks if b.kind == "paragraph" and len(b.text) > 200)
    body = max([body, *(size for size, count in long.items() if count >= max(2, long.total() / 4))])
    blocks = _with_labels_joined(blocks)
    styles = {i: style for i, block in enumerate(blocks) if (style := _style(block, body, bold < sizes.total() / 2))}
    _drop_crowds(blocks, styles)
    levels = _levels(set(styles.values()))
    marked = list(blocks)
    open_levels: list[int] = []
    for index, style in styles.items():
        open_levels = [*(level for level in open_levels if level < levels[style]), levels[style]]
        marked[index] = _as_heading(blocks[index], blocks[index].text, len(open_levels))
    return marked


def _with_labels_joined(blocks: list[Block]) -> list[Block]:
    """Makes one line of "ARTICLE 4" and the title below it."""
    joined: list[Block] = []
    for block in blocks:
        last = joined[-1] if joined else block
        is_label = last.kind == block.kind == "paragraph" and LABELLED.fullmatch(last.text.rstrip(".:"))
        if is_label and last is not block and last.page == block.page and last.box and block.box and block.hints:
            stands_out = block.hints.get("bold") or block.text.isupper() or size_of(block) > size_of(last)
            if stands_out and len(block.text) < 100 and not _is_label(block.text):
                box = (min(last.box[0], block.box[0]), last.box[1], max(last.box[2], block.box[2]), block.box[3])
                joined[-1] = replace(block, text=f"{last.text} {block.text}", box=box)
                continue
        joined.append(block)
    return joined


def _style(block: Block, body: float, bold_is_rare: bool) -> _Style | None:
    """None unless the block looks like a heading."""
    text, hints = block.text, block.hints
    if block.kind != "paragraph" or not hints or len(text) > 170 or float(hints.get("lines", 1)) > 3:
        return None
    letters = sum(map(str.isalpha, text))
    if letters < max(2, 0.45 * len(text)) or (letters < 3 and text.isascii()) or text[0].islower():
        return None
    if _CAPTION.match(text) or _NOT_A_TITLE.search(text) or _DATE.fullmatch(text):
        return None
    size, is_bold, is_capitals = size_of(block), bool(hints.get("bold")) and bold_is_rare, text.isupper()
    label, number = LABELLED.match(text), _NUMBER.match(text)
    words = len(text.split())
    is_sentence = text.endswith((".", ":", "：")) and not (is_capitals and (label or number))
    if size >= 1.14 * body:
        is_heading = not (is_sentence and words > 8)
    elif size < 0.88 * body:
        is_heading = False
    elif lead := label or number:
        title = text[lead.end() :].strip(" .:–—-")
        long_words = [word for word in title.split() if len(word) > 3]
        is_titled = not title[:1].islower() and all(not word[0].islower() for word in long_words) and len(title) < 60
        is_plain_title = is_titled and not is_sentence and not text[-1].isdigit() and letters > 5
        is_heading = (
            (is_bold and words <= (12 if is_sentence else 22)) or (is_capitals and words <= 14) or is_plain_title
        )
    else:
        is_heading = not is_sentence and (words <= 14 if is_bold else is_capitals and words <= 8 and letters > 5)
    if not is_heading:
        return None
    rank = (0 if label[1] else 1) if label else 2 + (number[1] or "").count(".") if number else 9
    return _Style(round(max(size, body), 1) if size >= 1.06 * body else body, rank, is_capitals, is_bold)


def _drop_crowds(blocks: list[Block], styles: dict[int, _Style]) -> None:
    """A heading has text under it. Many lookalikes in a row are a cover, a list, an address or a figure's labels."""
    content = [index for index, block in enumerate(blocks) if block.kind not in ("furniture", "picture")]
    streaks = groupby(content, lambda index: index in styles and (blocks[index].page or 1))
    for indexes in [list(group) for are_headings, group in streaks if are_headings]:
        alike = Counter(styles[index] for index in indexes)
        sizes = sorted(styles[index].size for index in indexes)
        for index in indexes:
            style = styles[index]
            is_title = len(sizes) > 1 and style.size > sizes[-2]
            is_crowded = alike[style] > 2 or (len(indexes) > 4 and index not in indexes[-2:])
            if is_crowded and not is_title and not (index == indexes[-1] and style.rank < 9):
                del styles[index]


def _levels(styles: set[_Style]) -> dict[_Style, int]:
    """Larger type stands higher; then come numbering, capitals and weight. Sizes measured by OCR vary a little."""
    steps: dict[float, int] = {}
    top, step = float("inf"), 0
    for size in sorted({style.size for style in styles}, reverse=True):
        if size < 0.93 * top:
            top, step = size, step + 1
        steps[size] = step

    def standing(style: _Style) -> tuple[int, int, bool, bool]:
        is_plain = style.rank == 9
        return steps[style.size], style.rank, is_plain and not style.is_capitals, is_plain and not style.is_bold

    order = sorted(set(map(standing, styles)))
    return {style: order.index(standing(style)) for style in styles}
