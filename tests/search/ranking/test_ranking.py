import base64

import lancedb
import pytest

from postil.search.index.vectors import _in_context
from postil.search.ranking.identifiers import Identifiers
from postil.text.chunking import split
from tests.support.running import in_process
from tests.support.samples import BEES, KILN, TIDES, pdf
from tests.support.saved import read_bytes
from tests.support.sessions import Session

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
    "4711",
    "4712",
    "404",
    "SKU-ABC-DEF",
    "SKU-DEF-ABC",
]
ASIAN = {
    "窯": "窯は一晩かけて冷まします。",
    "蜂蜜": "春天检查蜂箱，夏天收获蜂蜜。",
    "港口": "退潮时港口没有水。",
    "東京": "東京都の港は深い。",
    "서울": "서울에서 회의가 열렸다.",
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("ranking")) as running:
        parts = [f"# Entry\n\nSee {code} in the catalogue of spare parts." for code in CODES]
        parts += [f"# Fault\n\nWhat an error means, and how to mend error number {n}." for n in range(300)]
        parts += [f"# Entry\n\nAB-12-34-{letter} is a part." for letter in "BCDEFGHIJKLMN"]
        parts += ["# Minutes\n\nOkonkwo objected to the delay. The clay has kaolin. Call os.path.expanduser on it."]
        parts += ["# Minutes\n\nLi says that VAT is due. Kim and Allen from Dallas took care of the mining."]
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
def test_a_chinese_japanese_or_korean_word_is_found_first(client, word):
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
    assert table.count_rows(f"_rowid < {generation.indexed_below}") == table.index_stats("vector_idx").num_indexed_rows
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


@pytest.mark.parametrize(
    "query", ["what did Okonkwo say?", "where is kaolin mentioned?", "expanduser", "what did Li want?", "is VAT late?"]
)
def test_a_rare_word_is_found_though_the_model_knows_nothing_of_it(client, query):
    assert client.search(query)[0]["section"] == ["Minutes"]


def test_a_rare_name_is_found_from_a_long_question(client):
    question = "when does Okonkwo finally reach retirement age after such long years abroad"
    assert client.search(question)[0]["section"] == ["Minutes"]


@pytest.mark.parametrize(
    "query",
    [
        "量子纠缠",
        "春节如何做红烧肉",
        "ラーメンの作り方を教えてください",
        "what did Adichie say?",
        "who won the chess world championship",
    ],
)
def test_what_the_library_lacks_finds_nothing(client, query):
    assert client.search(query) == []


@pytest.mark.parametrize("word", ["Li", "Kim", "Allen", "Dallas", "care", "mining"])
def test_a_stop_word_of_another_language_is_a_word(client, word):
    assert word in client.search(word)[0]["text"]


@pytest.mark.parametrize(
    ("question", "word"),
    [("蜂蜜什么时候收获", "蜂蜜"), ("窯はどのくらい冷ましますか", "窯"), ("서울에서 무슨 일이 있었나요", "서울")],
)
def test_a_chinese_japanese_or_korean_question_is_answered(client, question, word):
    assert ASIAN[word] in client.search(question)[0]["text"]


def test_a_look_alike_that_echoes_a_long_question_comes_second(client):
    client.add("If the printer shows error E-2041, replace the toner and restart the printer.", collection="echo")
    client.add("E-2014: paper tray two is empty.", collection="echo")
    hits = client.search("what should I do if the printer shows error E-2014?", collection="echo")
    assert ["E-2014" in hit["text"] for hit in hits] == [True, False]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("what is the amount due on invoice INV-2024-0077?", "INV-2024-0077"),
        ("summarize the zephyr handbook", "zephyr-handbook"),
    ],
)
def test_a_document_is_found_by_what_only_its_filename_says(client, query, name):
    texts = {
        "INV-2024-0077": "Two pallets of bricks. Pay 900 euros.",
        "INV-2024-0078": "Invoice: the total amount due is 500 euros for sand.",
        "zephyr-handbook": "Check the oil weekly and keep the blades clean.",
    }
    for each, text in texts.items():
        client.add(text, filename=f"{each}.md", collection="named")
    assert client.search(query, collection="named")[0]["filename"] == f"{name}.md"


def test_a_stop_word_in_a_filename_names_nothing(client):
    client.add("Workers get 25 paid holiday days a year.", filename="leave.md", collection="stop")
    client.add("Contractors get no paid holiday.", filename="terms-for-the-others.md", collection="stop")
    plain, with_stop_word = (
        client.search(f"paid holiday days of {word}workers", collection="stop") for word in ("", "the ")
    )
    assert plain[0]["filename"] == with_stop_word[0]["filename"] == "leave.md"
    assert with_stop_word[0]["score"] > 0.95 * plain[0]["score"]


def test_many_notes_on_one_table_do_not_push_other_documents_out(client):
    rows = "".join(f"| T{number} | {number} |\n" for number in range(150))
    table = client.add(f"| Tier | Rebate |\n| --- | --- |\n{rows}", collection="notes")["document_id"]
    others = {
        client.add(f"Venue {n} pays a rebate for liquidity.", collection="notes")["document_id"] for n in range(3)
    }
    notes = [{"chunk_id": f"row-{number}", "keywords": ["liquidity rebate"]} for number in range(150)]
    Session(client, document_id=table, unit="row").call("annotate_chunks", annotations=notes)
    client.drain()
    hits = client.search("liquidity rebate", top_k=20, collection="notes")
    assert {hit["document_id"] for hit in hits} == {table, *others}


