"""Postil as its own authorization server."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import pytest
from fastapi import FastAPI, Response
from mcp.shared.auth import OAuthClientInformationFull
from typer.testing import CliRunner

from postil.cli.keys import commands
from postil.errors import LimitExceeded
from postil.server.auth.clients import Clients
from postil.server.auth.grants import Grants
from postil.server.auth.keys import digest
from postil.settings import Settings
from postil.storage.sqlite import SqliteRecords
from tests.support.connector import CALLBACK, VERIFIER, Connector
from tests.support.http import bearer, listening, site

DAY = 24 * 3600


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sign-in")


@pytest.fixture(scope="module")
def server(folder):
    """It may fetch from loopback, where the clients' metadata documents are."""
    settings = {"allow_private_urls": True, "max_registrations_per_hour": 10_000}
    with site(folder, hosted=True, workers=False, **settings) as running:
        yield running


@pytest.fixture
def client(server):
    return Connector(server)


@pytest.fixture
def key(server):
    return server.key("read", "acme")


@pytest.fixture(scope="module")
def publisher():
    """A client's site. It serves what a test puts in `replies`, and notes what it is asked for."""
    app = FastAPI()
    app.state.replies, app.state.asked = {}, []

    @app.get("/{name}")
    def serve(name: str):
        app.state.asked.append(name)
        return app.state.replies.get(name, Response(status_code=404))

    def publish(name, **fields):
        url = f"{app.state.address}/{name}"
        app.state.replies[name] = {"client_id": url, "client_name": "Described", "redirect_uris": [CALLBACK]} | fields
        return url

    with listening(app) as app.state.address:
        app.state.publish = publish
        yield app.state


def is_let_in(server, tokens, path="/api/tools/knowledge-show", **headers):
    return server.post(path, json={}, headers=bearer(tokens["access_token"]) | headers).status_code != 401


@pytest.mark.parametrize("path", ["/mcp", "/mcp/read", "/mcp/research"])
def test_a_401_leads_to_the_metadata_of_the_url_that_was_typed(server, path):
    place = server.post(path).headers["www-authenticate"].split('resource_metadata="')[1].rstrip('"')
    resource = server.get(place).json()
    assert (resource["resource"], resource["authorization_servers"]) == (server.address + path, [server.address])
    issuer = server.get("/.well-known/oauth-authorization-server").json()
    assert (issuer["issuer"], issuer["code_challenge_methods_supported"]) == (server.address, ["S256"])
    assert "none" in issuer["token_endpoint_auth_methods_supported"]


def test_a_server_offers_sign_in_from_its_first_key(tmp_path):
    with site(tmp_path, workers=False) as server:

        def statuses():
            places = ["/.well-known/oauth-authorization-server", "/.well-known/oauth-protected-resource"]
            return [server.get(place).status_code for place in places] + [Connector(server).registration.status_code]

        assert statuses() == [404, 404, 404]
        server.key()
        assert statuses() == [200, 200, 201]


def test_a_token_has_its_keys_rights_and_life_and_is_stored_as_a_hash(server, folder, client):
    key, secret = server.keys.create("analyst", "acme", "read")
    answer = client.answer(f" {secret}\n")
    assert (answer["state"], answer["iss"]) == ("a b&c", server.address)
    tokens = client.redeem(answer["code"])
    standing = server.get("/api/session", headers=bearer(tokens["access_token"])).json()
    assert (standing["workspace"], standing["role"], standing["name"]) == ("acme", "read", "analyst")

    stored = b"".join(path.read_bytes() for path in (folder / "store").glob("records.sqlite*"))
    assert b"Probe" in stored
    for each in (answer["code"][-64:], tokens["access_token"][-64:], *tokens["refresh_token"].split("_")[-2:]):
        assert each.encode() not in stored

    unused = client.code(secret)
    server.keys.revoke(key.id)
    assert not is_let_in(server, tokens)
    assert client.refresh(tokens)["error"] == client.redeem(unused)["error"] == "invalid_grant"
    assert client.page(secret).status_code == 403


