"""What a server's default collection and its folders mean, and for whom."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support.client import connect, eventually
from tests.support.http import connect_with
from tests.support.running import in_process, run_json, serving
from tests.support.samples import BEES, KILN


def test_a_star_is_every_collection_for_tools_that_read_and_for_no_other(tmp_path):
    with in_process(tmp_path, collection="own") as client:
        kiln = client.add(KILN, collection="another")["document_id"]
        assert (client.call("knowledge-show")["total"], client.search("stoneware")) == (0, [])
        assert client.call("knowledge-show", collection="*")["total"] == 1
        assert client.call("knowledge-show", collection="*", document_id=kiln)["total"] == 1
        assert [hit["document_id"] for hit in client.search("stoneware", collection="*")] == [kiln]
        for tool, arguments in {"knowledge-clear": {"confirm": True}, "knowledge-add": {"text": BEES}}.items():
            assert "a tool that writes" in client.refusal(tool, collection="*", **arguments).message
    variables = {"POSTIL_STORE": str(tmp_path / "store"), "POSTIL_COLLECTION": "own"}
    assert run_json("show", "--collection", "*", **variables)["total"] == 1


def test_make_run_searches_whatever_its_user_adds(tmp_path):
    project = Path(__file__).parents[2]
    folder, *flags = shlex.split(re.search(r"postil serve (.*)", (project / "Makefile").read_text())[1])
    with serving(tmp_path, project / folder, *flags) as served, connect(served.url) as client:
        kiln = client.add(KILN)
        eventually(lambda: client.call("knowledge-status")["document_count"] == 7)
        assert client.search("stoneware")[0]["document_id"] == kiln["document_id"]
        assert client.call("knowledge-show")["total"] == 7
        assert client.call("knowledge-show", collection="examples")["total"] == 6


def test_a_served_folder_and_the_store_are_closed_to_other_workspaces(tmp_path):
    served_folder = tmp_path / "served"
    served_folder.mkdir()
    for path in (served_folder / ".env", tmp_path / "shared.md"):
        path.write_text(KILN)
    store = ("--store", tmp_path / "store")
    own, guest = (run_json("keys", "create", "k", "--workspace", name, *store)["key"] for name in ("default", "other"))
    with serving(tmp_path, served_folder) as served:
        with connect_with(served.url, own) as client:
            client.add(file_path=str(served_folder / ".env"))
        with connect_with(served.url, guest) as client:
            client.add(file_path=str(tmp_path / "shared.md"))
            original = next((tmp_path / "store/blobs/default").rglob("original"))
            for path in (served_folder / ".env", "served/.env", original, tmp_path / "store/records.sqlite-wal"):
                for tool in ("knowledge-add", "start_session"):
                    refusal = client.refusal(tool, file_path=str(path))
                    assert (refusal.code, refusal.valid_options) == ("forbidden", [str(tmp_path)])


def test_the_working_folder_is_closed_to_other_workspaces(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(KILN)
    store = ("--store", tmp_path / "store")
    own, guest = (run_json("keys", "create", "k", "--workspace", name, *store)["key"] for name in ("default", "other"))
    monkeypatch.chdir(tmp_path)
    with serving(tmp_path, allow=False) as served:
        with connect_with(served.url, own) as client:
            assert client.add(file_path=".env")["status"] == "ready"
        with connect_with(served.url, guest) as client:
            assert client.refusal("knowledge-add", file_path=".env").code == "forbidden"


@pytest.mark.parametrize(
    "start", ["GIF89a is", "%PDF-1.7 is", "{\\rtf1 is", "PK\x03\x04 is", "%!PS is", "SQLite format 3 is"]
)
def test_inline_text_is_text_whatever_it_begins_with(postil, start):
    document = postil.add(f"{start} the signature of such a file.")
    assert document["format"] == "markdown"
    assert postil.read(document["document_id"]).endswith("the signature of such a file.")


@pytest.mark.parametrize("start", ["GIF89a", "%PDF-1.7"])
def test_a_note_that_quotes_a_signature_is_a_note(postil, tmp_path, start):
    (tmp_path / "note.md").write_text(f"{start} is the signature of such a file.")
    assert postil.add(file_path=str(tmp_path / "note.md"))["format"] == "markdown"


def test_repeated_adds_cannot_grow_metadata_past_its_limit(postil):
    first = postil.add(KILN, metadata={"a": "x" * 3000})
    refusal = postil.refusal("knowledge-add", text=KILN, metadata={"b": "x" * 3000})
    assert (refusal.code, "POSTIL_MAX_METADATA_CHARS" in refusal.message) == ("limit_exceeded", True)
    assert postil.show(first["document_id"])["metadata"] == first["metadata"]
