"""PDFs with a text layer."""

import io
import random
import re
from pathlib import Path

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.platypus import SimpleDocTemplate, Table

from postil.errors import Encrypted, Unreadable, UnsupportedFormat
from postil.text.chunking import split
from tests.support.drawing import drawn, put, read, write
from tests.support.samples import BEES, KILN, TIDES, pdf
from tests.support.saved import headings, lines, of_kind

PROSE = "the kiln is packed in the evening and fired through the night while the potter sleeps beside it and "


@pytest.mark.parametrize("row_by_row", [False, True])
def test_columns_are_read_one_after_the_other(row_by_row):
    texts = [f"{start} {PROSE * 4}{end}." for start, end in (("Alpha", "omega"), ("Beta", "zeta"))]
    placed = [
        (number, 60 + 250 * side, row)
        for side, text in enumerate(texts)
        for number, row in enumerate(simpleSplit(text, "Helvetica", 11, 225))
    ]

    def draw(canvas):
        for number, x, row in sorted(placed) if row_by_row else placed:
            canvas.drawString(x, 700 - 14 * number, row)

    assert lines(read(drawn(draw))) == texts


def test_a_word_that_a_line_broke_is_mended_and_a_true_hyphen_is_kept():
    rows = [
        "A well-known potter fires all of her stone-",
        "ware in one kiln, which is also the well-",
        "known firing of stoneware.",
    ]
    assert lines(read(drawn(lambda canvas: write(canvas, rows)))) == [
        "A well-known potter fires all of her stoneware in one kiln, which is also the well-known firing of stoneware."
    ]


def test_a_fee_stands_apart_from_its_footnotes_mark():
    assembly = read((Path(__file__).parents[3] / "examples/fee-schedule.pdf").read_bytes())
    assert "| RA | Removes liquidity, shares priced at $1.00 or more | $0.0030[^1] |" in of_kind(assembly, "table_row")
    assert [note[:5] for note in of_kind(assembly, "footnote")] == [f"[^{number}]:" for number in range(1, 6)]
    assert headings(assembly)[:2] == [(1, "Larkspur Exchange Fee Schedule"), (2, "1. Transaction fees")]


@pytest.mark.parametrize("ruled", [True, False])
def test_a_tables_header_goes_with_its_rows_onto_the_next_page(ruled):
    file, rows = io.BytesIO(), [[f"Part {number}", f"{number * 7}", f"${number}.50"] for number in range(70)]
    style = [("FONTNAME", (0, 0), (-1, 0), "Helvetica-Bold"), *[("GRID", (0, 0), (-1, -1), 0.5, "black")] * ruled]
    SimpleDocTemplate(file).build([Table([["Item", "Count", "Price"], *rows], [120] * 3, style=style)])
    assembly = read(file.getvalue())
    assert of_kind(assembly, "table_row") == [f"| {' | '.join(row)} |" for row in rows]
    last = split(assembly.reading, lambda text: len(text.split()), 200)[-1]
    assert (last.page, last.text(assembly.reading).partition("\n")[0]) == (2, "| Item | Count | Price |")


def test_running_headers_and_footers_stay_in_the_text_and_out_of_chunks():
    def page(number):
        def draw(canvas):
            write(canvas, ["Potters' Guild Handbook"], y=810)
            write(canvas, [f"Chapter on {['clay', 'glaze', 'kilns', 'sales'][number]}, with all that it needs."])
            write(canvas, [f"Page {number + 1} of 4"], y=30)

        return draw

    reading = read(drawn(*map(page, range(4)))).reading
    assert reading.text.count("Guild Handbook") == 4
    assert [chunk.text(reading)[:10] for chunk in split(reading, len, 500)] == ["Chapter on"] * 4


def test_bookmarks_give_headings_that_type_size_does_not():
    def draw(canvas):
        for level, (title, y) in enumerate([("Firing", 700), ("Cooling down", 600)]):
            write(canvas, [title, "", "Some words follow under this title, in the same type."], y=y)
            canvas.bookmarkHorizontalAbsolute(title, y + 12)
            canvas.addOutlineEntry(title, title, level)

    assert headings(read(drawn(draw))) == [(1, "Firing"), (2, "Cooling down")]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotated_page_reads_as_it_would_upright(degrees):
    document, file = pypdfium2.PdfDocument(pdf(KILN)), io.BytesIO()
    document[0].set_rotation(degrees)
    document.save(file)
    document.close()
    assembly = read(file.getvalue())
    assert (assembly.reading.text, assembly.method) == (KILN.strip(), "text")


