"""What form fields, comments and words with a phonetic guide show."""

import pytest
from reportlab.pdfbase.pdfdoc import PDFDictionary, PDFString

from postil.formats.legacy import field_codes
from tests.formats.legacy.test_other_office import with_stream
from tests.support import formats
from tests.support.drawing import drawn, read, write
from tests.support.saved import lines, read_bytes

ENTRIES = r"{\*\ffl Clay}{\*\ffl Gr\'e8s}"


def field(code, form=""):
    return rf"{{\field{{\*\fldinst {{\rtlch {code} }}{{{{\*\formfield{{{form}}}}}}}}}{{\fldrslt }}}}"


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (field("FORMCHECKBOX", r"\fftype1\ffres0\ffdefres1"), "☐"),
        (field("FORMCHECKBOX", r"\fftype1\ffres25{\*\ffname Paid}\ffdefres1"), "☒"),
        (field("FORMDROPDOWN", rf"\fftype2\ffres1{ENTRIES}"), "Grès"),
        (field("FORMDROPDOWN", rf"\fftype2\ffres25\ffdefres0{ENTRIES}"), "Clay"),
        (r"{\field{\*\fldinst{EQ \\* jc2 \\o\\ad(\\s\\up 9(}{\u12363?\u12414?}{);}{\b\u31407?}{)}}{\fldrslt}}", "窯"),
        (r"{\v " + field("FORMCHECKBOX", r"\ffres1") + "}", ""),
    ],
)
def test_an_rtf_field_reads_as_it_shows(source, shown):
    assert lines(read_bytes(rf"{{\rtf1\ansi <{source}>\par}}", "a.rtf")) == [f"<{shown}>"]


@pytest.mark.parametrize(
    "sign", [r"{\f3 \'fe}", r"{\f3\u-3842\'fe}", r'{\field{\*\fldinst SYMBOL 254 \\f "Wingdings" \\s 12}{\fldrslt\f3}}']
)
def test_an_rtf_sign_in_a_symbol_font_reads_as_it_shows(sign):
    fonts = r"{\fonttbl{\f0 Arial;}{\f3\fnil\fcharset2{\*\panose 0500}Wingdings;}}"
    found = read_bytes(rf"{{\rtf1\ansi{fonts}{sign} Paid\par}}", "a.rtf")
    assert (lines(found), found.warnings) == (["☑ Paid"], [])


@pytest.mark.parametrize("code", [rb"EQ \\f(1,2)", b"FORMCHECKBOX"])
def test_an_rtf_field_that_does_not_say_what_it_shows_is_a_warning(code):
    found = read_bytes(rb"{\rtf1\ansi Add {\field{\*\fldinst %s}{\fldrslt}}\par}" % code, "a.rtf")
    assert (lines(found), found.warnings) == (["Add"], [field_codes.LEFT_OUT])


def test_a_word_with_a_phonetic_guide_is_read_in_an_old_word_file():
    def change(stream):
        start = stream.index(" 35 pounds".encode("utf-16-le")) - 40
        code = "\x13EQ \\o(\\s(ab),Kama)\x15".encode("utf-16-le")
        return stream[:start] + code + stream[start + len(code) :]

    text = read_bytes(with_stream(formats.saved("manual.doc"), "WordDocument", change), "a.doc").reading.text
    assert "Kama 35 pounds" in text.replace("~~", "")


def test_the_controls_of_an_opendocument_form_read_as_they_show():
    controls = (
        '<f:text f:id="a" f:value="Name" f:current-value="Zoë"/><f:password f:id="b" f:current-value="secret"/>'
        '<f:radio f:id="c" f:label="Gas"/><f:listbox f:id="d"><f:option f:label="Clay" f:selected="true"/>'
        '<f:option f:label="Glaze" f:value="2" f:current-selected="true"/></f:listbox>'
    )
    form = f'<office:forms><f:form xmlns:f="urn:oasis:names:tc:opendocument:xmlns:form:1.0">{controls}</f:form>'
    places = "".join(f'<draw:control draw:control="{name}"/>' for name in "abc")
    body = f'{form}</office:forms><draw:control draw:control="d"/><text:p>By{places}</text:p>'
    assert read_bytes(formats.opendocument("text", body), "a.odt").reading.text.split() == [
        "Glaze",
        "By",
        "Zoë",
        "☐",
        "Gas",
    ]


def test_an_opendocument_word_is_read_without_its_phonetic_guide():
    ruby = "<text:ruby><text:ruby-base>窯</text:ruby-base><text:ruby-text>かま</text:ruby-text></text:ruby>"
    assert lines(read_bytes(formats.opendocument("text", f"<text:p>{ruby}元</text:p>"), "a.odt")) == ["窯元"]


def test_a_pdf_list_gives_the_words_of_each_chosen_entry():
    def draw(canvas):
        write(canvas, ["Order"])
        canvas.acroForm.choice(name="a", value="02", options=[("Clay", "01"), ("Glaze", "02")], x=72, y=600)
        choices = {"value": ["Gas", "Wood"], "options": ["Gas", "Oil", "Wood"], "fieldFlags": "multiSelect"}
        canvas.acroForm.listbox(name="b", x=72, y=500, **choices)

    assert lines(read(drawn(draw))) == ["Order", "Glaze", "Gas, Wood"]


def test_a_pdf_comment_that_is_only_rich_text_is_read():
    def draw(canvas):
        write(canvas, ["Order"])
        rich = PDFString("<body><p>Ask <b>Z</b>oe</p><p>&amp; Bo</p></body>")
        note = PDFDictionary({"Type": "/Annot", "Subtype": "/Text", "Rect": "[72 600 92 620]", "RC": rich})
        canvas._addAnnotation(note)

    assert lines(read(drawn(draw))) == ["Order", "Comment: Ask Zoe & Bo"]
