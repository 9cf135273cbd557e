"""An SVG's text and its rendering. Nothing that it refers to is fetched or read from disk."""

import base64
import binascii
import copy
import io
import re
from collections.abc import Iterator
from html.entities import html5
from urllib.parse import unquote_to_bytes

import resvg_py
from lxml import etree

from postil.errors import Unreadable
from postil.formats.images import files as image_files
from postil.settings import Settings
from postil.text import markup

_SVG = "http://www.w3.org/2000/svg"
_UNSHOWN = frozenset(["style", "script", "font", "glyph", "clipPath", "mask", "pattern"])
_UNSHOWN_HTML = frozenset(["style", "script", "template", "head"])
_HTML_BLOCKS = re.compile(r"div|p|br|hr|li|t[dhr]|h[1-6]|d[dt]|pre|blockquote|(fig)?caption|section|header|footer")
_HIDDEN = re.compile(r"display\s*:\s*none")
_ENTITY = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z_][\w.-]*);")
_POINTS = {"": 0.75, "px": 0.75, "pt": 1.0, "pc": 12.0, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72.0}
_LONG_SIDE = 2400


class Drawing:
    def __init__(self, data: bytes, settings: Settings) -> None:
        self.unread: list[str] = []
        """What was left out, for warnings."""
        parser = etree.XMLParser(
            resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True, huge_tree=True
        )
        data = _ENTITY.sub(self._without_entity, data.lstrip())
        try:
            self._root = etree.fromstring(data, parser)
        except etree.XMLSyntaxError as error:
            raise Unreadable(f"The SVG is damaged or cut short ({str(error)[:120]}). Export it again.") from None
        etree.strip_tags(self._root, etree.Entity)
        for element in list(self._root.iter("{*}image", "{*}feImage")):
            self._confine(element, settings)

    @property
    def size(self) -> tuple[int, int]:
        """In points."""
        lengths = [re.fullmatch(r"(\d*\.?\d+)(|px|pt|pc|mm|cm|in)", self._root.get(n, "")) for n in ("width", "height")]
        sides = [float(length[1]) * _POINTS[length[2]] for length in lengths if length]
        view = re.findall(r"-?\d*\.?\d+(?:e[-+]?\d)?", self._root.get("viewBox", ""))
        if len(sides) < 2:
            sides = [0.75 * float(side) for side in view[2:]] if len(view) == 4 else [600, 450]
        width, height = (round(min(max(side, 1), 1e6)) for side in sides)
        return width, height

    def texts(self) -> list[str]:
        return [text for text in map(markup.one_line, _texts(self._root)) if text]

    @property
    def has_shapes(self) -> bool:
        """Whether anything in it could be lettering."""
        return any(True for _ in self._root.iter("{*}path", "{*}image", "{*}polygon", "{*}polyline"))

    def png(self, with_text: bool, long_side: int = _LONG_SIDE) -> bytes:
        root = copy.deepcopy(self._root)
        if not with_text:
            etree.strip_elements(root, "{*}text", "{*}foreignObject", "{*}flowRoot")
        width, height = self.size
        scale = long_side / max(width, height)
        if not root.tag.startswith("{"):
            root.set("xmlns", _SVG)
        try:
            return bytes(
                resvg_py.svg_to_bytes(
                    etree.tostring(root, encoding="unicode"),
                    width=max(round(width * scale), 1),
                    height=max(round(height * scale), 1),
                    dpi=96,
                    skip_system_fonts=not with_text,
                )
            )
        except ValueError as error:
            raise Unreadable(f"The SVG could not be drawn ({str(error)[:120]}). Export it as PNG.") from None

    def _without_entity(self, found: re.Match[bytes]) -> bytes:
        name = found[1].decode()
        if characters := html5.get(f"{name};"):
            return "".join(f"&#{ord(character)};" for character in characters).encode()
        if name.startswith("ns_"):
            # Illustrator names its namespaces by entities.
            return {"ns_svg": _SVG, "ns_xlink": "http://www.w3.org/1999/xlink"}.get(name, f"urn:{name}").encode()
        self.unread.append("XML entities are never resolved, so text in them is missing. Export the SVG without them.")
        return b""

    def _confine(self, element: etree._Element, settings: Settings) -> None:
        """The renderer would open any path that a picture names, so only bitmaps within the file stay."""
        for name in [name for name in element.attrib if str(name).endswith("href")]:
            target = element.get(name, "").strip()
            del element.attrib[name]
            head, _, body = target.partition(",")
            if not head.startswith("data:"):
                self.unread.append("Linked pictures are not fetched. Embed them in the SVG.")
                continue
            try:
                data = base64.b64decode(unquote_to_bytes(body)) if head.endswith("base64") else unquote_to_bytes(body)
                image = image_files.opened(io.BytesIO(data))
            except (OSError, binascii.Error):
                self.unread.append("A picture inside the SVG is damaged or no bitmap, and was left out.")
                continue
            image_files.check_size(*image.size, settings)
            element.set(name, f"data:image/{str(image.format).lower()};base64,{base64.b64encode(data).decode()}")


def _name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2]


def _is_hidden(element: etree._Element) -> bool:
    return element.get("display") == "none" or _HIDDEN.search(element.get("style", "")) is not None


def _texts(root: etree._Element) -> Iterator[str]:
    waiting = [root]
    while waiting:
        element = waiting.pop()
        name = _name(element)
        if name in _UNSHOWN or _is_hidden(element):
            continue
        if name in ("title", "desc", "description"):
            yield "".join(map(str, element.itertext()))
        elif name in ("text", "flowRoot"):
            yield _inline(element, [None])
        elif name == "foreignObject":
            yield _html(element)
        elif name == "switch":
            # Its children are alternatives, and the later ones are fallbacks that are often cut short.
            worded = [child for child in element if "".join(map(str, child.itertext())).strip()]
            waiting += [child for child in worded if not child.get("systemLanguage")][:1] or worded[:1]
        else:
            waiting += reversed(element)


def _inline(element: etree._Element, baseline: list[str | None]) -> str:
    """An element's text, with a space wherever a new line starts. `baseline` holds the last `y` seen."""
    if _name(element) in _UNSHOWN or _is_hidden(element):
        return ""
    y = element.get("y")
    is_moved = element.get("x") is not None and (y is None or element.get("dy") is not None)
    starts_line = is_moved or (y is not None and y != baseline[0]) or _name(element) == "flowPara"
    baseline[0] = y or baseline[0]
    inner = "".join(_inline(child, baseline) + (child.tail or "") for child in element)
    text = f"{element.text or ''}{inner}"
    if re.search(r"baseline-shift: *super|^super", f"{element.get('baseline-shift', '')} {element.get('style', '')}"):
        text = markup.raised(text)
    return f"{' ' * starts_line}{text}"


def _html(element: etree._Element) -> str:
    """In a `foreignObject`, names are HTML's: a `font` holds text there, and defines a typeface in SVG."""
    name = _name(element).lower()
    if name in _UNSHOWN_HTML or _is_hidden(element):
        return ""
    if name == "svg":
        return f" {' '.join(_texts(element))} "
    text = (element.text or "") + "".join(_html(child) + (child.tail or "") for child in element)
    if name == "sup":
        return markup.raised(text)
    if name in ("s", "strike", "del"):
        return markup.struck(text)
    return f" {text} " if _HTML_BLOCKS.fullmatch(name) else text
