"""Tells a comma from a point by the figures above and below it. A blurred comma loses its tail."""

import re

from postil.ocr.words import Seen

_THOUSANDS = re.compile(r"\W{0,2}[1-9]\d{0,2}([.,])\d{3}\W{0,2}")
_SURE = 99
"""The confidence from which a figure is left as it was read, whatever its column has. Clean print reaches it."""
_MIN_WITNESSES = 3
_MIN_SHARE = 0.8


def mend_separators(words: list[Seen]) -> None:
    """Decides between an unsure `42.300` and `42,300`, where nearly all such figures of its column agree."""
    figures = [(word, match[1]) for word in words if (match := _THOUSANDS.fullmatch(word.text))]
    for word, _ in figures:
        if word.confidence >= _SURE:
            continue
        column = [mark for other, mark in figures if other is not word and _are_in_one_column(word, other)]
        usual = max(".,", key=column.count)
        if column.count(usual) >= max(_MIN_WITNESSES, _MIN_SHARE * len(column)):
            word.text = re.sub(r"(?<=\d)[.,](?=\d)", usual, word.text)
            word.confidence = word.rough_confidence


def _are_in_one_column(one: Seen, other: Seen) -> bool:
    return one.left < other.right and other.left < one.right
