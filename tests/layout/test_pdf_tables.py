"""Tables in PDFs: each figure under its own header."""

import base64
import io

import pytest
from reportlab.platypus import PageBreak, SimpleDocTemplate, Spacer, Table

from postil.formats.pdf import picture
from postil.layout.tables import misreading
from tests.support.drawing import drawn, put, read
from tests.support.saved import of_kind

GRID = ("GRID", (0, 0), (-1, -1), 0.5, "black")
CLAYS = [["Stoneware", "1,204", "310", "88"], ["Porcelain", "96", "4,020", "7"], ["Raku", "15", "62", "930"]]


def tables(data):
    found = []
    for block in read(data).reading.text.split("\n\n"):
        if block.startswith("|"):
            rows = [row for row in block.split("\n") if "---" not in row]
            found.append([[cell.strip() for cell in row.split("|")[1:-1]] for row in rows])
    return found


def figures(canvas, rows, rights, y, x=72):
    """Labels at the left, and the other cells set to the right."""
    for number, (label, *cells) in enumerate(rows):
        canvas.drawString(x, y - 15 * number, label)
        for cell, right in zip(cells, rights, strict=True):
            canvas.drawRightString(right, y - 15 * number, cell)


def built(*flowables):
    file = io.BytesIO()
    SimpleDocTemplate(file).build(list(flowables))
    return file.getvalue()


def test_headers_centred_over_wide_cells_name_the_figures_at_their_right():
    def draw(canvas):
        for name, middle in (("Made", 250), ("Sold", 370), ("Lost", 490)):
            canvas.drawCentredString(middle, 715, name)
        figures(canvas, CLAYS, (305, 425, 545), 700)

    assert tables(drawn(draw)) == [[["", "Made", "Sold", "Lost"], *CLAYS]]


@pytest.mark.parametrize("look", ["centred", "underlined", "right"])
def test_a_group_header_reaches_each_of_its_columns(look):
    rows = [[*row, *row[:0:-1]] for row in CLAYS]

    def draw(canvas):
        for name, left in (("Spring", 165), ("Autumn", 345)):
            if look == "right":
                canvas.drawRightString(left + 155, 735, name)
            else:
                canvas.drawCentredString(left + 80, 730, name)
            if look != "centred":
                canvas.line(left if look == "underlined" else 165, 727, left + 155, 727)
        figures(canvas, [["Clay", *["Made", "Sold", "Lost"] * 2], *rows], range(200, 501, 60), 715)

    names = [f"{group} {name}" for group in ("Spring", "Autumn") for name in ("Made", "Sold", "Lost")]
    assert tables(drawn(draw)) == [[["Clay", *names], *rows]]


def test_a_header_centred_over_three_years_reaches_each_of_them():
    def draw(canvas):
        canvas.drawCentredString(348, 728, "Year to March")
        figures(canvas, [["Clay", "2031", "2030", "2029"], *CLAYS], (260, 360, 460), 715)

    assert tables(drawn(draw))[0][0] == ["Clay", *(f"Year to March {year}" for year in (2031, 2030, 2029))]


def test_a_year_far_above_bold_names_stays_in_the_header():
    def draw(canvas):
        canvas.drawString(72, 742, "In dozens")
        canvas.drawCentredString(350, 742, "2031")
        canvas.line(220, 739, 460, 739)
        canvas.setFont("Helvetica-Bold", 11)
        figures(canvas, [["", "Made", "Sold", "Lost"]], (260, 360, 460), 715)
        canvas.setFont("Helvetica", 11)
        figures(canvas, CLAYS, (260, 360, 460), 700)

    assert tables(drawn(draw)) == [[["In dozens", "2031 Made", "2031 Sold", "2031 Lost"], *CLAYS]]


def test_a_unit_above_the_last_column_holds_for_the_whole_table():
    def draw(canvas):
        canvas.drawRightString(460, 728, "(in dozens)")
        figures(canvas, [["Clay", "Made", "Sold", "Lost"], *CLAYS], (260, 360, 460), 715)

    assert tables(drawn(draw))[0][0] == ["(in dozens) Clay", "Made", "Sold", "Lost"]


def test_the_upper_line_of_a_wrapped_header_stays_in_its_column():
    def draw(canvas):
        canvas.drawRightString(360, 727, "Jars and bowls")
        figures(canvas, [["Clay", "Made", "returned", "Lost"], *CLAYS], (260, 360, 460), 715)

    assert tables(drawn(draw))[0][0] == ["Clay", "Made", "Jars and bowls returned", "Lost"]


def test_stacked_tables_keep_their_own_headers():
    def draw(canvas):
        for year, y in (("2031", 730), ("2030", 652)):
            canvas.drawCentredString(350, y, f"Year {year}")
            canvas.line(220, y - 3, 460, y - 3)
            figures(canvas, [["", "Made", "Sold", "Lost"], *CLAYS], (260, 360, 460), y - 15)

    assert tables(drawn(draw)) == [
        [["", *(f"Year {year} {name}" for name in ("Made", "Sold", "Lost"))], *CLAYS] for year in (2031, 2030)
    ]


