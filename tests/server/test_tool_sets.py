"""The tool sets, their schemas, and the arguments that clients really send."""

import json
import os

import pytest
from mcp import StdioServerParameters

from postil.application.operations import OPERATIONS
from tests.support.client import connect
from tests.support.http import connect_with, site
from tests.support.running import COMMAND
from tests.support.samples import KILN
from tests.support.sessions import Session

READING = {name for name, tool in OPERATIONS.items() if tool.role == "read"}
HEADER = "| Port | Fee |\n|---|---|"
LONG = f"# Fees\n\n{HEADER}\n" + "".join(f"| {n}{' ' * 400} | 5 |\n" for n in range(200)) + f"\n{KILN}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with site(tmp_path_factory.mktemp("sets"), hosted=True) as running:
        yield running


@pytest.fixture(scope="module")
def long_id(server):
    return server.local.add(LONG, filename="fees.md", metadata={"year": 2026})["document_id"]


def tools(client):
    return {tool.name: tool for tool in client.ask("list_tools").tools}


@pytest.mark.parametrize(
    ("path", "role", "wanted"),
    [
        ("/mcp", "admin", set(OPERATIONS)),
        ("/mcp", "write", set(OPERATIONS) - {"knowledge-clear"}),
        ("/mcp", "read", READING),
        ("/mcp/read", "admin", READING),
        ("/mcp/research", "admin", {"search", "fetch"}),
    ],
    ids=range(5),
)
def test_a_url_lists_its_tools_as_far_as_the_role_allows(server, path, role, wanted):
    assert server.post(path, json={}).status_code == 401
    with connect_with(server.address + path, server.key(role)) as client:
        assert set(tools(client)) == wanted
        if "knowledge-clear" not in wanted:
            assert client.refusal("knowledge-clear", confirm=True).code in ("forbidden", "not_found")


def test_stdio_takes_a_tool_set(tmp_path):
    words = [*COMMAND[1:], "serve", "--stdio", "--tools", "research", "--store", str(tmp_path / "store")]
    with connect(StdioServerParameters(command=COMMAND[0], args=words, env=dict(os.environ), cwd=tmp_path)) as client:
        assert set(tools(client)) == {"search", "fetch"}


def test_input_schemas_have_no_references_and_those_for_reading_are_short(server):
    listed = tools(server.local)
    assert "$ref" not in json.dumps([tool.input_schema for tool in listed.values()])
    assert sum(len(json.dumps(listed[name].input_schema)) + len(listed[name].description) for name in READING) < 12_000


def test_research_fetches_the_part_around_a_result_and_says_that_it_is_a_part(server, long_id):
    with connect_with(f"{server.address}/mcp/research", server.key("read")) as client:
        reply = client.ask("call_tool", "search", {"query": "stoneware"})
        (block,) = reply.content
        assert json.loads(block.text) == reply.structured_content
        first = reply.structured_content["results"][0]
        assert set(first) == {"id", "title", "url"} and first["title"].startswith("fees.md")
        fetched = client.call("fetch", id=first["id"])
        assert "1260" in fetched["text"] and "partial" in fetched["metadata"]

        parts = [client.call("fetch", id=long_id)]
        while following := parts[-1]["metadata"].get("next_id"):
            parts.append(client.call("fetch", id=following))
        assert len(parts) > 1 and "".join(part["text"] for part in parts) == server.local.read(long_id)
        assert client.refusal("fetch", id="../x").code == "not_found"
    with connect_with(f"{server.address}/mcp/research", server.key("admin", "other")) as stranger:
        assert stranger.call("search", query="stoneware") == {"results": []}
        assert stranger.refusal("fetch", id=first["id"]).code == "not_found"


def test_a_part_that_begins_inside_a_table_has_its_header(server, long_id):
    first, second, *_ = server.local.pages("knowledge-read", document_id=long_id)
    assert "table_header" not in first and second["table_header"] == HEADER
    assert "table_header" not in server.local.call("knowledge-read", document_id=long_id, start=LONG.index(KILN))


def test_json_in_a_string_is_parsed_and_an_empty_filter_is_left_out(server, long_id):
    client = server.local
    assert client.search("stoneware", document_ids=json.dumps([long_id]), metadata='{"year": 2026}')
    assert client.search("stoneware", metadata='{"year": 2025}') == []
    assert client.search("stoneware", document_ids="[]", collection="", path="", section_id="", metadata="", tag="")
    assert client.call("knowledge-show", document_id="", status="", source="")["total"]
    assert "document_ids" in client.refusal("knowledge-search", query="kiln", document_ids="[unclosed").message
    added = client.add('["text"]', collection="", replaces="")
    assert client.read(added["document_id"]) == '["text"]'


def test_an_empty_value_still_clears_a_field_and_never_the_library(server, long_id):
    client = server.local
    assert client.refusal("knowledge-clear", collection="", confirm=True).code == "invalid_argument"
    session = Session(client, document_id=long_id, unit="row")
    chunk = {"session_id": session.id, "chunk_id": "row-0"}
    assert client.call("annotate_chunk", **chunk, tags='["a"]', notes="[1]")["notes"] == "[1]"
    assert client.call("annotate_chunk", **chunk, tags=[], notes="")["status"] == "pending"
