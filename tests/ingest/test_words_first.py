"""A new document serves by its words while it is embedded."""

import time

import lancedb
import pytest

from postil.application import admitting
from postil.errors import Unreadable
from postil.ingest.handover import Handover
from postil.ingest.request import Request
from postil.search.index.vectors import VectorStore
from tests.support.aws import new_backends
from tests.support.running import in_process
from tests.support.samples import BEES, KILN

# More passages than one message embeds.
LOCKERS = "\n\n".join(f"# Locker {number}\n\nIt holds the part QX{number}77B." for number in range(40))
LONG = f"# Glazing\n\nThe celadon glaze cracks in frost.\n\n{LOCKERS}"


def add_without_vectors(client, text=LONG, **arguments):
    document_id = client.call("knowledge-add", text=text, wait_seconds=0, **arguments)["document_id"]
    while client.step("extract", "index"):
        pass
    return document_id


def stage(client, document_id):
    document = client.show(document_id)
    return document["status"], document["searchable"]


def pending(client, **scope):
    return client.call("knowledge-search", query="celadon", **scope)["pending"]


def rows(client):
    """For each row of the index, whether it has a vector."""
    location = client.workspace.writer.location
    database = lancedb.connect(location.uri, storage_options=dict(location.options) or None)
    table = database.open_table(client.workspace.catalog.state.get().generation.id)
    return [vector is not None for vector in table.to_arrow()["vector"].to_pylist()]


def refuse(*_):
    raise Unreadable("It broke.")


@pytest.mark.parametrize("store", ["embedded", "aws"])
def test_a_document_is_read_outlined_found_and_searched_before_it_has_a_vector(tmp_path, store):
    with in_process(tmp_path, workers=False, backends=new_backends() if store == "aws" else None) as client:
        document_id = client.call("knowledge-add", text=LONG, wait_seconds=0)["document_id"]
        assert (stage(client, document_id), pending(client)) == (("queued", "none"), 1)

        def served():
            found = client.call("knowledge-find", text="QX1277B")
            return [
                client.read(document_id),
                client.call("get_document_index", document_id=document_id),
                (found["matches"], found["total"], found["message"]),
                [(hit["chunk_id"], hit["text"]) for hit in client.search("celadon", top_k=1)],
            ]

        while client.step("extract", "index"):
            pass
        assert (stage(client, document_id), pending(client)) == (("processing", "words"), 1)
        assert rows(client) == [False] * 41
        early = served()
        assert early[2][1] == 1 and "celadon glaze" in early[3][0][1]

        client.drain()
        assert (stage(client, document_id), pending(client)) == (("ready", "full"), 0)
        assert rows(client) == [True] * 41
        assert served() == early
        # No text was deleted, so the table is not due for a rewrite.
        assert client.workspace.catalog.state.get().generation.deleted_at is None


def test_it_is_not_said_to_lack_an_answer_before_it_is_embedded(idle):
    add_without_vectors(idle)
    found = idle.call("knowledge-search", query="pottery in cold weather", each_document=True)
    assert (found["results"], found["without_hits"]) == ([], [])
    assert "still being read" in found["message"]


def test_nothing_is_written_on_it_until_it_is_ready(idle):
    document_id = add_without_vectors(idle)
    entries = [{"title": "Glazing", "exact_string": "The celadon glaze"}]
    for tool, arguments in (("start_session", {}), ("create_document_index", {"index_entries": entries})):
        refusal = idle.refusal(tool, document_id=document_id, **arguments)
        assert refusal.code == "conflict" and "ready" in refusal.message


def test_a_replacement_appears_all_at_once(idle):
    old = idle.call("knowledge-add", text="The celadon glaze is green.", wait_seconds=0)["document_id"]
    idle.drain()
    new = add_without_vectors(idle, replaces=old)
    while idle.step("embed"):
        assert stage(idle, new) == ("processing", "none")
        assert [hit["document_id"] for hit in idle.search("celadon")] == [old]
        assert idle.call("knowledge-find", text="celadon")["total"] == 1
        assert idle.refusal("knowledge-read", document_id=new).code == "conflict"
    assert pending(idle) == 1
    idle.drain()
    assert {hit["document_id"] for hit in idle.search("celadon")} == {new}


