"""Finds the text of a Word 97 file that is too small to read, or has the colour of what lies behind it.

The layout is that of [MS-DOC]. In any doubt a colour is None, and the text counts as seen.
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from postil.formats.legacy import doc_formatting
from postil.formats.legacy.looks import MAX_PARENTS, PAPER, Look
from postil.formats.office.backdrops import WHITE, Colour
from postil.formats.office.docx_unseen import UNKNOWN, Shading

_Settings = dict[int, bytes]
"""The values of properties, by their codes."""

_SIZE, _INK, _RUN_STYLE, _HIGHLIGHT, _RUN_SHADING, _PARAGRAPH_SHADING = 0x4A43, 0x6870, 0x4A30, 0x2A0C, 0xCA71, 0xC64D
_NEWER = {0x2A42: _INK, 0x4866: _RUN_SHADING, 0x442D: _PARAGRAPH_SHADING}
"""Word 97 names colours from a palette. Later versions follow each such property with an exact one."""
_PALETTE = {1: Colour(b"\0\0\0"), 8: WHITE}
_EFFECTS = (0x0838, 0x0839, 0x0854, 0x0858, 0x0801)
"""An outline, a shadow, engraving and embossing show letters in any colour, and so does a tracked insertion."""
_OTHER_SCRIPTS = (0x085A, 0x0882)
"""Text that runs from right to left, or is in a complex script, has a size of its own."""
_ON_UNKNOWN_GROUND = (0x2416, 0x6649, 0x261B, 0x8418, 0x8419, 0x6646, 0x646B)
"""The paragraph is in a table or a frame, or its properties are stored elsewhere."""
_STYLES_AT, _SHAPES_AT, _HEADER_SHAPES_AT, _DRAWINGS_AT = 0xA2, 0x1DA, 0x1E2, 0x22A
_FILLED = re.compile(rb"\x81\x01(?!\xff\xff\xff\0)|\x80\x01[\x01-\x09]\0\0\0")
"""A drawing's property for a colour other than white, or for a pattern. The page's colour is such a drawing."""
_FAST_SAVED = 4
_PARAGRAPH_STYLE, _CHARACTER_STYLE = 1, 2


def unseen_runs(stream: bytes, table: bytes) -> dict[str, list[range]]:
    """Where in the main stream such text lies, by the warning for it."""
    if stream[10] & _FAST_SAVED:
        # Such a file keeps later changes of formatting apart from the text.
        return {}
    styles = _styles(doc_formatting.listed(stream, table, _STYLES_AT))
    has_shapes = any(doc_formatting.listed(stream, table, at) for at in (_SHAPES_AT, _HEADER_SHAPES_AT))
    paper = UNKNOWN if has_shapes or _FILLED.search(doc_formatting.listed(stream, table, _DRAWINGS_AT)) else PAPER

    @cache
    def why_unseen(of_paragraph: bytes, of_run: bytes) -> str | None:
        own = _settings(of_run)
        settings = styles.get(_number(of_paragraph[:2]), {}) | _settings(of_paragraph[2:])
        if _RUN_STYLE in own:
            settings |= styles.get(_number(own[_RUN_STYLE]), {})
        return _look(settings | own, paper).why_unseen()

    paragraphs, runs = doc_formatting.paragraphs(stream, table), doc_formatting.runs(stream, table)
    bounds = sorted({bound for place, _ in (*paragraphs, *runs) for bound in (place.start, place.stop)})
    found: dict[str, list[range]] = {}
    for start, end in pairwise(bounds):
        of_paragraph, of_run = _at(paragraphs, start), _at(runs, start)
        if of_paragraph is not None and of_run is not None and (warning := why_unseen(of_paragraph, of_run)):
            found.setdefault(warning, []).append(range(start, end))
    return found


def _at(stretches: list[tuple[range, bytes]], offset: int) -> bytes | None:
    index = bisect_right(stretches, offset, key=lambda stretch: stretch[0].start) - 1
    return stretches[index][1] if index >= 0 and offset in stretches[index][0] else None


def _look(settings: _Settings, paper: Shading) -> Look:
    on = {code for code, value in settings.items() if any(value)}
    size = None if on.intersection(_OTHER_SCRIPTS) else _number(settings.get(_SIZE, b""))
    shading = (
        ((_colour(settings[_HIGHLIGHT]),) if _HIGHLIGHT in on else ())
        or _shading(settings.get(_RUN_SHADING))
        or _shading(settings.get(_PARAGRAPH_SHADING))
        or (UNKNOWN if settings.keys() & _ON_UNKNOWN_GROUND else paper)
    )
    return Look(size, None if on.intersection(_EFFECTS) else _colour(settings.get(_INK, b"")), shading[0])


def _colour(value: bytes) -> Colour | None:
    """It is a place in the palette, or three channels and a byte that is set where the program chooses."""
    if len(value) == 1:
        return _PALETTE.get(value[0])
    return Colour(value[:3]) if value[3:] == b"\0" else None


def _shading(value: bytes | None) -> Shading:
    if value is None:
        return ()
    if len(value) == 2:
        pattern, fill = _number(value) >> 10, bytes([_number(value) >> 5 & 0x1F])
    else:
        pattern, fill = _number(value[9:11]), value[5:9]
    if pattern:
        return UNKNOWN
    return () if fill in (b"\0", b"\0\0\0\xff") else (_colour(fill),)


def _settings(properties: bytes) -> _Settings:
    return {_NEWER.get(code, code): value for _, code, value in doc_formatting.each_property(properties)}


def _styles(sheet: bytes) -> dict[int, _Settings]:
    """By their numbers, each with what it inherits."""
    own: dict[int, _Settings] = {}
    parents: dict[int, int] = {}
    name_at = _number(sheet[4:6])
    entries = _counted(sheet)
    next(entries, None)
    for number, entry in zip(range(_number(sheet[2:4])), entries, strict=False):
        parents[number], kind = divmod(_number(entry[2:4]), 16)
        lists = _counted(entry[name_at + 4 + 2 * _number(entry[name_at : name_at + 2]) :])
        if kind == _PARAGRAPH_STYLE:
            own[number] = _settings(next(lists, b"")[2:]) | _settings(next(lists, b""))
        elif kind == _CHARACTER_STYLE:
            own[number] = _settings(next(lists, b""))
    styles = own
    for _ in range(MAX_PARENTS):
        styles = {number: styles.get(parents[number], {}) | settings for number, settings in own.items()}
    return styles


def _counted(data: bytes) -> Iterator[bytes]:
    """Each entry follows its length, and begins at an even offset."""
    at = 0
    while at + 2 <= len(data):
        (size,) = struct.unpack_from("<H", data, at)
        yield data[at + 2 : at + 2 + size]
        at += 2 + size + size % 2


def _number(value: bytes) -> int:
    return int.from_bytes(value, "little")
