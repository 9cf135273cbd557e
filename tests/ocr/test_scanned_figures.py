"""Figures in pictures are read as they stand, or with a warning."""

import io

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from postil import ocr
from postil.ocr.ppocr.separators import mend_separators
from postil.ocr.tesseract import figures
from postil.ocr.words import Seen
from postil.settings import Settings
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


@pytest.mark.parametrize(("engine", "pixels"), [("auto", 14), ("auto", 30), ("tesseract", 18), ("tesseract", 38)])
def test_the_figures_of_a_clean_picture_are_right_whatever_their_size(engine, pixels):
    assembly = read_bytes(price_list(pixels), "prices.png", ocr_engine=engine)
    assert [row for row in ROWS if f"| {' | '.join(row)} |" not in assembly.reading.text] == []
    assert assembly.warnings == []


def test_the_figures_of_a_rough_scan_keep_their_points():
    image = Image.open(io.BytesIO(price_list(24))).rotate(2, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    blurred = np.asarray(image.filter(ImageFilter.GaussianBlur(1)))
    grainy = blurred * 0.85 + np.random.default_rng(0).normal(15, 10, blurred.shape)
    file = io.BytesIO()
    Image.fromarray(grainy.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=40)
    text = read_bytes(file.getvalue(), "prices.jpg").reading.text
    assert [row for row in ROWS if f"| {' | '.join(row)} |" not in text] == []


@pytest.mark.parametrize(("first", "expected"), [("45", "4.5"), ("45,", "4.5,"), ("4.5;", "4.5;")])
def test_a_second_reading_restores_a_decimal_point_and_leaves_a_stop(first, expected):
    image = Image.new("L", (120, 60), 255)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(30)
    draw.text((30, 40), "4.5", 0, font, anchor="ls")
    figure = Seen(first, 70, *draw.textbbox((30, 40), "4.5", font, anchor="ls"), base=40, size=28)
    assert figures.mend(np.asarray(image), [figure]) == []
    assert figure.text == expected


def test_a_figure_that_no_second_reading_bears_out_is_unsure():
    smudge = Seen("48", 55, 10, 10, 50, 35, 35, 30)
    assert figures.mend(np.full((45, 60), 255, np.uint8), [smudge]) == ["48"]
    assert smudge.text == "48"


@pytest.mark.parametrize(
    ("column", "read", "confidence", "expected"),
    [
        (["1,200", "33,900", "(7,450)"], "42.300", 70, "42,300"),
        (["1.200", "33.900", "7.450"], "42,300", 70, "42.300"),
        (["1,200", "33,900", "7,450"], "42.300", 99, "42.300"),
        (["1,200", "33,900", "7,450"], "0.125", 70, "0.125"),
        (["1,200", "33,900", "7,450", "3.142"], "42.300", 70, "42.300"),
        (["1,200", "33,900"], "42.300", 70, "42.300"),
    ],
)
def test_an_unsure_comma_or_point_follows_its_column(column, read, confidence, expected):
    def word(text, left, confidence=99):
        return Seen(text, confidence, left, 0, left + 80, 30, 24, 30)

    figure = word(read, 0, confidence)
    next_column = [word("5,000", 200) for _ in range(20)]
    mend_separators([figure, *(word(text, 10) for text in column), *next_column])
    assert figure.text == expected


def read_with_a_point(grey):
    image = Image.new("L", (220, 60), 255)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(30)
    draw.text((120, 40), "Rate 14", 0, font, anchor="rs")
    draw.rectangle((121, 37, 123, 39), grey)
    draw.text((124, 40), "5", 0, font, anchor="ls")
    return ocr.read(image, 1, Settings(), dpi=200)


def test_a_figure_whose_point_has_half_faded_is_named_in_a_warning():
    seen, unseen = 0, 255
    assert [read_with_a_point(grey).blocks[0].text for grey in (seen, unseen)] == ["Rate 14.5", "Rate 145"]
    # Halving finds the darkest point that is missed.
    while unseen - seen > 4:
        grey = (seen + unseen) // 2
        if "14.5" in read_with_a_point(grey).blocks[0].text:
            seen = grey
        else:
            unseen = grey
    (notice,) = read_with_a_point(unseen).notices
    assert "unsure of some figures (145)" in notice.message


def test_no_lone_digit_or_dash_of_a_large_table_is_lost():
    cells = [["1" if (down + across) % 5 == 0 else "–" for across in range(14)] for down in range(16)]

    def draw(canvas):
        for down, row in enumerate(cells):
            put(canvas, "Warehouse", 10, 310 - 19 * down, "Helvetica", 10)
            for across, cell in enumerate(row):
                put(canvas, cell, 100 + 30 * across, 310 - 19 * down, "Helvetica", 10)

    document = pypdfium2.PdfDocument(drawn(draw, pagesize=(530, 330)))
    image = document[0].render(scale=ocr.DPI / 72).to_pil()
    document.close()
    words = ocr.read(image, 1, Settings(), ocr.DPI).words[1]
    read = ["–" if word.text in ("-", "—") else word.text for word in words]
    assert sorted(read) == sorted(cell for row in cells for cell in ["Warehouse", *row])
