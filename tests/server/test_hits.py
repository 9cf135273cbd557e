"""What a search says beyond its passages, and how it chooses them."""

import json

import pytest

from postil.search.brief_hits import best_stretch
from tests.support.running import in_process
from tests.support.samples import BEES, KILN

FILLER = "The shelves are swept and washed before the work of the day begins, and the tools are put in their places. "
FIRING = "\n\n".join(f"# Firing {n}\n\n{FILLER * 7}Stoneware lot {n} is fired at 1260 degrees." for n in range(14))
USES = "".join(f"def step_{n}(rows):\n\n    return follow_redirect(follow_redirect(rows))\n\n\n" for n in range(40))
DEFINITION = f'import os\n\n\n\ndef follow_redirect(reply):\n    """{FILLER}"""\n    return reply\n'


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("hits")) as running:
        running.add(FIRING, filename="firing.md", collection="studio")
        running.add(f"{BEES}\n\n\n\n{KILN}", filename="notes.md", collection="studio")
        running.add(USES, filename="steps.py", collection="code")
        running.add(DEFINITION, filename="client.py", collection="code")
        yield running


def test_more_tells_whether_relevant_passages_were_left_out(client):
    def search(top_k):
        return list(client.pages("knowledge-search", query="stoneware lot", collection="studio", top_k=top_k))

    relevant = sum(len(page["results"]) for page in search(50))
    assert [search(top_k)[-1]["more"] for top_k in (relevant - 1, relevant, 50)] == [True, False, False]


def test_per_document_makes_room_for_other_documents(client):
    asked = {"query": "stoneware lot is fired, shelves are swept", "collection": "studio", "top_k": 2}
    assert [hit["filename"] for hit in client.search(**asked)] == ["firing.md"] * 2
    result = client.call("knowledge-search", **asked, per_document=1)
    first, second = result["results"]
    assert (first["filename"], second["filename"], result["more"]) == ("firing.md", "notes.md", True)
    assert first["score"] >= second["score"]


def test_a_hit_has_its_collection_its_date_and_its_line(client):
    hit = client.search("stoneware", path="notes.md")[0]
    assert (hit["collection"], hit["date_added"]) == ("studio", client.show(hit["document_id"])["date_added"])
    assert hit["line"] == BEES.count("\n") + 5


def test_a_brief_search_has_the_same_places_and_their_best_words(client):
    asked = {"query": "at how many degrees is stoneware fired", "path": "firing.md"}
    full, brief = client.search(**asked), client.search(**asked, detail="brief")
    assert [(hit["start"], hit["line"]) for hit in brief] == [(hit["start"], hit["line"]) for hit in full]
    assert all(len(hit["text"]) <= 300 and "1260 degrees" in hit["text"] for hit in brief)
    assert len(json.dumps(brief)) < 0.4 * len(json.dumps(full))


def test_the_best_stretch_is_found_in_text_without_sentences_or_spaces():
    assert "窯の温度" in best_stretch("蜜蜂" * 300 + "窯の温度" + "巣箱" * 300, "窯の温度")
    assert best_stretch("word " * 200, "absent").startswith("word word")


@pytest.mark.parametrize("query", ["follow_redirect", "def follow_redirect", "how does follow_redirect treat rows"])
def test_a_definition_ranks_above_its_uses(client, query):
    first, second, *_ = client.search(query, collection="code")
    assert (first["filename"], first["section"], first["line"]) == ("client.py", ["follow_redirect"], 5)
    assert second["filename"] == "steps.py" and first["score"] >= second["score"]
