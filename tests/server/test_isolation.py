"""Every tool and every route, with no credential, with a `read` key, and with another workspace's key."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from postil.application.operations import OPERATIONS
from tests.support.http import bearer, connect_with, site
from tests.support.samples import KILN, pdf
from tests.support.sessions import Session

PUBLIC = {
    "/health",
    "/api/session",
    "/.well-known/oauth-protected-resource",
    "/.well-known/oauth-protected-resource/mcp",
}
ENTRY = {"title": "Kiln", "exact_string": "Kiln"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("isolated")


@pytest.fixture(scope="module")
def server(folder):
    with site(folder, hosted=True) as running:
        yield running


@pytest.fixture(scope="module")
def ids(server, folder):
    """Of things in the workspace `ours`."""
    (folder / "kiln.pdf").write_bytes(pdf(KILN + "\n# Glaze\nDip it twice."))
    with connect_with(f"{server.address}/mcp", server.key("admin", "ours")) as client:
        replaced = client.add("A draft.")["document_id"]
        kept = client.add("A second draft.", replaces=replaced)["document_id"]
        upload = {"upload_id": client.upload(folder / "kiln.pdf"), "replaces": kept, "keep_previous": True}
        document_id = client.add(**upload)["document_id"]
        session = Session(client, document_id=document_id, unit="row")
        session.annotate("row-0", summary="Firing")
        section_id = client.call("get_document_index", document_id=document_id)["entries"][0]["section_id"]
        found = {"document_id": document_id, "session_id": session.id, "section_id": section_id}
        client.call("define_fields", fields=[{"name": "clay", "type": "text"}])
        client.call("record_findings", findings=[{"document_id": document_id, "field": "clay", "value": None}])
        found["replaced_id"] = replaced
        found["table_id"] = client.add("| Clay |\n|---|\n| stoneware |")["document_id"]
        found["upload_id"] = client.upload(folder / "kiln.pdf")
    server.local.drain()
    return found


def requests(server, ids):
    """One or more that would succeed for the owner, for each tool and route: (method, path, body)."""
    document, session = {"document_id": ids["document_id"]}, {"session_id": ids["session_id"]}
    relation = session | {"source_chunk_id": "row-0", "target_chunk_id": "row-1", "relation_type": "footnotes"}
    calls = {
        "knowledge-add": [{"upload_id": ids["upload_id"]}, {"text": "New", "replaces": ids["document_id"]}],
        "knowledge-upload": [{"filename": "a", "size_bytes": 1}],
        "knowledge-search": [
            {"query": "kiln", "document_ids": [ids["document_id"]]},
            {"query": "kiln", "section_id": ids["section_id"]},
            {"query": "kiln"},
        ],
        "knowledge-find": [
            {"text": "kiln", "document_ids": [ids["document_id"]]},
            {"text": "kiln", "section_id": ids["section_id"]},
            {"pattern": "kil+n", "path": "*.pdf"},
        ],
        "knowledge-table": [{"document_id": ids["table_id"]}, {"document_id": ids["table_id"], "sql": "FROM t1"}],
        "knowledge-read": [document],
        "knowledge-view": [document],
        "knowledge-show": [document, {}],
        "knowledge-status": [{}],
        "knowledge-update": [document | {"filename": "new.pdf"}],
        "knowledge-remove": [document | {"confirm": True}],
        "knowledge-clear": [{"confirm": True}],
        "get_document_index": [document],
        "create_document_index": [document | {"index_entries": [ENTRY]}],
        "update_index_entry": [document | {"section_id": ids["section_id"], "title": "New"}],
        "start_session": [document, {"upload_id": ids["upload_id"]}],
        "knowledge-diff": [document],
        "list_annotations": [{}, session, {"document_ids": [ids["document_id"]]}, {"category": "footnotes"}],
        "list_sessions": [{}, document],
        "get_chunks": [session],
        "get_progress": [session],
        "export_annotations": [session],
        "annotate_chunk": [session | {"chunk_id": "row-0", "notes": "New"}],
        "annotate_chunks": [session | {"annotations": []}],
        "add_relation": [relation],
        "remove_relation": [relation],
        "define_fields": [{"fields": [{"name": "glaze", "type": "text"}]}],
        "record_findings": [{"findings": [document | {"field": "clay", "value": None}]}],
        "get_findings": [{}, {"document_ids": [ids["document_id"]], "detail": "full"}],
    }
    assert set(calls) == set(OPERATIONS)
    queries = {"/api/findings/rows": "?id={document_id}", "/api/findings/row": "?document_id={document_id}"}
    queries["/api/library/categories"] = "?category=footnotes"
    for path, methods in server.app.openapi()["paths"].items():
        for method in methods if path not in PUBLIC else []:
            bodies = calls.get(path.removeprefix("/api/tools/"), [ENTRY if method in ("post", "patch") else None])
            if (method, path) == ("patch", "/api/library/categories"):
                bodies = [{"category": "footnotes", "label": "New"}]
            template = path + queries.get(path, "")
            place = template.format(**ids, page=1, picture_id="0" * 12, connection_id="unknown")
            yield from ((method, place, body) for body in bodies)


def ours(folder):
    with closing(sqlite3.connect(folder / "store/records.sqlite")) as database:
        return database.execute("SELECT * FROM records WHERE part LIKE 'ours/%' ORDER BY part, key").fetchall()


def test_without_a_credential_everything_gets_401(server, ids):
    for method, path, body in [*requests(server, ids), ("post", "/mcp", {}), ("get", "/api/openapi.json", None)]:
        assert server.request(method, path, json=body).status_code == 401, path


def test_a_read_key_changes_nothing_and_only_an_admin_clears(server, ids, folder):
    before, headers = ours(folder), bearer(server.key("read", "ours"))
    for method, path, body in requests(server, ids):
        tool = OPERATIONS.get(path.removeprefix("/api/tools/"))
        reads = tool.role == "read" if tool else method == "get"
        reply = server.request(method, path, json=body, headers=headers)
        # Any key may disconnect its own clients, and this one has none.
        refusal = 404 if path.startswith("/api/clients/") else 403
        assert reply.status_code in ((200, 307) if reads else (refusal,)) or "/pictures/" in path, (path, reply.text)
    assert server.tool("knowledge-clear", server.key("write", "ours"), confirm=True).status_code == 403
    assert ours(folder) == before


def test_another_workspaces_ids_look_like_unknown_ones(server, ids, folder):
    before, headers = ours(folder), bearer(server.key("admin", "ours.2"))
    swaps = {found[0]: found[0][::-1] for value in ids.values() for found in re.finditer("[0-9a-f]{16,}", value)}

    def swapped(text):
        return re.sub("|".join(swaps), lambda found: swaps[found[0]], text)

    for method, path, body in requests(server, ids):
        reply = server.request(method, path, json=body, headers=headers)
        assert "kiln.pdf" not in reply.text and "stoneware" not in reply.text
        if swapped(request := json.dumps([path, body])) != request:
            other_path, other_body = json.loads(swapped(request))
            unknown = server.request(method, other_path, json=other_body, headers=headers)
            if path.startswith("/api/findings/rows"):
                # The grid asks for rows that may be gone, and gets those that are left.
                assert reply.json() == unknown.json() == {"rows": {}}
                continue
            # A batch's items fail alone.
            status = 200 if path.endswith("/record_findings") else 404
            assert (reply.status_code, swapped(reply.text)) == (status, unknown.text), path
            assert "not_found" in reply.text, path
    assert ours(folder) == before


def test_only_its_own_workspace_learns_what_replaced_a_document(server, ids):
    for workspace, told in (("ours", ids["document_id"]), ("ours.2", None)):
        key = server.key("read", workspace)
        error = server.tool("knowledge-read", key, document_id=ids["replaced_id"]).json()["error"]
        place = server.get(f"/api/documents/{ids['replaced_id']}/current", headers=bearer(key)).json()
        assert error.get("superseded_by") == place.get("document_id") == told


def test_a_link_opens_its_own_file_by_its_own_method_and_nothing_else(server, ids):
    key = server.key("write", "ours")
    download = server.tool("export_annotations", key, session_id=ids["session_id"]).json()["download_url"]
    upload = server.tool("knowledge-upload", key, filename="a", size_bytes=1).json()["url"]
    assert server.get(download).status_code == 200
    forged = ".".join([*upload.split(".")[:-1], download.split(".")[-1]])
    refused = [server.get(upload), server.put(download, content=b"a"), server.put(forged, content=b"a")]
    assert [each.status_code for each in refused] == [403] * 3
    assert server.put(upload, content=b"ab").status_code == 400
