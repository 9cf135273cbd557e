"""A ZIP's names are read as their packer meant them, and its headers are not trusted."""

import io
import tracemalloc
import zipfile
import zlib

import pytest

from postil.errors import LimitExceeded, Unreadable, UnsupportedFormat
from postil.formats import archives
from postil.formats.containers import open_zip
from tests.support.archives import claiming_size, zipped


def names_in(data):
    with open_zip(io.BytesIO(data)) as archive:
        return ["/".join(entry.parts) for entry in archives.entries_of(archive)]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("utf-8", "Verträge/契約.pdf"),
        ("cp437", "Größe.txt"),
        ("cp850", "Verträge/Kündigung Müller.pdf"),
        ("cp437", "Señor Muñoz.docx"),
        ("cp437", "Compañía.pdf"),
        ("cp932", "A社.pdf"),
        ("cp852", "Umowa najmu Łódź.pdf"),
        ("cp866", "Договоры/Договор аренды.pdf"),
        ("cp932", "契約書/予定表.pdf"),  # Two of these characters end in the byte of a backslash.
        ("gbk", "合同/保密协议.pdf"),
        ("cp949", "계약서.pdf"),
    ],
)
def test_a_name_that_states_no_encoding_is_read_as_it_was_meant(encoding, name):
    assert names_in(zipped({name.encode(encoding): "x"})) == [name]


def test_a_unicode_name_beside_the_legacy_one_is_preferred():
    info = zipfile.ZipInfo("__.txt")
    field = b"\x01" + zlib.crc32(b"__.txt").to_bytes(4, "little") + "Ωψ.txt".encode()
    info.extra = b"\x75\x70" + len(field).to_bytes(2, "little") + field
    assert names_in(zipped([(info, "x")])) == ["Ωψ.txt"]


def test_names_lose_whatever_would_lead_out_of_the_archive():
    files = dict.fromkeys(["../../a.md", "/etc/b.md", "c\\..\\d.md", "./e\n.md", "f/", "Mu\u0308ller.md"], "x")
    assert names_in(zipped(files)) == ["a.md", "etc/b.md", "c/d.md", "e .md", "Müller.md"]


@pytest.mark.parametrize(
    ("method", "error"), [(zipfile.ZIP_DEFLATED, Unreadable), (zipfile.ZIP_BZIP2, UnsupportedFormat)]
)
def test_a_member_that_is_larger_than_it_claims_is_not_unpacked(tmp_path, method, error):
    data = claiming_size(zipped({"a.txt": bytes(40_000_000)}, method), 100)
    tracemalloc.start()
    try:
        with open_zip(io.BytesIO(data)) as archive, pytest.raises(error):
            archives.unpack(archive, 0, tmp_path / "member")
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_a_huge_directory_is_refused_unread():
    size = 20_000_000
    end = b"PK\x05\x06" + bytes(8) + size.to_bytes(4, "little") + bytes(6)
    with pytest.raises(LimitExceeded, match="too many files"):
        names_in(bytes(size) + end)
