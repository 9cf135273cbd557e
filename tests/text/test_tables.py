from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.application.viewing.excerpts import Excerpt
from postil.catalog import contents
from postil.formats.assembly import lay_out, lay_out_with_tables
from postil.formats.plain.markdown import blocks_of
from postil.text import markup
from postil.text.assembled import Assembly
from postil.text.cells import Cell, Row
from postil.text.model import Block
from postil.text.table_context import header_above
from postil.text.tables import tables_in_markdown
from tests.support import drawing, office
from tests.support.saved import read_bytes

SALES = "| | 2023 | 2024 |\n| --- | --- | --- |\n| Clay | 12 | 14 |"
TEXTS = st.text("ab |\n\t\x01é", max_size=6)


def table_in(markdown):
    return lay_out_with_tables(blocks_of(markdown))[1][-1]


@given(st.lists(st.lists(TEXTS, min_size=2, max_size=3), min_size=2, max_size=4))
def test_each_cell_knows_its_range_of_the_text(rows):
    reading, tables = lay_out_with_tables(markup.table([["One", "Two"], *rows]))
    cells = [cell for row in [*tables[0].header, *tables[0].rows()] for cell in row.cells()]
    written = [cell.text.replace("|", "\\|").replace("\n", " ") for cell in cells]
    assert [reading.text[cell.start : cell.end] for cell in cells] == written


@pytest.mark.parametrize("line", ["| a | b\\|c |", "|a|b\\|c|", "a   |   b\\|c", "  | a  |b\\|c"])
def test_a_markdown_row_has_its_cells_however_it_is_spaced(line):
    cells = Row.in_markdown(line).cells()
    assert [(cell.text, line[cell.start : cell.end]) for cell in cells] == [("a", "a"), ("b|c", "b\\|c")]


def test_a_reading_that_was_stored_without_cells_gets_them_from_its_markdown():
    reading, tables = lay_out_with_tables(markup.table([["Port", "Fee"], ["Oslo | Ost", "1"], ["", "2"]]))
    assert tables_in_markdown(reading) == tables


def test_a_long_table_comes_in_slices():
    (table,) = lay_out_with_tables(markup.table([["Number", "Word"], *([str(n)] for n in range(12_000))]))[1]
    numbers = [row.shown()[0] for row in table.rows()]
    assert len(table.slices) == 3 and numbers == [str(n) for n in range(12_000)]


def test_stored_tables_come_back_whole():
    blocks = [
        *markup.table([["Number", "Word"], *([str(n), "a"] for n in range(6000))]),
        *blocks_of("|a|b|\n|-|-|\n|1|2|"),
    ]
    blocks.append(markup.table_row(Row.of([Cell("1", "1.4", "0", columns=2), Cell("x", is_repeat=True)])))
    reading, tables = lay_out_with_tables(blocks)
    stored = dict(contents.pack_reading(Assembly(reading, [], "text", tables=tables), []))
    assert contents._unpack_tables(stored["tables.json.gz"]) == tables


def test_a_cell_of_a_page_keeps_its_span_and_its_lines():
    rows = "<tr><th>Item<th>Fee<tr><td>Rope<td rowspan=2><p>450<p>600<tr><td>Tar"
    (table,) = read_bytes(f"<table>{rows}</table>", "a.html").tables
    fees = [row.cells()[1] for row in table.rows()]
    assert [(fee.text, fee.rows, fee.is_repeat) for fee in fees] == [("450\n600", 2, False), ("450\n600", 1, True)]


def test_a_merged_cell_of_a_ruled_table_is_its_own_only_once():
    def draw(canvas):
        for x in (72, 200, 330):
            canvas.line(x, 700, x, 620)
        for y, right in [(700, 330), (680, 330), (660, 200), (640, 330), (620, 330)]:
            canvas.line(72, y, right, y)
        for y, row in [(686, ["Item", "Freight"]), (666, ["Rope", "40"]), (646, ["Tar"]), (626, ["Oar", "27"])]:
            for x, text in zip((80, 210), row, strict=False):
                drawing.put(canvas, text, x, y)

    (table,) = drawing.read(drawing.drawn(draw)).tables
    freights = [row.cells()[1] for row in table.rows()]
    assert [(cell.text, cell.is_repeat) for cell in freights] == [("40", False), ("40", True), ("27", False)]


