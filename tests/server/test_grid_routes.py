"""What the viewer's grid asks of the server."""

import pytest

from tests.support.http import site
from tests.support.reviews import LEASE, Lease


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Four leases, named for their caps. One has none, and nobody has looked at another."""
    with site(tmp_path_factory.mktemp("grid"), workers=False) as running:
        running.names = {}
        for name, cap in {"b-nine": 9, "A-eighty": 80, "c-none": None, "d-pending": ...}.items():
            lease = Lease(running.local, f"{LEASE}\n{name}")
            running.local.call("knowledge-update", document_id=lease.id, filename=name)
            running.names[lease.id] = name
            if cap is not ...:
                lease.record("cap", cap, *(["capped"] if cap else []))
            if cap == 9:
                lease.review("cap", "approve")
        yield running


def grid(server, **query):
    return server.get("/api/findings/grid", params=query).json()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, "Abcd"),
        ({"descending": True}, "dcbA"),
        ({"sort": "cap"}, "bAcd"),
        ({"sort": "cap", "descending": True}, "Abcd"),
        ({"where": "cap>9"}, "A"),
        ({"where": ["cap>=9", "cap<USD 80"]}, "b"),
        ({"where": "cap="}, "c"),
        ({"where": "cap!="}, "Ab"),
        ({"status": "approved"}, "b"),
        ({"status": "pending", "field": "cap"}, "d"),
        ({"text": "EIGHT"}, "A"),
        ({"text": "80"}, "A"),
    ],
)
def test_rows_are_sorted_and_filtered(server, query, expected):
    assert "".join(server.names[each][0] for each in grid(server, **query)["order"]) == expected


def test_the_order_is_whole_however_few_rows_come_and_tells_which_await_review(server):
    view = grid(server, limit=1)
    assert (len(view["rows"]), len(view["order"]), view["due"]) == (1, 4, [0, 2])


def test_a_filter_that_the_field_cannot_take_says_why(server):
    assert "takes a number" in grid(server, where="cap>plenty")["error"]["message"]


def test_a_revised_row_is_answered_by_its_successor_and_a_removed_one_by_nothing(tmp_path):
    with site(tmp_path, workers=False) as server:
        revised, removed = Lease(server.local), Lease(server.local, "# Another lease")
        revised.record("law", "Ohio", "law of Ohio")
        old = revised.id
        revised.revise(LEASE.replace("Ohio", "Iowa"))
        server.local.call("knowledge-remove", document_id=removed.id, confirm=True)
        rows = server.get("/api/findings/rows", params={"id": [old, removed.id]}).json()["rows"]
        found = {asked: (row["document_id"], row["cells"]["law"]["status"]) for asked, row in rows.items()}
        assert found == {old: (revised.id, "stale")}


def test_a_fields_cells_are_counted_together_wherever_each_collection_has_it(tmp_path):
    with site(tmp_path, workers=False) as server:
        local = server.local
        for collection, names in {"leases": ["law", "cap"], "loans": ["rate", "term", "law"]}.items():
            local.call("define_fields", collection=collection, fields=[{"name": n, "type": "text"} for n in names])
            added = local.call("knowledge-add", text=f"Ohio {collection}", collection=collection, wait_seconds=0)
            local.drain()
            finding = {"document_id": added["document_id"], "field": "law", "value": "Ohio", "evidence": "Ohio"}
            local.call("record_findings", findings=[finding])
        counts = grid(server, collection="*")["field_counts"]
        found = {name: (each["recorded"], each["pending"]) for name, each in counts.items()}
        assert found == {"law": (2, 0), "cap": (0, 1), "rate": (0, 1), "term": (0, 1)}
