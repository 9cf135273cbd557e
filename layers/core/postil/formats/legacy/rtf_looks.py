"""Follows the size, colour and ground of RTF text. In any doubt a colour is None, and the text counts as seen."""

import re

from postil.formats.legacy.looks import MAX_PARENTS, PAPER, Look
from postil.formats.office.backdrops import WHITE, Colour, look_alike
from postil.formats.office.docx_unseen import UNKNOWN, Shading

Settings = dict[bytes, int]
"""The numbers of the control words that are in force."""

_EFFECTS = frozenset(b"outl shad embo impr revised".split())
"""These show letters in any colour. A tracked insertion has the colour of its author."""
_HATCHES = b"horiz vert fdiag bdiag cross dcross dkhoriz dkvert dkfdiag dkbdiag dkcross dkdcross".split()
_RUN_PATTERNS = frozenset([b"chshdng", *(b"chbg" + hatch for hatch in _HATCHES)])
_PARAGRAPH_PATTERNS = frozenset([b"shading", *(b"bg" + hatch for hatch in _HATCHES)])
_FRAMES = frozenset(b"absw absh posx posy phmrg phpg phcol pvmrg pvpg pvpara".split())
_OF_RUNS = _EFFECTS | _RUN_PATTERNS | frozenset(b"fs cf cs cb chcbpat highlight rtlch".split())
_OF_PARAGRAPHS = _PARAGRAPH_PATTERNS | _FRAMES | frozenset(b"s cbpat intbl".split())
_SHOW_LETTERS = (_OF_RUNS | _OF_PARAGRAPHS) - frozenset(b"fs cf cs s rtlch intbl".split())

_WORD = re.compile(rb"\\([a-z]++)(-?\d{1,9})?")
_COLOUR_TABLE = re.compile(rb"\\colortbl([^}]*+)")
_STYLE = re.compile(rb"\{(?:[^{}]++|\{[^{}]*+\})*+\}")
_STYLE_SHEET = re.compile(rb"\\stylesheet((?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+)")
_NOT_PLAIN_PAPER = re.compile(rb"\\(?:shp|do|background|cname)(?![a-z])")
"""A shape may lie behind any text. A named colour of macOS changes with the look of the screen."""
_NOT_PLAIN_TABLE = re.compile(rb"\\(?:cl|tr|tscell)(?:cbpat|shdng|pct)(?:raw)?[1-9]|\\(?:clbg|trbg|tpv|tph)")


def after(settings: Settings, word: bytes, number: bytes | None) -> Settings:
    if word in _OF_RUNS or word in _OF_PARAGRAPHS:
        default = 0 if word in (b"fs", b"cf") else 1
        return settings | {word: int(number[:9]) if number else default}
    if word == b"ltrch":
        return settings | {b"rtlch": 0}
    if word in (b"plain", b"pard"):
        kept = _OF_PARAGRAPHS if word == b"plain" else _OF_RUNS
        return {name: value for name, value in settings.items() if name in kept}
    return settings


class Looks:
    def __init__(self, data: bytes) -> None:
        self._colours = _colours(data)
        self._doubtful_styles = _doubtful_styles(data)
        self._paper = UNKNOWN if _NOT_PLAIN_PAPER.search(data) else PAPER
        self._cells = UNKNOWN if _NOT_PLAIN_TABLE.search(data) else self._paper

    def of(self, settings: Settings, is_in_row: bool) -> Look:
        on = {word for word, number in settings.items() if number}
        # Text that runs from right to left has a size of its own.
        size = None if b"rtlch" in on else settings.get(b"fs")
        if on & _EFFECTS or self._doubtful_styles & {settings.get(b"s", 0), settings.get(b"cs")}:
            return Look(size, None, None)
        # Only some programs paint the ground that \cb names.
        has_other_ground = b"cb" in on and not look_alike(self._colours.get(settings[b"cb"]), WHITE)
        shading = (
            self._shading(settings, b"highlight", is_unknown=has_other_ground)
            or self._shading(settings, b"chcbpat", is_unknown=bool(on & _RUN_PATTERNS))
            or self._shading(settings, b"cbpat", is_unknown=bool(on & (_PARAGRAPH_PATTERNS | _FRAMES)))
            or (self._cells if is_in_row or b"intbl" in on else self._paper)
        )
        return Look(size, self._colours.get(settings.get(b"cf", 0)), shading[0])

    def _shading(self, settings: Settings, word: bytes, is_unknown: bool) -> Shading:
        if is_unknown:
            return UNKNOWN
        return (self._colours.get(settings[word]),) if settings.get(word) else ()


def _words(text: bytes) -> Settings:
    return {word: int(number or 1) for word, number in _WORD.findall(text)}


def _colours(data: bytes) -> dict[int, Colour]:
    """By their numbers. The first is the one that the program chooses."""
    table = _COLOUR_TABLE.search(data)
    colours = {}
    for number, entry in enumerate(table[1].split(b";") if table else []):
        words = _words(entry)
        channels = [words.get(name, -1) for name in (b"red", b"green", b"blue")]
        if number and all(0 <= channel <= 255 for channel in channels):
            colours[number] = Colour(bytes(channels))
    return colours


def _doubtful_styles(data: bytes) -> set[int]:
    """Those with shading or an effect, which LibreOffice does not always repeat beside the text."""
    sheet = _STYLE_SHEET.search(data)
    styles = {}
    for words in map(_words, _STYLE.findall(sheet[1] if sheet else b"")):
        # The styles of tables and sections are of no use here. The default style needs no number.
        if not words.keys() & {b"ts", b"ds"}:
            styles[words.get(b"s", words.get(b"cs", 0))] = words
    doubtful = {number for number, words in styles.items() if any(map(words.get, _SHOW_LETTERS))}
    for _ in range(MAX_PARENTS):
        doubtful |= {number for number, words in styles.items() if words.get(b"sbasedon") in doubtful}
    return doubtful
