"""While a document is read again, and if that fails, its published reading serves."""

import base64

import pytest

from postil.errors import Unreadable
from postil.ingest.handover import Handover
from postil.ingest.stages import Stages
from postil.search.index.table import TableWriter
from tests.support.http import site
from tests.support.samples import KILN, TIDES, pdf
from tests.support.sessions import Session

CONTENT = base64.b64encode(pdf(TIDES, KILN)).decode()


def add(client, **arguments):
    return client.call("knowledge-add", content_base64=CONTENT, wait_seconds=0, **arguments)["document_id"]


def served(server, document_id):
    """What each tool and route gives of the document."""
    client = server.local
    hits = client.search("harbour ebb")
    routes = ("index", "folio", "pages/1/image", "annotations")
    return [
        [(hit["text"], hit["page"]) for hit in hits],
        client.read(document_id, page=1),
        client.call("knowledge-view", document_id=document_id).data,
        client.call("get_document_index", document_id=document_id),
        Session(client, document_id=document_id).id,
        [server.get(f"/api/documents/{document_id}/{route}").raise_for_status().content for route in routes],
    ]


@pytest.fixture
def server(tmp_path):
    with site(tmp_path, workers=False) as running:
        yield running


def test_everything_is_served_at_every_step_and_what_is_written_meanwhile_is_kept(server, monkeypatch):
    client = server.local
    document_id = add(client)
    client.drain()
    session = Session(client, document_id=document_id)
    before = served(server, document_id)
    add(client, force_ocr=True)
    steps = 0
    while client.step("extract", "ocr", "embed"):
        assert served(server, document_id) == before
        steps += 1
    assert steps >= 4

    # This is after the new reading has inherited and its rows are in the index, but before it is published.
    def write_late(table, real=TableWriter.make_searchable):
        real(table)
        monkeypatch.undo()
        assert served(server, document_id) == before
        session.annotate(session.chunk_with("harbour")["chunk_id"], tags=["late"])

    monkeypatch.setattr(TableWriter, "make_searchable", write_late)
    client.drain()
    assert client.show(document_id)["processing_method"] == "ocr"
    assert [hit["page"] for hit in client.search("harbour ebb", tag="late")] == [1]


@pytest.mark.parametrize("failing", ["open", "ocr", "chunk", "embed", "index"])
def test_a_failure_at_any_step_leaves_the_document_as_it_was_but_for_a_warning(server, monkeypatch, failing):
    client = server.local
    document_id = add(client)
    client.drain()
    Session(client, document_id=document_id)
    before, shown = served(server, document_id), client.show(document_id)

    def refuse(*_):
        raise Unreadable("It broke.")

    def run(stages, document, part, real=Stages.run):
        return refuse() if document.job.work.step == failing else real(stages, document, part)

    with monkeypatch.context() as broken:
        broken.setattr(Stages, "run", run)
        broken.setattr(Handover, "prepare", refuse)
        add(client, force_ocr=True)
        client.drain()
    assert served(server, document_id) == before
    assert client.show(document_id) == shown | {
        "warnings": ["Reading it again failed, so the earlier text stands. It broke."]
    }

    add(client, force_ocr=True)
    client.drain()
    assert (client.show(document_id)["processing_method"], client.show(document_id)["warnings"]) == ("ocr", [])
