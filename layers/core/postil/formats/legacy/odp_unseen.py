"""Takes out of an OpenDocument slide the text that has the colour of what lies behind it."""

from collections.abc import Callable

from postil.formats.legacy.looks import MAX_PARENTS
from postil.formats.legacy.opendocument import DRAW, FO, OFFICE, PRESENTATION, STYLE, TEXT
from postil.formats.office import backdrops
from postil.formats.office.backdrops import WHITE, Colour, Paint
from postil.formats.office.slide_order import Place
from postil.formats.office.xml import Element

_STYLE_NAMES = (f"{TEXT}style-name", f"{DRAW}style-name", f"{PRESENTATION}style-name")


class Unseen:
    def __init__(self, content: Element, common: Element, place_of: Callable[[Element], Place | None]) -> None:
        self._place_of = place_of
        self._masters = {master.get(f"{STYLE}name"): master for master in common.iter(f"{STYLE}master-page")}
        self._of_masters = _Styles(common, common)
        self._styles = _Styles(common, content)

    def drop(self, slide: Element) -> bool:
        """Returns whether any words were taken out."""
        master = self._masters.get(slide.get(f"{DRAW}master-page-name"))
        if master is None:
            return False
        # A master's shapes may be switched off on this slide, so their colours are not relied on.
        below = [Paint(self._place_of(each), None) for each in _shapes(master) if self._of_masters.paints(each)]
        background: Colour | None = WHITE
        for styles, page in ((self._of_masters, master), (self._styles, slide)):
            background = styles.fill(page) if styles.paints(page) else background
        hid_words = False
        for shape in _shapes(slide):
            place = self._place_of(shape)
            if self._styles.paints(shape):
                backdrop = self._styles.fill(shape)
                below.append(Paint(place, backdrop))
            else:
                backdrop = backdrops.behind(place, below, background)
            for span in shape.iter(f"{TEXT}span") if backdrop else ():
                if (span.text or "").strip() and backdrops.look_alike(self._styles.ink(span), backdrop):
                    span.text, hid_words = " ", True
        return hid_words


class _Styles:
    def __init__(self, common: Element, own: Element) -> None:
        styles = [*common.iterfind(f"{OFFICE}styles/*"), *own.iterfind(f"{OFFICE}automatic-styles/*")]
        self._by_name = {style.get(f"{STYLE}name"): style for style in styles}

    def paints(self, shape: Element) -> bool:
        return _is_composite(shape) or self._value(shape, f"{DRAW}fill") not in (None, "none")

    def fill(self, shape: Element) -> Colour | None:
        is_solid = self._value(shape, f"{DRAW}fill") == "solid" and not _is_composite(shape)
        is_opaque = self._value(shape, f"{DRAW}opacity") in (None, "100%")
        return Colour.of(self._value(shape, f"{DRAW}fill-color")) if is_solid and is_opaque else None

    def ink(self, span: Element) -> Colour | None:
        """None where the program chooses the colour, or where an effect shows the letters."""
        effects = (f"{STYLE}use-window-font-color", f"{STYLE}text-outline", f"{FO}text-shadow", f"{FO}background-color")
        if any(self._value(span, effect) not in (None, "false", "none", "transparent") for effect in effects):
            return None
        return Colour.of(self._value(span, f"{FO}color"))

    def _value(self, element: Element, name: str) -> str | None:
        style_name = next(filter(None, map(element.get, _STYLE_NAMES)), None)
        for _ in range(MAX_PARENTS):
            if not style_name or (style := self._by_name.get(style_name)) is None:
                break
            if value := next(filter(None, (properties.get(name) for properties in style)), None):
                return value
            style_name = style.get(f"{STYLE}parent-style-name")
        return None


def _shapes(page: Element) -> list[Element]:
    return list(page.iterchildren(f"{DRAW}*"))


def _is_composite(shape: Element) -> bool:
    """A group, a picture, a table or a chart has many colours."""
    is_text_frame = shape.tag != f"{DRAW}frame" or shape.find(f"{DRAW}text-box") is not None
    return shape.tag == f"{DRAW}g" or not is_text_frame
