"""What a page draws beside its text: lines, pictures, and shapes that may be letters."""

import ctypes
import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from ctypes import c_int, c_void_p
from dataclasses import dataclass, field
from itertools import pairwise, repeat

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from postil.formats.pdf.file import address, by_address

Rectangle = tuple[float, float, float, float]
"""Left, bottom, right and top in the page's own space."""

_page_object = by_address(raw.FPDFPage_GetObject, c_void_p, c_void_p, c_int)
_form_object = by_address(raw.FPDFFormObj_GetObject, c_void_p, c_void_p, ctypes.c_ulong)
_form_count = by_address(raw.FPDFFormObj_CountObjects, c_int, c_void_p)
_kind = by_address(raw.FPDFPageObj_GetType, c_int, c_void_p)
_bounds = by_address(raw.FPDFPageObj_GetBounds, c_int, *[c_void_p] * 5)
_matrix = by_address(raw.FPDFPageObj_GetMatrix, c_int, c_void_p, c_void_p)
_set_active = by_address(raw.FPDFPageObj_SetIsActive, c_int, c_void_p, c_int)
_draw_mode = by_address(raw.FPDFPath_GetDrawMode, c_int, *[c_void_p] * 3)
_segment_count = by_address(raw.FPDFPath_CountSegments, c_int, c_void_p)
_segment = by_address(raw.FPDFPath_GetPathSegment, c_void_p, c_void_p, c_int)
_segment_point = by_address(raw.FPDFPathSegment_GetPoint, c_int, *[c_void_p] * 3)
_segment_kind = by_address(raw.FPDFPathSegment_GetType, c_int, c_void_p)
_fill_colour = by_address(raw.FPDFPageObj_GetFillColor, c_int, *[c_void_p] * 5)
_clip = by_address(raw.FPDFPageObj_GetClipPath, c_void_p, c_void_p)
_clip_count = by_address(raw.FPDFClipPath_CountPaths, c_int, c_void_p)
_clip_segment_count = by_address(raw.FPDFClipPath_CountPathSegments, c_int, c_void_p, c_int)
_clip_segment = by_address(raw.FPDFClipPath_GetPathSegment, c_void_p, c_void_p, c_int, c_int)

_THIN = 3.0
_MAX_SEGMENTS = 2000
_MAX_CLIP_SEGMENTS = 40
_MAX_BOX_POINTS = 20
_MIN_DOT_POINTS, _MAX_DOT_POINTS = 1.5, 9
_MIN_ROUND_SEGMENTS = 10
"""A circle is drawn as four curves, and each counts as three segments."""
_FAINT_OPACITY = 26
"""A tenth, out of 255. Watermarks are mostly stronger, so their pages need not be rendered."""
_IDENTITY = pdfium.PdfMatrix()


@dataclass(slots=True)
class Drawings:
    lines: list[Rectangle] = field(default_factory=list)
    pictures: list[tuple[int, Rectangle, pdfium.PdfMatrix]] = field(default_factory=list)
    """Each one's address, its place, and the matrix that puts it there."""
    outlines: list[tuple[int, Rectangle]] = field(default_factory=list)
    """Filled shapes as intricate as letters, with the number of their segments."""
    path_count: int = 0
    fills: list[tuple[int, Rectangle]] = field(default_factory=list)
    """Filled shapes that could hide a word, each with its address."""
    shading: tuple[int, Rectangle] | None = None
    """The address and place of the last filled shape so far."""
    turns: dict[int, int] = field(default_factory=dict)
    """By the address of a text object, a picture or one of the fills, its turn in the order of painting."""
    in_forms: dict[int, tuple[pdfium.PdfMatrix, Rectangle | None]] = field(default_factory=dict)
    """By the address of a text object that is part of a form, the matrix and clip of the forms around it."""
    in_faint_forms: set[int] = field(default_factory=set)
    """The addresses of what is part of a form that is drawn almost transparent."""
    squares: list[Rectangle] = field(default_factory=list)
    """Frames of the size of a box to tick."""
    ticks: list[Rectangle] = field(default_factory=list)
    """Small slanted or curved shapes."""
    dots: list[Rectangle] = field(default_factory=list)
    """Round shapes of the size of a list's bullet."""

    def clips(self, objects: Iterable[int]) -> dict[int, Rectangle]:
        """For those of these text objects that have one, the area outside which it is not drawn.

        They are found on demand, since some pages have an object for each letter, and only a word's first is asked for.
        """
        on_the_page = (_IDENTITY, None)
        areas = ((drawn, _clipped(drawn, *self.in_forms.get(drawn, on_the_page))) for drawn in set(objects))
        return {drawn: area for drawn, area in areas if area}

    @property
    def has_lettering(self) -> bool:
        """Letters differ from each other, unlike the markers of a chart."""
        counts = [count for count, _ in self.outlines]
        if len(set(counts)) >= 8 or sum(count for count in counts if count > 150) > 300:
            return True
        # A word or two: four unlike shapes of a letter's size that stand close on one line.
        letters = sorted((place, count) for count, place in self.outlines if 5 < place[3] - place[1] < 90)
        for first, ((left, bottom, _, top), _) in enumerate(letters[:200]):
            height = top - bottom
            beside = {
                count
                for place, count in letters[first : first + 40]
                if place[0] < left + 8 * height and abs(place[1] - bottom) < 0.1 * height
            }
            if len(beside) >= 4:
                return True
        return False


