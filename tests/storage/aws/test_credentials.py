"""Credentials that are renewed while a command runs."""

from postil.ingest.reindex import Reindex
from postil.models import DEFAULT_MODEL
from tests.support.aws import loopback, new_backends
from tests.support.running import in_process
from tests.support.samples import KILN


def test_a_reindex_goes_on_with_renewed_credentials(tmp_path, monkeypatch):
    signers = set()

    def note(operation, request, _response):
        if "/index/" in request.path:
            signers.add(request.headers["Authorization"].partition("Credential=")[2].partition("/")[0])

    def renew(_done, _total):
        monkeypatch.setattr(loopback().account.session.get_credentials(), "access_key", "renewed")
        monkeypatch.setattr(loopback(), "observers", [note])

    with in_process(tmp_path, workers=False, backends=new_backends()) as postil:
        postil.call("knowledge-add", text=KILN, wait_seconds=0)
        postil.drain()
        space = postil.workspace
        assert Reindex(space.catalog, space.tasks, space.writer, DEFAULT_MODEL, 1).run(renew) == 1
    assert signers == {"renewed"}
