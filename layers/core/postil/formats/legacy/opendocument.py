"""The XML of OpenDocument files. Where anydoc would misread it, it is mended before anydoc parses it."""

from collections.abc import Callable, Iterable

import anydoc
from lxml import etree

from postil.formats.legacy import parsing
from postil.formats.legacy.blocks import HIDDEN_LEFT_OUT
from postil.formats.office import symbols
from postil.formats.office.package import Package
from postil.formats.office.xml import Element
from postil.text import markup
from postil.text.model import Original

_URN = "urn:oasis:names:tc:opendocument:xmlns"
OFFICE = f"{{{_URN}:office:1.0}}"
TEXT = f"{{{_URN}:text:1.0}}"
TABLE = f"{{{_URN}:table:1.0}}"
DRAW = f"{{{_URN}:drawing:1.0}}"
STYLE = f"{{{_URN}:style:1.0}}"
PRESENTATION = f"{{{_URN}:presentation:1.0}}"
SVG = f"{{{_URN}:svg-compatible:1.0}}"
FO = f"{{{_URN}:xsl-fo-compatible:1.0}}"
LINK = "{http://www.w3.org/1999/xlink}href"


def content_of(package: Package) -> Element:
    content = package.tree("content.xml")
    mark_superscripts(content, raised_styles(content))
    drop_previews(content)
    # A phonetic guide would be run into its word, which no search would then find.
    etree.strip_elements(content, f"{TEXT}ruby-text", with_tail=False)
    trees = [package.tree("styles.xml"), content] if package.size("styles.xml") else [content]
    # The automatic styles of styles.xml belong to the headers, and may have the same names as the content's.
    styles = [style for tree in trees for style in tree.iterfind(f"{OFFICE}styles/{STYLE}style")]
    styles += content.iterfind(f"{OFFICE}automatic-styles/{STYLE}style")
    _show_symbols(content, text_property(styles, f"{STYLE}font-name"))
    if _drop_hidden(content, text_property(styles, f"{TEXT}display")):
        package.warn(HIDDEN_LEFT_OUT)
    return content


def text_property(styles: Iterable[Element], name: str) -> dict[str | None, str]:
    """Its value in each of the styles that set it, by their names."""
    values: dict[str | None, str] = {}
    for style in styles:
        for properties in style.iter(f"{STYLE}text-properties"):
            if value := properties.get(name):
                values[style.get(f"{STYLE}name")] = value
    return values


def _show_symbols(content: Element, fonts: dict[str | None, str]) -> None:
    for span in content.iter(f"{TEXT}span"):
        # Where a font is declared twice, the second one's name ends in a 1.
        font = fonts.get(span.get(f"{TEXT}style-name"), "").removesuffix("1")
        if span.text and symbols.is_symbol_font(font):
            span.text = symbols.shown(span.text, font)


def _drop_hidden(content: Element, displays: dict[str | None, str]) -> bool:
    """Returns whether any words were hidden."""
    hid_words = False
    for element in list(content.iter(f"{TEXT}span", f"{TEXT}p", f"{TEXT}h", f"{TEXT}section")):
        if "none" in (element.get(f"{TEXT}display"), displays.get(element.get(f"{TEXT}style-name"))):
            hid_words |= bool(text_of(element))
            element.text = None
            del element[:]
    return hid_words


def parse(original: Original, content: Element, kind: anydoc.Format) -> anydoc.Document:
    """Parses the file as if this were its content."""
    mended = etree.tostring(content, encoding="utf-8")
    return parsing.parse(parsing.repack(original, lambda name, data: mended if name == "content.xml" else data), kind)


def common_of(package: Package) -> Element:
    """The common styles and the page templates, which a file need not have."""
    return package.tree("styles.xml") if package.size("styles.xml") else etree.Element(f"{OFFICE}document-styles")


def master_texts(common: Element, is_wanted: Callable[[Element], bool]) -> list[str]:
    """Each different paragraph of the page templates, which hold headers and footers. anydoc reads none of them."""
    texts: list[str] = []
    for master in common.iter(f"{STYLE}master-page"):
        etree.strip_elements(master, f"{TEXT}page-number", f"{TEXT}page-count", with_tail=False)
        texts += (text_of(paragraph) for paragraph in master.iter(f"{TEXT}p") if is_wanted(paragraph))
    return [text for text in dict.fromkeys(texts) if any(map(str.isalnum, text))]


def has_objects(package: Package, within: Element) -> bool:
    """Whether it embeds a chart or another file. A formula is embedded too, but anydoc reads that."""
    for embedded in within.iter(f"{DRAW}object", f"{DRAW}object-ole"):
        path = embedded.get(LINK, "").removeprefix("./").lower() + "/content.xml"
        if not package.size(path) or b"<math" not in next(package.pieces(path))[:500]:
            return True
    return False


def take_comment(annotation: Element) -> str:
    """Empties the comment, whose date and text anydoc would run into the words around it, and returns its text."""
    text = " ".join(map(text_of, annotation.iter(f"{TEXT}p")))
    tail = annotation.tail
    annotation.clear()
    annotation.tail = tail
    return text


def text_of(paragraph: Element) -> str:
    for gap in paragraph.iter(f"{TEXT}s", f"{TEXT}tab", f"{TEXT}line-break"):
        gap.text = " "
    return markup.one_line("".join(map(str, paragraph.itertext())))


def add_paragraph(parent: Element, text: str) -> Element:
    paragraph = etree.SubElement(parent, f"{TEXT}p")
    paragraph.text = text
    return paragraph


def drop_previews(content: Element) -> None:
    """A table or chart is followed by a picture of itself, in a format that only LibreOffice reads."""
    for picture in list(content.iter(f"{DRAW}image")):
        previous, frame = picture.getprevious(), picture.getparent()
        if frame is not None and previous is not None and previous.tag in (f"{TABLE}table", f"{DRAW}object"):
            frame.remove(picture)


def raised_styles(content: Element) -> set[str | None]:
    raised = set()
    for style in content.iter(f"{STYLE}style"):
        for properties in style.iter(f"{STYLE}text-properties"):
            position = properties.get(f"{STYLE}text-position", "0")
            if not position.startswith(("0", "-", "sub")):
                raised.add(style.get(f"{STYLE}name"))
    return raised


def mark_superscripts(content: Element, raised: set[str | None]) -> None:
    for span in content.iter(f"{TEXT}span"):
        if span.text and span.get(f"{TEXT}style-name") in raised:
            span.text = markup.raised(span.text)
