"""A page's text layer, as words with their place and type."""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict, deque
from contextlib import closing
from ctypes import c_int, c_size_t, c_void_p
from dataclasses import dataclass, field
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

from postil.formats.pdf import bullets, letter_spacing, ligatures, underscores, visibility
from postil.formats.pdf.drawings import Drawings, Rectangle, fill_colour
from postil.formats.pdf.file import address, by_address
from postil.layout.lines import RIGHT_TO_LEFT, UNSPACED, Piece
from postil.text import english

SLANTED = 4
"""Stands beside the four quarter turns for text at any other angle, such as a watermark."""

_unicode = by_address(raw.FPDFText_GetUnicode, ctypes.c_uint, c_void_p, c_int)
_loose_box = by_address(raw.FPDFText_GetLooseCharBox, c_int, c_void_p, c_int, c_void_p)
_ink_box = by_address(raw.FPDFText_GetCharBox, c_int, c_void_p, c_int, c_void_p, c_void_p, c_void_p, c_void_p)
_has_no_unicode = by_address(raw.FPDFText_HasUnicodeMapError, c_int, c_void_p, c_int)
_origin = by_address(raw.FPDFText_GetCharOrigin, c_int, c_void_p, c_int, c_void_p, c_void_p)
_text_object = by_address(raw.FPDFText_GetTextObject, c_void_p, c_void_p, c_int)
_matrix = by_address(raw.FPDFText_GetMatrix, c_int, c_void_p, c_int, c_void_p)
_font_size = by_address(raw.FPDFText_GetFontSize, ctypes.c_double, c_void_p, c_int)
_font = by_address(raw.FPDFTextObj_GetFont, c_void_p, c_void_p)
_render_mode = by_address(raw.FPDFTextObj_GetTextRenderMode, c_int, c_void_p)
_font_name = by_address(raw.FPDFFont_GetBaseFontName, c_size_t, c_void_p, c_void_p, c_size_t)
_font_program = by_address(raw.FPDFFont_GetFontData, c_int, c_void_p, c_void_p, c_size_t, c_void_p)
_font_flags = by_address(raw.FPDFFont_GetFlags, c_int, c_void_p)

_BOLD = re.compile(
    r"(?i)bold|black|heavy|demi|-medi\b|-medi(?:ital)|cmbx|sfbx|sfsx|cmssbx|cmb10|[-.,](?:bd|b|sb)$|-w[6-9]"
)
_ITALIC = re.compile(r"(?i)ital|oblique|cmti|sfti|[-.,]b?it?$")
_FIXED_PITCH = re.compile(r"(?i)mono(?!type)|courier|consol|menlo|cmtt|sftt|nimbusmon")
_DINGBATS = re.compile(r"(?i)wingding|webding|dingbat")
_SPACES = [0, 9, 10, 13, 32, 0xA0, *range(0x2000, 0x200C), 0x202F, 0x3000, 0xFEFF]
_LINE_END_HYPHENS = [2, 0xAD, 0xFFFE]
_CONTROLS = [2, 9, 10, 13]
"""PDFium's own marks and white space. It gives the same for a letter that has this code in its font, and no Unicode."""
_MIN_INK_SHARE = 0.2
"""Of the height of a letter's box."""
_MIN_VERTICAL_CHARS, _MIN_VERTICAL_SHARE = 8, 0.1
"""Fewer may be a list's bullets, which some fonts code as Japanese letters."""
_MAX_SAMPLE_CHARS = 3000
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")
_LOOSE_ACCENT = re.compile("([¨´ˆ˜ˇ˘˚¸])([A-Za-zı])")
_ACCENTS = dict(zip("¨´ˆ˜ˇ˘˚¸", "\u0308\u0301\u0302\u0303\u030c\u0306\u030a\u0327", strict=True))
_MIN_SIZE_TO_HEIGHT, _MAX_SIZE_TO_HEIGHT = 0.25, 12
_UNREADABLE_POINTS = 1.0
"""Letters that are no higher or no wider than this look like a faint line."""
_FORCE_BOLD = 1 << 18
_WINGDINGS = {0xFE: "☒", 0xFD: "☒", 0x78: "☒", 0xA8: "☐", 0x6F: "☐", 0xFC: "✓", 0xFB: "✗"}
_WINGDINGS_2 = {0x51: "☒", 0x52: "☒", 0x53: "☒", 0x54: "☒", 0xA3: "☐", 0x2A: "☐", 0x50: "✓", 0x4F: "✗"}
_TICKS_AND_BOXES = "☐☑☒✓✔✕✖✗✘"


