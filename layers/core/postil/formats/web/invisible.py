"""Finds the text that a page lays out and nobody can see: tiny, transparent, off the screen, or in its ground's colour.

In any doubt, the text counts as seen.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode
from tinycss2.color3 import RGBA, parse_color

from postil.formats.office.backdrops import WHITE, Colour, look_alike
from postil.formats.web import style_sheets
from postil.formats.web.style_sheets import Sheets, Style

LEFT_OUT = "Text that is tiny, transparent, off the screen or in the colour behind it was left out."

_GROUNDS = ("background", "background-color", "background-image")
_MOVING = ("animation", "animation-name", "transition", "transform", "zoom", "scale", "grid-area", "grid-row")
_TINTING = ("filter", "mix-blend-mode", "color-scheme", "background-clip", "-webkit-background-clip")
_OUTLINING = ("box-shadow", "text-shadow", "-webkit-text-stroke", "-webkit-text-stroke-width")
_EFFECTS = frozenset((*_MOVING, *_TINTING, *_OUTLINING, "-webkit-text-fill-color"))
"""Each of these can show text that would not show without it."""
_SHIFTS = ("margin", "margin-top", "margin-left", "top", "left", "bottom", "right")
_PROPERTIES = frozenset(("color", "font", "font-size", "opacity", "position", *_GROUNDS, *_EFFECTS, *_SHIFTS))
_ATTRIBUTES = {"bgcolor": "background-color", "background": "background-image", "color": "color", "size": "font"}
_NOT_LAID_OUT = frozenset(("head", "script", "style", "template", "svg"))
_STYLED_BY_BROWSER = frozenset(("a", "mark", "button", "select", "textarea", "dialog"))
_FLOATING_PART = re.compile(r":(?:before|after)[^{}]{0,500}\{[^{}]{0,2000}(?:absolute|fixed)", re.IGNORECASE)
_LENGTH = re.compile(r"(-?\d*\.?\d+)([a-z%]*)")
_POINTS_IN = {"pt": 1, "px": 0.75}
_TINY_POINTS = 1
_OFF_SCREEN_POINTS = -700
"""A menu that slides in waits nearer than this. The usual way to hide text is -999px or -9999px."""
_FAINTEST_OPACITY = 0.03
_NO_COLOUR = Colour(b"")


@dataclass(frozen=True, slots=True)
class _Look:
    """What an element's text inherits. A colour that is None is unknown."""

    ink: Colour | None = None
    ground: Colour | None = None
    is_tiny: bool = False
    is_gone: bool = False

    @property
    def blends_in(self) -> bool:
        if self.ink == _NO_COLOUR:
            return self.ground is not None
        return look_alike(self.ink, self.ground)


_UNKNOWN = _Look()


def has_ink(text: str | None) -> bool:
    """Mail pads its layout with tiny white space and with characters that have no width."""
    return any(character.isprintable() and not character.isspace() for character in text or "")


def holders(page: LexborHTMLParser, linked: Sheets = ()) -> list[tuple[LexborNode, str]]:
    """The elements whose own text is invisible, each with what shows in that text's place: a gap, or nothing."""
    sheets = style_sheets.sheets_of(page, linked)
    styles = style_sheets.styles(page, sheets, _PROPERTIES)
    if styles is None or page.root is None:
        return []
    is_known = _is_all_known(page, sheets, len(linked))
    has_layers = any(map(_floats, styles.values())) or any(_FLOATING_PART.search(text) for text, _ in sheets)
    found = []
    pending = [(page.root, _Look(ground=WHITE))]
    while pending:
        element, inherited = pending.pop()
        style = _presentation(element) | styles.get(element.mem_id, {})
        if element.tag in _NOT_LAID_OUT or (style and _has_effect(style)):
            continue
        look = _look(element.tag, style, inherited)
        if is_known and style and (_is_faded(style) or _is_off_screen(style)):
            look = replace(look, is_gone=True)
        if look.is_tiny or look.is_gone or look.blends_in:
            found.append((element, "" if look.is_tiny else " "))
        if not is_known:
            look = _UNKNOWN
        elif has_layers and look.ground is not None:
            look = replace(look, ground=None)
        pending += [(child, look) for child in element.iter() if child.is_element_node]
    return found


