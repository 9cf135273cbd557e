import base64

import lancedb
import pytest

from tests.support.running import in_process
from tests.support.samples import BEES, pdf

CODES = [
    "AB-12-34",
    "AB-34-12",
    "AB-12-345",
    "QX4107",
    "QX4170",
    "max_pages",
    "max_page_size",
    "4.12.1",
    "4.1.12",
    "88213",
]
ASIAN = {
    "窯": "窯は一晩かけて冷まします。",
    "蜂蜜": "春天检查蜂箱，夏天收获蜂蜜。",
    "港口": "退潮时港口没有水。",
    "東京": "東京都の港は深い。",
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("ranking")) as running:
        parts = [f"# Entry\n\nSee {code} in the catalogue of spare parts." for code in CODES]
        parts += [f"# Fault\n\nWhat an error means, and how to mend error number {n}." for n in range(300)]
        running.add("\n\n".join([*parts, *(f"# Note\n\n{text}" for text in ASIAN.values())]), filename="parts.md")
        running.drain()
        yield running


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("form", ["{}", "what does error {} mean?"])
def test_an_identifier_is_found_first(client, code, form):
    assert f"See {code} in" in client.search(form.format(code))[0]["text"]


@pytest.mark.parametrize(("query", "code"), [("ab1234", "AB-12-34"), ("qx-4107", "QX4107"), ("ＱＸ４１７０", "QX4170")])
def test_an_identifier_is_found_however_it_is_spelt(client, query, code):
    assert f"See {code} in" in client.search(query)[0]["text"]


@pytest.mark.parametrize("word", ASIAN)
def test_a_chinese_or_japanese_word_is_found_first(client, word):
    assert ASIAN[word] in client.search(word)[0]["text"]


def test_the_writer_builds_the_indexes_and_filters_still_find_new_rows(client):
    added = client.add(BEES, collection="new", metadata={"year": 2026})["document_id"]
    generation = client.workspace.catalog.state.get().generation
    table = lancedb.connect(client.workspace.writer.location.uri).open_table(generation.id)
    assert {index.columns[0] for index in table.list_indices()} == {
        "vector",
        "words",
        "document_id",
        "collection",
        "facets",
    }
    for scope in ({"collection": "new"}, {"metadata": {"year": 2026}}, {"document_ids": [added]}):
        assert [hit["document_id"] for hit in client.search("spare parts", min_relevance=0, **scope)] == [added]
    assert len(client.search("mend an error", top_k=50, collection="default")) == 50


def test_the_document_that_a_query_names_comes_first(client):
    for name in ("NORTHSTAR", "BLUEHERON"):
        text = f"Revenue grew by {len(name) + ord(name[0])} percent, and the board raised the dividend."
        client.add(text, filename=f"{name}_2026_report.md", collection="reports")
    for name in ("North Star", "Blue Heron"):
        hit = client.search(f"did {name} raise its dividend in 2026?", collection="reports")[0]
        assert hit["filename"].startswith(name.replace(" ", "").upper())


def test_hits_spread_over_pages(client):
    crowded = "# Kiln\nFire the stoneware kiln slowly.\n# Kiln again\nA stoneware kiln is fired slowly at night."
    data = pdf(crowded, "# Ware\nStoneware needs a hot kiln, and a slow fire.")
    client.add(content_base64=base64.b64encode(data).decode(), filename="a.pdf", collection="pages")
    assert [hit["page"] for hit in client.search("fire a stoneware kiln slowly", collection="pages")] == [1, 2, 1]
