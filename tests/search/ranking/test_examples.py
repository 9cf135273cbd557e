"""How far examples guide a search."""

import pytest

from postil.search.hits import Query, Scope
from tests.support.running import in_process

CONTRACT = """# Law

This contract is governed by the laws of Maine.

# Payment

Invoices fall due sixty days after the goods are delivered.
"""
GOOD = [
    "This Agreement is governed by the laws of the State of Ohio.",
    "The laws of England govern this contract and its construction.",
    "This lease shall be construed under the law of New York.",
]
BAD = "Invoices fall due thirty days after delivery of the goods."


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("examples")) as running:
        running.add(CONTRACT)
        yield running.workspace.searcher


@pytest.mark.parametrize("good", [GOOD, GOOD[:1], []])
def test_a_bad_example_does_not_displace_the_answer(searcher, good):
    query = Query("Which state's or country's law governs?", 1, examples=[BAD, *good])
    assert [hit.section for hit in searcher.answer(query, Scope()).hits] == [["Law"]]
