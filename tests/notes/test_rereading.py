"""Notes and citations outlive a new reading of the same bytes."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from postil.formats import steps
from tests.ingest.test_versions import let_a_day_pass
from tests.support.http import site
from tests.support.notes import Draft
from tests.support.sessions import Session

TERMS = "Fees are due monthly.\n\nThe laws of Ohio govern this lease."


@pytest.fixture
def server(tmp_path):
    with site(tmp_path, workers=False) as running:
        yield running


def read_again(draft, monkeypatch):
    """The new reader finds more words, and emphasis."""

    def extract(*arguments, real=steps.extract):
        part = real(*arguments)
        part.blocks[0].text += " Late ones bear interest."
        part.blocks[1].text = part.blocks[1].text.replace("Ohio", "**Ohio**")
        return part

    with monkeypatch.context() as patch:
        patch.setattr(steps, "extract", extract)
        draft.client.call("knowledge-add", text=TERMS, filename="terms.md", force_ocr=True, wait_seconds=0)
        draft.client.drain()
    assert "**Ohio**" in draft.client.read(draft.id)


def test_a_note_whose_words_stand_is_carried_however_they_are_cut_and_marked(idle, monkeypatch):
    draft = Draft(idle, TERMS)
    draft.note("Fees", "Grown")
    draft.note("Ohio", "Marked")
    old = Session(idle, document_id=draft.id, unit="row")
    read_again(draft, monkeypatch)
    assert draft.listed() == {"Fees are due monthly.": "Grown", "The laws of **Ohio** govern this lease.": "Marked"}
    assert "read again" in old.refusal("annotate_chunk", chunk_id="row-0", notes="Late").message


def test_links_from_before_and_after_a_rereading_lead_to_their_words(server, monkeypatch):
    client = server.local
    draft = Draft(client, TERMS)

    def link():
        draft.label("this lease", notes="Cited")
        return client.call("list_annotations")["annotations"][0]["url"]

    def cited(url):
        query = dict(parse_qsl(urlsplit(url).query))
        place = server.get(f"/api/documents/{query.pop('document')}/current", params=query).json()
        return client.read(place["document_id"], start=place["start"], end=place["end"])

    before = link()
    read_again(draft, monkeypatch)
    after = link()
    (hit,) = client.search("laws of Ohio")
    assert [cited(each) for each in (before, after, hit["url"])] == ["this lease", "this lease", hit["text"]]

    first = draft.id
    draft.revise(f"From April.\n\n{client.read(first)}")
    assert [cited(each) for each in (before, after)] == ["this lease"] * 2


def test_a_link_from_before_a_rereading_outlives_the_texts_that_it_was_to(server, monkeypatch):
    client = server.local
    draft = Draft(client, TERMS)
    first, start = draft.id, TERMS.index("this lease")
    read_again(draft, monkeypatch)
    draft.revise(f"From April.\n\n{client.read(first)}")
    let_a_day_pass(client)
    place = server.get(f"/api/documents/{first}/current", params={"start": start, "end": start + 10}).json()
    assert client.read(draft.id, start=place["start"], end=place["end"]) == "this lease"
