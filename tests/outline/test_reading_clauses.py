"""Clauses in the index, in reading and in search, through a real client."""

import pytest

from tests.outline.test_index import entries, entry, shape, write
from tests.support import contracts
from tests.support.running import in_process
from tests.support.saved import read_bytes

HIRE = contracts.markdown().decode()
SCHEDULE = "\n\n## Schedule A\n\n1.1 Kiln. It is a gas kiln of brick.\n\n1.2 Shelves. There are nine of them."
FEES = "# Fees\n\nGlazing costs nine pounds.[^1]\n\n# Small print\n\n[^1]: Lustres cost double."
LOG = "Monday\nPacked.\n\n\nTuesday\nFired.\nCooled.\n"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("clauses")) as postil:
        texts = {"hire.md": HIRE, "fees.md": FEES, "log.txt": LOG}
        texts["wheel.md"] = HIRE.replace("Kiln Hire", "Zebedee Wheel").replace("thirty", "sixty") + SCHEDULE
        postil.ids = {name: postil.add(text, filename=name)["document_id"] for name, text in texts.items()}
        yield postil


def test_entries_have_their_numbers(library):
    listed = entries(library, library.ids["hire.md"], max_depth=9)
    assert [(each["depth"] - 1, each["number"]) for each in listed] == [(0, None), *contracts.OUTLINE]


def test_a_brief_index_has_only_ids_titles_depths_and_pages(library):
    listed = entries(library, library.ids["hire.md"], detail="brief")
    assert {frozenset(each) for each in listed} == {frozenset(["section_id", "title", "depth", "page"])}


@pytest.mark.parametrize(
    "name", ["2.1", "Section 2.1", "clause 2.1.", "§2.01", "s. 2.1", "cl 2.1", "Rent", "2.1 rent", "Section 2.1 (Rent)"]
)
def test_a_clause_is_read_by_its_number_or_its_title(library, name):
    read = library.call("knowledge-read", document_id=library.ids["hire.md"], section=name)
    assert read["text"].strip() == f"2.1 {contracts.CLAUSES[4][2]}"
    assert read["section"] == [contracts.TITLE, "2. Payment", "2.1 Rent"]


@pytest.mark.parametrize("name", ["2.2(b)", "2.2 (b)", "2.2b", "Section 2.2.B"])
def test_a_clause_is_read_with_its_subdivisions(library, name):
    assert library.read(library.ids["hire.md"], section=name).strip().endswith("a pot that burst beside it.")


def test_a_number_that_two_clauses_have_is_refused_with_both(library):
    wheel = library.ids["wheel.md"]
    options = library.refusal("knowledge-read", document_id=wheel, section="1.1").valid_options
    assert [library.read(wheel, section_id=each)[:8] for each in options] == ["1.1 Term", "1.1 Kiln"]
    assert library.read(wheel, section="Section 1.1 of Schedule A").startswith("1.1 Kiln")


@pytest.mark.parametrize("name", ["9.9", "2.1(c)", "2.1c", "Exhibit 2", "Insurance"])
def test_a_section_that_is_not_there_is_not_found(library, name):
    refusal = library.refusal("knowledge-read", document_id=library.ids["hire.md"], section=name)
    assert refusal.code == "not_found"


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        ({"line": 6, "end_line": 6}, "Fired."),
        ({"line": 3}, "Tuesday\nFired.\nCooled."),
        ({"end_line": 4}, "Monday\nPacked."),
        ({"line": 7, "end_line": 99}, "Cooled."),
    ],
)
def test_lines_are_those_of_the_original(library, lines, text):
    assert library.read(library.ids["log.txt"], **lines) == text


def test_a_line_past_the_end_is_refused_with_the_last(library):
    assert "1 to 7" in library.refusal("knowledge-read", document_id=library.ids["log.txt"], line=8).message


@pytest.mark.parametrize("query", ["Section 3.1", "3.1", "What does clause 3.1 say?"])
def test_a_search_for_a_clause_has_it_first(library, query):
    first = library.search(query, document_ids=[library.ids["hire.md"]])[0]
    assert (first["text"], first["section"][-1]) == (f"3.1 {contracts.CLAUSES[11][2]}", "3.1 Notice")


@pytest.mark.parametrize("query", ["Section 1.2", "show me section 1.2", "What does clause 1.2 say, please?"])
def test_a_clause_is_found_in_the_whole_library_although_no_passage_is_relevant(library, query):
    assert library.search(query)[0]["text"].startswith("1.2 ")


