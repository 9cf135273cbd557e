"""Each text in corpus/ is typeset in several designs, and must be read back exactly. A new file there is a new case."""

import io
from dataclasses import dataclass
from pathlib import Path

import pytest
from reportlab.lib.enums import TA_CENTER, TA_JUSTIFY, TA_LEFT
from reportlab.lib.pagesizes import A4, A6
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph, Table

from tests.support.drawing import read

TEXTS = sorted(Path(__file__).with_name("corpus").glob("*.md"))
MARGIN, GUTTER = 48, 24


@dataclass(frozen=True)
class Design:
    font: str
    size: float
    headings: list[tuple[str, float]]
    """The font and the size of each level."""
    page: tuple[float, float] = A4
    columns: int = 1
    alignment: int = TA_LEFT
    title_alignment: int = TA_LEFT
    is_ruled: bool = False
    running_header: str = ""


SANS = [("Helvetica-Bold", 20), ("Helvetica-Bold", 14), ("Helvetica-Bold", 11)]
SERIF = [("Times-Bold", 15), ("Times-Bold", 12), ("Times-BoldItalic", 10)]
LIGHT = [("Helvetica", 24), ("Helvetica", 17), ("Helvetica", 13)]
DESIGNS = {
    "office": Design("Helvetica", 11, SANS, is_ruled=True),
    "journal": Design("Times-Roman", 10, SERIF, page=(595, 420), columns=2, alignment=TA_JUSTIFY),
    "brochure": Design("Times-Roman", 10.5, LIGHT, title_alignment=TA_CENTER),
    "booklet": Design("Times-Roman", 10, SERIF, page=(340, A6[1]), running_header="Papers of the Harbour Pottery"),
}


def typeset(markdown: str, design: Design) -> bytes:
    width, height = design.page
    column = (width - 2 * MARGIN + GUTTER) / design.columns
    frames = [Frame(MARGIN + n * column, MARGIN, column - GUTTER, height - 2 * MARGIN) for n in range(design.columns)]

    def furnish(canvas, document):
        if design.running_header:
            canvas.setFont(design.font, 8)
            canvas.drawString(MARGIN, height - 24, design.running_header)
            canvas.drawCentredString(width / 2, 20, str(document.page))

    file = io.BytesIO()
    template = PageTemplate(frames=frames, onPage=furnish)
    story = [each for block in markdown.strip().split("\n\n") for each in flowables(block, design)]
    BaseDocTemplate(file, pagesize=design.page, pageTemplates=[template], invariant=True).build(story)
    return file.getvalue()


def flowables(block: str, design: Design) -> list[Paragraph | Table]:
    if block.startswith("#"):
        marks, title = block.split(" ", 1)
        font, size = design.headings[len(marks) - 1]
        alignment = design.title_alignment if marks == "#" else TA_LEFT
        return [Paragraph(title, style(font, size, alignment, spaceBefore=1.2 * size, keepWithNext=True))]
    if block.startswith("|"):
        return [table(block, design)]
    body = style(design.font, design.size, design.alignment)
    return [Paragraph(line.replace("- ", "– ", line.startswith("- ")), body) for line in block.split("\n")]


def style(font: str, size: float, alignment: int, **more) -> ParagraphStyle:
    return ParagraphStyle(
        "", fontName=font, fontSize=size, leading=1.2 * size, spaceAfter=7, alignment=alignment, **more
    )


def table(block: str, design: Design) -> Table:
    header, _, *rows = (line.strip("| ").split(" | ") for line in block.split("\n"))
    commands = [("FONT", (0, 0), (-1, -1), design.font, design.size), ("ALIGN", (1, 0), (-1, -1), "RIGHT")]
    if design.is_ruled:
        commands.append(("GRID", (0, 0), (-1, -1), 0.5, "black"))
    return Table([header, *rows], colWidths=52, style=commands, spaceAfter=12, splitByRow=False)


def without_page_breaks(reading) -> str:
    """A paragraph that a page's end broke is two blocks, with the furniture between them."""
    text, last = "", None
    for span in reading.spans:
        if span.kind == "furniture":
            continue
        if last and last.page == span.page:
            text += reading.text[last.end : span.start]
        elif last and last.kind == span.kind == "list_item":
            text += "\n"
        elif last:
            text += " " if reading.of(span)[0].islower() else "\n\n"
        text, last = text + reading.of(span), span
    return text


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("path", TEXTS, ids=lambda path: path.stem)
def test_a_typeset_text_is_read_back_exactly(path, design):
    expected = path.read_text("utf-8")
    assembly = read(typeset(expected, DESIGNS[design]))
    assert without_page_breaks(assembly.reading) == expected.strip()
    assert assembly.warnings == []
