"""What Word, Excel and PowerPoint say by formatting and placing, and plain text would lose."""

import struct

import pytest

from postil.formats.sheets.number_formats import shower
from tests.formats.legacy.test_other_office import with_stream
from tests.formats.office.test_docx import body, field, p, r
from tests.support import formats, office
from tests.support.saved import lines, of_kind, read_bytes

COURIER = '<w:rFonts w:ascii="Courier New"/>'
STYLES = (
    '<w:style w:type="character" w:styleId="Aside"><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:type="paragraph" w:styleId="Draft"><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:type="character" w:styleId="Old"><w:rPr><w:strike/></w:rPr></w:style>'
    '<w:style w:type="paragraph" w:styleId="Code"><w:name w:val="Source Code"/></w:style>'
)


@pytest.mark.parametrize(
    "xml",
    [
        p(r("Fire slowly.") + r(" Ask why.", "<w:vanish/>")),
        p(r("Fire slowly.") + r(" Ask why.", '<w:rStyle w:val="Aside"/>')),
        p("Fire slowly.") + p("Ask why.", '<w:pStyle w:val="Draft"/>'),
        p(r("Ask why.") + r("Fire slowly.", '<w:vanish w:val="0"/>'), '<w:pStyle w:val="Draft"/>'),
    ],
)
def test_hidden_text_in_word_is_left_out_with_a_warning(xml):
    found = body(xml, styles=STYLES)
    assert (lines(found), found.warnings) == (["Fire slowly."], ["Text that is formatted as hidden was left out."])


def test_a_character_style_strikes_text():
    assert lines(body(p(r("Cone ") + r("six", '<w:rStyle w:val="Old"/>')), styles=STYLES)) == ["Cone ~~six~~"]


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def form_box(state):
    return field("begin", f"<w:ffData><w:checkBox>{state}</w:checkBox></w:ffData>") + field("end")


@pytest.mark.parametrize(
    ("ticked", "empty", "sign"),
    [
        (symbol("Wingdings", "F0FE"), symbol("Wingdings", "F0A8"), "☑"),
        (symbol("Wingdings", "00FD"), symbol("Wingdings", "006F"), "☒"),
        (symbol("Wingdings 2", "F052"), symbol("Wingdings 2", "F0A3"), "☑"),
        (r("þ", '<w:rFonts w:ascii="Wingdings"/>'), r("\uf071", '<w:rFonts w:ascii="Wingdings"/>'), "☑"),
        (form_box("<w:checked/>"), form_box('<w:default w:val="0"/>'), "☒"),
    ],
)
def test_a_ticked_box_differs_from_an_empty_one(ticked, empty, sign):
    found = body(p(ticked + r(" Glazed ") + empty + r(" Fired")))
    assert found.reading.text.split() == [sign, "Glazed", "☐", "Fired"]


@pytest.mark.parametrize(
    ("xml", "code"),
    [
        (p(r("if hot:", COURIER)) + p(r("  wait()", COURIER)) + "<w:p/>" + p(r("go()", COURIER)), "  wait()\n\ngo()"),
        (p(r("if hot:", COURIER)) + p(f"<w:r><w:rPr>{COURIER}</w:rPr><w:tab/><w:t>wait()</w:t></w:r>"), "\twait()"),
        (p(r("if hot:", COURIER)) + p(r("wait()", COURIER), '<w:ind w:left="720"/>'), "    wait()"),
        (p(r("if hot:", COURIER) + "<w:r><w:br/></w:r>" + r("  wait()", COURIER)), "  wait()"),
        (p("if hot:", '<w:pStyle w:val="Code"/>') + p("wait()", '<w:pStyle w:val="Code"/>'), "wait()"),
    ],
)
def test_code_keeps_its_indentation(xml, code):
    assert of_kind(body(p("Run this:") + xml, styles=STYLES), "code") == [f"```\nif hot:\n{code}\n```"]


def test_a_letter_in_courier_is_no_code():
    assert of_kind(body(p(r("Dear potter,", COURIER)) + p(r("The clay has come.", COURIER))), "code") == []


def math(kind, **parts):
    inner = "".join(f"<m:{name}>{run(part)}</m:{name}>" for name, part in parts.items())
    return f"<m:{kind}>{inner}</m:{kind}>"


