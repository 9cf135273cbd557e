"""knowledge-table across documents."""

import pytest

from postil.application.client.local import LocalLibrary
from postil.tables.json_columns import inferred, of_type
from tests.support.reviews import FIELDS, LEASE
from tests.support.running import in_process

METADATA = {
    "a.md": {"signed": "2026-01-05", "rent": 0.1, "Filename": "x", 'say "hi"; --': True, "floor": 3},
    "b.md": {"signed": "2025-06-01", "rent": 0.2, "floor": "ground"},
    "c.md": {},
}


def added(client, name, **more):
    text = f"{LEASE}\nThis is {name}."
    return client.call("knowledge-add", text=text, filename=name, wait_seconds=0, **more)["document_id"]


def record(client, document_id, field, value, quote="Acme lets the shop"):
    finding = {"document_id": document_id, "field": field, "value": value, "evidence": [{"quote": quote}]}
    assert client.call("record_findings", findings=[finding])["error_count"] == 0


@pytest.fixture(scope="module")
def leases(tmp_path_factory):
    """The cap is recorded in a.md, rejected in b.md and stale in c.md."""
    with in_process(tmp_path_factory.mktemp("leases"), workers=False) as client:
        a, b, c = (added(client, name, metadata=metadata) for name, metadata in METADATA.items())
        added(client, "elsewhere.md", collection="other")
        client.drain()
        client.call("define_fields", fields=[*FIELDS, {"name": "order", "type": "boolean"}])
        for each in (a, b, c):
            record(client, each, "cap", 250000, "capped at USD 250,000")
            record(client, each, "law", "'); DROP TABLE findings; --")
        record(client, a, "expires", "2027-03-31")
        record(client, a, "parties", ["Acme", "Birch"])
        record(client, a, "order", False)
        LocalLibrary.of_owner(client.store).review_finding(b, "cap", "reject", reason="Wrong party")
        client.call("knowledge-add", text=LEASE.replace("250", "900"), replaces=c, wait_seconds=0)
        client.drain()
        yield client


def ask(client, sql, **scope):
    return client.call("knowledge-table", sql=sql, **{"collection": "default"} | scope)


def test_the_listing_has_three_typed_tables(leases):
    tables = leases.call("knowledge-table", collection="default")["tables"]
    assert [(each["name"], each["row_count"]) for each in tables] == [("documents", 3), ("findings", 3), ("cells", 15)]
    assert [each["type"] for each in tables[1]["columns"][3:]] == ["VARCHAR", "DATE", "BIGINT", "VARCHAR[]", "BOOLEAN"]


def test_stale_and_rejected_values_are_in_no_sum_and_only_the_columns_used_are_warned_of(leases):
    answer = ask(leases, "SELECT sum(cap) AS reorder FROM findings WHERE law IS NOT NULL")
    assert answer["rows"] == [[250000]]
    assert answer["warnings"] == ['findings."cap" leaves out, as NULL, 1 stale, 1 rejected of its 3 cells.']


@pytest.mark.parametrize("sql", ["SELECT f FROM findings f", "SELECT list(findings) FROM findings"])
def test_a_query_of_whole_rows_is_warned_of_every_column(leases, sql):
    assert ask(leases, sql)["warnings"] == ask(leases, "SELECT * FROM findings")["warnings"] != []


def test_values_and_names_stay_text(leases):
    sql = """SELECT law, parties, "order", "say ""hi""; --", metadata_Filename FROM findings JOIN documents
             USING (document_id) WHERE expires < DATE '2028-01-01' """
    assert ask(leases, sql)["rows"] == [["'); DROP TABLE findings; --", ["Acme", "Birch"], False, True, "x"]]


def test_documents_are_the_current_versions_with_typed_metadata(leases):
    sql = (
        "SELECT count(*), sum(rent), year(min(signed)), min(format), min(date_added) > DATE '2020-01-01' FROM documents"
    )
    assert ask(leases, sql)["rows"] == [[3, 0.3, 2025, "markdown", True]]


def test_a_key_of_several_types_is_text_and_says_so(leases):
    answer = ask(leases, "SELECT floor FROM documents ORDER BY filename")
    assert answer["rows"] == [["3"], ["ground"], [None]] and "several types" in answer["warnings"][-1]


def test_cells_keep_a_value_that_does_not_hold_apart(leases):
    sql = "SELECT status, value, old_value, quotation, reason FROM cells WHERE field = 'cap' ORDER BY filename"
    assert ask(leases, sql)["rows"] == [
        ["recorded", "250000", None, "capped at USD 250,000", None],
        ["rejected", None, "250000", "capped at USD 250,000", "Wrong party"],
        ["stale", None, "250000", "capped at USD 250,000", None],
    ]


@pytest.mark.parametrize("table", ["documents", "findings", "cells"])
@pytest.mark.parametrize("scope", [{"path": "b.*"}, {"metadata": {"signed": {"lt": "2026"}}}])
def test_the_scope_chooses_the_rows(leases, table, scope):
    assert ask(leases, f"SELECT DISTINCT filename FROM {table}", **scope)["rows"] == [["b.md"]]


def test_an_empty_scope_says_why(leases):
    answer = ask(leases, "SELECT cap FROM findings", metadata={"singed": 1})
    assert answer["rows"] == [] and "'signed'" in answer["warnings"][0]


def test_documents_without_the_fields_are_counted(leases):
    assert "1 document" in ask(leases, "SELECT count(*) FROM findings", collection="*")["warnings"][0]


def test_a_query_of_a_documents_table_asks_for_the_document(leases):
    assert "`document_id`" in leases.refusal("knowledge-table", sql="SELECT * FROM t1").message


def test_a_query_sees_the_last_write_and_its_old_cursor_fails(idle):
    lease = added(idle, "a.md")
    idle.drain()
    idle.call("define_fields", fields=FIELDS)
    sql = "SELECT cap, range FROM findings, range(20000)"
    before = ask(idle, sql)
    record(idle, lease, "cap", 7)
    assert (before["rows"][0][0], ask(idle, sql)["rows"][0][0]) == (None, 7)
    assert (
        idle.refusal("knowledge-table", sql=sql, collection="default", cursor=before["next_cursor"]).code == "conflict"
    )


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1, None], "BIGINT"),
        ([1, 2.25], "DECIMAL(38,2)"),
        ([10**30], "DECIMAL(38,0)"),
        ([1 / 3], "DOUBLE"),
        ([1e300], "DOUBLE"),
        (["2027-02-30"], "VARCHAR"),
        (["007"], "VARCHAR"),
        ([True, 1], "VARCHAR"),
    ],
)
def test_a_column_takes_a_type_that_holds_all_its_values(values, kind):
    assert inferred(values).type == kind


def test_lists_of_dates_keep_their_rows():
    assert list(map(str, of_type([None, ["2027-03-31"], None], "date", many=True).to_pylist())) == [
        "None",
        "[datetime.date(2027, 3, 31)]",
        "None",
    ]
