import struct

import pytest

from postil.errors import LimitExceeded
from postil.formats import steps
from postil.formats.sheets.number_formats import NumberFormat
from postil.formats.sheets.xlsb import _unpacked
from postil.settings import Settings
from postil.text.model import Original
from tests.support import formats, office
from tests.support.saved import lines, read_bytes

SHEET = "xl/worksheets/sheet1.xml"
ODF = "urn:oasis:names:tc:opendocument:xmlns"


def column(found, number):
    (table,) = found.tables
    return [row.cells()[number] for row in table.rows()]


def costs(write):
    """A workbook with three named rows, whose second column `write` fills."""

    def fill(book):
        sheet = book.add_worksheet("Data")
        sheet.write_row(0, 0, ["Item", "Cost"])
        sheet.write_column(1, 0, ["Rope", "Tar", "Oar"])
        write(book, sheet)

    return office.workbook(fill)


def ods(*cells):
    text = "<table:table-cell><text:p>{}</text:p></table:table-cell>".format
    rows = [text("Item") + text("Cost"), *(text("Rope") + cell for cell in cells)]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    return formats.opendocument("spreadsheet", f"<table:table>{body}</table:table>")


@pytest.mark.parametrize(
    ("code", "number", "shown", "value"),
    [
        ("General", 1.234, "1.234", "1.234"),
        ("#,##0,", 1234567, "1235", "1234567"),
        ("0%", 0.125, "12.5%", "0.125"),
        ('0 "DR";0 "CR"', -40, "40 CR", "-40"),
        ("# ##0", 1234, "1 234", "1234"),
        ("dd/mm/yyyy", 45352.375, "2024-03-01 09:00:00", "2024-03-01T09:00:00"),
        ("h:mm", 0.5, "12:00:00", "12:00:00"),
        ("h:mm", 1.5, "36:00:00", "PT129600S"),
        ("[h]:mm", 0.5, "12:00:00", "PT43200S"),
        ("00000", 10001, "10001", ""),
        ("(###) ###-####", 5551234567, "(555) 123-4567", ""),
        ('"Yes";;"No"', 1, "Yes", ""),
    ],
)
def test_a_number_keeps_its_value_beside_what_it_shows_unless_it_is_a_code(code, number, shown, value):
    cell = NumberFormat(code).cell(float(number))
    assert (cell.text, cell.value) == (shown, value)


@pytest.mark.parametrize("name", ["orders.xls", "orders.ods", "a.xlsb"])
def test_every_kind_of_workbook_keeps_values(name):
    made = formats.xlsb({"Orders": [["Item", "Kilos"], ["Clay", 1234.5], ["Sand", 4]]})
    found = read_bytes(made if name == "a.xlsb" else formats.saved(name), name)
    assert "1234.5" in [cell.value for row in found.tables[0].rows() for cell in row.cells()]


@pytest.mark.parametrize(
    ("packed", "number"),
    [(12 << 2 | 2, 12), (-1234 << 2 | 3, -12.34), (struct.unpack("<4xi", struct.pack("<d", -2.5))[0], -2.5)],
)
def test_a_binary_workbook_packs_numbers_in_three_ways(packed, number):
    assert _unpacked(packed) == number


