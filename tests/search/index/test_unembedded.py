"""Rows whose vectors are not known yet."""

from functools import cache

import pytest

from postil.catalog.state import Generation
from postil.embedding.loading import embedder_for
from postil.models import DEFAULT_MODEL
from postil.search.hits import Query
from postil.search.index.filters import Filter
from postil.search.index.location import IndexLocation
from postil.search.index.passages import Passage
from postil.search.index.reader import TableReader
from postil.search.index.table import TableWriter
from postil.search.ranking.question import Question
from postil.search.ranking.ranking import Ranking

KILN = "Stoneware is fired in the kiln at a temperature of 1260 degrees."
SHED = "The kiln stands in the shed, beside the wheel and the racks."
BEES = "The queen bee lays her eggs in spring."
QUESTION = "at what temperature should stoneware be fired in my kiln?"
EMBEDDER = embedder_for(DEFAULT_MODEL)
embed = cache(EMBEDDER.embed_query)


class Table:
    def __init__(self, folder):
        self.location = IndexLocation(str(folder))
        self.writer = TableWriter(self.location, "rows")
        self.generation = Generation(id="rows", model=DEFAULT_MODEL)

    def add(self, embedded=(), waiting=()):
        rows = []
        for text, vector in [*((text, embed(text)) for text in embedded), *((text, None) for text in waiting)]:
            passage = Passage(text, 1, len(rows), None, 0, len(text), [], text, "", "", vector).pack()
            rows.append({"id": text, "document_id": text, "words": text, "passage": passage, "vector": vector})
        self.writer.add(rows, EMBEDDER.dimensions)
        self.writer.make_searchable()
        self.writer.tidy(8)
        self.generation = self.writer.described_in(self.generation)

    def search(self, text):
        ranking = Ranking(TableReader(self.location, self.generation), Question(Query(text, 10), EMBEDDER))
        found = ranking.shortlist(Filter())
        return [each.passage.text for each in found]


@pytest.fixture(params=["vectors in memory", "vectors in the index"])
def table(request, tmp_path, monkeypatch):
    if request.param == "vectors in the index":
        monkeypatch.setattr("postil.search.index.reader._HELD_ON_DISK", 1)
    return Table(tmp_path)


def test_a_table_with_no_vector_at_all_answers_by_words(table):
    table.add(waiting=[KILN, SHED, *[BEES] * 300])
    assert table.search(QUESTION) == [KILN]
    assert table.search("1260") == [KILN]
    assert table.search("who won the chess championship in spring") == []


@pytest.mark.parametrize(("embedded", "waiting"), [(KILN, SHED), (SHED, KILN)])
def test_the_better_passage_is_first_whichever_has_its_vector(table, embedded, waiting):
    table.add(embedded=[embedded, *[BEES] * 300], waiting=[waiting])
    assert table.generation.indexed_below
    assert table.search(QUESTION)[0] == KILN
    assert table.search("where does the kiln stand in the shed?")[0] == SHED