def test_a_forms_values_are_read():
    def draw(canvas):
        write(canvas, ["Name of the vessel:"])
        canvas.acroForm.textfield(name="vessel", value="Kittiwake", x=200, y=695, width=150, height=18)

    assert re.search(r"Name of the vessel:\s+Kittiwake", read(drawn(draw)).reading.text)


def test_japanese_lines_join_without_a_space():
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))
    rows = ["窯は一晩かけてゆっくりと冷まし、翌朝になってから", "扉を開けて作品を取り出します。"]

    def draw(canvas):
        canvas.setFont("HeiseiMin-W3", 11)
        write(canvas, rows)

    assert lines(read(drawn(draw))) == ["".join(rows)]


def test_only_a_password_that_is_needed_to_open_the_file_stops_it():
    assert "stoneware" in read(pdf(KILN, password=StandardEncryption("", "owner", canCopy=0))).reading.text
    with pytest.raises(Encrypted, match="Remove the password"):
        read(pdf(KILN, password="secret"))


@pytest.mark.parametrize("seed", range(4))
def test_chunks_cover_every_word_on_its_own_page(seed):
    chance, numbers = random.Random(seed), iter(range(10**6))

    def paragraph():
        words = " ".join(f"word{next(numbers)}" for _ in range(chance.choice([3, 20, 90])))
        return f"# {words}" if words.count(" ") == 2 else f"{words}."

    pages = ["\n".join(paragraph() for _ in range(chance.randint(1, 3))) + "\nThe end." for _ in range(3)]
    reading = read(pdf(*pages)).reading
    chunks = split(reading, lambda text: len(text.split()), 40)
    found = [
        (chunk.page, word) for chunk in chunks for word in re.findall(r"word\d+", reading.text[chunk.start : chunk.end])
    ]
    assert found == [(number, word) for number, page in enumerate(pages, 1) for word in re.findall(r"word\d+", page)]


@pytest.mark.parametrize("damage", ["cut", "overwritten"])
@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_pdf_is_whole_or_says_what_is_wrong(seed, damage):
    chance, data = random.Random(seed), pdf(BEES, KILN, TIDES)
    at = chance.randrange(10, len(data))
    try:
        assembly = read(data[:at] if damage == "cut" else data[:at] + chance.randbytes(12) + data[at + 12 :])
    except (Unreadable, UnsupportedFormat) as error:
        assert "again" in error.message
    else:
        assert assembly.warnings or all(word in assembly.reading.text for word in ("eggs", "overnight", "ebb"))


def test_bullets_that_are_coded_as_japanese_do_not_turn_the_short_words_of_a_page():
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))
    rows = [f"Lot {number} is a jar that I threw." for number in range(9)]

    def draw(canvas):
        write(canvas, rows)
        canvas.setFont("HeiseiMin-W3", 11)
        write(canvas, ["エ"] * len(rows), x=50)

    text = read(drawn(draw)).reading.text
    assert [row for row in rows if row not in text] == []


def test_a_page_that_is_corrupt_from_its_middle_on_is_warned_of(monkeypatch):
    monkeypatch.setattr("reportlab.rl_config.useA85", False)
    sound = drawn(lambda canvas: write(canvas, [f"Lot {number**3} was fired." for number in range(45)]))
    middle = (sound.index(b"stream") + sound.index(b"endstream")) // 2
    assert read(sound).warnings == []
    assembly = read(sound[:middle] + bytes(20) + sound[middle + 20 :])
    assert f"Lot {44**3} " not in assembly.reading.text
    assert "content is corrupt" in assembly.text_warnings[0]


def test_text_that_a_page_hides_is_warned_of_but_is_not_missing():
    def draw(canvas):
        write(canvas, [KILN[:60]])
        canvas.setFillColor("white")
        write(canvas, ["Pay the bearer."], y=500)

    assembly = read(drawn(draw))
    assert (len(assembly.warnings), assembly.text_warnings) == (1, [])


def test_a_picture_stands_before_the_whole_of_its_caption():
    def draw(canvas):
        canvas.drawInlineImage(Image.new("L", (200, 100), "grey"), 200, 600)
        put(canvas, "Figure 7.", 72, 580, "Helvetica-Bold")
        put(canvas, "The heat of the chamber in each hour of the night.", 72, 566)

    picture, *caption = lines(read(drawn(draw)))
    assert picture.startswith("![]")
    assert " ".join(caption) == "Figure 7. The heat of the chamber in each hour of the night."
