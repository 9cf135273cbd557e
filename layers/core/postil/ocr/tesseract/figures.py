"""Has PP-OCR read Tesseract's figures again. Digits look the same among any letters, and it reads them better."""

from collections.abc import Iterable

import numpy as np

from postil.ocr.ppocr.models import Pixels
from postil.ocr.ppocr.recognition import confidence_of, letters_in
from postil.ocr.words import Seen
from postil.values.figures import has_figure_shape, is_long_figure

# These are confidences of PP-OCR. Tesseract's own is no guide: it is sure of `45` for `4.5`.
_LIKELIER = 70
_SURE = 90

_STOPS = ".,;:"

# These are in heights of the figure's letters.
_MARGIN = 0.1
_BLANK_ABOVE = 0.1
_BLANK_BESIDE = 0.3


def mend(image: Pixels, words: Iterable[Seen]) -> list[str]:
    """Gives each figure the likelier of its two readings. Returns those that are still in doubt."""
    doubtful = []
    for word in words:
        if not (word.text.isascii() and is_long_figure(word.text)):
            continue
        letters = letters_in(_cut_out(image, word))
        # The stop or comma after a figure is no part of it, and stays as Tesseract read it.
        while letters and letters[-1].text in _STOPS:
            letters.pop()
        first_reading = word.text.rstrip(_STOPS)
        text = "".join(letter.text for letter in letters)
        if text == first_reading:
            continue
        confidence = confidence_of(letters) if has_figure_shape(text) else 0
        if confidence >= _LIKELIER:
            word.text = text + word.text.removeprefix(first_reading)
        if confidence < _SURE:
            doubtful.append(word.text)
    return doubtful


def _cut_out(image: Pixels, word: Seen) -> Pixels:
    """The word on blank paper, without its neighbours."""
    margin = max(round(_MARGIN * word.size), 1)
    top = min(word.top, round(word.base - 0.8 * word.size))
    bottom = max(word.bottom, round(word.base + 0.2 * word.size))
    own = image[max(top - margin, 0) : bottom + margin, max(word.left - margin, 0) : word.right + margin]
    above, beside = round(_BLANK_ABOVE * word.size), round(_BLANK_BESIDE * word.size)
    paper = int(np.median(own[[0, -1]])) if own.size else 255
    return np.pad(own, [(above + 1, above + 1), (beside + 1, beside + 1)], constant_values=paper)
