"""DrawingML, which all three formats share: shapes, groups, tables, charts, SmartArt and pictures."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, reduce
from itertools import groupby

from postil.formats import table_layout
from postil.formats.images import pictures
from postil.formats.office import charts, counting, equations, symbols, xml
from postil.formats.office.package import Package
from postil.formats.office.xml import Element, child, children, descendants, integer, name, reference
from postil.text import links, markup
from postil.text.model import Block

_BULLETED_PLACEHOLDERS = (None, "body", "obj")
_AUTO_NUMBERS = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}


class Drawings:
    """Reads the drawings of one part."""

    def __init__(
        self,
        package: Package,
        source: str,
        page: int | None,
        read_text_box: Callable[[Element], list[Block]] = lambda box: [],
    ) -> None:
        self._package = package
        self._source = source
        self._page = page
        self._read_text_box = read_text_box

    @cached_property
    def _addresses(self) -> dict[str, str]:
        return self._package.addresses(self._source)

    def read(self, element: Element) -> list[Block]:
        blocks: list[Block] = []
        with self._package.sparing("A shape, chart or picture", self._page):
            blocks += self._read(element)
        return blocks

    def _read(self, element: Element) -> Iterator[Block]:
        match name(element):
            case "sp" | "grpSp" | "pic" | "graphicFrame" | "cxnSp" if is_hidden(element):
                if next(descendants(element, "t", "blip", "chart", "relIds"), None) is not None:
                    self._package.warn("Hidden shapes were left out.", self._page)
            case "AlternateContent" if len(element):
                yield from self.read(xml.alternative(element))
            case "txbxContent":
                yield from self._read_text_box(element)
            case "txBody":
                yield from paragraphs(element, self._page, _is_bulleted(element), self._addresses)
            case "tbl":
                yield from self._table(element)
            case "chart" if reference(element):
                yield from self._chart(self._package.target(self._source, reference(element)))
            case "relIds":
                yield from self._diagram(self._package.target(self._source, reference(element, "dm")))
            case "blip" | "imagedata":
                yield from self._picture(element)
            case "textpath" if element.get("string"):
                yield Block("paragraph", element.get("string", ""), self._page)
            case "extLst" | "buBlip":
                pass
            case kind:
                if kind in ("oleObj", "OLEObject"):
                    warn_of_object(self._package, self._page)
                elif kind in ("videoFile", "audioFile", "contentPart"):
                    self._package.warn("Video, sound and handwriting are not read.", self._page)
                for inner in element:
                    yield from self.read(inner)

    def _table(self, table: Element) -> list[Block]:
        rows = [
            [
                table_layout.Content(
                    paragraphs(child(cell, "txBody"), self._page, addresses=self._addresses),
                    integer(cell.get("gridSpan"), 1),
                    integer(cell.get("rowSpan"), 1),
                )
                for cell in children(row, "tc")
                if not (xml.is_true(cell.get("hMerge")) or xml.is_true(cell.get("vMerge")))
            ]
            for row in children(table, "tr")
        ]
        return table_layout.lay_out(rows, self._page)

    def _chart(self, path: str) -> Iterator[Block]:
        blocks = charts.blocks_of(self._package.tree(path), self._page)
        if not any(block.kind == "table_row" for block in blocks):
            self._package.warn("A chart holds no copy of its data, so only its titles were read.", self._page)
        yield from blocks
        for shapes in self._package.related(path, "chartUserShapes"):
            for body in descendants(self._package.tree(shapes), "txBody"):
                yield from paragraphs(body, self._page)

    def _diagram(self, path: str) -> Iterator[Block]:
        """SmartArt, as a nested list."""
        model = self._package.tree(path)
        texts = {point.get("modelId"): text_of(child(point, "t")) for point in descendants(model, "pt")}
        below: dict[str | None, list[str | None]] = {}
        for link in sorted(descendants(model, "cxn"), key=lambda link: integer(link.get("srcOrd"))):
            if link.get("type", "parOf") == "parOf":
                below.setdefault(link.get("srcId"), []).append(link.get("destId"))
        inner = {point for points in below.values() for point in points}
        waiting = [(point, 0) for point in sorted(texts, key=inner.__contains__)[::-1]]
        while waiting:
            point, depth = waiting.pop()
            if (text := texts.pop(point, None)) is not None:
                if text:
                    yield markup.list_item(text, depth, page=self._page)
                waiting += ((each, depth + bool(text)) for each in reversed(below.get(point, [])))

    def _picture(self, element: Element) -> Iterator[Block]:
        link_id = reference(element, "embed") or reference(element) or reference(element, "link")
        if not link_id:
            return
        alt = _alt_text(element)
        link = self._package.links(self._source).get(link_id)
        if link and link.path is None:
            self._package.warn("A picture is linked, not stored in the file, and was not fetched.", self._page)
            yield from markup.absent_picture(alt, self._page)
            return
        path = self._package.target(self._source, link_id)
        stored = sum(map(len, self._package.part.pictures.values()))
        if stored + self._package.size(path) > self._package.settings.max_file_bytes:
            self._package.warn("Some pictures were not read: together they pass POSTIL_MAX_FILE_BYTES.", self._page)
            yield from markup.absent_picture(alt, self._page)
            return
        data = b"".join(self._package.pieces(path))
        for block in pictures.embed(self._package.part, data, alt, self._page, self._package.settings):
            yield replace(block, page=self._page)


def warn_of_object(package: Package, page: int | None) -> None:
    package.warn("An embedded object, such as another file, was not read. Add that file by itself.", page)


def is_hidden(shape: Element) -> bool:
    return xml.is_true(xml.attribute(child(shape, "*", "cNvPr"), "hidden"))


def paragraphs(
    body: Element | None, page: int | None, bulleted: bool = False, addresses: Mapping[str, str] | None = None
) -> list[Block]:
    blocks = []
    counts: dict[int, int] = {}
    for paragraph in children(body, "p"):
        if not (text := _linked_line(paragraph, addresses or {}).strip()):
            continue
        style = child(paragraph, "pPr")
        depth = integer(xml.attribute(style, "lvl"))
        numbered = child(style, "buAutoNum")
        counts = {level: count for level, count in counts.items() if level < depth + (numbered is not None)}
        if numbered is not None:
            counts[depth] = counts.get(depth, integer(numbered.get("startAt"), 1) - 1) + 1
            label = counting.spell(counts[depth], _AUTO_NUMBERS.get(numbered.get("type", "")[:7], "decimal"))
            blocks.append(markup.list_item(text, depth, f"{label}.", page))
        elif child(style, "buNone") is None and (bulleted or child(style, "buChar") is not None):
            blocks.append(markup.list_item(text, depth, page=page))
        else:
            blocks.append(Block("paragraph", text, page))
    return blocks


def text_of(body: Element | None) -> str:
    return markup.one_line(" ".join(map(_line, children(body, "p"))))


def placeholder(shape: Element | None) -> Element | None:
    return child(shape, "nvSpPr", "nvPr", "ph")


def _linked_line(paragraph: Element, addresses: Mapping[str, str]) -> str:
    def target(run: Element) -> str | None:
        return addresses.get(reference(child(run, "rPr", "hlinkClick")) or "")

    if not addresses:
        return _line(paragraph)
    stretches = groupby(paragraph, target)
    return "".join(links.linked(reduce(markup.joined, map(_line, runs)), address) for address, runs in stretches)


def _run(run: Element) -> str:
    look = child(run, "rPr")
    text = (run.findtext("{*}t") or "").replace("_x000B_", "\n")
    # The font for symbols applies only to characters that are stored as such.
    signs = xml.attribute(child(look, "sym"), "typeface")
    if signs and not text.isascii():
        text = "".join(symbols.shown(char, signs) if char >= "\uf000" else char for char in text)
    text = symbols.shown(text, xml.attribute(child(look, "latin"), "typeface"))
    if xml.attribute(look, "strike") in ("sngStrike", "dblStrike"):
        return markup.struck(text)
    return markup.raised(text) if integer(xml.attribute(look, "baseline")) > 0 else text


def _line(element: Element) -> str:
    match name(element):
        case "r" | "fld":
            return _run(element)
        case "br":
            return "\n"
        case "oMath" | "oMathPara":
            return equations.linear(element)
        case "AlternateContent" if len(element):
            return _line(xml.alternative(element))
    return reduce(markup.joined, map(_line, element), "")


def _is_bulleted(body: Element) -> bool:
    holder = placeholder(body.getparent())
    return holder is not None and holder.get("type") in _BULLETED_PLACEHOLDERS and len(body.findall("{*}p")) > 1


def _alt_text(picture: Element) -> str:
    for holder in picture.iterancestors():
        if name(holder) in ("p", "spTree", "grpSp"):
            break
        for owner in (holder, child(holder, "docPr"), child(holder, "nvPicPr", "cNvPr")):
            texts = [xml.attribute(owner, key) for key in ("title", "descr", "alt")]
            if any(texts):
                return markup.one_line(" ".join(dict.fromkeys(filter(None, texts))))
    return ""
