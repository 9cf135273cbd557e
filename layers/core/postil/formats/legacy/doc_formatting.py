"""Finds the character formatting of a Word 97 file that anydoc passes over. The layout is that of [MS-DOC]."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

DELETED, STRUCK, HIDDEN, RAISED = 0x0800, 0x0837, 0x083C, 0x2A48
FONT, SYMBOL = 0x4A4F, 0x6A09
"""The codes of these properties."""

_PAGE_BYTES = 512
_PAGE_LIST_AT = 0xFA
_FONT_LIST_AT = 0x112
_FONT_NAME_AT = 40
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, None, 3)
"""By the top three bits of a property's code. One kind states its own length."""
_ON = (b"\x01", b"\x81")


class Property(NamedTuple):
    code: int
    value: bytes
    at: int
    """Where in the main stream its code stands."""
    runs: list[range]
    """Where in that stream the text lies that has it."""


def table_name(stream: bytes) -> str:
    return "1Table" if stream[11] & 2 else "0Table"


def font_names(stream: bytes, table: bytes) -> dict[bytes, str]:
    """By the value that a property names each with."""
    start, size = struct.unpack_from("<II", stream, _FONT_LIST_AT)
    listing = table[start : start + size]
    names = {}
    at = 4
    for number in range(int.from_bytes(listing[:2], "little")):
        # An entry begins with its length.
        entry = listing[at : at + 1 + sum(listing[at : at + 1])]
        names[number.to_bytes(2, "little")] = entry[_FONT_NAME_AT:].decode("utf-16-le", "replace").partition("\0")[0]
        at += len(entry)
    return names


def switched_on(stream: bytes, table: bytes) -> Iterator[Property]:
    """Each property that some run of text turns on, and each font that one has."""
    start, size = struct.unpack_from("<II", stream, _PAGE_LIST_AT)
    listing = table[start : start + size]
    count = max(len(listing) - 4, 0) // 8
    for number in set(struct.unpack(f"<{count}I", listing[len(listing) - 4 * count :])):
        page = stream[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES]
        if len(page) == _PAGE_BYTES:
            yield from _on_page(page, number * _PAGE_BYTES)


def _on_page(page: bytes, offset: int) -> Iterator[Property]:
    """A page has the bounds of its runs, then half the offset of each one's properties, and ends with their count."""
    count = page[-1]
    runs: dict[int, list[range]] = {}
    for number, half in enumerate(page[4 * (count + 1) :][:count]):
        runs.setdefault(half, []).append(range(*struct.unpack_from("<II", page, 4 * number)))
    for half in runs.keys() - {0}:
        at = 2 * half + 1
        end = min(at + page[at - 1], _PAGE_BYTES)
        while at + 2 < end:
            code = int.from_bytes(page[at : at + 2], "little")
            size = _OPERAND_BYTES[code >> 13] or page[at + 2] + 1
            value = page[at + 2 : at + 2 + size]
            if value in _ON or code in (FONT, SYMBOL):
                yield Property(code, value, offset + at, runs[half])
            at += 2 + size
