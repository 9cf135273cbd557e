"""The signs for and against a line's being a heading. `weights.py` says how much each counts.

To mend a kind of heading, add a sign here or in `wording.py`, and run scripts/fit_heading_weights.py.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from postil.layout import numbering
from postil.layout.headings import contents, series, wording
from postil.layout.headings.body import Body
from postil.layout.hints import Look, gap_ems, hint, is_bold, line_count, size_of
from postil.layout.paragraphs import ends_sentence
from postil.layout.signs import Signs
from postil.text.model import Block

_OUT_OF_FLOW = ("furniture", "footnote", "picture")
_SUBCLAUSE = re.compile(r"\d+(?:\.\d+)+\.? ")
_PAGE_NUMBER = re.compile(r"(?!(?:19|20)\d\d)\d{1,4}")
_MAX_CHARS = 220
_MAX_LINES = 4
_MIN_PROSE_CHARS = 80
_SMALLER, _MUCH_SMALLER, _LARGER, _MUCH_LARGER = 0.94, 0.8, 1.06, 1.3
"""As shares of the size of the text around it."""
_MARGIN, _TITLE_ZONE = 0.085, 0.25
"""As shares of the page's height."""
_MIN_PAGES_TO_SHOW_HEADERS = 3
"""From this many pages on, running headers recur, and have been set aside already."""
_MIN_CENTRING_ROOM, _CENTRING_TOLERANCE = 0.05, 0.04
"""As shares of the page's width."""
_MIN_EXTRA_SPACE_EMS = 0.2
_TIGHT_EMS = 0.35
_MAX_CAPTION_GAP_EMS = 1.5
_CROWD, _CROWD_ABOVE_TEXT = 3, 4
_MIN_STAMPED_PAGES, _MIN_STAMPED_SHARE = 4, 0.5
_MIN_HABIT = 2
"""How many lines of one look must stand above prose for that look to be the document's way of setting headings."""


def of_lines(blocks: Sequence[Block], body: Body) -> Iterator[tuple[int, Signs]]:
    """For each block that is short enough to be a heading, its index and its signs."""
    document = _Document(blocks, body)
    for index in document.lines:
        block = blocks[index]
        yield (
            index,
            {
                **_type_signs(block, body.look_on(block.page)),
                **wording.signs_of(block.text),
                **document.place_signs(index),
                **document.company_signs(index),
            },
        )


def _type_signs(block: Block, usual: Look) -> Signs:
    look = Look.of(block)
    ratio = look.size / usual.size
    is_bolder = look.bold and not usual.bold
    is_italic = look.italic and not usual.italic
    return {
        "larger": ratio >= _LARGER,
        "much_larger": _share(ratio, _LARGER, _MUCH_LARGER),
        "smaller": _share(ratio, _SMALLER, _MUCH_SMALLER),
        "bold": is_bolder,
        # Whole sentences, such as a filing's risk factors, are headings only in a title's type.
        "sentence_in_title_type": is_bolder and ratio >= _LARGER and block.text.endswith("."),
        "italic": is_italic,
        "coloured": look.colour not in (usual.colour, None),
        # Many fonts do not say in their names that they are bold.
        "other_font": look.font != usual.font and not (is_bolder or is_italic),
        "spread": bool(hint(block, "spread")),
        "link": bool(hint(block, "links") or hint(block, "goes_to")),
    }


def _share(value: float, none_at: float, all_at: float) -> float:
    return min(max((value - none_at) / (all_at - none_at), 0), 1)


def _is_line(block: Block) -> bool:
    if block.kind != "paragraph" or not size_of(block) or len(block.text) > _MAX_CHARS:
        return False
    return line_count(block) <= _MAX_LINES and sum(map(str.isalpha, block.text)) > 1


