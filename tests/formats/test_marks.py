"""Marks without which a value would change."""

import io

import pytest
from reportlab.platypus import PageBreak, SimpleDocTemplate, Table

from postil.layout.hyphens import mend_hyphens
from postil.layout.lines import Piece, Run
from postil.text.model import Block
from tests.support import office
from tests.support.saved import lines, of_kind, read_bytes


def test_struck_text_does_not_run_into_what_stands():
    def word(document):
        paragraph = document.add_paragraph("Fee ")
        for text in ("1", "00", "80"):
            paragraph.add_run(text).font.strike = text != "80"

    def slide(deck):
        paragraph = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
        for text in ("Fee ", "100", "80"):
            run = paragraph.add_run()
            run.text = text
            run._r.get_or_add_rPr().set("strike", "sngStrike" if text == "100" else "noStrike")

    files = {
        "a.html": "<html><p>Fee <del>1<b>0</b>0</del>80</p>",
        "a.docx": office.word(word),
        "a.pptx": office.slides(slide),
    }
    for name, data in files.items():
        assert lines(read_bytes(data, name))[-1].lstrip("# ") == "Fee ~~100~~80", name


def test_symbols_fractions_and_powers_keep_their_meaning():
    def word(document):
        paragraph = document.add_paragraph("Take 5 ")
        paragraph.add_run("m").font.name = "Symbol"
        paragraph.add_run("g")

    assert lines(read_bytes(office.word(word), "a.docx")) == ["Take 5 μg"]
    math = "<math><mfrac><mn>1</mn><mn>2</mn></mfrac><mo>×</mo><msup><mn>10</mn><mn>6</mn></msup></math>"
    assert lines(read_bytes(f"<html><p>{math}</p>", "a.html")) == ["1/2×10^6"]
    svg = '<svg xmlns="http://www.w3.org/2000/svg"><text y="20">10<tspan baseline-shift="super">6</tspan></text></svg>'
    assert "10^6" in lines(read_bytes(svg, "a.svg"))


def test_numbers_in_a_right_to_left_line_stay_as_they_are():
    def line(*words):
        """From the left of the page. A word in brackets is raised."""
        pieces, left = [], 0
        for word in words:
            is_raised, text = word.startswith("("), word.strip("()")
            left += 0 if is_raised else 4
            pieces.append(
                Piece(text, left, left := left + 6 * len(text), 96 if is_raised else 100, 7 if is_raised else 12)
            )
        return Run(pieces).text

    assert line("בלבד", "0.0030", "(1)", "הוא", "המחיר") == "המחיר הוא 0.0030[^1] בלבד"
    assert line("היום", "Windows", "11", "משתמש", "אני") == "אני משתמש Windows 11 היום"


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("https://example.com/annual|report", "https://example.com/annual-report"),
        ("long|term", "long-term"),
        ("short|ened", "shortened"),
    ],
)
def test_a_hyphen_stays_in_an_address_and_a_compound(broken, mended):
    block = Block("paragraph", broken.replace("|", "\xad"))
    mend_hyphens([block])
    assert block.text == mended


def test_another_table_on_the_next_page_does_not_get_the_first_ones_header():
    file, grid = io.BytesIO(), ("GRID", (0, 0), (-1, -1), 0.5, "black")
    bold = ("FONTNAME", (0, 0), (-1, 0), "Helvetica-Bold")
    people = Table([["Name", "Age"], ["Ann", "31"], ["Bo", "45"]], [100] * 2, style=[grid, bold])
    cities = Table([["Paris", "2100000"], ["Lyon", "520000"], ["Nice", "340000"]], [225] * 2, style=[grid])
    SimpleDocTemplate(file).build([people, PageBreak(), cities])
    assert sum("Name" in each for each in of_kind(read_bytes(file.getvalue(), "a.pdf"), "table_header")) == 1
