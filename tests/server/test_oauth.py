"""OAuth access tokens, from an issuer on loopback."""

import time

import anyio
import httpx2
import jwt
import pytest
from mcp.client.oauth import BrowserAuth

from postil.errors import InvalidArgument, Unavailable
from postil.server.auth.issuer import IssuerTokens
from postil.server.auth.jwks import SigningKeys
from postil.settings import Settings
from tests.support.http import bearer, connect_with, site
from tests.support.issuer import AUDIENCE, issuing, new_key

ALGORITHMS = ["RS256", "PS256", "ES256", "EdDSA"]


@pytest.fixture(scope="module")
def issuer():
    with issuing() as issuer:
        for algorithm in ALGORITHMS:
            issuer.add_key(algorithm, algorithm)
        yield issuer


@pytest.fixture(scope="module")
def server(issuer, tmp_path_factory):
    settings = {"oauth_issuer": issuer.url, "oauth_audience": AUDIENCE}
    with site(tmp_path_factory.mktemp("oauth"), workers=False, **settings) as client:
        yield client


@pytest.mark.parametrize("era", ["legacy", "2026-07-28"])
def test_a_client_that_knows_only_the_url_signs_in_and_works(issuer, tmp_path, era):
    async def browse(url):
        async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
            with anyio.fail_after(60):
                await browser.get(url)

    settings = {"oauth_issuer": issuer.url, "oauth_scopes": "library", "public_url": "{address}"}
    with site(tmp_path, workers=False, **settings) as server:
        url = f"{server.address}/mcp"
        with connect_with(url, auth=BrowserAuth("test", open_url=browse), mode=era) as client:
            added = client.call("knowledge-add", text="A note.", wait_seconds=0)
            assert client.refusal("knowledge-clear", confirm=True).code == "forbidden"
        assert server.local.store.workspace("acme").catalog.get(added["document_id"])
    grant = [*issuer.grants.values()][-1]
    assert (grant["resource"], grant["scope"]) == (url, "library")


def test_a_401_leads_to_the_metadata_which_is_at_both_paths(issuer, server):
    place = f"{server.address}/.well-known/oauth-protected-resource"
    assert server.post("/mcp").headers["www-authenticate"] == f'Bearer realm="postil", resource_metadata="{place}/mcp"'
    for url in (place, f"{place}/mcp"):
        metadata = server.get(url).json()
        assert (metadata["resource"], metadata["authorization_servers"]) == (f"{server.address}/mcp", [issuer.url])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_tokens_and_keys_work_side_by_side(issuer, server, algorithm):
    unnamed = issuer.token(None, issuer.keys[algorithm], aud=["other", AUDIENCE])
    for token in (issuer.token(algorithm), unnamed, server.key()):
        assert server.tool("knowledge-show", token).status_code == 200


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"exp": time.time() - 60}, "expired"),
        ({"exp": None}, "exp"),
        ({"nbf": time.time() + 86_400}, "not yet valid"),
        ({"aud": "https://other.example/mcp"}, "another audience"),
        ({"aud": AUDIENCE + "/more"}, "another audience"),
        ({"aud": None}, "aud"),
        ({"iss": "http://127.0.0.1"}, "issuer"),
        ({"iss": None}, "iss"),
        ({"signer": (new_key("ES256"), "ES256")}, "signed by"),
        ({"signer": (new_key("ES256"), "ES256"), "kid": "unknown"}, "signed by"),
        ({"signer": (new_key("EdDSA"), "EdDSA"), "kid": "RS256"}, "signed by"),
        ({"signer": ("s" * 32, "HS256")}, "signed by"),
        ({"signer": (None, "none")}, "signed by"),
    ],
)
def test_a_faulty_token_gets_401_with_its_cause(issuer, server, fault, cause):
    for path in ("/mcp", "/api/tools/knowledge-show"):
        reply = server.post(path, headers=bearer(issuer.token(**fault)))
        assert reply.status_code == 401
        assert 'error="invalid_token"' in reply.headers["www-authenticate"]
        assert cause in reply.json()["error"]["message"]


@pytest.mark.parametrize("token", ["x", "a.b.c", "e30.e30.", "W10.e30.", "eyJhbGciOltdfQ.e30.", "postil_0_0"])
def test_what_is_no_token_gets_401(server, token):
    assert server.tool("knowledge-show", token).status_code == 401


