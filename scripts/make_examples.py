"""Draws the PDFs in examples/. The organisations in them are made up."""

import io
from pathlib import Path

import pypdfium2
from PIL import Image, ImageFilter
from reportlab.lib import colors
from reportlab.lib.pagesizes import letter
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, PageBreak, Paragraph, SimpleDocTemplate, Spacer, Table

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
INK = colors.HexColor("#17324d")
BODY = ParagraphStyle("body", fontName="Helvetica", fontSize=10.5, leading=15, spaceAfter=8)
TITLE = ParagraphStyle("title", BODY, fontName="Helvetica-Bold", fontSize=22, leading=28, textColor=INK)
HEADING = ParagraphStyle("heading", TITLE, fontSize=14, leading=18, spaceBefore=14)
CELL = ParagraphStyle("cell", BODY, fontSize=10, leading=13, spaceAfter=0)
HEAD_CELL = ParagraphStyle("head", CELL, fontName="Helvetica-Bold")
FOOTNOTE = ParagraphStyle("footnote", BODY, fontSize=8, leading=11, spaceAfter=3)
TYPED = ParagraphStyle("typed", BODY, fontName="Times-Roman", fontSize=13, leading=19, spaceAfter=12)
TYPED_TITLE = ParagraphStyle("typed title", TYPED, fontName="Times-Bold", fontSize=22, leading=30)


def table(widths: list[int], *rows: str) -> Table:
    cells = [[Paragraph(cell, CELL if n else HEAD_CELL) for cell in row.split(" | ")] for n, row in enumerate(rows)]
    style = [
        ("GRID", (0, 0), (-1, -1), 0.5, colors.HexColor("#9aa8b5")),
        ("BACKGROUND", (0, 0), (-1, 0), colors.HexColor("#e6edf3")),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("TOPPADDING", (0, 0), (-1, -1), 5),
        ("BOTTOMPADDING", (0, 0), (-1, -1), 5),
    ]
    return Table(cells, widths, style=style, spaceAfter=6)


def footnotes(first: int, *texts: str) -> list[Flowable]:
    return [Spacer(0, 40), *(Paragraph(f"<super>{n}</super> {text}", FOOTNOTE) for n, text in enumerate(texts, first))]


def running_footer(canvas: Canvas, _: SimpleDocTemplate) -> None:
    canvas.setFont("Helvetica", 8)
    canvas.drawString(78, 40, "Larkspur Exchange, a made-up market")
    canvas.drawRightString(534, 40, f"Page {canvas.getPageNumber()}")


def fee_schedule() -> None:
    story = [
        Paragraph("Larkspur Exchange Fee Schedule", TITLE),
        Paragraph("In force from 1 March 2027. Amounts are in US dollars, and rebates are shown in brackets.", BODY),
        Paragraph("1. Transaction fees", HEADING),
        Paragraph("Each execution carries a fee code, which sets the amount that is charged for each share.", BODY),
        table(
            [70, 286, 100],
            "Fee code | Description | Fee per share",
            "RA | Removes liquidity, shares priced at $1.00 or more | $0.0030<super>1</super>",
            "AD | Adds displayed liquidity | ($0.0020)<super>2</super>",
            "AH | Adds hidden liquidity | ($0.0008)",
            "MP | Executes at the midpoint | $0.0010",
            "RT | Routed to another market | $0.0032<super>3</super>",
            "OC | Trades in the opening or closing auction | $0.0006",
        ),
        Paragraph("2. Volume tiers", HEADING),
        Paragraph("A member that reaches a tier earns its rebate, in place of that of fee code AD, all month.", BODY),
        table(
            [70, 286, 100],
            "Tier | Average daily volume added | Rebate per share",
            "Tier 1 | At least 2 million shares | ($0.0024)",
            "Tier 2 | At least 8 million shares | ($0.0027)",
            "Tier 3 | At least 20 million shares | ($0.0031)",
        ),
        *footnotes(
            1,
            "For shares priced below $1.00, the fee is 0.25% of the value of the trade.",
            "No rebate is paid on an order that rests for less than one millisecond.",
            "Charges of the other market are passed on at cost, in addition to this fee.",
        ),
        PageBreak(),
        Paragraph("3. Connectivity and market data", HEADING),
        table(
            [356, 100],
            "Service | Monthly fee",
            "Order entry port | $550<super>4</super>",
            "Drop copy port | $300",
            "10 Gb physical connection | $6,500",
            "Depth of book feed, internal use | $1,500<super>5</super>",
        ),
        Paragraph("4. Definitions", HEADING),
        Paragraph(
            "Average daily volume is the number of shares that a member executes in a month, divided by the number "
            "of trading days. Days on which the market closes early are left out.",
            BODY,
        ),
        Paragraph("An order adds liquidity if it rests on the book before it executes, and removes it if not.", BODY),
        Paragraph("5. Billing and disputes", HEADING),
        Paragraph(
            "Invoices are issued on the fifth business day of each month and are due within 30 days. A member that "
            "disputes a charge must say so in writing within 60 days of the invoice; after that the charge is final.",
            BODY,
        ),
        *footnotes(
            4,
            "A new member's first two ports are free for six months.",
            "Universities that use the feed only for research pay nothing.",
        ),
    ]
    document = SimpleDocTemplate(str(EXAMPLES / "fee-schedule.pdf"), pagesize=letter, topMargin=56, invariant=True)
    document.build(story, onFirstPage=running_footer, onLaterPages=running_footer)


