import time

from postil.search.index.table import TableWriter
from tests.support.samples import BEES


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_storage_bytes_is_what_lies_on_disk_and_a_quiet_store_sheds_its_waste(idle, tmp_path, monkeypatch):
    monkeypatch.setattr("postil.search.index.location._KEEP_ON_A_DISK_SECONDS", 120)
    for number in range(10):
        idle.call("knowledge-add", text=f"# Hive {number}\n\n{BEES}", wait_seconds=0)
        idle.drain()
    store, index = tmp_path / "store", tmp_path / "store/blobs/default/index"
    loaded, loaded_index = size_of(store), size_of(index)
    assert abs(idle.call("knowledge-status")["storage_bytes"] - loaded) < loaded / 50

    # LanceDB has its own clock, by which no version is old yet.
    drop = TableWriter.drop_old_versions
    monkeypatch.setattr(TableWriter, "drop_old_versions", lambda table, keep_seconds=0: drop(table, 0))
    for _ in range(2):
        monkeypatch.setattr(time, "time", lambda clock=time.time: clock() + 300)
        idle.store.sweep()
        idle.drain()
    quiet = size_of(store)
    assert abs(idle.call("knowledge-status")["storage_bytes"] - quiet) < quiet / 50
    assert size_of(index) < loaded_index / 2 and quiet < loaded / 2
    assert idle.search("queen bee")
