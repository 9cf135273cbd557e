"""Open stores, keys, sign-in, and other sites' pages."""

import pytest

from postil.errors import InvalidArgument, NotFound
from postil.server.auth.sign_ins import SignIns
from postil.storage.records import SYSTEM
from tests.support.http import bearer, connect_with, site


@pytest.fixture
def local(tmp_path):
    with site(tmp_path, workers=False) as client:
        yield client


@pytest.fixture(scope="module")
def still_open(tmp_path_factory):
    with site(tmp_path_factory.mktemp("open"), workers=False) as client:
        yield client


@pytest.fixture(scope="module")
def _hosted(tmp_path_factory):
    with site(tmp_path_factory.mktemp("hosted"), hosted=True, workers=False) as client:
        yield client


@pytest.fixture
def hosted(_hosted):
    _hosted.cookies.clear()
    return _hosted


def test_the_first_key_closes_a_running_store_for_good(local):
    assert local.get("/api/session").json() == {
        "authentication_required": False,
        "workspace": "default",
        "role": "admin",
        "name": "local",
    }
    assert local.tool("knowledge-show").status_code == 200

    key, secret = local.keys.create("agent")
    assert local.tool("knowledge-show").status_code == 401
    with connect_with(f"{local.address}/mcp", secret) as client:
        assert client.call("knowledge-show")["total"] == 0

    local.keys.revoke(key.id)
    assert local.tool("knowledge-show", secret).status_code == 401
    assert local.tool("knowledge-show").status_code == 401


def test_a_hosted_server_is_closed_before_its_first_key_and_never_reads_files(tmp_path):
    (tmp_path / "note.txt").write_text("private")
    with site(tmp_path, hosted=True, workers=False) as server:
        refusal = server.tool("knowledge-show")
        metadata = f"{server.address}/.well-known/oauth-protected-resource/mcp"
        assert refusal.status_code == 401
        assert refusal.headers["www-authenticate"] == f'Bearer realm="postil", resource_metadata="{metadata}"'
        assert server.get("/health").status_code == 200
        assert server.tool("knowledge-add", server.key(), file_path=str(tmp_path / "note.txt")).status_code == 403


def test_the_store_holds_neither_a_key_nor_a_cookie(local, tmp_path):
    secret = local.key()
    (cookie,) = local.post("/api/session", json={"key": secret}).cookies.values()
    stored = b"".join(path.read_bytes() for path in (tmp_path / "store").rglob("*") if path.is_file())
    assert b"write key" in stored
    assert secret[-64:].encode() not in stored
    assert cookie[-64:].encode() not in stored


@pytest.mark.parametrize(
    "arguments", [("",), (" ",), ("a\nb",), ("x" * 101,), ("ok", "_system"), ("ok", "a\n"), ("ok", "default", "root")]
)
def test_a_key_that_is_refused_leaves_the_store_open(still_open, arguments):
    with pytest.raises(InvalidArgument):
        still_open.keys.create(*arguments)
    assert not still_open.keys.are_required()


def test_revoking_twice_keeps_the_first_date_and_an_unknown_id_is_not_echoed(hosted):
    key, secret = hosted.keys.create("agent")
    assert hosted.keys.revoke(key.id).revoked_at == hosted.keys.revoke(key.id).revoked_at is not None
    for wrong in (secret, "0" * 12):
        with pytest.raises(NotFound) as refusal:
            hosted.keys.revoke(wrong)
        assert wrong not in refusal.value.message


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "postil.example"},
        {"Host": "postil.example", "Origin": "http://postil.example"},
        {"Host": "[oops"},
        {"X-Forwarded-For": "192.0.2.7"},
    ],
)
def test_an_open_store_answers_only_this_machine_under_a_loopback_name(still_open, headers):
    assert still_open.post("/api/tools/knowledge-show", headers=headers).status_code == 403


OTHER_SITES = [
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "http://127.0.0.1"},
    {"Origin": "https://postil.example"},
    {"Origin": "null"},
    {"Origin": "http://127.0.0.1:port"},
    {"Sec-Fetch-Site": "same-site"},
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
]


@pytest.mark.parametrize("headers", OTHER_SITES)
def test_other_sites_and_ports_cannot_write(still_open, hosted, headers):
    secret = hosted.key("admin")
    hosted.post("/api/session", json={"key": secret})
    for server in (still_open, hosted):
        for path in ("/mcp", "/api/tools/knowledge-clear", "/api/session"):
            assert server.post(path, json={"confirm": True}, headers=headers).status_code == 403
        assert server.delete("/api/session", headers=headers).status_code == 403
        own = {"Origin": server.address, "Sec-Fetch-Site": "same-origin"}
        assert server.post("/api/tools/knowledge-clear", json={"confirm": True}, headers=own).status_code == 200


def test_another_site_may_link_here_but_not_embed(still_open):
    def status(destination):
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
        return still_open.get("/api/openapi.json", headers=headers).status_code

    assert (status("document"), status("image"), status("iframe")) == (200, 403, 403)


def test_behind_a_proxy_the_public_address_is_the_only_other_origin(tmp_path):
    with site(tmp_path, workers=False, public_url="https://docs.example") as server:
        secret = server.key()
        reply = server.post("/api/session", json={"key": secret}, headers={"Origin": "https://docs.example"})
        assert "; Secure" in reply.headers["set-cookie"]
        rebound = {"Host": "other.example", "Origin": "http://other.example"}
        assert server.post("/api/tools/knowledge-show", headers=bearer(secret) | rebound).status_code == 403


def test_a_sign_in_has_its_keys_rights_and_dies_with_it(hosted):
    key, secret = hosted.keys.create("Reader", "acme", "read")
    assert hosted.get("/api/session").json()["workspace"] is None
    assert hosted.post("/api/session", json={"key": secret + "0"}).status_code == 401

    cookie = hosted.post("/api/session", json={"key": secret}).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert secret[-64:] not in cookie
    standing = hosted.get("/api/session")
    assert standing.json() == {"authentication_required": True, "workspace": "acme", "role": "read", "name": "Reader"}
    assert standing.headers["cache-control"] == "no-store"
    assert hosted.tool("knowledge-show").status_code == 200
    assert hosted.tool("knowledge-add", text="note").status_code == 403

    hosted.keys.revoke(key.id)
    assert hosted.tool("knowledge-show").status_code == 401
    assert hosted.get("/api/session").json()["role"] is None


def test_signing_out_also_ends_a_copy_of_the_cookie(hosted):
    copy = hosted.post("/api/session", json={"key": hosted.key()}).headers["set-cookie"].partition(";")[0]
    assert hosted.delete("/api/session").status_code == 204
    assert not hosted.cookies
    assert hosted.post("/api/tools/knowledge-show", headers={"Cookie": copy}).status_code == 401


def test_a_lapsed_sign_in_is_refused_cannot_be_extended_and_is_cleared_away(local):
    records = local.local.store.backends.records
    sign_ins, (key, _) = SignIns(records, local.keys), local.keys.create("agent")
    lapsed = sign_ins.start(key, seconds=-1)
    assert sign_ins.verify(lapsed) is None
    assert sign_ins.verify("9" + lapsed[1:]) is None
    assert sign_ins.verify(sign_ins.start(key)) == key
    assert len(records.page(f"{SYSTEM}/sign-ins")) == 1
