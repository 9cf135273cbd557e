"""Findings through revisions, rereadings, moves and removals."""

import gzip

import pytest

from tests.notes.test_rereading import TERMS, read_again
from tests.support.reviews import LEASE, Lease

LOWER = LEASE.replace("250,000", "90,000")


@pytest.fixture
def lease(idle):
    lease = Lease(idle)
    lease.record("law", "Ohio", "law of Ohio", note="Clause 4")
    lease.record("cap", 250000, "capped at USD 250,000")
    lease.record("expires", None)
    lease.review("law", "approve")
    return lease


def test_a_revision_keeps_what_stands_and_shows_what_changed(lease):
    lease.revise(LOWER)
    assert lease.statuses == {"law": "approved", "cap": "stale", "expires": "stale"}
    (evidence,) = lease.cells()["cap"]["evidence"]
    assert evidence["previous"] == "capped at USD 250,000" and "90,000" in evidence["text"]


def test_none_found_is_stale_after_any_change_though_its_evidence_stands(lease):
    lease.record("cap", None, "Acme lets the shop")
    lease.revise(f"{LEASE}\n5. The Landlord’s liability is capped too.\n")
    assert lease.statuses["cap"] == "stale"
    assert lease.review("cap", "approve").status == "approved"


def test_words_that_stand_in_a_reworded_sentence_are_stale(lease):
    lease.revise(LEASE.replace("Ohio governs", "Ohio never governs"))
    assert lease.statuses["law"] == "stale"


def test_a_revised_document_is_one_row(lease):
    lease.begin_revision(LOWER)
    during = lease.client.call("get_findings")
    lease.client.drain()
    assert (during["total"], lease.client.call("get_findings")["total"]) == (1, 1)


def test_undoing_a_revision_makes_the_findings_stand_again(lease):
    before = lease.statuses
    lease.revise(LOWER)
    lease.revise(LEASE)
    assert lease.statuses == before


def test_a_stale_cell_is_recorded_anew(lease):
    lease.revise(LOWER)
    lease.record("cap", 90000, "USD 90,000")
    lease.record("expires", None)
    assert lease.statuses == {"law": "approved", "cap": "recorded", "expires": "recorded"}


def test_what_is_recorded_during_a_revision_arrives(lease):
    following = lease.begin_revision(LOWER)
    while lease.client.step("extract", "embed"):
        pass
    lease.record("parties", ["Acme"], "Acme lets")
    lease.client.drain()
    lease.id = following
    assert lease.statuses["parties"] == "recorded"


def test_a_rereading_makes_none_stale(idle, monkeypatch):
    lease = Lease(idle, TERMS)
    lease.record("law", "Ohio", "laws of Ohio govern")
    lease.record("cap", None)
    read_again(lease, monkeypatch)
    assert lease.statuses == {"law": "recorded", "cap": "recorded"}


def test_a_move_brings_the_findings_and_their_fields(lease):
    before = lease.statuses
    lease.client.call("knowledge-update", document_id=lease.id, collection="signed")
    assert lease.statuses == before


def test_a_revision_into_another_collection_brings_the_fields(lease):
    lease.revise(LOWER, collection="signed")
    assert lease.statuses == {"law": "approved", "cap": "stale", "expires": "stale"}


def test_a_value_that_means_something_else_in_its_new_collection_is_stale(lease):
    lease.client.call("define_fields", collection="signed", fields=[{"name": "cap", "type": "number", "unit": "EUR"}])
    lease.client.call("knowledge-update", document_id=lease.id, collection="signed")
    assert (lease.statuses["cap"], lease.cells()["cap"]["status"]) == ("stale", "stale")


def test_a_move_keeps_a_finding_whose_field_is_spelt_in_another_case_there(lease):
    lease.client.call("define_fields", collection="signed", fields=[{"name": "Law", "type": "text"}])
    lease.client.call("knowledge-update", document_id=lease.id, collection="signed")
    assert lease.statuses["Law"] == "approved"


def test_removing_a_document_leaves_none_of_its_values(lease, tmp_path):
    lease.client.drain()
    lease.client.call("knowledge-remove", document_id=lease.id, confirm=True)
    assert lease.client.call("get_findings")["rows"] == []
    lease.client.drain()
    assert [gzip.decompress(path.read_bytes()) for path in (tmp_path / "store/blobs/default/grid").iterdir()] == [
        b"{}"
    ] * 2
