"""A ZIP is a folder."""

import base64
import json
import stat
import time
import zipfile
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from postil.application.client.loading import Load, add_all
from postil.application.client.local import LocalLibrary
from postil.ingest.admission import Admission
from postil.ingest.follow import Follower
from postil.ingest.web import WebFetcher
from tests.support.archives import claiming_size, locked, zipped
from tests.support.aws import new_backends
from tests.support.following import Followed
from tests.support.running import in_process
from tests.support.samples import BEES, KILN, TIDES, pdf

ROOM = {"kiln.md": KILN, "nature/bees.md": BEES, "nature/tides.md": TIDES}
MORE = "\n\n# Later\n\nThis section came later."


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr("postil.ingest.unpacking._MEMBERS_PER_PART", 2)


def listed(client, **filters):
    """By what follows the archive's folder in the source."""
    documents = client.every("documents", "knowledge-show", **filters)
    return {source.rpartition("@/")[2]: each for each in documents for source in each["sources"]}


def ids(client):
    return {source: each["document_id"] for source, each in listed(client, status="ready").items()}


def finish(client, **arguments):
    added = client.call("knowledge-add", wait_seconds=0, **arguments)
    client.drain()
    return client.show(added["document_id"])


def send(client, files, filename="room.zip", **arguments):
    return finish(client, content_base64=base64.b64encode(zipped(files)).decode(), filename=filename, **arguments)


@pytest.fixture
def room(idle, tmp_path):
    """An archive at one path."""
    notes = Followed(idle, tmp_path / "@")
    path = tmp_path / "@" / "room.zip"

    def add(files, **arguments):
        path.write_bytes(zipped(files))
        return finish(idle, file_path=str(path), **arguments)

    return SimpleNamespace(path=path, add=add, annotate=notes.annotate, notes=notes.notes)


def test_each_member_becomes_a_document_that_path_lists(on_each_store, tmp_path):
    (tmp_path / "room.zip").write_bytes(zipped(ROOM))
    archive = on_each_store.add(file_path=str(tmp_path / "room.zip"), metadata={"deal": "Kite"})
    assert (archive["status"], archive["members"], archive["outcome"]) == ("ready", 3, "added")
    members = on_each_store.every("documents", "knowledge-show", path="room.zip/nature", metadata={"deal": "Kite"})
    assert sorted((each["filename"], each["status"], each["sources"]) for each in members) == [
        (name, "ready", [f"{tmp_path}/room.zip/nature/{name}"]) for name in ("bees.md", "tides.md")
    ]
    assert on_each_store.call("knowledge-status")["document_count"] == 3


def test_only_a_worker_unpacks_and_the_archive_is_at_work_until_its_members_are(idle):
    content = base64.b64encode(zipped(ROOM)).decode()
    archive_id = idle.call("knowledge-add", content_base64=content, filename="r.zip", wait_seconds=0)["document_id"]
    assert listed(idle) == {}
    while idle.step("extract"):
        pass
    assert idle.show(archive_id)["status"] == "processing"
    idle.drain()
    assert idle.show(archive_id)["status"] == "ready"
    assert not list(idle.workspace.backends.blobs.list(f"default/documents/{archive_id}"))


def test_an_archive_at_a_url_is_unpacked(idle, monkeypatch):
    monkeypatch.setattr(WebFetcher, "check", lambda *_: [])
    monkeypatch.setattr(WebFetcher, "__call__", lambda _, url, path: path.write_bytes(zipped(ROOM)) and url)
    finish(idle, url="http://127.0.0.1/get?id=7")
    assert ids(idle).keys() == {f"http://127.0.0.1/get?id=7/{name}" for name in ROOM}


def test_a_member_that_fails_costs_only_itself_and_is_listed_with_its_cause(idle):
    faulty = {"cut.pdf": pdf(BEES)[:200], "empty.txt": "", "inner.zip": locked(zipped(ROOM)), "a.docx": zipped(ROOM)}
    archive = send(idle, faulty | {"kiln.md": KILN})
    assert {source: each["error"] and each["error"]["code"] for source, each in listed(idle).items()} == {
        "room.zip/cut.pdf": "unreadable",
        "room.zip/empty.txt": "unreadable",
        "room.zip/inner.zip": "encrypted",
        "room.zip/a.docx": "unsupported_format",
        "room.zip/kiln.md": None,
    }
    assert [warning.partition(":")[0] for warning in archive["warnings"][1:]] == sorted(faulty)


