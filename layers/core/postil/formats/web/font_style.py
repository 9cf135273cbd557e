"""The size and weight of a page's type, as far as its tags and inline styles tell."""

import re
from typing import NamedTuple

_POINTS = {"pt": 1.0, "px": 0.75}
_FONT_SIZES = {"1": 7.5, "2": 10.0, "3": 12.0, "4": 13.5, "5": 18.0, "6": 24.0, "7": 36.0, "+1": 13.5, "+2": 18.0}
_SIZE = re.compile(r"font(?:-size)?\s*:[^;]*?([0-9]{1,3}(?:\.[0-9]{1,3})?)(pt|px|r?em|%)")
_WEIGHT = re.compile(r"font-weight\s*:\s*(\w+)|font\s*:[^;]*\b(bold)")
_STRUCK = re.compile(r"text-decoration(?:-line)?\s*:[^;]*line-through", re.IGNORECASE)


class Look(NamedTuple):
    size: float = 12.0
    bold: bool = False


def of(tag: str, attributes: dict[str, str | None], outer: Look) -> Look:
    size, bold = outer.size, outer.bold or tag in ("b", "strong")
    if tag == "font":
        size = _FONT_SIZES.get(attributes.get("size") or "", size)
    if style := (attributes.get("style") or "").lower():
        if found := _SIZE.search(style):
            size = float(found[1]) * _POINTS.get(found[2], {"%": size / 100, "em": size}.get(found[2], 12.0))
        if found := _WEIGHT.search(style):
            bold = (found[1] or found[2]) in ("bold", "bolder", "600", "700", "800", "900")
    return Look(size, bold)


def is_struck(tag: str, attributes: dict[str, str | None]) -> bool:
    return tag in ("del", "s", "strike") or _STRUCK.search(attributes.get("style") or "") is not None
