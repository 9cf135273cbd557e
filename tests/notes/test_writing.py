"""Writes that meet a revision, at each point of it."""

import time
from contextlib import suppress

import pytest

from postil.annotation.overlay import AnnotationOverlay
from postil.errors import Unavailable
from postil.notes.store import NoteStore
from postil.outline.overlay import OutlineOverlay
from postil.search.index.table import TableWriter
from tests.support.aws import new_backends
from tests.support.notes import Draft
from tests.support.running import in_process
from tests.support.sessions import Session

TERMS = "# Terms\n\nFees are due monthly.\n\nOhio law governs."
REVISED = f"From April.\n\n{TERMS}"
LAW = "Ohio law governs."


@pytest.fixture(params=["embedded", "aws"])
def client(request, tmp_path):
    with in_process(tmp_path, workers=False, backends=new_backends() if request.param == "aws" else None) as running:
        yield running


def once_before(monkeypatch, owner, name, action):
    real = getattr(owner, name)

    def interrupted(*arguments):
        monkeypatch.setattr(owner, name, real)
        action()
        return real(*arguments)

    monkeypatch.setattr(owner, name, interrupted)


def test_first_writes_just_before_the_swap_arrive_though_nothing_carries_after_it(client, monkeypatch):
    draft = Draft(client, TERMS)

    def write():
        draft.note("Ohio", "Late")
        draft.summarise("Terms", "Late")
        # As if the process died with the swap.
        for overlay in (AnnotationOverlay, OutlineOverlay):
            monkeypatch.setattr(overlay, "carry", lambda *_: [])

    once_before(monkeypatch, TableWriter, "make_searchable", write)
    new = draft.begin_revision(REVISED)
    client.drain()
    draft.id = new
    assert (draft.listed(), draft.summaries) == ({LAW: "Late"}, {"Terms": "Late"})
    assert client.search("law", min_relevance=0)[0]["document_id"] == draft.id


def test_a_write_that_lands_after_two_whole_revisions_is_passed_on(client, monkeypatch):
    draft = Draft(client, TERMS)
    draft.note("Fees", "Early")
    once_before(monkeypatch, NoteStore, "change", lambda: (draft.revise(REVISED), draft.revise(f"{REVISED}\n\nEnd.")))
    draft.note("Ohio", "Slow")
    assert draft.listed() == {"Fees are due monthly.": "Early", LAW: "Slow"}


def test_a_slow_write_that_a_later_one_has_overtaken_is_refused(idle, monkeypatch):
    draft = Draft(idle, TERMS)
    draft.note("Ohio", "Early")
    old = draft.session
    once_before(monkeypatch, NoteStore, "change", lambda: (draft.revise(REVISED), draft.note("Ohio", "Later")))
    assert old.refusal("annotate_chunk", chunk_id="row-1", tags=["slow"]).code == "conflict"
    assert draft.listed() == {LAW: "Later"}


@pytest.mark.parametrize("writes_made", range(7))
def test_a_crash_at_any_write_of_the_carrying_loses_and_doubles_nothing(idle, monkeypatch, writes_made):
    draft = Draft(idle, TERMS)
    draft.note("Fees", "Kept")
    draft.note("Ohio", "Back again")
    draft.revise(TERMS.replace("Ohio", "Utah"))
    draft.note("Fees", "Corrected")
    records, count = idle.store.backends.records, iter(range(1000))

    def put(partition, *rest, real=records.put, **named):
        if ("/note" in partition or "/sessions" in partition) and next(count) == writes_made:
            raise Unavailable("The store is away.")
        return real(partition, *rest, **named)

    monkeypatch.setattr(records, "put", put)
    draft.id = draft.begin_revision(REVISED)
    for minutes in (0, 1, 2):
        with suppress(Unavailable):
            idle.store.sweep(time.time() + 60 * minutes)
            idle.drain()
    monkeypatch.undo()
    assert (draft.listed(), draft.listed(not_carried=True)) == (
        {"Fees are due monthly.": "Corrected", LAW: "Back again"},
        {},
    )


def test_a_superseded_version_refuses_every_write(idle):
    draft = Draft(idle, TERMS)
    old, session, section = draft.id, draft.session, draft.index["entries"][0]["section_id"]
    draft.revise(REVISED, keep_previous=True)
    relation = {
        "session_id": session.id,
        "source_chunk_id": "row-0",
        "target_chunk_id": "row-1",
        "relation_type": "footnotes",
    }
    for tool, arguments in [
        ("annotate_chunk", {"session_id": session.id, "start": 2, "end": 7, "notes": "x"}),
        ("annotate_chunks", {"session_id": session.id, "annotations": [{"chunk_id": "row-0", "notes": "x"}]}),
        ("add_relation", relation),
        ("remove_relation", relation),
        ("start_session", {"document_id": old, "unit": "row", "taxonomy": {"categories": {"a": {"label": "A"}}}}),
        ("update_index_entry", {"document_id": old, "section_id": section, "title": "x"}),
        ("create_document_index", {"document_id": old, "index_entries": [{"title": "x", "exact_string": "Fees"}]}),
    ]:
        refusal = idle.refusal(tool, **arguments)
        assert (refusal.code, draft.id in refusal.message) == ("conflict", True), tool
    assert Session(idle, document_id=old, unit="row").call("get_progress")["annotated_chunks"] == 0


def test_a_taxonomy_that_is_given_just_before_the_swap_arrives(idle, monkeypatch):
    draft = Draft(idle, TERMS)
    draft.note("Fees", "Early")
    given = {"document_id": draft.id, "unit": "row", "taxonomy": {"categories": {"clause": {"label": "Clause"}}}}
    once_before(monkeypatch, TableWriter, "make_searchable", lambda: Session(idle, **given))
    draft.revise(REVISED)
    assert list(draft.session.started["taxonomy"]["categories"]) == ["clause"]


def test_what_is_written_just_before_an_undo_is_on_the_restored_version(idle, monkeypatch):
    draft = Draft(idle, TERMS)
    draft.note("Ohio", "Early")
    draft.revise(REVISED)
    back = draft.begin_revision(TERMS)
    once_before(
        monkeypatch,
        TableWriter,
        "make_searchable",
        lambda: (draft.note("Ohio", "Late"), draft.summarise("Terms", "Late")),
    )
    idle.drain()
    draft.id = back
    assert (draft.listed(), draft.summaries) == ({LAW: "Late"}, {"Terms": "Late"})