def read(page: pdfium.PdfPage) -> Drawings:
    found = Drawings()
    edges = (ctypes.c_float * 4)()
    pointers = [ctypes.addressof(edges) + 4 * index for index in range(4)]
    for turn, (drawn, kind, outer, outer_clip) in enumerate(_objects(page)):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            found.turns[drawn] = turn
            if outer is not _IDENTITY:
                found.in_forms[drawn] = (outer, outer_clip)
            continue
        if kind == raw.FPDF_PAGEOBJ_FORM and drawn not in found.in_faint_forms and is_faint(drawn):
            found.in_faint_forms.update(member for member, *_ in _members([drawn], outer, outer_clip))
        if kind not in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE) or not _bounds(drawn, *pointers):
            continue
        place: Rectangle = tuple(edges) if outer is _IDENTITY else outer.on_rect(*edges)
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            found.turns[drawn] = turn
            found.pictures.append((drawn, place, _matrix_of(drawn).multiply(outer)))
        else:
            found.path_count += 1
            _add_path(found, drawn, place, outer, turn)
    return found


def hide_text(page: pdfium.PdfPage) -> None:
    """Leaves the text layer out of renderings, until the page is closed."""
    for drawn, kind, _, _ in _objects(page):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            _set_active(drawn, False)


@contextmanager
def left_out(objects: Collection[int]) -> Iterator[None]:
    """Leaves these objects out of the renderings that are made meanwhile."""
    for drawn in objects:
        _set_active(drawn, False)
    try:
        yield
    finally:
        for drawn in objects:
            _set_active(drawn, True)


_Object = tuple[int, int, pdfium.PdfMatrix, Rectangle | None]
"""An object's address and kind, and the matrix and clip of the forms around it."""


def _objects(page: pdfium.PdfPage) -> Iterator[_Object]:
    """In the order of painting."""
    handle = address(page.raw)
    members = map(_page_object, repeat(handle), range(raw.FPDFPage_CountObjects(page)))
    return _members(list(members), _IDENTITY, None)


def _members(members: list[int], outer: pdfium.PdfMatrix, clip: Rectangle | None) -> Iterator[_Object]:
    for drawn, kind in zip(members, map(_kind, members), strict=True):
        yield drawn, kind, outer, clip
        if kind == raw.FPDF_PAGEOBJ_FORM:
            inner = [_form_object(drawn, index) for index in range(_form_count(drawn))]
            yield from _members(inner, _matrix_of(drawn).multiply(outer), _clipped(drawn, outer, clip))


def _clipped(drawn: int, outer: pdfium.PdfMatrix, area: Rectangle | None) -> Rectangle | None:
    """What the object's own clipping paths leave of `area`. A path counts as the rectangle around it."""
    clip = _clip(drawn)
    for path in range(_clip_count(clip)):
        count = _clip_segment_count(clip, path)
        if not 0 < count <= _MAX_CLIP_SEGMENTS:
            continue
        point = (ctypes.c_float * 2)()
        points = []
        for index in range(count):
            _segment_point(_clip_segment(clip, path, index), ctypes.addressof(point), ctypes.addressof(point) + 4)
            points.append(outer.on_point(*point))
        xs, ys = zip(*points, strict=True)
        left, bottom, right, top = area or (min(xs), min(ys), max(xs), max(ys))
        area = (max(left, min(xs)), max(bottom, min(ys)), min(right, max(xs)), min(top, max(ys)))
    return area


