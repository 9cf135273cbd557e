"""list_annotations and list_sessions, and what a writer may count on."""

import csv
import io
import time

import pytest

from postil.application.operations import searching
from tests.support.http import bearer, site
from tests.support.running import run, run_json
from tests.support.sessions import FEE, Session, config

TAXONOMY = {
    "categories": {
        "liability": {"label": "Liability", "subtypes": ["cap", "exclusion"]},
        "term": {"label": "Term", "subtypes": ["renewal"]},
    }
}
CAP = {"categories": ["liability"], "subtypes": {"liability": "cap"}}


def contract(client, name, count=3, **arguments):
    text = "\n\n".join(f"Clause {n} of the {name}: damages are capped at {n} months of fees." for n in range(count))
    added = client.call("knowledge-add", text=text, filename=f"{name}.md", wait_seconds=0, **arguments)
    client.drain()
    session = Session(client, document_id=added["document_id"], unit="row", taxonomy=TAXONOMY)
    session.document_id = added["document_id"]
    return session


def label(session, positions, **fields):
    batch = [{"chunk_id": f"row-{n}", **fields} for n in positions]
    assert session.call("annotate_chunks", annotations=batch)["error_count"] == 0


def listed(client, **filters):
    pages = list(client.pages("list_annotations", **filters))
    found = [each for page in pages for each in page["annotations"]]
    assert {page["total"] for page in pages} == {len(found)}
    return found


def test_every_annotation_is_listed_once_under_each_filter(on_each_store):
    client = on_each_store
    lease, licence = contract(client, "lease", 70), contract(client, "licence", 30, collection="sales")
    label(lease, range(60), **CAP)
    label(licence, range(20), categories=["liability", "term"], tags=["urgent"])
    label(licence, [25], notes="Only a remark")
    licence.relate("row-26", "row-27")
    own = Session(client, config=config(4))
    own.annotate("c1", **FEE)

    assert client.call("list_annotations")["next_cursor"]
    assert len({(each["session_id"], each["chunk_id"]) for each in listed(client)}) == 82
    for filters, count in [
        ({"category": "liability"}, 80),
        ({"category": "liability", "subtype": "cap"}, 60),
        ({"subtype": "cap", "tag": "urgent"}, 0),
        ({"tag": "urgent"}, 20),
        ({"collection": "sales"}, 21),
        ({"path": "lic*.md", "category": "term"}, 20),
        ({"path": "*.pdf"}, 0),
        ({"document_ids": [lease.document_id]}, 60),
        ({"session_id": own.id}, 1),
    ]:
        assert len(listed(client, **filters)) == count, filters
    clause = listed(client, session_id=lease.id)[7]
    assert clause["text"] == client.read(lease.document_id, start=clause["start"], end=clause["end"])
    assert (clause["filename"], clause["chunk_id"], clause["subtypes"]) == ("lease.md", "row-7", CAP["subtypes"])

    sessions = {each["session_id"]: each for each in client.every("sessions", "list_sessions")}
    progress = {name: (each["annotated_chunks"], each["total_chunks"]) for name, each in sessions.items()}
    assert progress == {lease.id: (60, 70), licence.id: (21, 30), own.id: (1, 4)}
    assert sessions[own.id]["expires_at"] and sessions[lease.id]["expires_at"] is None
    for scope in ({"collection": "sales"}, {"document_id": licence.document_id}):
        assert client.every("sessions", "list_sessions", **scope) == [sessions[licence.id]]


def test_totals_follow_writes_revisions_and_removals_at_once(idle):
    lease = contract(idle, "lease")
    label(lease, range(3), **CAP)
    assert len(listed(idle, category="liability")) == 3
    lease.annotate("row-0", categories=[])
    assert len(listed(idle)) == 2

    newer = contract(idle, "lease", 4, replaces=lease.document_id)
    assert {each["document_id"] for each in listed(idle)} == {newer.document_id}
    assert len(listed(idle, document_ids=[lease.document_id])) == len(listed(idle, session_id=lease.id)) == 2
    current = {each["session_id"]: each["is_current"] for each in idle.every("sessions", "list_sessions")}
    assert current == {lease.id: False, newer.id: True}
    idle.call("knowledge-remove", document_id=newer.document_id, confirm=True)
    assert listed(idle) == []


