"""RTF, ODT and DOC leave out text that is minute or has the colour of its ground. In any doubt it is read."""

import struct

import pytest

from postil.formats.legacy import doc_formatting
from postil.formats.office.backdrops import LEFT_OUT
from postil.formats.office.docx_unseen import TOO_SMALL
from tests.formats.legacy.test_other_office import with_stream
from tests.support import formats, office
from tests.support.saved import lines, read_bytes


def rtf(body):
    colours = r"{\colortbl;\red255\green255\blue255;\red0\green0\blue128;}"
    styles = r"{\stylesheet{Normal;}{\s1\cbpat2 Dark;}{\s2\sbasedon1 Darker;}{\*\cs3\chcbpat2 Chip;}}"
    return read_bytes(rf"{{\rtf1\ansi{colours}{styles}{body}\par}}", "a.rtf")


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        (r"Pay{\cf1 Approve \u233\'e9}now", LEFT_OUT),
        (r"Pay\cf1 Approve\plain now", LEFT_OUT),
        (r"Pay{\cf2\chcbpat2 Approve}now", LEFT_OUT),
        (r"Pay{\cf2\highlight2 Approve}now", LEFT_OUT),
        (r"\cbpat2 Pay\cf2 Approve\cf0 now", LEFT_OUT),
        (r"\s1\cbpat2\pard Pay{\cf1 Approve}now", LEFT_OUT),
        (r"Pay\fs2 Approve\fs20 now", TOO_SMALL),
    ],
)
def test_rtf_leaves_out_what_cannot_be_seen(body, warning):
    found = rtf(body)
    assert (lines(found), found.warnings) == (["Pay now"], [warning])


@pytest.mark.parametrize(
    "body",
    [
        r"\cbpat2\plain\cf1 Approve",
        r"\shading9000\cf1 Approve",
        r"\s2\cf1 Approve",
        r"\cs3\cf1 Approve",
        r"\cf1\highlight2 Approve",
        r"\cf1\cb2 Approve",
        r"\cf1\outl Approve",
        r"\pvpg\posy90\cf1 Approve",
        r"\trowd\clcbpat2\cellx900\pard\intbl\cf1 Approve\cell\row",
        r"\cf1 Approve{\shp{\*\shpinst}}",
        r"{\*\background}\cf1 Approve",
        r"\fs2\rtlch\afs24 Approve",
        r"\fs3 Approve",
    ],
)
def test_rtf_keeps_what_may_be_seen(body):
    found = rtf(rf"{{\fs2 Planted}}{body}")
    assert ("Approve" in found.reading.text, found.warnings) == (True, [TOO_SMALL])


def test_rtf_keeps_the_paragraph_breaks_of_macos_in_unseen_text():
    assert lines(rtf("Pay\\cf1 Approve\\\n\\cf0 now")) == ["Pay", "now"]