def test_no_secret_stands_for_another_kind(server, client, key):
    code = client.code(key)
    tokens = client.redeem(code)
    for other in (code, tokens["refresh_token"], tokens["access_token"][:-64] + "0" * 64):
        assert not is_let_in(server, {"access_token": other})
    for other in (code, tokens["access_token"], key, tokens["refresh_token"][:-129] + "0" * 64 + "_" + "0" * 64):
        assert client.refresh({"refresh_token": other})["error"] == "invalid_grant"
    assert client.page(tokens["access_token"]).status_code == 403
    assert is_let_in(server, client.refresh(tokens))


def test_a_replayed_code_fails_and_ends_what_it_gave(server, client, key):
    tokens = client.redeem(code := client.code(key))
    assert is_let_in(server, tokens)
    assert client.redeem(code)["error"] == "invalid_grant"
    assert not is_let_in(server, tokens)


def test_one_of_many_who_redeem_a_code_at_once_gets_tokens(client, key):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(client.redeem, [client.code(key)] * 8))
    assert sum("access_token" in reply for reply in replies) == 1


def test_refresh_tokens_rotate_and_a_late_reuse_ends_only_its_grant(server, client, key, monkeypatch):
    first, other = client.sign_in(key, scope="offline_access"), client.sign_in(key)
    second = client.refresh(first, scope="offline_access")
    third = client.refresh(second)
    assert is_let_in(server, first) and is_let_in(server, third)
    monkeypatch.setattr(server.app.state.gate.grants, "_clock", lambda: time.time() + 61)
    assert client.refresh(first)["error"] == "invalid_grant"
    assert not is_let_in(server, third)
    assert client.refresh(third)["error"] == "invalid_grant"
    assert is_let_in(server, other)


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ({"code_verifier": None}, "invalid_request"),
        ({"code_verifier": "w" * 50}, "invalid_grant"),
        ({"redirect_uri": CALLBACK + "/other"}, "invalid_request"),
        ({"redirect_uri": None}, "invalid_request"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"client_id": "unknown"}, "invalid_client"),
    ],
)
def test_a_faulty_token_request_gets_nothing_and_spoils_nothing(client, key, fault, error):
    code = client.code(key)
    assert client.redeem(code, **fault)["error"] == error
    assert "access_token" in client.redeem(code)


def test_another_client_can_neither_redeem_nor_refresh_nor_revoke(server, client, key):
    other, code = Connector(server), client.code(key)
    assert other.redeem(code)["error"] == "invalid_grant"
    tokens = client.redeem(code)
    assert other.refresh(tokens)["error"] == "invalid_grant"
    other.post("/revoke", token=tokens["access_token"])
    assert is_let_in(server, tokens)


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_revoking_either_token_ends_both(server, client, key, kind):
    tokens = client.sign_in(key)
    assert client.post("/revoke", token=tokens[kind]).status_code == 200
    assert not is_let_in(server, tokens)
    assert client.refresh(tokens)["error"] == "invalid_grant"


def test_a_client_with_a_secret_must_give_it(server, key):
    client = Connector(server, token_endpoint_auth_method="client_secret_post")
    code = client.code(key)
    assert client.redeem(code, client_secret="wrong")["error"] == "invalid_client"
    assert is_let_in(server, client.redeem(code))


@pytest.mark.parametrize("place", ["header", "form"])
def test_a_registration_that_names_no_method_is_basic_and_its_secret_counts_in_either_place(server, key, place):
    registered = server.post("/register", json={"redirect_uris": [CALLBACK]}).json()
    assert registered["token_endpoint_auth_method"] == "client_secret_basic"
    client = Connector(server, registered["client_id"])
    form = {"grant_type": "authorization_code", "code": client.code(key), "code_verifier": VERIFIER}
    form |= {"redirect_uri": CALLBACK}

    def status(secret):
        if place == "header":
            return server.post("/token", data=form, auth=(registered["client_id"], secret)).status_code
        return client.post("/token", **form, client_secret=secret).status_code

    assert [status("wrong"), status(""), status(registered["client_secret"])] == [401, 401, 200]


def test_processes_that_share_a_refresh_token_all_stay_signed_in(server, client, key, monkeypatch):
    with ThreadPoolExecutor(8) as pool:
        own = list(pool.map(client.refresh, [client.sign_in(key)] * 8))
    assert all(is_let_in(server, tokens) for tokens in own)
    monkeypatch.setattr(server.app.state.gate.grants, "_clock", lambda: time.time() + DAY)
    assert all(is_let_in(server, client.refresh(tokens)) for tokens in own)


