"""Typos, other spellings, and words that name documents."""

import base64

import pytest

from tests.support.running import in_process
from tests.support.samples import BEES, KILN, TIDES, pdf

NOTES = [
    "Open an AsyncClient to send requests without blocking.",
    "The treasurer recorded the depreciation of the barge.",
    "The parcel went to Würzburg by rail.",
    "Frau Muehlhaeuser signed for the crates.",
    "Dr Schönbrücker wrote the preface.",
    "The roof was mended for 56,701.50 in May.",
    "The fence was mended for 56,701.25 in May.",
    "The crane cost 1,284,500 in all.",
    "The crane and its track cost 11,284,500 in all.",
    "A ledger shows 90417.8 as the balance.",
    "The bond is worth USD98,765.43 today.",
    "Postage came to 950.50 that year.",
    "Der Umbau kostete 73.215,40 Euro.",
    "Pay into GB33 4410 9921 0074 1180 by June.",
    "The account for fuel is NO9386011117947.",
    "Part QX4107 is a seal.",
    "Корабль стоит в гавани до весны.",
    "A lighthouse stands on the cape.",
]
SPENDING = "# Investment {0}\n\nCapital spending on plant {0} was {1} million, for {2}."
USES = [
    "ovens",
    "lorries",
    "roofs",
    "robots",
    "cables",
    "pumps",
    "cranes",
    "tanks",
    "mills",
    "docks",
    "labs",
    "boilers",
]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("words")) as running:
        running.add("\n\n".join([*(f"# Note\n\n{text}" for text in NOTES), BEES, TIDES]), filename="notes.md")
        firms = "# Entities\n\nZentrava Italia, Zentrava Holdings, Zentrava Foods and Zentrava Canada."
        outlay = "# Cash\n\nPurchases of property and equipment took capital of 400 million."
        outlay += "\n\n# Staff\n\nWe employ 900 people."
        running.add(f"{firms}\n\n{outlay}", filename="ZENTRAVA_2026_report.md", collection="firms")
        plants = "\n\n".join(SPENDING.format(number, 7 * number, use) for number, use in enumerate(USES))
        running.add(plants, filename="4Q_2026_report.md", collection="firms")
        yield running


def first(client, query, **scope):
    result = client.call("knowledge-search", query=query, **scope)
    return result["results"][0]["text"], result["corrected_query"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("AsyncClinet", "AsyncClient"),
        ("depreciaton", "depreciation"),
        ("tresurer", "treasurer"),
        ("AsyncClien", "AsyncClient"),
        ("who recorded the deprecaition of the barge?", "who recorded the depreciation of the barge?"),
        ("гаваин", "гавани"),
    ],
)
def test_a_typo_is_corrected_and_reported(client, typed, meant):
    assert first(client, typed) == (first(client, meant)[0], meant)
    assert first(client, meant)[1] is None


@pytest.mark.parametrize("query", ["QX4108", "capex", "xylophonist"])
def test_a_code_or_a_word_that_the_library_lacks_is_left_alone(client, query):
    assert client.call("knowledge-search", query=query, collection="default")["corrected_query"] is None


def test_a_typo_is_not_corrected_to_a_word_outside_the_scope(client):
    result = client.call("knowledge-search", query="AsyncClinet", collection="firms")
    assert (result["results"], result["corrected_query"]) == ([], None)


@pytest.mark.parametrize(
    ("query", "written"),
    [
        ("Wuerzburg", "Würzburg"),
        ("Wurzburg", "Würzburg"),
        ("Mühlhäuser", "Muehlhaeuser"),
        ("Schoenbruecker", "Schönbrücker"),
        ("56701.5", "56,701.50"),
        ("56.701,50", "56,701.50"),
        ("what cost $56701.50?", "56,701.50"),
        ("1284500", "cost 1,284,500"),
        ("1 284 500", "cost 1,284,500"),
        ("1,284,500.00", "cost 1,284,500"),
        ("90,417.80", "90417.8"),
        ("73215.4", "73.215,40"),
        ("98765.43", "USD98,765.43"),
        ("98,765.43", "USD98,765.43"),
        ("USD1284500.00", "cost 1,284,500"),
        ("950.5", "950.50"),
        ("GB334410992100741180", "GB33 4410"),
        ("NO93 8601 1117 947", "NO9386011117947"),
    ],
)
def test_another_spelling_is_found_as_it_is(client, query, written):
    text, corrected = first(client, query)
    assert written in text and corrected is None


def test_a_name_chooses_the_document_and_not_the_passage(client):
    hits = client.search("Zentrava equipment spending", collection="firms")
    assert "Purchases of property" in hits[0]["text"]
    assert all(hit["score"] < hits[0]["score"] / 2 for hit in hits if "Holdings" in hit["text"])
    assert all(hit["score"] < 0.3 for hit in client.search("Zentrava capex", collection="firms"))


def test_a_name_alone_finds_its_document(client):
    assert "Zentrava Holdings" in client.search("Zentrava", collection="firms")[0]["text"]


def test_a_comparison_has_hits_from_each_document(client):
    hits = client.search("Compare 4Q and Zentrava capital spending", top_k=4, collection="firms")
    assert {hit["filename"] for hit in hits} == {"4Q_2026_report.md", "ZENTRAVA_2026_report.md"}
    assert any("Purchases of property" in hit["text"] for hit in hits)


def test_a_filename_that_is_the_subject_hides_no_better_answer(client):
    client.add("We bought the kiln in May, and the kiln has a blue door.", filename="kiln.md", collection="subject")
    client.add(KILN, filename="pottery.md", collection="subject")
    assert client.search("Kiln temperature for stoneware", collection="subject")[0]["filename"] == "pottery.md"


def test_a_page_with_a_dozen_better_matches_leaves_most_hits_to_other_pages(client):
    crowded = "\n".join(f"# Firing {n}\nFire the stoneware kiln slowly for {use}." for n, use in enumerate(USES))
    others = [f"A kiln can dry the paint of {use}." for use in USES]
    client.add(content_base64=base64.b64encode(pdf(crowded, *others)).decode(), filename="a.pdf", collection="pages")
    pages = [hit["page"] for hit in client.search("fire the stoneware kiln slowly", collection="pages")]
    assert pages[0] == 1 and pages.count(1) < 5
