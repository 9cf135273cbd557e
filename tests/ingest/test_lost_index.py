"""A search index that is deleted, emptied or rolled back is rebuilt unasked, and no search hides the gap."""

import shutil

import pytest

from postil.errors import Unavailable
from postil.ingest import refill
from postil.search.index.table import TableWriter
from tests.support.samples import BEES, KILN, TIDES

QUERIES = ("stoneware", "queen bee", "harbour")


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("postil.ingest.worker.retry_pause", lambda deliveries: 0)


def add(client, *texts):
    added = [client.call("knowledge-add", text=text, wait_seconds=0)["document_id"] for text in texts]
    client.drain()
    return added


def counts(client):
    return [len(client.search(query)) for query in QUERIES]


def lose_index(client, tmp_path, way):
    index = tmp_path / "store/blobs/default/index"
    add(client, KILN)
    shutil.copytree(index, tmp_path / "earlier")
    add(client, BEES)
    (table,) = index.iterdir()
    if way == "emptied":
        for file in filter(lambda path: path.is_file(), table.rglob("*")):
            file.write_bytes(b"")
    else:
        shutil.rmtree(table / "data" if way == "without data" else index)
    if way == "rolled back":
        shutil.copytree(tmp_path / "earlier", index)


@pytest.mark.parametrize("way", ["deleted", "emptied", "rolled back", "without data"])
def test_an_add_does_not_hide_the_loss(idle, tmp_path, way):
    lose_index(idle, tmp_path, way)
    add(idle, TIDES)
    assert counts(idle) == [1, 1, 1]


@pytest.mark.parametrize("way", ["deleted", "emptied", "rolled back", "without data"])
def test_a_search_says_that_the_index_is_lost_and_has_it_rebuilt(idle, tmp_path, way):
    lose_index(idle, tmp_path, way)
    refusal = idle.refusal("knowledge-search", query="queen bee")
    assert refusal.code == "unavailable"
    assert "being rebuilt" in refusal.message and "postil reindex" in refusal.message
    # No worker runs, so it is the next search that rebuilds it.
    assert counts(idle) == [1, 1, 0]


def test_a_rebuild_that_is_cut_off_says_so_and_the_sweep_finishes_it(idle, tmp_path, monkeypatch):
    queries = dict(zip(add(idle, KILN, BEES, TIDES), QUERIES, strict=True))
    shutil.rmtree(tmp_path / "store/blobs/default/index")
    idle.refusal("knowledge-search", query="queen bee")
    monkeypatch.setattr(refill, "_BATCH_DOCUMENTS", 1)
    batches = []

    def die_after_writing_the_second(*arguments):
        batches.append(refill.refill_batch(*arguments))
        if len(batches) == 2:
            raise KeyboardInterrupt
        return batches[-1]

    monkeypatch.setattr("postil.ingest.writer.refill_batch", die_after_writing_the_second)
    idle.queue.ack(idle.queue.receive(["index"], 600))
    with pytest.raises(KeyboardInterrupt):
        idle.workspace.writer.handle()
    assert idle.workspace.catalog.state.get().generation.version > 0
    monkeypatch.setattr("postil.application.operations.searching._REBUILDING_SECONDS", 0)
    assert idle.refusal("knowledge-search", query=queries[max(queries)]).code == "unavailable"
    assert "being rebuilt" in idle.call("knowledge-search", query=queries[min(queries)])["message"]

    idle.store.sweep()
    idle.drain()
    generation = idle.workspace.catalog.state.get().generation
    assert counts(idle) == [1, 1, 1]
    assert TableWriter(idle.workspace.writer.location, generation.id)._table.count_rows() == 3


def test_an_outage_during_a_rebuild_leaves_no_document_out(idle, tmp_path, monkeypatch):
    lose_index(idle, tmp_path, "deleted")
    idle.refusal("knowledge-search", query="queen bee")

    def refuse(key):
        raise Unavailable("The store is down.")

    with monkeypatch.context() as outage:
        outage.setattr(idle.store.backends.blobs, "get", refuse)
        idle.drain()
    monkeypatch.setattr("postil.application.operations.searching._REBUILDING_SECONDS", 0)
    assert idle.refusal("knowledge-search", query="queen bee").code == "unavailable"
    idle.store.sweep()
    idle.drain()
    assert counts(idle) == [1, 1, 0]


def test_a_lost_index_is_rebuilt_in_any_store(on_each_store):
    on_each_store.add(KILN)
    on_each_store.drain()
    on_each_store.store.backends.blobs.delete_under("default/index")
    on_each_store.add(BEES)
    assert counts(on_each_store) == [1, 1, 0]
