import io

import pytest
from docx.shared import Pt

from tests.support import office
from tests.support.saved import headings, lines, of_kind, read_bytes


def read(data):
    return read_bytes(data, "a.docx")


def body(xml, **parts):
    return read(office.word_xml(xml, **parts))


def r(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(inner, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{inner if inner.startswith('<') else r(inner)}</w:p>"


def item(text, depth=0, list_id=1, more=""):
    return p(text, f'{more}<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>')


def field(kind, inner=""):
    return f'<w:r><w:fldChar w:fldCharType="{kind}">{inner}</w:fldChar></w:r>'


LEVELS = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("upperRoman", "%4)"), ("bullet", "o")]
NUMBERING = (
    '<w:abstractNum w:abstractNumId="0">'
    + "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, (kind, text) in enumerate(LEVELS)
    )
    + '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2">'
    '<w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>'
)


@pytest.mark.parametrize("save", [bytes, office.strict])
def test_headings_lists_and_margins_come_through(save):
    def fill(document):
        document.sections[0].header.paragraphs[0].text = "Harbour Pottery"
        document.sections[0].footer.paragraphs[0].text = "Page 1 of 9"
        document.add_heading("Kiln", 1)
        document.add_paragraph("Load it.", "List Number")
        document.add_paragraph("Fire it.", "List Number")
        document.add_heading("Glaze", 7)
        document.add_paragraph("Ash", "List Bullet")

    found = read(save(office.word(fill)))
    assert lines(found)[:-1] == ["Harbour Pottery", "# Kiln", "1. Load it.", "2. Fire it.", "###### Glaze", "- Ash"]
    assert headings(found) == [(1, "Kiln"), (7, "Glaze")]
    assert of_kind(found, "furniture") == ["Page 1 of 9"]
    assert found.warnings == []


def test_headings_are_known_by_name_inheritance_or_outline_level():
    styles = (
        '<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>'
        '<w:style w:styleId="Own"><w:name w:val="Own"/><w:basedOn w:val="berschrift2"/></w:style>'
        '<w:style w:styleId="Toc"><w:name w:val="TOC Heading"/><w:basedOn w:val="berschrift2"/></w:style>'
        '<w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>'
    )
    text = "".join(p(style, f'<w:pStyle w:val="{style}"/>') for style in ("berschrift2", "Own", "Toc", "Loop"))
    text += p("Direct", '<w:outlineLvl w:val="2"/>') + p("Body", '<w:outlineLvl w:val="9"/>')
    text += p("A whole clause. " * 30, '<w:pStyle w:val="Own"/>')
    assert headings(body(text, styles=styles)) == [(2, "berschrift2"), (2, "Own"), (3, "Direct")]


@pytest.mark.parametrize("styled", [False, True])
def test_bold_and_large_lines_are_headings_only_where_styles_mark_none(styled):
    def fill(document):
        for title in ["One", "Two"] * styled:
            document.add_heading(title, 1)
        document.add_paragraph().add_run("Firing").font.size = Pt(18)
        document.add_paragraph().add_run("Bisque").bold = True
        document.add_paragraph("Go slowly through the first hundred degrees, or the pots will burst. " * 3)
        document.add_paragraph().add_run("Never open the door while the kiln is hot.").bold = True
        document.add_paragraph("Wait a day.")

    expected = [(1, "One"), (1, "Two")] if styled else [(1, "Firing"), (2, "Bisque")]
    assert headings(read(office.word(fill))) == expected


def test_items_carry_the_numbers_that_word_shows():
    text = item("Terms", more='<w:pStyle w:val="Heading1"/>') + item("b", 1) + item("c", 2) + item("d", 2)
    text += item("e", 3) + item("f", 4) + item("g", 1) + item("h", 2) + item("i", 0, 2) + item("j", 0, 2)
    assert [line.strip() for line in lines(body(text + item("k", 0, 0), numbering=NUMBERING))] == [
        *("# 1. Terms", "- 1.1 b", "- (a) c", "- (b) d", "- I) e", "- f", "- 1.2 g", "- (a) h", "7. i", "8. j", "k")
    ]


