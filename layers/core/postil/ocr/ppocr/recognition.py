"""Reads the letters of one line."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from postil.ocr.ppocr import models
from postil.ocr.ppocr.detection import resized
from postil.ocr.ppocr.models import Chances, Pixels

_HEIGHT = 48
_STEP = 8
"""The recogniser gives one answer for so many pixels along the line."""
_MAX_WIDTH = 4000
_NO_LETTER, _SPACE = 0, -1
"""Their places in the alphabet."""
_DASHES = "-–—−"
_SEPARATORS = ".,"


@dataclass(frozen=True, slots=True)
class Letter:
    text: str
    chance: float
    """Which dash it is does not count."""
    rough_chance: float
    """Nor, here, whether it is a comma or a point."""
    x: float
    """About where it stands in the strip."""
    space_chance: float
    """How likely a space stands before it."""
    omission_chance: float
    """How likely a letter before it was left out, such as a faint decimal point."""


def confidence_of(letters: list[Letter], roughly: bool = False) -> float:
    """From 0 to 100. A word is as sure as its weakest letter, or gap."""
    chances = [letter.rough_chance if roughly else letter.chance for letter in letters]
    chances += [1 - letter.omission_chance for letter in letters]
    return 100 * min(chances, default=0)


def letters_in(strip: Pixels) -> list[Letter]:
    height, length = strip.shape
    width = round(length * _HEIGHT / height / _STEP) * _STEP
    width = min(max(width, 2 * _STEP), _MAX_WIDTH)
    chances = models.letter_chances(resized(strip, width, _HEIGHT))
    best = chances.argmax(axis=1)
    # A letter lasts for as many steps as it stays the likeliest.
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    letters = []
    previous_end = 0
    for start, end in zip(starts, [*starts[1:], len(best)], strict=True):
        if text := models.alphabet()[best[start]].strip():
            chance = float(chances[start:end, best[start]].max())
            if text in _DASHES:
                chance = _chance_of_any(chances[start:end], _DASHES)
            rough_chance = _chance_of_any(chances[start:end], _SEPARATORS) if text in _SEPARATORS else chance
            space_chance = float(chances[previous_end:start, _SPACE].max(initial=0))
            neighbours = [best[start], best[max(previous_end - 1, 0)]]
            omission_chance = _likeliest_other(chances[previous_end:start], neighbours)
            x = (start + end) / 2 * length / len(best)
            letters.append(Letter(text, chance, rough_chance, x, space_chance, omission_chance))
            previous_end = end
    return letters


def _chance_of_any(steps: Chances, letters: str) -> float:
    return float(steps[:, _places(letters)].sum(axis=1).max())


@cache
def _places(letters: str) -> list[int]:
    return [place for place, letter in enumerate(models.alphabet()) if letter and letter in letters]


def _likeliest_other(gap: Chances, neighbours: list[int]) -> float:
    """The best chance of any letter in a gap, but for those on either side, which fade into it."""
    chances = gap.max(axis=0, initial=0)
    chances[[_NO_LETTER, _SPACE, *neighbours]] = 0
    return float(chances.max())
