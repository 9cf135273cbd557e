"""Takes out of a PowerPoint slide the text that has the colour of what lies behind it."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from postil.formats.office import backdrops, drawings, slide_order
from postil.formats.office.backdrops import Colour, Paint
from postil.formats.office.package import Damaged, Package
from postil.formats.office.slide_order import Place
from postil.formats.office.xml import Element, attribute, child, children, descendants, name

_SHAPES = ("sp", "pic", "graphicFrame", "grpSp", "AlternateContent")
_FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
_STANDS_OUT = ("highlight", "hlinkClick", "outerShdw", "glow", "gradFill", "blipFill", "pattFill")
_NAMED = {"white": "FFFFFF", "black": "000000"}


class Unseen:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._trees: dict[str, Element] = {}

    def drop(self, slide: Element, path: str, place_of: Callable[[Element], Place | None]) -> bool:
        """Returns whether any words were taken out."""
        with suppress(Damaged, IndexError):
            layout = self._package.related(path, "slideLayout")[0]
            master = self._package.related(layout, "slideMaster")[0]
            theme = self._tree(self._package.related(master, "theme")[0])
            return _Slide(slide, self._tree(layout), self._tree(master), theme).drop(place_of)
        return False

    def _tree(self, path: str) -> Element:
        if path not in self._trees:
            self._trees[path] = self._package.tree(path)
        return self._trees[path]


class _Slide:
    def __init__(self, slide: Element, layout: Element, master: Element, theme: Element) -> None:
        self._slide, self._layout, self._master, self._theme = slide, layout, master, theme
        self._roles = next(self._nearest("overrideClrMapping", "clrMap"), None)
        self._hid_words = False

    def drop(self, place_of: Callable[[Element], Place | None]) -> bool:
        below = []
        has_filled_placeholders = False
        for shape in (*_shapes(self._master), *_shapes(self._layout)):
            paints = self._paint(shape, slide_order.place_of(shape), is_template=True)
            has_filled_placeholders |= bool(paints) and drawings.placeholder(shape) is not None
            below += paints
        background = self._background()
        for shape in _shapes(self._slide):
            place = place_of(shape)
            own = self._paint(shape, place)
            if not own and has_filled_placeholders and drawings.placeholder(shape) is not None:
                # It may inherit a fill, and take that to wherever it was moved.
                own = [Paint(place, None)]
            if name(shape) == "sp":
                self._drop_from(shape, own[0].colour if own else backdrops.behind(place, below, background))
            else:
                self._drop_within(shape)
            below += own
        return self._hid_words

    def _drop_within(self, group: Element) -> None:
        """In a group or a table, only the fill of the text's own shape or cell is known."""
        for shape in descendants(group, "sp"):
            self._drop_from(shape, next((paint.colour for paint in self._paint(shape, None)), None))
        for cell in descendants(group, "tc"):
            self._drop_from(cell, self._colour(child(cell, "tcPr", "solidFill")))

    def _drop_from(self, shape: Element, backdrop: Colour | None) -> None:
        for run in descendants(child(shape, "txBody"), "r") if backdrop else ():
            text = child(run, "t")
            if text is not None and (text.text or "").strip() and backdrops.look_alike(self._ink(run, shape), backdrop):
                text.text = " "
                self._hid_words = True

    def _ink(self, run: Element, shape: Element) -> Colour | None:
        """None where a template or a table's style sets the colour, or where an effect may show the letters."""
        look = child(run, "rPr")
        if next(descendants(look, *_STANDS_OUT), None) is not None or child(look, "ln", "solidFill") is not None:
            return None
        if (fill := child(look, "solidFill")) is not None:
            return self._colour(fill)
        has_own_styles = next(descendants(child(shape, "txBody"), "defRPr"), None) is not None
        if has_own_styles or name(shape) == "tc" or drawings.placeholder(shape) is not None:
            return None
        font = child(shape, "style", "fontRef")
        return self._of_theme("tx1") if font is None else self._colour(font)

    def _paint(self, shape: Element, place: Place | None, is_template: bool = False) -> list[Paint]:
        """Nothing for a shape that lets what lies below show."""
        if name(shape) != "sp":
            return [Paint(place, None)]
        fill = next((each for each in children(child(shape, "spPr"), "*") if name(each) in _FILLS), None)
        if fill is None:
            fill = child(shape, "style", "fillRef")
        if fill is None or name(fill) == "noFill" or attribute(fill, "idx") == "0":
            return []
        # A template's shape may be switched off on this slide, and a turned one lies elsewhere than its frame.
        is_sure = not is_template and not attribute(child(shape, "spPr", "xfrm"), "rot")
        return [Paint(place, self._plain(fill) if is_sure else None)]

    def _background(self) -> Colour | None:
        background = next(self._nearest("bg"), None)
        if background is None:
            return self._of_theme("bg1")
        return self._plain(next(descendants(background, "bgRef", *_FILLS), None))

    def _plain(self, fill: Element | None) -> Colour | None:
        """A fill's colour, if it has just one. It may refer to one of the theme's fills, counted from 1 or 1001."""
        if fill is None or name(fill) == "solidFill":
            return self._colour(fill)
        listing = {"1": "fillStyleLst", "1001": "bgFillStyleLst"}.get(fill.get("idx", ""))
        first = child(self._theme, "themeElements", "fmtScheme", listing, "*") if listing else None
        is_plain = first is not None and name(first) == "solidFill" and child(first, "*", "*") is None
        return self._colour(fill) if is_plain else None

    def _colour(self, holder: Element | None) -> Colour | None:
        stated = child(holder, "*")
        if stated is None or child(stated, "alpha") is not None:
            return None
        value = stated.get("lastClr") or stated.get("val", "")
        colour = self._of_theme(value) if name(stated) == "schemeClr" else Colour.of(_NAMED.get(value, value))
        return colour and colour._replace(changes=tuple((name(each), each.get("val")) for each in stated))

    def _of_theme(self, role: str) -> Colour | None:
        slot = attribute(self._roles, role) or role
        stated = child(self._theme, "themeElements", "clrScheme", slot, "*")
        return Colour.of(attribute(stated, "lastClr") or attribute(stated, "val"))

    def _nearest(self, *names: str) -> Iterator[Element]:
        for tree in (self._slide, self._layout, self._master):
            yield from descendants(tree, *names)


def _shapes(tree: Element) -> list[Element]:
    shapes = children(child(tree, "cSld", "spTree"), "*")
    return [shape for shape in shapes if name(shape) in _SHAPES and not drawings.is_hidden(shape)]
