"""Writes out what RTF's boxes, drop-down lists and phonetic guides show. anydoc reads only a field's stored result."""

import re
from collections.abc import Iterator

from postil.formats.legacy import field_codes
from postil.formats.legacy.rtf_symbols import escaped
from postil.formats.legacy.rtf_unseen import TOKEN
from postil.formats.office import symbols

_INSTRUCTION = re.compile(rb"\{(?:\\\*\s*)?\\fldinst(?![a-z])")
_FIELD = re.compile(rb"\{\\field(?![a-z])")
_ENTRY = re.compile(rb"\{(?:\\\*\s*)?\\ffl(?![a-z]) ?")
_RESULT = re.compile(rb"\{\\fldrslt(?![a-z]) ?")
_BRACE = re.compile(rb"\\.|[{}]", re.DOTALL)
_OF_INTEREST = re.compile(rb"FORMCHECKBOX|FORMDROPDOWN|SYMBOL|EQ\b")


def with_fields_shown(data: bytes) -> tuple[bytes, bool]:
    """The file with those fields as plain text, and whether any had to be left as it is."""
    pieces = []
    done = 0
    has_unread = False
    while found := _FIELD.search(data, done):
        field = _group(data, found.start())
        shown = _shown(field) if _OF_INTEREST.search(field) else field
        has_unread |= shown is None
        pieces += [data[done : found.start()], shown or field]
        done = found.start() + len(field)
    return b"".join([*pieces, data[done:]]), has_unread


def _shown(field: bytes) -> bytes | None:
    start = _INSTRUCTION.search(field)
    if not start:
        return field
    units = list(_units(_group(field, start.start())[len(start[0]) : -1]))
    code = "".join(letter for _, letter in units)
    choice = field_codes.chosen(_number(field, b"ffres"), _number(field, b"ffdefres"))
    if field_codes.CHECK_BOX.match(code):
        # LibreOffice writes a box without its state.
        return escaped("☒" if choice else "☐") if rb"\formfield" in field else None
    if (sign := field_codes.SYMBOL.match(code)) and symbols.is_symbol_font(sign[2]):
        return escaped(symbols.shown(chr(int(sign[1])), sign[2]))
    if field_codes.DROP_DOWN.match(code):
        entries = list(_ENTRY.finditer(field))
        if choice < len(entries):
            return b"{" + _group(field, entries[choice].start())[len(entries[choice][0]) :]
    if word := field_codes.GUIDED_WORD.match(code):
        return b"{" + b"".join(_only(units, range(*word.span(1)))) + b"}"
    result = _RESULT.search(field)
    has_result = result and any(letter.strip() for _, letter in _units(field[result.end() :]))
    return None if field_codes.DRAWN.match(code) and not has_result else field


def _units(source: bytes) -> Iterator[tuple[bytes, str]]:
    """Each piece of RTF with the one character that it stands for, roughly, or with none."""
    for found in TOKEN.finditer(source):
        token = found[0]
        if token in (b"{", b"}") or found["word"] not in (None, b"u"):
            yield token, ""
        elif token.startswith(b"\\"):
            yield token, "\\" if token == b"\\\\" else "?"
        else:
            yield from ((bytes([byte]), chr(byte)) for byte in token if byte not in b"\r\n")


def _only(units: list[tuple[bytes, str]], wanted: range) -> Iterator[bytes]:
    """The characters in this range, and all formatting, since the font says how their bytes are decoded."""
    place = 0
    for token, letter in units:
        if not letter:
            yield token if token.endswith((b"{", b"}", b" ")) else token + b" "
        elif place in wanted:
            yield token
        place += len(letter)


def _group(data: bytes, start: int) -> bytes:
    """From the opening brace here to the one that closes it."""
    depth = 0
    for brace in _BRACE.finditer(data, start):
        depth += (brace[0] == b"{") - (brace[0] == b"}")
        if not depth:
            return data[start : brace.end()]
    return data[start:]


def _number(field: bytes, word: bytes) -> int:
    """A form field that states no result has its default."""
    found = re.search(rb"\\%s(\d{1,9})" % word, field) or re.search(rb"\\ffdefres(\d{1,9})", field)
    return int(found[1]) if found else 0
