"""Joins the lines of one column into paragraphs, list items and code."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from postil.layout import text_boxes
from postil.layout.cells import BULLETS, NUMBERING
from postil.layout.lines import RIGHT_TO_LEFT, UNSPACED, Row, Run, ToBox, box_of, join_lines, merged, pieces_in
from postil.layout.numbering import LABELLED
from postil.text.model import Block

SENTENCE_END = re.compile(r"[.!?:;。！？：；؟][\"'”’)\]]*(?:\[\^[^\]]+\])*$")
_ENDING_CHARS = 12
_BULLET = re.compile(rf"[{BULLETS}] ?|[–*-] ")
_NUMBERED = re.compile(rf"(?:{NUMBERING}|\d{{1,2}}(?:\.\d{{1,2}})+\.?) |\[\d+\] |[一二三四五六七八九十\d]+、")
_WORD = re.compile(r"[^\W\d]{3}")
_LEADER = re.compile(r"(?: ?[.·]){5,} ?")

_MIN_LEADING_EMS, _MAX_LEADING_EMS = 0.9, 2.6
_LOOSE_LEADING_EMS = 1.5
_TIGHT_LEADING_EMS = 1.36
"""Lines that are this close are never apart for their spacing alone."""
_LEADING_TOLERANCE, _ROUNDING_EMS = 1.18, 0.05
_MAX_WRAPPED_LEADING_EMS = 2.1
"""A title may be set more loosely than its text, and still goes on where its next line begins in lower case."""
_MIN_WRAPPED_EMS = 20
"""A line of this length may have filled a box of its own, as a slide's title does."""
_MIN_STEPS = 4
_SIZE_TOLERANCE = 0.09
_FAR_RIGHT = 0.6
"""As a share of the column's width."""
_RAGGED_EMS = 4
"""How much room a line may leave without being its paragraph's last. After a full stop, one em is enough."""
_RIGHT_TO_LEFT_RAGGED_EMS = 3
_CODE_RAGGED_EMS = 8
_MAX_HEADING_LINES = 2
_CENTRE_TOLERANCE_EMS = 0.3
_MAX_CENTRED_TITLE_EMS = 24
_MIN_INDENT_EMS = 0.7
_MAX_HANGING_INDENT_EMS = 6
_FIXED_PITCH_EMS = 0.6
_MIN_FENCE = 3
_WIDE_GAP_EMS = 3
_TITLE_SIZE_RATIO = 1.4


def ends_sentence(text: str) -> bool:
    return bool(SENTENCE_END.search(text[-_ENDING_CHARS:]))


def blocks_of(rows: Sequence[Row], page: int | None, to_box: ToBox) -> Iterator[Block]:
    for box in filter(None, text_boxes.split(rows)):
        for paragraph in _paragraphs([line for row in box for line in _lines_in(row)]):
            yield _block(paragraph, page, to_box)


def _lines_in(row: Row) -> list[Run]:
    """A row is one line, unless it is a title and, far beside it, words in much smaller type."""
    if len(row.runs) == 2 and all(_WORD.search(run.text) for run in row.runs):
        left, right = row.runs
        smaller, larger = sorted((left.size, right.size))
        if larger > _TITLE_SIZE_RATIO * smaller and right.left - left.right > _WIDE_GAP_EMS * larger:
            return row.runs
    return [merged(row.runs)]


def _paragraphs(lines: list[Run]) -> Iterator[list[Run]]:
    column = _Column(min(line.left for line in lines), max(line.right for line in lines), _leading(lines))
    paragraph = lines[:1]
    for line in lines[1:]:
        if column.breaks_before(line, paragraph):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph


def _leading(lines: Sequence[Run]) -> float:
    """The usual distance between the lines of a paragraph, in ems."""
    steps = sorted((line.base - above.base) / line.size for above, line in pairwise(lines))
    steps = [step for step in steps if _MIN_LEADING_EMS < step < _MAX_LEADING_EMS]
    if len(steps) < _MIN_STEPS:
        # Few lines say little about the spacing: they may all be paragraphs.
        return min([*steps, _LOOSE_LEADING_EMS])
    lower_quartile = len(steps) // 4
    return steps[lower_quartile]


