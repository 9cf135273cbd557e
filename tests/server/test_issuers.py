"""The recipes in docs/connecting.md, each with an access token of the shape that its issuer documents."""

import pytest

from postil.errors import Forbidden
from postil.server.auth.credential import Unauthenticated
from postil.server.auth.issuer import IssuerTokens
from postil.settings import Settings
from tests.support.http import bearer, site
from tests.support.issuer import AUDIENCE, issuing

APP = "5b1f0c52-8a3e-4c1d-9f47-2e6d7a90c3b8"
COGNITO = {"oauth_audience": f"4example7client {AUDIENCE}", "oauth_role_claim": "cognito:groups"}
COGNITO_TOKEN = {
    "aud": None,
    "token_use": "access",
    "client_id": "4example7client",
    "username": "ada",
    "cognito:groups": ["staff", "write"],
}


@pytest.fixture(scope="module")
def issuer():
    with issuing() as issuer:
        issuer.add_key("rsa", "RS256")
        yield issuer


def caller_of(issuer, settings, claims):
    tokens = IssuerTokens(issuer.url, Settings(**{"oauth_default_workspace": "team"} | settings))
    caller = tokens.caller_of(issuer.token("rsa", **{"workspace": None, "role": None} | claims))
    return caller.workspace, caller.role, caller.name


@pytest.mark.parametrize(
    ("settings", "claims", "name"),
    [
        pytest.param(COGNITO, COGNITO_TOKEN, "u1", id="Cognito"),
        pytest.param(COGNITO, COGNITO_TOKEN | {"aud": AUDIENCE}, "u1", id="Cognito, bound to the resource"),
        pytest.param(
            {"oauth_audience": AUDIENCE, "oauth_role_claim": "permissions"},
            {"aud": [AUDIENCE, "https://tenant.example/userinfo"], "sub": "auth0|7", "permissions": ["read", "write"]},
            "auth0|7",
            id="Auth0",
        ),
        pytest.param(
            {"oauth_audience": APP, "oauth_role_claim": "roles"},
            {"aud": APP, "ver": "2.0", "scp": "library", "roles": ["write"], "preferred_username": "ada@example.com"},
            "ada@example.com",
            id="Entra",
        ),
        pytest.param(
            {"oauth_audience": AUDIENCE, "oauth_role_claim": "resource_access.postil.roles"},
            {
                "aud": [AUDIENCE, "account"],
                "typ": "Bearer",
                "realm_access": {"roles": ["admin", "offline_access"]},
                "resource_access": {"postil": {"roles": ["write"]}},
                "preferred_username": "ada",
            },
            "ada",
            id="Keycloak",
        ),
    ],
)
def test_each_issuers_token_gives_its_holders_rights(issuer, settings, claims, name):
    assert caller_of(issuer, settings, claims) == ("team", "write", name)


@pytest.mark.parametrize(
    "fault", [{"client_id": "another"}, {"client_id": None}, {"token_use": None}, {"aud": "https://other.example/mcp"}]
)
def test_a_client_id_stands_for_the_audience_only_in_an_access_token_that_has_none(issuer, fault):
    with pytest.raises(Unauthenticated, match="aud"):
        caller_of(issuer, COGNITO, COGNITO_TOKEN | fault)


@pytest.mark.parametrize(
    "sign", [{"token_use": "id"}, {"typ": "ID"}, {"nonce": "n"}], ids=["Cognito", "Keycloak", "any"]
)
def test_an_id_token_opens_nothing(issuer, sign):
    with pytest.raises(Unauthenticated, match="ID token"):
        caller_of(issuer, COGNITO, {"aud": "4example7client", "cognito:groups": ["write"]} | sign)


def test_defaults_fill_only_what_a_token_leaves_out(issuer):
    settings = {"oauth_audience": AUDIENCE, "oauth_default_role": "write"}
    assert caller_of(issuer, settings, {"role": ["staff"]})[:2] == ("team", "write")
    assert caller_of(issuer, settings, {"workspace": "north", "role": "read"})[:2] == ("north", "read")
    with pytest.raises(Forbidden, match="no workspace"):
        caller_of(issuer, settings, {"workspace": "north/east"})


def test_a_tool_sets_url_has_its_own_metadata_and_audience_and_postil_issues_nothing(issuer, tmp_path):
    settings = {"oauth_issuer": issuer.url, "oauth_audience": AUDIENCE, "oauth_scopes": "openid  library"}
    with site(tmp_path, workers=False, **settings) as server:
        place = f"{server.address}/.well-known/oauth-protected-resource/mcp/read"
        challenge = server.post("/mcp/read").headers["www-authenticate"]
        assert challenge.endswith(f'resource_metadata="{place}", scope="openid library"')
        assert server.get(place).json()["resource"] == f"{server.address}/mcp/read"

        narrow = bearer(issuer.token(aud=f"{AUDIENCE}/read"))
        refused = [server.post(path, headers=narrow).status_code == 401 for path in ("/mcp/read", "/mcp")]
        assert refused == [False, True]
        assert server.get("/.well-known/oauth-authorization-server").status_code == 404
        assert [server.post(path).status_code for path in ("/register", "/authorize", "/token")] == [404] * 3
