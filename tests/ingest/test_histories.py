"""A document has one history, whichever way its versions come and go."""

import itertools
import shutil
import time
from contextlib import suppress

import httpx2
import pytest

from postil.catalog import history_transitions
from postil.ingest.follow import Follower
from tests.ingest.test_life import Crash
from tests.ingest.test_versions import traces
from tests.support.aws import new_backends
from tests.support.running import in_process, run_json
from tests.support.samples import BEES, KILN, TIDES

DAY = 24 * 3600
TERMS = "# Terms\n\nPayment is due in thirty days.\n\n"


@pytest.fixture
def client(followed):
    return followed.client


def add(client, text=None, **arguments):
    """The document once it is ready, with what the add said that it did."""
    added = client.call("knowledge-add", text=text, wait_seconds=0, **arguments)
    client.drain()
    shown = client.show(added["document_id"])
    outcome = shown.get("outcome", added["outcome"])
    return client.show(shown["duplicate_of"] or shown["document_id"]) | {"outcome": outcome}


def upload(client, name, text, **arguments):
    ticket = client.call("knowledge-upload", filename=name, size_bytes=len(text))
    claims = client.store.backends.links.verify(httpx2.URL(ticket["url"]).path.rpartition("/")[2], "PUT")
    client.store.backends.blobs.put(claims["key"], text.encode())
    return add(client, upload_id=ticket["upload_id"], **arguments)


def listed(client, status):
    return [each["document_id"] for each in client.every("documents", "knowledge-show", status=status)]


def facts(document, *names):
    return tuple(document[name] for name in names)


@pytest.mark.parametrize("is_uploaded", [False, True])
def test_each_add_says_what_it_did_and_the_number_only_rises(client, is_uploaded):
    def send(text, **arguments):
        return upload(client, "a.md", text, **arguments) if is_uploaded else add(client, text, **arguments)

    first = send(KILN)
    again = {"replaces": first["document_id"], "keep_previous": True}
    adds = [first, send(KILN), send(BEES, **again), send(BEES, **again), send(KILN, **again)]
    assert [facts(each, "outcome", "version") for each in adds] == [
        ("added", 1),
        ("unchanged", 1),
        ("replaced", 2),
        ("unchanged", 2),
        ("restored", 3),
    ]
    assert listed(client, "ready") == [first["document_id"]]


def test_an_uploaded_replacement_keeps_the_collection_name_metadata_and_sources(client, tmp_path):
    (tmp_path / "lease.md").write_text(KILN)
    old = add(client, file_path=str(tmp_path / "lease.md"), collection="leases", metadata={"rent": 9})
    new = upload(client, "download (3).md", BEES, replaces=old["document_id"])
    kept = ("collection", "filename", "metadata", "sources")
    assert facts(new, *kept) == facts(old, *kept)


def test_a_replacement_in_another_format_keeps_the_name_but_for_its_extension(client):
    old = add(client, KILN, filename="fees.md")
    new = upload(client, "export.csv", "Service,Fee\nPort,400\n", replaces=old["document_id"])
    assert facts(new, "filename", "format") == ("fees.csv", "csv")


def test_two_replacements_of_one_version_at_once_leave_one_current(client):
    old = add(client, KILN)["document_id"]
    client.call("knowledge-add", text=BEES, replaces=old, wait_seconds=0)
    last = add(client, TIDES, replaces=old)
    assert (listed(client, "ready"), last["version"]) == ([last["document_id"]], 2)


def test_adding_a_kept_versions_bytes_again_restores_it_and_keeps_the_newer_one(client):
    old = add(client, KILN, filename="a.md")
    new = add(client, BEES, replaces=old["document_id"], keep_previous=True)
    assert add(client, KILN, filename="a.md")["outcome"] == "restored"
    assert (listed(client, "ready"), listed(client, "superseded")) == ([old["document_id"]], [new["document_id"]])


def test_an_old_copy_under_another_name_rolls_nothing_back(followed):
    for text in (KILN, BEES):
        followed.write("a.md", text)
        followed.sync()
    followed.write("old.md", KILN)
    texts = {name: followed.client.read(each["document_id"]).strip() for name, each in followed.sync().items()}
    assert texts == {"a.md": BEES.strip(), "old.md": KILN.strip()}