def test_a_total_reads_no_annotations_and_is_put_right_after_a_crash(idle, monkeypatch):
    lease, records = contract(idle, "lease"), idle.store.backends.records
    label(lease, range(2), **CAP)
    idle.drain()
    with monkeypatch.context() as patch:
        partitions = []
        patch.setattr(records, "page", lambda *given, real=records.page: partitions.append(given[0]) or real(*given))
        assert idle.call("list_sessions")["sessions"][0]["annotated_chunks"] == 2
        assert partitions and not [each for each in partitions if "/notes/" in each]
    with monkeypatch.context() as patch:
        patch.setattr("postil.notes.store.NoteStore._void", lambda *_: 1 / 0)
        lease.refusal("annotate_chunk", chunk_id="row-2", **CAP)
    idle.store.sweep(time.time() + 60)
    idle.drain()
    assert len(listed(idle, subtype="cap")) == 3


def test_a_tag_of_its_own_on_every_chunk_is_still_counted(idle):
    session = Session(idle, config=config(500))
    batch = [{"chunk_id": f"c{n}", **FEE, "tags": [f"a rather long tag, number {n}"]} for n in range(500)]
    session.call("annotate_chunks", annotations=batch)
    assert idle.call("list_annotations", category="fee_schedule")["total"] == 500
    assert [each["chunk_id"] for each in listed(idle, tag="a rather long tag, number 499")] == ["c499"]


@pytest.fixture
def server(tmp_path):
    with site(tmp_path, workers=False) as running:
        yield running


def table_of(content):
    assert content.startswith("\ufeff".encode())
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_the_csv_has_them_all_and_no_formula(server, tmp_path):
    texts = ["=1+1", "+1", "-2", "@SUM(A1)", " \t=1", 'Grüße, "料金"\r\nzwei', "😀" * 20_000]
    chunks = [{"chunk_id": f"={n}", "position": n, "text": text} for n, text in enumerate(texts)]
    session = Session(server.local, config={"chunks": chunks}, taxonomy=TAXONOMY)
    for chunk in chunks:
        session.annotate(chunk["chunk_id"], **CAP, tags=["=a", "b"], notes="=HYPERLINK(1)")
    lease = contract(server.local, "lease")
    lease.annotate("row-0", categories=["term"])
    url = server.tool("list_annotations", category="liability").json()["download_url"]
    key = server.key("read")

    reply = server.get(url)
    assert "annotations.csv" in reply.headers["content-disposition"]
    *rows, long = table_of(reply.content)
    assert [row["text"] for row in rows] == [f"'{text}" for text in texts[:5]] + [texts[5]]
    assert (len(long["text"]), long["shortened"]) == (16_000, "text")
    assert {(row["chunk_id"][:2], row["tags"], row["notes"], row["subtypes"]) for row in rows} == {
        ("'=", "'=a; b", "'=HYPERLINK(1)", "liability: cap")
    }
    assert server.get(url.replace(".ey", ".eY")).status_code == 403
    assert server.get(url.removesuffix("/annotations.csv")).status_code == 403

    many = {"document_ids": [lease.document_id] * 1000}
    url = server.post("/api/tools/list_annotations", json=many, headers=bearer(key)).json()["download_url"]
    assert len(url) < 500 and [row["categories"] for row in table_of(server.get(url).content)] == ["term"]
    server.local.store.sweep(time.time() + 3 * 3600)
    assert not list(server.local.store.backends.blobs.list("default/lists"))

    elsewhere = server.tool("list_annotations", server.key("admin", "other")).json()
    assert (elsewhere["total"], table_of(server.get(elsewhere["download_url"]).content)) == (0, [])


def test_the_commands_list_on_a_store_and_on_a_server(server, tmp_path):
    lease = contract(server.local, "lease")
    label(lease, range(2), **CAP, summary="Capped")
    store = ("--store", tmp_path / "store")
    printed = run("list-annotations", "--category", "liability", *store).stdout
    assert printed.startswith("lease.md  (liability, cap)\n   Clause 0") and printed.endswith("2 annotations\n")
    assert run_json("list-sessions", "--url", server.address)["sessions"][0]["annotated_chunks"] == 2
    for place in (store, ("--url", server.address)):
        assert run("list-annotations", "--csv", tmp_path / "all.csv", *place).returncode == 0
        assert [row["summary"] for row in table_of((tmp_path / "all.csv").read_bytes())] == ["Capped"] * 2


