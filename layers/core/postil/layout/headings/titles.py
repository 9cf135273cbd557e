"""The text of a heading: how it is compared, and how one that is set in several parts becomes whole."""

import unicodedata
from dataclasses import replace

from postil.layout import numbering
from postil.layout.hints import Look, gap_ems, hint, is_bold, line_count, size_of
from postil.layout.lines import SOFT_HYPHEN, join_lines
from postil.layout.page import union
from postil.layout.paragraphs import ends_sentence
from postil.text import markup
from postil.text.model import Block
from postil.text.structure.titles import title_end

_MAX_MINOR_WORD_CHARS = 3
_MAX_LOWER_CASE_SHARE = 0.25
"""Title case leaves words such as "with" and "from" in lower case."""
_MAX_LABELLED_TITLE_CHARS = 99
_MAX_LINES = 3
_MAX_LINE_GAP_EMS, _MAX_MID_SENTENCE_GAP_EMS = 0.45, 0.8


def key_of(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def is_title_case(text: str) -> bool:
    words = [word for word in text.split() if len(word) > _MAX_MINOR_WORD_CHARS]
    return sum(word[0].islower() for word in words) <= _MAX_LOWER_CASE_SHARE * len(words)


def has_label(text: str) -> bool:
    return bool(numbering.lead_of(text)) or text.isdigit()


def as_heading(block: Block, title: str, level: int) -> Block:
    return replace(markup.heading(title, level, block.page), box=block.box)


def as_headings(block: Block, level: int) -> list[Block]:
    """A label that the page sets apart from its title keeps its own line. The outline has the two as one entry."""
    label = str(hint(block, "label") or "")
    title = block.text.removeprefix(label).strip()
    # The outline would not join a title that reads like a sentence.
    if not (label and block.box and title_end(title) == len(title)):
        return [as_heading(block, block.text, level)]
    left, top, right, bottom = block.box
    seam = float(hint(block, "label_bottom") or top)
    return [
        as_heading(replace(block, box=(left, top, right, seam)), label, level),
        as_heading(replace(block, box=(left, seam, right, bottom)), title, level),
    ]


def with_parts_joined(blocks: list[Block]) -> list[Block]:
    """Makes one line of "ARTICLE 4" and the title below it, and of a title and its rest in lower case."""
    joined: list[Block] = []
    for block in blocks:
        if joined and _is_title_under_label(block, joined[-1]):
            joined[-1] = _labelled(joined[-1], block)
        elif joined and _is_rest_of_title(block, joined[-1]):
            joined[-1] = _joined(joined[-1], block)
        else:
            joined.append(block)
    return joined


def whole(blocks: list[Block], indexes: list[int]) -> dict[int, Block]:
    """Of the lines at these indexes, joins those that are one heading, broken by hand. Each is under its first."""
    headings: dict[int, Block] = {}
    first = previous = -1
    for index in indexes:
        if headings and index == previous + 1 and _is_next_line(blocks[index], headings[first]):
            headings[first] = _joined(headings[first], blocks[index])
        else:
            first = index
            headings[first] = blocks[index]
        previous = index
    return headings


def _is_title_under_label(block: Block, label: Block) -> bool:
    if not (label.kind == block.kind == "paragraph" and label.page == block.page and block.hints):
        return False
    if not numbering.LABELLED.fullmatch(label.text.rstrip(".:")):
        return False
    stands_out = is_bold(block) or block.text.isupper() or size_of(block) > size_of(label)
    return stands_out and len(block.text) <= _MAX_LABELLED_TITLE_CHARS and not has_label(block.text)


def _is_rest_of_title(block: Block, title: Block) -> bool:
    if not (title.kind == block.kind == "paragraph" and block.text[:1].islower() and title.text[:1].isupper()):
        return False
    return bool(size_of(title)) and _is_next_line(block, title, _MAX_MID_SENTENCE_GAP_EMS)


def _is_next_line(line: Block, heading: Block, max_gap_ems: float = _MAX_LINE_GAP_EMS) -> bool:
    gap = gap_ems(heading, line)
    return (
        gap is not None
        and gap < max_gap_ems
        and _are_stacked(line, heading)
        and Look.of(line) == Look.of(heading)
        and line_count(heading) + line_count(line) <= _MAX_LINES
        and not ends_sentence(heading.text)
        and not has_label(line.text)
    )


def _are_stacked(one: Block, other: Block) -> bool:
    return bool(one.box and other.box and one.box[0] < other.box[2] and other.box[0] < one.box[2])


def _labelled(label: Block, title: Block) -> Block:
    joined = _joined(label, title)
    gap = gap_ems(label, title)
    if label.box and gap is not None and (gap > _MAX_MID_SENTENCE_GAP_EMS or size_of(title) != size_of(label)):
        joined.hints = {**(joined.hints or {}), "label": label.text, "label_bottom": label.box[3]}
    return joined


def _joined(above: Block, below: Block) -> Block:
    boxes = [box for box in (above.box, below.box) if box]
    hints = {**_label_hints(above), **(below.hints or {}), "lines": line_count(above) + line_count(below)}
    text = f"{above.text} {below.text}"
    if below.text[:1].islower():
        text = join_lines([above.text, below.text]).replace(SOFT_HYPHEN, "")
    return replace(below, text=text, box=union(boxes) if boxes else None, hints=hints)


def _label_hints(block: Block) -> dict[str, float | str]:
    return {name: value for name, value in (block.hints or {}).items() if name in ("label", "label_bottom")}