def run(text):
    return text if text.startswith("<") else f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("xml", "written"),
    [
        (math("f", num="m", den="2v"), "m/(2v)"),
        (math("f", num="p+q", den="rs"), "(p+q)/(rs)"),
        (run("2") + math("f", num="3", den="4"), "2(3/4)"),
        (math("f", num="3", den="4") + run("5k"), "(3/4)5k"),
        (math("f", num="1", den=math("f", num="u", den="v")), "1/(u/v)"),
        (math("sSup", e="e", sup="kt") + run("y"), "e^(kt) y"),
        (math("sSup", e="x", sup="2") + run("3"), "x^2 3"),
        (math("rad", e="gh") + run("+1"), "√(gh)+1"),
    ],
)
def test_an_equation_keeps_its_grouping(xml, written):
    assert lines(body(p(f"<m:oMath>{xml}</m:oMath>"))) == [written]


def test_links_in_word_keep_their_absolute_targets():
    def fill(document):
        key = document.part.relate_to("https://example.org/a b", f"{office.RELATIONSHIPS}/hyperlink", is_external=True)
        assert key == "rId9"
        document.add_paragraph("HERE")

    instruction = '<w:r><w:instrText>HYPERLINK "https://example.org/cones"</w:instrText></w:r>'
    xml = (
        f'<w:hyperlink r:id="rId9" w:anchor="top">{r("the ")}{r("chart", "<w:b/>")}</w:hyperlink>{r(", ")}'
        f"{field('begin')}{instruction}{field('separate')}{r('cones')}{field('end')}"
        f'<w:hyperlink w:anchor="below">{r(", below")}</w:hyperlink>'
    )
    data = office.edit(office.word(fill), "word/document.xml", "<w:r><w:t>HERE</w:t></w:r>", xml)
    assert lines(read_bytes(data, "a.docx")) == [
        "[the chart](https://example.org/a%20b#top), [cones](https://example.org/cones), below"
    ]


@pytest.mark.parametrize(
    ("code", "number", "shown"),
    [
        ('0.0 "kWh"', 7.5, "7.5 kWh"),
        ("0\\ \\m\\l", 250, "250 ml"),
        ('General" h"', 1.5, "1.5 h"),
        ('0.0"°C"', -3.5, "-3.5°C"),
        ('0.0,,"M"', 2_450_000, "2.5M"),
        ('"$"#,##0,"K"', 18_000, "$18K"),
        ('"CHF "0.00', 4.25, "CHF 4.25"),
        ('0" DR";0" CR"', -40, "40 CR"),
        ('0;-0;"nil"', 0, "nil"),
        ('[>=1000]0.0," km";0" m"', 1500, "1.5 km"),
        ('[>=1000]0.0," km";0" m"', 800, "800 m"),
        ("#,##0,", 1_234_567, "1235"),
        (";;;", 9, "9 (hidden)"),
    ],
)
def test_a_number_keeps_the_unit_and_scale_of_its_format(code, number, shown):
    assert shower(code)(float(number)) == shown


def test_struck_hidden_and_linked_cells_are_marked():
    def fill(book):
        struck = book.add_format({"font_strikeout": True})
        sheet = book.add_worksheet("Data")
        for number, row in enumerate([["Glaze", "Cost", "Price"], ["Ash", 1, 4], ["Tin", 2, 9], ["Lead", 3, 7]]):
            sheet.write_row(number, 0, row)
        sheet.write(1, 2, 4, struck)
        sheet.write_rich_string(2, 0, struck, "Zinc", " Tin")
        sheet.write_url(1, 0, "https://example.org/ash#mix", string="Ash")
        sheet.write_formula(4, 0, '=HYPERLINK("https://example.org/salt","Salt")', None, "Salt")
        sheet.set_row(3, options={"hidden": True})
        sheet.set_column(1, 1, options={"hidden": True})

    found = read_bytes(office.workbook(fill), "a.xlsx")
    assert lines(found)[1:] == [
        "| Glaze | Cost (hidden column) | Price |",
        "| --- | --- | --- |",
        "| [Ash](https://example.org/ash#mix) | 1 | ~~4~~ |",
        "| ~~Zinc~~ Tin | 2 | 9 |",
        "| Lead (hidden row) | 3 | 7 |",
        "| [Salt](https://example.org/salt) |  |  |",
    ]
    assert "hidden" in found.warnings[0]


