"""The winmail.dat in which Outlook wraps a message's text and attachments. The layout is that of [MS-OXTNEF]."""

import io
import struct
from collections.abc import Iterator
from functools import partial

import compressed_rtf

from postil.errors import Unreadable
from postil.formats.mail.charsets import decode_as, of_code_page
from postil.formats.mail.letter import AttachedLetter, Attachment, Body, Letter

SIGNATURE = b"\x78\x9f\x3e\x22"

# Attributes, by the low half of their numbers.
_SUBJECT, _PLAIN_BODY, _DATA, _SHORT_NAME = 0x8004, 0x800C, 0x800F, 0x8010
_NEXT_ATTACHMENT, _CODE_PAGE = 0x9002, 0x9007
_PROPERTY_LISTS = (0x9003, 0x9005)
# Properties, from [MS-OXPROPS].
_TEXT, _RTF, _HTML, _INTERNET_CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FDE
_DISPLAY_NAME, _OBJECT, _LONG_NAME, _CONTENT_ID = 0x3001, 0x3701, 0x3707, 0x3712
_FIRST_NAMED = 0x8000
# The types of properties.
_WIDE_STRING, _INTERFACE, _SEVERAL = 0x1F, 0x0D, 0x1000
_FIXED_BYTES = dict.fromkeys((1, 2, 3, 4, 0x0A, 0x0B), 4) | dict.fromkeys((5, 6, 7, 0x14, 0x40), 8) | {0x48: 16}
_GUID_BYTES = 16

_Values = dict[int, bytes | str]
"""The attributes and properties of a message or an attachment, by their numbers."""


def parse(data: bytes) -> Letter:
    try:
        message, *files = _items(data)
        code_page = _code_page(message, _CODE_PAGE)
        letter = Letter(_text(message, code_page, _SUBJECT))
        letter.bodies = [list(_bodies(message, code_page))]
    except Exception as error:  # The library for compressed RTF raises nothing more exact.
        raise Unreadable("It is damaged or cut short. Ask the sender for the message in another format.") from error
    letter.attachments = [_attachment(file, code_page) for file in files]
    return letter


def _items(data: bytes) -> list[_Values]:
    """The message, and then its attachments."""
    items: list[_Values] = [{}]
    file = io.BytesIO(data.removeprefix(SIGNATURE)[2:])
    # Some programs leave a line end after the last attribute.
    while (head := file.read(9)).strip():
        level, number, _, size = struct.unpack("<BHHI", head)
        value = _take(file, size + 2)[:size]
        if number == _NEXT_ATTACHMENT:
            items.append({})
        item = items[0] if level == 1 else items[-1]
        item.update(_properties(io.BytesIO(value)) if number in _PROPERTY_LISTS else [(number, value)])
    return items


def _properties(file: io.BytesIO) -> Iterator[tuple[int, bytes | str]]:
    for _ in range(_integer(file)):
        kind, number = struct.unpack("<HH", _take(file, 4))
        if number >= _FIRST_NAMED:
            _take(file, _GUID_BYTES)
            is_named_by_text, name = _integer(file), _integer(file)
            _take_padded(file, name if is_named_by_text else 0)
        size = _FIXED_BYTES.get(kind & ~_SEVERAL)
        count = _integer(file) if size is None or kind & _SEVERAL else 1
        values = [_take_padded(file, size or _integer(file)) for _ in range(count)]
        if values and number < _FIRST_NAMED:
            value = values[0][_GUID_BYTES:] if kind == _INTERFACE else values[0]
            yield number, value.decode("utf-16-le", "replace") if kind == _WIDE_STRING else value


def _bodies(message: _Values, code_page: str | None) -> Iterator[Body]:
    if page := _text(message, _code_page(message, _INTERNET_CODE_PAGE) or code_page, _HTML):
        yield Body("html", page)
    if packed := _bytes(message, _RTF):
        yield Body("rtf", compressed_rtf.decompress(packed))
    if text := _text(message, code_page, _TEXT, _PLAIN_BODY):
        yield Body("text", text)


def _attachment(file: _Values, code_page: str | None) -> Attachment | AttachedLetter:
    name = _text(file, code_page, _LONG_NAME, _DISPLAY_NAME, _SHORT_NAME)
    data = _bytes(file, _OBJECT) or _bytes(file, _DATA)
    if data.startswith(SIGNATURE):
        return AttachedLetter(name, partial(parse, data))
    return Attachment(name, data, _text(file, code_page, _CONTENT_ID))


def _text(item: _Values, code_page: str | None, *numbers: int) -> str:
    """The first of these that the item has."""
    value = next(filter(None, map(item.get, numbers)), "")
    text = value if isinstance(value, str) else decode_as(value.rstrip(b"\0"), code_page).text
    return text.rstrip("\0").replace("\r\n", "\n")


def _bytes(item: _Values, number: int) -> bytes:
    value = item.get(number)
    return value if isinstance(value, bytes) else b""


def _code_page(item: _Values, number: int) -> str | None:
    return of_code_page(int.from_bytes(_bytes(item, number)[:4], "little"))


def _integer(file: io.BytesIO) -> int:
    return int.from_bytes(_take(file, 4), "little")


def _take_padded(file: io.BytesIO, size: int) -> bytes:
    return _take(file, size + -size % 4)[:size]


def _take(file: io.BytesIO, size: int) -> bytes:
    data = file.read(size)
    if len(data) < size:
        raise EOFError
    return data