@pytest.mark.parametrize("old_is_embedded_first", [True, False])
def test_a_file_that_is_edited_before_it_is_embedded_never_leaves_search(idle, tmp_path, old_is_embedded_first):
    def add(text, **metadata):
        path.write_text(text)
        return admitting.admit_file(idle.workspace, path, Request("", "default", metadata=metadata)).document.id

    def found():
        return {hit["document_id"] for hit in idle.search("celadon")}

    path = tmp_path / "glazes.md"
    old = add(LONG, room=1)
    while idle.step("extract", "index"):
        pass
    new = add(f"{LONG} Locker 40 is empty.")
    while old_is_embedded_first and idle.step("embed", "index"):
        assert found() == {old}
    while idle.step():
        assert found() in ({old}, {new})
    assert found() == {new}
    assert [(each["document_id"], each["metadata"]) for each in idle.call("knowledge-show")["documents"]] == [
        (new, {"room": 1})
    ]


@pytest.mark.parametrize("failing", [(VectorStore, "embed_part"), (Handover, "prepare")])
def test_a_document_that_fails_disappears_again(idle, monkeypatch, failing):
    document_id = add_without_vectors(idle)
    assert idle.search("celadon")
    monkeypatch.setattr(*failing, refuse)
    idle.drain()
    assert (stage(idle, document_id), pending(idle)) == (("failed", "none"), 0)
    assert idle.search("celadon") == []
    assert idle.call("knowledge-find", text="celadon")["total"] == 0
    assert "It broke." in idle.refusal("knowledge-read", document_id=document_id).message
    idle.store.sweep(time.time() + 60)
    idle.drain()
    assert rows(idle) == []
    assert idle.workspace.catalog.state.get().generation.deleted_at is not None


def test_a_lost_wake_up_only_delays_the_words(idle):
    document_id = idle.call("knowledge-add", text=LONG, wait_seconds=0)["document_id"]
    idle.step("extract")
    while delivery := idle.queue.receive(["embed", "index"], 600):
        idle.queue.ack(delivery)
    for entry in idle.workspace.tasks.changed(10):
        idle.workspace.tasks.mark_handled(entry)
    idle.store.sweep(time.time() + 60)
    idle.step("index")
    assert stage(idle, document_id) == ("processing", "words")


@pytest.mark.parametrize("count", [3, 40])
def test_a_bulk_load_of_short_files_counts_as_pending_only_where_it_is_in_scope(idle, tmp_path, count):
    ready = idle.call("knowledge-add", text=KILN, collection="shed", wait_seconds=0)["document_id"]
    idle.drain()
    for number in range(count):
        path = tmp_path / f"hive-{number}.md"
        path.write_text(f"{BEES} Hive {number} is painted celadon.")
        admitting.admit_file(idle.workspace, path, Request("", "hives", bulk=True, metadata={"odd": number % 2 == 1}))
    while idle.step("extract", "index"):
        pass
    assert idle.call("knowledge-find", text="celadon")["total"] == count
    assert len(idle.search("celadon", top_k=50)) == count
    assert pending(idle) == pending(idle, collection="hives") == count
    assert pending(idle, collection="shed") == pending(idle, document_ids=[ready]) == 0
    assert pending(idle, path="hive-1.md") == 1
    assert pending(idle, metadata={"odd": True}) == count // 2


def test_a_document_that_is_read_again_is_not_pending(idle):
    idle.call("knowledge-add", text=LONG, wait_seconds=0)
    idle.drain()
    document_id = add_without_vectors(idle, force_ocr=True)
    assert (stage(idle, document_id), pending(idle)) == (("processing", "full"), 0)
