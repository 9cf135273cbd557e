"""A table reads the same however it is ruled, and what only lines up like one is none."""

import io

import pytest
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph, SimpleDocTemplate, Spacer, Table

from tests.layout.test_pdf_tables import tables
from tests.support.drawing import drawn, read

PLAIN = ParagraphStyle("plain", fontName="Helvetica", fontSize=10, leading=12)
BOLD = ParagraphStyle("bold", PLAIN, fontName="Helvetica-Bold")
PROSE = "The kilns were fired through the winter, and each firing was entered in the workshop's book. " * 3
RULINGS = {
    "grid": [("GRID", (0, 0), (-1, -1), 0.5, "black")],
    "rows": [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
    "between rows": [("LINEBELOW", (0, 0), (-1, -2), 0.5, "black")],
    "header": [
        ("LINEABOVE", (0, 0), (-1, 1), 0.5, "black"),
        ("LINEBELOW", (0, -1), (-1, -1), 0.5, "black"),
    ],
    "none": [],
}
CONTENTS = {
    "paragraphs": (
        [110, 170, 170],
        [
            ["Glaze", "How it is made", "What can go wrong"],
            [
                "Wood Ash Green",
                "Sieved ash is washed three times and mixed with an equal weight of clay",
                "It runs off the pot and sticks to the shelf if the kiln is too hot",
            ],
            [
                "Salt",
                "Thrown into the fire at the height of the firing, so that it settles as a vapour on every pot",
                "The vapour eats the bricks of the kiln, which must then be built again",
            ],
            [
                "Tin White of the Low Countries and Spain",
                "Oxide of tin is ground into a clear glaze until it turns white",
                "It chips at the rim, and shows the red body of the pot below it",
            ],
        ],
    ),
    "wrapped labels": (
        [150, 70, 70],
        [
            ["Cost", "Spring", "Autumn"],
            ["Clay", "1,204", "310"],
            ["Wood bought from the Eastern Forest Company", "96", "4,020"],
            ["Glazes", "15", "62"],
            ["Wages of throwers, turners and packers", "7,310", "6,995"],
        ],
    ),
    "steps": (
        [50, 200],
        [["Step", "Task"], ["1", "Wedge the clay"], ["2", "Throw the pot"], ["3", "Trim it"], ["4", "Fire it"]],
    ),
    "ticks": (
        [110, 70, 70],
        [["Clay", "Thrown", "Cast"], ["Ball", "x", ""], ["China", "x", "x"], ["Fire", "", "x"], ["Red", "x", ""]],
    ),
    "even steps": (
        [70, 70, 70],
        [
            ["Heat", "Hours", "Cords"],
            ["1,300", "9", "4"],
            ["1,200", "7", "3.5"],
            ["1,100", "6", "2"],
            ["1,000", "2", "1"],
        ],
    ),
}


def between_paragraphs(rows, widths, style):
    cells = [[Paragraph(cell, PLAIN if number else BOLD) for cell in row] for number, row in enumerate(rows)]
    gap, file = Spacer(1, 24), io.BytesIO()
    story = [Paragraph(PROSE, PLAIN), gap, Table(cells, widths, style=style), gap, Paragraph(PROSE, PLAIN)]
    SimpleDocTemplate(file).build(story)
    return file.getvalue()


@pytest.mark.parametrize("align", ["TOP", "MIDDLE"])
@pytest.mark.parametrize("ruling", RULINGS)
@pytest.mark.parametrize("content", CONTENTS)
def test_a_table_has_the_same_cells_in_each_style(content, ruling, align):
    widths, rows = CONTENTS[content]
    style = [*RULINGS[ruling], ("VALIGN", (0, 0), (-1, -1), align)]
    assert tables(between_paragraphs(rows, widths, style)) == [rows]


@pytest.mark.parametrize("ruling", ["grid", "header"])
def test_a_form_with_blank_cells_is_a_table(ruling):
    rows = [["Firing", "Began", "Ended", "Lost"], ["First", "", "", ""], ["Second", "", "", ""]]
    assert tables(between_paragraphs(rows, [90] * 4, RULINGS[ruling])) == [rows]


def test_a_header_without_walls_is_parted_like_the_rows_below_it():
    rows = [["Glaze", "Colour", "Fault"], ["Ash", "Green", "Runs"], ["Salt", "Brown", "Pits"]]
    style = [("BOX", (0, 0), (-1, -1), 0.5, "black"), ("GRID", (0, 1), (-1, -1), 0.5, "black")]
    assert tables(between_paragraphs(rows, [90] * 3, style)) == [rows]


def test_the_items_of_two_lists_in_neighbouring_cells_are_not_paired():
    rows = [["Clays", "Tools"], ["Ball<br/>China<br/>Fire<br/>Red<br/>Marl", "Wire<br/>Rib<br/>Sponge"]]
    found = tables(between_paragraphs(rows, [150, 150], [*RULINGS["grid"], ("VALIGN", (0, 0), (-1, -1), "TOP")]))
    assert found == [[rows[0], ["Ball China Fire Red Marl", "Wire Rib Sponge"]]]


def written(words, font="Helvetica"):
    def draw(canvas):
        canvas.setFont(font, 10)
        for x, y, text in words:
            canvas.drawString(x, y, text)

    return drawn(draw)


def test_a_running_header_is_no_part_of_the_table_below_it():
    rows = [["Jar", "Water", "Ash"], ["A", "24 ml", "0 g"], ["B", "12 ml", "12 g"], ["C", "4 ml", "18 g"]]
    words = [(72, 760, "Eastfield Pottery"), (480, 760, "Handbook")]
    words += [(72 + 70 * x, 735 - 14 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]
    assert tables(written(words)) == [rows]


def clauses():
    for number, label in enumerate(["(i.)", "(ii.)", "3.5 (a)", "(iv.)"]):
        yield 72, 700 - 30 * number, label
        yield 130, 700 - 30 * number, "The Potter shall keep the recipe of each glaze secret, and shall show it to"
        yield 130, 688 - 30 * number, "nobody but the Buyer."


def fractions():
    for number in range(2):
        y = 700 - 34 * number
        yield from [(150, y, "q(h) ="), (220, y + 7, "f(x + h) + f(x)"), (245, y - 7, "h"), (330, y, "h = 1,")]


def bar_chart():
    for number in range(6):
        yield 72, 700 - 20 * number, str(100 - 20 * number)
        yield 400, 700 - 20 * number, f"{50 - 10 * number}%"
    yield from [(130, 671, "71"), (200, 640, "38"), (270, 688, "88"), (340, 620, "19")]


def justified():
    lines = ["stoneware, porcelain, terracotta", "were fired through", "most winter evenings"]
    for number, line in enumerate(lines):
        for column, word in enumerate(line.split()):
            yield 72 + 75 * column, 700 - 13 * number, word


@pytest.mark.parametrize("words", [clauses, fractions, bar_chart, justified])
def test_what_only_lines_up_stays_text_and_loses_no_word(words):
    text = read(written(list(words()))).reading.text
    assert "|" not in text
    assert all(part in text for _, _, part in words())
