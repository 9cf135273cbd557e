"""What Word's styles and numbering make of a paragraph: a heading, a numbered item, or plain text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from postil.formats.office import counting, docx_unseen, symbols
from postil.formats.office.backdrops import Colour
from postil.formats.office.docx_unseen import Shading
from postil.formats.office.xml import Element, attribute, child, children, descendants, integer, is_on, name, value

_HEADING = re.compile(r"heading ?([1-9])|title")
_CODE = re.compile(r"(source ?)?code( ?(block|sample|listing))?|html preformatted|preformatted text|verbatim")


@dataclass(frozen=True, slots=True)
class Style:
    level: int = 0
    """The heading's depth, or 0."""
    list_id: str | None = None
    list_depth: int | None = None
    size: int = 20
    """In half points."""
    bold: bool = False
    is_title: bool = False
    is_never_heading: bool = False
    is_code: bool = False
    is_hidden: bool = False
    is_struck: bool = False
    font: str | None = None
    indent: int = 0
    ink: Colour | None = None
    has_effect: bool = False
    """Such as an outline or a shadow, by which letters show in any colour."""
    highlight: Shading = ()
    run_shading: Shading = ()
    paragraph_shading: Shading = ()

    def under(self, paragraph: Element | None, run: Element | None = None) -> "Style":
        """This style with a `pPr` and an `rPr` applied."""
        changes: dict[str, Any] = {}
        for setting in () if paragraph is None else paragraph:
            changes |= _paragraph_setting(setting)
        for setting in () if run is None else run:
            changes |= _run_setting(setting)
        return replace(self, **changes) if changes else self


def _paragraph_setting(setting: Element) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    match name(setting):
        case "outlineLvl":
            changes["level"] = (integer(value(setting), 9) + 1) % 10
        case "numPr":
            if list_id := value(setting, "numId"):
                changes["list_id"] = list_id
            if (depth := value(setting, "ilvl")) is not None:
                changes["list_depth"] = integer(depth)
        case "shd":
            changes["paragraph_shading"] = docx_unseen.shading(setting)
        case "ind":
            margin = attribute(setting, "left") or attribute(setting, "start")
            changes["indent"] = integer(margin) + integer(attribute(setting, "firstLine"))
    return changes


def _run_setting(setting: Element) -> dict[str, Any]:
    match name(setting):
        case "sz" if size := _half_points(value(setting)):
            return {"size": size}
        case "b":
            return {"bold": is_on(setting)}
        case "vanish":
            return {"is_hidden": is_on(setting)}
        case "color":
            return {"ink": Colour.of(value(setting))}
        case "shd":
            return {"run_shading": docx_unseen.shading(setting)}
        case "highlight":
            return {"highlight": docx_unseen.highlight(value(setting))}
        case "outline" | "shadow" | "emboss" | "imprint" | "glow" | "textOutline" | "textFill" if is_on(setting):
            return {"has_effect": True}
        case "strike":
            return {"is_struck": is_on(setting)}
        # Writers switch off the double line after they have switched on the single one.
        case "dstrike" if is_on(setting):
            return {"is_struck": True}
        case "rFonts" if font := attribute(setting, "asciiTheme") or attribute(setting, "ascii"):
            return {"font": font}
    return {}


def _half_points(size: str | None) -> int:
    """Strict files write `11pt` where the others write `22`."""
    return 2 * integer(size[:-2].partition(".")[0]) if size and size.endswith("pt") else integer(size)


