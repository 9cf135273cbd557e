"""Office's older formats, OpenDocument, RTF and EPUB."""

import io
import struct

import olefile
import pytest

from postil.errors import Encrypted, LimitExceeded, Unreadable
from tests.support import formats, office
from tests.support.saved import headings, lines, of_kind, read_bytes


def read_saved(name, **settings):
    return read_bytes(formats.saved(name), name, **settings)


def pages(found):
    reading = found.reading
    return {page: reading.text[slice(*reading.page_range(page))] for page in {span.page for span in reading.spans}}


def with_stream(data, name, change):
    file = io.BytesIO(data)
    with olefile.OleFileIO(file) as container:
        container.write_stream(name, change(container.openstream(name).read()))
        return file.getvalue()


@pytest.mark.parametrize("kind", ["doc", "rtf", "odt"])
def test_a_document_keeps_its_headings_lists_tables_notes_and_pictures(kind):
    found = read_saved(f"manual.{kind}")
    text = found.reading.text
    assert headings(found) == [(1, "Kiln manual"), (2, "Loading")]
    assert "Fire the café's 窯 slowly.[^1]\n\n[^1]: Faster firing cracks the pots." in text
    assert of_kind(found, "list_item") == ["1. Dry the pots", "    - for two days", "2. Shut the door"]
    assert "| Cone | Heat |\n| --- | --- |\n| six | 1222 |\n| seven | 1239 |" in text
    assert "costs ~~40~~ 35 pounds" in text and "https://example.org/kiln" in text
    for once in ("Mind the hot shelf", "Harbour Pottery", "Wear gloves.", "Check this link.", "Faster firing"):
        assert text.count(once) == 1
    assert ("10³ tiles" if kind == "doc" else "10^3 tiles") in text and found.warnings == []


def test_a_book_is_read_in_order_with_its_pictures():
    first = '<h1>Clay</h1><p>Dig 10<sup>3</sup> kilos.</p><img src="sign.png" alt="A sign"/>'
    second = "<h1>Fire</h1><h2>Cones</h2><ol><li>Six</li></ol><pre>heat(6)</pre>"
    found = read_bytes(formats.epub(first, second, **{"book/sign.png": office.sign("Keep it damp")}), "a.epub")
    assert headings(found) == [(1, "Clay"), (1, "Fire"), (2, "Cones")]
    assert {"Dig 10^3 kilos.", "Keep it damp", "1. Six", "heat(6)"} <= set(lines(found))
    assert found.warnings == []


def test_a_missing_chapter_is_a_warning():
    parts = office.unpack(formats.epub("<p>One</p>", "<p>Two</p>"))
    del parts["book/chapter1.xhtml"]
    assert "Chapters (1) are missing" in read_bytes(office.pack(parts), "a.epub").warnings[0]


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16"])
def test_rtf_that_an_editor_saved_as_unicode_reads_the_same(saved_as):
    assert lines(read_bytes("{\\rtf1\\ansi Café 窯 \\'e9\\par}".encode(saved_as), "a.rtf")) == ["Café 窯 é"]


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_a_workbook_has_a_page_for_each_sheet_with_iso_dates_and_leading_zeros(kind):
    found = read_saved(f"orders.{kind}")
    header, _ = of_kind(found, "table_header")
    assert header.startswith("| Buyer | Postcode | Due | Discount | Price | Paid | Packed |")
    first, second, _ = (row.split(" | ") for row in of_kind(found, "table_row"))
    assert first[:4] + first[5:] == ["| Zoë", "00501", "2024-01-03", "15%", "TRUE", "2024-01-02 14:30:00 |"]
    assert second[:3] == ["| Zoë", "02134", "2024-02-03"]
    assert pages(found)[1].endswith("Comment on B4: Ask for the street.")
    assert pages(found)[2] == "# Blank"
    assert pages(found)[3].startswith("# Costs\n\n(Hidden sheet)\n\n| Clay | Kilos |")
    assert found.warnings == []


ORDERS = [["Postcode", "Due", "Kilos"], [(501, 2), (45294, 1), 2.5], [(2134, 2), (45325, 1), 4]]


def test_a_binary_workbook_is_read_like_the_others():
    data = formats.xlsb({"Blank": [], "Orders": ORDERS, "Costs": [["Clay", "Kilos"], ["red", 25]]}, ["Costs"])
    found = read_bytes(data, "a.xlsb")
    assert pages(found) == {
        1: "# Blank",
        2: "# Orders\n\n| Postcode | Due | Kilos |\n| --- | --- | --- |\n"
        "| 00501 | 2024-01-03 | 2.5 |\n| 02134 | 2024-02-03 | 4 |",
        3: "# Costs\n\n(Hidden sheet)\n\n| Clay | Kilos |\n| --- | --- |\n| red | 25 |",
    }
    assert found.warnings == []


def test_rows_that_a_binary_workbook_hides_stay_and_say_so():
    found = read_bytes(formats.xlsb({"Orders": ORDERS}, hidden_rows=[1]), "a.xlsb")
    assert headings(found) == [(1, "Orders")]
    assert "| 00501 (hidden row) | 2024-01-03 | 2.5 |" in found.reading.text and "hidden" in found.warnings[0]


