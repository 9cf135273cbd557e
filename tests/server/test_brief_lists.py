"""The brief forms of knowledge-show and list_sessions."""

import pytest

from postil.application.operations.managing import Documents


@pytest.fixture
def document_id(idle):
    added = idle.call("knowledge-add", text="Moor bow first.", filename="harbour.md", wait_seconds=0)
    idle.drain()
    return added["document_id"]


def test_a_brief_document_has_only_its_names_and_status_and_loads_in_python(idle, document_id):
    shown = idle.call("knowledge-show", detail="brief")
    brief = {"document_id": document_id, "filename": "harbour.md", "collection": "default", "status": "ready"}
    assert shown["documents"] == [brief]
    assert Documents.model_validate(shown).model_dump(mode="json") == shown


def test_a_brief_document_still_tells_why_it_failed(idle):
    idle.call("knowledge-add", content_base64="JVBERi0xLjQgYnJva2Vu", filename="broken.pdf", wait_seconds=0)
    idle.drain()
    (shown,) = idle.call("knowledge-show", detail="brief")["documents"]
    assert (shown["status"], shown["error"]["code"]) == ("failed", "unreadable")


def test_a_brief_session_has_only_its_names_and_progress(idle, document_id):
    session_id = idle.call("start_session", document_id=document_id)["session_id"]
    brief = {"session_id": session_id, "filename": "harbour.md", "total_chunks": 1, "annotated_chunks": 0}
    assert idle.call("list_sessions", detail="brief")["sessions"] == [brief]


def test_by_default_nothing_is_left_out(idle, document_id):
    (shown,) = idle.call("knowledge-show")["documents"]
    assert (shown["error"], shown["warnings"], shown["sources"]) == (None, [], [])
