"""What the older Office formats, OpenDocument, RTF and EPUB say by formatting and placing."""

import struct

import pytest

from postil.formats.legacy import doc_formatting
from tests.formats.legacy.test_other_office import with_stream
from tests.support import formats, office
from tests.support.saved import headings, lines, of_kind, read_bytes

HIDDEN = "Text that is formatted as hidden was left out."
SPACES = {"style": "style", "fo": "xsl-fo-compatible", "svg": "svg-compatible"}


def styled(kind, body, **styles):
    """An OpenDocument file. Each style is given by the attributes of its text."""
    spaces = " ".join(f'xmlns:{short}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for short, n in SPACES.items())
    style = '<style:style style:name="{}" style:family="text"><style:text-properties {}/></style:style>'
    listing = "".join(style.format(*each) for each in styles.items())
    data = formats.opendocument(kind, body)
    data = office.edit(data, "content.xml", "<office:document-content ", f"<office:document-content {spaces} ")
    listing = f"<office:automatic-styles>{listing}</office:automatic-styles><office:body>"
    return office.edit(data, "content.xml", "<office:body>", listing)


@pytest.mark.parametrize(
    ("body", "text", "warnings"),
    [
        (r"Pay {\deleted ten\'a3}{\revised five} now", "Pay five now", []),
        (r"Pay \deleted\b ten\deleted0 five\b0  now", "Pay five now", []),
        (r"Pay {\v ask {\i for} \u8364?9 }five \v more\plain now", "Pay five now", [HIDDEN]),
        (r"{\stylesheet{\s9\v Form;}}Pay {\xe\v {rent}}five\\v now", r"Pay five\v now", []),
    ],
)
def test_rtf_leaves_out_what_is_deleted_or_hidden(body, text, warnings):
    found = read_bytes(rf"{{\rtf1\ansi {body}\par}}", "a.rtf")
    assert (lines(found), found.warnings) == ([text], warnings)


def test_a_sign_that_cannot_be_read_is_a_warning():
    assert "ticked boxes" in read_bytes(r"{\rtf1\ansi \u-3842? Paid\par}", "a.rtf").warnings[0]


def manual_with(code):
    """The manual, in which the struck price has this property instead."""

    def change(stream):
        return stream.replace(struct.pack("<HB", doc_formatting.STRUCK, 1), struct.pack("<HB", code, 1))

    return read_bytes(with_stream(formats.saved("manual.doc"), "WordDocument", change), "a.doc")


def test_a_tracked_deletion_in_an_old_word_file_is_struck():
    assert "costs ~~40~~ 35 pounds" in manual_with(doc_formatting.DELETED).reading.text


def test_hidden_text_in_an_old_word_file_is_left_out_with_a_warning():
    found = manual_with(doc_formatting.HIDDEN)
    assert "costs 35 pounds" in " ".join(found.reading.text.split()) and HIDDEN in found.warnings


def test_an_opendocument_text_shows_its_boxes_and_shapes_but_not_what_it_hides():
    body = (
        '<text:p>Due <text:span text:style-name="unseen">or later </text:span>today</text:p>'
        '<text:section text:display="none"><text:p>Draft</text:p></text:section>'
        '<text:p><text:span text:style-name="signs">\uf0fe</text:span> Paid</text:p>'
        "<text:p>Kiln<draw:custom-shape><text:p>Hot</text:p><text:p>Very</text:p></draw:custom-shape></text:p>"
    )
    found = read_bytes(styled("text", body, unseen='text:display="none"', signs='style:font-name="Wingdings"'), "a.odt")
    assert (lines(found), found.warnings) == (["Due today", "☑ Paid", "Kiln", "Hot", "Very"], [HIDDEN])


def test_an_opendocument_slide_is_read_as_it_is_seen():
    frame = (
        '<draw:frame svg:x="{}cm" svg:y="{}cm" svg:width="9cm" svg:height="{}cm">'
        "<draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>"
    )
    drawn = [(12, 5, 6, "Slow"), (1, 3, 1, "By road"), (12, 3, 1, "By sea"), (1, 5, 6, "Quick")]
    slide = f"<draw:page>{''.join(frame.format(*each) for each in drawn)}</draw:page>"
    assert lines(read_bytes(styled("presentation", slide), "a.odp"))[1:] == ["By road", "Quick", "By sea", "Slow"]


def test_an_opendocument_sheet_marks_struck_cells_and_parts_its_tables_at_a_bold_row():
    def row(*texts, style="plain"):
        cell = '<table:table-cell table:style-name="{}"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(cell.format(style, text) for text in texts)}</table:table-row>"

    plants = row("Plant", "Hue", style="bold") + row("Rose", "Red") + row("Iris", "Blue", style="gone")
    tools = row("Tool", "Shed", style="bold") + row("Spade", "East") + row("Rake", "West")
    body = f"<table:table>{plants}{row()}{tools}</table:table>"
    data = styled("spreadsheet", body, bold='fo:font-weight="bold"', gone='style:text-line-through-style="solid"')
    found = read_bytes(data, "a.ods")
    assert [header.split("\n")[0] for header in of_kind(found, "table_header")] == [
        "| Plant | Hue |",
        "| Tool | Shed |",
    ]
    assert "| ~~Iris~~ | ~~Blue~~ |" in lines(found)


def test_an_old_workbook_marks_struck_cells():
    def strike_every_font(stream):
        changed, at = bytearray(stream), 0
        while at + 4 <= len(stream):
            kind, size = struct.unpack_from("<HH", stream, at)
            if kind == 0x31:
                changed[at + 6] |= 8
            at += 4 + size
        return bytes(changed)

    found = read_bytes(with_stream(formats.saved("orders.xls"), "Workbook", strike_every_font), "a.xls")
    assert "| ~~Zoë~~ | ~~00501~~ |" in found.reading.text


def test_a_book_that_is_set_without_paragraphs_keeps_its_words_apart():
    chapter = (
        "<h1><div>Chapter 1</div><div>Clay</div></h1><div>Dig it</div><div><span>Wedge it</span></div>"
        '<dl><dt>Slip</dt><dd>Wet clay</dd></dl><p>Cone 6<a class="noteref" href="#note">2</a></p>'
    )
    found = read_bytes(formats.epub(chapter), "a.epub")
    assert headings(found) == [(1, "Chapter 1 Clay")]
    assert lines(found)[1:] == ["Dig it", "Wedge it", "Slip", "Wet clay", "Cone 6^2"]