def _is_all_known(page: LexborHTMLParser, sheets: Sheets, linked_count: int) -> bool:
    """A script, or a sheet that was not read, may give any element a ground or a size, or fade it in."""
    has_unread_sheet = len(page.css("link[rel~=stylesheet i]")) > linked_count
    has_import = any("@import" in text.lower() for text, _ in sheets)
    return not (has_unread_sheet or has_import or page.css_first("script, meta[name=color-scheme i]"))


def _presentation(element: LexborNode) -> Style:
    """What the attributes of older HTML say."""
    style = {}
    for attribute, value in element.attributes.items():
        if value and attribute in _ATTRIBUTES and (element.tag == "font" or attribute.startswith("b")):
            style[_ATTRIBUTES[attribute]] = f"#{value.lstrip('#')}" if Colour.of(value) else value
    return style


def _look(tag: str | None, style: Style, inherited: _Look) -> _Look:
    look = inherited
    if tag in _STYLED_BY_BROWSER:
        look = _Look(ground=look.ground if tag == "a" else None, is_gone=look.is_gone)
    elif tag == "table":
        # In a page without a doctype, a table inherits neither size nor colour.
        look = replace(look, ink=None, is_tiny=False)
    if not style:
        return look
    if "color" in style:
        look = replace(look, ink=_colour(style["color"]))
    if "font" in style or "font-size" in style:
        size = _points(style.get("font-size"))
        look = replace(look, is_tiny="font" not in style and size is not None and 0 <= size <= _TINY_POINTS)
    return replace(look, ground=_ground(style, look.ground))


def _ground(style: Style, below: Colour | None) -> Colour | None:
    """Text that is moved out of its place may lie on a picture."""
    is_moved = "position" in style or any("-" in style[name] for name in _SHIFTS if name in style)
    colours = {_colour(style[name]) for name in _GROUNDS if name in style}
    if colours <= {_NO_COLOUR}:
        return None if is_moved else below
    return colours.pop() if len(colours) == 1 else None


def _has_effect(style: Style) -> bool:
    return any(style[name] != "none" for name in _EFFECTS.intersection(style))


def _floats(style: Style) -> bool:
    return style.get("position") in ("absolute", "fixed", style_sheets.VARIES) and not _is_off_screen(style)


def _is_off_screen(style: Style) -> bool:
    if style.get("position") not in ("absolute", "fixed"):
        return False
    return any((_points(style.get(side)) or 0) <= _OFF_SCREEN_POINTS for side in ("left", "top"))


def _is_faded(style: Style) -> bool:
    opacity = _LENGTH.fullmatch(style.get("opacity", ""))
    return opacity is not None and float(opacity[1]) <= _FAINTEST_OPACITY


def _points(length: str | None) -> float | None:
    """None for a length that depends on another, such as one in ems. Zero is zero in any unit."""
    found = _LENGTH.fullmatch(length or "")
    if found is None:
        return None
    number, unit = float(found[1]), found[2]
    if unit in _POINTS_IN:
        return number * _POINTS_IN[unit]
    return 0 if number == 0 else None


@lru_cache(maxsize=1024)
def _colour(value: str) -> Colour | None:
    """None for a picture, a gradient, a variable or a colour that lets some of another through."""
    parsed = parse_color("transparent" if value == "none" else value)
    if not isinstance(parsed, RGBA) or _FAINTEST_OPACITY < parsed.alpha < 1:
        return None
    if parsed.alpha < 1:
        return _NO_COLOUR
    return Colour(bytes(round(255 * min(max(channel, 0), 1)) for channel in parsed[:3]))
