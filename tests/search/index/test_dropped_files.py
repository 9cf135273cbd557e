"""A reader whose version's files are dropped by another process fails in a way that has its search begin again."""

import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

from postil.catalog.state import Generation
from postil.search.index import reader as reading
from postil.search.index.filters import Filter
from postil.search.index.location import IndexLocation
from postil.search.index.reader import TableReader

# It shares no cache with the reader. On each line of its input, it replaces every file and drops the old ones.
WRITER = """
import sys, time, postil, numpy as np
from postil.search.index.importing import import_lancedb
import_lancedb()
from postil.search.index.location import IndexLocation
from postil.search.index.passages import Passage
from postil.search.index.table import TableWriter

table = TableWriter(IndexLocation(sys.argv[1]), "rows")

def add(numbers):
    rows = []
    for number in numbers:
        vector = np.eye(400, dtype=np.float32)[number]
        passage = Passage(str(number), 1, 0, 1, 0, 1, [], "", "", "", vector).pack()
        names = {"id": str(number), "document_id": str(number), "collection": ("even", "odd")[number % 2]}
        rows.append(names | {"words": f"kiln word{number}", "passage": passage, "vector": vector, "facets": []})
    table.add(rows)
    table.make_searchable()

add(range(300))
table.tidy(8)
add(range(300, 310))
table.delete(["0"])
print(flush=True)
sys.stdin.readline()
table.rewrite()
table.drop_old_versions(0)
"""
VECTOR = np.eye(400, dtype=np.float32)[7]
ODD = Filter("collection = 'odd'")
QUESTIONS = {
    "nearest": lambda reader: reader.nearest(VECTOR, Filter(), 1),
    "nearest in a collection": lambda reader: reader.nearest(VECTOR, ODD, 1),
    "an indexed word": lambda reader: reader.matching("word7", Filter(), 5),
    "a new word": lambda reader: reader.matching("word305", ODD, 5),
    "rows": lambda reader: reader.rows_where(ODD.sql).tolist(),
    "passages": lambda reader: [each.document_id for each in reader.passages([7]).values()],
}


@pytest.mark.parametrize("has_cache", [False, True])
def test_a_reader_that_has_lost_its_files_never_gives_another_answer(tmp_path, monkeypatch, has_cache):
    monkeypatch.setattr(reading, "_HELD_ON_DISK", 0)
    if not has_cache:
        monkeypatch.setattr("postil.search.index.table._session", lambda: None)

    def new_reader():
        return TableReader(IndexLocation(str(tmp_path)), Generation(id="rows", model="none"))

    command = [sys.executable, "-c", WRITER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        before = {name: ask(new_reader()) for name, ask in QUESTIONS.items()}
        readers = {name: new_reader() for name in QUESTIONS}
        writer.communicate(b"\n")
    assert writer.returncode == 0
    assert all(before.values())

    after = {}
    for name, ask in QUESTIONS.items():
        with suppress(RuntimeError, ValueError, OSError):
            after[name] = ask(readers[name])
    assert after == {name: before[name] for name in after}
    assert "passages" not in after