def test_an_attached_workbook_keeps_its_values():
    message = EmailMessage()
    message["From"], message["Subject"] = "kiln@example.com", "Prices"
    message.set_content("Attached.")
    workbook = office.sheet([["Item", "Price"], ["Rope", 1.234]])
    message.add_attachment(workbook, "application", "octet-stream", filename="a.xlsx")
    (row,) = read_bytes(bytes(message), "a.eml").tables[-1].rows()
    assert row.cells()[1].value == "1.234"


@pytest.mark.parametrize(("text", "mark"), [("Ware;Kilo\nTon;1,250\n", ","), ("Ware,Kilo\nTon,1.250\n", None)])
def test_semicolons_suggest_a_decimal_comma(text, mark):
    assert read_bytes(text, "a.csv").tables[0].decimal_mark == mark


@pytest.mark.parametrize(
    ("above", "scale"),
    [
        ("# Income\n\n(In millions, except per share data)\n\n(Unaudited)", "In millions, except per share data"),
        ("Sales rose. They were as follows (dollars in thousands):", "dollars in thousands"),
        ("Sales rose. Amounts are in thousands of euros.", "Amounts are in thousands of euros"),
        ("# Umsatz in Mio. EUR", "Umsatz in Mio. EUR"),
        ("$ in millions (unaudited)", "$ in millions"),
        ("Sales, £m", "Sales, £m"),
        ("Our clay is in millions of homes.", None),
        ("Sales rose by $5 million, or €3m.", None),
        (f"(in millions)\n\n{SALES}\n\n# Staff", None),
    ],
)
def test_a_table_has_the_scale_that_stands_above_it(above, scale):
    assert table_in(f"{above}\n\n{SALES}").scale == scale


@pytest.mark.parametrize(
    ("names", "scale"),
    [
        ("(Millions) | North | South", "Millions"),
        ("Item | 2023 (in millions) | 2024", "in millions"),
        ("Item | Staff | Sales ($m)", "$m, only where a column's name says so"),
    ],
)
def test_a_scale_in_the_header_may_hold_for_only_one_column(names, scale):
    assert table_in(f"| {names} |\n| - | - | - |\n| Clay | 1 | 2 |").scale == scale


def test_a_row_has_the_year_that_only_its_caption_gives():
    header = "| Item | North |\n| --- | --- |"
    reading = lay_out(blocks_of(f"## Sales in 2024\n\nIn thousands\n\n{header}\n| Clay | 12 |"))
    assert header_above(reading, len(reading.text) - 1) == f"Sales in 2024\n(In thousands)\n{header}"


def test_a_row_on_a_later_page_has_the_header_and_the_scale_of_its_table():
    rows = [["Item", "2024"], ["Clay", "12"]]
    blocks = [Block("paragraph", "(in millions)", 1), *markup.table(rows, 1), Block("furniture", "1", 1)]
    reading = lay_out([*blocks, *markup.table(rows, 2)])
    assert header_above(reading, len(reading.text) - 1) == "(in millions)\n| Item | 2024 |\n| --- | --- |"


def test_a_paragraph_below_a_table_has_no_header():
    reading = lay_out(blocks_of(f"{SALES}\n\nThat is all."))
    assert header_above(reading, len(reading.text) - 1) is None


def test_the_viewer_shows_every_row_of_a_header():
    header = markup.table_header([Row.of_texts(["", "Sales"]), Row.of_texts(["Item", "2024"])])
    reading = lay_out([header, markup.table_row(Row.of_texts(["Clay", "12"]))])
    html = Excerpt(reading, (0, 0), "").html(0, len(reading.text))
    assert "<th></th><th>Sales</th></tr><tr><th>Item</th><th>2024</th></tr></thead>" in html
