"""Release ad45395 writes a store with notes, imports, kept versions, a fork and a grant. Today's code has it all."""

import pytest

from postil.server.auth.clients import Clients
from postil.server.auth.grants import Grants
from postil.server.auth.keys import Keys
from tests.upgrade.comparing import as_far_as
from tests.upgrade.test_4afa291 import FEES

pytestmark = pytest.mark.upgrade

FILES = {
    "fees.md": FEES.encode(),
    "kiln.md": b"Fire stoneware to 1260 degrees.",
    "bees.md": b"The queen lays eggs in spring.",
    "tides.md": b"The harbour dries at low water.\n",
    "followed/away.md": b"Prune apple trees in winter.",
    "followed/removed.md": b"Zeppelins moor at the mast.",
}


def test_everything_is_given_back_and_goes_on_working(written_by, tmp_path):
    client, written = written_by("ad45395", FILES)
    ids = written["ids"]
    for tool, arguments, answer in written["answers"]:
        assert as_far_as(answer, client.call(tool, **arguments)) == answer, (tool, arguments)
    check_grant(client, written)

    # Neither needs the documents to be read again.
    assert client.call("knowledge-find", text="Drop copy port", collection="fees")["total"] == 1
    total = client.call("knowledge-table", document_id=ids["revised"], sql="SELECT sum(Fee) FROM t1")
    assert total["rows"] == [[975]]

    client.drain()
    hit = client.search("order entry port", tag="ports", collection="fees")[0]
    assert (hit["document_id"], hit["section"]) == (ids["revised"], ["Connectivity"])
    (left,) = client.every("annotations", "list_annotations", collection="fees", not_carried=True)
    assert (left["document_id"], left["text"]) == (ids["revised"], "| Drop copy port | $400 |")
    assert notes_on(client, ids["queued"]) == ["Checked"]
    assert notes_on(client, ids["first branch"]) == ["On the first branch"]
    assert notes_on(client, ids["second branch"]) == ["On the second branch"]
    assert "stoneware" in client.read(ids["kept"])

    (tmp_path / "files/away.md").rename(tmp_path / "files/followed/away.md")
    back = client.call("knowledge-add", file_path=str(tmp_path / "files/followed/away.md"), wait_seconds=0)
    assert back["document_id"] == ids["away"]


def notes_on(client, document_id):
    return [each["notes"] for each in client.every("annotations", "list_annotations", document_ids=[document_id])]


def check_grant(client, written):
    records = client.store.backends.records
    grants = Grants(records, Keys(records))
    assert Keys(records).verify(written["key"]).role == "admin"
    assert Clients(records, client.store.settings).known(written["client_id"]).name == "Probe"
    grant = grants.of_access_token(written["access"])
    assert grants.of_access_token(grants.refresh(grant, written["refresh"]).access).id == grant.id
