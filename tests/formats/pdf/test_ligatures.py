"""Letters that their font gives no Unicode for."""

import pytest

from postil.formats.pdf import ligatures
from tests.support.drawing import read
from tests.support.saved import lines


def with_unnamed_sign(text: bytes, code: int) -> bytes:
    """A PDF in which `?` has this code in its font, and a name that means nothing. Every letter is drawn as a box."""
    content = b"BT /F 11 Tf 72 700 Td <%s> Tj ET" % text.replace(b"?", bytes([code])).hex().encode()
    glyph = b"560 0 0 0 500 700 d1 0 0 500 700 re f"
    letters = [b"/%c" % letter for letter in b"abcdefghijklmnopqrstuvwxyz"]
    shapes = b" ".join(b"%s 5 0 R" % name for name in [b"/g1", *letters])
    font = (
        b"<</Type/Font/Subtype/Type3/FontBBox[0 -200 560 800]/FontMatrix[.001 0 0 .001 0 0]/CharProcs<<%s>>"
        b"/Encoding<</Differences[%d/g1 32/space 97%s]>>/FirstChar 0/LastChar 127/Widths[%s]>>"
    ) % (shapes, code, b"".join(letters), b"560 " * 128)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F 6 0 R>>>>>>",
        *(b"<</Length %d>>stream\n%s\nendstream" % (len(stream), stream) for stream in (content, glyph)),
        font,
    ]
    data, places = b"%PDF-1.4\n", b""
    for number, body in enumerate(objects, 1):
        places += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    return data + b"xref\n0 7\n0000000000 65535 f \n%strailer<</Size 7/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (
        places,
        len(data),
    )


@pytest.mark.parametrize("code", [2, 13, 28])
def test_a_ligature_is_spelt_out(code):
    assembly = read(with_unnamed_sign(b"the kiln is packed for the ?rst of the firings", code))
    assert lines(assembly) == ["the kiln is packed for the first of the firings"]
    assert assembly.text_warnings == []


def test_a_sign_with_the_code_of_a_line_end_is_not_lost_in_silence():
    assembly = read(with_unnamed_sign(b"the glaze is forty ?m thick on the rim of the jar", 13))
    assert lines(assembly) == ["the glaze is forty \ufffdm thick on the rim of the jar"]
    assert "no Unicode" in assembly.text_warnings[0]


@pytest.mark.parametrize(
    ("word", "width_ems", "expected"),
    [
        ("\ufffde", 1.05, "The"),
        ("o\ufffdce,", 0.85, "office,"),
        ("\ufffdame", 0.3, "\ufffdame"),
        ("\ufffdre", 0.56, "\ufffdre"),
        ("\ufffds", 0.56, "\ufffds"),
    ],
)
def test_only_a_ligature_that_alone_fits_is_spelt_out(word, width_ems, expected):
    assert ligatures.spelt_out(word, ligatures.place_in(word), width_ems) == expected
