import time

import lancedb
import pytest

from postil.search.index.table import TableWriter
from tests.support.samples import BEES
from tests.support.sessions import Session

SECRET = "quixotrelmanzor"


@pytest.mark.parametrize("way", ["remove", "clear"])
def test_within_a_day_no_file_or_record_holds_a_removed_documents_words(idle, tmp_path, monkeypatch, way):
    many = "\n".join(f"# Hive {number}\n\n{BEES}" for number in range(30))
    idle.call("knowledge-add", text=many, wait_seconds=0)
    secret = idle.call(
        "knowledge-add", text=f"The password is {SECRET}.", filename=f"{SECRET}.md", collection="vault", wait_seconds=0
    )
    idle.drain()
    Session(idle, document_id=secret["document_id"]).annotate(f"{secret['document_id']}-0", notes=f"Tell {SECRET}.")
    idle.drain()
    idle.call("knowledge-upload", filename=f"{SECRET}.pdf", size_bytes=5)

    def holders():
        files = (path for path in (tmp_path / "store").rglob("*") if path.is_file())
        return [path for path in files if SECRET.encode() in path.read_bytes()]

    assert {"data", "documents", "records.sqlite-wal"} <= {part for held in holders() for part in held.parts}
    if way == "remove":
        idle.call("knowledge-remove", document_id=secret["document_id"], confirm=True)
    else:
        idle.call("knowledge-clear", collection="vault", confirm=True)

    # LanceDB has its own clock, by which no version is old yet.
    drop = TableWriter.drop_old_versions
    monkeypatch.setattr(TableWriter, "drop_old_versions", lambda table, keep_seconds=0: drop(table, 0))
    clock = time.time
    for hours in range(0, 25, 2):
        monkeypatch.setattr(time, "time", lambda hours=hours: clock() + hours * 3600)
        idle.store.sweep()
        idle.drain()
    assert holders() == []
    assert idle.search("queen bee")


def test_each_clear_takes_its_rows_from_the_index_and_spares_later_ones(idle):
    def add(*names):
        for name in names:
            idle.call("knowledge-add", text=f"The hive of {name}.", collection=name, wait_seconds=0)
        idle.drain()

    def indexed_after_clearing(*names):
        for name in names:
            idle.call("knowledge-clear", collection=name, confirm=True)
        idle.drain()
        generation = idle.workspace.catalog.state.get().generation
        table = lancedb.connect(idle.workspace.writer.location.uri).open_table(generation.id)
        return sorted(table.to_arrow()["collection"].to_pylist())

    add("a", "b", "c", "d")
    assert indexed_after_clearing("a") == ["b", "c", "d"]
    add("a")
    assert indexed_after_clearing("b", "c") == ["a", "d"]
    assert indexed_after_clearing("a") == ["d"]
