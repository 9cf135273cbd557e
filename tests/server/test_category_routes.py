"""Renaming and removing a category across the library."""

import pytest

from postil.application.viewing import categories
from tests.support.http import bearer, site
from tests.support.sessions import Session

TIMES = "See the timetable.\n\nAsk first.\n\nGood night."


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, site(tmp_path_factory.mktemp("categories")) as running:
        patch.setattr("postil.ingest.writer._GATHER_SECONDS", 0)
        yield running


def labelled(server, collection, name, label):
    """A session in which one row has this category and another, and one row has nothing else."""
    document_id = server.local.add(TIMES, collection=collection)["document_id"]
    own = {name: {"label": label, "subtypes": ["late"]}, "other": {"label": "Other"}}
    session = Session(server.local, document_id=document_id, unit="row", taxonomy={"categories": own})
    session.annotate("row-0", categories=[name, "other"], labels=[label, "Other"], subtypes={name: "late"}, notes="Me")
    session.annotate("row-2", categories=[name], labels=[label])
    return session


def test_a_category_is_renamed_in_every_document_however_many_requests_that_takes(server, monkeypatch):
    sessions = [labelled(server, f"renamed{number}", "tides", "Tdies") for number in range(2)]
    monkeypatch.setattr(categories, "_SECONDS", 0)
    renaming = {"category": "tides", "label": "Tides"}
    replies = [server.patch("/api/library/categories", json=renaming).json()["is_done"] for _ in range(4)]
    assert replies == [False, False, False, True]
    for session in sessions:
        assert session.chunk_with("Good night")["annotation"]["labels"] == ["Tides"]
        assert session.annotate("row-1", categories=["tides"], labels=["Tides"])
    assert server.get("/api/library/terms").json()["categories"]["tides"] == {"label": "Tides", "subtypes": ["late"]}


def test_a_removed_category_leaves_its_annotations_all_else_that_they_have(server):
    session = labelled(server, "removed", "fog", "Fog")
    assert server.delete("/api/library/categories", params={"category": "fog"}).json() == {"is_done": True}
    (kept,) = server.local.call("list_annotations", session_id=session.id)["annotations"]
    assert (kept["categories"], kept["labels"], kept["subtypes"], kept["notes"]) == (["other"], ["Other"], {}, "Me")
    assert "fog" not in server.get("/api/library/terms").json()["categories"]


@pytest.mark.parametrize(
    ("category", "label", "cause"),
    [("ice", "OTHER", "Another category is called"), ("ice", " ", "a name"), ("footnotes", "Ice", "POSTIL_TAXONOMY")],
)
def test_a_category_keeps_its_name_if_the_new_one_is_taken_or_blank_or_it_is_a_default(server, category, label, cause):
    labelled(server, "refused", "ice", "Ice floes")
    reply = server.patch("/api/library/categories", json={"category": category, "label": label})
    assert cause in reply.json()["error"]["message"]


def test_a_read_key_changes_no_category(tmp_path):
    with site(tmp_path, workers=False) as keyed:
        headers = bearer(keyed.key("read"))
        renamed = keyed.patch("/api/library/categories", json={"category": "a", "label": "B"}, headers=headers)
        removed = keyed.delete("/api/library/categories?category=a", headers=headers)
    assert (renamed.status_code, removed.status_code) == (403, 403)