class Styles:
    def __init__(self, root: Element | None) -> None:
        self._elements = {attribute(style, "styleId"): style for style in children(root, "style")}
        self._base = Style().under(None, child(root, "docDefaults", "rPrDefault", "rPr"))
        defaults = (key for key, style in self._elements.items() if attribute(style, "default") in ("1", "true"))
        self._default = next((key for key in defaults if attribute(self._elements[key], "type") == "paragraph"), None)
        self._resolved: dict[str | None, Style] = {}

    def __getitem__(self, style_id: str | None) -> Style:
        style_id = style_id or self._default
        if style_id not in self._resolved:
            # Styles may be based on each other in a circle.
            self._resolved[style_id] = self._base
            self._resolved[style_id] = self._resolve(style_id)
        return self._resolved[style_id]

    def of_run(self, paragraph: Style, properties: Element | None) -> Style:
        """The paragraph's style, then the run's character style, then its own settings."""
        for element in reversed(self._lineage(value(properties, "rStyle"))):
            paragraph = paragraph.under(None, child(element, "rPr"))
        return paragraph.under(None, properties)

    def of_table(self, style_id: str | None) -> Shading:
        """Which of its cells a table's style shades is not worked out."""
        shadings = (shd for element in self._lineage(style_id) for shd in descendants(element, "shd"))
        return docx_unseen.UNKNOWN if any(map(docx_unseen.shading, shadings)) else ()

    def _lineage(self, style_id: str | None) -> list[Element]:
        """A style, and then those that it is based on."""
        chain: list[Element] = []
        element = self._elements.get(style_id or "")
        while element is not None and len(chain) < 10:
            chain.append(element)
            element = self._elements.get(value(element, "basedOn") or "")
        return chain

    def _resolve(self, style_id: str | None) -> Style:
        element = self._elements.get(style_id)
        parent = value(element, "basedOn")
        style = (self[parent] if parent else self._base).under(child(element, "pPr"), child(element, "rPr"))
        # Ids are translated, but the names of built-in styles are English in every language.
        title = (value(element, "name") or style_id or "").lower()
        found = _HEADING.fullmatch(title)
        never = title.startswith(("toc ", "caption", "subtitle", "table of", "index "))
        level = int(found[1] or 1) if found else 0 if never else style.level
        is_code = style.is_code or _CODE.fullmatch(title) is not None
        return replace(style, level=level, is_title=title == "title", is_never_heading=never, is_code=is_code)


class Numbering:
    """Counts the items of lists in document order, as Word does when it shows them."""

    def __init__(self, root: Element | None) -> None:
        self._abstract = {attribute(each, "abstractNumId"): each for each in children(root, "abstractNum")}
        self._lists = {attribute(each, "numId"): each for each in children(root, "num")}
        self._by_style = {value(each, "styleLink"): key for key, each in self._abstract.items()}
        self._levels: dict[str, tuple[str | None, dict[int, Element]]] = {}
        self._counts: dict[str | None, dict[int, int]] = {}
        self._restarts = {key: dict(_restarts(each)) for key, each in self._lists.items()}

    def label(self, style: Style, style_id: str | None) -> tuple[str, int] | None:
        """The next label, with `-` for a bullet, and its depth."""
        if style.list_id is None or style.list_id not in self._lists:
            return None
        key, levels = self._levels.get(style.list_id) or self._define(style.list_id)
        depth = style.list_depth
        if depth is None:
            depth = next((at for at, level in levels.items() if style_id and value(level, "pStyle") == style_id), 0)
        if depth not in levels:
            return "-", 0
        counts = {at: count for at, count in self._counts.get(key, {}).items() if _goes_on(levels, at, depth)}
        for at in levels:
            if at < depth:
                counts.setdefault(at, integer(value(levels[at], "start")))
        following = counts[depth] + 1 if depth in counts else integer(value(levels[depth], "start"))
        counts[depth] = self._restarts[style.list_id].pop(depth, following)
        self._counts[key] = counts
        if value(levels[depth], "numFmt") == "bullet":
            return _bullet(levels[depth]), depth
        legal = is_on(child(levels[depth], "isLgl"))

        def number(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            return counting.spell(counts.get(at, 1), "" if legal else value(levels.get(at), "numFmt") or "")

        label = re.sub(r"%([1-9])", number, (value(levels[depth], "lvlText") or "")[:100]).strip()
        return (label, depth) if label else None

    def _define(self, list_id: str) -> tuple[str | None, dict[int, Element]]:
        key = value(self._lists[list_id], "abstractNumId")
        if linked := value(self._abstract.get(key), "numStyleLink"):
            key = self._by_style.get(linked, key)
        own = (level for change in children(self._lists[list_id], "lvlOverride") for level in children(change, "lvl"))
        levels = {
            integer(attribute(level, "ilvl")): level for level in (*children(self._abstract.get(key), "lvl"), *own)
        }
        self._levels[list_id] = key, levels
        return key, levels


def _goes_on(levels: dict[int, Element], level: int, depth: int) -> bool:
    """Whether a level keeps its count past an item at this depth, as sections may through all of the articles."""
    restarting_levels = integer(value(levels.get(level), "lvlRestart"), level)
    return depth >= min(level, restarting_levels)


def _bullet(level: Element) -> str:
    """A ticked box says something that other bullets do not."""
    sign = symbols.shown(value(level, "lvlText") or "", attribute(child(level, "rPr", "rFonts"), "ascii"))
    return sign if sign in ("☐", "☑", "☒") else "-"


def _restarts(numbered: Element) -> Iterator[tuple[int, int]]:
    for change in children(numbered, "lvlOverride"):
        if (start := value(change, "startOverride")) is not None:
            yield integer(attribute(change, "ilvl")), integer(start)
