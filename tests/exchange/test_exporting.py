"""An export as OpenContracts takes it, and as Postil takes it back."""

import io
import tempfile
import zipfile

import docx
import pytest

from postil.application.client.exchanging import export_corpus
from postil.errors import NotFound
from tests.exchange.test_corpus import data_of, packed
from tests.exchange.test_imported_annotations import imported
from tests.support.running import in_process


def word_file():
    document, file = docx.Document(), io.BytesIO()
    for title, words in {"Rent": "It is due monthly.", "Notice": "Give ninety days."}.items():
        document.add_heading(title)
        document.add_paragraph(words)
    document.save(file)
    return file.getvalue()


FILES = {
    "lease.docx": word_file(),
    "lease.html": b"<h1>Rent</h1><p>It is due monthly.</p><h1>Notice</h1><p>Give ninety days.</p>",
    "lease.md": b"# Rent\n\nIt is due monthly.\n\n# Notice\n\nGive ninety days.",
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exporting")
    with in_process(folder, workers=False) as postil:
        for name, content in FILES.items():
            (folder / name).write_bytes(content)
            postil.call("knowledge-add", file_path=str(folder / name), wait_seconds=0)
        postil.drain()
        export_corpus(postil.store.settings, folder / "corpus.zip", lambda *_: None)
    return folder / "corpus.zip"


@pytest.mark.parametrize("name", FILES)
def test_a_format_that_opencontracts_would_parse_again_goes_as_the_text_that_its_spans_count_in(corpus, name):
    document = data_of(corpus)["annotated_docs"][name]
    spans = [each["annotation_json"] for each in document["labelled_text"]]
    with zipfile.ZipFile(corpus) as zipped:
        assert (zipped.read(name), document["file_type"]) == (b"\0", "text/plain")
    assert [document["content"][span["start"] : span["end"]].lstrip("# ") for span in spans] == ["Rent", "Notice"]


def test_the_originals_come_back_byte_for_byte(corpus, idle):
    assert imported(idle, corpus).warnings == []
    contents, originals = idle.workspace.contents, {}
    for each in idle.call("knowledge-show")["documents"]:
        originals[each["filename"]] = contents.blobs.get(contents.original_key(each["document_id"]))
    assert originals == FILES


def test_an_archive_that_has_lost_an_original_is_refused(corpus, idle, tmp_path):
    without = packed(tmp_path / "without.zip", data_of(corpus), **dict.fromkeys(FILES, b"\0"))
    with pytest.raises(NotFound, match=r"originals/lease\.docx"):
        imported(idle, without)


def test_an_export_needs_no_room_in_the_systems_temporary_folder(idle, tmp_path, monkeypatch):
    idle.call("knowledge-add", text="Rent is due monthly.", wait_seconds=0)
    idle.drain()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "unusable"))
    assert export_corpus(idle.store.settings, tmp_path / "corpus.zip", lambda *_: None).document_count == 1
