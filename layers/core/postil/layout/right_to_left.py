"""Puts a line that has Arabic or Hebrew in it into reading order."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LEFT_TO_RIGHT = re.compile("[A-Za-z\xc0-\u052f]")
_MIN_SPACE_EMS = 0.12


class Word(NamedTuple):
    text: str
    """In reading order already."""
    left: float
    right: float
    size: float


def text_of(words: Sequence[Word]) -> str:
    """`words` are as they stand on the page, from left to right."""
    ordered = _in_reading_order(words)
    text = ordered[0].text
    for before, word in pairwise(ordered):
        gap = max(word.left - before.right, before.left - word.right)
        if gap > _MIN_SPACE_EMS * word.size:
            text += " "
        text += word.text
    return text


def _in_reading_order(words: Sequence[Word]) -> list[Word]:
    own = [_runs_leftwards(word.text) for word in words]
    line_runs_leftwards = own.count(True) >= own.count(False)
    directions = [line_runs_leftwards if each is None else each for each in _with_neighbours(own, words)]
    stretches = []
    for leftwards, indexes in groupby(range(len(words)), directions.__getitem__):
        stretch = [words[index] for index in indexes]
        stretches.append(stretch[::-1] if leftwards else stretch)
    if line_runs_leftwards:
        stretches.reverse()
    return [word for stretch in stretches for word in stretch]


def _runs_leftwards(text: str) -> bool | None:
    """None for numbers and signs, which have no direction of their own."""
    if RIGHT_TO_LEFT.search(text):
        return True
    return False if _LEFT_TO_RIGHT.search(text) else None


def _with_neighbours(own: list[bool | None], words: Sequence[Word]) -> list[bool | None]:
    """What has no direction takes that of the words on both its sides."""
    directions = list(own)
    lettered = [index for index, direction in enumerate(own) if direction is not None]
    for start, end in pairwise(lettered):
        if own[start] == own[end]:
            directions[start:end] = [own[start]] * (end - start)
    for index, (before, word) in enumerate(pairwise(words), 1):
        # A number after a Latin word belongs to it, as in "Windows 11". So does a note's mark to a number.
        is_number = directions[index] is None and word.text[:1].isdigit()
        is_mark = word.text.startswith("[^") and before.text[-1:].isdigit()
        if is_mark or (is_number and directions[index - 1] is False):
            directions[index - 1] = directions[index] = False
    return directions
