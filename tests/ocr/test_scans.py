"""OCR of pages, image files and SVG."""

import io
import random

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageFilter
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from postil.errors import LimitExceeded, Unreadable, UnsupportedFormat
from tests.support.office import sign
from tests.support.samples import BEES, KILN, TIDES, Scanned, pdf
from tests.support.saved import read_bytes

WORDS = "Closed on Mondays"


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def photograph(text):
    document = pypdfium2.PdfDocument(pdf(text))
    try:
        return document[0].render(scale=2.5).to_pil().convert("L").crop((100, 100, 1500, 700))
    finally:
        document.close()


def page_of(draw):
    file = io.BytesIO()
    canvas = Canvas(file, invariant=True)
    draw(canvas)
    canvas.save()
    return file.getvalue()


@pytest.fixture
def notice():
    return Image.open(io.BytesIO(sign(WORDS)))


@pytest.mark.parametrize("degrees", [4, 90, 180, 268])
def test_a_turned_scan_is_read_in_order(degrees):
    image = photograph(KILN + TIDES).rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    assembly = read_bytes(saved(image, "PDF", resolution=180), "scan.pdf")
    assert assembly.reading.text.replace("#", "").lower().split() == (KILN + TIDES).replace("#", "").lower().split()
    assert (assembly.method, assembly.warnings) == ("ocr", [])


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_one_short_line_is_read_whichever_way_it_runs(notice, degrees):
    assert WORDS in read_bytes(saved(notice.rotate(degrees, expand=True), "PNG"), "a.png").reading.text


def test_a_garbage_text_layer_gives_way_to_what_the_page_shows():
    def draw(canvas):
        canvas.drawImage(ImageReader(photograph(KILN)), 0, 500, 560, 240)
        hidden = canvas.beginText(40, 700)
        hidden.setTextRenderMode(3)
        hidden.textLines("Fl7e st0n3w4r€ t@ l26O d€gr33s, t#3n l3t\nt#€ k!ln c00l 0v3rn!g#t ;;: ~~ qzx vvk")
        canvas.drawText(hidden)

    text = read_bytes(page_of(draw), "a.pdf").reading.text
    assert "Fire stoneware to 1260 degrees" in text and "qzx" not in text


def test_a_picture_of_text_on_a_text_page_is_read_too(notice):
    def draw(canvas):
        canvas.drawString(72, 700, "The sign on the door of the pottery now says this, and has done since May:")
        canvas.drawImage(ImageReader(notice), 72, 560, 350, 80)

    assembly = read_bytes(page_of(draw), "a.pdf")
    assert assembly.reading.text.index("since May") < assembly.reading.text.index(WORDS)
    assert assembly.method == "mixed"


def test_doubt_and_a_missing_language_are_warnings_with_their_page():
    smeared = photograph(KILN + TIDES + BEES).filter(ImageFilter.GaussianBlur(4))
    assert any("1" in each for each in read_bytes(saved(smeared, "PDF", resolution=180), "a.pdf").warnings)
    assembly = read_bytes(pdf(BEES, Scanned(KILN)), "a.pdf", ocr_languages="eng+xyz")
    (warning,) = assembly.warnings
    assert warning.startswith("Page 2") and "tesseract-ocr-xyz" in warning and "stoneware" in assembly.reading.text


def test_images_are_read_as_a_viewer_shows_them(notice):
    exif, grey = Image.Exif(), notice.convert("L")
    exif[0x0112] = 2
    clear = Image.new("RGBA", notice.size, "black")
    clear.putalpha(grey.point(lambda value: 255 - value))
    for name, data in {
        "mirrored.jpg": saved(notice.transpose(Image.Transpose.FLIP_LEFT_RIGHT), "JPEG", exif=exif),
        "cmyk.jpg": saved(notice.convert("CMYK"), "JPEG"),
        "clear.png": saved(clear, "PNG"),
        "deep.png": saved(Image.fromarray(np.asarray(grey).astype(np.uint16) * 200 + 5000), "PNG"),
    }.items():
        assert WORDS in read_bytes(data, name).reading.text, name


def test_each_frame_of_a_tiff_is_a_page():
    data = saved(photograph(BEES), "TIFF", save_all=True, append_images=[photograph(KILN)])
    reading = read_bytes(data, "fax.TIF").reading
    assert [reading.page_at(reading.text.index(word)) for word in ("queen", "stoneware")] == [1, 2]


def test_a_picture_without_text_is_found_by_its_name_and_description():
    image, exif = Image.new("RGB", (400, 300), "skyblue"), Image.Exif()
    ImageDraw.Draw(image).ellipse((120, 70, 280, 230), "gold")
    exif[0x010E] = "Sunrise over the bay"
    assembly = read_bytes(saved(image, "JPEG", exif=exif), "harbour_dawn.jpg")
    assert "Sunrise over the bay" in assembly.reading.text and "dawn" in assembly.reading.text
    assert ["`vision` extra" in each for each in assembly.warnings] == [True]


def test_an_svg_gives_its_text_and_its_outlines_and_reads_no_file(notice, tmp_path):
    (tmp_path / "private.png").write_bytes(sign("Private words here"))
    ys, xs = np.nonzero(np.asarray(notice.convert("L")) < 128)
    outlines = "".join(f"M{x} {y}h1v1h-1z" for x, y in zip(xs, ys, strict=True))
    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="700" height="500"><text y="20">Plain text</text>
        <foreignObject y="180" width="200" height="40">
        <p xmlns="http://www.w3.org/1999/xhtml">Foreign text</p></foreignObject>
        <path d="{outlines}"/><image y="300" width="700" height="160" href="{tmp_path / "private.png"}"/></svg>"""
    text = read_bytes(svg, "a.svg").reading.text
    assert all(words in text for words in ("Plain text", "Foreign text", WORDS)) and "Private" not in text


def test_too_many_pixels_are_refused(notice):
    with pytest.raises(LimitExceeded, match="POSTIL_MAX_PIXELS"):
        read_bytes(saved(notice, "PNG"), "a.png", max_pixels=100_000)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF"])
@pytest.mark.parametrize("seed", range(3))
def test_an_image_that_is_cut_short_says_so(notice, kind, seed):
    data = saved(notice, kind)
    with pytest.raises((Unreadable, UnsupportedFormat), match="again"):
        read_bytes(data[: random.Random(seed).randrange(20, len(data) - 50)], f"a.{kind}")
