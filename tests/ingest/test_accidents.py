"""What happens to a followed folder every day, and must cost no document, name or note."""

import logging
import shutil
import sqlite3
import threading
from contextlib import contextmanager

import pytest

from postil.ingest import follow
from postil.ingest.folders import Folder
from tests.support.client import eventually
from tests.support.running import run_json
from tests.support.samples import BEES, KILN, TIDES

DAY = 24 * 3600
TERMS = "# Terms\n\nPayment is due in thirty days.\n\n"


def ids(documents):
    return {name: each["document_id"] for name, each in documents.items()}


@pytest.mark.parametrize("leaves_mount_point", [True, False])
def test_a_drive_may_be_away_for_thirty_days(followed, tmp_path, caplog, leaves_mount_point):
    caplog.set_level(logging.INFO, "postil")
    followed.write("kiln.md", KILN)
    followed.write("sub/bees.md", BEES)
    followed.sync()
    followed.client.call("knowledge-add", file_path=str(followed.root / "kiln.md"), metadata={"room": 1})
    before = followed.sync()

    def unmount():
        followed.root.rename(tmp_path / "drive")
        if leaves_mount_point:
            followed.root.mkdir()
        assert followed.sync() == {}

    def mount():
        shutil.rmtree(followed.root, ignore_errors=True)
        (tmp_path / "drive").rename(followed.root)
        followed.restart()
        return followed.sync()

    unmount()
    assert followed.client.search("stoneware") == []
    assert followed.client.call("knowledge-status")["collections"] == []
    assert "2 files have vanished" in caplog.text and "30 days (POSTIL_MISSING_FOLDER_SECONDS)" in caplog.text
    followed.let_pass(29 * DAY)
    assert mount() == before
    assert followed.client.search("stoneware", metadata={"room": 1})

    unmount()
    followed.let_pass(31 * DAY)
    assert not list((tmp_path / "store/blobs").rglob("original"))
    assert set(ids(mount()).values()).isdisjoint(ids(before).values())


def test_one_file_keeps_its_id_for_ten_minutes_under_any_name(followed, tmp_path, caplog):
    caplog.set_level(logging.INFO, "postil")
    followed.write("kiln.md", KILN)
    followed.write("bees.md", BEES)
    kiln = followed.sync()["kiln.md"]["document_id"]
    for seconds, name in ((590, "oven.md"), (610, "furnace.md")):
        next(path for path in followed.root.iterdir() if path.name != "bees.md").unlink()
        assert list(followed.sync()) == ["bees.md"]
        followed.let_pass(seconds)
        followed.write(name, KILN)
        assert (followed.sync()[name]["document_id"] == kiln) == (seconds < 600)
    assert "10 minutes (POSTIL_MISSING_FILE_SECONDS)" in caplog.text


def test_clearing_a_collection_takes_its_absent_documents_too(followed):
    followed.write("kiln.md", KILN)
    before = followed.sync()
    (followed.root / "kiln.md").unlink()
    followed.sync()
    assert followed.client.call("knowledge-clear", collection="default", confirm=True) == {"removed": 0}
    followed.write("kiln.md", KILN)
    assert ids(followed.sync()) != ids(before)


@pytest.mark.parametrize("looks_between", [False, True])
@pytest.mark.parametrize(
    ("renames", "ends_as"),
    [
        ([("3.md", "4.md"), ("2.md", "3.md"), ("1.md", "2.md")], {"1.md": "2.md", "2.md": "3.md", "3.md": "4.md"}),
        ([("1.md", ".tmp"), ("2.md", "1.md"), (".tmp", "2.md")], {"1.md": "2.md", "2.md": "1.md", "3.md": "3.md"}),
    ],
    ids=["renumbered", "swapped"],
)
def test_names_notes_and_metadata_follow_the_bytes(followed, renames, ends_as, looks_between):
    for name, text in {"1.md": KILN, "2.md": BEES, "3.md": TIDES}.items():
        followed.write(name, TERMS + text)
        followed.client.call("knowledge-add", file_path=str(followed.root / name), metadata={name: 1}, wait_seconds=0)
    before = followed.sync()
    followed.annotate(before["1.md"], "the first")
    for old, new in renames:
        followed.rename(old, new)
        if looks_between:
            followed.sync()
    expected = {
        new: (before[old]["document_id"], {old: 1}, ["the first"] * (old == "1.md")) for old, new in ends_as.items()
    }
    if "1.md" not in expected:
        followed.write("1.md", TERMS + "Something new.")
    after = {
        name: (each["document_id"], each["metadata"], followed.notes(each)) for name, each in followed.sync().items()
    }
    if "1.md" not in expected:
        assert after.pop("1.md")[1:] == ({}, [])
    assert after == expected
    assert followed.client.call("knowledge-show", status="superseded")["total"] == 0


def test_adding_a_folder_again_after_a_swap_keeps_each_document(tmp_path):
    docs, store = tmp_path / "docs", {"POSTIL_STORE": str(tmp_path / "store")}
    docs.mkdir()

    def add(first, second):
        (docs / "1.md").write_text(first)
        (docs / "2.md").write_text(second)
        run_json("add", docs, **store)
        return {each["filename"]: each["document_id"] for each in run_json("show", **store)["documents"]}

    before = add(KILN, BEES)
    assert add(BEES, KILN) == {"1.md": before["2.md"], "2.md": before["1.md"]}


def test_an_edit_keeps_its_notes_though_a_copy_of_the_old_bytes_stays(followed):
    followed.write("a.md", TERMS + KILN)
    followed.write("backup.md", TERMS + KILN)
    followed.annotate(followed.sync()["a.md"], "mine")
    followed.write("a.md", TERMS + BEES)
    assert {name: followed.notes(each) for name, each in followed.sync().items()} == {
        "a.md": ["mine"],
        "backup.md": ["mine"],
    }