@pytest.mark.parametrize(
    ("attributes", "shown", "value"),
    [
        ('office:value-type="float" office:value="1200"', "1.200", "1200"),
        ('office:value-type="currency" office:value="2.4"', "2 €", "2.4"),
        ('office:value-type="float" office:value="501"', "00501", ""),
        ('office:value-type="float" office:value="0"', "#DIV/0!", ""),
        ('office:value-type="time" office:time-value="PT09H30M20S"', "9:30", "09:30:20"),
        ('office:value-type="time" office:time-value="PT26H00M00S"', "26:00", "PT93600S"),
    ],
)
def test_an_opendocument_cell_keeps_its_value(attributes, shown, value):
    data = ods(f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>")
    (cell,) = column(read_bytes(data, "a.ods"), 1)
    assert (cell.text, cell.value) == (shown, value)


@pytest.mark.parametrize("filled", [[1], [1, 2, 3]], ids=["in its first place", "in every place"])
def test_a_merged_amount_is_its_own_only_once(filled):
    def write(book, sheet):
        sheet.merge_range(1, 1, 3, 1, "")
        for row in filled:
            sheet.write(row, 1, 67)

    cells = column(read_bytes(costs(write), "a.xlsx"), 1)
    assert [(cell.text, cell.rows, cell.is_repeat) for cell in cells] == [("67", 3, False), *[("67", 1, True)] * 2]


def test_a_struck_amount_has_no_value():
    data = costs(lambda book, sheet: sheet.write_column(1, 1, [5, 6, 7], book.add_format({"font_strikeout": True})))
    assert [cell.value for cell in column(read_bytes(data, "a.xlsx"), 1)] == [""] * 3


def test_the_zero_of_a_formula_that_was_never_calculated_is_no_result():
    found = read_bytes(costs(lambda book, sheet: sheet.write_column(1, 1, [5, 0, "=B2*2"])), "a.xlsx")
    assert [(cell.text, cell.value) for cell in column(found, 1)] == [("5", "5"), ("0", "0"), ("=B2*2", "")]
    assert "no stored result" in found.warnings[0]


def test_a_zero_that_was_calculated_stands():
    data = costs(lambda book, sheet: sheet.write_column(1, 1, [5, 5, "=B2-B3"]))
    found = read_bytes(office.edit(data, "xl/workbook.xml", ' fullCalcOnLoad="1"', ""), "a.xlsx")
    assert (column(found, 1)[2].value, found.warnings) == ("0", [])


def test_an_opendocument_formula_without_a_result_is_shown_as_written():
    cell = '<table:table-cell table:formula="of:=1+1" office:value-type="float" office:value="0"/>'
    assert "| Rope | =1+1 |" in lines(read_bytes(ods(cell), "a.ods"))


def test_a_scale_that_the_format_applies_is_not_applied_to_the_values_again():
    def write(book, sheet):
        sheet.set_header("(in thousands)")
        sheet.write_column(1, 1, [1_200_000, 3_400_000, 5_000], book.add_format({"num_format": "#,##0,"}))

    (table,) = read_bytes(costs(write), "a.xlsx").tables
    assert table.scale == "in thousands, as shown. The values are the stored ones, in full"


def test_a_sheet_stands_between_its_header_and_its_footer_without_bare_page_numbers():
    def write(book, sheet):
        sheet.write_column(1, 1, [5, 6, 7])
        sheet.set_header('&L&"Arial,Bold"&12R&&D <costs>&RPage &P of &N')
        sheet.set_footer("&L&A&C&KFF0000Draft &P&R&D")

    found = lines(read_bytes(costs(write), "a.xlsx"))
    assert [line for line in found if not line.startswith("|")] == ["# Data", "R&D <costs>", "Draft [page]"]
    assert found[2] == "| Item | Cost |"


def test_an_opendocument_sheet_has_the_footer_of_its_page_style():
    page = """<style:master-page style:name="Default">
        <style:header><text:p><text:sheet-name>???</text:sheet-name></text:p></style:header>
        <style:footer><style:region-left><text:p>Without VAT</text:p></style:region-left></style:footer>
        <style:footer-left style:display="false"><text:p>Unseen</text:p></style:footer-left></style:master-page>"""
    styles = f'<styles xmlns:style="{ODF}:style:1.0" xmlns:text="{ODF}:text:1.0">{page}</styles>'
    data = office.pack(
        office.unpack(ods("<table:table-cell><text:p>5</text:p></table:table-cell>")) | {"styles.xml": styles}
    )
    assert [line for line in lines(read_bytes(data, "a.ods")) if not line.startswith("|")] == [
        "# Sheet 1",
        "Without VAT",
    ]


@pytest.mark.parametrize(("asked", "guides"), [(' ph="1"', ["Phonetic guide: 東京 (トウキョウ)"]), ("", [])])
def test_a_phonetic_guide_follows_the_table_where_the_sheet_shows_it(asked, guides):
    data = office.sheet([["City", "Units"], ["東京", 5]])
    guide = '<rPh sb="0" eb="2"><t>トウキョウ</t></rPh>'
    data = office.edit(data, "xl/sharedStrings.xml", "<t>東京</t>", f"<t>東京</t>{guide}")
    data = office.edit(data, SHEET, '<c r="A2"', f'<c r="A2"{asked}')
    assert lines(read_bytes(data, "a.xlsx"))[3:] == ["| 東京 | 5 |", *guides]


@pytest.mark.parametrize("format_name", ["xlsx", "ods", "xlsb", "xls"])
def test_a_workbook_past_the_limit_of_cells_is_refused_before_it_is_read(format_name, tmp_path):
    rows = [[number, number] for number in range(20)]
    made = {
        "xlsx": office.sheet(rows),
        "ods": ods(*['<table:table-cell office:value-type="float" office:value="1"/>'] * 20),
        "xlsb": formats.xlsb({"Data": rows}),
        "xls": formats.saved("orders.xls"),
    }
    (path := tmp_path / "book").write_bytes(made[format_name])
    with pytest.raises(LimitExceeded, match="MAX_CELLS"):
        steps.inspect(format_name, Original(path, f"a.{format_name}", Settings(max_cells=5)))
