"""The headings of PDFs that have no bookmarks."""

import pytest

from postil.text.structure.lookup import Structure
from tests.support.drawing import STORY, drawn, flow, put, read
from tests.support.saved import headings

BOLD = "Helvetica-Bold"
WARES = ["Mug", "Bowl", "Jug", "Vase"]
TOPICS = ["Wedging the clay", "Throwing on the wheel", "Trimming the foot", "Packing the kiln"]


def section(title, font=BOLD, size=11, colour="black", header=None):
    def draw(canvas):
        if header:
            put(canvas, header, 440, 774, BOLD)
        canvas.setFillColor(colour)
        put(canvas, title, 72, 760 if header else 700, font, size)
        canvas.setFillColor("black")
        flow(canvas, y=flow(canvas, y=675, size=size), size=size)

    return draw


def titles(*pages):
    return [title for _, title in headings(read(drawn(*pages)))]


def test_a_numbered_series_is_found_in_the_type_of_the_text_and_nests_by_its_label():
    names = ["Item 1. The Workshop.", "Item 1A. Risks of Fire.", "Item 2. Premises.", "Item 3. Accounts."]
    notes = ["NOTE 1. Stock of Clay.", "NOTE 2. Loans.", "NOTE 3. Wages."]
    found = headings(read(drawn(*(section(name, "Helvetica") for name in names + notes))))
    assert found == [(1, name) for name in names] + [(2, name) for name in notes]


def test_a_report_in_small_type_keeps_its_headings_beside_a_longer_exhibit_in_large_type():
    report, exhibit = ([f"{part} on {letter * 3}" for letter in "abcdefghijkl"] for part in ("Report", "Exhibits"))
    pages = [section(title, size=8) for title in report[:8]] + [section(title) for title in exhibit]
    assert titles(*pages) == report[:8] + exhibit


@pytest.mark.parametrize("by", ["numbers", "links"])
def test_a_contents_page_names_headings_that_look_like_text(by):
    def contents(canvas):
        for number, topic in enumerate(TOPICS, 1):
            y = 700 - 30 * number
            put(canvas, topic, 72, y)
            if by == "numbers":
                put(canvas, str(number), 480, y)
            else:
                canvas.linkAbsolute("", topic, (72, y - 2, 160, y + 10))

    def page(topic):
        return lambda canvas: (canvas.bookmarkPage(topic), section(topic, "Helvetica")(canvas))

    assert titles(contents, *map(page, TOPICS)) == TOPICS
    assert titles(*map(page, TOPICS)) == []


@pytest.mark.parametrize(("font", "colour"), [("Helvetica-Oblique", "black"), ("Helvetica", "teal")])
def test_italics_or_a_colour_alone_make_a_heading(font, colour):
    assert titles(*(section(topic, font, colour=colour) for topic in TOPICS)) == TOPICS


def test_a_running_header_and_an_address_are_no_headings():
    def notices(canvas):
        y = flow(canvas, STORY)
        put(canvas, "14 Kiln Road", 72, y)
        flow(canvas, y=y - 25)

    names = ["1. GOODS", "2. PRICE", "3. DELIVERY"]
    assert titles(*(section(name, header="PRIVATE") for name in names), notices) == names


def test_a_title_above_a_table_is_a_heading_on_a_page_without_prose():
    def prices(canvas):
        put(canvas, "Prices at the door", 72, 720, size=18)
        for number, row in enumerate([("Piece", "Small", "Large"), *((name, "4.50", "7.25") for name in WARES)]):
            for x, cell in zip((72, 220, 320), row, strict=True):
                put(canvas, cell, x, 685 - 16 * number)

    assert titles(prices) == ["Prices at the door"]


def test_a_slide_has_its_wrapped_title_as_a_heading_and_not_the_line_above_it():
    def slide(canvas):
        put(canvas, "Results of the year", 40, 740, size=13)
        put(canvas, "Losses in the large kiln fell by a third once its wood was", 40, 705, size=16)
        put(canvas, "kept dry", 40, 678, size=16)
        flow(canvas, y=640, x=40, width=550)

    assert titles(slide) == ["Losses in the large kiln fell by a third once its wood was kept dry"]


def test_a_chapters_label_keeps_its_line_and_is_one_section_with_its_title():
    def draw(canvas):
        put(canvas, "Chapter 3", 72, 760, BOLD, 16)
        put(canvas, "Packing the kiln", 72, 715, BOLD, 22)
        flow(canvas, y=flow(canvas, y=675))

    assembly = read(drawn(draw))
    assert headings(assembly) == [(1, "Chapter 3"), (1, "Packing the kiln")]
    assert [each.title for each in Structure(assembly.reading).sections] == ["Chapter 3 Packing the kiln"]


def test_a_bold_line_with_a_colon_heads_the_list_below_it():
    def draw(canvas):
        y = flow(canvas)
        put(canvas, "Things to bring:", 72, y, BOLD)
        for number, ware in enumerate(WARES, 1):
            put(canvas, f"{number}. {ware}", 72, y - 20 * number)

    assert titles(draw) == ["Things to bring:"]


def test_a_title_is_parted_from_the_small_print_on_its_line():
    def draw(canvas):
        put(canvas, "Price List", 72, 720, size=20)
        put(canvas, "Valid until spring", 430, 720, size=9)
        flow(canvas, y=flow(canvas, y=675))

    assert titles(draw) == ["Price List"]


def test_a_title_does_not_go_on_from_a_line_in_the_corner():
    def draw(canvas):
        put(canvas, "Exhibit 4.14", 450, 720, BOLD)
        put(canvas, "FIRING AGREEMENT", 230, 707, BOLD)
        flow(canvas, y=flow(canvas, y=690))

    assert titles(draw)[-1] == "FIRING AGREEMENT"


def test_a_pages_number_under_a_short_text_follows_it():
    def draw(canvas):
        put(canvas, "7", 300, flow(canvas, y=flow(canvas)))

    assert read(drawn(draw)).reading.text.split()[-1] == "7"