@pytest.mark.parametrize(
    "claims",
    [{"workspace": value} for value in (None, "", "_system", "a/b", "acme\n", ["acme"])]
    + [{"role": value} for value in (None, "owner", "not-admin", [], {"admin": True})],
)
def test_a_token_without_a_workspace_and_a_role_gets_nothing(issuer, server, claims):
    reply = server.tool("knowledge-show", issuer.token(**claims))
    assert reply.status_code == 403
    assert f"`{next(iter(claims))}`" in reply.json()["error"]["message"]
    assert server.get("/api/session", headers=bearer(issuer.token(**claims))).status_code == 403


@pytest.mark.parametrize(
    ("name", "claims", "role"),
    [
        ("scope", {"scope": "openid read write"}, "write"),
        ("realm.roles", {"realm": {"roles": ["admin", "read", "other"]}}, "admin"),
        ("https://postil.example/role", {"https://postil.example/role": "read"}, "read"),
    ],
)
def test_the_claims_are_configurable_and_the_highest_role_counts(issuer, name, claims, role):
    settings = Settings(oauth_audience=AUDIENCE, oauth_workspace_claim="org", oauth_role_claim=name)
    caller = IssuerTokens(issuer.url, settings).caller_of(
        issuer.token(org="north", email="u1@postil.example", **claims)
    )
    assert (caller.workspace, caller.role, caller.name) == ("north", role, "u1@postil.example")


def test_an_issuer_closes_the_store_for_good(issuer, tmp_path):
    with site(tmp_path, workers=False, oauth_issuer=issuer.url, oauth_audience=AUDIENCE) as server:
        assert server.tool("knowledge-show").status_code == 401
    with site(tmp_path, workers=False) as server:
        assert server.tool("knowledge-show").status_code == 401
        assert server.tool("knowledge-show", issuer.token()).status_code == 401
        assert server.get("/.well-known/oauth-protected-resource").json()["authorization_servers"] == [server.address]


@pytest.mark.parametrize(
    ("url", "settings", "named"),
    [
        ("http://login.example", {"oauth_audience": "a"}, "OAUTH_ISSUER"),
        ("https://login.example", {"oauth_audience": "a", "oauth_jwks_url": "http://login.example/k"}, "JWKS_URL"),
        ("https://login.example", {}, "OAUTH_AUDIENCE"),
    ],
)
def test_unsafe_settings_are_refused(url, settings, named):
    with pytest.raises(InvalidArgument, match=named):
        IssuerTokens(url, Settings(**settings))


def test_an_openid_issuer_with_a_path_is_found_but_only_under_its_exact_name():
    with issuing("/realms/a/", "/realms/a/.well-known/openid-configuration") as issuer:
        assert SigningKeys(issuer.url).named("first")
        with pytest.raises(Unavailable, match="exactly this issuer"):
            SigningKeys(issuer.url.rstrip("/")).named("first")


def test_keys_are_kept_and_unknown_names_do_not_each_reach_the_issuer():
    with issuing(metadata_path="/nowhere") as issuer:
        keys = SigningKeys(issuer.url, f"{issuer.url}/keys", pause_seconds=600)
        assert keys.named("first")
        assert not any(keys.named(name) for name in ("second", "third", "fourth"))
        assert issuer.fetches == 1


def test_keys_follow_a_rotation_and_an_outage_is_named():
    with issuing() as issuer:
        keys = SigningKeys(issuer.url, pause_seconds=0)
        assert keys.named("first")
        issuer.add_key("second")
        del issuer.keys["first"]
        assert keys.named("second")
        assert not keys.named("first")

        issuer.is_down = True
        assert keys.named("second")
        with pytest.raises(Unavailable, match="503"):
            keys.named("third")


@pytest.mark.parametrize(("token_seconds", "link_seconds"), [(900, 900), (10, 300), (86_400, 3600)])
def test_a_link_ends_with_the_token_that_asked_for_it(issuer, server, token_seconds, link_seconds):
    now = time.time()
    url = server.tool("list_annotations", issuer.token(exp=now + token_seconds)).json()["download_url"]
    claims = jwt.decode(url.partition("/links/")[2].partition("/")[0], options={"verify_signature": False})
    assert claims["exp"] - now == pytest.approx(link_seconds, abs=60)
