"""Searches within documents that the caller has named, and of each document on its own."""

import pytest

from postil.application.client.local import LocalLibrary
from tests.support.running import in_process
from tests.support.samples import BEES

QUESTION = "which law governs the contract?"
LAW = "This contract is governed by the laws of the State of Ohio, whatever its rules on conflicts may say."
LEASES = 28


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("each"), workers=False) as running:
        for number in range(LEASES):
            courts = f"A dispute about unit {number} under this contract goes to a court. " * 8
            text = f"# Law\n\n{LAW}\n\n# Courts\n\n{courts}\n\n# Rent\n\nRent is {number} pounds."
            running.call("knowledge-add", text=text, filename=f"lease{number}.md", wait_seconds=0)
        running.bees = running.call("knowledge-add", text=BEES, filename="bees.md", wait_seconds=0)["document_id"]
        running.drain()
        yield running


def test_a_named_document_gives_its_nearest_passages_and_says_that_they_are_weak(client):
    result = client.call("knowledge-search", query=QUESTION, document_ids=[client.bees])
    assert (result["weak"], result["results"][0]["weak"], result["more"]) == (True, True, False)


def test_an_answer_is_not_weak(client):
    assert not client.call("knowledge-search", query=QUESTION, path="lease3.md")["weak"]


def test_a_limit_per_document_gives_the_best_passage_of_each_though_they_are_copies(client):
    hits = client.search(QUESTION, per_document=1, top_k=LEASES)
    assert [hit["section"] for hit in hits] == [["Law"]] * LEASES


def test_each_document_gives_what_it_gives_when_asked_alone(client):
    together = client.every("results", "knowledge-search", query=QUESTION, each_document=True)
    for number in (0, LEASES - 1):
        alone = client.search(QUESTION, path=f"lease{number}.md", top_k=2)
        assert [hit for hit in together if hit["filename"] == f"lease{number}.md"] == alone


def test_the_pages_of_each_document_have_every_document_once(client):
    pages = list(client.pages("knowledge-search", query=QUESTION, each_document=True, top_k=3))
    chunks = [hit["chunk_id"] for page in pages for hit in page["results"]]
    without = [each["filename"] for page in pages for each in page["without_hits"]]
    assert len(pages) > 1
    assert (len(chunks), len(set(chunks)), without) == (3 * LEASES, 3 * LEASES, ["bees.md"])


def test_a_brief_hit_has_its_chunk_and_its_section(client):
    full, brief = (client.search(QUESTION, detail=detail)[0] for detail in ("full", "brief"))
    assert (brief["chunk_id"], brief["section"], "url" in brief) == (full["chunk_id"], ["Law"], False)


def test_a_document_that_is_still_being_read_does_not_pass_for_one_without_hits(idle):
    idle.call("knowledge-add", text=LAW, wait_seconds=0)
    result = idle.call("knowledge-search", query=QUESTION, each_document=True)
    assert (result["without_hits"], result["pending"]) == ([], 1)
    assert "Not asked" in result["message"]


def test_a_field_is_found_by_the_evidence_of_other_documents_unless_that_is_rejected(idle):
    decoy = "# Limits\n\nThe limit on a party's deliveries is ten pallets a day."
    caps = [
        "Damages shall not exceed the fees paid.",
        "Damages are capped at the fees paid under this contract.",
        "Total damages are no more than the fees paid last year.",
    ]
    *taught, asked = (
        idle.call("knowledge-add", text=f"{decoy}\n\n# Other\n\n{cap}", wait_seconds=0)["document_id"] for cap in caps
    )
    idle.drain()
    idle.call(
        "define_fields", fields=[{"name": "cap", "type": "boolean", "description": "A limit on what a party pays"}]
    )

    def first():
        return idle.call("knowledge-search", field="cap", document_ids=[asked])["results"][0]["section"]

    untaught = first()
    for document_id, cap in zip(taught, caps, strict=False):
        finding = {"document_id": document_id, "field": "cap", "value": True, "evidence": [{"quote": cap}]}
        idle.call("record_findings", findings=[finding])
    idle.drain()
    learnt = first()
    for document_id in taught:
        LocalLibrary.of_owner(idle.store).review_finding(document_id, "cap", "reject", reason="Not a cap")
    idle.drain()
    assert (untaught, learnt, first()) == (["Limits"], ["Other"], ["Limits"])


def test_an_unknown_field_is_refused(client):
    assert "no field" in client.refusal("knowledge-search", field="nothing").message


def test_a_long_list_of_documents_is_searched_like_a_short_one(tmp_path, monkeypatch):
    monkeypatch.setattr("postil.search.index.reader._HELD_ON_DISK", 0)
    with in_process(tmp_path, workers=False) as client:
        for number in range(10):
            client.call("knowledge-add", text=f"{LAW} {number}", metadata={"n": number}, wait_seconds=0)
        client.drain()
        found = []
        for many in (500, 2):
            monkeypatch.setattr("postil.search.index.reader._MANY_DOCUMENTS", many)
            found.append({hit["text"][-1] for hit in client.search(QUESTION, metadata={"n": {"gte": 2}})})
    assert found == [set("23456789")] * 2
