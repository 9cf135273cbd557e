"""Turns the letters that RTF sets in a symbol font into the signs that they show, such as a ticked box."""

import re
from typing import NamedTuple

from postil.formats.legacy.rtf_unseen import NO_TEXT_WORDS, TOKEN
from postil.formats.office import symbols

_FONT = re.compile(rb"\\f(\d{1,9})(?:\s*+\\[a-z]++-?\d*+|\s*+\{[^{}]*+\}){0,20}+\s*+([^\\{};]{1,40}+)[;{]")
_LEFT_AS_THEY_ARE = NO_TEXT_WORDS | {b"fonttbl", b"colortbl", b"listtext", b"pntext", b"pn"}
"""These groups hold no text, or a list's bullets."""


class _Group(NamedTuple):
    font: str | None = None
    """Its name, if it is a symbol font."""
    holds_text: bool = True
    fallbacks: int = 1
    """How many characters follow a Unicode one, for readers that do not know it."""


def with_signs(data: bytes) -> bytes:
    # The table of fonts comes first, and so overrules any text that looks like an entry of it.
    names = {number: name.decode("latin-1").strip() for number, name in reversed(_FONT.findall(data))}
    fonts = {number: name for number, name in names.items() if symbols.is_symbol_font(name)}
    if not fonts:
        return data
    pieces = []
    groups = [_Group()]
    to_skip = 0
    for found in TOKEN.finditer(data):
        token, word, group = found[0], found["word"], groups[-1]
        if token == b"{":
            groups.append(group)
        elif token == b"}":
            to_skip = 0
            if len(groups) > 1:
                groups.pop()
        elif word and word != b"u":
            groups[-1] = _after(group, word, found["number"] or b"0", fonts)
        elif group.font and group.holds_text and (letters := _letters(found)):
            skipped, letters = letters[:to_skip], letters[to_skip:]
            to_skip = group.fallbacks if word else to_skip - len(skipped)
            token = escaped(symbols.shown(letters, group.font))
        pieces.append(token)
    return b"".join(pieces)


def escaped(text: str) -> bytes:
    units = memoryview(text.encode("utf-16", "surrogatepass")).cast("h")[1:]
    return rb"{\uc0" + b"".join(rb"\u%d" % unit for unit in units) + b"}"


def _after(group: _Group, word: bytes, number: bytes, fonts: dict[bytes, str]) -> _Group:
    if word == b"f":
        return group._replace(font=fonts.get(number))
    if word == b"plain":
        return group._replace(font=None)
    if word == b"uc":
        return group._replace(fallbacks=abs(int(number[:2])))
    if word in _LEFT_AS_THEY_ARE:
        return group._replace(holds_text=False)
    return group


def _letters(found: re.Match[bytes]) -> str:
    token = found[0]
    if found["word"]:
        return chr(int((found["number"] or b"0")[:6]) % 0x10000)
    if re.fullmatch(rb"\\'[0-9a-fA-F]{2}", token):
        return chr(int(token[2:], 16))
    return "" if token.startswith(b"\\") else token.translate(None, b"\r\n").decode("latin-1")
