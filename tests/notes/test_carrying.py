"""What is written is in the current version, or is listed as not carried."""

import pytest

from postil.notes.model import Note, Range, Shelf, new_stamp
from tests.support.notes import Draft
from tests.support.sessions import Session

FEES = """# Ports

| Service | Fee |
| --- | --- |
| Order port | $550 |
| Drop copy | $300 |

# Billing

Invoices are due within 30 days.

Ohio law governs.
"""
DEARER = FEES.replace("$300", "$350")
COPY, ORDER = "| Drop copy | $300 |", "| Order port | $550 |"


def test_what_was_not_carried_travels_on_until_its_passage_is_annotated(idle):
    draft = Draft(idle, FEES)
    draft.note("$300", "Old price")
    draft.revise(DEARER)
    draft.revise(f"From April.\n\n{DEARER}")
    draft.note("$550", "Its neighbour")
    assert draft.listed(not_carried=True) == {COPY: "Old price"}
    assert draft.session.chunk_with("$350")["previous"]["annotation"]["notes"] == "Old price"
    assert "annotations left: 1" in draft.warnings[0]

    draft.note("$350", "New price")
    idle.drain()
    assert "message" not in idle.call("list_annotations")
    assert (draft.session.call("get_progress")["carry_over"]["not_carried"], draft.warnings) == (0, [])
    draft.revise(DEARER.replace("$350", "$400"))
    assert draft.listed(not_carried=True) == {"| Drop copy | $350 |": "New price"}


def test_a_note_on_text_that_went_is_dismissed_for_good(idle):
    draft = Draft(idle, FEES)
    draft.note("$300", "Mine")
    draft.revise(FEES.replace(f"{COPY}\n", ""))
    (left,) = idle.every("annotations", "list_annotations", not_carried=True)
    assert "is gone" in draft.session.refusal("annotate_chunk", chunk_id=left["chunk_id"], notes="x").message
    draft.session.annotate(left["chunk_id"], clear=True)
    assert draft.listed(not_carried=True) == {}
    draft.revise(FEES)
    assert (draft.listed(), draft.listed(not_carried=True)) == ({}, {})


def test_when_earlier_bytes_come_back_the_latest_word_on_each_passage_stands(idle):
    draft = Draft(idle, FEES)
    first = draft.id
    for words in ("$550", "$300", "Ohio"):
        draft.note(words, "First")
    draft.summarise("Ports", "Wrong")
    draft.summarise("Billing", "To be deleted")
    draft.revise(DEARER)
    for words, notes in {"$550": "Corrected", "Ohio": "", "$350": "On the branch", "Invoices": "Added"}.items():
        draft.note(words, notes)
    draft.summarise("Ports", "Right")
    draft.summarise("Billing", "")
    draft.revise(DEARER.replace("Order port", "Entry port"))

    draft.revise(FEES)
    assert draft.id == first
    assert draft.listed() == {ORDER: "Corrected", COPY: "First", "Invoices are due within 30 days.": "Added"}
    assert draft.listed(not_carried=True) == {"| Drop copy | $350 |": "On the branch"}
    assert draft.summaries == {"Ports": "Right", "Billing": None}
    draft.revise(DEARER)
    assert (draft.listed()["| Drop copy | $350 |"], draft.listed(not_carried=True)) == ("On the branch", {})


@pytest.mark.parametrize("half", [FEES[:30], "# Ports"])
def test_a_file_that_is_saved_in_two_goes_loses_nothing(idle, half):
    draft = Draft(idle, FEES)
    session = draft.session
    session.annotate("row-0", notes="Fee", relations={"references": ["row-3"]})
    draft.label("30 days", notes="Term")
    draft.summarise("Billing", "When to pay")
    draft.revise(half)
    draft.revise(f"From April.\n\n{FEES}")
    assert draft.listed() == {ORDER: "Fee", "30 days": "Term"}
    assert draft.session.chunk_with("$550")["annotation"]["relations"] == {"references": ["row-4"]}
    assert (draft.summaries["Billing"], draft.warnings) == ("When to pay", [])


def test_the_same_row_in_another_table_does_not_take_its_note(idle):
    table = "| Service | Fee |\n| --- | --- |\n| Port | $5 |"
    draft = Draft(idle, f"From March.\n\n# Members\n\n{table}\n\n# Guests\n\n{table}")
    draft.session.annotate("row-2", notes="Guests")
    draft.revise(f"From April.\n\n# Members\n\n{table}")
    assert (draft.listed(), draft.listed(not_carried=True)) == ({}, {"| Port | $5 |": "Guests"})


def test_a_version_is_kept_only_for_what_was_written_on_it(idle):
    draft = Draft(idle, FEES)
    first = draft.id
    draft.note("$300", "Mine")
    draft.summarise("Ports", "Mine")
    for number in range(3):
        draft.revise(f"{DEARER}\nEdition {number}.")
        assert draft.listed(not_carried=True) == {COPY: "Mine"} and draft.session
    assert [each["document_id"] for each in idle.every("documents", "knowledge-show", status="superseded")] == [first]


def test_a_restored_version_takes_the_terms_that_were_added_since(idle):
    draft = Draft(idle, FEES)
    draft.note("$550", "Mine")
    draft.revise(DEARER)
    taxonomy = {"categories": {"law": {"label": "Law"}}}
    Session(idle, document_id=draft.id, unit="row", taxonomy=taxonomy).annotate("row-3", categories=["law"])
    draft.revise(FEES)
    assert list(draft.listed(category="law")) == ["Ohio law governs."]
    assert "law" in draft.session.started["taxonomy"]["categories"]


