"""The specification's scenarios, through the official client against a real server process."""

import base64
import os
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from mcp import StdioServerParameters

from tests.support.client import connect
from tests.support.http import connect_with
from tests.support.running import COMMAND, serving
from tests.support.samples import BEES, KILN, TIDES, Scanned, pdf

ERAS = ["legacy", "2026-07-28"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module", params=["local", pytest.param("hosted", marks=pytest.mark.cloud)])
def server(request, folder):
    if request.param == "hosted":
        yield request.getfixturevalue("made_cloud")
        return
    with serving(folder) as served:
        yield served


@pytest.fixture(params=ERAS)
def client(request, server):
    with connect_with(server.url, server.key, mode=request.param) as client:
        client.call("knowledge-clear", confirm=True)
        yield client


def test_a_pdf_is_added_found_by_meaning_cited_and_read(server, client, folder):
    (folder / "manual.pdf").write_bytes(pdf(BEES, KILN, TIDES))
    source = None if server.key else str(folder / "manual.pdf")
    document = client.add(file_path=source) if source else client.add(upload_id=client.upload(folder / "manual.pdf"))
    assert (document["status"], document["page_count"], document["processing_method"]) == ("ready", 3, "text")

    hit = client.search("how hot should I bake pottery?")[0]
    assert (hit["filename"], hit["page"], hit["source"]) == ("manual.pdf", 2, source)
    assert "1260 degrees" in hit["text"]
    assert client.read(hit["document_id"], start=hit["start"], end=hit["end"]) == hit["text"]
    assert hit["text"] in client.read(hit["document_id"], page=2)
    assert "hive" not in client.read(hit["document_id"], page=2)


@pytest.mark.parametrize(("pages", "method"), [([Scanned(TIDES)], "ocr"), ([BEES, Scanned(TIDES)], "mixed")])
def test_ocr_is_decided_page_by_page(client, pages, method):
    document = client.add(content_base64=base64.b64encode(pdf(*pages)).decode(), filename="scan.pdf")
    assert document["processing_method"] == method
    hit = client.search("when do boats have to leave the port?")[0]
    assert hit["page"] == len(pages)
    assert "two hours before the ebb" in hit["text"]


def test_hits_are_ranked_limited_to_ten_and_absent_when_nothing_is_relevant(client):
    client.add(
        "\n".join(
            f"# Kiln {number}\n\nKiln {number} fires stoneware at {1200 + number} degrees." for number in range(14)
        )
    )
    client.add(BEES)
    hits = client.search("firing stoneware")
    assert len(hits) == 10
    assert all("stoneware" in hit["text"] and hit["section"][0].startswith("Kiln") for hit in hits)
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
    assert 0 < hits[-1]["score"] <= hits[0]["score"] <= 1

    nothing = client.call("knowledge-search", query="who won the chess world championship")
    assert nothing["results"] == []
    assert "No passage is relevant" in nothing["message"]


def test_documents_are_listed_counted_removed_and_cleared(client):
    empty = client.call("knowledge-status")
    assert (empty["document_count"], empty["collections"]) == (0, [])
    assert "empty" in empty["message"]

    kiln, bees = client.add(KILN, filename="kiln.md"), client.add(BEES, filename="bees.md")
    listed = client.call("knowledge-show")
    assert [(each["filename"], each["size_bytes"]) for each in listed["documents"]] == [
        ("bees.md", len(BEES)),
        ("kiln.md", len(KILN)),
    ]
    status = client.call("knowledge-status")
    assert (status["document_count"], status["chunk_count"], status["total_size_bytes"]) == (2, 2, len(BEES + KILN))
    assert status["storage_bytes"] > status["total_size_bytes"]

    assert client.call("knowledge-remove", document_id=kiln["document_id"], confirm=True) == {"removed": 1}
    assert client.search("stoneware kiln") == []
    assert client.refusal("knowledge-clear").code == "confirmation_required"
    assert client.search("queen bee")[0]["document_id"] == bees["document_id"]
    assert client.call("knowledge-clear", confirm=True) == {"removed": 1}
    assert client.call("knowledge-show") == {"documents": [], "total": 0, "next_cursor": None}
    assert client.search("queen bee") == []


def test_ten_clients_add_and_search_at_once(server, client):
    def work(number):
        with connect_with(server.url, server.key, mode=ERAS[number % 2]) as own:
            shared = own.add(KILN, filename="kiln.md")
            mine = own.add(f"Locker {number} holds the part QX{number}77B.")
            assert own.search(f"QX{number}77B")[0]["document_id"] == mine["document_id"]
            return shared["document_id"]

    with ThreadPoolExecutor(10) as pool:
        assert len(set(pool.map(work, range(10)))) == 1
    assert client.call("knowledge-status")["document_count"] == 11


@pytest.mark.parametrize("era", ERAS)
def test_stdio_serves_the_same_tools_and_working_links(tmp_path, era):
    words = [*COMMAND[1:], "serve", "--stdio", "--store", str(tmp_path / "store")]
    with connect(
        StdioServerParameters(command=COMMAND[0], args=words, env=dict(os.environ), cwd=tmp_path), mode=era
    ) as client:
        ticket = client.call("knowledge-upload", filename="kiln.md", size_bytes=len(KILN))
        assert httpx2.put(ticket["url"], content=KILN, timeout=60).is_success
        client.add(upload_id=ticket["upload_id"])
        assert client.search("stoneware")[0]["filename"] == "kiln.md"
