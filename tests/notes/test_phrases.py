"""A note can be on any range."""

import pytest

from postil.application.client.exchanging import export_corpus
from tests.exchange.test_imported_annotations import imported
from tests.support.notes import Draft
from tests.support.running import in_process
from tests.support.sessions import FEE

TERMS = "# Terms\n\nThe cap is $250,000 in any year. Ohio law governs.\n\nFees are due monthly."


def test_a_phrase_is_written_changed_searched_and_deleted(idle):
    draft = Draft(idle, TERMS)
    written = draft.label("Ohio law", **FEE, summary="Zanzibar")
    changed = draft.session.annotate(written["chunk_id"], notes="Check", if_version=written["version"])
    assert (changed["summary"], changed["version"]) == ("Zanzibar", 2)
    idle.drain()
    (hit,) = idle.search("Zanzibar", category="fee_schedule")
    assert [idle.read(draft.id, start=each["start"], end=each["end"]) for each in hit["annotations"]] == ["Ohio law"]
    assert draft.listed() == {"Ohio law": "Check"}
    assert idle.call("list_sessions")["sessions"][0]["annotated_chunks"] == 0

    draft.label("Ohio law", clear=True)
    idle.drain()
    assert (draft.listed(), idle.search("Zanzibar")) == ({}, [])


def test_a_range_that_is_a_chunk_is_that_chunk(idle):
    draft = Draft(idle, TERMS)
    assert draft.label("Fees are due monthly.", notes="Mine")["chunk_id"] == "row-1"


@pytest.mark.parametrize(
    "place",
    [
        {"start": 5, "end": 5},
        {"start": 9, "end": 3},
        {"start": 7, "end": 9},
        {"start": 0, "end": 999},
        {"start": 1},
        {},
    ],
)
def test_a_range_without_words_is_refused(idle, place):
    assert Draft(idle, TERMS).session.refusal("annotate_chunk", **place, notes="x").code == "invalid_argument"


def test_phrases_and_their_relations_are_in_both_exports(idle, tmp_path):
    draft = Draft(idle, TERMS)
    target = f"range-{TERMS.index('monthly')}-{TERMS.index('monthly') + 7}"
    source = draft.label("$250,000", **FEE, relations={"references": [target]})["chunk_id"]
    draft.note("The cap", "Around it")
    exported = draft.session.export(include_source=True)
    assert list(exported) == ["row-0", source, "row-1", target]
    assert (exported[source]["text"], exported[source]["relations"]) == ("$250,000", {"references": [target]})

    export_corpus(idle.store.settings, tmp_path / "out.zip", lambda *_: None)
    with in_process(tmp_path / "other", workers=False) as other:
        assert imported(other, tmp_path / "out.zip").warnings == []
        back = other.every("annotations", "list_annotations")
    assert [(each["chunk_id"], each["relations"]) for each in back] == [
        ("row-0", {}),
        (source, {"references": [target]}),
    ]


def test_a_phrase_outlasts_edits_around_it_but_not_within_it(idle):
    draft = Draft(idle, TERMS)
    draft.label("Ohio law", notes="Law")
    draft.label("250,000", notes="Cap")
    draft.revise(TERMS.replace("law governs", "law **alone** governs").replace("250,000", "250,000,000"))
    assert (draft.listed(), draft.listed(not_carried=True)) == ({"Ohio law": "Law"}, {"250,000": "Cap"})

    draft.label("any year", notes="Beside it")
    assert draft.listed(not_carried=True) == {"250,000": "Cap"}
    draft.label("250,000,000", notes="New cap")
    assert draft.listed(not_carried=True) == {}


def test_a_lost_phrase_does_not_jump_to_the_same_words_elsewhere(idle):
    draft = Draft(idle, TERMS)
    draft.label("Ohio", notes="Law")
    draft.revise(TERMS.replace("Ohio", "Utah"))
    draft.revise(TERMS.replace("Ohio", "Utah") + "\n\nGoods ship from Ohio.")
    assert (draft.listed(), draft.listed(not_carried=True)) == ({}, {"Ohio": "Law"})