def test_hidden_cells_of_an_opendocument_sheet_are_marked():
    def row(attributes, *texts):
        cells = "".join(f"<table:table-cell><text:p>{text}</text:p></table:table-cell>" for text in texts)
        return f"<table:table-row {attributes}>{cells}</table:table-row>"

    hidden = 'table:visibility="collapse"'
    columns = f"<table:table-column/><table:table-column {hidden}/>"
    rows = row("", "Glaze", "Cost") + row(hidden, "Lead", 3) + row("", "Ash", 1)
    found = read_bytes(formats.opendocument("spreadsheet", f"<table:table>{columns}{rows}</table:table>"), "a.ods")
    assert lines(found)[1:] == [
        "| Glaze | Cost (hidden column) |",
        "| --- | --- |",
        "| Lead (hidden row) | 3 |",
        "| Ash | 1 |",
    ]
    assert "hidden" in found.warnings[0]


def test_a_hidden_row_of_an_old_workbook_is_marked():
    def hide_the_fourth_row(stream):
        flags = stream.index(struct.pack("<3H", 0x208, 16, 3)) + 16
        return stream[:flags] + bytes([stream[flags] | 0x20]) + stream[flags + 1 :]

    found = read_bytes(with_stream(formats.saved("orders.xls"), "Workbook", hide_the_fourth_row), "a.xls")
    assert found.reading.text.count("(hidden row)") == 1
    assert "hidden" in found.warnings[0]


def slide_of(*boxes):
    """Each box is its text, left, top, width and height, in centimetres. The last one is drawn first."""

    def fill(deck):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = "Kilns"
        for text, *place in reversed(boxes):
            slide.shapes.add_textbox(*(int(length * 360_000) for length in place)).text = text

    return office.slides(fill)


@pytest.mark.parametrize(
    "places",
    [
        [(1, 4, 20, 2), (1, 7, 20, 2), (1, 10, 20, 2)],
        [(1, 4, 10, 1), (1, 6, 10, 5), (13, 3.9, 10, 1), (13, 6, 10, 5)],
        [(1, 4, 22, 1), *((left, top, 6, 2) for left in (1, 9, 17) for top in (6, 8.5)), (1, 15, 22, 1)],
        [(1, 4, 3, 2), (5, 4, 18, 2), (1, 7, 3, 2), (5, 7, 18, 2)],
        [(1, 4, 10, 4), (12, 4, 10, 4), (1, 9, 10, 4), (12, 9, 10, 4)],
        [(left, top, 7, 1) for top in (4, 5, 6) for left in (1, 8, 15)],
        [(1, 4, 10, 1), (1, 6, 10, 1), (11.5, 4, 10, 1), (11.5, 6, 10, 1)],
    ],
    ids=[
        "rows",
        "columns",
        "columns between banners",
        "labels beside texts",
        "tiles",
        "table",
        "columns in wide frames",
    ],
)
def test_a_slide_is_read_in_the_order_in_which_it_is_seen(places):
    boxes = [(f"Box {number}", *place) for number, place in enumerate(places)]
    assert lines(read_bytes(slide_of(*boxes), "a.pptx"))[1:] == [text for text, *_ in boxes]


def test_a_placeholder_has_the_place_that_its_layout_gives_it():
    def fill(deck):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = "Kilns", "Middle"
        slide.shapes.add_textbox(500_000, 6_400_000, 8_000_000, 300_000).text = "Foot"
        lead = slide.shapes.add_textbox(500_000, 1_300_000, 8_000_000, 200_000)
        lead.text = "Lead"
        lead.text_frame.paragraphs[0].runs[0].hyperlink.address = "https://example.org/lead"

    found = read_bytes(office.slides(fill), "a.pptx")
    assert lines(found) == ["# Kilns", "[Lead](https://example.org/lead)", "Middle", "Foot"]


def test_a_hidden_shape_is_left_out_with_a_warning():
    data = slide_of(("Shown", 1, 4, 9, 2), ("Draft", 1, 8, 9, 2))
    found = read_bytes(office.edit(data, "ppt/slides/slide1.xml", 'name="TextBox 2"', 'name="" hidden="1"'), "a.pptx")
    assert (lines(found), found.warnings) == (["# Kilns", "Shown"], ["Page 1: Hidden shapes were left out."])
