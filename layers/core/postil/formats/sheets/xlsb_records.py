"""The records that the parts of a binary workbook are made of. [MS-XLSB] describes them."""

import struct
from collections.abc import Iterator
from typing import Any

from postil.formats.legacy import parsing
from postil.formats.office.package import Damaged, Package

_NO_TEXT = 0xFFFFFFFF


class Record:
    """A record's body, whose fields are taken one after the other."""

    __slots__ = ("_at", "_body", "_path")

    def __init__(self, body: memoryview, path: str) -> None:
        self._body, self._path, self._at = body, path, 0

    def take(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self._next(struct.calcsize(layout)))

    def text(self) -> str:
        (length,) = self.take("<I")
        return "" if length == _NO_TEXT else str(self._next(2 * length), "utf-16-le", "replace")

    def _next(self, size: int) -> memoryview:
        start, self._at = self._at, self._at + size
        if self._at > len(self._body):
            raise Damaged(self._path)
        return self._body[start : self._at]


def records(package: Package, path: str) -> Iterator[tuple[int, memoryview]]:
    """A part is whole once the record comes that closes its first one. That has the next number."""
    parsing.check_part(package.size(path))
    data = b"".join(package.pieces(path))
    view = memoryview(data)
    closing = _number(data, 0, path)[0] + 1
    at = 0
    while True:
        kind, at = _number(data, at, path)
        size, at = _number(data, at, path)
        if at + size > len(data):
            raise Damaged(path)
        yield kind, view[at : at + size]
        if kind == closing:
            return
        at += size


def _number(data: bytes, at: int, path: str) -> tuple[int, int]:
    """A number of seven bits to the byte, and where it ends."""
    if at < len(data) and data[at] < 0x80:
        return data[at], at + 1
    number = 0
    for place, byte in enumerate(data[at : at + 4]):
        number |= (byte & 0x7F) << (7 * place)
        if byte < 0x80:
            return number, at + place + 1
    raise Damaged(path)