def test_what_a_folder_passes_over_is_passed_over(idle):
    link = zipfile.ZipInfo("link.md")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    names = ["__MACOSX/a.md", ".git/a.md", "~$a.docx", "a.exe", "a.json", "b/build/a.md", link]
    archive = send(idle, dict.fromkeys(names, BEES) | {"b/.gitignore": "build/", "b/": "", "KILN.MD": KILN})
    assert list(listed(idle)) == ["room.zip/KILN.MD"]
    assert archive["skipped"] == {".exe": 1, ".json": 1, "other": 6}


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_no_member_is_lost_to_another_of_its_name_or_its_bytes(idle):
    send(idle, [("a.md", KILN), ("../a.md", BEES), ("a.md", TIDES), ("copy.md", KILN)])
    texts = {source: idle.read(document_id) for source, document_id in ids(idle).items()}
    expected = {"a.md": KILN, "a (2).md": BEES, "a (3).md": TIDES, "copy.md": KILN}
    assert texts == {f"room.zip/{name}": text.strip() for name, text in expected.items()}


def nested(depth):
    return zipped({"kiln.md": KILN} if depth == 1 else {"in.zip": nested(depth - 1)})


def test_archives_in_an_archive_are_folders_too(idle):
    send(idle, {"in.zip": nested(2), "bees.md": BEES})
    assert ids(idle).keys() == {"room.zip/in.zip/in.zip/kiln.md", "room.zip/bees.md"}


@pytest.mark.parametrize(
    ("content", "code", "words"),
    [
        (locked(zipped(ROOM)), "encrypted", "password"),
        (nested(4), "limit_exceeded", "nested 3 deep"),
        (zipped({f"{number}.md": "x" for number in range(6)}), "limit_exceeded", "POSTIL_MAX_ARCHIVE_MEMBERS"),
        (zipped({"a.zip": zipped(ROOM), "b.zip": zipped(ROOM)}), "limit_exceeded", "POSTIL_MAX_ARCHIVE_MEMBERS"),
        (claiming_size(zipped(ROOM), 4_000_000_000), "limit_exceeded", "POSTIL_MAX_UNPACKED_BYTES"),
        (zipped({"a.zip": zipped({"a.txt": bytes(2_000_000)})}), "limit_exceeded", "POSTIL_MAX_UNPACKED_BYTES"),
        (zipped(ROOM | {"data.json": json.dumps({"annotated_docs": {}})}), "unsupported_format", "postil import"),
        (zipped({"a.exe": "x"}), "unsupported_format", ".exe (1)"),
        (zipped(ROOM)[:-30], "unreadable", "cut short"),
    ],
    ids=["locked", "deep", "many", "many inside", "large", "large inside", "export", "nothing", "cut"],
)
def test_an_archive_that_is_refused_adds_nothing(tmp_path, content, code, words):
    with in_process(tmp_path, max_archive_members=5, max_unpacked_bytes=1_000_000) as client:
        refusal = client.refusal("knowledge-add", content_base64=base64.b64encode(content).decode(), wait_seconds=20)
        assert refusal.code == code and words in refusal.message
        assert client.call("knowledge-show")["documents"] == []


def test_a_newer_archive_revises_what_changed_and_lets_go_of_what_is_gone(idle, room):
    room.add(ROOM)
    before = listed(idle)
    room.annotate(before["room.zip/kiln.md"], "Unchanged")
    room.annotate(before["room.zip/nature/bees.md"], "Carried")
    archive = room.add({"kiln.md": KILN, "nature/bees.md": BEES + MORE})
    after = listed(idle, status="ready")
    assert archive["outcome"] == "replaced"
    assert {source: (each["version"], room.notes(each)) for source, each in after.items()} == {
        "room.zip/kiln.md": (1, ["Unchanged"]),
        "room.zip/nature/bees.md": (2, ["Carried"]),
    }
    room.add(ROOM)
    assert ids(idle) == {source: each["document_id"] for source, each in before.items()}


def test_the_same_archive_again_changes_nothing(idle, room):
    room.add(ROOM)
    before = listed(idle)
    assert room.add(ROOM)["outcome"] == "unchanged"
    idle.store.sweep(time.time() + 7200)
    idle.drain()
    assert listed(idle) == before


