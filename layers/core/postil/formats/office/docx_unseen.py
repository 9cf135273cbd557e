"""Tells what lies behind Word's text. In any doubt the colour is None, and the text counts as seen."""

import re
from functools import cached_property

from postil.formats.office.backdrops import WHITE, Colour, look_alike
from postil.formats.office.package import Damaged, Package
from postil.formats.office.xml import Element, attribute, value

Shading = tuple[Colour | None, ...]
"""Empty where it is transparent. Otherwise it has one colour, which is None for a pattern."""

UNKNOWN: Shading = (None,)
UNREADABLE_HALF_POINTS = 2
TOO_SMALL = "Text that is too small to read was left out."
_HIGHLIGHTS = {"white": WHITE, "black": Colour.of("000000"), "yellow": Colour.of("FFFF00")}
_BEHIND_THE_TEXT = re.compile(rb"""behindDoc=["'](?:1|true)|z-index: ?-|<\w+:(?:background|framePr|tblpPr)\b""")
"""A frame or a table that floats may lie on a picture."""
_PLACED_FREELY = re.compile(rb"<\w+:anchor\b|position: ?absolute")
"""In a header or a footer, any such shape is behind the body."""
_OVERLAP_BYTES = 32


def shading(shd: Element | None) -> Shading:
    pattern, fill = value(shd), attribute(shd, "fill") or "auto"
    if pattern == "nil":
        return ()
    if pattern not in (None, "clear"):
        return UNKNOWN
    if fill == "auto":
        return UNKNOWN if attribute(shd, "themeFill") else ()
    return (Colour.of(fill),)


def highlight(name: str | None) -> Shading:
    return () if name in (None, "none") else (_HIGHLIGHTS.get(name or ""),)


class Paper:
    def __init__(self, package: Package, main: str) -> None:
        self._package, self._main = package, main

    def hides(self, ink: Colour | None, shading: Shading) -> bool:
        if shading:
            return look_alike(ink, shading[0])
        return look_alike(ink, WHITE) and self._is_plain

    @cached_property
    def _is_plain(self) -> bool:
        """The file does not say which words fall on a shape behind the text, so one such shape leaves all in doubt."""
        margins = self._package.related(self._main, "header", "footer")
        try:
            has_shape_in_margin = any(self._has(path, _PLACED_FREELY) for path in margins)
            return not has_shape_in_margin and not self._has(self._main, _BEHIND_THE_TEXT)
        except Damaged:
            return False

    def _has(self, path: str, sign: re.Pattern[bytes]) -> bool:
        last = b""
        for piece in self._package.pieces(path):
            if sign.search(last + piece):
                return True
            last = piece[-_OVERLAP_BYTES:]
        return False
