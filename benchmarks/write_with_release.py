# mypy: ignore-errors
"""Run by the release's Python, on its own source: writes the rows of a synthetic table as that release lays them out.

Arguments: the table's folder, the new store, and `synthetic.commits` as JSON.
"""

import json
import sys

import numpy as np
from postil.search.location import IndexLocation
from postil.search.passages import Passage
from postil.search.table import TableWriter, connect

from benchmarks import synthetic
from postil.catalog.state import Generation
from postil.settings import DEFAULT_MODEL, Settings
from postil.wiring import Library

folder, store, commits = sys.argv[1:]
source = connect(IndexLocation(folder)).open_table("synthetic").to_arrow()
source = source.take(source["id"].cast("int64").to_numpy().argsort())


def rows(start, stop):
    part = source.slice(start, stop - start)
    vectors = np.stack(part["vector"].to_numpy())
    for row, vector in zip(part.drop_columns(["vector", "card", "lacks_vector"]).to_pylist(), vectors, strict=True):
        facts = json.loads(row["passage"].partition(b"\n")[0])
        passage = Passage(**{name: facts[name] for name in Passage.__slots__ if name != "vector"}, vector=vector)
        yield row | {"passage": passage.pack(), "vector": vector}


workspace = Library(Settings(store=store)).workspace()
table = TableWriter(workspace.writer.location, "synthetic")
generation = Generation(id="synthetic", model=DEFAULT_MODEL)
for start, stop, is_tidied in json.loads(commits):
    table.add(list(rows(start, stop)))
    if is_tidied:
        table.make_searchable()
        table.tidy(1)
        table.drop_old_versions(keep_seconds=0)
        generation = table.described_in(generation).but(tidied_version=table.version)
synthetic.register(workspace, len(source) // synthetic.CHUNKS_PER_DOCUMENT, table.described_in(generation))
