"""Ranges and lists on metadata, in every tool that has a scope."""

import pytest

from postil.cli.metadata import metadata_filter
from tests.support.running import in_process
from tests.support.sessions import Session

LARGE = 2**63 + 1
LEASES = {
    "a.md": {"rent": 900, "signed": "2025-12-31", "draft": True, "account": LARGE},
    "b.md": {"rent": 1000.5, "signed": "2026-01-01", "draft": 1, "account": LARGE + 1},
    "c.md": {"rent": "950"},
}
TOOLS = {
    "knowledge-show": ("documents", {}),
    "knowledge-search": ("results", {"query": "rent"}),
    "knowledge-find": ("matches", {"text": "rent"}),
    "list_annotations": ("annotations", {}),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("metadata"), workers=False) as running:
        added = [
            running.call("knowledge-add", text=f"The rent of {name}.", filename=name, metadata=metadata, wait_seconds=0)
            for name, metadata in LEASES.items()
        ]
        running.drain()
        for document in added:
            session = Session(running, document_id=document["document_id"])
            (chunk,) = session.call("get_chunks")["chunks"]
            session.call("annotate_chunk", chunk_id=chunk["chunk_id"], notes="read")
        running.drain()
        yield running


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    ("metadata", "names"),
    [
        ({"rent": 900.0}, "a"),
        ({"rent": {"gt": 900}}, "b"),
        ({"rent": {"gte": 900, "lt": 1000}}, "a"),
        ({"rent": {"in": [900, "950"]}}, "ac"),
        ({"signed": {"gte": "2026-01-01"}}, "b"),
        ({"draft": True}, "a"),
        ({"account": LARGE}, "a"),
        ({"account": {"gt": LARGE}}, "b"),
    ],
)
def test_a_filter_takes_these_documents(client, tool, metadata, names):
    field, arguments = TOOLS[tool]
    found = client.call(tool, metadata=metadata, **arguments)[field]
    assert sorted(each["filename"][0] for each in found) == list(names)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_misspelt_key_is_named_with_the_keys_that_there_are(client, tool):
    message = client.call(tool, metadata={"singed": "2026-01-01"}, **TOOLS[tool][1])["message"]
    assert "key 'singed'. Their keys are 'signed', 'account', 'draft', 'rent'." in message


def test_a_value_of_the_wrong_kind_is_pointed_out(client):
    assert "holds text" in client.call("knowledge-show", metadata={"signed": {"gt": 2025}})["message"]


@pytest.mark.parametrize("condition", [{}, {"after": 1}, [1], None, {"in": 1}, {"gt": True}, {"in": [{}]}])
def test_a_malformed_condition_is_refused_with_its_key(client, condition):
    assert "for 'rent'" in client.refusal("knowledge-show", metadata={"rent": condition}).message


def test_a_large_integer_comes_back_as_it_was_given(client):
    assert client.call("knowledge-show", path="a.md")["documents"][0]["metadata"]["account"] == LARGE


def test_a_command_line_spells_ranges_lists_and_text():
    typed = ["rent>=900", "rent<1000.5", "unit=7", 'unit="8"', "unit=007"]
    assert metadata_filter(typed) == {"rent": {"gte": 900, "lt": 1000.5}, "unit": {"in": [7, "8", "007"]}}


def test_documents_are_listed_by_whether_they_have_warnings(idle):
    for text in (
        "Der Vertrag wird mit einer Frist von drei Monaten gekündigt, wenn die Miete nicht kommt. " * 9,
        "Hi.",
    ):
        idle.call("knowledge-add", text=text, wait_seconds=0)
    idle.drain()
    listed = [idle.call("knowledge-show", has_warnings=wanted)["documents"] for wanted in (True, False)]
    assert [[bool(each["warnings"]) for each in documents] for documents in listed] == [[True], [False]]