class _Document:
    """What the other blocks say about a line."""

    def __init__(self, blocks: Sequence[Block], body: Body) -> None:
        self._blocks = blocks
        self._body = body
        self._page_count = len({block.page for block in blocks})
        self._flow = [index for index, block in enumerate(blocks) if block.kind not in _OUT_OF_FLOW]
        self._places = {index: place for place, index in enumerate(self._flow)}
        self.lines = [index for index in self._flow if _is_line(blocks[index])]
        self._looks = {index: Look.of(blocks[index]) for index in self.lines}
        self._in_series = series.members(blocks, self.lines)
        self._in_contents = contents.listed(blocks, self.lines)
        self._crowded = self._crowds()
        self._stamps = self._texts_on_most_pages()
        self._manners = {index: self._manner(index) for index in self.lines}
        self._habits = Counter(self._manners[index] for index in self.lines if self._is_title_above_prose(index))
        self._edges = _text_edges(blocks)
        self._largest: dict[int | None, float] = defaultdict(float)
        for index in self.lines:
            page = blocks[index].page
            self._largest[page] = max(self._largest[page], size_of(blocks[index]))

    def place_signs(self, index: int) -> Signs:
        block = self._blocks[index]
        above, below = self._neighbour(index, -1), self._neighbour(index, 1)
        space_above = gap_ems(above, block) if above else None
        space_below = gap_ems(block, below) if below else None
        _, top, _, bottom = block.box or (0, 0.5, 0, 0.5)
        is_tight = space_above is not None and space_above < _TIGHT_EMS
        has_more_space_above = space_below is not None and (
            space_above is None or space_above > space_below + _MIN_EXTRA_SPACE_EMS
        )
        return {
            "above_prose": self._is_prose(below),
            "above_table_or_list": _begins_list(below)
            or (below is not None and below.kind in ("table_header", "code")),
            "above_picture": self._is_above_picture(index),
            "names_list": block.text.endswith(":") and is_bold(block) and _begins_list(below),
            "above_subheading": self._is_subheading(below, block) and self._is_prose(self._neighbour(index, 2)),
            "above_larger_title": _is_above_larger_title(block, below),
            "above_figures": _is_figures(below),
            "nothing_below": space_below is None,
            "nearer_to_what_follows": has_more_space_above,
            "tight_under_its_like": is_tight and above is not None and Look.of(above) == self._looks[index],
            "under_caption": above is not None and is_tight and bool(wording.CAPTION.match(above.text)),
            "under_picture": index > 0 and _is_under_picture(block, self._blocks[index - 1]),
            "centred": self._is_centred(block),
            "in_top_margin": bottom < _MARGIN and self._page_count < _MIN_PAGES_TO_SHOW_HEADERS,
            "in_bottom_margin": top > 1 - _MARGIN,
            "beside_page_number": _is_running_header(block, above, below),
        }

    def company_signs(self, index: int) -> Signs:
        block = self._blocks[index]
        manner = self._manners[index]
        usual_size = self._body.look_on(block.page).size
        is_largest = size_of(block) >= _LARGER * usual_size and size_of(block) == self._largest[block.page]
        return {
            "in_series": index in self._in_series,
            "in_contents": index in self._in_contents,
            "look_of_other_headings": manner is not None and self._habits[manner] >= _MIN_HABIT,
            "largest_on_page": is_largest,
            "tops_page": is_largest and size_of(block) >= _MUCH_LARGER * usual_size and _is_near_top(block),
            "in_crowd": index in self._crowded,
            "on_most_pages": block.text in self._stamps,
        }

    def _neighbour(self, index: int, offset: int) -> Block | None:
        place = self._places[index] + offset
        return self._blocks[self._flow[place]] if 0 <= place < len(self._flow) else None

    def _is_above_picture(self, index: int) -> bool:
        following = self._blocks[index + 1 : index + 2]
        return any(block.kind == "picture" and block.page == self._blocks[index].page for block in following)

    def _is_prose(self, block: Block | None) -> bool:
        if block is None or block.kind not in ("paragraph", "list_item") or not size_of(block):
            return False
        if len(block.text) >= _MIN_PROSE_CHARS:
            return True
        return ends_sentence(block.text) and Look.of(block).is_like(self._body.look_on(block.page))

    def _is_subheading(self, block: Block | None, heading: Block) -> bool:
        if block is None or self._is_prose(block) or not _is_line(block):
            return False
        return size_of(block) <= size_of(heading)

    def _manner(self, index: int) -> Look | str | None:
        """What sets a line off from the text, if anything does. A typescript has only capitals and numbers for that."""
        block, look = self._blocks[index], self._looks[index]
        if not look.is_like(self._body.look_on(block.page)):
            return look
        if wording.is_capitals(block.text):
            return "capitals"
        if _SUBCLAUSE.match(block.text) and line_count(block) == 1 and block.text[-1].isalpha():
            return "numbered"
        return None

    def _is_title_above_prose(self, index: int) -> bool:
        text = self._blocks[index].text
        return not ends_sentence(text) and not wording.CAPTION.match(text) and self._is_prose(self._neighbour(index, 1))

    def _is_centred(self, block: Block) -> bool:
        if not block.box or block.page not in self._edges:
            return False
        text_left, text_right = self._edges[block.page]
        room_left, room_right = block.box[0] - text_left, text_right - block.box[2]
        return room_left > _MIN_CENTRING_ROOM and abs(room_left - room_right) < _CENTRING_TOLERANCE

    def _crowds(self) -> set[int]:
        """A heading has text under it. Many lookalikes in a row are a cover, a list or a figure's labels."""

        def kind(index: int) -> object:
            block = self._blocks[index]
            if index in self._looks and not self._is_prose(block):
                return block.page, self._looks[index], block.text.isupper()
            return None

        crowded: set[int] = set()
        for is_line, group in groupby(self._flow, kind):
            lookalikes = list(group)
            # A part, its first section and that one's first topic may well stand together above their text.
            has_text = self._is_prose(self._neighbour(lookalikes[-1], 1))
            if is_line and len(lookalikes) >= (_CROWD_ABOVE_TEXT if has_text else _CROWD):
                crowded.update(lookalikes)
        return crowded

    def _texts_on_most_pages(self) -> set[str]:
        """A stamp such as "CONFIDENTIAL" is in no margin once the pages have been broken anew."""
        pages: dict[str, set[int | None]] = defaultdict(set)
        for index in self.lines:
            pages[self._blocks[index].text].add(self._blocks[index].page)
        at_least = max(_MIN_STAMPED_PAGES, _MIN_STAMPED_SHARE * self._page_count)
        return {text for text, on in pages.items() if len(on) >= at_least}