@pytest.mark.parametrize("goes", [[None], [""], [TERMS[:12]], [None, "", TERMS[:12], TERMS[:20]]], ids=str)
def test_a_slow_save_keeps_notes_index_and_metadata(followed, goes):
    path = followed.root / "a.md"
    followed.write("a.md", TERMS + KILN)
    followed.client.call("knowledge-add", file_path=str(path), metadata={"room": 1}, wait_seconds=0)
    first = followed.sync()["a.md"]
    followed.annotate(first, "mine")
    entries = [{"title": "Firing", "exact_string": "Kiln"}]
    followed.client.call("create_document_index", document_id=first["document_id"], index_entries=entries)
    for text in goes:
        path.rename(path.with_name("a.md~")) if text is None else path.write_text(text)
        followed.sync()
    path.write_text(TERMS + KILN + BEES)
    last = followed.sync()["a.md"]
    assert (followed.notes(last), last["metadata"]) == (["mine"], {"room": 1})
    index = followed.client.call("get_document_index", document_id=last["document_id"])
    assert [each["title"] for each in index["entries"]] == ["Firing"]
    assert followed.client.show(first["document_id"])["superseded_by"] is not None


def test_a_note_that_was_cleared_on_a_brief_version_stays_cleared(followed):
    followed.write("a.md", TERMS + KILN)
    followed.annotate(followed.sync()["a.md"], "mine")
    followed.write("a.md", TERMS + BEES)
    followed.annotate(followed.sync()["a.md"], "")
    followed.write("a.md", TERMS + TIDES)
    assert followed.notes(followed.sync()["a.md"]) == []


def test_undoing_an_edit_brings_back_the_document_with_the_notes_made_since(followed):
    followed.write("a.md", TERMS + KILN)
    first = followed.sync()["a.md"]
    followed.write("a.md", TERMS + BEES)
    followed.annotate(followed.sync()["a.md"], "since")
    followed.write("a.md", TERMS + KILN)
    back = followed.sync()["a.md"]
    assert (back["document_id"], followed.notes(back)) == (first["document_id"], ["since"])


@pytest.mark.parametrize("is_purged", [False, True])
@pytest.mark.parametrize("way", ["remove", "clear"])
@pytest.mark.parametrize("return_by", ["an edit", "hand"])
def test_a_removed_file_stays_out_until_it_changes_or_is_added_by_hand(followed, way, is_purged, return_by):
    followed.write("kiln.md", KILN)
    kiln = followed.sync()["kiln.md"]["document_id"]
    followed.client.call(f"knowledge-{way}", confirm=True, **{"document_id": kiln} if way == "remove" else {})
    if is_purged:
        followed.let_pass(DAY)
        followed.let_pass(DAY)
        assert [each.source for each in followed.client.workspace.lifecycle.sources.named()] == [""]
    # The same bytes with a new time are no change.
    followed.write("kiln.md", KILN)
    followed.restart()
    assert followed.sync() == {}
    if return_by == "hand":
        followed.client.call("knowledge-add", file_path=str(followed.root / "kiln.md"), wait_seconds=0)
    else:
        followed.write("kiln.md", BEES)
    followed.restart()
    assert list(followed.sync()) == ["kiln.md"]


@contextmanager
def running(followed):
    stop = threading.Event()
    thread = threading.Thread(target=followed.follower.follow, args=[stop])
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def names(followed):
    return sorted(each["filename"] for each in followed.client.call("knowledge-show")["documents"])


def test_the_follower_outlasts_a_full_disk(followed, monkeypatch):
    monkeypatch.setattr(follow, "_PAUSE_SECONDS", 0.05)
    records, refused = followed.client.store.backends.records, []

    def put(*_):
        refused.append(1)
        raise sqlite3.OperationalError("database or disk is full")

    followed.write("kiln.md", KILN)
    with monkeypatch.context() as full:
        full.setattr(records, "put", put)
        with running(followed):
            eventually(lambda: len(refused) > 3)
            full.undo()
            eventually(lambda: names(followed) == ["kiln.md"])
    assert followed.sync()["kiln.md"]["status"] == "ready"


def test_a_running_follower_sees_a_drive_go_and_come(followed, tmp_path):
    followed.write("sub/kiln.md", KILN)
    before = followed.sync()
    with running(followed):
        followed.root.rename(tmp_path / "drive")
        eventually(lambda: names(followed) == [])
        (tmp_path / "drive").rename(followed.root)
        eventually(lambda: names(followed) == ["kiln.md"])
    assert followed.sync() == before


def test_a_busy_file_that_is_not_followed_causes_no_listing(followed, monkeypatch):
    busy = ["app.log", ".git/index", "build/out.md", "node_modules/a/b.md", "sub/x.tmp"]
    for name in ("sub/kiln.md", *busy):
        followed.write(name, KILN)
    followed.write(".gitignore", "build/\n")
    listings, looked_at = [], set()
    real_list, real_check = Folder.list, Folder.is_affected_by
    monkeypatch.setattr(Folder, "list", lambda folder: listings.append(1) or real_list(folder))
    monkeypatch.setattr(
        Folder, "is_affected_by", lambda folder, path: (real_check(folder, path), looked_at.add(path))[0]
    )
    with running(followed):
        eventually(lambda: names(followed) == ["kiln.md"])
        for name in busy:
            followed.write(name, BEES)
        eventually(lambda: looked_at >= {followed.root / name for name in busy})
        assert len(listings) == 1
        followed.rename("sub", ".hidden")
        eventually(lambda: names(followed) == [])