def test_a_summary_whose_heading_changed_is_listed_until_it_is_written_anew_or_dismissed(idle):
    draft = Draft(idle, FEES)
    draft.summarise("Ports", "What ports cost")
    draft.summarise("Billing", "When to pay")
    draft.revise(FEES.replace("# Ports", "# Connections").replace("# Billing", "# Payment"))
    lost = {each["previous"]: each for each in draft.index["not_carried"]}
    assert {words: each["long_description"] for words, each in lost.items()} == {
        "# Ports": "What ports cost",
        "# Billing": "When to pay",
    }
    draft.summarise("Connections", "What they cost")
    assert [each["title"] for each in draft.index["not_carried"]] == ["Billing"]
    idle.call(
        "update_index_entry", document_id=draft.id, section_id=lost["# Billing"]["section_id"], long_description=""
    )
    idle.drain()
    assert ("not_carried" not in draft.index, draft.warnings) == (True, [])


def test_a_finding_keeps_its_evidence_or_is_stale_with_its_previous_words(idle):
    draft, space = Draft(idle, FEES), idle.workspace
    text = idle.read(draft.id)
    evidence = {"law": ["Ohio"], "due": ["Ohio", "30 days"], "term": ["Invoices"], "cap": []}

    def finding(field, _):
        ranges = [Range(start=text.index(words), end=text.index(words) + len(words)) for words in evidence[field]]
        quotations = [[words, None] for words in evidence[field]]
        value = "found" if ranges else None
        return Note(origin="finding", name=field, ranges=ranges, fields={"value": value, "quotations": quotations})

    space.writes.change(space.catalog.require_published(draft.id), "finding", list(evidence), finding, "agent")
    draft.revise(f"From April.\n\n{FEES.replace('30', '60')}")
    notes = space.notes.get_many(Shelf.of(space.catalog.require_published(draft.id), "finding"), evidence)
    assert {field for field, note in notes.items() if note.is_stale} == {"due", "term", "cap"}
    assert [each.previous and each.previous.text for each in notes["due"].ranges] == [None, "30 days"]
    assert draft.listed() == {"Ohio": ""}


def test_the_pages_of_a_list_add_up_or_fail(idle):
    text = "\n\n".join(f"Clause {number}: {'long ' * 200}" for number in range(60))
    draft = Draft(idle, text)
    draft.session.call("annotate_chunks", annotations=[{"chunk_id": f"row-{n}", "notes": "x"} for n in range(59)])
    cursor = idle.call("list_annotations")["next_cursor"]
    draft.session.annotate("row-58", notes="Only edited")
    assert idle.call("list_annotations", cursor=cursor)["total"] == 59

    draft.session.annotate("row-0", clear=True)
    draft.session.annotate("row-59", notes="In its stead")
    assert idle.refusal("list_annotations", cursor=cursor).code == "conflict"
    cursor = idle.call("list_annotations")["next_cursor"]
    draft.revise(f"{text}\n\nThe end.")
    assert idle.refusal("list_annotations", cursor=cursor).code == "conflict"


LAW = "Fees are due monthly.\n\nOhio law governs."
CLAUSES = {"categories": {"clause": {"label": "Clause"}}}


def test_a_taxonomy_that_no_note_uses_is_carried(idle):
    draft = Draft(idle, LAW)
    Session(idle, document_id=draft.id, unit="row", taxonomy=CLAUSES)
    draft.revise(f"From April.\n\n{LAW}")
    assert list(draft.session.started["taxonomy"]["categories"]) == ["clause"]


def test_the_taxonomy_that_was_given_last_stands_after_an_undo(idle):
    draft = Draft(idle, LAW)
    draft.note("Fees", "Checked")
    draft.revise(f"From April.\n\n{LAW}")
    Session(idle, document_id=draft.id, unit="row", taxonomy=CLAUSES)
    draft.revise(LAW)
    assert list(draft.session.started["taxonomy"]["categories"]) == ["clause"]


def test_a_note_answers_one_that_was_written_by_a_clock_that_runs_ahead(idle, monkeypatch):
    draft = Draft(idle, LAW)
    with monkeypatch.context() as patch:
        patch.setattr("postil.notes.writing.new_stamp", lambda: 2 * new_stamp())
        draft.note("Ohio", "Earlier")
    draft.revise(LAW.replace("Ohio", "Utah"))
    draft.note("Utah", "Later")
    assert draft.listed(not_carried=True) == {}
    draft.revise(LAW)
    assert draft.listed(not_carried=True) == {"Utah law governs.": "Later"}


@pytest.mark.parametrize("order", [1, -1])
def test_where_two_documents_become_one_the_earlier_note_on_a_passage_is_listed(idle, order):
    revised = f"From April.\n\n{LAW}"
    draft, other = Draft(idle, LAW), Draft(idle, revised)
    for each, note in zip([draft, other][::order], ["Earlier", "Later"], strict=True):
        each.note("Ohio", note)
    draft.revise(revised)
    draft.revise(f"{revised}\n\nThe end.")
    assert [list(draft.listed(not_carried=each).values()) for each in (False, True)] == [["Later"], ["Earlier"]]
    draft.note("Ohio", "Both")
    assert draft.listed(not_carried=True) == {}