def test_a_section_that_begins_within_a_chunk_limits_a_search(client):
    text = "Rent is due monthly.\n\nPets need consent.\n\nParking is in the yard."
    lease = client.add(text, collection="lease")["document_id"]
    entries = [{"title": word, "exact_string": word} for word in ("Rent", "Pets", "Parking")]
    entries[1]["long_description"] = "Zebras are allowed"
    _, pets, parking = client.call("create_document_index", document_id=lease, index_entries=entries)["section_ids"]
    client.drain()
    (hit,) = client.search("zebras", section_id=pets)
    assert (hit["text"].strip(), hit["section"]) == ("Pets need consent.", ["Pets"])
    assert client.read(lease, start=hit["start"], end=hit["end"]) == hit["text"]
    assert [(hit["section"], hit["weak"]) for hit in client.search("zebras", section_id=parking)] == [
        (["Parking"], True)
    ]


def test_a_document_is_found_and_read_while_it_is_read_again(idle):
    content = {"content_base64": base64.b64encode(pdf(BEES)).decode(), "wait_seconds": 0}
    added = idle.call("knowledge-add", **content)["document_id"]
    idle.drain()
    idle.call("knowledge-add", force_ocr=True, **content)
    while True:
        assert [hit["document_id"] for hit in idle.search("queen")] == [added]
        assert "queen" in idle.read(added)
        if not idle.step():
            break
    assert idle.show(added)["processing_method"] == "ocr"


def test_of_two_passages_that_match_alike_the_one_on_a_new_page_comes_first(client):
    crowded = "# One\nFire the stoneware kiln slowly.\n# Two\nA stoneware kiln is fired slowly at night."
    data = pdf(crowded, "# Three\nIn winter, potters fire each stoneware kiln slowly.")
    client.add(content_base64=base64.b64encode(data).decode(), filename="a.pdf", collection="pages")
    assert [hit["page"] for hit in client.search("fire a stoneware kiln slowly", collection="pages")] == [1, 2, 1]


def test_an_identifier_is_found_in_a_script_without_spaces(client):
    client.add("# 甲\n\n请更换ZT-8841密封圈。\n\n# 乙\n\n请更换ZT-88410密封圈。", collection="unspaced")
    hits = client.search("ZT-8841", collection="unspaced", min_relevance=0)
    assert "ZT-8841密" in hits[0]["text"]
    assert Identifiers.of("ZT-8841").found_in("请更换ZT-8841密封圈。") == 1
    assert Identifiers.of("ZT-8841").found_in("请更换ZT-88410密封圈。") == 0


def test_a_code_is_matched_with_either_turkish_i():
    assert Identifiers.of("ist-4471").found_in("Sipariş İST-4471") == 1
    assert Identifiers.of("IST-4471").found_in("Sipariş \u0131st-4471") == 1


def test_a_table_too_large_for_memory_ranks_like_a_small_one(tmp_path, monkeypatch):
    topics = [BEES, KILN, TIDES]
    filler = [f"# Fault\n\nWhat an error means, and how to mend error number {n}." for n in range(300)]
    questions = ["how hot is a kiln fired?", "when are hives inspected?", "when is the harbour dry?"]
    with in_process(tmp_path) as running:
        running.add("\n\n".join([*topics, *filler]))
        running.drain()
        held = [running.search(question)[0] for question in questions]
    monkeypatch.setattr("postil.search.index.reader._HELD_ON_DISK", 0)
    with in_process(tmp_path) as running:
        indexed = [running.search(question)[0] for question in questions]
    assert len({hit["chunk_id"] for hit in held}) == 3
    assert [hit["chunk_id"] for hit in indexed] == [hit["chunk_id"] for hit in held]
    assert [hit["score"] for hit in indexed] == pytest.approx([hit["score"] for hit in held], abs=0.05)


def test_a_table_is_embedded_with_its_header_and_labels_and_without_its_figures():
    class Counter:
        count_tokens = staticmethod(len)

    rows = ["Item | 2025 | 2026", "--- | --- | ---", "Sales | $ 1,200 | (3.5)%", "401 | 7 kg | 12"]
    reading = read_bytes("".join(f"| {row} |\n" for row in rows), "a.md").reading
    (chunk,) = split(reading, len, 500)
    assert _in_context(chunk, reading, Counter()).split() == ["Item", "2025", "2026", "Sales", "401", "7", "kg"]


def test_the_section_that_a_question_names_comes_before_a_mention_of_it(tmp_path):
    with in_process(tmp_path) as running:
        running.add(
            "# Statement of cash flows\n\n"
            "Net income 1,200. Depreciation 410. Purchases of plant (950). Dividends paid (300). Loans repaid (80).\n\n"
            "# Audit\n\n"
            "We read the balance sheet and the statement of cash flows, and tested how depreciation was estimated.\n\n"
            "# Outlook\n\nSales of mugs should grow next year."
        )
        running.drain()
        hits = running.search("what does the statement of cash flows show for depreciation?")
    assert [hit["section"] for hit in hits[:2]] == [["Statement of cash flows"], ["Audit"]]
    assert all(0 < hit["score"] <= 1 for hit in hits)


def test_a_collection_of_a_large_table_gives_its_own_nearest_passages(tmp_path, monkeypatch):
    """The question has none of the passages' words, so only the vector index can offer them."""
    monkeypatch.setattr("postil.search.index.reader._HELD_ON_DISK", 0)
    with in_process(tmp_path) as running:
        running.add("Potters bake clay in a kiln.", collection="north")
        running.add("Ceramics are fired in a furnace.", collection="south")
        running.drain()
        hits = running.search("oven for earthenware", collection="south", min_relevance=0)
    assert [hit["text"] for hit in hits] == ["Ceramics are fired in a furnace."]
