"""The specification's scenarios and edge cases, on each store."""

import json
import time

import pytest

from postil.annotation import sessions
from postil.annotation.export import export_schema
from tests.support.running import in_process
from tests.support.sessions import FEE, NOTE, SCHEMA, Session, config

CATEGORIES, RELATIONS = ["fee_schedule", "footnotes"], ["dependencies", "footnotes", "references"]
FEE_SUBTYPES = [
    "participant_fee",
    "legal_regulatory_fee",
    "port_fees_and_other_services",
    "market_data_fees",
    "fees_and_rebates",
]
RELATION = {"source_chunk_id": "c0", "target_chunk_id": "c1", "relation_type": "footnotes"}
CALLS = {
    "get_chunks": {},
    "annotate_chunk": {"chunk_id": "c0", "tags": ["a"]},
    "annotate_chunks": {"annotations": []},
    "add_relation": RELATION,
    "remove_relation": RELATION,
    "get_progress": {},
    "export_annotations": {},
}


@pytest.fixture
def session(client):
    return Session(client)


def chunk(**fields):
    return {"chunk_id": "a", "position": 0, "text": "A"} | fields


@pytest.mark.parametrize("way", ["object", "string", "file"])
def test_a_config_starts_a_session_and_its_categories_are_detected(client, folder, way):
    given = {"chunks": [chunk(chunk_id="7_footnotes_Footnotes", position=7), chunk(metadata={"page": 3})]}
    (folder / "config.json").write_text(json.dumps(given))
    sources = {"object": {"config": given}, "string": {"config": json.dumps(given)}}
    session = Session(client, **sources.get(way, {"file_path": str(folder / "config.json")}))
    assert (session.started["chunk_count"], session.started["detected_categories"]) == (2, ["footnotes"])
    assert [(each["position"], each["page"]) for each in session.every("chunks", "get_chunks")] == [(0, 3), (7, None)]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("{not json", "JSON"),
        ({"parts": []}, "list of `chunks`"),
        ({"chunks": []}, "no content to annotate"),
        ({"chunks": ["a"]}, "`chunks[0]` must be an object"),
        ({"chunks": [{"chunk_id": "a", "position": 0}]}, "`chunks[0].text`"),
        ({"chunks": [chunk(position=-1)]}, "`chunks[0].position`"),
        ({"chunks": [chunk(), chunk(position=1)]}, '`chunks[1].chunk_id` (chunk "a") is a duplicate'),
        ({"chunks": [chunk(), chunk(chunk_id="b")]}, '`chunks[1].position` (chunk "b") is a duplicate'),
    ],
)
def test_a_faulty_config_is_told_what_is_wrong(client, given, words):
    refusal = client.refusal("start_session", config=given)
    assert refusal.code == "invalid_argument"
    assert words in refusal.message


@pytest.mark.parametrize("tool", CALLS)
def test_without_a_session_every_tool_says_to_start_one(client, tool):
    unknown = client.refusal(tool, session_id="session-0123456789abcdef", **CALLS[tool])
    assert unknown.code == "not_found"
    assert all("start_session" in each.message for each in (unknown, client.refusal(tool, **CALLS[tool])))


def test_a_session_expires_after_thirty_idle_days_and_is_then_swept_away(client, monkeypatch):
    monkeypatch.setattr(sessions, "IDLE_SECONDS", -1)
    lapsed = Session(client)
    monkeypatch.undo()
    kept = Session(client)
    for tool, arguments in CALLS.items():
        assert lapsed.refusal(tool, **arguments).code == "expired"
    client.store.sweep(time.time() + 29 * 86400)
    assert lapsed.refusal("get_progress").code == "not_found"
    assert kept.call("get_progress")["total_chunks"] == 4


