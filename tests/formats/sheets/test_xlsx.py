import datetime
import io

import pytest

from postil.formats.sheets.number_formats import shower
from tests.support import office
from tests.support.saved import headings, lines, of_kind, read_bytes

SHEET = "xl/worksheets/sheet1.xml"
ROWS = [["Kiln", "Cone"], ["Gas", 6], ["Wood", 10]]
TABLE = ["# Data", "| Kiln | Cone |", "| --- | --- |", "| Gas | 6 |", "| Wood | 10 |"]


def read(data):
    return read_bytes(data, "a.xlsx")


@pytest.mark.parametrize("save", [bytes, office.strict])
def test_each_sheet_is_a_page_under_its_name(save):
    def fill(book):
        book.add_worksheet("Prices").write(0, 0, "Mugs")
        book.add_worksheet("Blank")
        (hidden := book.add_worksheet("Costs")).write(0, 0, "Clay")
        hidden.hide()

    found = read(save(office.workbook(fill)))
    assert headings(found) == [(1, "Prices"), (1, "Blank"), (1, "Costs")]
    assert found.reading.text[slice(*found.reading.page_range(3))] == "# Costs\n\n(Hidden sheet)\n\nClay"


@pytest.mark.parametrize(
    ("code", "number", "shown"),
    [
        ("General", 0.1 + 0.2, "0.3"),
        ("General", 4006381333931.0, "4006381333931"),
        ("#,##0.00", 1234.5678, "1234.5678"),
        ("#,##0.00", 1000 / 3, "333.33"),
        ("#,##0", 1000 / 3, "333"),
        ("0.00", 1 / 30000, "3.33333333333333e-05"),
        ("0.0%", 0.07, "7%"),
        ("0.0%", 2 / 3, "66.7%"),
        ('0.0"%"', 7.5, "7.5%"),
        ("00000", 501, "00501"),
        ("00000", 1234567, "1234567"),
        ("000\\-00\\-0000", 1234567, "001-23-4567"),
        ('"ID-"0000', 42, "ID-0042"),
        ('"$"#,##0.00;[Red]\\("$"#,##0.00\\)', -5.5, "-$5.5"),
        ("#,##0.00\\ [$€-407]", 12, "12 €"),
        ('0 "days"', 3, "3 days"),
        ("[Red]0.00", 3, "3"),
        ("0.00E+00", 1500, "1500"),
        ("dd/mm/yyyy", 45352, "2024-03-01"),
        ("[$-409]mmmm\\ d\\,\\ yyyy;@", 45352, "2024-03-01"),
        ("yyyy-mm-dd hh:mm", 45352.604166666664, "2024-03-01 14:30:00"),
        ("yyyy-mm-dd", 1, "1900-01-01"),
        ("yyyy-mm-dd", 61, "1900-03-01"),
        ("yyyy-mm-dd", -5, "-5"),
        ("yyyy-mm-dd", 1e9, "1000000000"),
        ("h:mm AM/PM", 0.75, "18:00:00"),
        ("mm:ss.00", 61.25 / 86400, "00:01:01.250"),
        ("[h]:mm", 1.5, "36:00:00"),
    ],
)
def test_a_number_is_shown_as_its_format_means_it(code, number, shown):
    assert shower(code)(float(number)) == shown


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize("inline", [False, True])
def test_cells_of_every_type(from_1904, inline):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, list("abcdefg"))
        sheet.write_datetime(1, 0, datetime.date(2024, 3, 1), book.add_format({"num_format": 14}))
        sheet.write_formula(1, 1, "=6*7", None, 42)
        sheet.write_formula(1, 2, "=1/0", None, "#DIV/0!")
        sheet.write_row(1, 3, ["007", True, "two\r\nlines"])
        sheet.write_rich_string(1, 6, "m", book.add_format({"font_script": 1}), "2")

    found = read(office.workbook(fill, date_1904=from_1904, constant_memory=inline))
    assert lines(found)[-1] == "| 2024-03-01 | 42 | #DIV/0! | 007 | TRUE | two lines | m^2 |"


def test_a_formula_that_was_never_computed_is_shown_with_a_warning():
    found = read(office.edit(office.sheet(ROWS), SHEET, "<v>10</v>", "<f>B2+4</f><v/>"))
    assert lines(found)[-1] == "| Wood | =B2+4 |"
    assert found.warnings[0].startswith("Page 1: Some formulas have no stored result")


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        (SHEET, 'ref="A1:B3"', 'ref="A1"'),
        (SHEET, 'ref="A1:B3"', 'ref="A1:XFD1048576"'),
        (SHEET, ' r="B2"', ""),
        (SHEET, '<row r="2"', "<row"),
        (SHEET, "</sheetData>", '<row r="1048576"><c r="XFD1048576" s="0"/></row></sheetData>'),
        (SHEET, "</sheetData>", '</sheetData><mergeCells><mergeCell ref="C1:XFD1048576"/></mergeCells>'),
        ("xl/sharedStrings.xml", "<t>Gas</t>", "<t>Gas</t><rPh><t>ガス</t></rPh>"),
    ],
)
def test_false_dimensions_and_other_oddities_change_nothing(part, old, new):
    assert lines(read(office.edit(office.sheet(ROWS), part, old, new))) == TABLE


def test_merged_cells_make_titles_grouped_headers_and_repeated_labels():
    def fill(book):
        sheet = book.add_worksheet()
        for place, text in {"A1:C1": "Firings", "B2:C2": "Heat", "A4:A5": "Gas"}.items():
            sheet.merge_range(place, text)
        sheet.write_row("A3", ["Kiln", "Low", "High"])
        sheet.write_row("B4", [900, 1200])
        sheet.write_row("B5", [950, 1260])
        sheet.write_row("B6", [1, 2])

    found = read(office.workbook(fill))
    assert of_kind(found, "paragraph") == ["Firings"]
    assert of_kind(found, "table_header") == ["|  | Heat | Heat |\n| --- | --- | --- |\n| Kiln | Low | High |"]
    assert of_kind(found, "table_row") == ["| Gas | 900 | 1200 |", "| Gas | 950 | 1260 |", "|  | 1 | 2 |"]


def test_comments_text_boxes_charts_and_pictures_follow_the_cells():
    def fill(book):
        sheet = book.add_worksheet("Data")
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
        sheet.write_comment("B2", "Ask first.")
        sheet.insert_textbox("D1", "Draft figures")
        sheet.insert_image("D9", "sign.png", {"image_data": io.BytesIO(office.sign("Closed on Mondays"))})
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"name": "Cones", "categories": "=Data!A2:A3", "values": "=Data!B2:B3"})
        book.add_chartsheet("Plot").set_chart(chart)

    found = read(office.workbook(fill))
    assert {"Comment on B2: Ask first.", "Draft figures", "Closed on Mondays"} < set(lines(found))
    assert lines(found)[-5:] == ["# Plot", "| Category | Cones |", *TABLE[2:]]


def test_a_damaged_sheet_keeps_the_rows_before_the_damage():
    rows = [ROWS[0], *([f"Kiln {number}", number] for number in range(6000))]
    found = read(office.edit(office.sheet(rows), SHEET, '<row r="5990"', "<<"))
    assert "| Kiln 1000 | 1000 |" in lines(found)
    assert found.warnings[0].startswith("Page 1: The sheet is damaged")