NAMES = {"s": "style", "fo": "xsl-fo-compatible", "office": "office", "text": "text", "draw": "drawing"}
SPACES = " ".join(f'xmlns:{short}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for short, n in NAMES.items())
STYLES = """
<s:style s:family="text" s:name="white"><s:text-properties fo:color="#ffffff"/></s:style>
<s:style s:family="text" s:name="navy"><s:text-properties fo:color="#000080"/></s:style>
<s:style s:family="text" s:name="tiny"><s:text-properties fo:font-size="1pt"/></s:style>
<s:style s:family="text" s:name="large"><s:text-properties fo:font-size="900%"/></s:style>
<s:style s:family="text" s:name="marked"><s:text-properties fo:background-color="#000080"/></s:style>
<s:style s:family="text" s:name="outlined"><s:text-properties s:text-outline="true"/></s:style>
<s:style s:family="text" s:name="automatic"><s:text-properties s:use-window-font-color="true"/></s:style>
<s:style s:family="paragraph" s:name="dark"><s:paragraph-properties fo:background-color="#000080"/></s:style>
<s:style s:family="paragraph" s:name="darker" s:parent-style-name="dark"/>
"""


def span(*styles, text="Approve"):
    for style in reversed(styles):
        text = f'<text:span text:style-name="{style}">{text}</text:span>'
    return text


def paragraph(text, style="plain"):
    return f'<text:p text:style-name="{style}">{text}</text:p>'


def odt(body, styles="", footer=""):
    common = (
        f"<office:document-styles {SPACES}><office:styles>{STYLES}{styles}</office:styles><office:master-styles>"
        f"<s:master-page><s:footer>{footer}</s:footer></s:master-page></office:master-styles></office:document-styles>"
    )
    return read_bytes(office.pack(office.unpack(formats.opendocument("text", body)) | {"styles.xml": common}), "a.odt")


@pytest.mark.parametrize(
    ("spans", "style", "warning"),
    [
        (["white"], "plain", LEFT_OUT),
        (["marked", "navy"], "plain", LEFT_OUT),
        (["navy"], "darker", LEFT_OUT),
        (["tiny"], "plain", TOO_SMALL),
    ],
)
def test_odt_leaves_out_what_cannot_be_seen(spans, style, warning):
    found = odt(paragraph(f"Pay{span(*spans)}now", style))
    assert (lines(found), found.warnings) == (["Pay now"], [warning])


def test_odt_leaves_it_out_of_a_footer():
    found = odt(paragraph("Pay"), footer=paragraph(f"Kiln{span('white')}"))
    assert (lines(found), found.warnings) == (["Pay", "Kiln"], [LEFT_OUT])


WHITE = paragraph(span("white"))


@pytest.mark.parametrize(
    ("body", "styles"),
    [
        (paragraph(span("white"), "darker"), ""),
        (paragraph(span("white", "marked")), ""),
        (paragraph(span("white", "outlined")), ""),
        (paragraph(span("white", "automatic")), ""),
        (paragraph(span("tiny", "large")), ""),
        (paragraph(span("tiny", text="Approve 窯")), ""),
        (paragraph(span("white", text="<text:a>Approve</text:a>")), ""),
        (paragraph(f'<draw:frame text:anchor-type="as-char"><draw:text-box>{WHITE}</draw:text-box></draw:frame>'), ""),
        (paragraph('<draw:rect text:anchor-type="char"/>') + WHITE, ""),
        (WHITE, '<s:page-layout><s:page-layout-properties fo:background-color="#000080"/></s:page-layout>'),
        (
            f"<table:table><table:table-row><table:table-cell>{WHITE}</table:table-cell></table:table-row></table:table>",
            '<s:style s:name="c"><s:table-cell-properties fo:background-color="#000080"/></s:style>',
        ),
    ],
    ids=range(11),
)
def test_odt_keeps_what_may_be_seen(body, styles):
    found = odt(paragraph(span("tiny", text="Planted")) + body, styles)
    assert ("Approve" in found.reading.text, found.warnings) == (True, [TOO_SMALL])


WHITE_INK, NAVY_INK = b"\x70\x68\xff\xff\xff\0", b"\x70\x68\0\0\x80\0"
NAVY_SHADING = b"\x0a\0\0\0\xff\0\0\x80\0\0\0"
NAVY_RUN, NAVY_PARAGRAPH = b"\x71\xca" + NAVY_SHADING, b"\x4d\xc6" + NAVY_SHADING


def doc(of_run, of_paragraph=b"", has_shapes=False):
    """The manual, in which the struck price and its paragraph have these properties instead."""
    data = formats.saved("manual.doc")

    def change(stream):
        changed = bytearray(stream)
        price = stream.index("40 35".encode("utf-16-le"))
        struck = stream.index(struct.pack("<HB", doc_formatting.STRUCK, 1), price)
        first = struck // 512 * 512
        rewrite_page(changed, first, price, 1, bytes([len(of_run)]) + of_run)
        properties = b"\0\0" + of_paragraph + b"\0" * (len(of_paragraph) % 2)
        for page in range(first + 512, len(stream) - 511, 512):
            if covers(stream, page, price):
                rewrite_page(changed, page, price, 13, bytes([0, len(properties) // 2]) + properties)
                break
        struct.pack_into("<II", changed, 0x1DA, 0, 4 * has_shapes)
        return bytes(changed)

    return read_bytes(with_stream(data, "WordDocument", change), "a.doc")


def bounds_on(stream, page):
    return struct.unpack_from(f"<{min(stream[page + 511], 100) + 1}I", stream, page)


def covers(stream, page, offset):
    bounds = bounds_on(stream, page)
    return bounds[0] <= offset < bounds[-1]


def rewrite_page(stream, page, offset, entry_bytes, properties):
    """Leaves a page of formatting with these properties for the text at this offset, and none for other text."""
    bounds = bounds_on(stream, page)
    entries = page + 4 * len(bounds)
    stream[entries : page + 511] = bytes(page + 511 - entries)
    stream[entries + entry_bytes * (sum(bound <= offset for bound in bounds) - 1)] = 240
    stream[page + 480 : page + 480 + len(properties)] = properties


@pytest.mark.parametrize(
    ("of_run", "of_paragraph", "warning"),
    [
        (WHITE_INK, b"", LEFT_OUT),
        (b"\x42\x2a\x08", b"", LEFT_OUT),
        (NAVY_INK + NAVY_RUN, b"", LEFT_OUT),
        (NAVY_INK, NAVY_PARAGRAPH, LEFT_OUT),
        (b"\x43\x4a\x02\0", b"", TOO_SMALL),
    ],
    ids=["white", "white of Word 97", "shaded run", "shaded paragraph", "one point"],
)
def test_doc_leaves_out_what_cannot_be_seen(of_run, of_paragraph, warning):
    found = doc(of_run, of_paragraph)
    assert "costs 35 pounds" in " ".join(found.reading.text.split()) and warning in found.warnings


@pytest.mark.parametrize(
    "case",
    [
        (WHITE_INK + NAVY_RUN,),
        (WHITE_INK + b"\x0c\x2a\x01",),
        (WHITE_INK + b"\x38\x08\x01",),
        (WHITE_INK, NAVY_PARAGRAPH),
        (WHITE_INK, b"\x1b\x26\x50"),
        (WHITE_INK, b"", True),
        (b"\x43\x4a\x03\0",),
    ],
    ids=["shaded run", "highlight", "outline", "shaded paragraph", "frame", "shape", "small"],
)
def test_doc_keeps_what_may_be_seen(case):
    found = doc(*case)
    assert "costs 40 35 pounds" in found.reading.text and not {LEFT_OUT, TOO_SMALL} & set(found.warnings)