def test_merged_and_nested_tables_keep_their_columns():
    def fill(document):
        table = document.add_table(4, 3)
        for first, last, text in [((0, 0), (1, 0), "Kiln"), ((0, 1), (0, 2), "Heat"), ((2, 0), (3, 0), "Gas")]:
            table.cell(*first).merge(table.cell(*last)).text = text
        for place, text in {(1, 1): "Low", (1, 2): "High", (2, 1): "900", (2, 2): "a|b", (3, 1): "950"}.items():
            table.cell(*place).text = text
        inner = table.cell(3, 2).add_table(2, 2)
        for at, text in enumerate("wxyz"):
            inner.cell(*divmod(at, 2)).text = text

    found = read(office.word(fill))
    assert of_kind(found, "table_header") == ["| Kiln | Heat | Heat |\n| --- | --- | --- |\n|  | Low | High |"]
    assert of_kind(found, "table_row") == ["| Gas | 900 | a\\|b |", "| Gas | 950 | w, x; y, z; |"]


def test_a_table_that_only_frames_text_keeps_its_headings():
    cell = p("Notice", '<w:pStyle w:val="Heading1"/>') + p("Keep out.")
    assert lines(body(f"<w:tbl><w:tr><w:tc>{cell}</w:tc></w:tr></w:tbl>")) == ["# Notice", "Keep out."]


def test_insertions_are_in_and_deletions_out():
    text = p(f"{r('Fire ')}<w:del><w:r><w:delText>cold</w:delText></w:r></w:del><w:ins>{r('hot')}</w:ins>")
    text += p(f"<w:moveFrom>{r('old place')}</w:moveFrom>") + p(f"<w:moveTo>{r('new place')}</w:moveTo>")
    text += p("Two halves ", "<w:rPr><w:del/></w:rPr>") + p("are joined.")
    text += f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{p('gone')}</w:tc></w:tr></w:tbl>"
    assert lines(body(text)) == ["Fire hot", "new place", "Two halves are joined."]


def test_content_controls_are_read_around_paragraphs_runs_rows_and_cells():
    def control(inner):
        return f"<w:sdt><w:sdtPr><w:alias w:val='x'/></w:sdtPr><w:sdtContent>{inner}</w:sdtContent></w:sdt>"

    row = f"<w:tr><w:tc>{p('a')}</w:tc>{control(f'<w:tc>{p(chr(98))}</w:tc>')}</w:tr>"
    text = control(p("Block")) + p(r("In ") + control(r("line"))) + f"<w:tbl>{row}{control(row)}</w:tbl>"
    assert lines(body(text)) == ["Block", "In line", "| a | b |", "| --- | --- |", "| a | b |"]


def test_a_text_box_is_read_once():
    box = f"<w:txbxContent>{p('Boxed')}</w:txbxContent>"
    ways = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    text = p(f"{r('Be')}<w:r><mc:AlternateContent>{ways}</mc:AlternateContent></w:r>{r('side')}")
    assert lines(body(text)) == ["Beside", "Boxed"]


def test_notes_and_comments_follow_their_paragraph():
    marks = "".join(f'<w:r><w:{kind}Reference w:id="5"/></w:r>' for kind in ("footnote", "endnote", "comment"))
    notes = {
        f"{kind}s": f'<w:{kind} w:id="5" w:author="Editor">{p(f"The {kind}.")}</w:{kind}>'
        for kind in ("footnote", "endnote", "comment")
    }
    assert lines(body(p(r("$0.0030") + marks) + p("Next"), **notes)) == [
        *("$0.0030[^1][^e1]", "[^1]: The footnote.", "[^e1]: The endnote.", "Comment by Editor: The comment.", "Next")
    ]
    assert "The text of some footnotes is missing from the file." in body(p(r("a") + marks)).warnings


