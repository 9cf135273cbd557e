"""A workspace's moves are made once and in order, whoever is stopped on the way."""

import pytest

from postil.application.store import Store
from postil.catalog.migrations import FORMAT_VERSION, MIGRATIONS, Migration, Move
from postil.errors import Unavailable
from postil.settings import Settings
from postil.storage.records import SYSTEM

KEYS = [f"{number:03}" for number in range(60)]
EVERY_MOVE = [(move, key) for move in ("first", "second") for key in KEYS]


@pytest.fixture
def moved(tmp_path, monkeypatch):
    """Leaves a store of the format before in tmp_path, and returns the list of the moves that are made."""
    made = []
    moves = [Move("things", "first"), Move("things", "second")]
    monkeypatch.setitem(MIGRATIONS, FORMAT_VERSION, Migration(moves=moves))
    monkeypatch.setattr(
        "postil.migrations.moving._function_of", lambda move: lambda _, record: made.append((move.function, record.key))
    )
    store = opened(tmp_path)
    store.workspace().catalog.state.establish()
    for key in KEYS:
        store.backends.records.put("default/things", key, {})
    store.backends.records.put(f"{SYSTEM}/meta", "format", {"version": FORMAT_VERSION - 1})
    return made


def opened(folder):
    return Store(Settings(store=str(folder)))


def test_moves_are_made_once_before_a_workspace_is_used(tmp_path, moved):
    opened(tmp_path).workspace()
    opened(tmp_path).workspace()
    assert moved == EVERY_MOVE


def test_a_caller_that_cannot_wait_is_told_so_and_the_next_goes_on(tmp_path, moved):
    for _ in range(4):
        with pytest.raises(Unavailable, match="being upgraded"):
            opened(tmp_path).workspace(patience=0)
    assert 0 < len(moved) < len(EVERY_MOVE)
    opened(tmp_path).workspace()
    assert moved == EVERY_MOVE


def test_the_sweep_moves_workspaces_that_nobody_has_opened(tmp_path, moved):
    store = opened(tmp_path)
    store.sweep()
    assert moved == EVERY_MOVE
    assert store.backends.records.get(f"{SYSTEM}/meta", "format").value == {"version": FORMAT_VERSION}
