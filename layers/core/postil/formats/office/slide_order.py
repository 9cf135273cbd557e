"""The order in which the eye takes a slide's shapes. The file has them in the order in which they were drawn."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from postil.formats.office.xml import Element, attribute, child, descendants, integer

_MAX_SHAPES = 200
"""A slide with more is a diagram, and is read from the top down."""
_MIN_TILE_HEIGHT = 1_080_000
"""Three centimetres."""
_ACROSS, _DOWN = 0, 1


class Place(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def extent(self, axis: int) -> tuple[float, float]:
        """Frames are larger than their text and often overlap a little, so a tenth is taken off each side."""
        start, size = (self.left, self.width) if axis == _ACROSS else (self.top, self.height)
        margin = min(size / 10, 150_000)
        return start + margin, start + size - margin


class _Shape(NamedTuple):
    number: int
    place: Place


def place_of(shape: Element) -> Place | None:
    frame = next(descendants(shape, "xfrm"), None)
    corner, size = child(frame, "off"), child(frame, "ext")
    if corner is None or size is None:
        return None
    left, top = integer(attribute(corner, "x")), integer(attribute(corner, "y"))
    return Place(left, top, integer(attribute(size, "cx")), integer(attribute(size, "cy")))


def in_order(places: Sequence[Place | None]) -> list[int]:
    """The indexes of the places, as they are read. One that is unknown keeps its turn in the file."""
    shapes = [_Shape(number, place) for number, place in enumerate(places) if place]
    if len(shapes) > _MAX_SHAPES:
        shapes.sort(key=lambda shape: (shape.place.top, shape.place.left))
    else:
        shapes = _ordered(shapes)
    placed = (shape.number for shape in shapes)
    return [next(placed) if place else number for number, place in enumerate(places)]


def _ordered(shapes: list[_Shape]) -> list[_Shape]:
    if len(shapes) < 2:
        return shapes
    return [shape for part in _parts(shapes) for shape in _ordered(part)]


def _parts(shapes: list[_Shape]) -> list[list[_Shape]]:
    columns, rows = _cut(shapes, _ACROSS), _cut(shapes, _DOWN)
    if len(columns) > 1:
        return rows if _reads_across(columns, rows) else columns
    if len(rows) > 1:
        return _joined(rows)
    # Nothing parts them, so the largest lies behind the others.
    largest = max(shapes, key=lambda shape: (shape.place.width * shape.place.height, -shape.number))
    return [[largest], [shape for shape in shapes if shape is not largest]]


def _cut(shapes: list[_Shape], axis: int) -> list[list[_Shape]]:
    parts: list[list[_Shape]] = []
    reach = float("-inf")
    for shape in sorted(shapes, key=lambda shape: shape.place.extent(axis)[0]):
        start, end = shape.place.extent(axis)
        if start > reach:
            parts.append([])
        parts[-1].append(shape)
        reach = max(reach, end)
    return parts


def _joined(rows: list[list[_Shape]]) -> list[list[_Shape]]:
    """Columns under a wide shape stay whole, though their headings make a row."""
    parts = [rows[0]]
    for row in rows[1:]:
        if len(_cut(parts[-1], _ACROSS)) > 1 and len(_cut(parts[-1] + row, _ACROSS)) > 1:
            parts[-1] = parts[-1] + row
        else:
            parts.append(row)
    return parts


def _reads_across(columns: list[list[_Shape]], rows: list[list[_Shape]]) -> bool:
    """So do narrow labels beside their texts, a table made of boxes, and equal tiles that are evenly spaced."""
    if len(rows) < 2 or any(len(row) != len(columns) for row in rows):
        return False
    widths = [max(shape.place.width for shape in column) for column in columns]
    if widths[0] < 0.6 * widths[1]:
        return True
    heights = [shape.place.height for row in rows for shape in row]
    if min(heights) < 0.8 * max(heights):
        return False
    across = min(right[0].place.left - left[0].place.left - left[0].place.width for left, right in pairwise(columns))
    down = min(lower[0].place.top - upper[0].place.top - upper[0].place.height for upper, lower in pairwise(rows))
    if min(heights) < _MIN_TILE_HEIGHT:
        # Low boxes are the lines of their columns, unless they touch as a table's cells do.
        return len(rows) > 2 and max(across, down) < min(heights) / 10
    return down >= 0.9 * across
