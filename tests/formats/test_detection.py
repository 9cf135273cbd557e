import gzip
import io
import random
import subprocess
import sys
import zipfile

import PIL.Image
import pytest

from postil.errors import Encrypted, Unreadable, UnsupportedFormat
from postil.formats.detection import detect
from postil.formats.registry import FORMATS
from tests.support import formats, samples


def picture(kind):
    file = io.BytesIO()
    PIL.Image.new("RGB", (8, 8)).save(file, kind)
    return file.getvalue()


def archive(*names, content="<a/>"):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as opened:
        for name in names:
            opened.writestr(name, content)
    return file.getvalue()


def compound(*streams):
    """The signature and the directory of an OLE file."""
    names = [f"{name}\0".encode("utf-16-le") for name in ("Root Entry", *streams)]
    entries = [(name.ljust(64, b"\0") + bytes([len(name)])).ljust(128, b"\0") for name in names]
    return bytes.fromhex("d0cf11e0a1b11ae1").ljust(512, b"\0") + b"".join(entries)


@pytest.fixture
def told(tmp_path):
    def tell(content, name):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return detect(tmp_path / "file", name)

    return tell


SVG = '<svg xmlns="http://www.w3.org/2000/svg"><text>Kiln</text></svg>'
UNMISTAKABLE = [
    ("pdf", samples.pdf("Kiln")),
    ("pdf", b"Warning: a stray line from the server\n" + samples.pdf("Kiln")),
    ("png", picture("PNG")),
    ("jpeg", picture("JPEG")),
    ("tiff", picture("TIFF")),
    ("gif", picture("GIF")),
    ("bmp", picture("BMP")),
    ("webp", picture("WEBP")),
    ("heic", formats.saved("sign.heic")),
    ("doc", compound("WordDocument")),
    ("xls", compound("Workbook")),
    ("ppt", compound("PowerPoint Document")),
    ("msg", formats.compound(formats.outlook())),
    ("rtf", r"{\rtf1\ansi Kiln}"),
    ("odt", formats.saved("manual.odt")),
    ("odp", formats.saved("talk.odp")),
    ("ods", archive("content.xml", "mimetype", content="application/vnd.oasis.opendocument.spreadsheet-template")),
    ("epub", formats.epub("<p>Kiln</p>")),
    ("xlsb", archive("[Content_Types].xml", "xl/workbook.bin")),
    ("svg", f'<?xml version="1.0"?>\n<!-- drawn -->\n<!DOCTYPE svg [<!ENTITY a "b">]>\n{SVG}'),
    ("svg", SVG.encode("utf-16")),
    ("docx", archive("[Content_Types].xml", "word/document.xml", "word/embeddings/sheet.xlsx")),
    ("pptx", archive("[Content_Types].xml", "ppt/presentation.xml")),
    ("xlsx", archive("[Content_Types].xml", "xl/workbook.xml")),
    ("html", f"\ufeff<!-- saved -->\n<!DOCTYPE HTML>\n<p>{SVG}"),
    ("html", '<?xml version="1.0"?><html><body>Kiln</body></html>'.encode("utf-16-le")),
]


@pytest.mark.parametrize("name", ["file", "FILE.PDF", "file.txt", "file.doc", "file.csv", "file.md"])
def test_the_content_tells_the_format_whatever_the_name(told, name):
    assert [told(content, name) for _, content in UNMISTAKABLE] == [expected for expected, _ in UNMISTAKABLE]


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("cone,heat\n6,1222\n7,1239\n", "export.txt", "csv"),
        ("cone\theat\n6\t1222\n7\t1239\n".encode("utf-16"), "export.xls", "csv"),
        ("cone\n6\n", "CONES.CSV", "csv"),
        ("Dear Ann, hello\nWell, it fired\nYours, Bo\n", "letter.txt", "text"),
        ("# Kiln\n\nFire it.\n", "notes", "markdown"),
        ("# Fires the kiln\n\nimport kiln\n", "fire.py", "text"),
        ('<div align="center">Logo</div>\n\nText', "README.MD", "markdown"),
        ("<table><tr><td>6</td></tr></table>", "report.xls", "html"),
        ("Every PDF starts with %PDF-1.7 and ends with %%EOF, always.", "notes.md", "markdown"),
        ("a log\0 with a NUL and a \x1b[1mcolour\x1b[0m" + "\0" * 500, "kiln.log", "text"),
        (formats.mail().as_bytes(), "message", "eml"),
        ("Subject: Kiln\n\n<html>", "DRAFT.EML", "eml"),
        ("From: Ann\nTo: Bo\nSubject: a typed memo\n\nMIME-Version: 1.0\n", "memo.txt", "text"),
        (formats.notebook("# Kiln"), "download", "ipynb"),
        ('{"cone": 6, "heat": 1222}\n' * 5, "export.txt", "json"),
        ('{"cone": 6}', "fire.py", "text"),
        ("Kiln\n====\n", "README.RST", "rst"),
        ("# Kiln\n", "page.mdx", "mdx"),
        ("<config><kiln/></config>", "config.xml", "text"),
    ],
)
def test_kinds_of_text_are_told_apart(told, content, name, expected):
    assert told(content, name) == expected


@pytest.mark.parametrize(
    ("content", "name", "remedy"),
    [
        (compound("VisioDocument"), "plan.vsd", "Save it as .docx, .xlsx"),
        (b"\0\0\0\x1cftypmif1\0\0\0\0mif1avifmiaf", "a.heic", "Save it as .jpg,"),
        (archive("mimetype", content="application/vnd.oasis.opendocument.graphics"), "a.odg", "Convert it"),
        (archive("a.pdf", content=samples.pdf("Kiln")), "a.docx", "Unpack it"),
        (gzip.compress(b"Kiln", mtime=0), "a.txt", "Unpack it"),
        (random.Random(1).randbytes(4000), "a.txt", "Convert it"),
        (bytes(4000), "a.txt", "Convert it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsupported_file_gets_a_remedy_and_the_list_of_formats(told, content, name, remedy):
    with pytest.raises(UnsupportedFormat) as refusal:
        told(content, name)
    assert remedy in refusal.value.message
    assert refusal.value.valid_options == list(FORMATS)


def test_the_name_settles_a_compound_file_that_embeds_another_or_is_cut_short(told):
    assert told(compound("WordDocument", "Workbook"), "embeds-a-letter.xls") == "xls"
    assert told(compound(), "cut-short.ppt") == "ppt"


def test_an_encrypted_office_file_is_told_to_lose_its_password(told):
    with pytest.raises(Encrypted, match="remove its password"):
        told(compound("EncryptionInfo", "EncryptedPackage"), "a.docx")


def test_a_truncated_office_file_is_called_damaged(told):
    with pytest.raises(Unreadable, match="cut short"):
        told(archive("[Content_Types].xml", "word/document.xml")[:-40], "a.docx")


def test_telling_the_format_loads_no_parser(tmp_path):
    (tmp_path / "a").write_bytes("café,thé\n1,2\n3,4\n".encode("cp1252"))
    script = (
        "import sys, pathlib; from postil.formats.detection import detect;"
        "print(detect(pathlib.Path(sys.argv[1]), 'a'), {'lxml', 'PIL', 'numpy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "a"], text=True) == "csv set()\n"
