"""Large type that is no part of the text's flow: watermarks, and the figures that a report calls out."""

import re
from collections.abc import Iterator, Sequence
from operator import attrgetter
from statistics import median

from postil.layout.lines import Piece, Run, runs_of
from postil.values import figures

_MAX_LARGE_WORDS = 60
"""A page with more is a poster, and none of them stands out."""
_WATERMARK_SIZE_RATIO = 1.3
_MIN_WATERMARK_CHARS = 3
_LETTER_HEIGHT_EMS = 0.6
_MIN_COVERED_EMS = 2

_CALLOUT_SIZE_RATIO = 1.8
_MAX_CALLOUT_CHARS = 13
_CHAPTER_NUMBER = re.compile(r"[\d.]+")
_MAX_CAPTION_LINES = 6
_MAX_CAPTION_WIDTH_EMS = 30
_MAX_CAPTION_LEADING_EMS = 1.9
_MAX_CAPTION_DROP_EMS = 2
_NEAR_EMS, _FAR_EMS = 1, 3
"""How far to the right of its figure a caption begins, in the figure's ems."""
_BASELINE_SLACK_POINTS = 2


def watermarks(pieces: Sequence[Piece]) -> list[Run]:
    """Large words that lie across the words of the text."""
    large, small = _large_and_small(pieces, _WATERMARK_SIZE_RATIO)
    return [run for run in large if len(run.text) >= _MIN_WATERMARK_CHARS and _lies_across(run, small)]


def callouts(pieces: Sequence[Piece]) -> Iterator[list[Run]]:
    """Each large figure, followed by the lines of its caption."""
    large, small = _large_and_small(pieces, _CALLOUT_SIZE_RATIO)
    called_out = [run for run in large if _is_figure(run.text)]
    if not called_out:
        return
    free = sorted(runs_of(small), key=attrgetter("base"))
    for figure in called_out:
        caption = _caption(figure, free)
        if not caption:
            continue
        # One bare number is a chapter's, unless a sentence goes on from it.
        if len(called_out) == 1 and _CHAPTER_NUMBER.fullmatch(figure.text) and not caption[0].text[:1].islower():
            continue
        free = [run for run in free if run not in caption]
        yield [figure, *caption]


def _large_and_small(pieces: Sequence[Piece], ratio: float) -> tuple[list[Run], list[Piece]]:
    """The runs in type that is so much larger than most of the page's, and the other pieces."""
    limit = ratio * median(piece.size for piece in pieces) if pieces else 0
    large = [piece for piece in pieces if piece.size > limit]
    if not 0 < len(large) <= _MAX_LARGE_WORDS:
        return [], []
    return runs_of(large), [piece for piece in pieces if piece.size <= limit]


def _lies_across(mark: Run, pieces: Sequence[Piece]) -> bool:
    top = mark.base - _LETTER_HEIGHT_EMS * mark.size
    level = [piece for piece in pieces if top < piece.base < mark.base + piece.size / 2]
    # Each word is tried alone, since small capitals stand between large ones, and not under them.
    covered = 0.0
    for word in mark.pieces:
        for piece in level:
            covered += max(min(word.right, piece.right) - max(word.left, piece.left), 0)
    return bool(level) and covered > _MIN_COVERED_EMS * level[0].size


def _is_figure(text: str) -> bool:
    """A unit may follow it, as in "$4.2 billion" or "3x"."""
    return len(text) <= _MAX_CALLOUT_CHARS and figures.begins_with_figure(text)


def _caption(figure: Run, runs: Sequence[Run]) -> list[Run]:
    """Empty where the text beside the figure is too much for a caption."""
    first = _first_caption_line(figure, runs)
    if first is None:
        return []
    lines = [first]
    for run in runs:
        is_next = run.size / 2 < run.base - lines[-1].base < _MAX_CAPTION_LEADING_EMS * lines[-1].size
        if is_next and _are_stacked(run, lines[-1]):
            lines.append(run)
    is_narrow = all(line.width <= _MAX_CAPTION_WIDTH_EMS * line.size for line in lines)
    return lines if is_narrow and len(lines) <= _MAX_CAPTION_LINES else []


def _first_caption_line(figure: Run, runs: Sequence[Run]) -> Run | None:
    """A caption begins close beside its figure, or else below it, or else further off beside it."""
    near, below, far = [], [], []
    for run in runs:
        drop = run.base - figure.base
        gap_ems = (run.left - figure.right) / figure.size
        is_level = -figure.size < drop < _BASELINE_SLACK_POINTS
        if is_level and 0 < gap_ems < _NEAR_EMS:
            near.append(run)
        elif 0 < drop < figure.size / 2 + _MAX_CAPTION_DROP_EMS * run.size and _are_stacked(run, figure):
            below.append(run)
        elif is_level and 0 < gap_ems < _FAR_EMS:
            far.append(run)
    return next(iter(near or below or far), None)


def _are_stacked(one: Run, other: Run) -> bool:
    return one.left < other.right and other.left < one.right
