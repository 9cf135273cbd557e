"""Which examples guide a search."""

import pytest

from postil.embedding.loading import embedder_for
from postil.models import DEFAULT_MODEL
from postil.search.ranking.examples import examples_of

EMBEDDER = embedder_for(DEFAULT_MODEL)
GOOD = [
    "This Agreement is governed by the laws of the State of Ohio.",
    "The laws of England govern this contract and its construction.",
    "This lease shall be construed under the law of New York.",
]
BAD = "Invoices fall due thirty days after delivery of the goods."


def guide(passages):
    return examples_of(passages, EMBEDDER.embed_query("Which state's or country's law governs?"), EMBEDDER)


@pytest.mark.parametrize("good", [GOOD, GOOD[:1]])
def test_a_bad_example_is_left_out(good):
    assert guide([BAD, *good]).words == guide(good).words


def test_a_bad_example_alone_is_no_guide():
    assert guide([BAD]) is None