def _text_edges(blocks: Sequence[Block]) -> dict[int | None, tuple[float, float]]:
    """By page, how far its prose reaches to the left and to the right."""
    edges: dict[int | None, tuple[float, float]] = {}
    for block in blocks:
        if block.box and block.kind == "paragraph" and len(block.text) >= _MIN_PROSE_CHARS:
            left, right = edges.get(block.page, (1, 0))
            edges[block.page] = min(left, block.box[0]), max(right, block.box[2])
    return edges


def _is_figures(block: Block | None) -> bool:
    if block is None or block.kind != "paragraph" or _begins_list(block):
        return False
    return sum(map(str.isalpha, block.text)) <= len(block.text) / 2


def _begins_list(block: Block | None) -> bool:
    return block is not None and (block.kind == "list_item" or block.text.startswith(("1. ", "1) ")))


def _is_near_top(block: Block) -> bool:
    """As a slide's title is. A running header is higher still."""
    return block.box is not None and block.box[1] < _TITLE_ZONE and block.box[3] > _MARGIN


def _is_above_larger_title(block: Block, below: Block | None) -> bool:
    """Such a line heads nothing of its own, unless it is a label such as "Part II"."""
    if below is None or below.page != block.page or numbering.lead_of(block.text):
        return False
    return _is_line(below) and size_of(below) >= _LARGER * size_of(block)


def _is_under_picture(block: Block, above: Block) -> bool:
    gap = gap_ems(above, block) if above.kind == "picture" else None
    return gap is not None and 0 <= gap < _MAX_CAPTION_GAP_EMS


def _is_running_header(block: Block, above: Block | None, below: Block | None) -> bool:
    """Whether it is first or last on its page, and begins or ends with what may be the page's number."""
    is_outermost = any(other is None or other.page != block.page for other in (above, below))
    words = block.text.split()
    is_set_off = bool(hint(block, "spread")) or "|" in words
    return is_outermost and is_set_off and any(map(_PAGE_NUMBER.fullmatch, (words[0], words[-1])))
