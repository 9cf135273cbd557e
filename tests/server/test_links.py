"""A signed link ends with the key that asked for it."""

import pytest

from postil.storage.links import HOSTED_REPLY_BYTES, HostedLinks, Requester, ServerLinks
from tests.support.client import eventually
from tests.support.http import bearer, site


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with site(tmp_path_factory.mktemp("links")) as running:
        yield running


def test_every_kind_of_link_ends_with_its_key_and_no_other(server):
    (key, secret), other = server.keys.create("guest"), server.key()
    document_id = server.tool("knowledge-add", secret, text="The price is 99.").json()["document_id"]
    eventually(lambda: server.tool("knowledge-show", secret, status="ready").json()["total"])
    session_id = server.tool("start_session", secret, document_id=document_id).json()["session_id"]

    def links_of(token):
        return [
            ("GET", server.tool("list_annotations", token).json()["download_url"]),
            ("GET", server.tool("export_annotations", token, session_id=session_id).json()["download_url"]),
            ("GET", server.get(f"/api/documents/{document_id}/original", headers=bearer(token)).headers["location"]),
            ("PUT", server.tool("knowledge-upload", token, filename="a.md", size_bytes=4).json()["url"]),
        ]

    def statuses(links):
        return [server.request(how, url, content=b"four" if how == "PUT" else None).status_code for how, url in links]

    ended, kept = links_of(secret), links_of(other)
    assert statuses(ended) == [200, 200, 200, 204]
    server.keys.revoke(key.id)
    assert (statuses(ended), statuses(kept)) == ([403] * 4, [200, 200, 200, 204])


def test_what_a_revoked_key_uploaded_cannot_be_added(server):
    key, secret = server.keys.create("guest")
    ticket = server.tool("knowledge-upload", secret, filename="a.md", size_bytes=4).json()
    server.put(ticket["url"], content=b"four")
    server.keys.revoke(key.id)
    assert (
        server.tool("knowledge-add", server.key(), upload_id=ticket["upload_id"]).json()["error"]["code"] == "expired"
    )


def test_bytes_that_a_buckets_link_takes_after_the_add_never_become_the_document(idle):
    ticket = idle.call("knowledge-upload", filename="a.md", size_bytes=4)
    blobs, key = idle.store.backends.blobs, f"default/uploads/{ticket['upload_id']}"
    blobs.put(key, b"good")
    added = idle.call("knowledge-add", upload_id=ticket["upload_id"], wait_seconds=0)
    blobs.put(key, b"evil")
    idle.drain()
    shown = idle.show(added["document_id"])
    assert (shown["status"], "written over" in str(shown["error"])) == ("failed", True)


def test_a_function_serves_what_fits_its_reply_and_leaves_the_rest_to_the_bucket(idle):
    class Bucket(ServerLinks):
        def url(self, *_, **__):
            return "bucket"

    backends = idle.store.backends
    links, urls = HostedLinks(backends.records, backends.blobs, Bucket(backends.records)), []
    for size in (HOSTED_REPLY_BYTES, HOSTED_REPLY_BYTES + 1):
        backends.blobs.put("default/lists/file", bytes(size))
        urls.append(links.download("default/lists/file", "file", Requester("server")).url[:6])
    assert urls == ["server", "bucket"]
