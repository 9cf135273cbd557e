"""Finds the character formatting of a Word 97 file that anydoc passes over. The layout is that of [MS-DOC]."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

DELETED, STRUCK, HIDDEN, RAISED = 0x0800, 0x0837, 0x083C, 0x2A48
FONT, SYMBOL = 0x4A4F, 0x6A09
"""The codes of these properties."""

_PAGE_BYTES = 512
_RUN_PAGES_AT, _PARAGRAPH_PAGES_AT = 0xFA, 0x102
_PARAGRAPH_ENTRY_BYTES = 13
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


def listed(stream: bytes, table: bytes, at: int) -> bytes:
    """The part of the table whose place and size the main stream gives at this offset."""
    start, size = struct.unpack_from("<II", stream, at)
    return table[start : start + size]


def font_names(stream: bytes, table: bytes) -> dict[bytes, str]:
    """By the value that a property names each with."""
    listing = listed(stream, table, _FONT_LIST_AT)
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
    for offset, page in _pages(stream, listed(stream, table, _RUN_PAGES_AT)):
        for start, places in _on_page(page, entry_bytes=1).items():
            for at, code, value in each_property(_of_run(page, start)):
                if value in _ON or code in (FONT, SYMBOL):
                    yield Property(code, value, offset + start + 1 + at, places)


def runs(stream: bytes, table: bytes) -> list[tuple[range, bytes]]:
    """Where each run lies in the main stream, and its properties, in order."""
    found = []
    for _, page in _pages(stream, listed(stream, table, _RUN_PAGES_AT)):
        for start, places in _on_page(page, entry_bytes=1).items():
            found += [(place, _of_run(page, start)) for place in places]
    return sorted(found, key=lambda each: each[0].start)


def paragraphs(stream: bytes, table: bytes) -> list[tuple[range, bytes]]:
    """The same for paragraphs, whose properties follow two bytes for the number of their style."""
    found = []
    for _, page in _pages(stream, listed(stream, table, _PARAGRAPH_PAGES_AT)):
        for start, places in _on_page(page, _PARAGRAPH_ENTRY_BYTES).items():
            found += [(place, _of_paragraph(page, start)) for place in places]
    return sorted(found, key=lambda each: each[0].start)


def each_property(properties: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Its offset, its code and its value."""
    at = 0
    while at + 2 < len(properties):
        code = int.from_bytes(properties[at : at + 2], "little")
        size = _OPERAND_BYTES[code >> 13] or properties[at + 2] + 1
        yield at, code, properties[at + 2 : at + 2 + size]
        at += 2 + size


def _pages(stream: bytes, listing: bytes) -> Iterator[tuple[int, bytes]]:
    count = max(len(listing) - 4, 0) // 8
    for number in set(struct.unpack(f"<{count}I", listing[len(listing) - 4 * count :])):
        page = stream[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES]
        if len(page) == _PAGE_BYTES:
            yield number * _PAGE_BYTES, page


def _on_page(page: bytes, entry_bytes: int) -> dict[int, list[range]]:
    """The stretches of text, by where on the page their properties begin, which is 0 if they have none.

    A page has their bounds, then an entry for each that begins with half that offset, and ends with their count.
    """
    count = page[-1]
    places: dict[int, list[range]] = {}
    for number, half in enumerate(page[4 * (count + 1) :: entry_bytes][:count]):
        places.setdefault(2 * half, []).append(range(*struct.unpack_from("<II", page, 4 * number)))
    return places


def _of_run(page: bytes, start: int) -> bytes:
    return page[start + 1 :][: page[start]] if start else b""


def _of_paragraph(page: bytes, start: int) -> bytes:
    """The length is counted in pairs of bytes, and a zero comes before it where it is even."""
    if not start:
        return b""
    return page[start + 1 :][: 2 * page[start] - 1] if page[start] else page[start + 2 :][: 2 * page[start + 1]]
