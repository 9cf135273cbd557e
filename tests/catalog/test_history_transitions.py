"""The rules of a history, with no store."""

import pytest

from postil.catalog import history_transitions as transitions
from postil.catalog.history import history_begun_by
from postil.catalog.history_transitions import Arrival, Change, Keeping
from postil.catalog.model import DocumentRecord
from postil.errors import LimitExceeded

A, B = "/docs/a.md", "/docs/b.md"


def begun(*sources, filename="a.md", **fields):
    return history_begun_by(DocumentRecord(id="one", collection="c", filename=filename, sources=sources, **fields))


def arrived(history, document_id, *sources, is_outright=False, **change):
    is_new = document_id not in history.versions
    arrival = Arrival(document_id, 0, Change(100, **change), sources, is_new=is_new, is_outright=is_outright)
    return transitions.arrive(history, arrival)


def handed_over(history, holds_work=False):
    for earlier in history.earlier:
        if earlier.holds_work is None:
            history = transitions.finish_handover(history, earlier, holds_work, was_read=True)
    return history


def swapped(history, holds_work=False):
    return handed_over(transitions.swap(history, history, Keeping(waits_until=100, versions=0)), holds_work)


def numbers(history):
    return {key: version.number for key, version in history.versions.items()}


def test_what_comes_with_a_version_applies_only_once_that_is_current():
    waiting = arrived(begun(metadata={"a": 1}), "two", is_outright=True, filename="b.md", metadata={"b": 2})
    assert (waiting.current_id, waiting.filename, waiting.metadata) == ("one", "a.md", {"a": 1})
    done = swapped(waiting)
    assert (done.current_id, done.filename, done.metadata) == ("two", "b.md", {"a": 1, "b": 2})


def test_a_version_that_is_withdrawn_takes_its_sources_along_and_leaves_its_number_free():
    cancelled = transitions.remove(arrived(begun(A), "two", B, is_outright=True), "two", keep_earlier=False)
    assert cancelled.sources == {A: "one"}
    assert numbers(swapped(arrived(cancelled, "three", A))) == {"one": 1, "three": 2}


def test_a_restored_version_gets_the_next_number():
    second = swapped(arrived(begun(A), "two", A))
    assert numbers(swapped(arrived(second, "one", A))) == {"two": 2, "one": 3}


def test_a_version_that_had_only_vanished_keeps_its_number():
    vanished = handed_over(transitions.lose_source(begun(A), A, 100, may_return=True))
    assert numbers(swapped(arrived(vanished, "one", B))) == {"one": 1}


def test_a_swap_that_was_decided_on_an_older_history_does_not_apply():
    seen = arrived(begun(A), "two", A)
    assert transitions.swap(arrived(seen, "three", A).but(revision=2), seen, Keeping(100, 0)) is None


def test_a_version_is_not_dropped_before_its_notes_are_handed_over():
    waiting = arrived(begun(), "two", is_outright=True)
    replaced = transitions.swap(waiting, waiting, Keeping(100, 0))
    assert transitions.expire(replaced, 1e12) is None
    assert handed_over(replaced).dropped == {"one": False}


@pytest.mark.parametrize(("holds_work", "left"), [(False, ["two"]), (True, ["one", "two"])])
def test_the_wait_ends_an_earlier_version_unless_someone_wrote_on_it(holds_work, left):
    history = swapped(arrived(begun(A), "two", A), holds_work)
    assert transitions.expire(history, 99) is None
    assert transitions.expire(history, 100).ids == left


def test_a_document_that_was_also_added_without_a_source_outlives_its_sources():
    assert transitions.lose_source(arrived(begun(A), "one"), A, 100, may_return=True).current_id == "one"


@pytest.mark.parametrize(("name", "after"), [("a.md", "b.md"), ("Fees", "Fees")])
def test_the_name_follows_the_sources_unless_it_was_chosen(name, after):
    assert transitions.lose_source(begun(A, B, filename=name), A, 100, may_return=True).filename == after


def test_an_update_outranks_what_a_waiting_version_brings():
    waiting = arrived(begun(), "two", is_outright=True, filename="b.md", metadata={"draft": True})
    done = swapped(transitions.update(waiting, Change(100, filename="c.md", metadata={"draft": None})))
    assert (done.filename, done.metadata) == ("c.md", {})


def test_metadata_cannot_grow_past_its_limit_but_may_stay_over_a_lowered_one():
    history = begun(metadata={"a": "x" * 60})
    with pytest.raises(LimitExceeded, match="POSTIL_MAX_METADATA_CHARS"):
        arrived(history, "one", metadata={"b": "x" * 60})
    assert transitions.update(history, Change(10, filename="b.md")).metadata == history.metadata