def scanned_notice() -> None:
    paragraphs = [
        "The north quay will be closed for dredging from 4 to 29 October. Boats that are moored there must move to "
        "the fishing basin by noon on 3 October, or they will be towed at the owner's expense.",
        "While the dredger is at work, the speed limit in the entrance channel is three knots. Pass on the side "
        "that shows two black diamonds by day, or two green lights by night.",
        "Diesel is sold at the south pontoon between eight and four. Call the harbour office on channel 12 before "
        "you come alongside.",
    ]
    file = io.BytesIO()
    story = [Paragraph("Notice to Harbour Users", TYPED_TITLE), *(Paragraph(text, TYPED) for text in paragraphs)]
    SimpleDocTemplate(file, pagesize=letter).build(story)
    page = pypdfium2.PdfDocument(file.getvalue())[0].render(scale=200 / 72).to_pil().convert("L")
    page = page.rotate(0.8, Image.Resampling.BICUBIC, fillcolor=255).filter(ImageFilter.GaussianBlur(0.6))
    page.point(lambda grey: 30 + grey * 0.84).save(EXAMPLES / "harbour-notice-scan.pdf", resolution=200, quality=45)


def hosting_agreement() -> None:
    clauses = {
        "1. Services": "The Provider shall run the Customer's ordering system, and keep it available for 99.9% of "
        "each month.",
        "2. Charges": "The Customer shall pay USD 8,000 a month, within 30 days of each invoice.",
        "3. Term": "The Services begin on July 1, 2026 and continue until June 30, 2029. Either party may end them "
        "sooner if the other is in serious breach and has not put that right within 45 days of notice.",
        "4. Data": "The Customer's data remain its own. The Provider shall hand them back when the Services end.",
        "5. Limitation of liability": "Neither party is liable for lost profits. The Provider's aggregate liability "
        "is limited to one million dollars ($1,000,000).",
        "6. Governing law": "The laws of the State of New York govern this Agreement.",
    }
    parties = 'Between Notional Cloud Corp. (the "Provider") and Placeholder Robotics Inc. (the "Customer").'
    story = [Paragraph("Hosting Agreement", TITLE), Paragraph(f"{parties} Both companies are made up.", BODY)]
    for heading, text in clauses.items():
        if heading.startswith("5."):
            story.append(PageBreak())
        story += [Paragraph(heading, HEADING), Paragraph(text, BODY)]
    SimpleDocTemplate(str(EXAMPLES / "contracts/cloud-hosting.pdf"), pagesize=letter, invariant=True).build(story)


if __name__ == "__main__":
    hosting_agreement()
    fee_schedule()
    scanned_notice()
