import compressed_rtf
import pytest

from postil.errors import Encrypted
from postil.formats.mail import reading
from tests.support import formats, office, samples
from tests.support.saved import headings, lines, of_kind, read_bytes


@pytest.fixture(params=["eml", "msg"])
def read_mail(request):
    """Reads a message in either format. An attachment that is a dictionary is a message with those arguments."""

    def build(attached=None, is_attached=False, **fields):
        attached = {
            name: build(**content, is_attached=True) if isinstance(content, dict) else content
            for name, content in (attached or {}).items()
        }
        if request.param == "eml":
            return formats.mail(attached=attached, **fields)
        more = {0x1013: fields.pop("html", "").encode()}
        return formats.outlook(attached=attached, more=more, is_attached=is_attached, **fields)

    def read(**fields):
        message = build(**fields)
        data = message.as_bytes() if request.param == "eml" else formats.compound(message)
        return read_bytes(data, f"a.{request.param}")

    return read


def test_the_headers_and_the_body_are_decoded(read_mail):
    found = read_mail(subject="窯 is lit", text="Come to the café.\n\nBring gloves.")
    *people, date, first, second = lines(found)
    assert people == [
        "# 窯 is lit",
        "Subject: 窯 is lit",
        "From: Zoë Park <zoe@example.org>",
        "To: Bo <bo@example.org>",
        "Cc: ann@example.org",
    ]
    assert date in ("Date: 2024-03-05 09:30:00+01:00", "Date: 2024-03-05 08:30:00+00:00")
    assert (first, second, found.warnings) == ("Come to the café.", "Bring gloves.", [])


def test_a_body_in_two_versions_is_read_once_and_its_linked_pictures_are_not_fetched(read_mail):
    page = (
        '<meta charset="koi8-r"><p>The café fires today.</p><img src="http://127.0.0.1:9/kiln.png">'
        "<table><tr><th>Cone<th>Heat<tr><td>6<td>1222</table>"
    )
    found = read_mail(text="The café fires today. Cone 6: 1222", html=page)
    assert found.reading.text.count("The café fires today.") == 1
    assert of_kind(found, "table_row") == ["| 6 | 1222 |"]
    assert "were not fetched" in found.warnings[0]


def test_an_attached_text_is_decoded_as_the_message_says():
    message = formats.mail()
    message.add_attachment("窯は熱いです", charset="iso-2022-jp", filename="kiln.txt")
    message.add_attachment("Печь", charset="koi8-r", filename="stove.txt")
    found = read_bytes(message.as_bytes(), "a.eml")
    assert lines(found)[-4:] == ["## kiln.txt", "窯は熱いです", "## stove.txt", "Печь"]


@pytest.mark.parametrize("name", [b"base64 ", b"BASE64;", b'"base64"', b"\n base64"])
def test_a_body_is_decoded_however_its_encoding_is_spelled(name):
    data = formats.mail().as_bytes().replace(b"base64", name)
    assert lines(read_bytes(data, "a.eml"))[-1] == "The kiln is lit."


def test_a_folded_body_is_whole_with_old_mac_line_ends():
    data = b"From: a@example.org\rContent-Transfer-Encoding: quoted-printable\r\rThe kiln is l=\rit.\r"
    assert lines(read_bytes(data, "a.eml"))[-1] == "The kiln is lit."


def test_the_plain_version_stands_in_for_a_page_without_text(read_mail):
    assert lines(read_mail(text="Only here.", html="<div></div>"))[-1] == "Only here."


def test_each_attachment_is_a_section_that_its_own_reader_wrote(read_mail):
    attached = {
        "Übersicht.xlsx": office.sheet([["Cone", "Heat"], [6, 1222]]),
        "letter.pdf": samples.pdf("The glaze arrived.", samples.Scanned("Signed in the harbour office.")),
        "sign.png": office.sign("Keep it damp"),
        "manual.odt": formats.saved("manual.odt"),
        "earlier": {"subject": "Clay", "text": "Dug on Monday.", "attached": {"notes.md": b"# Pit\n\nTwo metres."}},
    }
    found = read_mail(attached=attached)
    assert [each for each in headings(found) if each[1] != "Loading"] == [
        *((1, "Firing"), (2, "Übersicht.xlsx"), (3, "Data"), (2, "letter.pdf"), (2, "sign.png")),
        *((2, "manual.odt"), (3, "Kiln manual"), (2, "earlier"), (3, "notes.md"), (4, "Pit")),
    ]
    expected = {"| 6 | 1222 |", "The glaze arrived.", "Signed in the harbour office.", "Keep it damp"}
    assert expected | {"Mind the hot shelf", "Subject: Clay", "Dug on Monday.", "Two metres."} <= set(lines(found))
    assert {span.page for span in found.reading.spans} == {None}
    assert found.warnings == []


