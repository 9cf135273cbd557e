"""`path` and `name`, and the directory that answers them."""

import pytest

from postil.application.store import Store
from postil.storage.records import SYSTEM
from tests.support.running import in_process
from tests.support.samples import KILN

FILES = ["httpx/docs/api.md", "httpx/docs/deep/Auth.MD", "httpx/src/api.txt", "flask/docs/cafe\u0301 [1].md"]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paths")
    with in_process(folder) as running:
        for name in FILES:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f"{KILN}\n{name}")
            running.add(file_path=str(folder / name))
        running.add(KILN, filename="inline.txt", collection="other")
        running.drain()
        yield running


def shown(client, **arguments):
    return [each["filename"] for each in client.every("documents", "knowledge-show", limit=2, **arguments)]


@pytest.mark.parametrize(
    ("path", "wanted"),
    [
        ("httpx/docs/**", ["Auth.MD", "api.md"]),
        ("httpx/docs/*.md", ["api.md"]),
        ("./src/", ["api.txt"]),
        ("*.txt", ["inline.txt", "api.txt"]),
        ("!*.md", ["inline.txt", "api.txt"]),
        ("caf\u00e9 \\[1\\].md", ["cafe\u0301 [1].md"]),
        ("/httpx/**", []),
        ("*a" * 200 + "b", []),
    ],
    ids=range(8),
)
def test_a_path_matches_at_any_depth_and_in_any_case(client, path, wanted):
    assert shown(client, path=path) == wanted
    assert client.call("knowledge-show", path=path, limit=1)["total"] == len(wanted)
    assert {hit["filename"] for hit in client.search("stoneware", path=path)} == set(wanted)


def test_a_name_is_any_part_of_a_filename_and_filters_combine(client):
    assert shown(client, name="API") == ["api.txt", "api.md"]
    assert shown(client, name="API", path="docs/**", status="ready") == ["api.md"]
    assert shown(client, name="i", collection="other") == ["inline.txt"]
    assert shown(client, name="api", status="failed") == []


def test_a_path_that_is_broken_or_matches_nothing_says_so(client):
    assert "Close each" in client.refusal("knowledge-show", path="[a-").message
    assert "`path`" in client.call("knowledge-search", query="kiln", path="*.pdf")["message"]


def names_and_scans(client, monkeypatch):
    """What a new process finds, and how many shards of documents it reads for that."""
    records = client.store.backends.records
    scanned, page = [], records.page
    with monkeypatch.context() as patch:
        patch.setattr(records, "page", lambda partition, *rest: scanned.append(partition) or page(partition, *rest))
        entries = Store(client.store.settings, client.store.backends).workspace().catalog.entries()
    return sorted(entry.filename for entry in entries), scanned.count("default/documents")


def test_no_document_is_read_once_those_of_a_store_without_a_directory_are_listed(client, monkeypatch):
    names, scans = names_and_scans(client, monkeypatch)
    assert (len(names), scans) == (5, 0)
    records = client.store.backends.records
    summaries = list(records.scan("default/summaries"))
    for summary in summaries:
        records.put("default/summaries", summary.key, {"rows": summary.value["rows"]})
        records.delete(f"default/directory/{summary.key[0]}", summary.key)
    records.put(f"{SYSTEM}/meta", "format", {"version": 1})
    Store(client.store.settings, client.store.backends).workspace()
    assert names_and_scans(client, monkeypatch) == (names, 0)


def test_a_second_source_and_a_removal_count_at_once(postil, tmp_path):
    for name in ("first.md", "second.md"):
        (tmp_path / name).write_text(KILN)
        document = postil.add(file_path=str(tmp_path / name))
        assert shown(postil, path=name) == ["first.md"]
    postil.call("knowledge-remove", document_id=document["document_id"], confirm=True)
    assert shown(postil, path="*.md") == []