def test_a_query_on_another_topic_gets_no_clause_for_its_number(library):
    assert library.search("zebra migration, section 1")[:1] == []


def test_a_search_for_a_clause_that_is_not_there_says_so(library):
    found = library.call("knowledge-search", query="Section 9.9", document_ids=[library.ids["hire.md"]])
    assert found["weak"]
    assert "No clause with that number" in found["message"]


def test_it_is_the_clause_of_the_document_that_the_query_names(library):
    assert "sixty days" in library.search("Section 3.1 of the Zebedee Wheel Agreement")[0]["text"]


def test_each_document_gives_its_own_clause(library):
    ids = [library.ids["hire.md"], library.ids["wheel.md"]]
    hits = library.search("Section 3.1", document_ids=ids, each_document=True, top_k=1)
    assert [hit["section"][-1] for hit in hits] == ["3.1 Notice", "3.1 Notice"]


def test_a_hit_brings_the_clause_that_it_cites(library):
    hire = library.ids["hire.md"]
    (related,) = library.search("fire the kiln between dawn and dusk", document_ids=[hire])[0]["related"]
    assert (related["origin"], related["text"]) == ("document", f"3.1 {contracts.CLAUSES[11][2]}")
    assert library.read(hire, start=related["start"], end=related["end"]) == related["text"]


def test_a_hit_brings_the_footnote_that_it_marks(library):
    (related,) = library.search("Glazing costs", document_ids=[library.ids["fees.md"]])[0]["related"]
    assert (related["relation_type"], related["text"]) == ("footnotes", "[^1]: Lustres cost double.")


def test_a_long_clause_is_brought_cut_and_with_its_whole_range(library):
    text = f"1. Glaze. Lustres are subject to Section 2.\n\n2. Rules. {'The yard is swept daily. ' * 80}".strip()
    added = library.add(text, filename="rules.txt")["document_id"]
    (related,) = library.search("lustres", document_ids=[added])[0]["related"]
    assert (related["shortened"], related["end"]) == (["text"], len(text))


def test_evidence_names_its_clause(library):
    library.call("define_fields", fields=[{"name": "notice", "type": "text"}])
    finding = {"document_id": library.ids["hire.md"], "field": "notice", "value": "thirty days"}
    recorded = library.call("record_findings", findings=[finding | {"evidence": [{"quote": "thirty days of notice"}]}])
    assert recorded["results"][0]["evidence"][0]["section"][-1] == "3.1 Notice"


def test_a_clause_keeps_its_number_under_a_written_index(library):
    added = library.add(HIRE, filename="own.md", collection="written")["document_id"]
    write(library, added, entry("All of it", contracts.TITLE))
    assert library.read(added, section="3.1").startswith("3.1 Notice.")


@pytest.mark.parametrize("name", ["hire.md", "automatic.docx"])
def test_an_edited_index_has_each_clause_once_after_a_revision(library, name):
    text = read_bytes(contracts.WRITERS[name](), name).reading.text
    old = library.add(text, filename="old.md", collection=name)["document_id"]
    first = entries(library, old)[-1]["section_id"]
    library.call("update_index_entry", document_id=old, section_id=first, long_description="What lasts")
    revised = text.replace("Rent.", "Charges.").replace("the gas that", "all gas which")
    new = library.add(revised, filename="old.md", replaces=old)["document_id"]
    fresh = library.add(revised, filename="fresh.md", collection=f"fresh-{name}")["document_id"]
    assert shape(library, new, max_depth=9) == shape(library, fresh, max_depth=9)


@pytest.mark.parametrize("query", ["what does schedule a say", "notice under schedule a?"])
def test_an_attachment_may_be_cited_in_lower_case(library, query):
    first = library.search(query, document_ids=[library.ids["wheel.md"]])[0]
    assert (first["score"], first["text"]) == (1, SCHEDULE.strip())


def test_a_verb_and_its_article_cite_no_attachment(library):
    assert library.search("schedule a firing", document_ids=[library.ids["wheel.md"]])[0]["text"] != SCHEDULE.strip()


def test_numbers_that_a_schedule_repeats_do_not_crowd_out_another_cited_clause(library):
    hits = library.search("Sections 1.1, 1.2 and 3.1", document_ids=[library.ids["wheel.md"]])
    assert [hit["text"][:3] for hit in hits[:3]] == ["1.1", "1.2", "3.1"]
