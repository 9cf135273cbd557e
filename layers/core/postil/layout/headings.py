"""Headings: those that bookmarks name, or else those that the document declares or its type shows."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from postil.layout import declared_headings
from postil.layout.declared_headings import key_of
from postil.text import markup
from postil.text.model import Block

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
_ADDRESS = re.compile(
    r"^\d+ .*\b(?i:street|avenue|road|lane|boulevard|drive|parkway|plaza|suite)\b|, [A-Z][A-Za-z. ]+ \d{5}(?:-\d{4})?$"
)
_MINOR_LABELS = ("section", "раздел", "note", "§")
_LISTED, _PLAIN = 8, 9
"""The ranks of headings without a number: those that a contents page lists, and the others."""
_NEAR_PAGES = 5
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
    wanted = key_of(bookmark.title)
    if not wanted:
        return False
    keys = [key_of(block.text[:400]) if block.kind in ("paragraph", "list_item") else "" for block in page]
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
        end = next(end for end in range(len(wanted) // 3, len(title) + 1) if len(key_of(title[:end])) >= len(wanted))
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
    """From its numbering: 0 for parts, 1 for chapters, 2 for sections, 3 for "1", 4 for "1.1", and so on."""
    is_capitals: bool
    is_bold: bool
    is_italic: bool


def _from_type(blocks: list[Block]) -> list[Block]:
    blocks = _with_labels_joined(blocks)
    texts = [block for block in blocks if size_of(block) and block.kind in ("paragraph", "list_item")]
    if not texts:
        return blocks
    body = _body_size(texts)
    bodies = _local_sizes(texts, body)
    # Each paragraph counts as a line at least, so that a title does not outweigh a short text.
    weights = [(max(len(block.text), 40), bool(_hint(block, "bold"))) for block in texts]
    bold_is_rare = sum(weight for weight, is_bold in weights if is_bold) < sum(weight for weight, _ in weights) / 2
    series, listed = declared_headings.in_series(blocks), declared_headings.in_contents(blocks)
    tinted = _tinted(blocks, texts)
    styles = {}
    for index, block in enumerate(blocks):
        local = bodies.get(block.page, body)
        is_bold = bool(_hint(block, "bold")) and bold_is_rare
        if index in series or index in listed or _looks_like_heading(block, local, is_bold or index in tinted):
            styles[index] = _style(block, body, local, is_bold, index in listed)
    _drop_crowds(blocks, styles, series | listed)
    levels = _levels(set(styles.values()))
    marked = list(blocks)
    open_levels: list[int] = []
    for index, style in styles.items():
        open_levels = [*(level for level in open_levels if level < levels[style]), levels[style]]
        marked[index] = _as_heading(blocks[index], blocks[index].text, len(open_levels))
    return marked


def _hint(block: Block, name: str) -> float | str | None:
    return (block.hints or {}).get(name)


def _body_size(texts: Sequence[Block]) -> float:
    sizes: Counter[float] = Counter()
    for block in texts:
        sizes[round(size_of(block) * 2) / 2] += max(len(block.text), 40)
    body = max(sizes, key=lambda size: (sizes[size], -size))
    # Where footnotes or small print outweigh the text, the largest size that is much used is the body's.
    long = Counter(round(size_of(b) * 2) / 2 for b in texts if b.kind == "paragraph" and len(b.text) > 200)
    return max([body, *(size for size, count in long.items() if count >= max(2, long.total() / 4))])


def _local_sizes(texts: Sequence[Block], body: float) -> dict[int | None, float]:
    """The body's size by page. A report and the exhibits that are bound with it each have their own."""
    prose: dict[int, list[Block]] = defaultdict(list)
    for block in texts:
        if block.page and len(block.text) > 200:
            prose[block.page].append(block)
    sizes: dict[int | None, float] = {}
    for page in {block.page for block in texts if block.page}:
        sides = [range(page - _NEAR_PAGES, page + 1), range(page, page + _NEAR_PAGES + 1)]
        nearby = [[block for number in side for block in prose.get(number, [])] for side in sides]
        found = [_body_size(side) for side in nearby if len(side) >= 8]
        own = _body_size(prose[page]) if page in prose else body
        sizes[page] = min(found, key=lambda size: abs(size - own), default=body)
    return sizes


