"""define_fields, record_findings and get_findings."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from postil.application.client.local import LocalLibrary
from postil.application.store import Store
from postil.review.summaries import FindingSummaries
from tests.support.reviews import FIELDS, LEASE, Lease


@pytest.fixture
def lease(idle):
    return Lease(idle)


def test_a_quote_is_found_as_a_reader_types_it_on_each_store(on_each_store):
    lease = Lease(on_each_store)
    lease.record("cap", "$250,000", "tenant's liability … USD 250,000")
    cell = lease.cells()["cap"]
    assert (cell["value"], cell["status"], cell["stated"]) == (250000, "recorded", True)
    assert cell["evidence"][0]["text"] == "Tenant's liability is capped at USD 250,000"


def test_a_short_omission_is_shown_and_a_long_one_is_not(idle):
    lease = Lease(idle, f"The Tenant may not assign {'the shop, the yard, ' * 9}or this lease.")
    (evidence,) = lease.record("law", "Free", "Tenant may … assign … this lease")["evidence"]
    assert evidence["text"] == "Tenant may not assign … this lease"


def test_what_a_quoter_adds_is_forgiven_and_nothing_else(lease):
    copies = ['"The law of Ohio governs."', "“law of Ohio”", "The law of Ohio.", "[t]he law of Ohio,"]
    misses = ['"capped at USD 250."', "“law of Iowa”", "capped at USD [2]50,000", "’"]
    assert [quote for quote in copies + misses if lease.record("law", "Ohio", quote)["success"]] == copies


def test_evidence_is_taken_back_as_it_was_given(lease):
    evidence = lease.record("law", "Iowa", "law of Ohio")["evidence"]
    assert lease.record("law", "Ohio", evidence=evidence)["evidence"] == evidence


def test_an_unexpected_fault_in_one_item_spares_its_documents_others(lease, monkeypatch):
    monkeypatch.setattr("postil.review.typed_values.states", lambda *_: 1 / 0)
    items = [lease.item("cap", 250000, "USD 250,000"), lease.item("law", "Ohio", "law of Ohio")]
    results = lease.client.call("record_findings", findings=items)["results"]
    assert [each["success"] for each in results] == [False, True]


def test_bad_items_fail_alone_and_say_why(lease):
    faults = {
        "250,000": lease.item("cap", 520000, "capped at USD 520,000"),
        "needs `evidence`": lease.item("cap", 1),
        "2 places": lease.item("law", "Ohio", "lease"),
        "no field": lease.item("colour", "red", "Acme"),
        "`value`": {"document_id": lease.id, "field": "law"},
        "is an object": "law",
        "no document": lease.item("law", None) | {"document_id": "0" * 16},
        "Item 1 of the value": lease.item("parties", ["Acme", "Birch"], evidence=[{"quote": "Acme", "item": 0}]),
        "text's length": lease.item("law", "Ohio", evidence=[{"start": 0, "end": 9999}]),
        "same cell": lease.item("expires", "2027-03-31", "ends on"),
    }
    good, *bad = lease.client.call("record_findings", findings=[lease.item("expires", None), *faults.values()])[
        "results"
    ]
    assert [cause for cause, result in zip(faults, bad, strict=True) if cause not in result["error"]["message"]] == []
    assert good["success"] and lease.statuses == {"expires": "recorded"}


def test_each_item_of_a_list_is_checked_against_its_own_evidence(lease):
    def stated(*names):
        evidence = [{"quote": name, "item": position} for position, name in enumerate(names)]
        return lease.record("parties", ["Acme", "Birch"], evidence=evidence)["stated"]

    assert (stated("Acme", "Birch"), stated("Birch", "Acme")) == (True, False)


def test_evidence_is_listed_and_shown_on_hits(lease):
    lease.record("law", "Ohio", "law of Ohio")
    lease.record("cap", None)
    lease.client.drain()
    (listed,) = lease.client.call("list_annotations", category="law")["annotations"]
    assert (listed["text"], listed["summary"]) == ("law of Ohio", "law: Ohio")
    (hit,) = lease.client.call("knowledge-search", query="Ohio", category="law")["results"]
    assert [each["summary"] for each in hit["annotations"]] == ["law: Ohio"]


def test_each_piece_of_evidence_is_listed_once_over_pages(lease, monkeypatch):
    monkeypatch.setattr("postil.application.operations.listing._LIST_ROOM", 700)
    lease.record("parties", ["Acme", "Birch"], "Acme", "Birch")
    lease.record("law", "Ohio", "Ohio")
    lease.record("cap", None)
    pages = list(lease.client.pages("list_annotations"))
    assert [[each["text"] for each in page["annotations"]] for page in pages] == [["Ohio"], ["Acme"], ["Birch"]]
    assert pages[0]["total"] == 3


def test_writers_of_different_cells_all_succeed(lease):
    names = [f"f{number}" for number in range(12)]
    lease.client.call("define_fields", fields=[{"name": name, "type": "text"} for name in names])
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda name: lease.library.record_findings([lease.item(name, name, "Acme")]), names))
    assert lease.statuses == dict.fromkeys(names, "recorded")


def test_another_process_sees_a_write_before_any_worker_has_run(lease):
    other = LocalLibrary.of_owner(Store(lease.client.store.settings))
    for value in ("Ohio", "Iowa"):
        lease.record("law", value, "law of Ohio")
        assert other.get_findings().rows[0].cells["law"].value == value


def test_a_page_reads_no_notes_once_the_writer_has_run(lease, monkeypatch):
    lease.record("law", "Ohio", "law of Ohio")
    lease.client.drain()
    monkeypatch.delattr(FindingSummaries, "read")
    assert lease.statuses == {"law": "recorded"}


def test_a_write_that_died_before_its_summary_is_taken_in_by_the_writer(lease, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(FindingSummaries, "follow", lambda *_: 1 / 0)
        assert not lease.record("law", "Ohio", "law of Ohio")["success"]
    lease.client.drain()
    assert lease.statuses == {"law": "recorded"}


def test_a_damaged_summary_costs_no_finding(lease, tmp_path):
    lease.record("law", "Ohio", "law of Ohio")
    lease.client.drain()
    values, whole = (tmp_path / "store/blobs/default/grid").iterdir()
    values.write_bytes(b"\x1f\x8b")
    whole.unlink()
    assert lease.statuses == {"law": "recorded"}


def test_the_longest_batch_and_row_fit_a_result(idle):
    lease = Lease(idle, "Acme " + "ü" * 3000)
    names = [f"f{number}" for number in range(96)]
    idle.call("define_fields", fields=[{"name": name, "type": "text"} for name in names])
    items = [lease.item(name, "é" * 2000, evidence=[{"start": 0, "end": 3000}]) for name in names]
    batch = idle.call("record_findings", findings=items + [lease.item("none", None)] * 104)
    page = idle.call("get_findings", detail="full")
    assert max(len(json.dumps(each)) for each in (batch, page)) <= 40_000
    assert (batch["success_count"], page["counts"]["recorded"]) == (96, 96)
    assert "To fit" in batch["message"] and "To fit" in page["message"]


def test_pending_cells_can_be_paged_while_they_are_recorded(lease, monkeypatch):
    monkeypatch.setattr("postil.application.operations.findings._MAX_ROWS", 1)
    for name in ("b.md", "Ä\t.md"):
        lease.client.call("knowledge-add", text=LEASE + name, filename=name, wait_seconds=0)
    lease.client.drain()
    seen = set()
    for page in lease.client.pages("get_findings", status="pending", fields=["law"]):
        (row,) = page["rows"]
        seen.add(row["document_id"])
        lease.record("law", None, document_id=row["document_id"])
    assert len(seen) == page["total"] == 3


def test_a_document_that_is_not_read_yet_is_said_to_be_left_out(lease):
    lease.client.call("knowledge-add", text="Another", wait_seconds=0)
    page = lease.client.call("get_findings")
    assert page["total"] == 1 and "being read or failed: 1 document" in page["message"]


@pytest.mark.parametrize(
    "change",
    [{"type": "text"}, {"unit": "EUR"}, {"many": True}, {"type": "choice", "options": ["1"]}],
    ids=str,
)
def test_a_change_that_would_not_fit_the_values_is_refused(lease, change):
    lease.record("cap", 250000, "250,000")
    assert "250000 USD" in lease.client.refusal("define_fields", fields=[{"name": "cap", **change}]).message


def test_defining_a_name_again_changes_only_what_is_given(lease):
    lease.record("law", "Ohio", "law of Ohio")
    fields = lease.client.call("define_fields", fields=[{"name": "LAW", "type": "choice", "options": ["Ohio"]}])[
        "fields"
    ]
    assert fields == [FIELDS[0] | {"type": "choice", "options": ["Ohio"]}, *FIELDS[1:]]


def test_a_field_is_removed_only_with_confirm_and_its_findings_never_return(lease):
    lease.record("law", "Ohio", "law of Ohio")
    assert "1 finding" in lease.client.refusal("define_fields", remove=["law"]).message
    lease.client.call("define_fields", remove=["law"], confirm=True)
    lease.client.call("define_fields", fields=FIELDS)
    assert (lease.statuses, lease.client.call("list_annotations")["total"]) == ({}, 0)


def test_fields_are_copied_from_another_collection(lease):
    assert lease.client.call("define_fields", collection="next", copy_from="default")["fields"] == FIELDS