def test_every_field_is_recorded_replaced_when_given_and_kept_when_not(session):
    fields = FEE | {"subtypes": {"fee_schedule": "participant_fee"}, "keywords": ["k"], "tags": ["a", "b"]}
    fields |= {"notes": "n", "summary": "s", "relations": {"references": ["c2"]}}
    first = session.annotate("c1", **fields)
    assert first == fields | {"chunk_id": "c1", "position": 1, "status": "annotated", "version": 1}
    assert session.annotate("c1", **fields) == first
    assert session.annotate("c1", tags=["c", "c"], notes="") == first | {"tags": ["c"], "notes": "", "version": 2}
    assert session.chunk_with("Text 1")["annotation"] == fields | {"tags": ["c"], "notes": ""}


@pytest.mark.parametrize(
    ("fields", "field", "options"),
    [
        ({"categories": ["fees"]}, "`categories`", CATEGORIES),
        ({"categories": "fee_schedule"}, "`categories`", CATEGORIES),
        ({"labels": ["Fees"]}, "`labels`", ["Fee Schedule", "Footnotes"]),
        ({"subtypes": {"fee_schedule": "other"}}, "`subtypes.fee_schedule`", FEE_SUBTYPES),
        ({"subtypes": {"footnotes": "participant_fee"}}, "`subtypes.footnotes`", ["reference"]),
        ({"subtypes": {"fees": "reference"}}, "`subtypes`", CATEGORIES),
        ({"relations": {"cites": ["c0"]}}, "`relations`", RELATIONS),
        ({"relations": {"footnotes": ["c1"]}}, "`relations.footnotes`", ["c0", "c2", "c3"]),
        ({"relations": {"footnotes": ["c9"]}}, "`relations.footnotes`", ["c0", "c2", "c3"]),
    ],
)
def test_a_wrong_value_names_the_field_the_chunk_and_the_options(session, fields, field, options):
    refusal = session.refusal("annotate_chunk", chunk_id="c1", summary="Valid", **fields)
    assert field in refusal.message and '"c1"' in refusal.message
    assert sorted(refusal.valid_options) == sorted(options)
    assert session.call("get_progress")["annotated_chunks"] == 0


@pytest.mark.parametrize("given", [2, "2", "2_fee_schedule_Fee Schedule"])
def test_a_position_or_an_exported_id_is_led_to_the_chunks_id(session, given):
    refusal = session.refusal("annotate_chunk", chunk_id=given, tags=["a"])
    assert 'position 2 has the id "c2"' in refusal.message
    assert refusal.valid_options[0] == "c2"


def test_a_batch_keeps_its_valid_items_and_explains_each_of_the_others(session):
    items = [{"chunk_id": "c0", **FEE}, "c1", None, {"chunk_id": "c9"}, {"chunk_id": "c1", "tags": 5}]
    items += [{"chunk_id": "c2", "tag": ["a"]}, {"chunk_id": "c3", **NOTE}]
    outcome = session.call("annotate_chunks", annotations=items)
    assert (outcome["success_count"], outcome["error_count"]) == (2, 5)
    assert [each["success"] for each in outcome["results"]] == [True, *[False] * 5, True]
    causes = ["`annotations[1]`", "`annotations[2]`", '"c9"', "`tags`", '"tag"']
    assert all(cause in each["error"]["message"] for cause, each in zip(causes, outcome["results"][1:], strict=False))
    exported = session.export()
    assert [each["status"] for each in exported.values()] == ["annotated", "pending", "pending", "annotated"]
    assert (session.call("annotate_chunks", annotations=items), session.export()) == (outcome, exported)


def test_limits_are_named_and_a_batch_of_faults_still_fits_a_result(session):
    assert "POSTIL_MAX_ANNOTATION_CHARS" in session.refusal("annotate_chunk", chunk_id="c0", notes="n" * 10_001).message
    faults = [{"chunk_id": "c0", "labels": ["?"]}] * 500
    assert "POSTIL_MAX_BATCH_ANNOTATIONS" in session.refusal("annotate_chunks", annotations=[*faults, {}]).message
    outcome = session.call("annotate_chunks", annotations=faults)
    assert (outcome["error_count"], "shortened" in outcome["message"]) == (500, True)


