"""Small documents for tests of everything but the readers."""

import io

import pypdfium2
from reportlab.lib.pagesizes import letter
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfgen.canvas import Canvas

KILN = "# Kiln\n\nFire stoneware to 1260 degrees, then let the kiln cool overnight.\n"
BEES = "# Bees\n\nInspect each hive in spring, and make sure that the queen is laying eggs.\n"
TIDES = "# Tides\n\nThe harbour dries out at low water, so boats must leave two hours before the ebb.\n"


def pdf(*pages, password=None):
    """A page for each text. A line is a paragraph, `# ` starts a heading, and `Scanned(text)` has no text layer."""
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=letter, invariant=True, encrypt=password)
    for text in pages:
        if isinstance(text, Scanned):
            canvas.drawImage(ImageReader(_photograph(pdf(str.__str__(text)))), 0, 0, *letter)
        else:
            _write(canvas, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


class Scanned(str):
    pass


def _write(canvas, text):
    top = 700
    for paragraph in filter(None, text.splitlines()):
        font = ("Helvetica-Bold", 20) if paragraph.startswith("# ") else ("Helvetica", 12)
        canvas.setFont(*font)
        for line in simpleSplit(paragraph.removeprefix("# "), *font, 460):
            canvas.drawString(72, top, line)
            top -= font[1] * 1.25
        top -= 12


def _photograph(data):
    document = pypdfium2.PdfDocument(data)
    try:
        return document[0].render(scale=200 / 72).to_pil().convert("L")
    finally:
        document.close()