def _matrix_of(drawn: int) -> pdfium.PdfMatrix:
    values = (ctypes.c_float * 6)(1, 0, 0, 1, 0, 0)
    _matrix(drawn, ctypes.addressof(values))
    return pdfium.PdfMatrix(*values)


def _add_path(found: Drawings, drawn: int, place: Rectangle, outer: pdfium.PdfMatrix, turn: int) -> None:
    width, height = place[2] - place[0], place[3] - place[1]
    is_dot_sized = _MIN_DOT_POINTS < width < _MAX_DOT_POINTS and math.isclose(width, height, rel_tol=0.1)
    if is_dot_sized and _segment_count(drawn) >= _MIN_ROUND_SEGMENTS:
        found.dots.append(place)
    if width <= _THIN < height and found.shading and _continues_shading(drawn, place, *found.shading):
        found.shading = (drawn, place)
        return
    if min(width, height) <= _THIN:
        # Browsers draw a rule cell by cell, and some cells are no wider than the rule is thick.
        found.lines.append(place)
        return
    mode = (c_int * 2)()
    _draw_mode(drawn, ctypes.addressof(mode), ctypes.addressof(mode) + 4)
    is_filled, is_stroked = mode
    count = _segment_count(drawn)
    if is_filled and count <= 20:
        found.turns[drawn] = turn
        found.fills.append((drawn, place))
        found.shading = (drawn, place)
    if not is_stroked and count <= 6:
        return
    if is_stroked and max(width, height) < _MAX_BOX_POINTS and count <= 10:
        is_square = len(_straight_parts(drawn, count, outer) or []) >= 3 and abs(width - height) < 1
        (found.squares if is_square else found.ticks).append(place)
    lines = _straight_parts(drawn, count, outer) if count <= _MAX_SEGMENTS and max(width, height) > 12 else None
    if lines is not None and (is_stroked or min(width, height) > 12):
        found.lines += lines
        if is_filled and not is_stroked and max(width, height) < 90:
            found.outlines.append((count, place))
    elif is_filled and count > 8 and (min(width, height) < 80 or count > 500):
        found.outlines.append((count, place))


def _continues_shading(drawn: int, place: Rectangle, shaded: int, beside: Rectangle) -> bool:
    """A narrow cell of a shaded row has the shape of a rule, but the colour and height of the cell before it."""
    is_level = abs(place[1] - beside[1]) < 0.1 and abs(place[3] - beside[3]) < 0.1
    return is_level and abs(place[0] - beside[2]) < 0.5 and fill_colour(drawn) == fill_colour(shaded)


def fill_colour(drawn: int) -> int:
    """As 0xRRGGBB. What is wholly transparent counts as white."""
    channels = (ctypes.c_uint * 4)()
    at = ctypes.addressof(channels)
    if _fill_colour(drawn, at, at + 4, at + 8, at + 12) and not channels[3]:
        return 0xFFFFFF
    return int(channels[0] << 16 | channels[1] << 8 | channels[2])


def is_faint(drawn: int) -> bool:
    """Whether it is filled almost transparent."""
    channels = (ctypes.c_uint * 4)()
    at = ctypes.addressof(channels)
    return bool(_fill_colour(drawn, at, at + 4, at + 8, at + 12)) and channels[3] <= _FAINT_OPACITY


def is_pale(colour: int) -> bool:
    """Whether it could not be told from white paper."""
    return colour & 0xF0F0F0 == 0xF0F0F0


def _straight_parts(drawn: int, count: int, outer: pdfium.PdfMatrix) -> list[Rectangle] | None:
    """A path's level and plumb segments; None if it has curves."""
    matrix = _matrix_of(drawn).multiply(outer)
    point = (ctypes.c_float * 2)()
    points = []
    for index in range(count):
        segment = _segment(drawn, index)
        kind = _segment_kind(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO:
            return None
        _segment_point(segment, ctypes.addressof(point), ctypes.addressof(point) + 4)
        points.append((kind, *matrix.on_point(*point)))
    return [
        (min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
        for (_, x0, y0), (kind, x1, y1) in pairwise(points)
        if kind == raw.FPDF_SEGMENT_LINETO and min(abs(x1 - x0), abs(y1 - y0)) < 1
    ]