def _tinted(blocks: Sequence[Block], texts: Sequence[Block]) -> set[int]:
    """Lines in italics or in a colour that stand above text without, where the document does so more than once."""

    def look(block: Block) -> tuple[object, object]:
        return _hint(block, "italic"), _hint(block, "colour")

    looks: Counter[tuple[object, object]] = Counter()
    for block in texts:
        looks[look(block)] += len(block.text)
    usual = looks.most_common(1)[0][0]
    found: dict[tuple[object, object], list[int]] = defaultdict(list)
    for index, (block, below) in enumerate(pairwise(blocks)):
        is_line = _hint(block, "lines") == 1 and not (_hint(block, "links") or _hint(block, "goes_to"))
        if is_line and look(block) not in (usual, (None, None)) and block.box and below.box:
            is_over_text = below.kind in ("paragraph", "list_item") and look(below) == usual and len(below.text) > 80
            if is_over_text and below.page == block.page and 0 <= below.box[1] - block.box[1] < 0.06:
                found[look(block)].append(index)
    return {index for indexes in found.values() if len(indexes) > 1 for index in indexes}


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


def _looks_like_heading(block: Block, body: float, stands_out: bool) -> bool:
    """`stands_out` says that its weight, slant or colour is not the text's."""
    text, hints = block.text, block.hints
    if block.kind != "paragraph" or not hints or len(text) > 170 or float(hints.get("lines", 1)) > 3:
        return False
    letters = sum(map(str.isalpha, text))
    if letters < max(2, 0.45 * len(text)) or (letters < 3 and text.isascii()) or text[0].islower():
        return False
    if _CAPTION.match(text) or _NOT_A_TITLE.search(text) or _DATE.fullmatch(text) or _ADDRESS.search(text):
        return False
    size, is_capitals = size_of(block), text.isupper()
    label, number = LABELLED.match(text), _NUMBER.match(text)
    words = len(text.split())
    is_sentence = text.endswith((".", ":", "：")) and not (is_capitals and (label or number))
    if size >= 1.14 * body:
        return not (is_sentence and words > 8)
    if size < 0.88 * body:
        return False
    if lead := label or number:
        title = text[lead.end() :].strip(" .:–—-")
        long_words = [word for word in title.split() if len(word) > 3]
        is_titled = not title[:1].islower() and all(not word[0].islower() for word in long_words) and len(title) < 60
        is_plain_title = is_titled and not is_sentence and not text[-1].isdigit() and letters > 5
        return (stands_out and words <= (12 if is_sentence else 22)) or (is_capitals and words <= 14) or is_plain_title
    return not is_sentence and (words <= 14 if stands_out else is_capitals and words <= 8 and letters > 5)


def _style(block: Block, body: float, local: float, is_bold: bool, is_listed: bool) -> _Style:
    """Its size is scaled as if the text around it (`local`) had the size of the document's (`body`)."""
    rank = _LISTED if is_listed else _PLAIN
    if label := LABELLED.match(block.text):
        rank = 0 if label[1] else 1 + ((label[2] or "").lower() in _MINOR_LABELS)
    elif number := _NUMBER.match(block.text):
        rank = min(3 + (number[1] or "").count("."), _LISTED - 1)
    size = round(size_of(block) * body / local, 1) if size_of(block) >= 1.06 * local else body
    return _Style(size, rank, block.text.isupper(), is_bold, bool(_hint(block, "italic")))


def _drop_crowds(blocks: list[Block], styles: dict[int, _Style], declared: set[int]) -> None:
    """A heading has text under it. Many lookalikes in a row are a cover, a list, an address or a figure's labels."""
    content = [index for index, block in enumerate(blocks) if block.kind not in ("furniture", "picture")]
    streaks = groupby(content, lambda index: index in styles and (blocks[index].page or 1))
    for indexes in [list(group) for are_headings, group in streaks if are_headings]:
        alike = Counter(styles[index] for index in indexes)
        sizes = sorted(styles[index].size for index in indexes)
        # A few lines that prose follows are the title of what comes, such as an exhibit's.
        following = blocks[indexes[-1] + 1 : indexes[-1] + 2]
        if len(indexes) <= 4 and following and following[0].kind == "paragraph" and len(following[0].text) > 300:
            continue
        for index in indexes:
            style = styles[index]
            is_title = len(sizes) > 1 and style.size > sizes[-2]
            is_crowded = alike[style] > 2 or (len(indexes) > 4 and index not in indexes[-2:])
            is_sure = index in declared or (index == indexes[-1] and style.rank < _PLAIN)
            if is_crowded and not is_title and not is_sure:
                del styles[index]


def _levels(styles: set[_Style]) -> dict[_Style, int]:
    """Larger type stands higher; then come numbering, capitals, weight and slant. OCR's sizes vary a little."""
    steps: dict[float, int] = {}
    top, step = float("inf"), 0
    for size in sorted({style.size for style in styles}, reverse=True):
        if size < 0.93 * top:
            top, step = size, step + 1
        steps[size] = step

    def standing(style: _Style) -> tuple[int, int, tuple[bool, ...]]:
        looks = (not style.is_capitals, not style.is_bold, style.is_italic)
        return steps[style.size], style.rank, looks if style.rank >= _LISTED else ()

    order = sorted(set(map(standing, styles)))
    return {style: order.index(standing(style)) for style in styles}