def test_reuse_within_the_grace_does_not_lengthen_it(server, client, key, monkeypatch):
    first, outcomes = client.sign_in(key), []
    for seconds in (0, 40, 80):
        monkeypatch.setattr(server.app.state.gate.grants, "_clock", lambda seconds=seconds: time.time() + seconds)
        outcomes.append("access_token" in client.refresh(first))
    assert outcomes == [True, True, False]


def test_a_grant_as_the_releases_stored_it_still_refreshes(server, client):
    key, secret = server.keys.create("earlier")
    tokens, records = client.sign_in(secret), server.local.store.backends.records
    (record,) = records.page("_system/grants", key.id)
    old = {name: value for name, value in record.value.items() if name not in ("format_version", "refresh_tokens")}
    records.put("_system/grants", record.key, old | {"refresh_hash": digest(tokens["refresh_token"])})
    assert is_let_in(server, tokens) and is_let_in(server, client.refresh(tokens))


def test_a_keys_holder_and_nobody_else_disconnects_one_of_its_clients(server, key):
    one, other = (Connector(server, client_name=name) for name in ("One", "Other"))
    ended, kept = one.sign_in(key), other.sign_in(key)
    listed = server.get("/api/clients", headers=bearer(key)).json()["clients"]
    assert [each["name"] for each in listed] == ["One", "Other"]
    place = f"/api/clients/{listed[0]['id']}"
    assert server.delete(place, headers=bearer(server.key("admin", "acme"))).status_code == 404
    assert server.delete(place, headers=bearer(kept["access_token"])).status_code == 403
    assert server.get("/api/clients", headers=bearer(kept["access_token"])).status_code == 403
    assert server.delete(place, headers=bearer(key)).status_code == 204
    assert (is_let_in(server, ended), is_let_in(server, kept)) == (False, True)
    assert one.refresh(ended)["error"] == "invalid_grant"


def test_the_command_disconnects_a_client_and_ends_its_links(server, folder, client, key):
    tokens = client.sign_in(key)
    link = server.tool("list_annotations", tokens["access_token"]).json()["download_url"]
    assert server.get(link).status_code == 200
    (listed,) = server.get("/api/clients", headers=bearer(key)).json()["clients"]
    CliRunner().invoke(commands, ["disconnect", listed["id"], "--store", str(folder / "store")], catch_exceptions=False)
    assert (is_let_in(server, tokens), server.get(link).status_code) == (False, 403)


def test_a_client_is_deleted_a_month_after_its_last_grant(tmp_path, monkeypatch):
    with site(tmp_path, hosted=True, workers=False) as server:
        key, clients = server.key(), server.app.state.gate.clients
        gone, kept = Connector(server), Connector(server)
        kept.sign_in(key)
        gone.post("/revoke", token=gone.sign_in(key)["access_token"])
        known = []
        for days in (2, 20, 33):
            monkeypatch.setattr(clients, "_clock", lambda days=days: time.time() + days * DAY)
            Connector(server).sign_in(key)
            known.append([bool(clients.known(each.own["client_id"])) for each in (gone, kept)])
    assert known == [[True, True], [True, True], [False, True]]


