"""Which engine reads a scan, and what either says of a script that it was not asked for."""

import io

import pytest
from PIL import Image, ImageDraw, ImageFont

from postil import ocr
from postil.errors import SetupNeeded
from postil.ocr.engines import uses_tesseract
from postil.settings import Settings
from tests.support.office import sign

WORDS = "Closed on Mondays"


def text_of(part):
    return " ".join(block.text for block in part.blocks)


@pytest.fixture
def notice():
    return Image.open(io.BytesIO(sign(WORDS)))


@pytest.mark.parametrize(
    ("languages", "expected"),
    [("eng", False), ("deu+fra", False), ("eng+chi_sim+jpn", False), ("eng+rus", True), ("vie", True), ("ell", True)],
)
def test_one_language_that_pp_ocr_lacks_calls_for_tesseract(languages, expected):
    assert uses_tesseract(Settings(ocr_languages=languages)) == expected


def test_an_english_scan_needs_no_tesseract(notice, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    part = ocr.read(notice, 1, Settings())
    assert (text_of(part), part.notices) == (WORDS, [])


@pytest.mark.parametrize("choice", [{"ocr_engine": "tesseract"}, {"ocr_languages": "eng+rus"}])
def test_a_setting_that_needs_tesseract_says_how_to_install_it(notice, monkeypatch, tmp_path, choice):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupNeeded, match="apt install tesseract-ocr"):
        ocr.read(notice, 1, Settings(**choice))


@pytest.mark.parametrize(
    ("engine", "degrees"), [("auto", 0), ("auto", 7), ("auto", 90), ("auto", 183), ("tesseract", 7)]
)
def test_a_words_box_lies_on_it_however_the_page_is_turned(engine, degrees):
    font = ImageFont.load_default(36)
    page, outline = Image.new("L", (520, 220), 255), Image.new("L", (520, 220), 0)
    draw = ImageDraw.Draw(page)
    draw.text((40, 40), "Boats moor beside the", 0, font)
    for word, left in {"old": 55, "lighthouse": 120, "today": 305}.items():
        draw.text((left, 100), word, 0, font)
    outline.paste(255, draw.textbbox((120, 100), "lighthouse", font))
    page = page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)

    words = ocr.read(page, 1, Settings(ocr_engine=engine)).words[1]
    (box,) = [word.box for word in words if word.text == "lighthouse"]
    pixels = [share * side for share, side in zip(box, page.size * 2, strict=True)]
    assert pixels == pytest.approx(outline.rotate(degrees, expand=True).getbbox(), abs=8)
