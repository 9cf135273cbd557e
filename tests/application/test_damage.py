"""Damaged files are named with their remedy, and the remedy works."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext

import pytest

from postil.application.client.local import LocalLibrary
from postil.application.store import Store
from postil.application.upkeep import repairs as upkeep
from postil.application.upkeep.doctor import examine
from postil.catalog.contents import Contents
from postil.errors import Damaged, Unavailable
from postil.search.index.table import TableWriter
from postil.server.auth.keys import Keys
from postil.settings import Settings
from postil.storage.sqlite import SqliteQueue, SqliteRecords
from tests.support.aws import new_backends
from tests.support.samples import BEES, KILN
from tests.support.sessions import Session

DAMAGES = {
    "deleted": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "halved": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "a byte left": lambda file: file.write_bytes(file.read_bytes()[:1]),
    "zeroed": lambda file: file.write_bytes(bytes(file.stat().st_size)),
}


def faults(settings):
    return {check.name: check.message for check in examine(settings) if not check.ok}


def reindex(client, monkeypatch):
    # The fixture's own workers serve the queue.
    monkeypatch.setattr(client.store, "workers", nullcontext)
    return upkeep.reindex(LocalLibrary.of_owner(client.store), lambda *_: None)


@pytest.fixture
def closed_store(tmp_path):
    """A copy, which no connection has open, of a store that holds only a key."""
    store = Store(Settings(store=str(tmp_path / "live")))
    Keys(store.backends.records).create("owner")
    store.sweep()
    shutil.copytree(tmp_path / "live", tmp_path / "store", ignore=shutil.ignore_patterns("*-wal", "*-shm"))
    return Settings(store=str(tmp_path / "store"))


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_store_that_lost_its_records_is_refused_each_time(closed_store, tmp_path, damage):
    # Release 4afa291 left no file under `blobs` in such a store.
    shutil.rmtree(tmp_path / "store/blobs/_system")
    DAMAGES[damage](tmp_path / "store/records.sqlite")
    for _ in range(2):
        with pytest.raises(Damaged, match=r"records\.sqlite is damaged.*backup"):
            Store(closed_store)
    assert list(faults(closed_store)) == ["store"]


def test_a_store_whose_rows_were_deleted_is_refused(closed_store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "store/records.sqlite", isolation_level=None)) as database:
        database.execute("DELETE FROM records")
    with pytest.raises(Damaged, match=r"records\.sqlite are gone.*backup"):
        Store(closed_store)


def test_a_bucket_that_lost_its_records_is_refused(moto_bucket):
    settings = Settings(store=moto_bucket)
    backends = Store(settings).backends
    Keys(backends.records).create("owner")
    backends.blobs.delete_under("_system/records")
    with pytest.raises(Damaged, match="are gone"):
        Store(settings)


def test_a_stack_whose_table_is_empty_beside_its_documents_is_refused():
    backends = new_backends()
    backends.blobs.put("default/documents/0123456789abcdef/original", b"Text")
    with pytest.raises(Damaged, match="are gone"):
        Store(Settings(), backends)


def test_many_may_begin_one_store_at_once(tmp_path):
    for number in range(5):
        with ThreadPoolExecutor(6) as pool:
            stores = list(pool.map(Store, [Settings(store=str(tmp_path / str(number)))] * 6))
        assert len({store.backends.queue.identity for store in stores}) == 1


def test_a_damaged_page_is_named_when_it_is_met_and_by_doctor(closed_store, tmp_path):
    path = tmp_path / "store/records.sqlite"
    records = SqliteRecords(path)
    for number in range(40):
        records.put("default/notes", str(number), {"text": "x" * 2000})
    del records
    path.write_bytes(path.read_bytes()[:-4096] + b"\xa5" * 4096)
    with pytest.raises(Damaged, match=r"records\.sqlite is damaged") as raised:
        Store(closed_store).backends.records.page("default/notes")
    assert "Try again" not in raised.value.message
    assert "records.sqlite is damaged" in faults(closed_store)["store"]


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_queue_is_made_anew(closed_store, tmp_path, damage):
    DAMAGES[damage](tmp_path / "store/queue.sqlite")
    store = Store(closed_store)
    store.backends.queue.send("ocr", ["a"])
    assert store.backends.queue.receive(["ocr"], 600).body == "a"
    assert Keys(store.backends.records).are_required()


def test_those_who_had_a_deleted_queue_open_meet_in_the_new_one(tmp_path):
    one, other = SqliteQueue(tmp_path / "queue.sqlite"), SqliteQueue(tmp_path / "queue.sqlite")
    for file in tmp_path.glob("queue.sqlite*"):
        file.unlink()
    one.send("ocr", ["a"])
    assert other.receive(["ocr"], 600).body == "a"


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("vectors/*/0", "emptied"),
        ("vectors/*/0", "halved"),
        ("vectors/*/0", "zeroed"),
        ("text.md", "halved"),
        ("text.md", "deleted"),
        ("blocks.json.gz", "halved"),
        ("chunks.json.gz", "emptied"),
    ],
)
def test_doctor_names_a_derived_file_and_reindex_makes_it_again(postil, tmp_path, monkeypatch, name, damage):
    kiln = postil.add(KILN)["document_id"]
    Session(postil, document_id=kiln).annotate(f"{kiln}-0", notes="Checked")
    postil.drain()
    text = postil.read(kiln)
    (file,) = (tmp_path / "store/blobs/default/documents" / kiln / "1").glob(name)
    DAMAGES[damage](file)
    # A new process would have nothing cached.
    monkeypatch.setattr(Contents, "reading", Contents.load_reading)
    monkeypatch.setattr(Contents, "chunks", Contents.load_chunks)

    message = faults(postil.store.settings)["files"]
    assert str(file.relative_to(tmp_path / "store/blobs")) in message and "postil reindex" in message
    if not name.startswith(("vectors", "chunks")):
        assert "postil reindex" in postil.refusal("knowledge-read", document_id=kiln).message

    assert reindex(postil, monkeypatch).document_count == 1
    postil.drain()
    assert faults(postil.store.settings) == {}
    assert postil.read(kiln) == text
    assert postil.search("stoneware")[0]["annotations"][0]["notes"] == "Checked"


def test_annotations_are_not_laid_on_a_text_that_nothing_vouches_for(postil, tmp_path, monkeypatch):
    kiln = postil.add(KILN)["document_id"]
    Session(postil, document_id=kiln).annotate(f"{kiln}-0", notes="Checked")
    postil.drain()
    shutil.rmtree(tmp_path / "store/blobs/default/documents" / kiln / "1")
    monkeypatch.setattr(Contents, "chunks", Contents.load_chunks)
    with pytest.raises(Unavailable, match=kiln):
        reindex(postil, monkeypatch)
    assert "from a backup" in postil.show(kiln)["warnings"][-1]


def test_doctor_compares_the_catalog_with_the_originals_and_the_index(postil, tmp_path):
    kiln, bees = (postil.add(text)["document_id"] for text in (KILN, BEES))
    postil.drain()
    state, settings = postil.workspace.catalog.state, postil.store.settings
    assert faults(settings) == {}

    documents = tmp_path / "store/blobs/default/documents"
    shutil.copytree(documents / kiln, documents / "0123456789abcdef")
    (documents / kiln / "original").write_bytes(b"")
    table = TableWriter(postil.workspace.writer.location, state.get().generation.id)
    table.delete(list(table.row_ids([bees])[bees]))
    found = faults(settings)
    assert f"{kiln}/original" in found["files"] and "0123456789abcdef belongs to no document" in found["files"]
    assert (bees in found["index"], kiln in found["index"], "postil reindex" in found["index"]) == (True, False, True)

    shutil.rmtree(tmp_path / "store/blobs/default/index")
    assert f"{state.get().generation.id}.lance is missing" in faults(settings)["index"]


def test_an_index_that_is_to_be_rebuilt_is_rebuilt_by_a_search_where_no_worker_runs(idle):
    added = idle.call("knowledge-add", text=KILN, wait_seconds=0)["document_id"]
    idle.drain()
    idle.workspace.catalog.state.change(lambda state: state.begun_anew())
    result = idle.call("knowledge-search", query="stoneware")
    assert (result["results"][0]["document_id"], result["message"]) == (added, None)


def test_a_search_of_a_half_rebuilt_index_gives_what_it_can_and_says_that_it_is_partial(idle, monkeypatch):
    added = [idle.call("knowledge-add", text=f"{KILN} {n}", wait_seconds=0)["document_id"] for n in range(2)]
    idle.drain()
    idle.workspace.catalog.state.change(lambda state: state.begun_anew())
    monkeypatch.setattr("postil.ingest.refill._BATCH_DOCUMENTS", 1)
    idle.workspace.writer.refill_a_batch()
    with idle.workspace.writer.lease().held(0):
        result = idle.call("knowledge-search", query="stoneware")
    assert {hit["document_id"] for hit in result["results"]} == {min(added)}
    assert "partial" in result["message"]
