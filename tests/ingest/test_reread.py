"""`postil reread` brings today's readers to what is stored."""

from contextlib import ExitStack

import pytest

from postil.application.client.opening import on_store
from postil.application.upkeep import repairs as upkeep
from postil.errors import InvalidArgument, NotFound, Unreadable
from postil.formats.web.html import HtmlReader
from postil.ingest import stages
from postil.settings import Settings
from tests.support.running import in_process, run_json
from tests.support.sessions import Session

PAGE = "<h1>Harbour</h1><p>Boats leave on the ebb.<h2>Fees</h2><p>Pilotage costs ninety."


@pytest.fixture
def client(tmp_path):
    with in_process(tmp_path) as running:
        yield running


@pytest.fixture
def reread(tmp_path, client):
    library = on_store(Settings(store=str(tmp_path / "store")))
    # The client's threads do the work, so that they see what a test has patched.
    library.store.workers = ExitStack
    return lambda *ids, collection=None: upkeep.reread(library, ids, collection, lambda *_: None)


def add_as_before(client, monkeypatch, page=PAGE, **arguments):
    """The older reader misses the last block."""

    def extract(reader, original, pages, real=HtmlReader.extract):
        part = real(reader, original, pages)
        part.blocks.pop()
        return part

    with monkeypatch.context() as older:
        older.setattr(stages, "READERS_VERSION", 1)
        older.setattr(HtmlReader, "extract", extract)
        return client.call("knowledge-add", text=page, filename="harbour.html", **arguments)["document_id"]


def ids(report):
    return [document.document_id for document in report.documents]


def test_what_older_readers_read_is_read_again_and_keeps_its_id_annotations_and_index(client, reread, monkeypatch):
    old = add_as_before(client, monkeypatch)
    new = client.call("knowledge-add", text="Bees swarm in May.", filename="bees.md")["document_id"]
    session = Session(client, document_id=old)
    session.annotate(session.chunk_with("ebb")["chunk_id"], tags=["tides"])
    entry = {"title": "Sailing", "exact_string": "Boats leave"}
    client.call("create_document_index", document_id=old, index_entries=[entry])
    assert "Pilotage" not in client.read(old)

    report = reread()
    assert (ids(report), report.skipped, report.errors) == ([old], 1, [])
    assert "Pilotage" in client.read(old)
    assert [hit["document_id"] for hit in client.search("boats ebb", tag="tides")] == [old]
    assert [each["title"] for each in client.call("get_document_index", document_id=old)["entries"]] == ["Sailing"]
    assert (ids(reread()), ids(reread(new, new))) == ([], [new])


def test_a_collection_narrows_it_and_a_wrong_name_is_refused(client, reread, monkeypatch):
    first = add_as_before(client, monkeypatch, collection="ports")
    second = add_as_before(client, monkeypatch)
    with pytest.raises(NotFound, match="no collection"):
        reread(collection="prots")
    with pytest.raises(NotFound, match="no document"):
        reread(first, "0" * 16)
    with pytest.raises(InvalidArgument, match="in the collection"):
        reread(second, collection="ports")
    assert (ids(reread(collection="ports")), ids(reread(collection="*"))) == ([first], [second])


def test_a_failure_is_reported_and_the_earlier_text_stands(client, reread, monkeypatch):
    document_id = add_as_before(client, monkeypatch)

    def refuse(*_):
        raise Unreadable("It broke.")

    with monkeypatch.context() as broken:
        broken.setattr(HtmlReader, "extract", refuse)
        report = reread()
    assert (ids(report), [error.message[-9:] for error in report.errors]) == ([], ["It broke."])
    assert "ebb" in client.read(document_id)
    assert [document.warnings for document in reread().documents] == [[]]


def test_the_command_does_the_work_itself(tmp_path, monkeypatch):
    with in_process(tmp_path) as client:
        document_id = add_as_before(client, monkeypatch)
    report = run_json("reread", "--store", tmp_path / "store")
    assert [(each["document_id"], each["status"]) for each in report["documents"]] == [(document_id, "ready")]
