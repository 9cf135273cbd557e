"""OpenDocument presentations: a page for each slide."""

import re
import uuid
from collections.abc import Iterator

import anydoc
from lxml import etree

from postil.formats import limits
from postil.formats.legacy import odp_unseen, opendocument
from postil.formats.legacy.blocks import OBJECT_LEFT_OUT, Writer
from postil.formats.legacy.opendocument import DRAW, PRESENTATION, STYLE, SVG, TEXT
from postil.formats.legacy.slides import slide_blocks
from postil.formats.office import backdrops, slide_order
from postil.formats.office.package import opened
from postil.formats.office.xml import Element
from postil.formats.reader import Reader
from postil.text import markup
from postil.text.model import Block, Notice, Original, Part, Plan

_LENGTH = re.compile(r"(-?\d{1,9}(?:\.\d+)?)(cm|mm|in|pt)")
_UNITS = {"cm": 360_000, "mm": 36_000, "in": 914_400, "pt": 12_700}
"""In the unit of PowerPoint, which `slide_order` uses."""


class OdpReader(Reader):
    def inspect(self, original: Original) -> Plan:
        with opened(original) as package:
            return Plan(sum(1 for _ in package.stream("content.xml", "page", parent="presentation")))

    def extract(self, original: Original, pages: range | None) -> Part:
        with opened(original) as package:
            content = opendocument.content_of(package)
            slides = content.findall(f"*/*/{DRAW}page")
            if package.size("styles.xml"):
                unseen = odp_unseen.Unseen(content, package.tree("styles.xml"), _place)
                for page, slide in enumerate(slides, 1):
                    if unseen.drop(slide):
                        package.warn(backdrops.LEFT_OUT, page)
            with_objects = [page for page, slide in enumerate(slides, 1) if opendocument.has_objects(package, slide)]
            template_texts = opendocument.master_texts(opendocument.common_of(package), _is_shown_on_slides)
        etree.strip_elements(content, f"{TEXT}page-number", with_tail=False)
        divider = uuid.uuid4().hex
        for slide in slides:
            _put_in_order(slide)
            slide.addprevious(_slide_that_says(divider))
        document = opendocument.parse(original, content, "odp")
        writer = Writer(document, original.settings)
        hidden_styles = _hidden_styles(content)
        blocks: list[Block] = []
        for page, (slide, sources) in enumerate(zip(slides, _divide(document, divider), strict=True), 1):
            writer.page = page
            blocks += _slide(list(slide_blocks(sources, writer)), page, slide.get(f"{DRAW}style-name") in hidden_styles)
        blocks += writer.leftovers()
        blocks += (Block("paragraph", f"On the slide master: {text}", writer.page) for text in template_texts)
        writer.part.blocks = list(limits.TextBudget(original.settings).watch(blocks))
        writer.part.notices += package.part.notices
        writer.part.notices += (Notice(OBJECT_LEFT_OUT, page) for page in with_objects)
        return writer.part


def _put_in_order(slide: Element) -> None:
    """The title, then the shapes as they are seen. The file has them as they were drawn."""
    shapes = [shape for shape in slide if shape.get(f"{PRESENTATION}class") != "title"]
    places = [None if shape.tag == f"{PRESENTATION}notes" else _place(shape) for shape in shapes]
    slide.extend([shapes[number] for number in slide_order.in_order(places)])


def _place(shape: Element) -> slide_order.Place | None:
    """A group has no place of its own, and covers those of its shapes."""
    boxes = []
    for each in shape.iter(f"{DRAW}*"):
        lengths = [_LENGTH.fullmatch(each.get(f"{SVG}{name}", "")) for name in ("x", "y", "width", "height")]
        if all(lengths):
            boxes.append(slide_order.Place(*(round(float(found[1]) * _UNITS[found[2]]) for found in lengths if found)))
    if not boxes:
        return None
    left, top = min(box.left for box in boxes), min(box.top for box in boxes)
    right, bottom = max(box.left + box.width for box in boxes), max(box.top + box.height for box in boxes)
    return slide_order.Place(left, top, right - left, bottom - top)


def _slide_that_says(text: str) -> Element:
    """anydoc runs the slides together. One of these before each shows where it begins."""
    slide = etree.Element(f"{DRAW}page")
    frame = etree.SubElement(slide, f"{DRAW}frame")
    opendocument.add_paragraph(etree.SubElement(frame, f"{DRAW}text-box"), text)
    return slide


def _divide(document: anydoc.Document, divider: str) -> list[list[anydoc.Block]]:
    slides: list[list[anydoc.Block]] = []
    for block in document.blocks:
        if block.content and block.content[0].text == divider:
            slides.append([])
        else:
            slides[-1].append(block)
    return slides


def _slide(blocks: list[Block], page: int, is_hidden: bool) -> Iterator[Block]:
    if not blocks:
        return
    if blocks[0].kind != "heading":
        blocks.insert(0, markup.heading(f"Slide {page}", 1, page))
    yield blocks[0]
    if is_hidden:
        yield Block("paragraph", "(Hidden slide)", page)
    yield from blocks[1:]


def _hidden_styles(content: Element) -> set[str | None]:
    return {
        style.get(f"{STYLE}name")
        for style in content.iter(f"{STYLE}style")
        if any(properties.get(f"{PRESENTATION}visibility") == "hidden" for properties in style)
    }


def _is_shown_on_slides(paragraph: Element) -> bool:
    """The rest of a master is prompts, such as "Click to edit the title"."""
    return not any(
        outer.get(f"{PRESENTATION}class") or outer.tag == f"{PRESENTATION}notes" for outer in paragraph.iterancestors()
    )
