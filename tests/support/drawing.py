"""PDFs drawn line by line, for tests of the layout."""

import io

from reportlab.lib.utils import simpleSplit
from reportlab.pdfgen.canvas import Canvas

from tests.support.saved import read_bytes

STORY = (
    "The kiln is packed in the evening and fired through the night while the potter sleeps beside it. By morning the "
    "cones have bent and the damper is closed, so that the chamber cools slowly for two days. Nobody opens the door "
    "before the third morning, because a draught would crack the large jars that stand nearest to it."
)


def drawn(*pages, **options):
    """Each page is a function of the canvas."""
    file = io.BytesIO()
    canvas = Canvas(file, invariant=True, **options)
    for draw in pages:
        canvas.setFont("Helvetica", 11)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def read(data):
    return read_bytes(data, "file.pdf")


def write(canvas, rows, x=72, y=700):
    for number, row in enumerate(rows):
        canvas.drawString(x, y - 14 * number, row)


def put(canvas, text, x, y, font="Helvetica", size=11):
    canvas.saveState()
    canvas.setFont(font, size)
    canvas.drawString(x, y, text)
    canvas.restoreState()


def flow(canvas, text=STORY, x=72, y=700, width=440, size=11):
    """Writes a paragraph, and returns the height at which the next one may begin."""
    for row in simpleSplit(text, "Helvetica", size, width):
        put(canvas, row, x, y, size=size)
        y -= 1.27 * size
    return y - size
