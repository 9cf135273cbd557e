"""PowerPoint presentations: a page for each slide."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from postil.formats import limits
from postil.formats.office import backdrops, drawings, slide_order, xml
from postil.formats.office.package import Damaged, Package, opened
from postil.formats.office.pptx_unseen import Unseen
from postil.formats.office.slide_order import Place
from postil.formats.office.xml import Element, child, descendants, integer
from postil.formats.reader import Reader
from postil.text import markup
from postil.text.model import Block, Original, Part, Plan

_MAIN = "ppt/presentation.xml"
_FURNITURE = ("ftr", "hdr", "dt", "sldNum")
_MAX_TITLE_CHARS = 120


class PptxReader(Reader):
    def inspect(self, original: Original) -> Plan:
        with opened(original) as package:
            return Plan(len(_slide_links(package)), pages_per_part=50)

    def extract(self, original: Original, pages: range | None) -> Part:
        budget = limits.TextBudget(original.settings)
        with opened(original) as package:
            links = _slide_links(package)
            templates, unseen = _Templates(package), Unseen(package)
            for page in pages or range(1, len(links) + 1):
                with package.sparing("The slide", page):
                    path = package.target(package.main(_MAIN), links[page - 1])
                    package.part.blocks += budget.watch(_slide(package, path, page, templates, unseen))
            return package.part


def _slide_links(package: Package) -> list[str | None]:
    return [
        xml.reference(slide) for slide in xml.children(child(package.tree(package.main(_MAIN)), "sldIdLst"), "sldId")
    ]


class _Templates:
    """A placeholder that was never moved has its place in the slide's layout, or else in that one's master."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._shapes: dict[str, list[Element]] = {}

    def place_of(self, shape: Element, slide: str) -> Place | None:
        place, source = slide_order.place_of(shape), slide
        for kind, key, usual in (("slideLayout", "idx", "0"), ("slideMaster", "type", "body")):
            holder, paths = _holder(shape), self._package.related(source, kind)
            if place or holder is None or not paths:
                break
            source = paths[0]
            for other in self._placeholders(source):
                if (xml.attribute(_holder(other), key) or usual) == holder.get(key, usual):
                    shape, place = other, slide_order.place_of(other)
                    break
        return place

    def _placeholders(self, path: str) -> list[Element]:
        if path not in self._shapes:
            self._shapes[path] = []
            # Without its layout a slide loses only its order.
            with suppress(Damaged):
                shapes = descendants(self._package.tree(path), "sp")
                self._shapes[path] = [shape for shape in shapes if _holder(shape) is not None]
        return self._shapes[path]


def _holder(shape: Element) -> Element | None:
    return child(shape, "*", "nvPr", "ph")


def _slide(package: Package, path: str, page: int, templates: _Templates, unseen: Unseen) -> Iterator[Block]:
    """The title, then the shapes in the order in which they are seen, then notes and comments."""
    slide = package.tree(path)
    if unseen.drop(slide, path, lambda shape: templates.place_of(shape, path)):
        package.warn(backdrops.LEFT_OUT, page)
    reader = drawings.Drawings(package, path, page)
    shapes = child(slide, "cSld", "spTree")
    title_shape = _title_shape(shapes)
    title = drawings.text_of(child(title_shape, "txBody"))
    if title_shape is not None:
        title_shape.clear()
    furniture: list[Block] = []

    def read_group(group: Element) -> list[Block]:
        contents: list[list[Block]] = []
        places: list[Place | None] = []
        for shape in group:
            is_group = xml.name(shape) == "grpSp" and not drawings.is_hidden(shape)
            blocks = read_group(shape) if is_group else reader.read(shape)
            if _role(shape) in _FURNITURE:
                furniture.extend(replace(block, kind="furniture") for block in blocks)
            elif blocks:
                contents.append(blocks)
                places.append(templates.place_of(shape, path))
        return [block for at in slide_order.in_order(places) for block in contents[at]]

    body = [block for background in xml.children(child(slide, "cSld"), "bg") for block in reader.read(background)]
    if shapes is not None:
        body += read_group(shapes)
    body += _remarks(package, path, page)
    if title or body:
        yield markup.heading(title or f"Slide {page}", 1, page)
        if slide.get("show") in ("0", "false"):
            yield Block("paragraph", "(Hidden slide)", page)
    yield from (*body, *furniture)


def _role(shape: Element) -> str | None:
    return xml.attribute(drawings.placeholder(shape), "type")


def _title_shape(shapes: Element | None) -> Element | None:
    """The title's placeholder; failing that, a short text at the top, in the slide's largest type."""
    written = [shape for shape in descendants(shapes, "sp") if drawings.text_of(child(shape, "txBody"))]
    written = [shape for shape in written if not drawings.is_hidden(shape) or _role(shape) in ("title", "ctrTitle")]
    for shape in written:
        if _role(shape) in ("title", "ctrTitle"):
            return shape
    written = [shape for shape in written if _role(shape) not in _FURNITURE and shape.getparent() is shapes]
    if not written:
        return None
    best = min(written, key=lambda shape: (-_type_size(shape), _top(shape)))
    lines = drawings.paragraphs(child(best, "txBody"), None)
    text = drawings.text_of(child(best, "txBody"))
    is_short = len(lines) <= 2 and len(text) <= _MAX_TITLE_CHARS and any(map(str.isalpha, text))
    return best if is_short and all(line.kind == "paragraph" for line in lines) else None


def _type_size(shape: Element) -> int:
    return max((integer(style.get("sz"), 1800) for style in descendants(shape, "rPr")), default=1800)


def _top(shape: Element) -> int:
    return integer(xml.attribute(child(shape, "spPr", "xfrm", "off"), "y"))


def _remarks(package: Package, slide: str, page: int) -> Iterator[Block]:
    for path in package.related(slide, "notesSlide"):
        with package.sparing("The speaker's note", page):
            shapes = (shape for shape in descendants(package.tree(path), "sp") if _role(shape) not in _FURNITURE)
            notes = [block for shape in shapes for block in drawings.paragraphs(child(shape, "txBody"), page)]
            if notes:
                yield from (Block("paragraph", "Notes:", page), *notes)
    for path in package.related(slide, "comments"):
        with package.sparing("A comment", page):
            for comment in descendants(package.tree(path), "text", "txBody"):
                if text := drawings.text_of(comment) or (comment.text or "").strip():
                    yield Block("paragraph", f"Comment: {text}", page)