@dataclass(frozen=True, slots=True)
class _Font:
    name: str
    """Without the tag of its subset, so that it is the same on every page."""
    has_own_scale: bool
    """A Type 3 font has, so that its nominal size may mean nothing."""
    bold: bool
    italic: bool
    fixed_pitch: bool
    signs: dict[int, str] | None
    """For a font of dingbats, those that say more than a bullet does."""


@dataclass(frozen=True, slots=True)
class _Type:
    font: int
    face: _Font
    size: float
    turn: int
    bold: bool
    fixed_pitch: bool
    invisible: bool
    colour: int
    is_stencil: bool
    """Whether its letters only give their shape to what is painted next, such as a gradient."""
    is_minute: bool


class _Setting(NamedTuple):
    """How a text object is set, as PDFium tells it. Many objects of a page are set alike."""

    font: int
    nominal_size: float
    matrix: tuple[float, ...]
    """Without the part that moves it."""
    mode: int
    colour: int


class _Word(NamedTuple):
    start: int
    end: int
    spaced: int
    box: Rectangle
    kind: _Type
    is_unseen: bool


@dataclass(slots=True)
class Layer:
    by_turn: dict[int, list[Piece]] = field(default_factory=lambda: defaultdict(list))
    """Pieces, in the upright frame of their turn."""
    by_font: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    invisible: int = 0
    """How many pieces are not drawn, as those of an earlier OCR are not."""
    unseen: int = 0
    """How many pieces were left out, because the page does not show them."""

    @property
    def count(self) -> int:
        return sum(map(len, self.by_turn.values()))


def read(page: pdfium.PdfPage, drawings: Drawings, struck_out: list[Rectangle]) -> Layer:
    """`struck_out` are the lines that annotations draw through the text."""
    with closing(page.get_textpage()) as text_page:
        count = text_page.count_chars()
        return _Characters(address(text_page.raw), count).layer(page, drawings, struck_out) if count > 0 else Layer()