def test_a_copy_that_is_made_while_its_file_is_being_replaced_stays(followed):
    followed.write("a.md", KILN)
    followed.sync()
    followed.write("a.md", BEES)
    followed.follower.sync()
    followed.write("copy.md", KILN)
    assert {name: each["sources"] for name, each in followed.sync().items()} == {
        name: [str(followed.root / name)] for name in ("a.md", "copy.md")
    }


def test_touching_a_followed_file_does_not_undo_its_replacement_by_hand(followed, client):
    followed.write("a.md", KILN)
    new = add(client, BEES, replaces=followed.sync()["a.md"]["document_id"])
    followed.write("a.md", KILN)
    assert followed.sync()["a.md"]["document_id"] == new["document_id"]


def test_editing_a_file_keeps_the_version_that_was_added_by_hand_in_its_place(followed, client):
    followed.write("a.md", KILN)
    by_hand = add(client, BEES, replaces=followed.sync()["a.md"]["document_id"])
    followed.write("a.md", TIDES)
    assert (followed.sync()["a.md"]["version"], listed(client, "superseded")) == (3, [by_hand["document_id"]])


@pytest.mark.parametrize("name", ["a.tmp.md", "x7f3.md", "drafts/a (1).md"])
@pytest.mark.parametrize("is_read", [False, True])
def test_a_save_through_a_visible_file_is_the_next_version(followed, name, is_read):
    followed.write("a.md", TERMS + KILN)
    followed.annotate(followed.sync()["a.md"], "mine")
    followed.write(name, TERMS + BEES)
    followed.sync() if is_read else followed.follower.sync()
    followed.rename(name, "a.md")
    ((name, saved),) = followed.sync().items()
    assert (name, saved["version"], followed.notes(saved)) == ("a.md", 2, ["mine"])
    assert saved["sources"] == [str(followed.root / "a.md")]


def test_only_the_version_that_was_written_on_is_kept(followed, client):
    followed.write("a.md", TERMS)
    first = followed.sync()["a.md"]
    followed.annotate(first, "mine")
    for text in (KILN, BEES, TIDES):
        followed.write("a.md", TERMS + text)
        last = followed.sync()["a.md"]
    followed.let_pass(DAY)
    assert (listed(client, "superseded"), followed.notes(last)) == ([first["document_id"]], ["mine"])


def test_served_paths_that_overlap_lose_nothing_at_a_restart(followed, client):
    for name, text in {"a.md": KILN, "notes.log": BEES, ".hidden/b.md": TIDES}.items():
        followed.write(name, text)
    space = client.workspace
    for _ in ("start", "restart"):
        followers = []
        for path in (followed.root / "notes.log", followed.root / ".hidden", followed.root):
            followers.append(Follower(space.settings, space.admission, space.lifecycle, path, beside=followers))
        for follower in followers:
            follower.sync()
        client.drain()
    assert len(listed(client, "ready")) == 3


def test_a_folder_that_moved_while_nobody_followed_it_brings_its_edits_and_deletions_along(followed, tmp_path):
    for name, text in {"a.md": TERMS + KILN, "b.md": BEES, "sub/c.md": TIDES, "d.md": TERMS}.items():
        followed.write(name, text)
    followed.annotate(followed.sync()["a.md"], "mine")
    followed.root = followed.root.rename(tmp_path / "moved")
    followed.write("a.md", TERMS + "# Edited\n\nAnew.")
    (followed.root / "b.md").unlink()
    followed.restart()
    after = followed.sync()
    assert {name: each["version"] for name, each in after.items()} == {"a.md": 2, "c.md": 1, "d.md": 1}
    assert followed.notes(after["a.md"]) == ["mine"]
    assert traces(tmp_path, str(tmp_path / "docs")) == []