def test_relations_are_directed_typed_and_kept_once(session):
    assert session.relate("c0", "c1", "dependencies") == {"dependencies": ["c1"]}
    for _ in range(2):
        assert session.relate("c0", "c3") == {"dependencies": ["c1"], "footnotes": ["c3"]}
    assert [bool(each["relations"]) for each in session.export().values()] == [True, False, False, False]
    for _ in range(2):
        assert session.relate("c0", "c1", "dependencies", "remove_relation") == {"footnotes": ["c3"]}


@pytest.mark.parametrize(
    ("field", "value", "option"),
    [
        ("source_chunk_id", "c9", "c3"),
        ("target_chunk_id", "c9", "c3"),
        ("target_chunk_id", "c0", "c3"),
        ("relation_type", "cites", "references"),
    ],
)
def test_a_wrong_relation_names_its_fault(session, field, value, option):
    refusal = session.refusal("add_relation", **RELATION | {field: value})
    assert f"`{field}`" in refusal.message and f'"{value}"' in refusal.message
    assert option in refusal.valid_options


def test_an_export_has_every_chunk_and_its_relations_follow_ids_that_are_composed_later(session):
    session.relate("c0", "c3")
    session.annotate("c3", **NOTE)
    session.annotate("c1", categories=["fee_schedule"])
    exported = session.export(include_source=True)
    assert [(each["chunk_id"], each["status"]) for each in exported.values()] == [
        ("c0", "pending"),
        ("c1", "annotated"),
        ("c2", "pending"),
        ("3_footnotes_Footnotes", "annotated"),
    ]
    assert (exported["c0"]["relations"], exported["c0"]["text"]) == ({"footnotes": ["3_footnotes_Footnotes"]}, "Text 0")
    assert " ".join(session.export()["c2"]) == (
        "chunk_id source_chunk_id position status categories labels subtypes keywords tags notes summary relations"
    )


def test_an_id_that_reads_like_a_composed_one_stays_distinct(client):
    session = Session(client, config={"chunks": [chunk(), chunk(chunk_id="0_footnotes_Footnotes", position=1)]})
    session.annotate("a", **NOTE, relations={"references": ["0_footnotes_Footnotes"]})
    first, second = session.export().values()
    assert first["relations"] == {"references": [second["chunk_id"]]}


def test_progress_counts_and_lists_what_is_pending(session):
    session.annotate("c1", notes="Seen")
    session.relate("c0", "c1")
    progress = session.call("get_progress")
    assert (progress["annotated_chunks"], progress["pending_chunks"], progress["completion_percentage"]) == (1, 3, 25)
    assert session.every("pending_chunk_ids", "get_progress", limit=2) == ["c0", "c2", "c3"]
    pending = session.every("chunks", "get_chunks", status="pending", limit=2)
    session.call("annotate_chunks", annotations=[{"chunk_id": each["chunk_id"], **FEE} for each in pending])
    progress = session.call("get_progress")
    assert (progress["completion_percentage"], progress["pending_chunk_ids"]) == (100, [])


def test_a_taxonomy_comes_from_the_call_or_else_a_file_and_outlasts_a_restart(tmp_path):
    clauses = {"categories": {"clause": {"label": "Clause", "subtypes": ["term"]}}, "relation_types": ["amends"]}
    (tmp_path / "taxonomy.json").write_text(json.dumps(clauses))
    with in_process(tmp_path, False, taxonomy=tmp_path / "taxonomy.json") as client:
        session = Session(client)
        assert session.refusal("annotate_chunk", chunk_id="c0", **FEE).valid_options[0] == "clause"
        own = Session(client, config=config(1), taxonomy={"categories": {"risk": {"label": "Risk"}}})
        assert own.annotate("c0", categories=["risk"])["status"] == "annotated"
        session.relate("c0", "c1", "amends")
    with in_process(tmp_path, False) as client:
        again = client.call("annotate_chunk", session_id=session.id, chunk_id="c0", subtypes={"clause": "term"})
    assert again["relations"] == {"amends": ["c1"]}


def test_the_published_schema_is_the_exports():
    assert export_schema() == SCHEMA, "run `make docs`"
