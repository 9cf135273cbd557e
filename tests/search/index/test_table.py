"""Searching a table, mostly in a bucket, while some of its rows are not yet in the indexes."""

import numpy as np
import pytest

from postil.catalog.state import Generation
from postil.search.index.filters import Filter
from postil.search.index.location import IndexLocation
from postil.search.index.passages import Passage
from postil.search.index.reader import TableReader, _scan
from postil.search.index.table import TableWriter, connect
from tests.support.aws import loopback, new_backends

INDEXED = 3000
VECTORS = np.random.default_rng(0).standard_normal((INDEXED + 40, 384), np.float32)
VECTORS /= np.linalg.norm(VECTORS, axis=1, keepdims=True)


class Table:
    def __init__(self, location=None):
        self.location = location or new_backends().index.of("default")
        self.writer = TableWriter(self.location, "rows")
        self.add(*range(INDEXED))
        assert self.writer.tidy(1)
        self.generation = self.writer.described_in(Generation(id="rows", model="none"))

    def add(self, *numbers):
        def row(number):
            passage = Passage(str(number), 1, 0, 1, 0, 1, [], "", "", "", VECTORS[number]).pack()
            names = {"id": str(number), "document_id": str(number), "collection": ("even", "odd")[number % 2]}
            return names | {"words": f"word{number}", "passage": passage, "vector": VECTORS[number], "facets": []}

        self.writer.add([row(number) for number in numbers])
        self.writer.make_searchable()

    def reader(self):
        self.generation = self.writer.described_in(self.generation)
        return TableReader(self.location, self.generation)


@pytest.fixture
def table():
    return Table()


def lancedb_table(location):
    return connect(location).open_table("rows")


def nearest(reader, number, sql=None):
    rows = reader.nearest(VECTORS[number], Filter(sql), 20)
    passages = reader.passages(list(rows))
    found = {int(passages[row].document_id): cosine for row, cosine in rows.items()}
    assert len(found) == 20 and list(found.values()) == sorted(found.values(), reverse=True)
    assert list(found.values()) == pytest.approx(VECTORS[list(found)] @ VECTORS[number], abs=0.02)
    return list(found)


def test_new_rows_are_found_filtered_and_deleted_like_old_ones(table):
    table.add(INDEXED, INDEXED + 1)
    table.add(INDEXED + 2)
    table.writer.delete(["2", str(INDEXED + 2)])
    reader = table.reader()
    for first in (0, INDEXED):
        assert nearest(reader, first)[0] == nearest(reader, first, "collection = 'even'")[0] == first
        assert first not in nearest(reader, first, "collection = 'odd' OR document_id = '4'")
        assert first + 2 not in nearest(reader, first + 2)
    assert reader.nearest(VECTORS[0], Filter("collection = 'none'"), 20) == {}


def test_no_row_is_missed_when_the_writer_died_before_it_told_of_a_compaction(table):
    for number in range(INDEXED, INDEXED + 3):
        table.add(number)
    before = table.generation.indexed_below
    assert table.writer.tidy(8)
    table.add(INDEXED + 3)
    reader = table.reader()
    assert table.generation.indexed_below == before
    for number in (0, INDEXED - 1, *range(INDEXED, INDEXED + 4)):
        assert nearest(reader, number)[0] == number


def test_a_store_that_never_noted_where_its_indexes_end_finds_every_row(table):
    table.add(INDEXED)
    reader = TableReader(table.location, table.generation.but(indexed_below=0))
    assert [nearest(reader, number)[0] for number in (0, INDEXED)] == [0, INDEXED]


def test_more_new_rows_than_are_held_in_memory_are_found(table, monkeypatch):
    monkeypatch.setattr("postil.search.index.reader._HELD_IN_A_BUCKET", 1)
    table.add(INDEXED, INDEXED + 1)
    reader = table.reader()
    assert [nearest(reader, number)[0] for number in (0, INDEXED + 1)] == [0, INDEXED + 1]


def test_a_new_row_costs_a_warm_query_no_request(table):
    table.add(INDEXED)
    reader = table.reader()
    for number in (0, 1):
        with loopback().counting() as requests:
            assert reader.nearest(VECTORS[number], Filter(), 100)
            assert len(reader.matching(f"word{number} word{INDEXED}", Filter(), 100)) == 2
    assert requests.total() == 0


def test_the_rows_that_meet_a_condition_are_listed_without_reading_their_other_columns(table):
    found = _scan(lancedb_table(table.location), "collection = 'odd'")
    assert (found.column_names, len(found)) == (["_rowid"], INDEXED // 2)


@pytest.mark.parametrize(("added", "segments"), [(2, 2), (40, 1)])
def test_a_vector_index_on_disk_is_made_anew_when_a_hundredth_of_its_rows_are_new(tmp_path, added, segments):
    table = Table(IndexLocation(str(tmp_path)))
    table.add(*range(INDEXED, INDEXED + added))
    assert table.writer.tidy(8)
    index = lancedb_table(table.location).index_stats("vector_idx")
    assert (index.num_indices, index.num_unindexed_rows) == (segments, 0)
