"""Joins the lines of one column into paragraphs, list items and code."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from postil.layout.cells import BULLETS, NUMBERING
from postil.layout.headings import LABELLED
from postil.layout.lines import RIGHT_TO_LEFT, UNSPACED, Row, Run, ToBox, box_of, join_lines, merged
from postil.text.model import Block

SENTENCE_END = re.compile(r"[.!?:;。！？：；؟][\"'”’)\]]*(?:\[\^[^\]]+\])*$")
_BULLET = re.compile(rf"[{BULLETS}] ?|[–*-] ")
_NUMBERED = re.compile(rf"(?:{NUMBERING}|\d{{1,2}}(?:\.\d{{1,2}})+\.?) |\[\d+\] |[一二三四五六七八九十\d]+、")
_LEADER = re.compile(r"(?: ?[.·]){5,} ?")


def blocks_of(rows: Sequence[Row], page: int | None, to_box: ToBox) -> Iterator[Block]:
    lines = [merged(row.runs) for row in rows]
    if lines:
        left, right = min(line.left for line in lines), max(line.right for line in lines)
        steps = sorted(step for a, b in pairwise(lines) if 0.9 < (step := (b.base - a.base) / b.size) < 2.6)
        # Few lines say little about the spacing: they may all be paragraphs.
        leading = steps[len(steps) // 4] if len(steps) > 3 else min([*steps, 1.5])
        group = lines[:1]
        for line in lines[1:]:
            if _breaks(group, line, left, right, leading):
                yield _block(group, page, to_box)
                group = []
            group.append(line)
        yield _block(group, page, to_box)


def _is_code(line: Run) -> bool:
    return all(piece.fixed_pitch for piece in line.pieces)


def _breaks(group: list[Run], line: Run, left: float, right: float, leading: float) -> bool:
    above = group[-1]
    size = max(above.size, line.size)
    step = (line.base - above.base) / size
    if abs(above.size - line.size) > 0.09 * size or step > max(leading * 1.18, 1.36) + 0.05:
        return True
    if _is_code(above) and _is_code(line):
        return False
    if above.left > line.right + size or (above.left - line.left > 0.6 * (right - left) and line.right > right - size):
        # A running header at the right does not go on in the line at the left below it.
        return True
    if _BULLET.match(line.text) or line.text.startswith("[^") or _LEADER.search(above.text):
        return True
    if line.bold and LABELLED.fullmatch(line.text) and right - above.right > line.right - line.left:
        return True
    is_ended = bool(SENTENCE_END.search(above.text[-12:]))
    if line.text[:1].islower() and not is_ended and not _NUMBERED.match(line.text):
        return _is_code(line) and above.right < right - 8 * size
    if RIGHT_TO_LEFT.search(above.text):
        return above.left - left > line.pieces[-1].right - line.pieces[-1].left + 3 * size
    first_word = size if UNSPACED.match(line.text) else line.pieces[0].right - line.pieces[0].left
    # Had the paragraph gone on, this line's first word would have fitted on the line above.
    is_short = right - above.right > first_word + (1 if is_ended else 4) * size
    if above.bold != line.bold:
        return is_short or is_ended or (above.bold and len(group) < 3 and not line.pieces[0].bold)
    if _NUMBERED.match(line.text) and (is_ended or is_short or _NUMBERED.match(group[0].text)):
        return True
    if abs(above.middle - line.middle) < 0.3 * size and abs(above.left - line.left) > 0.5 * size:
        return is_ended or above.right - above.left < 0.5 * (line.right - line.left) < 12 * size
    is_indented = line.left - above.left > 0.7 * size and (len(group) > 1 or line.left - above.left > 6 * size)
    return is_short or (is_indented and is_ended)


def _block(lines: list[Run], page: int | None, to_box: ToBox) -> Block:
    box = box_of(lines, to_box)
    if len(lines) > 1 and all(map(_is_code, lines)):
        left = min(line.left for line in lines)
        code = "\n".join(" " * round((line.left - left) / (0.6 * line.size)) + line.text for line in lines)
        fence = "`" * max(3, *(len(ticks) + 1 for ticks in re.findall("`*", code)))
        return Block("code", f"{fence}\n{code}\n{fence}", page, box)
    text = _LEADER.sub(" … ", join_lines(line.text for line in lines))
    hints: dict[str, float | str] = {
        "size": round(max(line.size for line in lines), 1),
        "bold": all(line.bold for line in lines),
        "lines": len(lines),
    }
    lettered = [piece for line in lines for piece in line.pieces if piece.text[:1].isalpha()]
    if lettered and all(piece.italic for piece in lettered):
        hints["italic"] = True
    if len(colours := {piece.colour for piece in lettered}) == 1 and colours != {0}:
        hints["colour"] = colours.pop()
    if (bullet := _BULLET.match(text)) and text[bullet.end() :]:
        return Block("list_item", f"- {text[bullet.end() :]}", page, box, hints=hints)
    return Block("paragraph", text, page, box, hints=hints)