@dataclass(frozen=True, slots=True)
class _Column:
    left: float
    right: float
    leading: float

    def breaks_before(self, line: Run, paragraph: list[Run]) -> bool:
        """The surer signs come first."""
        above = paragraph[-1]
        if self._stands_apart(line, above):
            return True
        if _is_code(above) and _is_code(line):
            return False
        if self._is_left_of(line, above) or self._begins_an_entry(line, above):
            return True
        if _goes_on_mid_sentence(line, above):
            return _is_code(line) and above.right < self.right - _CODE_RAGGED_EMS * line.size
        if RIGHT_TO_LEFT.search(above.text):
            first_word = line.pieces[-1].right - line.pieces[-1].left
            return above.left - self.left > first_word + _RIGHT_TO_LEFT_RAGGED_EMS * line.size
        is_ended = ends_sentence(above.text)
        is_short = self._had_room_for(line, above)
        if above.bold != line.bold:
            is_under_heading = above.bold and len(paragraph) <= _MAX_HEADING_LINES and not line.pieces[0].bold
            return is_short or is_ended or is_under_heading
        if _NUMBERED.match(line.text) and (is_ended or is_short or _NUMBERED.match(paragraph[0].text)):
            return True
        if _are_centred(line, above):
            return is_ended or 2 * above.width < line.width < _MAX_CENTRED_TITLE_EMS * line.size
        return is_short or (is_ended and _is_indented(line, paragraph))

    def _stands_apart(self, line: Run, above: Run) -> bool:
        size = max(above.size, line.size)
        if abs(above.size - line.size) > _SIZE_TOLERANCE * size:
            return True
        step = (line.base - above.base) / size
        is_full = above.width > _MIN_WRAPPED_EMS * size or not self._had_room_for(line, above)
        is_wrapped = is_full and _goes_on_mid_sentence(line, above)
        if is_wrapped and step < _MAX_WRAPPED_LEADING_EMS and abs(line.left - above.left) < _MIN_INDENT_EMS * size:
            return False
        return step > max(self.leading * _LEADING_TOLERANCE, _TIGHT_LEADING_EMS) + _ROUNDING_EMS

    def _is_left_of(self, line: Run, above: Run) -> bool:
        """A running header at the right does not go on in the line at the left below it."""
        if above.left > line.right + line.size:
            return True
        is_full = line.right > self.right - line.size
        return is_full and above.left - line.left > _FAR_RIGHT * (self.right - self.left)

    def _begins_an_entry(self, line: Run, above: Run) -> bool:
        """Whether it is a list's item, a footnote, the next line of a contents page, or a label such as "Part II"."""
        if _BULLET.match(line.text) or line.text.startswith("[^") or _LEADER.search(above.text):
            return True
        return line.bold and bool(LABELLED.fullmatch(line.text)) and self.right - above.right > line.width

    def _had_room_for(self, line: Run, above: Run) -> bool:
        """Had the paragraph gone on, this line's first word would have stood on the line above."""
        first_word = line.size if UNSPACED.match(line.text) else line.pieces[0].right - line.pieces[0].left
        ragged_ems = 1 if ends_sentence(above.text) else _RAGGED_EMS
        return self.right - above.right > first_word + ragged_ems * line.size


def _goes_on_mid_sentence(line: Run, above: Run) -> bool:
    return line.text[:1].islower() and not ends_sentence(above.text) and not _NUMBERED.match(line.text)


def _are_centred(line: Run, above: Run) -> bool:
    is_flush = abs(above.left - line.left) <= line.size / 2
    return not is_flush and abs(above.middle - line.middle) < _CENTRE_TOLERANCE_EMS * line.size


def _is_indented(line: Run, paragraph: list[Run]) -> bool:
    """A second line may hang instead."""
    min_ems = _MIN_INDENT_EMS if len(paragraph) > 1 else _MAX_HANGING_INDENT_EMS
    return line.left - paragraph[-1].left > min_ems * line.size


def _is_code(line: Run) -> bool:
    return all(piece.fixed_pitch for piece in line.pieces)


def _block(lines: list[Run], page: int | None, to_box: ToBox) -> Block:
    box = box_of(lines, to_box)
    if len(lines) > 1 and all(map(_is_code, lines)):
        return Block("code", _fenced(lines), page, box)
    text = _LEADER.sub(" … ", join_lines(line.text for line in lines))
    bullet = _BULLET.match(text)
    if bullet and (item := text[bullet.end() :]):
        return Block("list_item", f"- {item}", page, box, hints=_hints(lines))
    return Block("paragraph", text, page, box, hints=_hints(lines))


def _fenced(lines: list[Run]) -> str:
    left = min(line.left for line in lines)
    indented = []
    for line in lines:
        indent = round((line.left - left) / (_FIXED_PITCH_EMS * line.size))
        indented.append(" " * indent + line.text)
    code = "\n".join(indented)
    longest_ticks = max(map(len, re.findall("`*", code)))
    fence = "`" * max(_MIN_FENCE, longest_ticks + 1)
    return f"{fence}\n{code}\n{fence}"


def _hints(lines: list[Run]) -> dict[str, float | str]:
    """How the paragraph is set, for the search for headings."""
    hints: dict[str, float | str] = {
        "size": round(max(line.size for line in lines), 1),
        "bold": all(line.bold for line in lines),
        "lines": len(lines),
    }
    words = [piece for piece in pieces_in(lines) if piece.text[:1].isalpha()]
    if not words:
        return hints
    if all(word.italic for word in words):
        hints["italic"] = True
    if words[0].colour and all(word.colour == words[0].colour for word in words):
        hints["colour"] = words[0].colour
    if font := Counter(word.font for word in words).most_common(1)[0][0]:
        hints["font"] = font
    if _has_wide_gap(lines[0]):
        hints["spread"] = True
    return hints


def _has_wide_gap(line: Run) -> bool:
    """A tab after a heading's number is none."""
    has_number = LABELLED.match(line.text) or _NUMBERED.match(line.text)
    pieces = line.pieces[2:] if has_number else line.pieces
    return any(piece.left - before.right > _WIDE_GAP_EMS * line.size for before, piece in pairwise(pieces))