def test_members_that_are_renumbered_or_swapped_keep_their_ids(idle, room):
    room.add({"1.md": KILN, "2.md": BEES, "3.md": TIDES})
    before = {each["filename"]: each["document_id"] for each in listed(idle).values()}
    room.add({"1.md": BEES, "2.md": KILN, "4.md": TIDES})
    after = {each["filename"]: each["document_id"] for each in listed(idle).values()}
    assert after == {"1.md": before["2.md"], "2.md": before["1.md"], "4.md": before["3.md"]}


@pytest.mark.parametrize("newer", [{"a.exe": "x"}, {"in.zip": "damaged"}])
def test_a_newer_archive_that_cannot_be_read_takes_nothing_away(idle, room, newer):
    room.add({"in.zip": zipped(ROOM)})
    before = ids(idle)
    room.add(newer)
    assert len(before) == 3 and ids(idle) == before


def test_of_two_archives_that_overtake_each_other_the_later_stands(idle, room):
    room.path.write_bytes(zipped(ROOM))
    idle.call("knowledge-add", file_path=str(room.path), wait_seconds=0)
    idle.step("extract")
    idle.step("extract")
    room.add({"kiln.md": KILN + MORE})
    assert {source: idle.read(key).endswith(MORE) for source, key in ids(idle).items()} == {"room.zip/kiln.md": True}


@pytest.mark.parametrize("in_hand", [{"kiln.md": KILN + " Outdated."}, {"dropped.md": TIDES}])
def test_the_member_that_an_overtaken_archive_has_in_hand_is_not_added(idle, room, monkeypatch, in_hand):
    room.add({"kiln.md": KILN})
    catalog, waiting = type(idle.workspace.catalog), [{"kiln.md": KILN + MORE}]
    create = catalog.create

    def overtake(self, document, *arguments):
        if document.filename.endswith(".md") and waiting:
            room.add(waiting.pop())
        return create(self, document, *arguments)

    monkeypatch.setattr(catalog, "create", overtake)
    room.path.write_bytes(zipped(in_hand))
    idle.call("knowledge-add", file_path=str(room.path), wait_seconds=0)
    # The newer archive is added while this message is in hand, so the queue does not get idle.
    monkeypatch.setattr(idle.store.backends.queue, "is_idle", lambda: True)
    idle.drain()
    assert {source: idle.read(key).endswith(MORE) for source, key in ids(idle).items()} == {"room.zip/kiln.md": True}


def test_an_upload_with_the_name_and_most_files_of_an_earlier_one_revises_it(idle):
    send(idle, ROOM)
    send(idle, ROOM | {"kiln.md": KILN + MORE})
    versions = {source: each["version"] for source, each in listed(idle, status="ready").items()}
    assert versions == {"room.zip/kiln.md": 2, "room.zip/nature/bees.md": 1, "room.zip/nature/tides.md": 1}
    assert idle.call("knowledge-show", status="superseded")["total"] == 1


def test_an_upload_drops_the_files_that_it_lacks_only_with_replaces(idle):
    send(idle, ROOM)
    fewer = {"kiln.md": KILN, "nature/bees.md": BEES}
    second = send(idle, fewer)
    assert len(ids(idle)) == 3 and f"replaces: {second['document_id']}" in second["warnings"][0]
    send(idle, fewer, replaces=second["document_id"])
    assert ids(idle).keys() == {f"room.zip/{name}" for name in fewer}


def test_an_unrelated_upload_with_the_same_names_and_terms_takes_nothing_from_the_first(idle):
    send(idle, {"terms.md": TIDES, "contract.md": KILN}, "documents.zip")
    first = ids(idle)
    send(idle, {"terms.md": TIDES, "contract.md": BEES}, "documents.zip")
    now = ids(idle)
    assert first.items() <= now.items() and idle.read(now["documents (2).zip/contract.md"]) == BEES.strip()


def test_an_upload_that_only_repeats_a_name_is_kept_beside_the_other(idle):
    first = send(idle, {"bees.md": BEES})
    second = send(idle, {"kiln.md": KILN})
    assert ids(idle).keys() == {"room.zip/bees.md", "room (2).zip/kiln.md"}
    assert second["filename"] == "room (2).zip" and first["document_id"] in second["warnings"][0]


def test_replaces_makes_any_upload_the_revision_of_an_archive(idle):
    first = send(idle, {"bees.md": BEES})
    send(idle, {"kiln.md": KILN}, filename=None, replaces=first["document_id"])
    assert ids(idle).keys() == {"room.zip/kiln.md"}


