"""Mailboxes, character sets, what wraps a message, and Outlook's items that are no messages."""

import base64
import binascii
import struct
import uuid

import compressed_rtf
import pytest
from asn1crypto import cms

from tests.support import formats
from tests.support.saved import headings, lines, read_bytes

SEPARATOR = b"From zoe@example.org Tue Mar  5 09:30:00 2024\n"


def outlook(streams):
    return read_bytes(formats.compound(streams), "a.msg")


@pytest.mark.parametrize("name", ["a.mbox", "Inbox", "a.eml"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_mailbox_has_a_section_for_each_message(name, line_end):
    first = formats.mail(attached={"log.txt": b"Cone six."}).as_bytes()
    second = b"Subject: Glaze\n\n>From now on, dip twice.\n\nFrom 9 to 10:30 we rest.\n"
    found = read_bytes((SEPARATOR + first + b"\n" + SEPARATOR + second).replace(b"\n", line_end), name)
    assert len(headings(found)) == 3 and found.warnings == []
    assert {"The kiln is lit.", "Cone six.", "From now on, dip twice.", "From 9 to 10:30 we rest."} <= {*lines(found)}


def test_spaces_that_pad_encoded_lines_are_no_damage():
    found = read_bytes(b"Subject: Kiln\nContent-Transfer-Encoding: base64\n\nQ29uZSBz \naXgu\t\n \n", "a.eml")
    assert (lines(found)[-1], found.warnings) == ("Cone six.", [])


def test_an_encrypted_message_does_not_cost_its_mailbox():
    locked = b"Content-Type: multipart/encrypted; boundary=b\n\n--b--\n"
    found = read_bytes(SEPARATOR + locked + SEPARATOR + formats.mail().as_bytes(), "a.mbox")
    assert "The kiln is lit." in lines(found)
    assert [warning[:52] for warning in found.warnings] == ["Message 1: It was not read. The message is encrypted"]


@pytest.mark.parametrize(
    ("charset", "data", "text"),
    [
        ("latin1", b"\x8040", "€40"),
        ("ISO_8859-9", b"\x80 \xfe", "€ ş"),
        ("gb2312", "朱镕基".encode("gbk"), "朱镕基"),
        ("ks_c_5601-1987", "똠방".encode("cp949"), "똠방"),
        ("shift_jis", "①窯".encode("cp932"), "①窯"),
        ("iso-2022-jp", "窯ｶﾏ".encode("iso2022_jp_ext"), "窯ｶﾏ"),
        ("iso-2022-jp", b"\x1b$B-!" + "窯".encode("iso2022_jp")[3:], "\ufffd窯"),
        ("euc-jp", b"\xad\xa1" + "会議".encode("euc_jp"), "①会議"),
        ("iso-2022-kr", "가마".encode("iso2022_kr"), "가마"),
        ("utf-8", "Печь".encode() + b"\xff", "Печь\ufffd"),
        ("zlib", b"Kiln", "Kiln"),
    ],
)
def test_a_subject_a_name_and_a_body_are_decoded_alike(charset, data, text):
    word = f"=?{charset}?B?{base64.b64encode(data).decode()}?="
    head = f"Subject: Re: {word} again\nFrom: {word} <a@example.org>\nContent-Type: text/plain; charset={charset}\n\n"
    found = read_bytes(head.encode() + data, "a.eml")
    assert lines(found)[-3:] == [f"Subject: Re: {text} again", f"From: {text} <a@example.org>", text]
    assert bool(found.warnings) == ("\ufffd" in text)


def test_flowed_lines_are_joined_within_their_depth_of_quoting():
    body = b"> Fire to \n> cone six \n>> or to \n>> seven\n-- \nZoe"
    found = read_bytes(b"Content-Type: text/plain; format=flowed\n\n" + body, "a.eml")
    assert [line.strip() for line in lines(found)] == ["> Fire to cone six", ">> or to seven", "--", "Zoe"]


def test_a_uuencoded_file_is_an_attachment():
    text = "See the log.\n\nbegin 644 log.txt\n" + binascii.b2a_uu(b"Cone six.").decode() + "`\nend\n"
    assert lines(read_bytes(formats.mail(text).as_bytes(), "a.eml"))[-3:] == ["See the log.", "## log.txt", "Cone six."]


def signed(content):
    inner = {"content_type": "data", "content": content}
    data = {"version": "v1", "digest_algorithms": [], "encap_content_info": inner, "signer_infos": []}
    return cms.ContentInfo({"content_type": "signed_data", "content": data}).dump()


def test_an_opaque_signature_is_opened_in_both_formats():
    sealed = signed(b"Content-Type: text/plain\r\n\r\nSigned words.")
    head = b"Content-Type: application/pkcs7-mime\nContent-Transfer-Encoding: base64\n\n"
    streams = formats.outlook(text="", attached={"smime.p7m": sealed}, more={0x1A: "IPM.Note.SMIME"})
    for found in (read_bytes(head + base64.encodebytes(sealed), "a.eml"), outlook(streams)):
        assert (lines(found)[-1], found.warnings) == ("Signed words.", [])


def winmail(text):
    def attribute(level, number, value):
        return struct.pack("<BHHI", level, number, 6, len(value)) + value + struct.pack("<H", sum(value) % 65536)

    def one_property(kind, number, value):
        named = struct.pack("<HH16xIII", 3, 0x8000, 0, 0x8510, 1)
        own = struct.pack("<HHII", kind, number, 1, len(value)) + value + bytes(-len(value) % 4)
        return struct.pack("<I", 2) + named + own

    body = one_property(0x102, 0x1009, compressed_rtf.compress(rb"{\rtf1\ansi %s\par}" % text))
    name = one_property(0x1F, 0x3707, "Журнал печи.txt\0".encode("utf-16-le"))
    file = [(0x9002, bytes(14)), (0x8010, b"LOG~1.TXT\0"), (0x800F, b"Cone six."), (0x9005, name)]
    return b"\x78\x9f\x3e\x22\1\0" + attribute(1, 0x9003, body) + b"".join(attribute(2, *each) for each in file)


@pytest.mark.parametrize(("text", "more"), [(b"The kiln is lit.", []), (b"It is hot.", ["It is hot."])])
def test_winmail_gives_its_files_and_its_text_once(text, more):
    found = read_bytes(formats.mail(attached={"winmail.dat": winmail(text)}).as_bytes(), "a.eml")
    shown = lines(found)
    assert shown[shown.index("The kiln is lit.") + 1 :] == [*more, "## Журнал печи.txt", "Cone six."]


def test_a_winmail_that_is_cut_short_is_a_warning():
    found = read_bytes(formats.mail(attached={"winmail.dat": winmail(b"Hot")[:-9]}).as_bytes(), "a.eml")
    assert "What winmail.dat holds was not read" in found.warnings[0]


def test_outlook_reads_narrow_strings_in_the_code_page_of_the_language():
    streams = formats.outlook(more={0xC1A: ""}) | {"__substg1.0_0C1A001E": "Łucja Żak".encode("cp1250")}
    streams["__properties_version1.0"] += struct.pack("<HHIQ", 3, 0x3FF1, 6, 1045)
    assert "From: Łucja Żak <zoe@example.org>" in lines(outlook(streams))


def test_outlook_gives_the_fields_of_appointments_and_contacts():
    streams = formats.outlook(more={0x8001: "Yard", 0x3A16: "Clay Co", 0x3A1C: "555 0100"})
    streams["__nameid_version1.0"] = {
        "__substg1.0_00020102": uuid.UUID("00062002-0000-0000-c000-000000000046").bytes_le,
        "__substg1.0_00030102": struct.pack("<IHH", 0x8208, 6, 1),
    }
    assert {"Location: Yard", "Company: Clay Co", "Mobile phone: 555 0100"} <= set(lines(outlook(streams)))
