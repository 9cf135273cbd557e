"""Figures in pictures are read as they stand, or with a warning."""

import io

import pypdfium2
import pytest
from PIL import Image

from postil.ocr.tesseract import figures, program
from postil.ocr.words import Seen
from tests.support.drawing import drawn, put
from tests.support.saved import read_bytes

ROWS = [
    ["Glaze", "Jars", "Litres", "Price"],
    ["Celadon", "75", "5.5", "155"],
    ["Tenmoku", "35", "7.5", "575"],
    ["Majolica", "57", "3.5", "355"],
    ["Copper", "55", "9.5", "755"],
]


def price_list(pixels):
    """A small picture, with letters of so many pixels."""

    def draw(canvas):
        for down, row in enumerate(ROWS):
            for across, cell in enumerate(row):
                put(canvas, cell, 10 + 70 * across, 85 - 17 * down, "Times-Roman", 10)

    document = pypdfium2.PdfDocument(drawn(draw, pagesize=(280, 105)))
    image = document[0].render(scale=pixels / 10).to_pil().convert("L")
    document.close()
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


@pytest.mark.parametrize("pixels", [18, 30, 38])
def test_the_figures_of_a_clean_picture_are_right_whatever_their_size(pixels):
    text = read_bytes(price_list(pixels), "prices.png").reading.text
    assert [row for row in ROWS if f"| {' | '.join(row)} |" not in text] == []


def test_a_figure_that_no_second_reading_bears_out_is_unsure():
    smudge = Seen("48", 55, 10, 10, 50, 35, 35, 30)
    blank = Image.new("L", (60, 45), 255)
    assert figures.mend(blank, [smudge], lambda image, mode: program.run(image, "eng", mode, 200, 60)) == ["48"]
    assert smudge.text == "48"
