"""Release 4afa291 writes a store, and today's code gives all of it back and finishes its work."""

from contextlib import nullcontext

import pytest

from postil.application.client.local import LocalLibrary
from postil.application.upkeep import repairs as upkeep
from postil.server.auth.keys import Keys
from postil.server.auth.sign_ins import SignIns
from tests.support.samples import BEES, KILN, TIDES, pdf
from tests.upgrade.comparing import as_far_as

pytestmark = pytest.mark.upgrade

FEES = """# Ports

| Service | Fee |
|---|---|
| Order entry port | $550 |
| Drop copy port | $400 |

# Notes

Waived for new members.
"""
FILES = {
    "fees.md": FEES.encode(),
    "locked.pdf": pdf(KILN, password="secret"),
    "tides.pdf": pdf(TIDES),
    "bees.pdf": pdf(BEES),
    "removed.md": b"Zeppelins moor at the mast.",
    "followed/notes.md": b"Prune apple trees in winter.",
    "glaze.md": b"---\ntitle: Glazes\n---\nGlaze recipes need silica.",
    "book.md": "\n".join(f"# Loom {n}\n\nLoom {n} weaves linen for {n} hours." for n in range(70)).encode(),
    "kiln.md": KILN.encode(),
}


@pytest.fixture
def upgraded(written_by):
    return written_by("4afa291", FILES)


def test_everything_is_given_back_and_queued_work_is_finished(upgraded, tmp_path):
    client, written = upgraded
    ids = written["ids"]

    def found(query, **filters):
        return [hit["document_id"] for hit in client.search(query, **filters)]

    records = client.store.backends.records
    keys = Keys(records)
    assert keys.are_required()
    assert (keys.verify(written["key"]).role, keys.verify(written["revoked"])) == ("admin", None)
    assert SignIns(records, keys).verify(written["cookie"]).name == "owner"
    for tool, arguments, answer in written["answers"]:
        assert as_far_as(answer, client.call(tool, **arguments)) == answer, (tool, arguments)
    assert {answer.get("origin") for _, _, answer in written["answers"]} >= {"extracted", "written", "imported"}
    if client.store.backends.stack:
        # Only the index function writes a stack's index. Elsewhere the search itself rebuilds it.
        assert "being rebuilt" in client.refusal("knowledge-search", query="ebb").message
        while client.workspace.catalog.state.get().generation.is_refilling:
            assert client.workspace.writer.refill_a_batch()
    assert (found("ebb", collection="default"), found("queen bee")) == (
        [ids["read again"]],
        [ids["read again, chunked"]],
    )
    assert client.call("knowledge-status")["pending_count"] == 5

    client.drain()
    assert {name: client.show(ids[name])["status"] for name in ids if name != "removed"} == {
        name: name if name in ("superseded", "failed") else "ready" for name in ids if name != "removed"
    }
    assert client.refusal("knowledge-show", document_id=ids["removed"]).code == "not_found"
    status = client.call("knowledge-status")
    assert (status["document_count"], status["pending_count"], status["failed_count"]) == (8, 0, 1)
    assert found("stoneware")[0] == ids["queued"]
    assert found("silica")[0] == ids["awaiting the writer"]
    assert ids["removed"] not in found("zeppelins", min_relevance=0)
    assert len({hit["chunk_id"] for hit in client.search("loom weaves linen", top_k=50)}) == 50
    for name in ("read again", "read again, chunked"):
        assert client.show(ids[name])["processing_method"] == "ocr"
    (hit,) = client.search("harbour ebb", collection="default")
    assert hit["annotations"][0]["notes"] == "Checked"
    hit = client.search("order entry port", tag="ports", collection="fees", metadata={"year": 2026})[0]
    assert (hit["document_id"], hit["section"]) == (ids["successor"], ["Connectivity"])
    assert "Waived" in hit["related"][0]["text"]

    notes = tmp_path / "files/followed/notes.md"
    assert client.call("knowledge-add", file_path=str(notes))["document_id"] == ids["followed"]
    notes.write_text("Prune pear trees in winter.")
    edited = client.call("knowledge-add", file_path=str(notes), wait_seconds=0)
    client.drain()
    assert (edited["replaces"], found("prune trees")) == (ids["followed"], [edited["document_id"]])

    check_rereading(client, ids)


def check_rereading(client, ids):
    """The release took front matter for a heading. That text stays until it is read again."""
    glaze, fees = ids["awaiting the writer"], ids["successor"]
    sections = client.call("get_document_index", document_id=fees)["entries"]
    assert "## title: Glazes" in client.read(glaze)

    client.store.workers = nullcontext
    library = LocalLibrary.of_owner(client.store)
    report = upkeep.reread(library, [], "*", lambda *_: client.drain())
    assert report.errors == []
    assert {glaze, fees} <= {each.document_id for each in report.documents}
    assert client.read(glaze).startswith("```yaml\ntitle: Glazes\n```")
    assert client.call("get_document_index", document_id=fees)["entries"] == sections
    assert client.show(ids["read again"])["processing_method"] == "ocr"
    assert client.search("order entry port", tag="ports", collection="fees")[0]["document_id"] == fees
    assert upkeep.reread(library, [], "*", lambda *_: client.drain()).documents == []