def test_stacked_tables_of_two_columns_are_parted_where_their_header_recurs():
    past = [["Clay", "Tons used"], ["Ball", "12"], ["Fire", "40"]]
    planned = [["Clay", "Tons used"], ["Ball", "15"], ["China", "7"]]
    rows = [*past, ["We plan as follows:", ""], *planned]
    assert tables(drawn(lambda canvas: figures(canvas, rows, [460], 700))) == [past, planned]


def test_the_end_of_a_wrapped_date_is_part_of_the_header():
    def draw(canvas):
        canvas.drawRightString(460, 712, "Lost by March")
        figures(canvas, [["Clay", "Made", "Sold", "31, 2031"], *CLAYS], (260, 360, 460), 700)

    assert tables(drawn(draw)) == [[["Clay", "Made", "Sold", "Lost by March 31, 2031"], *CLAYS]]


def test_a_groups_name_stays_apart_from_the_first_item_close_below_it():
    rows = [["Clay", "Made", "Sold", "Lost"], *CLAYS, ["Earthenware of all kinds", "5", "6", "7"]]

    def draw(canvas):
        figures(canvas, rows, (260, 360, 460), 700)
        canvas.drawString(72, 625, "Other")
        figures(canvas, [["Ball", "1", "2", "3"]], (260, 360, 460), 613, x=84)

    assert tables(drawn(draw)) == [[*rows, ["Other", "", "", ""], ["Ball", "1", "2", "3"]]]


def test_a_currency_sign_that_a_long_label_reaches_goes_to_its_figure():
    rows = [["Clay", "Made", "Sold", "Lost"], *CLAYS, ["All that the kiln has fired $", "9", "8", "7"]]
    found = tables(drawn(lambda canvas: figures(canvas, rows, (260, 360, 460), 700)))
    assert found[0][-1] == ["All that the kiln has fired", "$9", "8", "7"]


def test_tables_side_by_side_are_two():
    left = [["Clay", "Tons"], ["Ball", "12"], ["Fire", "40"], ["China", "7"]]
    right = [["Glaze", "Litres"], ["Ash", "310"], ["Salt", "25"], ["Tin", "64"]]

    def draw(canvas):
        for rows, x in ((left, 72), (right, 330)):
            figures(canvas, rows, [x + 170], 700, x)
            canvas.line(x, 696, x + 170, 696)

    assert tables(drawn(draw)) == [left, right]


def test_a_long_label_does_not_cut_the_header_off():
    label = "Pots that were fired for other workshops and never entered in our own stock book"
    rows = [["Clay", "Made", "Sold", "Lost"], [label, "", "", ""], *CLAYS]
    assert tables(drawn(lambda canvas: figures(canvas, rows, (260, 360, 460), 700))) == [rows]


def test_a_title_and_a_note_inside_the_frame_are_no_rows():
    note = "Counted at the end of each firing by the kiln master."
    rows = [["Clay", "Made", "Sold", "Lost"], *CLAYS]
    style = [GRID, ("SPAN", (0, 0), (-1, 0)), ("SPAN", (0, -1), (-1, -1))]
    data = built(Table([["Output of the east kiln", "", "", ""], *rows, [note, "", "", ""]], [90] * 4, style=style))
    text = read(data).reading.text
    assert tables(data) == [rows]
    assert text.startswith("Output of the east kiln") and text.endswith(note)


@pytest.mark.parametrize("style", [[GRID], []], ids=["ruled", "unruled"])
def test_a_title_in_the_first_cell_is_no_header(style):
    rows = [["Clay", "Made", "Sold", "Lost"], *CLAYS]
    data = built(Table([["Table 2. Output", "", "", "" if style else "in pieces"], *rows], [110] * 4, style=style))
    assert tables(data) == [rows]
    assert read(data).reading.text.startswith("Table 2. Output")


def test_a_header_in_a_frame_of_its_own_joins_the_rows_below():
    head = [["Clay", "Pots", "", ""], ["", "Made", "Sold", "Lost"]]
    spans = [("SPAN", (1, 0), (3, 0)), ("SPAN", (0, 0), (0, 1))]
    data = built(Table(head, [90] * 4, style=[GRID, *spans]), Spacer(1, 6), Table(CLAYS, [90] * 4, style=[GRID]))
    assert tables(data) == [[["Clay", "Pots Made", "Pots Sold", "Pots Lost"], *CLAYS]]


def test_a_header_above_the_frame_names_its_columns():
    head = ["Clay", "Made", "Sold", "Lost"]
    assert tables(built(Table([head], [90] * 4), Table(CLAYS, [90] * 4, style=[GRID]))) == [[head, *CLAYS]]


def test_two_tables_in_one_frame_are_parted_at_the_second_header():
    second = [["Glaze", "Mixed", "Used", "Spilt"], ["Ash", "31", "20", "2"], ["Tin", "9", "8", "1"]]
    first = [["Clay", "Made", "Sold", "Lost"], *CLAYS]
    bold = [("FONTNAME", (0, row), (-1, row), "Helvetica-Bold") for row in (0, 4)]
    assert tables(built(Table([*first, *second], [90] * 4, style=[GRID, *bold]))) == [first, second]


