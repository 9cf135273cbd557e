"""Sessions on the library's documents, and what search makes of them."""

import json
from pathlib import Path

import httpx2
import pytest

from postil.application.operations import OPERATIONS
from postil.ingest.reindex import Reindex
from tests.support.client import connect
from tests.support.running import run, serving
from tests.support.samples import BEES
from tests.support.sessions import FEE, NOTE, Session

EXAMPLES = Path(__file__).parents[2] / "examples"
SCHEDULE = """# Fees

| Service | Fee |
| --- | --- |
| Order port | $550[^1] |
| Drop copy | $300 |

# Billing

Invoices are due within 30 days.

[^1]: The first two ports are free.
"""


def annotated(client):
    document_id = client.add(SCHEDULE, filename="fees.md")["document_id"]
    session = Session(client, document_id=document_id, unit="row")
    port, copy, note = (session.chunk_with(words)["chunk_id"] for words in ("$550", "$300", "two ports"))
    subtypes = {"fee_schedule": "port_fees_and_other_services"}
    session.annotate(port, **FEE, subtypes=subtypes, summary="Renting a zeppelin mooring", keywords=["QZX41"])
    session.annotate(copy, tags=["it's checked"])
    session.annotate(note, **NOTE)
    session.relate(port, note)
    client.drain()
    return document_id, session


def test_labels_are_searched_filtered_by_and_returned_also_after_a_reindex(on_each_store):
    client = on_each_store
    client.add(BEES)
    document_id, session = annotated(client)
    assert Session(client, document_id=document_id, unit="row").started == session.started
    assert session.started["expires_at"] is None
    assert session.chunk_with("$300")["text"] == "| Service | Fee |\n| --- | --- |\n| Drop copy | $300 |"

    def check():
        for query in ("what does it cost to moor an airship?", "QZX41"):
            hit = client.search(query)[0]
            assert [each.get("summary") for each in hit["annotations"]] == ["Renting a zeppelin mooring", None]
            assert [(each["relation_type"], each["text"]) for each in hit["related"]] == [
                ("footnotes", "[^1]: The first two ports are free.")
            ]
        for scope in (
            {"category": "fee_schedule"},
            {"subtype": "port_fees_and_other_services"},
            {"tag": "it's checked"},
        ):
            assert [each["section"] for each in client.search("invoices", min_relevance=0, **scope)] == [["Fees"]]
        assert client.search("invoices", min_relevance=0, tag="other") == []

    check()
    space = client.workspace
    Reindex(space.catalog, space.tasks, space.writer, space.settings.model, 1).run(lambda *_: None)
    check()

    session.annotate(session.chunk_with("$550")["chunk_id"], keywords=[], categories=[])
    client.drain()
    assert client.search("QZX41") == client.search("fee", min_relevance=0, category="fee_schedule") == []


def test_the_next_version_keeps_what_was_written_on_unchanged_chunks(on_each_store):
    client = on_each_store
    old_id, old = annotated(client)
    changed = SCHEDULE.replace("$300", "$350").replace("# Fees", "# Fees\n\nFrom April.")
    new_id = client.add(changed, filename="fees.md", replaces=old_id)["document_id"]
    client.drain()
    hit = client.search("QZX41")[0]
    assert (hit["document_id"], "two ports" in hit["related"][0]["text"]) == (new_id, True)

    new = Session(client, document_id=new_id, unit="row")
    carried = new.call("get_progress")["carry_over"]
    assert (carried["carried"], carried["not_carried"], carried["relations_carried"]) == (2, 1, 1)
    assert [new.chunk_with(words)["status"] for words in ("$550", "$350", "April")] == ["annotated", *["pending"] * 2]
    assert client.show(old_id)["status"] == "superseded"
    assert new_id in old.refusal("annotate_chunk", chunk_id="row-0", notes="Late").message
    assert old.export()[old.chunk_with("$300")["chunk_id"]]["tags"] == ["it's checked"]

    client.call("knowledge-remove", document_id=old_id, confirm=True)
    assert old.refusal("export_annotations").code == "not_found"


def test_a_hit_is_annotated_by_its_own_id(postil):
    document_id = postil.add(SCHEDULE)["document_id"]
    hit = postil.search("when must invoices be paid?")[0]
    Session(postil, document_id=document_id).annotate(hit["chunk_id"], notes="Ask about this")
    assert postil.search("when must invoices be paid?")[0]["annotations"][0]["notes"] == "Ask about this"


@pytest.mark.parametrize("name", ["annotate_document", "annotate_new_version"])
def test_a_prompt_walks_through_the_tools(idle, name):
    (message,) = idle.ask("get_prompt", name, {"document": "0123456789abcdef"}).messages
    named = {tool for tool in OPERATIONS if tool in message.content.text}
    assert {"start_session", "get_chunks", "annotate_chunks"} <= named
    assert "0123456789abcdef" in message.content.text


def test_the_example_goes_from_upload_to_export_as_the_manual_says(tmp_path):
    data = (EXAMPLES / "fee-schedule.pdf").read_bytes()
    with serving(tmp_path) as server, connect(server.url) as client:
        ticket = client.call("knowledge-upload", filename="fee-schedule.pdf", size_bytes=len(data))
        httpx2.put(ticket["url"], content=data, timeout=60).raise_for_status()
        session = Session(client, document_id=client.add(upload_id=ticket["upload_id"])["document_id"], unit="row")
        assert [session.chunk_with(words)["chunk_id"] for words in ("| RA |", "[^1]: ")] == ["row-2", "row-12"]
        items = [{"chunk_id": "row-2", **FEE, "relations": {"footnotes": ["row-12"]}}, {"chunk_id": "row-12", **NOTE}]
        assert session.call("annotate_chunks", annotations=items)["error_count"] == 0
        assert "0.25% of the value" in client.search("fee for removing liquidity")[0]["related"][0]["text"]

        exported = {"chunks": list(session.export().values())}
        assert httpx2.get(session.call("export_annotations")["download_url"], timeout=60).json() == exported
        for target in (["--url", server.url], ["--store", tmp_path / "store"]):
            assert run("annotations", session.id, "-o", tmp_path / "out.json", *target).returncode == 0
            assert json.loads((tmp_path / "out.json").read_text()) == exported
            (tmp_path / "out.json").unlink()
