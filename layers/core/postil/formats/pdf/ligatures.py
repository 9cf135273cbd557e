"""Tells which letters a ligature stands for, where its font gives no Unicode for it."""

import re

from postil.text import english

_WIDTH_EMS = {
    "fi": 0.56,
    "fl": 0.56,
    "ff": 0.62,
    "ft": 0.62,
    "ti": 0.56,
    "tt": 0.64,
    "ffi": 0.85,
    "ffl": 0.85,
    "Th": 1.1,
}
_WIDTH_TOLERANCE = 0.2
_WORD = re.compile(r"[(“‘\"']?(?P<head>[A-Za-z]*)[\x00-\x1f\ue000-\uf8ff\ufffd](?P<tail>[a-z]*)[.,;:!?)”’\"']*")
_MIN_OTHER_LETTERS = 2
"""With fewer, the sign may as well be the μ of "μs". No such sign is as wide as "Th"."""


def place_in(word: str) -> int | None:
    """Where a word of plain letters has its one sign without a name."""
    found = _WORD.fullmatch(word)
    return found.end("head") if found and (found["head"] or found["tail"]) else None


def spelt_out(word: str, place: int, width_ems: float) -> str:
    """The word as it was, unless just one ligature is as wide as its sign and makes it an English word."""
    before, after = word[:place], word[place + 1 :]
    head, tail = ("".join(filter(str.isalpha, part)) for part in (before, after))
    fitting = []
    for letters, usual_ems in _WIDTH_EMS.items():
        is_as_wide = abs(width_ems - usual_ems) < _WIDTH_TOLERANCE * usual_ems
        has_enough_letters = not head if letters == "Th" else len(head + tail) >= _MIN_OTHER_LETTERS
        if is_as_wide and has_enough_letters and f"{head}{letters}{tail}".lower() in english.dictionary():
            fitting.append(letters)
    return f"{before}{fitting[0]}{after}" if len(fitting) == 1 else word
