"""Makes words of a line's letters. The recogniser knows only roughly where a letter is, so the ink gives the boxes."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from postil.layout.lines import UNSPACED
from postil.ocr.ppocr.detection import Area
from postil.ocr.ppocr.models import Pixels
from postil.ocr.ppocr.recognition import Letter, confidence_of
from postil.ocr.words import Seen

# These are shares of the height from ascender to descender.
_TALL_LETTER = 0.77
_SMALL_LETTER = 0.54
_REACH = 0.7
_SPACES = ((0.0, 0.45), (0.3, 0.02), (0.75, 0.0))
"""The wider a gap in the ink, the less sure of a space the recogniser need be. It leaves some out between cells."""

_SMALL_LETTERS = frozenset("acegmnopqrsuvwxyz")
_HANGING_LETTERS = frozenset("gjpqy()[]{}/|")


@dataclass(frozen=True, slots=True)
class _Ink:
    """How a line's letters stand in its strip."""

    columns: NDArray[np.bool_]
    """Where the line has ink."""
    letter_columns: NDArray[np.bool_]
    """The same, without points and dashes."""
    base: float
    size: float


@dataclass(frozen=True, slots=True)
class Placed:
    words: list[Seen]
    read_length: float
    unread_length: float
    """Of the ink with no letter near it, in heights of a letter. The recogniser is silent on a script that it lacks."""


def place(area: Area, strip: Pixels, letters: list[Letter]) -> Placed:
    ink = _measure(strip, "".join(letter.text for letter in letters) or "X")
    unread = ink.letter_columns.copy()
    for letter in letters:
        unread[max(int(letter.x - _REACH * ink.size), 0) : int(letter.x + _REACH * ink.size)] = False
    words = _words(letters, ink, area) if letters else []
    return Placed(words, float((ink.letter_columns & ~unread).sum() / ink.size), float(unread.sum() / ink.size))


def _words(letters: list[Letter], ink: _Ink, area: Area) -> list[Seen]:
    groups, cuts = [[letters[0]]], [0]
    for before, letter in pairwise(letters):
        start, end = _widest_gap(ink.columns, before.x, letter.x)
        gap = (end - start) / ink.size
        if any(gap >= least_gap and letter.space_chance >= least_chance for least_gap, least_chance in _SPACES):
            groups.append([])
            cuts.append((start + end) // 2)
        groups[-1].append(letter)
    cuts.append(len(ink.columns))
    return [_word(group, start, end, ink, area) for group, (start, end) in zip(groups, pairwise(cuts), strict=True)]


def _measure(strip: Pixels, text: str) -> _Ink:
    height, length = strip.shape
    _, dark = cv2.threshold(strip, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    is_light_on_dark = dark.mean() > 0.55
    _, _, blots, _ = cv2.connectedComponentsWithStats(1 - dark if is_light_on_dark else dark)
    lefts, tops, widths, heights = blots[1:, :4].T
    bottoms = tops + heights
    is_rule = (heights == height) | ((widths > 2 * height) & (heights < 0.25 * height))
    # What does not reach the middle is a point, an accent, or a part of the line above or below.
    is_letter = (tops < 0.55 * height) & (bottoms > 0.45 * height) & (heights > 0.2 * height) & ~is_rule
    if not is_letter.any():
        top, base = 0.25 * height, 0.75 * height
        size = (base - top) / _TALL_LETTER
    else:
        base, size = _base_and_size(tops[is_letter], bottoms[is_letter], text)
    is_own = (bottoms > base - 0.7 * size) & (tops < base) & ~is_rule
    columns, letter_columns = np.zeros((2, length), np.bool_)
    for blot in np.flatnonzero(is_own):
        columns[lefts[blot] : lefts[blot] + widths[blot]] = True
        letter_columns[lefts[blot] : lefts[blot] + widths[blot]] |= is_letter[blot]
    return _Ink(columns, letter_columns, base, size)


def _base_and_size(tops: NDArray[np.int32], bottoms: NDArray[np.int32], text: str) -> tuple[float, float]:
    if len(UNSPACED.findall(text)) > len(text) / 2:
        # Chinese letters fill their square, and come in several pieces.
        top, bottom = float(np.percentile(tops, 10)), float(np.percentile(bottoms, 90))
        return bottom - 0.12 * (bottom - top), bottom - top
    letters = [letter for letter in text if letter.isalnum() or letter in _HANGING_LETTERS] or [text[0]]
    hanging = sum(letter in _HANGING_LETTERS for letter in letters) / len(letters)
    tall = sum(letter not in _SMALL_LETTERS for letter in letters) / len(letters)
    # Each percentile is the middle of those letters that stand on the line, or that reach the top.
    base = float(np.percentile(bottoms, 50 * (1 - hanging)))
    top = float(np.percentile(tops, 40 * tall if tall else 50))
    return base, max(base - top, 1) / (_TALL_LETTER if tall else _SMALL_LETTER)


def _widest_gap(columns: NDArray[np.bool_], left: float, right: float) -> tuple[int, int]:
    """The longest stretch without ink between two places, or the point midway."""
    first, middle = int(left), int((left + right) / 2)
    edges = np.flatnonzero(np.diff(columns[first : int(right) + 1], prepend=True, append=True)) + first
    gaps = zip(map(int, edges[::2]), map(int, edges[1::2]), strict=True)
    return max(gaps, key=lambda gap: gap[1] - gap[0], default=(middle, middle))


def _word(letters: list[Letter], start: int, end: int, ink: _Ink, area: Area) -> Seen:
    # Ink that is far from every letter is a speck, or a row of dots that the recogniser passed over.
    start, end = max(start, int(letters[0].x - ink.size)), min(end, int(letters[-1].x + ink.size))
    inked = np.flatnonzero(ink.columns[start:end]) + start
    left, right = (inked[0], inked[-1] + 1) if len(inked) else (start, end)
    top, bottom = ink.base - 0.8 * ink.size, ink.base + 0.2 * ink.size
    xs, ys = zip(*(area.to_image(along, down) for along in (left, right) for down in (top, bottom)), strict=True)
    _, base = area.to_image((left + right) / 2, ink.base)
    text = "".join(letter.text for letter in letters)
    box = round(min(xs)), round(min(ys)), round(max(xs)), round(max(ys))
    return Seen(text, confidence_of(letters), *box, base, ink.size, confidence_of(letters, roughly=True))
