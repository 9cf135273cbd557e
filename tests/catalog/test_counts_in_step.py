"""A record is written before it is counted, and a caller who was told of it must not see the gap."""

import pytest

from postil.catalog.summaries import Summaries
from tests.support.samples import KILN


@pytest.mark.parametrize("told_by", ["knowledge-add", "knowledge-show", "a listing"])
def test_a_document_that_a_caller_was_told_is_ready_is_counted_as_ready(idle, monkeypatch, told_by):
    added = idle.call("knowledge-add", text=KILN, wait_seconds=0)
    with monkeypatch.context() as lagging:
        lagging.setattr(Summaries, "follow", lambda *_: None)
        idle.drain()
    if told_by == "knowledge-add":
        told = idle.call("knowledge-add", text=KILN)
    elif told_by == "a listing":
        (told,) = idle.call("knowledge-show")["documents"]
    else:
        told = idle.show(added["document_id"])
    assert (told["status"], idle.call("knowledge-status")["document_count"]) == ("ready", 1)
