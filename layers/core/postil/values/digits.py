"""Digits of any script, and the signs that go with them, as ASCII."""

import re
import unicodedata

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_SIGNS = {"−": "-", "–": "-", "‑": "-", "‐": "-", "’": "'", "٫": ".", "٬": "'", "٪": "%", "￥": "¥", "￡": "£"}
_FULL_WIDTH = range(0xFF01, 0xFF5F)
_FULL_WIDTH_SHIFT = 0xFEE0


def with_ascii_digits(text: str) -> str:
    """Each character gives one, so offsets hold."""
    return text if text.isascii() else _NOT_ASCII.sub(_as_ascii, text)


def _as_ascii(found: re.Match[str]) -> str:
    character = found[0]
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if ord(character) in _FULL_WIDTH:
        return chr(ord(character) - _FULL_WIDTH_SHIFT)
    # The marks of writing direction stand around the signs of Arabic and Hebrew numbers.
    if character.isspace() or character in "\u200e\u200f\u061c":
        return " "
    return _SIGNS.get(character, character)
