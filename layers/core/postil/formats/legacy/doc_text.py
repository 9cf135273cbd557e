"""Mends the characters of a Word 97 file in place, where anydoc would misread them. The layout is that of [MS-DOC]."""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from postil.formats.legacy import field_codes
from postil.formats.legacy.blocks import HIDDEN_LEFT_OUT
from postil.formats.office import symbols

_PIECE_LIST_AT = 0x1A2
_IS_NARROW = 1 << 30
_BEGIN, _SEPARATOR, _END = "\x13", "\x14", "\x15"
_NOTHING = "\x1f"
"""An optional hyphen. It fills the place of a character that is taken out, since no offset may move."""
_FIELD_WITHOUT_RESULT = re.compile("\x13([^\x13-\x15]*+)\x14?\x15")
_RAISED = dict(zip("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", strict=True))
_RAISED_NOT_MARKED = "Some superscripts are not marked, so 10⁶ reads as 106. Save the file as .docx."
SIGNS_UNREAD = "Signs of a symbol font, such as ticked boxes, may be missing or wrong. Save the file as .docx."


class _Piece(NamedTuple):
    first: int
    """The place of its first character in the text."""
    offset: int
    width: int


class Text:
    def __init__(self, stream: bytes, table: bytes) -> None:
        self.stream = bytearray(stream)
        self._pieces: list[_Piece] = []
        texts = []
        length = 0
        for count, offset, width in _pieces(stream, table):
            data = stream[offset : offset + count * width]
            if len(data) < count * width or length + count > len(stream):
                break
            self._pieces.append(_Piece(length, offset, width))
            texts.append("".join(map(chr, struct.unpack(f"<{count}H", data))) if width == 2 else data.decode("latin-1"))
            length += count
        self._text = "".join(texts)

    def drop_hidden(self, runs: list[range]) -> list[str]:
        """Takes out what lies in these ranges of the stream, and returns the warnings for that."""
        places = self._printed_in(runs)
        for place in places:
            self._write(place, _NOTHING)
        return [HIDDEN_LEFT_OUT] if any(not self._text[place].isspace() for place in places) else []

    def blank(self, runs: list[range], stories: list[range]) -> bool:
        """Leaves a space for what lies in these ranges of the stream and of the text. Returns whether any words did."""
        places = [place for place in self._printed_in(runs) if any(place in story for story in stories)]
        has_words = any(not self._text[place].isspace() for place in places)
        taken = set(places) if has_words else set()
        for place in taken:
            self._write(place, _NOTHING if place - 1 in taken else " ")
        return has_words

    def raise_figures(self, runs: list[range]) -> list[str]:
        """Writes those in these ranges as superscript characters. Text of one byte a character has only ¹, ² and ³."""
        warnings = []
        # Neighbours lie equally far from their turn in the list.
        for _, stretch in groupby(enumerate(self._printed_in(runs)), lambda each: each[1] - each[0]):
            signs = {place: _RAISED[self._text[place]] for _, place in stretch if self._text[place] in _RAISED}
            if all(self._fits(place, sign) for place, sign in signs.items()):
                for place, sign in signs.items():
                    self._write(place, sign)
            else:
                warnings = [_RAISED_NOT_MARKED]
        return warnings

    def show_signs(self, runs: list[range], font: str) -> list[str]:
        """Writes the signs that the letters in these ranges show in a symbol font, where there is room for them."""
        warnings = []
        for place in self._printed_in(runs):
            sign = symbols.shown(self._text[place], font)
            if self._fits(place, sign):
                self._write(place, sign)
            else:
                warnings = [SIGNS_UNREAD]
        return warnings

    def show_fields(self) -> list[str]:
        """Leaves the word alone of each phonetic guide's field, and returns warnings of the fields that stay unread."""
        warnings = []
        for field in _FIELD_WITHOUT_RESULT.finditer(self._text):
            if word := field_codes.GUIDED_WORD.match(self._text, *field.span(1)):
                for place in (*range(field.start(), word.start(1)), *range(word.end(1), field.end())):
                    self._write(place, _NOTHING)
            elif field_codes.DRAWN.match(field[1]):
                warnings = [field_codes.LEFT_OUT]
        return warnings

    def _printed_in(self, runs: list[range]) -> list[int]:
        if not runs:
            return []
        is_wanted = bytearray(len(self.stream))
        for run in runs:
            is_wanted[run.start : run.stop] = b"\1" * len(is_wanted[run.start : run.stop])
        return [place for place in self._printed() if is_wanted[self._locate(place)[0]]]

    def _printed(self) -> Iterator[int]:
        """The places of the characters that are neither marks nor the code of a field, which is often hidden."""
        depth = 0
        codes: list[int] = []
        for place, character in enumerate(self._text):
            if character == _BEGIN:
                depth += 1
                codes.append(depth)
            elif character in (_SEPARATOR, _END):
                if codes and codes[-1] == depth:
                    codes.pop()
                depth -= character == _END
            elif character >= " " and not codes:
                yield place

    def _locate(self, place: int) -> tuple[int, int]:
        """A character's offset in the stream, and its width."""
        piece = self._pieces[bisect_right(self._pieces, place, key=lambda piece: piece.first) - 1]
        return piece.offset + (place - piece.first) * piece.width, piece.width

    def _fits(self, place: int, character: str) -> bool:
        return ord(character).bit_length() <= 8 * self._locate(place)[1]

    def _write(self, place: int, character: str) -> None:
        offset, width = self._locate(place)
        self.stream[offset : offset + width] = ord(character).to_bytes(width, "little")


def _pieces(stream: bytes, table: bytes) -> Iterator[tuple[int, int, int]]:
    """The text is stored in pieces. Of each: the count of its characters, its offset, and the bytes for each."""
    at, size = struct.unpack_from("<II", stream, _PIECE_LIST_AT)
    listing = table[at : at + size]
    start = 0
    # Lists of properties may come first.
    while listing[start : start + 1] == b"\1":
        start += 3 + int.from_bytes(listing[start + 1 : start + 3], "little")
    listing = listing[start + 5 :]
    count = max(len(listing) - 4, 0) // 12
    for number in range(count):
        first, after = struct.unpack_from("<II", listing, 4 * number)
        (offset,) = struct.unpack_from("<I", listing, 4 * (count + 1) + 8 * number + 2)
        length = max(after - first, 0)
        yield (length, (offset - _IS_NARROW) // 2, 1) if offset & _IS_NARROW else (length, offset, 2)