def test_a_token_is_good_only_at_the_address_that_it_is_for(server, client, key):
    whole = client.sign_in(key, resource=server.address.upper() + "/mcp/")
    assert is_let_in(server, whole, "/mcp") and is_let_in(server, whole, "/mcp/read")
    assert not is_let_in(server, whole, "/mcp", Host="other.example")
    narrow = client.sign_in(key, resource=f"{server.address}/mcp/read")
    assert is_let_in(server, narrow, "/mcp/read")
    assert not is_let_in(server, narrow, "/mcp") and not is_let_in(server, narrow)
    assert client.refresh(narrow, resource=f"{server.address}/mcp")["error"] == "invalid_target"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"redirect_uri": CALLBACK + "/more"}, "redirect_uri"),
        ({"redirect_uri": CALLBACK + "?next=1"}, "redirect_uri"),
        ({"redirect_uri": "https://app.example:8443/callback"}, "redirect_uri"),
        ({"resource": "https://other.example/mcp"}, "resource"),
        ({"code_challenge": None}, "code_challenge"),
        ({"code_challenge": ""}, "code_challenge"),
        ({"code_challenge_method": "plain"}, "code_challenge_method"),
        ({"response_type": "token"}, "response_type"),
        ({"client_id": "unknown"}, "not registered"),
        ({"state": "s" * 8_000}, "8,000"),
    ],
)
def test_a_faulty_request_gets_a_page_with_the_cause_and_no_redirect(client, key, fault, cause):
    for reply in (client.page(**fault), client.page(key, **fault)):
        assert (reply.status_code, reply.headers.get("location")) == (400, None)
        assert cause in reply.text and "<form" not in reply.text


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::1]"])
def test_on_loopback_only_the_port_may_differ(server, key, host):
    client, here = Connector(server, redirect_uris=[f"http://{host}/callback"]), f"http://{host}:49152/callback"
    assert "access_token" in client.redeem(client.code(key, redirect_uri=here), redirect_uri=here)
    for other in (here + "/more", here + "#part", "http://127.0.0.2:49152/callback"):
        assert client.page(redirect_uri=other).status_code == 400


def test_the_page_names_the_client_as_text_and_serves_no_other_site(server, key):
    client = Connector(server, client_name='<b>"Mal"</b> {key}\u202e\x1b')
    page = client.page(state='"><script>')
    assert "<b>" not in page.text and "<script" not in page.text
    assert '<bdi><b>"Mal"</b> {key}</bdi>' in unescape(page.text)
    assert "<strong>app.example</strong>" in page.text and page.text.count("<input") == 1
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    for origin in ("https://app.example", "null"):
        assert client.page(key, {"Origin": origin}).status_code == 403
    assert client.page(key, {"Origin": server.address}).status_code == 303


def test_an_apps_own_scheme_cannot_pass_for_a_host(server):
    page = Connector(server, redirect_uris=["editor://app.example/back"]).page(redirect_uri=None)
    assert "<strong>the app on this device that opens editor: links</strong>" in page.text


@pytest.mark.parametrize(
    "uri",
    ["http://app.example/", "javascript:alert(1)", "data:text/html,x", "https://a@app.example/", CALLBACK + "#x"],
)
def test_an_unsafe_redirect_is_not_registered(server, uri):
    assert Connector(server, redirect_uris=[CALLBACK, uri]).registration.json()["error"] == "invalid_redirect_uri"


def test_a_page_on_any_site_may_register(server):
    headers = {"Origin": "https://inspector.example", "Access-Control-Request-Method": "POST"}
    reply = server.options("/register", headers=headers | {"Access-Control-Request-Headers": "content-type"})
    assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (200, "*")


def test_registration_is_refused_past_its_limit(tmp_path):
    with site(tmp_path, hosted=True, workers=False, max_registrations_per_hour=10) as server:
        assert Connector(server, redirect_uris=[CALLBACK] * 100).registration.status_code == 400
        replies = [Connector(server).registration for _ in range(3)]
    assert [reply.status_code for reply in replies] == [201, 201, 429]
    assert "POSTIL_MAX_REGISTRATIONS_PER_HOUR" in replies[-1].json()["error_description"]


def test_strangers_can_store_little_and_only_for_a_day(tmp_path):
    now, records = 0, SqliteRecords(tmp_path / "records.sqlite")
    clients = Clients(records, Settings(max_registrations_per_hour=5), lambda: now)
    described = OAuthClientInformationFull(
        client_id="new", redirect_uris=[CALLBACK], client_name="n" * 9_999, software_id="s" * 9_999
    )
    used, unused, *_ = [clients.register(described, f"address {number}") for number in range(5)]
    with pytest.raises(LimitExceeded):
        clients.register(described, "yet another")
    clients.approve(used)
    assert clients.known(unused.client_id)

    now += DAY
    assert clients.known(used.client_id) and not clients.known(unused.client_id)
    clients.register(described, "yet another")
    (left,) = records.page("_system/unused-clients")
    assert len(json.dumps(left.value)) < 500


