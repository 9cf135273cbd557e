"""A person approves, rejects and corrects, and an agent cannot."""

import json

import pytest

import postil
from postil.errors import Conflict, Forbidden, InvalidArgument
from tests.support.connector import Connector
from tests.support.http import bearer, site
from tests.support.reviews import LEASE, Lease
from tests.support.running import run


@pytest.fixture
def lease(idle):
    lease = Lease(idle)
    lease.record("cap", 25000, "capped at USD 250,000")
    return lease


def test_recording_over_an_approved_cell_needs_its_version(lease):
    version = lease.review("cap", "approve").version
    assert lease.record("cap", None)["error"]["code"] == "conflict"
    assert lease.record("cap", None, if_version=version - 1)["error"]["code"] == "conflict"
    assert lease.record("cap", None, if_version=version)["status"] == "recorded"


def test_a_rejection_has_a_reason_and_outlasts_the_same_finding(lease):
    with pytest.raises(InvalidArgument, match="reason"):
        lease.review("cap", "reject")
    lease.review("cap", "reject", reason="A zero is missing")
    again = lease.record("cap", 25000, "capped at USD 250,000")
    assert (again["status"], again["reason"]) == ("rejected", "A zero is missing")
    assert lease.record("cap", 250000, "capped at USD 250,000")["status"] == "recorded"


def test_a_correction_is_checked_and_approved(lease):
    cell = lease.review("cap", "correct", value="250,000")
    assert (cell.value, cell.status, cell.stated) == (250000, "approved", True)


@pytest.mark.parametrize(
    ("field", "action", "more"),
    [
        ("cap", "approve", {}),
        ("cap", "reject", {"reason": "No"}),
        ("cap", "correct", {"none_found": True}),
        ("law", "correct", {"value": "Ohio", "evidence": [{"quote": "Ohio"}]}),
    ],
)
def test_undo_restores_the_cell(lease, field, action, more):
    before = lease.cells()[field]
    lease.review(field, action, **more)
    lease.review(field, "undo")
    assert lease.cells()[field] == before | {"version": before["version"] + 2}


def test_a_review_of_what_the_reviewer_has_not_seen_is_refused(lease):
    seen = lease.cells()["cap"]["version"]
    lease.record("cap", None)
    with pytest.raises(Conflict, match="changed"):
        lease.review("cap", "approve", if_version=seen)


def test_changed_evidence_is_corrected_and_never_approved(lease):
    lease.record("law", None)
    lease.revise(LEASE.replace("250,000", "90,000"))
    with pytest.raises(Conflict, match="revision"):
        lease.review("cap", "approve")
    lease.review("cap", "correct", value=90000, evidence=[{"quote": "90,000"}])
    lease.review("law", "approve")
    assert lease.statuses == {"law": "approved", "cap": "approved"}


def test_the_commands_define_record_review_and_show(lease, tmp_path):
    store = ["--store", tmp_path / "store"]
    assert "notice (number)  In days" in run("define-fields", "notice:number:In days", *store).stdout
    items = [lease.item("law", "Ohio", "law of Ohio"), lease.item("notice", 30, "thirty days")]
    recorded = run("record-findings", "-", *store, stdin=json.dumps(items))
    assert (recorded.returncode, recorded.stdout) == (1, "1 recorded, 1 refused.\n")
    run("review-finding", lease.id, "law", "approve", *store)
    assert '  law: "Ohio"  (approved, version 2)\n      law of Ohio' in run("get-findings", "--full", *store).stdout


@pytest.fixture
def server(tmp_path):
    with site(tmp_path, hosted=True, workers=False) as running:
        yield running


def test_the_key_that_recorded_a_finding_reviews_it_only_when_signed_in(server):
    lease, own = Lease(server.local), server.key()
    with postil.connect(server.address, key=own) as agent, postil.connect(server.address, key=server.key()) as other:
        agent.record_findings([lease.item("law", "Ohio", "law of Ohio")])
        with pytest.raises(Forbidden, match="own work"):
            agent.review_finding(lease.id, "law", "approve")
        with pytest.raises(Forbidden, match="approves itself"):
            agent.review_finding(lease.id, "cap", "correct", none_found=True)
        assert other.review_finding(lease.id, "law", "reject", reason="No").status == "rejected"
    origin = {"Origin": server.address}
    server.post("/api/session", json={"key": own}, headers=origin).raise_for_status()
    approval = {"document_id": lease.id, "field": "law", "action": "approve"}
    assert server.post("/api/findings/review", json=approval, headers=origin).json()["status"] == "approved"


def test_a_connected_client_reviews_nothing(server):
    lease = Lease(server.local)
    lease.record("law", "Ohio", "law of Ohio")
    token = Connector(server).sign_in(server.key())["access_token"]
    approval = {"document_id": lease.id, "field": "law", "action": "approve"}
    assert server.post("/api/findings/review", json=approval, headers=bearer(token)).status_code in (401, 403)
    assert lease.statuses == {"law": "recorded"}
