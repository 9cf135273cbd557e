"""Makes words again of capitals that are set with space between them, as in "R E C I T A L S"."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median

from postil.layout.lines import Piece

_MIN_LETTERS = 5
_MAX_LETTER_GAP_EMS = 0.65
"""A typewriter's space is 0.6 ems wide. Letters that are further apart may head a table's columns."""
_MAX_WORD_GAP_EMS = 2
_WORD_GAP_RATIO = 1.6
"""A gap between words is at least so many times as wide as one between letters."""
_LEVEL_EMS = 0.1
_VOWELS = frozenset("AEIOUÄÖÜÉАЕИОУ")


def closed_up(pieces: list[Piece]) -> list[Piece]:
    closed: list[Piece] = []
    for group in _groups(pieces):
        closed += _words(group) if _is_spaced_title(group) else group
    return closed


def _groups(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """Each series of lone capitals, and each other piece by itself."""
    group: list[Piece] = []
    for piece in pieces:
        if group and not (len(piece.text) == 1 and _follows(piece, group[-1])):
            yield group
            group = []
        group.append(piece)
    yield group


def _follows(piece: Piece, before: Piece) -> bool:
    if not (piece.text.isupper() and len(before.text) == 1 and before.text.isupper()):
        return False
    is_level = abs(piece.base - before.base) < _LEVEL_EMS * piece.size
    return is_level and 0 < piece.left - before.right < _MAX_WORD_GAP_EMS * piece.size


def _is_spaced_title(letters: list[Piece]) -> bool:
    """A list of choices such as "A B C D E" is none, nor are grades or a formula's variables."""
    if len(letters) < _MIN_LETTERS or letters[0].italic:
        return False
    # PDFium puts a space after some letters of such a title and not after others. With none, it is whole already.
    if sum(letter.spaced for letter in letters) <= len(letters) / 2:
        return False
    texts = [letter.text for letter in letters]
    is_wordlike = texts != sorted(texts) and not _VOWELS.isdisjoint(texts) and max(texts) > "F"
    return is_wordlike and _usual_gap(letters) < _MAX_LETTER_GAP_EMS * letters[0].size


def _usual_gap(letters: list[Piece]) -> float:
    return median(letter.left - before.right for before, letter in pairwise(letters))


def _words(letters: list[Piece]) -> list[Piece]:
    word_gap = _WORD_GAP_RATIO * _usual_gap(letters)
    words = letters[:1]
    for letter in letters[1:]:
        word = words[-1]
        if letter.left - word.right < word_gap:
            words[-1] = replace(word, text=word.text + letter.text, right=letter.right)
        else:
            words.append(letter)
    return words
