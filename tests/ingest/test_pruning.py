"""The files that a compaction replaces go soon, and no search minds."""

import time

from postil.search.index.reader import TableReader
from postil.search.index.table import connect


def add_book(idle, name):
    """Enough passages for a compaction."""
    sections = [f"# {name} {number}\n\n{name} {number} fires stoneware for {number} hours." for number in range(32)]
    idle.call("knowledge-add", text="\n".join(sections), filename=f"{name}.md", wait_seconds=0)
    idle.drain()


def generation(idle):
    return idle.workspace.catalog.state.get().generation


def keep_for(monkeypatch, seconds):
    monkeypatch.setattr("postil.search.index.location._KEEP_ON_A_DISK_SECONDS", seconds)


def test_a_load_ends_with_one_version_of_the_table_though_nothing_sweeps(idle, monkeypatch):
    monkeypatch.setattr("postil.ingest.writer._WORTH_WAITING_BYTES", 0)
    keep_for(monkeypatch, 0.3)
    for name in ("Kiln", "Oven", "Forge"):
        add_book(idle, name)
    table = connect(idle.workspace.writer.location).open_table(generation(idle).id)
    assert [each["version"] for each in table.list_versions()] == [generation(idle).version]


def test_a_compaction_waits_until_the_last_ones_files_are_gone_and_is_then_made_up(idle, monkeypatch):
    keep_for(monkeypatch, 3600)
    add_book(idle, "Kiln")
    add_book(idle, "Stove")
    first = generation(idle).tidied_version
    for name in ("Oven", "Forge", "Hearth", "Furnace"):
        add_book(idle, name)
    assert generation(idle).tidied_version == first > 0

    keep_for(monkeypatch, 0)
    idle.store.sweep(now=time.time() + 1)
    idle.drain()
    table = connect(idle.workspace.writer.location).open_table(generation(idle).id)
    assert table.stats()["fragment_stats"]["num_fragments"] == 1


def test_a_search_that_loses_its_files_twice_begins_again_and_takes_nothing_for_lost(idle, monkeypatch):
    keep_for(monkeypatch, 0)
    add_book(idle, "Kiln")
    add_book(idle, "Stove")
    began_in, coming, passages = generation(idle).id, ["Oven", "Forge"], TableReader.passages

    def read_after_a_compaction(reader, rows):
        if coming:
            add_book(idle, coming.pop())
        return passages(reader, rows)

    monkeypatch.setattr(TableReader, "passages", read_after_a_compaction)
    assert idle.search("Oven 7")[0]["filename"] == "Oven.md"
    assert generation(idle).id == began_in