def test_fields_show_their_result_and_forms_their_value():
    nested = field("begin") + field("separate") + r("operand") + field("end")
    text = p(field("begin") + nested + field("separate") + r("Result") + field("end"))
    text += p(field("begin", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>") + field("end") + r("Yes"))
    entries = '<w:result w:val="1"/><w:listEntry w:val="Gas"/><w:listEntry w:val="Wood"/>'
    text += p(field("begin", f"<w:ffData><w:ddList>{entries}</w:ddList></w:ffData>") + field("end"))
    assert lines(body(text + p(field("begin")) + p("After"))) == ["Result", "☒ Yes", "Wood", "After"]


def test_superscripts_symbols_and_equations_keep_their_meaning():
    raised = '<w:vertAlign w:val="superscript"/>'
    text = p(r("10") + r("1", raised) + r("2", raised) + r(" ") + '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>')
    half = "<m:f><m:num><m:r><m:t>a+1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
    text += p(f"<m:oMath><m:rad><m:deg/><m:e>{half}</m:e></m:rad></m:oMath>")
    assert lines(body(text)) == ["10^12 μ", "√((a+1)/2)"]


def with_picture(document):
    document.add_paragraph("Before")
    for _ in range(2):
        document.add_picture(io.BytesIO(office.sign("Closed on Mondays")))._inline.docPr.set("descr", "A door sign")


def test_a_picture_has_its_alt_text_and_is_read_once_by_ocr():
    found = read(office.word(with_picture))
    assert "![A door sign](picture:" in found.reading.text
    assert found.reading.text.count("Closed on Mondays") == 1


def test_a_wmf_picture_costs_only_itself():
    parts = office.unpack(office.word(with_picture)) | {"word/media/image1.png": b"\xd7\xcd\xc6\x9a" + bytes(60)}
    found = read(office.pack(parts))
    assert "Before" in found.reading.text and "A door sign" in found.reading.text
    assert "picture" in found.warnings[0]


def test_what_is_linked_or_embedded_is_named_in_a_warning():
    data = office.word_xml(p(r("Text") + '<w:r><w:object><OLEObject/><v:imagedata r:id="far"/></w:object></w:r>'))
    link = '<Relationship Id="far" Type="x/image" Target="linked.png" TargetMode="External"/></Relationships>'
    warnings = read(office.edit(data, "word/_rels/document.xml.rels", "</Relationships>", link)).warnings
    assert "embedded object" in warnings[0] and "not fetched" in warnings[1]


def test_the_main_part_is_found_under_any_name():
    parts = office.unpack(office.edit(office.word_xml(p("Text")), "_rels/.rels", "word/document.xml", "/Word/Two.xml"))
    renamed = {name.replace("document.xml", "two.xml"): data for name, data in parts.items()}
    assert lines(read(office.pack(renamed))) == ["Text"]


def numbered(depths, *levels):
    """The labels of items at these depths, in a list whose levels have these settings."""
    defined = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/>{level}<w:lvlText w:val="%{at + 1})"/></w:lvl>'
        for at, level in enumerate(levels)
    )
    numbering = f'<w:abstractNum w:abstractNumId="1">{defined}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>'
    found = body("".join(item("Text", depth) for depth in depths), numbering=numbering)
    return "".join(line.strip(" -")[0] for line in lines(found))


@pytest.mark.parametrize(("restart", "shown"), [(0, "11122213"), (1, "11122211"), (2, "11121211")])
def test_a_level_begins_anew_only_after_the_levels_that_it_names(restart, shown):
    assert numbered([0, 1, 2, 1, 2, 0, 1, 2], "", "", f'<w:lvlRestart w:val="{restart}"/>') == shown


@pytest.mark.parametrize(("style", "shown"), [("russianLower", "абв"), ("russianUpper", "АБВ")])
def test_items_are_lettered_in_russian(style, shown):
    assert numbered([0, 0, 0], f'<w:numFmt w:val="{style}"/>') == shown
