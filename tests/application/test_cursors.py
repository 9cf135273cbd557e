"""A cursor belongs to its question and to its data."""

import pytest


def add(client, *texts):
    return [client.call("knowledge-add", text=text, wait_seconds=0)["document_id"] for text in texts]


def test_a_cursor_is_refused_with_other_arguments(idle):
    add(idle, "one", "two")
    cursor = idle.call("knowledge-show", limit=1)["next_cursor"]
    assert "another question" in idle.refusal("knowledge-show", status="queued", cursor=cursor).message


def test_a_cursor_is_refused_by_another_tool(idle):
    add(idle, "one", "two")
    cursor = idle.call("knowledge-show", limit=1)["next_cursor"]
    assert idle.refusal("list_sessions", cursor=cursor).code == "invalid_argument"


def test_a_list_of_documents_adds_up_while_more_are_added_and_listed_ones_go(idle):
    oldest, middle, newest = add(idle, "one", "two", "three")
    first = idle.call("knowledge-show", limit=1)
    add(idle, "four")
    idle.call("knowledge-remove", document_id=newest, confirm=True)
    rest = idle.call("knowledge-show", limit=5, cursor=first["next_cursor"])
    assert ([each["document_id"] for each in rest["documents"]], rest["total"]) == ([middle, oldest], 3)


def test_a_list_of_documents_ends_in_a_conflict_once_one_that_was_counted_is_gone(idle):
    oldest, *_ = add(idle, "one", "two", "three")
    cursor = idle.call("knowledge-show", limit=1)["next_cursor"]
    idle.call("knowledge-remove", document_id=oldest, confirm=True)
    assert idle.refusal("knowledge-show", cursor=cursor).code == "conflict"


@pytest.mark.parametrize("cursor", ["x", "12345678.", "12345678.12345678.!!", "a.b.c.d", "." * 5000])
def test_a_cursor_that_was_made_up_is_an_invalid_argument(idle, cursor):
    assert idle.refusal("knowledge-show", cursor=cursor).code == "invalid_argument"
