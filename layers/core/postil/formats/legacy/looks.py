"""Tells from the look of a text in RTF, OpenDocument or Word 97 whether a reader can see it."""

from typing import NamedTuple

from postil.formats.office import backdrops
from postil.formats.office.backdrops import WHITE, Colour
from postil.formats.office.docx_unseen import TOO_SMALL, UNREADABLE_HALF_POINTS, Shading

PAPER: Shading = (WHITE,)
MAX_PARENTS = 20
"""Styles are followed no further than this, since they may be based on each other in a ring."""


class Look(NamedTuple):
    half_points: float | None
    ink: Colour | None
    """None where it is not known, or where an effect such as an outline shows the letters in any colour."""
    ground: Colour | None

    def why_unseen(self) -> str | None:
        if self.half_points is not None and 0 < self.half_points <= UNREADABLE_HALF_POINTS:
            return TOO_SMALL
        return backdrops.LEFT_OUT if backdrops.look_alike(self.ink, self.ground) else None
