"""Headings in a margin, each of which is read before the paragraphs that begin level with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Literal

from postil.layout import prose
from postil.layout.cells import is_amount, is_marker
from postil.layout.lines import Placed, Row, Run, rows_of

_MIN_TEXT_LINES = 3
_MAX_MARGIN_WIDTH = 0.6
"""As a share of the text's width."""
_MAX_HEADINGS_PER_LINE = 0.6
_MAX_PLAIN_HEADINGS_PER_LINE = 1 / 3
_MIN_FIRST_LINE_WIDTH = 0.7
_LARGER = 1.1
_MAX_LEADING_EMS = 1.5

_Side = Literal["left", "right"]


@dataclass(frozen=True, slots=True)
class Sections:
    start: int
    """The index of their first row."""
    regions: list[list[Row]]
    """A heading, its text, the next heading, and so on."""


@dataclass(frozen=True, slots=True)
class _Line:
    heading: Run | None
    text: Run | None


def find(rows: Sequence[Row], gutter: float) -> Sections | None:
    """`rows` all leave the gutter free."""
    start = next((index for index, row in enumerate(rows) if row.runs[0].left < gutter <= row.runs[-1].left), None)
    if start is None:
        return None
    for margin in ("left", "right"):
        lines = _lines(rows[start:], gutter, margin)
        if lines and (tops := _section_tops(lines, margin)):
            return Sections(start, _regions(lines, tops))
    return None


def _lines(rows: Sequence[Row], gutter: float, margin: _Side) -> list[_Line]:
    """Empty where either side holds more than plain lines."""
    lines = []
    for row in rows:
        left = [run for run in row.runs if run.left < gutter]
        right = row.runs[len(left) :]
        if len(left) > 1 or len(right) > 1 or any(isinstance(run, Placed) for run in row.runs):
            return []
        heading, text = (left, right) if margin == "left" else (right, left)
        lines.append(_Line(next(iter(heading), None), next(iter(text), None)))
    return lines


def _section_tops(lines: Sequence[_Line], margin: _Side) -> list[int]:
    """The indexes of the lines on which a heading begins. Empty if the margin holds something else."""
    headings = [line.heading for line in lines if line.heading]
    texts = [line.text for line in lines if line.text]
    if not _is_margin_beside_prose(headings, texts):
        return []
    size = median(text.size for text in texts)
    stand_out = all(heading.bold or heading.size > _LARGER * size for heading in headings)
    if not stand_out and not _are_too_few_for_a_table(headings, texts):
        return []
    tops = [index for index in range(len(lines)) if _begins_a_heading(lines, index)]
    if stand_out and margin == "left":
        return tops
    # A note in the margin may stand beside any line, and would break its sentence.
    return tops if len(tops) > 1 and all(_begins_a_paragraph(lines[top]) for top in tops) else []


def _is_margin_beside_prose(headings: Sequence[Run], texts: Sequence[Run]) -> bool:
    return (
        prose.count_full_lines(texts) >= _MIN_TEXT_LINES
        and prose.flows(texts)
        and not texts[0].bold
        and len(headings) <= _MAX_HEADINGS_PER_LINE * len(texts)
        and _widest(headings) < _MAX_MARGIN_WIDTH * _widest(texts)
        and not any(is_marker(heading.text) or is_amount(heading.text) for heading in headings)
    )


def _are_too_few_for_a_table(headings: Sequence[Run], texts: Sequence[Run]) -> bool:
    """A table would also begin with its short header."""
    are_few = len(headings) <= _MAX_PLAIN_HEADINGS_PER_LINE * len(texts)
    return are_few and texts[0].width > _MIN_FIRST_LINE_WIDTH * _widest(texts)


def _widest(runs: Sequence[Run]) -> float:
    return max(run.width for run in runs)


def _begins_a_heading(lines: Sequence[_Line], index: int) -> bool:
    heading = lines[index].heading
    above = lines[index - 1].heading if index else None
    if heading is None:
        return False
    return above is None or heading.base - above.base >= _MAX_LEADING_EMS * heading.size


def _begins_a_paragraph(line: _Line) -> bool:
    return line.text is not None and not line.text.text[:1].islower()


def _regions(lines: Sequence[_Line], tops: list[int]) -> list[list[Row]]:
    regions = []
    for top, end in pairwise([*tops, len(lines)]):
        regions.append(rows_of(line.heading for line in lines[top:end] if line.heading))
        regions.append(rows_of(line.text for line in lines[top:end] if line.text))
    return [region for region in regions if region]