class _Characters:
    """Only codes and boxes are asked for each character. All else is asked once for each word."""

    def __init__(self, handle: int, count: int) -> None:
        self._handle = handle
        self._codes = np.fromiter(map(_unicode, repeat(handle), range(count)), np.uint32, count)
        self._boxes = np.zeros((count, 4), np.float32)
        start = self._boxes.ctypes.data
        deque(map(_loose_box, repeat(handle), range(count), range(start, start + 16 * count, 16)), maxlen=0)
        np.nan_to_num(self._boxes, copy=False, posinf=0, neginf=0)
        self._types: dict[int, _Type] = {}
        self._types_by_setting: dict[_Setting, _Type] = {}
        self._fonts: dict[int, _Font] = {}
        self._matrix = (ctypes.c_float * 6)()

    def layer(self, page: pdfium.PdfPage, drawings: Drawings, struck_out: list[Rectangle]) -> Layer:
        codes = self._codes
        codes[self._letters_among_controls()] = 0xFFFD
        ends_line = np.isin(codes, _LINE_END_HYPHENS)
        codes[ends_line] = ord("-")
        left, _, right, _ = self._boxes.T
        # A NUL that takes room is a letter that the font does not name.
        codes[(codes > 0x10FFFF) | ((codes == 0) & (right > left))] = 0xFFFD
        text = codes.tobytes().decode("utf-32-le", "surrogatepass")
        blank = np.isin(codes, _SPACES)
        is_vertical = self._is_vertical(text)
        cuts = self._cuts(text) | blank[:-1] | blank[1:] | ends_line[:-1]
        is_sideways = page.get_rotation() % 180 == 90
        find_strikes = visibility.sideways_strikes if is_sideways else visibility.strikes
        strikes = find_strikes([*drawings.lines, *struck_out], self._boxes)
        cuts |= np.diff(np.isnan(strikes))
        words = self._words(page, drawings, cuts, blank)
        # Hidden text may run on into a word that shows, so it is parted where its text object ends.
        seams = [at for word in words if word.is_unseen for at in self._seams(word.start, word.end)]
        if seams:
            cuts[seams] = True
            words = self._words(page, drawings, cuts, blank)
        origin = (ctypes.c_double * 2)()
        at = ctypes.addressof(origin)
        is_english = english.is_language_of(text[:_MAX_SAMPLE_CHARS].split())
        layer = Layer()
        strike_at = strikes.tolist()
        for start, end, spaced, (x0, y0, x1, y1), kind, is_unseen in words:
            if is_unseen:
                layer.unseen += 1
                continue
            strike = strike_at[start]
            word = text[start:end]
            if kind.face.signs or not (word.isascii() and word.isprintable()):
                if is_english:
                    word = self._with_ligature(word, start, kind)
                word = self._mended(word, start, kind)
            _origin(self._handle, start, at, at + 8)
            x, y = origin
            turn = kind.turn
            if is_vertical and turn == 0 and (y1 - y0 > 1.5 * (x1 - x0) or UNSPACED.match(word)):
                turn, x = 3, x0
            along = ((x0, x1, -y), (y0, y1, x), (-x1, -x0, y), (-y1, -y0, -x), (x0, x1, -y))[turn]
            size = _size(kind, height=x1 - x0 if turn % 2 else y1 - y0)
            piece = Piece(word, *along, max(size, 0.5), kind.bold, kind.fixed_pitch, bool(spaced), start)
            piece.italic, piece.colour, piece.font = kind.face.italic, kind.colour, kind.face.name
            rise = (strike - y, x - strike, y - strike, strike - x, 0)[turn]
            piece.struck = turn % 2 == is_sideways and 0.15 * size < rise < 0.5 * size
            layer.by_turn[turn].append(piece)
            layer.by_font[kind.font].append(word)
            layer.invisible += kind.invisible
        if upright := layer.by_turn.get(0):
            underscores.restore(upright, drawings.lines)
            layer.by_turn[0] = bullets.with_drawn(letter_spacing.closed_up(upright), drawings.dots)
        return layer

    def _letters_among_controls(self) -> list[int]:
        left, top, right, bottom = self._boxes.T
        letters = []
        for index in np.flatnonzero(np.isin(self._codes, _CONTROLS) & (right > left)).tolist():
            if _has_no_unicode(self._handle, index) != 1:
                continue
            ink = (ctypes.c_double * 4)()
            _ink_box(self._handle, index, *(ctypes.addressof(ink) + 8 * side for side in range(4)))
            _, _, ink_bottom, ink_top = ink
            if ink_top - ink_bottom > _MIN_INK_SHARE * (top[index] - bottom[index]):
                letters.append(index)
        return letters

    def _with_ligature(self, word: str, start: int, kind: _Type) -> str:
        place = ligatures.place_in(word)
        if place is None or kind.face.signs or not kind.size:
            return word
        left, top, right, bottom = self._boxes[start + place].tolist()
        width = top - bottom if kind.turn % 2 else right - left
        return ligatures.spelt_out(word, place, width / kind.size)

    def _words(
        self, page: pdfium.PdfPage, drawings: Drawings, cuts: NDArray[np.bool_], blank: NDArray[np.bool_]
    ) -> list[_Word]:
        left, top, right, bottom = self._boxes.T
        firsts = np.flatnonzero(np.r_[True, cuts])
        edges = [np.minimum.reduceat(left, firsts), np.minimum.reduceat(bottom, firsts)]
        edges += [np.maximum.reduceat(right, firsts), np.maximum.reduceat(top, firsts)]
        table = np.c_[firsts, np.r_[firsts[1:], len(blank)], np.r_[True, blank[:-1]][firsts]][~blank[firsts]]
        boxes = np.stack(edges, axis=1)[~blank[firsts]]
        starts, ends, spaced = table.T.tolist()
        objects = list(map(_text_object, repeat(self._handle), starts))
        kinds = [self._types.get(drawn) or self._type(drawn, at) for drawn, at in zip(objects, starts, strict=True)]
        inks = [visibility.NO_INK if kind.invisible else kind.colour for kind in kinds]
        unseen = visibility.unseen(page, drawings, objects, boxes, inks)
        unseen[[kind.is_stencil for kind in kinds]] = False
        unseen[[kind.is_minute for kind in kinds]] = True
        if undrawn := [index for index, kind in enumerate(kinds) if kind.invisible]:
            its_objects = [objects[index] for index in undrawn]
            unseen[undrawn] = ~visibility.transcripts(page, drawings, its_objects, boxes[undrawn])
        return list(map(_Word, starts, ends, spaced, boxes.tolist(), kinds, unseen.tolist()))

    def _seams(self, start: int, end: int) -> list[int]:
        """The characters in this range after which another text object begins."""
        objects = map(_text_object, repeat(self._handle), range(start, end))
        return [at for at, (one, other) in enumerate(pairwise(objects), start) if one != other]

    def _cuts(self, text: str) -> NDArray[np.bool_]:
        """Between which neighbours a piece ends: at a gap, a change of baseline or size, or of direction."""
        left, top, right, bottom = self._boxes.T
        height, width = (top - bottom)[:-1], (right - left)[:-1]
        level = np.maximum(abs(np.diff(top)), abs(np.diff(bottom))) <= 0.09 * height
        plumb = np.maximum(abs(np.diff(left)), abs(np.diff(right))) <= 0.09 * width
        near_across = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:]) < 0.12 * height
        near_down = np.maximum(bottom[1:] - top[:-1], bottom[:-1] - top[1:]) < 0.12 * width
        is_sideways = (plumb & near_down & ~level).sum() > max(0.02 * len(left), 3)
        cuts: NDArray[np.bool_] = ~((level & near_across) | (plumb & near_down & is_sideways))
        if RIGHT_TO_LEFT.search(text):
            cuts |= np.diff([bool(RIGHT_TO_LEFT.match(character)) for character in text])
        # The halves of a surrogate pair, and a letter and its accent, stay together.
        following = self._codes[1:]
        return cuts & ~(((following >= 0xDC00) & (following < 0xE000)) | ((following >= 0x300) & (following < 0x370)))

    def _is_vertical(self, text: str) -> bool:
        """Whether Chinese or Japanese characters mostly follow each other downwards."""
        places = [found.start() for found in UNSPACED.finditer(text)]
        if len(places) < max(_MIN_VERTICAL_CHARS, _MIN_VERTICAL_SHARE * len(text)):
            return False
        across, up = np.diff(self._boxes[places, :2], axis=0).T
        return bool(((up < 0) & (abs(across) < -0.3 * up)).mean() > 0.7)

    def _mended(self, word: str, start: int, kind: _Type) -> str:
        if len(word) == 1 and kind.face.signs:
            return word if word in _TICKS_AND_BOXES else kind.face.signs.get(ord(word) & 0xFF, "•")
        if len(word) == 1 and "\uf000" <= word <= "\uf0ff":
            return "•"
        if RIGHT_TO_LEFT.search(word):
            # The page's order is the only sure one. PDFium also reverses the letters within a ligature.
            middles = self._boxes[start : start + len(word), ::2].sum(axis=1).tolist()
            if len(set(middles)) > 1 or len(word) == 2:
                word = "".join(word[i] for i in sorted(range(len(word)), key=lambda i: (-round(middles[i], 1), -i)))
        word = word.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        word = _PRESENTATION_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), word)
        word = _LOOSE_ACCENT.sub(lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], word)
        return unicodedata.normalize("NFC", word)

    def _type(self, drawn: int, index: int) -> _Type:
        _matrix(self._handle, index, ctypes.addressof(self._matrix))
        nominal = _font_size(self._handle, index)
        setting = _Setting(_font(drawn), nominal, tuple(self._matrix[:4]), _render_mode(drawn), fill_colour(drawn))
        known = self._types_by_setting.get(setting)
        if known is None:
            known = self._types_by_setting[setting] = self._type_of(setting)
        self._types[drawn] = known
        return known

    def _type_of(self, setting: _Setting) -> _Type:
        font, nominal, matrix, mode, colour = setting
        a, b, c, d = (value if math.isfinite(value) else 0.0 for value in matrix)
        quarters = math.atan2(b, a) / (math.pi / 2) + 2 * (nominal < 0)
        turn = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.15 else SLANTED
        size = abs(nominal * (a * d - b * c)) / (math.hypot(a, b) or 1)
        if font not in self._fonts:
            self._fonts[font] = _describe(font)
        face = self._fonts[font]
        bold = face.bold or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
        invisible = mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        fixed_pitch = face.fixed_pitch and not invisible
        is_stencil = mode > raw.FPDF_TEXTRENDERMODE_INVISIBLE
        width = abs(nominal) * math.hypot(a, b)
        is_minute = not face.has_own_scale and 0 < min(size, width) <= _UNREADABLE_POINTS
        return _Type(font or 0, face, size, turn, bold, fixed_pitch, invisible, colour, is_stencil, is_minute)


def _size(kind: _Type, height: float) -> float:
    """A word's box is as high as the tallest sign of its font, which in a font for mathematics is five lines."""
    is_plausible = not height or _MIN_SIZE_TO_HEIGHT * height < kind.size < _MAX_SIZE_TO_HEIGHT * height
    return kind.size if is_plausible or not kind.face.has_own_scale else height


def _describe(font: int) -> _Font:
    buffer = ctypes.create_string_buffer(256)
    _font_name(font, buffer, 256)
    name = buffer.value.decode("latin-1")
    bold = bool(_BOLD.search(name) or max(_font_flags(font), 0) & _FORCE_BOLD)
    signs = None
    if _DINGBATS.search(name):
        signs = _WINGDINGS_2 if re.search(r"(?i)wingdings\W?2", name) else _WINGDINGS
    # Only a Type 3 font has no program, since PDFium substitutes one for any other that is not embedded.
    program_size = c_size_t()
    _font_program(font, None, 0, ctypes.addressof(program_size))
    return _Font(
        name=name.rpartition("+")[2],
        has_own_scale=not program_size.value,
        bold=bold,
        italic=bool(_ITALIC.search(name)),
        fixed_pitch=bool(_FIXED_PITCH.search(name)),
        signs=signs,
    )
