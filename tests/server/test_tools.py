"""What every tool promises, and what the knowledge tools refuse."""

import base64
import io

import pytest
from PIL import Image

from postil.application.operations import OPERATIONS
from tests.support.running import in_process
from tests.support.samples import BEES, KILN, pdf

AWKWARD = ["o'neill", 'say "hi"', "x' OR '1'='1", "a AND NOT (b", "100% \\ `c` $(d) {e}", "../../up", "鍵 😀"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tools")


@pytest.fixture(scope="module")
def client(folder):
    with in_process(folder, max_file_bytes=200_000, max_inline_bytes=100_000, max_pages=3) as running:
        yield running


def test_each_tool_is_described_with_hints_and_an_output_schema(client):
    tools = {tool.name: tool for tool in client.ask("list_tools").tools}
    assert set(tools) == set(OPERATIONS)
    assert [name for name, tool in tools.items() if not tool.output_schema] == ["knowledge-view"]
    assert all(len(tool.description) > 60 for tool in tools.values())
    knowledge = {name.removeprefix("knowledge-"): tool.annotations for name, tool in tools.items() if "-" in name}
    assert {name for name in knowledge if knowledge[name].destructive_hint} == {"remove", "clear"}
    assert {name for name in knowledge if knowledge[name].read_only_hint} == {
        "search",
        "find",
        "table",
        "read",
        "view",
        "show",
        "status",
        "diff",
    }


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_unknown_argument_is_an_error(client, name):
    refusal = client.refusal(name, colection="x")
    assert (refusal.code, "`colection` is unknown" in refusal.message) == ("invalid_argument", True)
    assert refusal.valid_options == list(OPERATIONS[name].arguments.model_fields)


def inline(content):
    return {"content_base64": base64.b64encode(content).decode(), "filename": "file.pdf", "wait_seconds": 20}


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ({}, "invalid_argument", "exactly one"),
        ({"text": "a", "url": "b"}, "invalid_argument", "exactly one"),
        ({"text": ""}, "unreadable", "empty"),
        ({"content_base64": "no base64!"}, "invalid_argument", "base64"),
        ({"text": "a", "collection": "../up"}, "invalid_argument", "1 to 64"),
        ({"text": "a", "collection": "up\n"}, "invalid_argument", "1 to 64"),
        ({"text": "a", "metadata": {"deep": {"a": 1}}}, "invalid_argument", "metadata"),
        ({"text": "a", "metadata": {"long": "x" * 4000}}, "limit_exceeded", "4,000"),
        ({"text": "a", "wait_seconds": 21}, "invalid_argument", "wait_seconds"),
        ({"text": "a" * 100_001}, "limit_exceeded", "knowledge-upload"),
        ({"upload_id": "../x"}, "not_found", "knowledge-upload"),
        ({"file_path": "/elsewhere/a.md"}, "forbidden", "--allow"),
        ({"file_path": "a\0b"}, "invalid_argument", "path"),
        (inline(pdf(KILN)[:300]), "unreadable", "again"),
        (inline(pdf(KILN, password="secret")), "encrypted", "password"),
        (inline(pdf(*[KILN] * 4)), "limit_exceeded", "POSTIL_MAX_PAGES"),
        (inline(bytes(range(256)) * 8), "unsupported_format", "pdf"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_add_names_its_cause_and_leaves_the_library_as_it_was(client, arguments, code, words):
    before = client.call("knowledge-show")
    refusal = client.refusal("knowledge-add", **arguments)
    assert refusal.code == code and words.lower() in refusal.message.lower(), refusal.message
    assert client.call("knowledge-show") == before


def test_an_oversized_or_absent_file_is_refused(client, folder):
    (folder / "large.txt").write_text("x" * 200_001)
    assert "200,000" in client.refusal("knowledge-add", file_path=str(folder / "large.txt")).message
    assert "200,000" in client.refusal("knowledge-upload", filename="large.txt", size_bytes=200_001).message
    assert client.refusal("knowledge-add", file_path=str(folder / "absent.txt")).code == "not_found"
    assert "postil add" in client.refusal("knowledge-add", file_path=str(folder)).message


def test_quotes_and_operators_are_only_text(client):
    ids = [client.add(f"{KILN}\n{text}", filename=text, metadata={text: text})["document_id"] for text in AWKWARD]
    for text, document_id in zip(AWKWARD, ids, strict=True):
        (hit,) = client.search(f"stoneware {text}", metadata={text: text})
        assert (hit["document_id"], hit["filename"]) == (document_id, text)
        assert client.refusal("knowledge-search", query="kiln", document_ids=[text]).code == "not_found"
        assert client.call("knowledge-show", source=text)["total"] == 0


def test_metadata_filters_compare_by_type_and_need_every_pair(client):
    for value in (1, True, "1"):
        client.add(f"{BEES}\n{value!r}", filename=repr(value), collection="typed", metadata={"n": value, "m": "x"})

    def found(**metadata):
        return [hit["filename"] for hit in client.search("queen bee", collection="typed", metadata=metadata)]

    assert [found(n=1), found(n=1.0), found(n=True), found(n="1", m="x")] == [["1"], ["1"], ["True"], ["'1'"]]
    assert found(n=1, m="y") == []
    assert "no collection" in client.call("knowledge-search", query="bee", collection="typo")["message"]
    assert "typed" in client.refusal("knowledge-clear", collection="typo", confirm=True).valid_options


def test_long_results_come_in_pages_that_join_up(client):
    text = "\n\n".join(f"{number} " + "蜜蜂の巣箱を春に調べる。" * 15 for number in range(60))
    document = client.add(text, collection="long")
    parts = list(client.pages("knowledge-read", document_id=document["document_id"]))
    assert len(parts) > 1 and "".join(part["text"] for part in parts).strip() == text
    assert [part["start"] for part in parts[1:]] == [part["end"] for part in parts[:-1]]

    pages = list(client.pages("knowledge-search", query="蜜蜂", collection="long", top_k=50))
    assert len(pages) > 1 and len({hit["chunk_id"] for page in pages for hit in page["results"]}) == 50

    for number in range(3):
        client.add(f"Note {number}", collection="long")
    for filters in ({}, {"status": "ready"}):
        listed = client.every("documents", "knowledge-show", collection="long", limit=1, **filters)
        assert len({each["document_id"] for each in listed}) == len(listed) == 4
    assert "cursor" in client.refusal("knowledge-show", cursor="made up").message


def test_reading_and_viewing_say_which_places_exist(client):
    paged = client.add(**inline(pdf(KILN, "", BEES)))["document_id"]
    plain = client.add("Only a line.")["document_id"]
    assert client.read(paged, page=2) == ""
    assert client.read(plain, start=5, end=10_000).strip() == "a line."
    assert "from 1 to 3" in client.refusal("knowledge-read", document_id=paged, page=4).message
    assert "no pages" in client.refusal("knowledge-read", document_id=plain, page=1).message
    assert "past the end" in client.refusal("knowledge-read", document_id=plain, start=99).message
    assert "knowledge-read" in client.refusal("knowledge-view", document_id=plain).message
    assert client.refusal("knowledge-view", document_id=paged, picture_id="../original").code == "not_found"

    pages = [client.call("knowledge-view", document_id=paged, page=page).data for page in (1, 2)]
    darkest = [Image.open(io.BytesIO(base64.b64decode(data))).convert("L").getextrema()[0] for data in pages]
    assert darkest[0] < 60 and darkest[1] > 240
