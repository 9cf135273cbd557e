"""Takes out of an OpenDocument text what is too small to read, or has the colour of what lies behind it."""

import re
from typing import NamedTuple

from postil.formats.legacy.looks import MAX_PARENTS, PAPER, Look
from postil.formats.legacy.opendocument import DRAW, FO, LINK, OFFICE, STYLE, TABLE, TEXT
from postil.formats.office.backdrops import WHITE, Colour, look_alike
from postil.formats.office.docx_unseen import UNKNOWN, Shading
from postil.formats.office.xml import Element

_Properties = dict[str, str]

_COLOUR, _BACKGROUND, _FILL = f"{FO}color", f"{FO}background-color", f"{DRAW}fill"
_SIZES = (f"{FO}font-size", f"{STYLE}font-size-asian", f"{STYLE}font-size-complex")
_EFFECTS = (f"{STYLE}text-outline", f"{FO}text-shadow", f"{STYLE}font-relief")
_OFF = (None, "none", "false", "transparent")
_POINTS = re.compile(r"(\d{1,9}(?:\.\d+)?)pt")
_OTHER_SCRIPTS = re.compile("[\u0590-\u1dff\u2e80-\U0010ffff]")
"""Asian and complex scripts have sizes of their own."""
_NOT_JUDGED = (DRAW, f"{OFFICE}annotation", f"{TEXT}tracked-changes", f"{TEXT}note-citation")
_OF_PAGES = ("page-layout", "header-footer", "drawing-page", "section")
_OF_TABLES = ("table", "table-column", "table-row", "table-cell")


class _Style(NamedTuple):
    text: _Properties
    shading: Shading


def drop(content: Element, common: Element) -> list[str]:
    """Takes it out of the body, and of the headers and footers in `common`. Returns the warnings for that."""
    trees = (content, common)
    # A tracked insertion is shown in the colour of its author.
    has_insertions = content.find(f".//{TEXT}insertion") is not None
    is_plain = not (has_insertions or _has_floating_shapes(trees) or _is_painted(trees, _OF_PAGES))
    paper = PAPER if is_plain else UNKNOWN
    cells = UNKNOWN if _is_painted(trees, _OF_TABLES) else paper
    warnings: list[str] = []
    for tree, holder in ((content, "body"), (common, "master-styles")):
        walk = _Walk([*common.iterfind(f"{OFFICE}styles/*"), *tree.iterfind(f"{OFFICE}automatic-styles/*")], cells)
        for element in tree.iterfind(f"{OFFICE}{holder}"):
            walk.visit(element, _Style({}, paper))
        warnings += walk.warnings
    return warnings


class _Walk:
    def __init__(self, styles: list[Element], cells: Shading) -> None:
        self.warnings: dict[str, None] = {}
        self._cells = cells
        self._by_name = {(style.get(f"{STYLE}family"), style.get(f"{STYLE}name")): style for style in styles}
        self._resolved: dict[tuple[str, str | None], _Style] = {}

    def visit(self, element: Element, outer: _Style) -> None:
        style = self._within(element, outer)
        element.text = self._seen(element.text, style)
        for child in element:
            if isinstance(child.tag, str) and not child.tag.startswith(_NOT_JUDGED):
                self.visit(child, style)
            child.tail = self._seen(child.tail, style)

    def _within(self, element: Element, outer: _Style) -> _Style:
        name = element.get(f"{TEXT}style-name")
        if element.get(f"{TEXT}class-names") or element.get(f"{TEXT}cond-style-name", name) != name:
            return _Style({}, UNKNOWN)
        if element.tag in (f"{TEXT}p", f"{TEXT}h"):
            own = self._style("paragraph", name)
            return _Style(own.text, own.shading or outer.shading)
        if element.tag == f"{TEXT}span":
            return _Style(outer.text | self._style("text", name).text, outer.shading)
        if element.tag == f"{TEXT}a":
            # A link has a colour of its own, even where it names no style.
            return _Style(outer.text | {_COLOUR: ""} | self._style("text", name).text, outer.shading)
        if element.tag == f"{TEXT}note" and outer.shading != PAPER:
            return _Style({}, UNKNOWN)
        if element.tag == f"{TABLE}table":
            return _Style({}, self._cells)
        return outer

    def _style(self, family: str, name: str | None) -> _Style:
        if (family, name) not in self._resolved:
            lineage: list[Element] = []
            parent = name
            while parent and (family, parent) in self._by_name and len(lineage) < MAX_PARENTS:
                lineage.insert(0, self._by_name[family, parent])
                parent = lineage[0].get(f"{STYLE}parent-style-name")
            # The default style is the one without a name.
            if (family, None) in self._by_name:
                lineage.insert(0, self._by_name[family, None])
            self._resolved[family, name] = _merged(lineage)
        return self._resolved[family, name]

    def _seen(self, text: str | None, style: _Style) -> str | None:
        if text and text.strip() and (warning := _look(text, style).why_unseen()):
            self.warnings[warning] = None
            return " "
        return text