@pytest.mark.parametrize("is_purged", [False, True])
@pytest.mark.parametrize("way", ["remove", "clear"])
def test_a_removed_file_stays_out_under_another_name(followed, client, way, is_purged):
    followed.write("hr/pay.md", KILN)
    named = {"document_id": followed.sync()["pay.md"]["document_id"]}
    client.call(f"knowledge-{way}", confirm=True, **named if way == "remove" else {})
    if is_purged:
        followed.let_pass(DAY)
    followed.rename("hr/pay.md", "hr/wages.md")
    followed.rename("hr", "people")
    assert followed.sync() == {}


def test_a_file_that_returns_to_its_removed_bytes_is_followed_there(followed, client):
    followed.write("a.md", KILN)
    client.call("knowledge-remove", document_id=followed.sync()["a.md"]["document_id"], confirm=True)
    for text in (BEES, KILN):
        followed.write("a.md", text)
        assert client.read(followed.sync()["a.md"]["document_id"]).strip() == text.strip()


def test_a_removal_counts_the_earlier_versions_and_leaves_nothing_of_them(followed, client, tmp_path):
    ids = [add(client, "Price 0.", filename="prices.md")["document_id"]]
    for number in (1, 2):
        ids.append(add(client, f"Price {number}.", replaces=ids[-1], keep_previous=True)["document_id"])
    assert "2 earlier versions" in client.refusal("knowledge-remove", document_id=ids[-1]).message
    assert client.call("knowledge-remove", document_id=ids[-1], confirm=True) == {"removed": 3}
    followed.let_pass(DAY)
    followed.let_pass(DAY)
    assert [traces(tmp_path, words) for words in ("Price", "prices", *ids)] == [[]] * 5


def test_a_removal_spares_the_earlier_versions_on_request(client):
    old = add(client, KILN)["document_id"]
    new = add(client, BEES, replaces=old, keep_previous=True)["document_id"]
    client.call("knowledge-remove", document_id=new, confirm=True, keep_earlier=True)
    assert listed(client, "superseded") == [old]


def test_an_add_that_dies_at_any_write_leaves_nothing_once_its_file_is_gone(followed, client, tmp_path, monkeypatch):
    records = client.store.backends.records
    for writes in itertools.count():
        left = iter(range(writes))

        def put(*arguments, real=records.put, left=left, **named):
            if next(left, None) is None:
                raise Crash
            return real(*arguments, **named)

        followed.write(f"doomed{writes}.md", f"It is doomed after {writes} writes.")
        with monkeypatch.context() as patch, suppress(Crash):
            patch.setattr(records, "put", put)
            followed.follower.sync()
            break
        (followed.root / f"doomed{writes}.md").unlink()
        followed.restart()
    (followed.root / f"doomed{writes}.md").unlink()
    followed.sync()
    for days in (1, 2, 3):
        followed.let_pass(days * DAY)
    assert writes > 5
    assert traces(tmp_path, "doomed") == []


def test_the_purge_takes_the_half_written_file_of_a_killed_add(followed, client):
    client.workspace.catalog.state.establish()
    client.workspace.catalog.marks.put("0123456789abcdef")
    staged = client.store.backends.blobs.local_path("default/documents/0123456789abcdef/original#1")
    staged.parent.mkdir(parents=True)
    staged.write_text(KILN)
    followed.let_pass(DAY)
    assert not staged.exists()


def test_a_moved_and_renamed_file_is_still_followed(followed, client):
    followed.write("a.md", KILN)
    changes = {"filename": "Lease", "collection": "leases", "metadata": {"rent": 9}}
    client.call("knowledge-update", document_id=followed.sync()["a.md"]["document_id"], **changes)
    followed.write("a.md", BEES)
    followed.restart()
    (edited,) = followed.sync().values()
    assert facts(edited, "version", "format", *changes) == (2, "markdown", *changes.values())


def test_a_moved_history_is_spared_by_the_clearing_of_a_collection_that_it_is_not_in(followed, client):
    old = add(client, KILN, collection="drafts")["document_id"]
    new = add(client, KILN + "Revised.", replaces=old, keep_previous=True)["document_id"]
    add(client, BEES, collection="final")
    client.call("knowledge-clear", collection="final", confirm=True)
    client.call("knowledge-update", document_id=new, collection="final")
    add(client, TIDES, collection="drafts")
    client.call("knowledge-clear", collection="drafts", confirm=True)
    followed.let_pass(DAY)
    assert {hit["document_id"] for hit in client.search("stoneware", collection="final")} == {new}
    assert client.show(old)["collection"] == "final"