def test_codes_tokens_and_idle_grants_lapse(server, client):
    def after(seconds):
        return Grants(server.local.store.backends.records, server.keys, clock=lambda: time.time() + seconds)

    key, secret = server.keys.create("idle")
    code, tokens = client.code(secret), client.sign_in(secret)
    assert after(200).of_code(code) and not after(301).of_code(code)
    assert after(3500).of_access_token(tokens["access_token"])
    assert not after(3601).of_access_token(tokens["access_token"])
    grant = after(89 * DAY).of_refresh_token(tokens["refresh_token"])
    assert not after(91 * DAY).of_refresh_token(tokens["refresh_token"])
    after(91 * DAY).start(key, grant.wish)
    assert len(server.local.store.backends.records.page("_system/grants", key.id)) == 1


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {
            "token_endpoint_auth_method": "private_key_jwt",
            "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"],
        },
    ],
)
def test_a_client_is_known_by_its_metadata_document_and_refreshes_without_it(server, publisher, key, fields):
    client = Connector(server, publisher.publish("client.json", **fields))
    assert "Described" in client.page().text
    code = client.code(key)
    del publisher.replies["client.json"]
    assert is_let_in(server, client.refresh(client.redeem(code)))
    assert client.page().status_code == 400


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"client_id": "https://app.example/client.json"}, "client_id"),
        ({"token_endpoint_auth_method": "client_secret_post"}, "`none`"),
        ({"redirect_uris": "x"}, "redirect_uris"),
        ({"redirect_uris": None}, "redirect_uris"),
        ({"redirect_uris": ["https://other.example/"]}, "redirect_uri"),
        ({"client_name": "n" * 20_000}, "16,384"),
    ],
)
def test_a_faulty_metadata_document_is_refused(server, publisher, fields, cause):
    page = Connector(server, publisher.publish("faulty.json", **fields)).page()
    assert (page.status_code, cause in page.text) == (400, True)


def test_a_metadata_document_is_fetched_with_no_redirect_and_under_the_guard_of_urls(server, publisher, tmp_path):
    url = publisher.publish("guarded.json")
    publisher.replies["moved.json"] = Response(status_code=302, headers={"Location": url})
    assert Connector(server, f"{publisher.address}/moved.json").page().status_code == 400
    with site(tmp_path, hosted=True, workers=False) as guarded:
        assert Connector(guarded, url).page().status_code == 400
    assert "moved.json" in publisher.asked and "guarded.json" not in publisher.asked


def test_a_metadata_document_is_fetched_through_the_proxy(server, monkeypatch):
    asked, url = [], f"{server.address}/client.json"

    async def proxy(scope, receive, send):
        if scope["type"] == "http":
            asked.append(dict(scope["headers"])[b"host"].decode())
            document = {"client_id": url, "client_name": "Relayed", "redirect_uris": [CALLBACK]}
            await Response(json.dumps(document))(scope, receive, send)

    with listening(proxy) as address:
        monkeypatch.setenv("http_proxy", address)
        monkeypatch.setenv("no_proxy", "")
        assert "Relayed" in Connector(server, url).page().text
    assert asked == [server.address.removeprefix("http://")]


def test_metadata_documents_can_be_switched_off(publisher, tmp_path):
    with site(tmp_path, hosted=True, workers=False, allow_private_urls=True, oauth_client_documents=False) as server:
        assert "has to register" in Connector(server, publisher.publish("off.json")).page().text
        assert not server.get("/.well-known/oauth-authorization-server").json()["client_id_metadata_document_supported"]
    assert "off.json" not in publisher.asked


def test_the_list_of_keys_shows_their_connected_clients(server, folder):
    def listed(*flags):
        arguments = ["list", "--workspace", "listed", "--store", str(folder / "store"), *flags]
        return CliRunner().invoke(commands, arguments, catch_exceptions=False).stdout

    key, secret = server.keys.create("analyst", "listed")
    Connector(server, client_name="Notebook").sign_in(secret)
    Connector(server, client_name="Unfinished").code(secret)
    assert [client["name"] for client in json.loads(listed("--json"))["keys"][0]["clients"]] == ["Notebook"]
    assert "Notebook" in listed() and CALLBACK in listed()
    server.keys.revoke(key.id)
    assert "Notebook" not in listed()