def _merged(lineage: list[Element]) -> _Style:
    """The last style counts most."""
    text: _Properties = {}
    shading: Shading = ()
    for style in lineage:
        for properties in style.iterchildren(f"{STYLE}text-properties"):
            text |= {str(name): str(value) for name, value in properties.items()}
            if properties.get(f"{STYLE}use-window-font-color") == "true":
                text[_COLOUR] = ""
        grounds = style.iterchildren(f"{STYLE}paragraph-properties", "{*}graphic-properties")
        paints = {paint for properties in grounds for paint in _shading(properties)}
        if paints:
            shading = tuple(paints) if len(paints) == 1 else UNKNOWN
        elif shading and any(each.get(_BACKGROUND) or each.get(_FILL) for each in style):
            shading = UNKNOWN
    return _Style(text, shading)


def _look(text: str, style: _Style) -> Look:
    names = _SIZES if _OTHER_SCRIPTS.search(text) else _SIZES[:1]
    sizes = [_POINTS.fullmatch(style.text.get(name, "")) for name in names]
    half_points = max(2 * float(size[1]) for size in sizes if size) if all(sizes) else None
    if any(style.text.get(effect) not in _OFF for effect in _EFFECTS):
        return Look(half_points, None, None)
    background = style.text.get(_BACKGROUND)
    ground = style.shading[0] if background in _OFF else Colour.of(background)
    return Look(half_points, Colour.of(style.text.get(_COLOUR)), ground)


def _shading(properties: Element) -> Shading:
    has_picture = any(each.get(LINK) or len(each) for each in properties.iterchildren(f"{STYLE}background-image"))
    fill = properties.get(_FILL)
    if has_picture or fill not in (*_OFF, "solid"):
        return UNKNOWN
    colour = properties.get(f"{DRAW}fill-color", "") if fill == "solid" else properties.get(_BACKGROUND)
    if colour in _OFF:
        return ()
    transparency = properties.get(f"{STYLE}background-transparency", "0%")
    is_opaque = properties.get(f"{DRAW}opacity", "100%") == "100%" and transparency == "0%"
    return (Colour.of(colour),) if is_opaque else UNKNOWN


def _is_painted(trees: tuple[Element, ...], kinds: tuple[str, ...]) -> bool:
    """Whether any style gives one of these kinds of thing another ground than white."""
    tags = [f"{STYLE}{kind}-properties" for kind in kinds]
    shadings = (_shading(properties) for tree in trees for properties in tree.iter(*tags))
    return any(shading and not look_alike(shading[0], WHITE) for shading in shadings)


def _has_floating_shapes(trees: tuple[Element, ...]) -> bool:
    """The file does not say which words fall on such a shape, so one of them leaves all in doubt."""
    for tree in trees:
        for holder in tree.iter(f"{OFFICE}text", f"{STYLE}master-page", f"{TEXT}*", f"{DRAW}a"):
            for shape in holder.iterchildren(f"{DRAW}*"):
                if shape.tag != f"{DRAW}a" and shape.get(f"{TEXT}anchor-type") != "as-char":
                    return True
    return False