def test_removing_an_archive_removes_the_members_that_came_in_no_other_way(idle):
    finish(idle, text=KILN, filename="mine.md")
    archive_id = send(idle, ROOM)["document_id"]
    assert "2 documents" in idle.refusal("knowledge-remove", document_id=archive_id).message
    assert idle.call("knowledge-remove", document_id=archive_id, confirm=True) == {"removed": 2}
    left = idle.every("documents", "knowledge-show")
    assert [(each["filename"], each["sources"]) for each in left] == [("mine.md", [])]


def test_a_cleared_archive_gives_up_its_name(idle):
    send(idle, {"bees.md": BEES})
    idle.call("knowledge-clear", confirm=True)
    send(idle, {"kiln.md": KILN})
    assert ids(idle).keys() == {"room.zip/kiln.md"}


def test_an_archive_does_not_replace_a_document(idle):
    document = finish(idle, text=KILN)
    assert send(idle, ROOM, replaces=document["document_id"])["error"]["code"] == "conflict"
    assert idle.call("knowledge-show", status="ready")["documents"] == [document]


def test_messages_that_come_twice_or_die_midway_leave_each_member_once(idle, monkeypatch):
    handle, add, calls, bodies = idle.store.handle, Admission.add_member, [], []

    def die_once(*arguments):
        add(*arguments)
        calls.append(arguments)
        if len(calls) == 1:
            raise KeyboardInterrupt

    def twice(body, deliveries):
        bodies.append(body)
        try:
            handle(body, deliveries)
        except KeyboardInterrupt:
            assert '"unpack"' in body
        handle(body, deliveries)

    monkeypatch.setattr(Admission, "add_member", die_once)
    monkeypatch.setattr(idle.store, "handle", twice)
    archive = send(idle, ROOM)
    for body in list(bodies):
        handle(body, 2)
    documents = idle.every("documents", "knowledge-show", path="room.zip/")
    assert sorted((each["sources"], each["status"]) for each in documents) == [
        ([f"room.zip/{n}"], "ready") for n in ROOM
    ]
    assert idle.show(archive["document_id"])["status"] == "ready"


def test_a_folder_passes_over_its_archives(followed):
    (followed.root / "room.zip").write_bytes(zipped(ROOM))
    assert followed.sync() == {}


def test_an_included_archive_is_followed_as_a_folder_is(followed):
    space, path = followed.client.workspace, followed.root / "room.zip"

    def restart():
        patterns = {"include": ["*.zip"], "exclude": ["tides.md"]}
        followed.follower = Follower(space.settings, space.admission, space.lifecycle, followed.root, **patterns)

    restart()
    path.write_bytes(zipped(ROOM))
    first = followed.sync()
    restart()
    assert first.keys() == {"kiln.md", "bees.md"} and followed.sync() == first
    followed.client.call("knowledge-remove", document_id=first["bees.md"]["document_id"], confirm=True)
    path.write_bytes(zipped(ROOM | {"kiln.md": KILN + MORE}))
    assert {name: each["version"] for name, each in followed.sync().items()} == {"kiln.md": 2}
    path.unlink()
    assert followed.sync() == {}


def test_an_archive_in_the_inbox_comes_and_goes_with_its_object(tmp_path):
    with in_process(tmp_path, False, new_backends()) as client:
        stack, key = client.store.backends.stack, "inbox/default/deal/@/room.zip"

        def after_event():
            client.store.notice(key)
            client.drain()
            return ids(client)

        stack.account.s3.put_object(Bucket=stack.bucket, Key=key, Body=zipped(ROOM))
        assert after_event().keys() == {f"room.zip/{name}" for name in ROOM}
        stack.account.s3.delete_object(Bucket=stack.bucket, Key=key)
        assert after_event() == {}


def test_a_load_reports_the_members_in_place_of_the_archive(postil, tmp_path, monkeypatch):
    path = tmp_path / "room [1]*.zip"
    path.write_bytes(zipped(ROOM | {"empty.txt": "", "a.exe": "x"}))
    monkeypatch.setattr(postil.store, "workers", nullcontext)
    load = Load([str(path)], exclude=["tides.md"])
    report = add_all(LocalLibrary.of_owner(postil.store), postil.store.settings, load, lambda *_: None)
    assert sorted(each.filename for each in report.documents) == ["bees.md", "kiln.md"]
    assert [error.source for error in report.errors] == [f"{path}/empty.txt"]
    assert (report.skipped, report.skipped_extensions) == (2, {".exe": 1})
