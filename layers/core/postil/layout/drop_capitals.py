"""Puts a drop capital back at the start of its word. Left large, it would draw the lines beside it into one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from statistics import median

from postil.layout.lines import Piece
from postil.text import english

_CAPITAL = re.compile(r"[\"'“‘„«¿¡]?[^\W\d_]['’]?")
_MIN_SIZE_RATIO = 1.8
_MAX_GAP_EMS = 1.2
_MAX_OVERHANG_EMS = 0.5
"""The first line may be tucked under the capital's arm."""
_MIN_DROP_EMS = 0.5
_MAX_PER_PAGE = 40
"""A page with more large letters is a specimen of type, or a puzzle."""


def rejoined(pieces: list[Piece]) -> list[Piece]:
    """Only places count, since a source may draw the capital before, after or far from its paragraph."""
    if not pieces:
        return pieces
    usual_size = median(piece.size for piece in pieces)
    large = [piece for piece in pieces if piece.size > _MIN_SIZE_RATIO * usual_size]
    capitals = [piece for piece in large if _CAPITAL.fullmatch(piece.text) and piece.text.isupper()]
    if len(capitals) > _MAX_PER_PAGE:
        return pieces
    for capital in capitals:
        if not _is_in_a_large_word(capital, large) and (rest := _rest_of_word(capital, pieces)):
            whole = replace(rest, text=_joined(capital.text, rest.text), left=capital.left, spaced=True)
            pieces = [whole if piece is rest else piece for piece in pieces if piece is not capital]
    return pieces


def _is_in_a_large_word(capital: Piece, large: Sequence[Piece]) -> bool:
    for other in large:
        is_level = abs(other.base - capital.base) < _MIN_DROP_EMS * other.size
        gap = max(other.left - capital.right, capital.left - other.right)
        if other is not capital and is_level and gap < capital.size:
            return True
    return False


def _rest_of_word(capital: Piece, pieces: Sequence[Piece]) -> Piece | None:
    """The start of the topmost line beside the capital, if the capital drops below that."""
    beside = []
    for piece in pieces:
        gap_ems = (piece.left - capital.right) / piece.size
        is_small = capital.size > _MIN_SIZE_RATIO * piece.size
        is_level = 0 < capital.base - piece.base < capital.size - _MIN_DROP_EMS * piece.size
        if is_small and is_level and -_MAX_OVERHANG_EMS < gap_ems < _MAX_GAP_EMS:
            beside.append(piece)
    first = min(beside, key=attrgetter("base", "left"), default=None)
    if first is None or capital.base - first.base < _MIN_DROP_EMS * first.size:
        return None
    # The letter that heads a part of an index or a glossary stands beside a word that is whole already.
    is_whole = first.text.istitle() and len(first.text) > 1
    return first if first.text[:1].isalpha() and not is_whole else None


def _joined(capital: str, rest: str) -> str:
    """The gap is the same after the "A" of "After" and of "A long time", so only the words tell them apart."""
    if capital[-1] in "AI":
        known = english.dictionary()
        word = rest.rstrip(",.;:").lower()
        if len(word) > 1 and word in known and capital[-1].lower() + word not in known:
            return f"{capital} {rest}"
    return capital + rest