def test_an_attachment_that_cannot_be_read_is_a_warning(read_mail):
    attached = {
        "locked.pdf": samples.pdf("Secret", password="kiln"),
        "all.zip": office.pack({"a.txt": "a"}),
        "cut.doc": formats.saved("manual.doc")[:3000],
        "empty.txt": b"",
        "../../good.txt": b"Still read.",
    }
    found = read_mail(attached=attached)
    causes = ["password", "Unpack it", "cut short", "empty"]
    for name, cause, warning in zip(list(attached)[:4], causes, found.warnings, strict=True):
        assert warning.startswith(f"Attachment {name}: It was not read.") and cause in warning
    assert lines(found)[-1] == "Still read."


def test_nesting_has_a_limit(read_mail):
    message = {"text": "Level 7."}
    for level in reversed(range(7)):
        message = {"text": f"Level {level}.", "subject": str(level), "attached": {"inner": message}}
    found = read_mail(**message)
    assert [line for line in lines(found) if line.startswith("Level")] == [f"Level {level}." for level in range(6)]
    assert "are read 5 deep" in found.warnings[0]


def test_messages_that_are_attached_as_files_count_as_nested():
    data = b"From: a@example.org\n\nInnermost."
    for _ in range(7):
        data = formats.mail(attached={"inner.eml": data}).as_bytes()
    found = read_bytes(data, "a.eml")
    assert "Innermost." not in found.reading.text and "are read 5 deep" in found.warnings[0]


def test_attachments_and_scanned_pages_past_their_limits_are_warnings(read_mail, monkeypatch):
    monkeypatch.setattr(reading, "MAX_ATTACHMENTS", 1)
    monkeypatch.setattr(reading, "MAX_SCANNED_PAGES", 0)
    found = read_mail(attached={"scan.pdf": samples.pdf(samples.Scanned("Kiln")), "b.txt": b"Unread"})
    assert "Page 1: Only 0 scanned pages" in found.warnings[0] and "first 1 attachments" in found.warnings[-1]


def test_a_picture_in_the_body_is_read_in_its_place():
    message = formats.mail(html='<p>Before</p><img src="cid:sign@kiln" alt="Sign"><p>After</p>')
    message.get_payload()[1].add_related(office.sign("Keep it damp"), "image", "png", cid="<sign@kiln>")
    found = read_bytes(message.as_bytes(), "a.eml")
    assert [line for line in lines(found)[-4:] if "picture:" not in line] == ["Before", "Keep it damp", "After"]
    assert len(headings(found)) == 1 and found.warnings == []


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"Content-Type: text/plain; charset=koi8-r\n\n" + "Печь".encode("koi8-r"), "Печь"),
        (b"Content-Type: text/plain; charset=ISO-8859-1\n\n\x93Caf\xe9\x94", "“Café”"),
        ("Content-Type: text/plain; charset=us-ascii\n\nThe café is naïve".encode(), "The café is naïve"),
        ("Content-Type: text/plain; charset=iso-8859-1\n\nThe café".encode("utf-16"), "The café"),
        ("Content-Type: text/plain; charset=iso-8859-1\n\nThe café".encode(), "The café"),
        (b"Content-Type: text/plain; charset=nonsense\n\nKiln", "Kiln"),
        (b"Content-Type: text/plain; format=flowed; delsp=yes\r\n\r\nstone \r\nware", "stoneware"),
        (b"From me Tue Mar 5\nSubject: =?utf-8?q?Caf=C3?=\n =?utf-8?q?=A9?=\n\nKiln", "Subject: Café"),
        ("Subject: Обжиг в печи\n\nKiln".encode(), "Subject: Обжиг в печи"),
        (b"To: Park, Zoe; Bo\nDate: soon\n\nKiln", "To: Park, Zoe; Bo"),
    ],
)
def test_mail_as_programs_really_write_it(data, expected):
    assert expected in lines(read_bytes(data, "a.eml"))


def test_an_outlook_body_that_is_only_rtf_is_read():
    streams = formats.outlook(text="", more={0x1009: compressed_rtf.compress(rb"{\rtf1\ansi Caf\'e9 at noon\par}")})
    assert lines(read_bytes(formats.compound(streams), "a.msg"))[-1] == "Café at noon"


def test_a_signed_outlook_message_is_read():
    signed = {"smime.p7m": b"Content-Type: text/plain\r\n\r\nSigned words."}
    streams = formats.outlook(text="", attached=signed, more={0x1A: "IPM.Note.SMIME.MultipartSigned"})
    assert lines(read_bytes(formats.compound(streams), "a.msg"))[-1] == "Signed words."


def test_an_encrypted_message_says_so():
    sealed = formats.outlook(text="", attached={"smime.p7m": b"0"}, more={0x1A: "IPM.Note.SMIME"})
    with pytest.raises(Encrypted, match="decrypted text"):
        read_bytes(formats.compound(sealed), "a.msg")
    with pytest.raises(Encrypted, match="decrypted text"):
        read_bytes("Content-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nMIAG", "a.eml")


def test_a_message_without_a_body_gets_a_warning(read_mail):
    assert "no text besides its headers" in read_mail(text="").warnings[0]
