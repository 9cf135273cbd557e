"""Chains of versions in formats 1 and 2 become histories. `tests/upgrade` has stores that the releases write."""

import time

import pytest

from postil.application.store import Store
from postil.catalog.claims import digest
from postil.ingest.tracking import Tracking
from postil.migrations import moving
from postil.settings import Settings
from postil.storage.records import SYSTEM
from tests.catalog.test_migrations import READY_IN_FORMAT_1

SOURCE = "/docs/a.md"
SOON = time.time() + 3600


def key(number):
    return f"{number:016x}"


class OldStore:
    def __init__(self, folder):
        self._settings = Settings(store=str(folder))
        store = Store(self._settings)
        store.workspace().catalog.state.establish()
        self.records = store.backends.records

    def document(self, number, standing="live", replaces=None, superseded_by=None, **fields):
        """Higher numbers were added earlier, so that the times do not give the order away."""
        record = {
            "id": key(number),
            "collection": "default",
            "filename": f"{number}.md",
            "added": 100.0 - number,
            "sha256": f"sha{number}",
            "standing": standing,
            "sources": {},
            "replaces": replaces and key(replaces),
            "superseded_by": superseded_by and key(superseded_by),
            "published": {"number": 1},
            "attempt": 1,
            "has_sessions": False,
            "indexes": {},
            "format_version": 2,
        }
        self.records.put("default/documents", key(number), record | fields)

    def source(self, **fields):
        record = {"source": SOURCE, "collection": "default", "turn": 1, "wanted": None, "held": [], "stamp": None}
        self.records.put("default/sources", f"{digest(SOURCE)}/default", record | fields)

    def opened(self, format_version=2):
        self.records.put(f"{SYSTEM}/meta", "format", {"version": format_version})
        self.workspace = Store(self._settings).workspace()
        return self.workspace

    def history(self, number):
        """Each version's id, number and standing, by their own records."""
        catalog = self.workspace.catalog
        history = catalog.history(catalog.get_kept(key(number)).history_id)
        documents = catalog.as_stored(history.ids)
        assert {each.history_id for each in documents.values()} == {history.id}
        return [(int(each, 16), documents[each].version, documents[each].standing) for each in history.ids]


@pytest.fixture
def old(tmp_path):
    return OldStore(tmp_path)


def test_kept_versions_are_numbered_along_their_chain_with_gaps_for_those_that_are_gone(old):
    old.document(1, "superseded", replaces=8, superseded_by=9, kept_by="request")
    old.document(2, "superseded", replaces=9, superseded_by=3, is_touched=True)
    old.document(3, replaces=2)
    for gone, successor in ((8, 1), (9, 2)):
        step = {"successor_id": key(successor), "reading": 1, "successor_reading": 1}
        old.records.put("default/successions", f"after/{key(gone)}", step)
        old.records.put("default/successions", f"before/{key(successor)}/{key(gone)}", {})
    old.opened()
    assert old.history(3) == [(1, 2, "superseded"), (2, 4, "superseded"), (3, 5, "live")]


def test_a_chain_of_the_first_format_becomes_a_history(old):
    for number, changes in {1: {"status": "superseded", "superseded_by": key(2)}, 2: {"replaces": key(1)}}.items():
        fields = READY_IN_FORMAT_1 | {"id": key(number), "indexes": {}}
        old.records.put("default/documents", key(number), fields | changes)
    old.opened(format_version=1)
    assert old.history(1) == [(1, 1, "superseded"), (2, 2, "live")]


def test_each_current_version_of_a_fork_stays_in_a_history_of_its_own(old):
    old.document(1, "superseded", superseded_by=2)
    old.document(2, replaces=1)
    old.document(3, replaces=1)
    old.opened()
    assert (old.history(2), old.history(3)) == ([(1, 1, "superseded"), (2, 2, "live")], [(3, 1, "live")])


def test_versions_whose_current_one_was_removed_stay_together(old):
    old.document(1, "superseded", superseded_by=2)
    old.document(2, "superseded", replaces=1, superseded_by=3)
    old.document(3, "removed", replaces=2, is_withdrawn=True)
    old.opened()
    assert old.history(1) == [(1, 1, "superseded"), (2, 2, "superseded")]


def test_a_circle_of_versions_becomes_one_history(old):
    old.document(1, "superseded", superseded_by=2)
    old.document(2, "superseded", superseded_by=1)
    old.opened()
    assert old.history(1) == old.history(2) == [(2, 1, "superseded"), (1, 2, "superseded")]


def test_a_replacement_that_was_being_read_is_the_incoming_version(old):
    old.document(1, sources={SOURCE: 1})
    old.document(2, replaces=1, sources={SOURCE: 2}, published=None, job={"reading": {"number": 1}})
    old.source(wanted=key(2), held=[key(1), key(2)], stamp="seen")
    workspace = old.opened()
    assert old.history(1) == [(1, 1, "live"), (2, 2, "incoming")]
    assert Tracking(workspace.lifecycle).document_at(SOURCE, "default").id == key(2)


def test_a_version_that_was_being_restored_takes_its_own_earlier_ones_along(old):
    old.document(1, "superseded", superseded_by=2)
    old.document(2, replaces=3, sources={SOURCE: 3}, job={"reading": {"number": 1}, "work": {"step": "index"}})
    old.document(3, replaces=2, sources={SOURCE: 2})
    old.opened()
    standings = [(number, standing) for number, _, standing in old.history(1)]
    assert standings == [(1, "superseded"), (3, "live"), (2, "incoming")]


def test_an_absent_document_awaits_its_file_until_its_time_is_up(old):
    old.document(1, "absent", former_source=SOURCE, kept_until=SOON)
    old.source(last=key(1))
    workspace = old.opened()
    assert Tracking(workspace.lifecycle).history_at(SOURCE, "default").ids == [key(1)]
    workspace.lifecycle.expire(SOON + 1, deadline=float("inf"))
    assert (workspace.catalog.get_kept(key(1)), [*workspace.lifecycle.sources.named()]) == (None, [])


@pytest.mark.parametrize("is_purged", [False, True])
def test_a_removed_file_stays_out_by_its_path_and_by_its_bytes(old, is_purged):
    if is_purged:
        old.source(source="", exclusion={"stamp": "seen", "sha256": "sha1"})
    else:
        old.document(1, "removed", sources={SOURCE: 1}, is_withdrawn=True)
        old.source(wanted=key(1), held=[key(1)], stamp="seen")
    tracking = Tracking(old.opened().lifecycle)
    assert tracking.stays_out(SOURCE, "default", "seen") and tracking.bytes_stay_out("default", "sha1")


def test_moves_that_run_twice_end_the_same(old, monkeypatch):
    def twice(move, real=moving._function_of):
        return lambda workspace, record: [real(move)(workspace, record) for _ in range(2)]

    monkeypatch.setattr(moving, "_function_of", twice)
    old.document(1, "superseded", superseded_by=2, kept_by="setting")
    old.document(2, replaces=1, pinned=True)
    history = old.opened().catalog.history(key(2))
    assert (history.pinned, history.earlier[0].kept_by, old.history(2)[-1]) == (True, "setting", (2, 2, "live"))