def test_a_search_sees_the_callers_own_writes(postil, monkeypatch):
    monkeypatch.setattr("postil.ingest.writer._GATHER_SECONDS", 2)
    client = postil
    lease = contract(client, "lease")
    for tag in ("first", "second"):
        lease.annotate("row-1", tags=[tag])
        assert client.search("damages", tag=tag)
    assert not client.search("damages", tag="first")
    document = {"document_id": client.add("# Kiln\n\nFire it slowly.")["document_id"]}
    (entry,) = client.call("get_document_index", **document)["entries"]
    client.call("update_index_entry", **document, section_id=entry["section_id"], long_description="Zanzibar")
    assert client.search("Zanzibar")


def test_a_search_says_so_if_the_index_does_not_catch_up_and_others_do_not_wait(idle, monkeypatch):
    monkeypatch.setattr(searching, "_OWN_WRITES_SECONDS", 0)
    contract(idle, "lease").annotate("row-1", tags=["new"])
    assert idle.workspace.tasks.await_notes("someone else", 0)
    assert "still being indexed" in idle.call("knowledge-search", query="damages", tag="new")["message"]


@pytest.mark.parametrize(("tool", "given"), [("knowledge-search", {"query": "damages"}), ("list_annotations", {})])
def test_an_unknown_term_gets_the_valid_ones(idle, tool, given):
    contract(idle, "lease")
    assert idle.refusal(tool, **given, category="Term").valid_options == ["term", "liability"]
    assert idle.refusal(tool, **given, subtype="x").valid_options == ["cap", "exclusion", "renewal"]
    assert idle.refusal(tool, **given, category="term", subtype="cap").valid_options == ["renewal"]
    assert idle.call(tool, **given, category="term", subtype="renewal", tag="unused")["message"]


def test_removing_a_category_removes_its_subtype(idle):
    session = Session(idle, config=config(2), taxonomy=TAXONOMY)
    for chunk_id in ("c0", "c1"):
        session.annotate(chunk_id, categories=["liability", "term"], subtypes={"liability": "cap", "term": "renewal"})
    assert session.annotate("c0", categories=["term"])["subtypes"] == {"term": "renewal"}
    session.call("annotate_chunks", annotations=[{"chunk_id": "c1", "categories": []}])
    assert session.export()["c1"]["status"] == "pending"


def test_a_session_takes_another_sessions_taxonomy(idle):
    first = Session(idle, config=config(1), taxonomy=TAXONOMY)
    assert Session(idle, config=config(1), taxonomy_from=first.id).started["taxonomy"] == first.started["taxonomy"]
    assert idle.refusal("start_session", config=config(1), taxonomy_from="session-0").code == "not_found"
    both = idle.refusal("start_session", config=config(1), taxonomy_from=first.id, taxonomy=TAXONOMY)
    assert "not both" in both.message


def test_a_write_on_an_old_version_of_an_annotation_is_refused(on_each_store):
    session = Session(on_each_store)
    unwritten = session.chunk_with("Text 0")["version"]
    first = session.annotate("c0", notes="Mine", if_version=unwritten)["version"]
    assert session.refusal("annotate_chunk", chunk_id="c0", notes="Late", if_version=unwritten).code == "conflict"
    session.annotate("c0", notes="Theirs")
    latest = session.annotate("c0", notes="Mine")["version"]
    assert session.refusal("annotate_chunk", chunk_id="c0", notes="Late", if_version=first).code == "conflict"
    chunk = session.chunk_with("Text 0")
    assert (chunk["version"], chunk["annotation"]["notes"]) == (latest, "Mine")


def test_a_write_on_an_old_version_of_a_section_is_refused(server):
    client = server.local
    added = client.call("knowledge-add", text="# Kiln\n\nFire it.\n\n# Glaze\n\nDip it.", wait_seconds=0)
    client.drain()
    document = {"document_id": added["document_id"]}
    kiln, glaze = client.call("get_document_index", **document)["entries"]
    for entry in (glaze, kiln):
        seen = {"section_id": entry["section_id"], "if_version": entry["version"]}
        written = client.call("update_index_entry", **document, **seen, title="Mine")
    assert client.refusal("update_index_entry", **document, **seen, title="Late").code == "conflict"
    route = f"/api/documents/{added['document_id']}/index/{kiln['section_id']}"
    assert server.patch(route, json={"title": "Late", "if_version": kiln["version"]}).status_code == 409
    assert server.patch(route, json={"title": "Next", "if_version": written["version"]}).json()["title"] == "Next"
