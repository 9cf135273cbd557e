"""Reads the letters of one line."""

from dataclasses import dataclass

import numpy as np

from postil.ocr.ppocr import models
from postil.ocr.ppocr.detection import resized
from postil.ocr.ppocr.models import Pixels

_HEIGHT = 48
_STEP = 8
"""The recogniser gives one answer for so many pixels along the line."""
_MAX_WIDTH = 4000
_NARROWING = 1.0


@dataclass(frozen=True, slots=True)
class Letter:
    text: str
    chance: float
    x: float
    """About where it stands in the strip."""
    space_chance: float
    """How likely a space stands before it."""


def letters_in(strip: Pixels) -> list[Letter]:
    height, length = strip.shape
    width = round(length * _HEIGHT / height * _NARROWING / _STEP) * _STEP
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
            space_chance = float(chances[previous_end:start, -1].max(initial=0))
            letters.append(Letter(text, chance, (start + end) / 2 * length / len(best), space_chance))
            previous_end = end
    return letters