def test_moved_bytes_are_known_in_their_new_collection_and_free_in_the_old(client):
    client.call("knowledge-update", document_id=add(client, KILN)["document_id"], collection="pots")
    assert [add(client, KILN, collection=name)["outcome"] for name in ("pots", "default")] == ["unchanged", "added"]


def test_a_move_to_a_collection_that_has_the_bytes_names_their_document(client):
    there = add(client, KILN, collection="pots")["document_id"]
    refusal = client.refusal("knowledge-update", document_id=add(client, KILN)["document_id"], collection="pots")
    assert (refusal.code, there in refusal.message) == ("conflict", True)


def test_a_superseded_version_refuses_an_update_and_names_the_current_one(client):
    old = add(client, KILN)["document_id"]
    new = add(client, BEES, replaces=old, keep_previous=True)["document_id"]
    assert new in client.refusal("knowledge-update", document_id=old, filename="b.md").message


def test_a_value_may_become_true_where_it_was_one(client):
    document_id = add(client, KILN, metadata={"signed": 1})["document_id"]
    updated = client.call("knowledge-update", document_id=document_id, metadata={"signed": True})
    assert updated["metadata"]["signed"] is True


def test_known_bytes_under_a_new_name_say_that_the_name_stays(client):
    add(client, KILN, filename="a.md")
    (warning,) = client.call("knowledge-add", text=KILN, filename="b.md")["warnings"]
    assert "knowledge-update" in warning


def test_the_commands_tag_what_they_add_and_update_it(tmp_path):
    (tmp_path / "a.md").write_text(KILN)
    store = {"POSTIL_STORE": str(tmp_path / "store")}
    tags = ["--metadata", "year=2026", "--metadata", "client=A=B", "--metadata", "draft=true"]
    (added,) = run_json("add", tmp_path / "a.md", *tags, **store)["documents"]
    updated = run_json("update", added["document_id"], "--filename", "b.md", "--unset", "draft", **store)
    assert facts(updated, "filename", "metadata") == ("b.md", {"year": 2026, "client": "A=B"})


def test_a_namesake_of_a_restored_version_is_warned_of_it(client):
    old = add(client, KILN, filename="a.md")["document_id"]
    for text in (BEES, KILN):
        add(client, text, replaces=old, keep_previous=True)
    (warning,) = add(client, TIDES, filename="a.md")["warnings"]
    assert old in warning


def test_replacing_a_version_that_was_not_kept_replaces_the_current_one(client):
    first = add(client, KILN, collection="notes")["document_id"]
    add(client, BEES, replaces=first)
    last = add(client, TIDES, replaces=first)
    assert (listed(client, "ready"), last["version"], last["collection"]) == ([last["document_id"]], 3, "notes")


def test_a_shared_store_keeps_the_path_that_another_machine_has(tmp_path):
    with in_process(tmp_path, workers=False, backends=new_backends(), stack="shared") as client:
        for machine in ("first", "second"):
            file = tmp_path / machine / "kiln.md"
            file.parent.mkdir()
            file.write_text(KILN)
            added = client.call("knowledge-add", file_path=str(file), wait_seconds=0)
            shutil.rmtree(file.parent)
        assert len(added["sources"]) == 2


def test_a_move_whose_record_had_not_followed_is_spared_by_the_purge_of_its_old_collection(client):
    moved, catalog = add(client, KILN, collection="old")["document_id"], client.workspace.catalog
    catalog.histories.commit(moved, history_transitions.update, history_transitions.Change(100, collection="new"))
    client.call("knowledge-clear", collection="old", confirm=True)
    # It is still too soon for the sweep to look at the history's mark.
    client.store.sweep(time.time())
    client.drain()
    assert [hit["document_id"] for hit in client.search(KILN, collection="new")] == [moved]
