"""Findings in an export, and back from it."""

import pytest

from postil.exchange.archive import opened
from postil.exchange.exporting import Export, export_to
from postil.exchange.importing import Import
from tests.exchange.test_corpus import data_of, packed
from tests.support.reviews import FIELDS, LEASE, Lease
from tests.support.running import in_process

LOWER = LEASE.replace("250,000", "90,000")


@pytest.fixture
def lease(idle):
    lease = Lease(idle)
    lease.record("cap", 250000, "capped at USD 250,000")
    lease.record("expires", None)
    lease.revise(LOWER)
    lease.record("law", "Ohio", "The law … governs", note="Clause 4")
    lease.record("parties", ["Acme", "Elm"], evidence=[{"quote": "Acme", "item": 0}, {"quote": "Birch", "item": 1}])
    lease.review("law", "approve")
    lease.review("parties", "reject", reason="It is Birch")
    return lease


@pytest.fixture
def archive(lease, tmp_path):
    export_to(Export(lease.client.workspace, None), tmp_path / "out.zip", lambda: None)
    return tmp_path / "out.zip"


@pytest.fixture
def other(tmp_path):
    with in_process(tmp_path / "other", workers=False) as running:
        yield running


def imported(client, path):
    with opened(path, client.store.settings) as archive:
        job = Import(client.workspace, archive, None)
        ids = {key: job.admit(key).document.id for key in archive.corpus.annotated_docs}
        client.drain()
        assert job.apply({key: client.workspace.catalog.require_readable(each) for key, each in ids.items()}) == {}
    return job.tally


def grid(client):
    (row,) = client.call("get_findings", detail="full")["rows"]
    for cell in row["cells"].values():
        del cell["version"]
        cell["evidence"] = [(each.get("previous") or each["text"], each.get("item")) for each in cell["evidence"]]
    return row["cells"]


def test_other_tools_see_the_evidence_that_stands_under_its_fields_name(archive):
    _, current = data_of(archive)["annotated_docs"].values()
    shown = [each for each in current["labelled_text"] if each["annotationLabel"] != "OC_SECTION"]
    assert [(each["annotationLabel"], each["rawText"]) for each in shown] == [("law", "The law of Ohio governs")]


def test_an_import_restores_the_grid_once(lease, archive, other):
    first, second = imported(other, archive), imported(other, archive)
    assert (first.warnings, second.warnings, second.annotation_count) == ([], [], 0)
    assert (grid(other), other.call("define_fields")["fields"]) == (grid(lease.client), FIELDS)
    assert other.call("list_annotations")["total"] == lease.client.call("list_annotations")["total"]


def test_evidence_that_an_archive_makes_up_is_stale(archive, other, tmp_path):
    data = data_of(archive)
    key, current = data["annotated_docs"].popitem()
    (law,) = [each for each in current["postil"]["findings"] if each["field"]["name"] == "law"]
    law["evidence"][0] |= {"text": "law of Iowa", "stored": "law of Iowa"}
    files = dict.fromkeys([key, current["postil"]["original"]], LOWER)
    tally = imported(
        other,
        packed(tmp_path / "edited.zip", data | {"annotated_docs": {key: current}}, **files),
    )
    assert grid(other)["law"]["status"] == "stale" and "was not found" in tally.warnings[0]


def test_a_long_omission_and_a_stale_none_with_evidence_come_back(lease, other, tmp_path):
    lease.record("expires", None, "Acme lets")
    lease.revise(f"{LOWER}\n5. The lease may be renewed.\n")
    lease.record("parties", ["Acme"], "Acme … Ohio")
    export_to(Export(lease.client.workspace, None), tmp_path / "later.zip", lambda: None)
    imported(other, tmp_path / "later.zip")
    cells = grid(other)
    assert (cells["parties"]["evidence"], cells["expires"]["status"]) == ([("Acme … Ohio", None)], "stale")