def test_repeated_cells_and_a_million_blank_rows_keep_their_places():
    def cell(text, repeats=1):
        return f'<table:table-cell table:number-columns-repeated="{repeats}"><text:p>{text}</text:p></table:table-cell>'

    def row(cells, repeats=1):
        return f'<table:table-row table:number-rows-repeated="{repeats}">{cells}</table:table-row>'

    head = "<table:table-header-rows>" + row(cell("Cone") + cell("Low") + cell("High")) + "</table:table-header-rows>"
    rows = head + row(cell("six") + cell(12, 2), 2) + row(cell("", 2) + cell(7)) + row(cell("", 16384), 1_048_000)
    found = read_bytes(formats.opendocument("spreadsheet", f"<table:table>{rows}</table:table>"), "a.ods")
    assert of_kind(found, "table_row") == ["| six | 12 | 12 |", "| six | 12 | 12 |", "|  |  | 7 |"]


def test_an_opendocument_presentation_has_a_page_for_each_slide():
    found = read_saved("talk.odp")
    assert pages(found)[1] == "# Glazes\n\n- Celadon is green\n- Tenmoku is brown\n\nNotes:\n\nPass the tiles around."
    assert pages(found)[2] == "# Slide 2\n\n| Glaze | Cone |\n| --- | --- |\n| Shino | ten |"
    assert pages(found)[3].endswith("Mind the hot shelf")
    assert found.warnings == []


def test_an_old_presentation_gives_its_text_and_notes_and_says_what_is_flattened():
    found = read_saved("talk.ppt")
    assert headings(found) == [(1, "Glazes"), (1, "Safety")]
    assert {"- Celadon is green", "Pass the tiles around.", "Shino", "Mind the hot shelf"} <= set(lines(found))
    assert "cells are read as separate lines" in found.warnings[0]


def locked_files():
    def set_flag(stream):
        return stream[:11] + bytes([stream[11] | 1]) + stream[12:]

    def add_password(stream):
        # The record after the first becomes the one that holds a password.
        return stream[:20] + struct.pack("<H", 0x2F) + stream[22:]

    def set_token(stream):
        return stream[:12] + struct.pack("<I", 0xF3D1C4DF) + stream[16:]

    manifest = {"META-INF/manifest.xml": "<manifest:encryption-data/>"}
    rights = '<encryption><EncryptionMethod Algorithm="http://www.w3.org/2001/04/xmlenc#aes128-cbc"/></encryption>'
    return {
        "a.doc": with_stream(formats.saved("manual.doc"), "WordDocument", set_flag),
        "a.xls": with_stream(formats.saved("orders.xls"), "Workbook", add_password),
        "a.ppt": with_stream(formats.saved("talk.ppt"), "Current User", set_token),
        "a.ods": office.pack(office.unpack(formats.saved("orders.ods")) | manifest),
        "a.epub": formats.epub("<p>Kiln</p>", **{"META-INF/encryption.xml": rights}),
    }


@pytest.mark.parametrize("name", locked_files())
def test_an_encrypted_file_says_so(name):
    with pytest.raises(Encrypted, match="is encrypted"):
        read_bytes(locked_files()[name], name)


def test_a_book_that_only_scrambles_its_fonts_is_read():
    fonts = '<encryption><EncryptionMethod Algorithm="http://www.idpf.org/2008/embedding"/></encryption>'
    assert lines(read_bytes(formats.epub("<p>Kiln</p>", **{"META-INF/encryption.xml": fonts}), "a.epub")) == ["Kiln"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.rtf", r"{\rtf1\ansi}"),
        ("a.odt", formats.opendocument("text", "")),
        ("a.odp", formats.opendocument("presentation", "<draw:page/>")),
        ("a.ods", formats.opendocument("spreadsheet", '<table:table table:name="Sheet1"/>')),
        ("a.xlsb", formats.xlsb({"Sheet1": []})),
        ("a.epub", formats.epub("")),
    ],
    ids=lambda value: value if str(value).startswith("a.") else "",
)
def test_a_file_with_nothing_in_it_gets_a_warning(name, data):
    assert read_bytes(data, name).warnings


@pytest.mark.parametrize(
    ("name", "setting", "limit"),
    [
        *((name, "max_cells", 5) for name in ("orders.xls", "orders.ods", "a.xlsb")),
        *((name, "max_pages", 2) for name in ("orders.xls", "orders.ods", "talk.odp")),
        *((name, "max_unpacked_bytes", 400) for name in ("manual.odt", "orders.ods", "talk.odp", "a.xlsb", "a.epub")),
        *((name, "max_file_bytes", 200) for name in ("manual.doc", "manual.rtf", "talk.ppt", "orders.xls")),
    ],
)
def test_the_limits_hold(name, setting, limit):
    made = {"a.xlsb": formats.xlsb({"Orders": ORDERS}), "a.epub": formats.epub("<p>Kiln</p>")}
    with pytest.raises(LimitExceeded, match=setting.upper()):
        read_bytes(made.get(name) or formats.saved(name), name, **{setting: limit})


def test_a_cell_that_is_repeated_a_billion_times_is_refused():
    cell = '<table:table-cell table:number-columns-repeated="1000"><text:p>x</text:p></table:table-cell>'
    sheet = f'<table:table><table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row></table:table>'
    with pytest.raises(LimitExceeded, match="Split it"):
        read_bytes(formats.opendocument("spreadsheet", sheet), "a.ods")


def test_an_entity_in_an_opendocument_file_is_not_resolved(tmp_path):
    (tmp_path / "secret").write_text("hidden")
    doctype = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]><office:document-content '
    data = formats.opendocument("text", "<text:p>&e;</text:p>")
    with pytest.raises(Unreadable, match="DOCTYPE"):
        read_bytes(office.edit(data, "content.xml", "<office:document-content ", doctype), "a.odt")