def test_rows_with_no_rules_between_them_stay_apart_and_wrapped_cells_stay_whole():
    rows = [
        ["Glaze", "Colour", "Remark"],
        ["Ash", "Green", "Runs"],
        ["Salt", "Brown", "Pits"],
        ["Tin", "White", "Dear"],
    ]
    frame = [("BOX", (0, 0), (-1, -1), 0.5, "black"), ("LINEBELOW", (0, 0), (-1, 0), 0.5, "black")]
    style = [*frame, ("LINEAFTER", (0, 0), (-1, -1), 0.5, "black")]
    assert tables(built(Table(rows, [110] * 3, style=style))) == [rows]
    wrapped = [rows[0], *([f"{name}\nglaze", f"{colour}\nor grey", remark] for name, colour, remark in rows[1:])]
    assert tables(built(Table(wrapped, [110] * 3, style=[GRID])))[0][1] == ["Ash glaze", "Green or grey", "Runs"]


@pytest.mark.parametrize("is_chart", [True, False])
def test_a_charts_axis_stays_out_of_the_table_beside_it(is_chart):
    rows, ticks = [["Clay", "Made", "Sold", "Lost"], *CLAYS], ["60", "40", "20", "0"]

    def draw(canvas):
        figures(canvas, rows, (190, 250, 310), 700)
        for number, tick in enumerate(ticks):
            canvas.drawRightString(370, 700 - 15 * number, tick)
        if is_chart:
            canvas.lines([(375, 658, 520, 658), (375, 658, 375, 705), (375, 660, 520, 700)])

    data = drawn(draw)
    if is_chart:
        assert tables(data) == [rows]
        assert of_kind(read(data), "paragraph") == ["60 40 20 0"]
    else:
        assert [row[-1] for row in tables(data)[0]][-3:] == ticks[1:]


@pytest.mark.parametrize(
    "rows",
    [
        [["Clay", "Made", "", "Lost"], *CLAYS],
        [["Clay", "Made", "Sold", "Lost"], *([*row[:3], ""] for row in CLAYS)],
        [["Clay", "Made", "Sold", "Made"], *CLAYS],
        [["Clay", "Made", "Sold", "Lost"], *CLAYS, ["Ball", "12.5 40.1", "3", "4"]],
        [["Clay", "Made", "Sold", "Lost"], *CLAYS, ["", "Mixed", "Used", "Spilt"], *CLAYS],
    ],
    ids=["unnamed", "empty", "twins", "fused", "second header"],
)
def test_a_table_that_looks_wrong_is_a_warning_with_its_page(rows):
    sound = Table([["Clay", "Made", "Sold", "Lost"], *CLAYS], [90] * 4, style=[GRID])
    data = built(
        sound, PageBreak(), Table(rows, [60] * 4, style=[GRID, ("FONTNAME", (0, 0), (-1, 0), "Helvetica-Bold")])
    )
    assert read(data).warnings == [f"Page 2: {misreading.WARNING}"]


@pytest.mark.parametrize(("count", "warnings"), [(1, [f"Page 1: {misreading.WARNING}"]), (3, [])])
def test_what_is_barely_a_table_is_a_warning(count, warnings):
    rows = [["Clay", "Made"], *(row[:2] for row in CLAYS[:count])]
    data = drawn(lambda canvas: figures(canvas, rows, [260], 700))
    assert tables(data) == [rows]
    assert read(data).warnings == warnings


def test_hits_on_a_doubtful_table_say_so(postil):
    def page(names, rows):
        return lambda canvas: figures(canvas, [names, *rows], (260, 360, 460), 700)

    glazes = [["Celadon", "31", "20", "2"], ["Tenmoku", "9", "8", "1"]]
    data = drawn(page(["Clay", "Made", "Sold", "Lost"], CLAYS), page(["2031", "Mixed", "Used", "Mixed"], glazes))
    added = postil.add(content_base64=base64.b64encode(data).decode(), filename="kiln.pdf")
    assert added["warnings"] == postil.search("Tenmoku")[0]["warnings"] == [f"Page 2: {misreading.WARNING}"]
    assert "warnings" not in postil.search("Porcelain")[0]


def test_the_debugging_picture_shows_columns_cells_and_blocks(tmp_path):
    def draw(canvas):
        put(canvas, "Output of the kiln", 72, 760)
        figures(canvas, [["Clay", "Made", "Sold", "Lost"], *CLAYS], (260, 360, 460), 700)

    path = tmp_path / "a.pdf"
    path.write_bytes(drawn(draw))
    colours = {colour for _, colour in picture.draw(path, 1).getcolors(100_000)}
    assert {picture.COLUMN, picture.CELL, picture.BLOCK} <= colours
    with pytest.raises(ValueError, match="from 1 to 1"):
        picture.draw(path, 2)
