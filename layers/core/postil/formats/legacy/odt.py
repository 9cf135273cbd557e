"""OpenDocument texts."""

from lxml import etree

from postil.formats.legacy import odt_forms, odt_unseen, opendocument
from postil.formats.legacy.blocks import OBJECT_LEFT_OUT, read_text
from postil.formats.legacy.opendocument import DRAW, OFFICE, TEXT
from postil.formats.office.package import opened
from postil.formats.office.xml import Element
from postil.formats.reader import Reader
from postil.text.model import Block, Notice, Original, Part


class OdtReader(Reader):
    def extract(self, original: Original, pages: range | None) -> Part:
        with opened(original) as package:
            content = opendocument.content_of(package)
            common = opendocument.common_of(package)
            for warning in odt_unseen.drop(content, common):
                package.warn(warning)
            margins = opendocument.master_texts(common, lambda paragraph: True)
            has_charts = opendocument.has_objects(package, content)
        comments = [_take_comment(annotation) for annotation in list(content.iter(f"{OFFICE}annotation"))]
        etree.strip_elements(content, f"{TEXT}tracked-changes", with_tail=False)
        odt_forms.show_controls(content)
        _frame_shapes(content)
        part = read_text(opendocument.parse(original, content, "odt"), original.settings)
        part.notices += package.part.notices
        part.blocks += (Block("paragraph", text) for text in (*comments, *margins))
        if has_charts:
            part.notices.append(Notice(OBJECT_LEFT_OUT))
        return part


def _frame_shapes(content: Element) -> None:
    """anydoc runs the text of a drawn shape into the words around it, but keeps that of a frame apart."""
    for shape in list(content.iter(f"{DRAW}custom-shape", f"{DRAW}rect", f"{DRAW}ellipse", f"{DRAW}caption")):
        texts = [child for child in shape if child.tag in (f"{TEXT}p", f"{TEXT}h", f"{TEXT}list")]
        if texts:
            shape.tag = f"{DRAW}frame"
            del shape[:]
            etree.SubElement(shape, f"{DRAW}text-box").extend(texts)


def _take_comment(annotation: Element) -> str:
    author = annotation.findtext("{*}creator") or "an unnamed author"
    return f"Comment by {author}: {opendocument.take_comment(annotation)}"
