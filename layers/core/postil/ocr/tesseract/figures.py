"""Reads doubtful figures again. No dictionary corrects a digit, and Tesseract's slips differ with the text's size."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import attrgetter

from PIL import Image

from postil.ocr.tesseract.program import BLOCK
from postil.ocr.words import Line, Seen
from postil.values.figures import is_long_figure

_CERTAIN = 94
_SURE = 70
_HEIGHTS = (24, 30, 38)
"""Pixels. In larger type Tesseract takes a 5 for a 9, and in smaller type it misses a decimal point."""
_MAX_FIGURES = 80
_WIDTH = 1600

_Place = tuple[int, int, int, int]


def mend(image: Image.Image, words: Sequence[Seen], run: Callable[[Image.Image, int], list[Line]]) -> list[str]:
    """Gives each figure the text that most readings agree on. Returns those that are still in doubt."""
    figures = [word for word in words if is_long_figure(word.text) and word.confidence < _CERTAIN]
    figures.sort(key=attrgetter("confidence"))
    checked, unchecked = figures[:_MAX_FIGURES], figures[_MAX_FIGURES:]
    if not checked:
        return []
    proof, places = _proof(image, checked)
    seen = [word for line in run(proof, BLOCK) for word in line.words]
    doubtful = [word.text for word in unchecked if word.confidence < _SURE]
    for figure, copies in zip(checked, places, strict=True):
        readings = [figure]
        for place in copies:
            found = [word for word in seen if _is_in(word, place)]
            if len(found) == 1 and is_long_figure(found[0].text):
                readings += found
        number, is_agreed = _vote(readings)
        figure.text = figure.text.replace(_number(figure), number)
        if not is_agreed:
            doubtful.append(figure.text)
    return doubtful


def _number(figure: Seen) -> str:
    """Without its signs and brackets."""
    return re.sub(r"^\W+|\W+$", "", figure.text)


def _vote(readings: Sequence[Seen]) -> tuple[str, bool]:
    """The likeliest number, and whether it clearly leads."""
    alike: dict[str, list[Seen]] = defaultdict(list)
    for reading in readings:
        alike[re.sub(r"\D", "", reading.text)].append(reading)
    winners = max(alike.values(), key=_weight)
    # A decimal point is often missed and seldom invented, so one clear sight of it is enough.
    clear = [reading for reading in winners if reading.confidence >= _SURE]
    number = max(map(_number, clear or winners), key=len)
    return number, _weight(winners) >= max(_SURE, 0.6 * _weight(readings))


def _weight(readings: Sequence[Seen]) -> float:
    return sum(reading.confidence for reading in readings)


def _proof(image: Image.Image, figures: Sequence[Seen]) -> tuple[Image.Image, list[list[_Place]]]:
    """One picture with every figure in every size, since starting Tesseract is slow; and where each figure stands."""
    places: list[list[_Place]] = [[] for _ in figures]
    copies = []
    top = 0
    for height in _HEIGHTS:
        left = _WIDTH
        for figure, own in zip(figures, places, strict=True):
            margin = 0.1 * figure.size
            box = figure.left - margin, figure.top - margin, figure.right + margin, figure.bottom + margin
            cut, scale = image.crop(box), height / figure.size
            size = max(round(cut.width * scale), 1), max(round(cut.height * scale), 1)
            if left + size[0] > _WIDTH:
                left, top = height, top + 2 * height
            own.append((left, top, left + size[0], top + size[1]))
            copies.append((cut.resize(size, Image.Resampling.LANCZOS), (left, top)))
            left += size[0] + height
    proof = Image.new("L", (_WIDTH + 40, top + 2 * _HEIGHTS[-1]), 255)
    for copy, corner in copies:
        proof.paste(copy, corner)
    return proof, places


def _is_in(word: Seen, place: _Place) -> bool:
    left, top, right, bottom = place
    return left < (word.left + word.right) / 2 < right and top < (word.top + word.bottom) / 2 < bottom
