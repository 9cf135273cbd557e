"""Duplicates, sources and replacement."""

import base64

import httpx2
import pytest

from tests.support.samples import BEES, KILN, TIDES, pdf

COOLER = KILN.replace("1260", "1180")


def texts(client, query="stoneware"):
    return [hit["text"] for hit in client.search(query)]


def test_the_same_bytes_are_one_document_in_each_collection(postil):
    first = postil.add(KILN, filename="a.md", metadata={"room": 1})
    again = postil.add(KILN, filename="b.md", metadata={"checked": True})
    assert (first["duplicate"], again["duplicate"], again["document_id"]) == (False, True, first["document_id"])
    assert again["metadata"] == {"room": 1, "checked": True}
    assert not postil.add(KILN, collection="other")["duplicate"]
    assert postil.call("knowledge-status")["collections"] == [
        {"name": "default", "document_count": 1},
        {"name": "other", "document_count": 1},
    ]


def test_an_old_version_is_found_until_the_new_one_is_ready(idle, tmp_path):
    path = tmp_path / "kiln.md"
    path.write_text(KILN)
    old = idle.call("knowledge-add", file_path=str(path), wait_seconds=0, metadata={"room": 1})
    idle.drain()
    path.write_text(COOLER)
    new = idle.call("knowledge-add", file_path=str(path), wait_seconds=0)
    assert (new["status"], new["replaces"]) == ("queued", old["document_id"])
    while idle.step("extract", "embed"):
        assert texts(idle) == [KILN.strip()]
    idle.drain()
    assert texts(idle) == [COOLER.strip()]
    assert idle.refusal("knowledge-show", document_id=old["document_id"]).code == "not_found"
    assert [each["metadata"] for each in idle.call("knowledge-show", source=str(path))["documents"]] == [{"room": 1}]


def test_a_version_that_cannot_be_read_leaves_the_old_one(postil, tmp_path):
    path = tmp_path / "kiln.pdf"
    path.write_bytes(pdf(KILN))
    old = postil.add(file_path=str(path))
    path.write_bytes(pdf(COOLER, password="secret"))
    assert postil.refusal("knowledge-add", file_path=str(path), wait_seconds=20).code == "encrypted"
    postil.drain()
    assert [hit["document_id"] for hit in postil.search("stoneware")] == [old["document_id"]]

    path.write_bytes(pdf(COOLER))
    new = postil.add(file_path=str(path))
    assert [hit["document_id"] for hit in postil.search("stoneware")] == [new["document_id"]]


def test_of_versions_that_overtake_each_other_the_last_added_wins(idle, tmp_path):
    path = tmp_path / "note.md"
    for text in (KILN, BEES, TIDES, BEES):
        path.write_text(text)
        idle.call("knowledge-add", file_path=str(path), wait_seconds=0)
    idle.drain()
    (document,) = idle.call("knowledge-show")["documents"]
    assert (document["status"], idle.read(document["document_id"]).strip()) == ("ready", BEES.strip())


def test_a_document_stays_while_another_source_names_it(postil, tmp_path):
    for name in ("a.md", "b.md"):
        (tmp_path / name).write_text(KILN)
        shared = postil.add(file_path=str(tmp_path / name))
    assert shared["sources"] == [str(tmp_path / "a.md"), str(tmp_path / "b.md")]
    (tmp_path / "a.md").write_text(BEES)
    postil.add(file_path=str(tmp_path / "a.md"))
    kept = postil.show(shared["document_id"])
    assert (kept["status"], kept["filename"], kept["sources"]) == ("ready", "b.md", [str(tmp_path / "b.md")])


def test_a_repeated_filename_is_kept_with_a_warning_and_replaces_retires(postil):
    first = postil.add(KILN, filename="kiln.md")
    second = postil.add(COOLER, filename="kiln.md")
    assert [("`replaces`" in warning, first["document_id"] in warning) for warning in second["warnings"]] == [
        (True, True)
    ]
    assert len(texts(postil)) == 2
    third = postil.add(KILN.replace("1260", "1300"), filename="kiln.md", replaces=first["document_id"])
    assert {hit["document_id"] for hit in postil.search("stoneware")} == {second["document_id"], third["document_id"]}
    assert postil.add(BEES, replaces=first["document_id"])["replaces"] == third["document_id"]


def test_an_upload_whose_id_was_given_out_ends_as_a_duplicate(idle):
    first = idle.call("knowledge-add", text=KILN, wait_seconds=0)
    ticket = idle.call("knowledge-upload", filename="again.md", size_bytes=len(KILN))
    assert "Send the file to the `url`" in idle.refusal("knowledge-add", upload_id=ticket["upload_id"]).message
    claims = idle.store.backends.links.verify(httpx2.URL(ticket["url"]).path.rpartition("/")[2], "PUT")
    idle.store.backends.blobs.put(claims["key"], KILN.encode())
    second = idle.call("knowledge-add", upload_id=ticket["upload_id"], wait_seconds=0)
    idle.drain()
    ended = idle.show(second["document_id"])
    assert (ended["status"], ended["duplicate_of"]) == ("duplicate", first["document_id"])
    assert idle.call("knowledge-show")["total"] == len(texts(idle)) == 1


def test_force_ocr_reads_the_same_document_again_once(postil):
    content = base64.b64encode(pdf(TIDES)).decode()
    first = postil.add(content_base64=content)
    forced = postil.add(content_base64=content, force_ocr=True)
    assert (forced["document_id"], forced["processing_method"]) == (first["document_id"], "ocr")
    assert len(postil.search("harbour ebb")) == 1
    assert postil.call("knowledge-add", content_base64=content, force_ocr=True, wait_seconds=0)["status"] == "ready"


@pytest.mark.parametrize("collection", [None, "pots"])
def test_what_is_cleared_is_gone_at_once_and_can_be_added_again(idle, collection):
    old = idle.call("knowledge-add", text=KILN, collection="pots", wait_seconds=0)
    idle.call("knowledge-add", text=BEES, collection="hives", wait_seconds=0)
    idle.drain()
    idle.call("knowledge-add", text=COOLER, collection="pots", wait_seconds=0)
    assert idle.call("knowledge-clear", collection=collection, confirm=True) == {"removed": 2 if collection else 3}
    assert texts(idle) == []
    assert len(texts(idle, "queen bee")) == (1 if collection else 0)

    new = idle.call("knowledge-add", text=KILN, collection="pots", wait_seconds=0)
    idle.drain()
    assert [hit["document_id"] for hit in idle.search("stoneware")] == [new["document_id"]] != [old["document_id"]]
