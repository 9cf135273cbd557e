import zipfile

import pytest

from postil.errors import LimitExceeded, Unreadable, UnsupportedFormat
from postil.formats import limits, steps
from postil.settings import Settings
from postil.text.model import Original
from tests.support import office
from tests.support.saved import read_bytes

ROWS = [["Kiln", "Cone"], *([f"Kiln {number}", number] for number in range(49))]
FILES = {
    "docx": (lambda: office.word(lambda document: document.add_paragraph("Kiln")), "word/document.xml"),
    "pptx": (
        lambda: office.slides(
            lambda deck: deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text_frame.clear()
        ),
        "ppt/slides/slide1.xml",
    ),
    "xlsx": (lambda: office.sheet(ROWS), "xl/sharedStrings.xml"),
}


def inspect(tmp_path, kind, data, **settings):
    (path := tmp_path / f"a.{kind}").write_bytes(data)
    return steps.inspect(kind, Original(path, path.name, Settings(**settings)))


@pytest.mark.parametrize("kind", FILES)
def test_a_file_that_unpacks_too_far_is_refused_before_it_is_read(tmp_path, kind):
    data = office.pack(office.unpack(FILES[kind][0]()) | {"padding": bytes(3_000_000)})
    with pytest.raises(LimitExceeded, match=r"2,000,000 \(POSTIL_MAX_UNPACKED_BYTES\)"):
        inspect(tmp_path, kind, data, max_unpacked_bytes=2_000_000)


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_one_cell_too_many_is_refused_before_the_file_is_read(tmp_path, kind):
    data = office.sheet(ROWS) if kind == "xlsx" else "".join(f"{a},{b},,\n" for a, b in ROWS).encode()
    assert inspect(tmp_path, kind, data, max_cells=100).page_count == 1
    with pytest.raises(LimitExceeded, match=r"99 \(POSTIL_MAX_CELLS\)"):
        inspect(tmp_path, kind, data, max_cells=99)


def test_cells_that_the_quick_count_misses_are_counted_while_reading():
    parts = office.unpack(office.sheet(ROWS))
    parts["xl/worksheets/sheet1.xml"] = parts["xl/worksheets/sheet1.xml"].replace(b"</v>", b"</v >")
    with pytest.raises(LimitExceeded, match="POSTIL_MAX_CELLS"):
        read_bytes(office.pack(parts), "a.xlsx", max_cells=99)


def test_packing_that_cannot_be_bounded_is_never_unpacked(tmp_path):
    data = office.pack(office.unpack(office.sheet(ROWS)), zipfile.ZIP_BZIP2)
    with pytest.raises(UnsupportedFormat, match="archive"):
        read_bytes(data, "a.xlsx")
    with pytest.raises(Unreadable, match="damaged"):
        inspect(tmp_path, "xlsx", data)


def test_a_shared_string_cannot_multiply_without_end():
    with pytest.raises(LimitExceeded, match="POSTIL_MAX_FILE_BYTES"):
        read_bytes(office.sheet([["x" * 30_000] * 2] * 50), "a.xlsx", max_file_bytes=1_000_000)


def test_the_markup_held_at_one_time_is_bounded_but_a_long_document_streams(monkeypatch):
    monkeypatch.setattr(limits, "MAX_NODES", 60_000)
    run = "<w:r><w:t>a long enough run</w:t></w:r>"
    assert len(read_bytes(office.word_xml(f"<w:p>{run * 100}</w:p>" * 400), "a.docx").reading.spans) == 400
    for data, name in [(office.word_xml(f"<w:p>{run * 40_000}</w:p>"), "a.docx"), ("<p>a" * 40_000, "a.html")]:
        with pytest.raises(LimitExceeded, match="60,000 elements"):
            read_bytes(data, name)


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("padding", ["", "<!-- a comment -->"])
def test_entities_are_never_resolved(tmp_path, kind, padding):
    (private := tmp_path / "private.txt").write_text("private")
    make, part = FILES[kind]
    doctype = f'?>{padding}<!DOCTYPE a [<!ENTITY far SYSTEM "{private.as_uri()}"><!ENTITY near "x">]>'
    data = office.edit(office.edit(make(), part, "?>", doctype), part, "</", "&far;&near;</")
    with pytest.raises(Unreadable, match="DOCTYPE"):
        read_bytes(data, f"a.{kind}")


def test_entities_in_xhtml_are_never_resolved():
    page = '<?xml version="1.0"?><!DOCTYPE html [<!ENTITY near "expanded">]><html><body><p>&near;</p></body></html>'
    assert "expanded" not in read_bytes(page, "a.xhtml").reading.text
