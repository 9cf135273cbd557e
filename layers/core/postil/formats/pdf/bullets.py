"""Puts into the text the bullets that a page draws as shapes, as browsers do. Without them, a list is one paragraph."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter

from postil.formats.pdf.drawings import Rectangle
from postil.layout.lines import Piece

_MAX_DOTS = 200
"""More are the points of a chart."""
_MIN_WIDTH_EMS, _MAX_WIDTH_EMS = 0.2, 0.5
_MIN_RISE_EMS, _MAX_RISE_EMS = 0.15, 0.55
"""How far above its line's baseline a bullet's middle is."""
_MAX_GAP_EMS = 1.5
_MAX_RISE_POINTS = 20

_base = attrgetter("base")


def with_drawn(pieces: list[Piece], dots: Sequence[Rectangle]) -> list[Piece]:
    """The upright pieces, with a bullet before each that a dot leads."""
    if not 0 < len(dots) <= _MAX_DOTS:
        return pieces
    from_the_top = sorted(pieces, key=_base)
    bullets = {}
    for left, bottom, right, top in dots:
        middle = -(bottom + top) / 2
        first = bisect_left(from_the_top, middle, key=_base)
        last = bisect_right(from_the_top, middle + _MAX_RISE_POINTS, key=_base)
        beside = [piece for piece in from_the_top[first:last] if _is_beside(piece, left, right, middle)]
        word = min(beside, key=attrgetter("left"), default=None)
        if word and word.left > right and _MIN_WIDTH_EMS < (right - left) / word.size < _MAX_WIDTH_EMS:
            bullets[id(word)] = Piece("•", left, right, word.base, word.size, order=word.order)
    marked = []
    for piece in pieces:
        if id(piece) in bullets:
            marked.append(bullets[id(piece)])
        marked.append(piece)
    return marked


def _is_beside(piece: Piece, left: float, right: float, middle: float) -> bool:
    is_level = _MIN_RISE_EMS < (piece.base - middle) / piece.size < _MAX_RISE_EMS
    return is_level and max(piece.left - right, left - piece.right) < _MAX_GAP_EMS * piece.size
