"""Tells whether a slide's text has the colour of what lies behind it. In any doubt, the text counts as seen."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from postil.formats.office.slide_order import Place

LEFT_OUT = "Text that has the colour of what lies behind it was left out."
MAX_SHAPES = 2000
"""Each text is compared with the shapes below it, so a slide with more is taken as it is."""
_FAINTEST = 8
"""Channels of a colour, out of 256, that differ by less than this look the same."""


class Colour(NamedTuple):
    channels: bytes
    changes: tuple[tuple[str, str | None], ...] = ()
    """Such as a tint. They are not worked out, so colours are alike only if theirs are equal."""

    @classmethod
    def of(cls, digits: str | None) -> "Colour | None":
        found = re.fullmatch("#?([0-9a-fA-F]{6})", digits or "")
        return cls(bytes.fromhex(found[1])) if found else None


WHITE = Colour(b"\xff\xff\xff")


class Paint(NamedTuple):
    """A shape that is not transparent. Its place may be unknown, and so is the colour of a picture or a gradient."""

    place: Place | None
    colour: Colour | None


def behind(place: Place | None, below: Sequence[Paint], background: Colour | None) -> Colour | None:
    """The one colour under all of this place, if there is one. `below` is in the order of painting."""
    if len(below) > MAX_SHAPES:
        return None
    for paint in reversed(below):
        if place is None or paint.place is None:
            return None
        overlaps = covers = True
        for axis in (0, 1):
            (start, end), (paint_start, paint_end) = place.extent(axis), paint.place.extent(axis)
            overlaps &= start < paint_end and paint_start < end
            covers &= paint.place[axis] <= start and end <= paint.place[axis] + paint.place[axis + 2]
        if overlaps or covers:
            return paint.colour if covers else None
    return background


def look_alike(one: Colour | None, other: Colour | None) -> bool:
    if one is None or other is None or one.changes != other.changes:
        return False
    return all(abs(ours - theirs) < _FAINTEST for ours, theirs in zip(one.channels, other.channels, strict=True))
