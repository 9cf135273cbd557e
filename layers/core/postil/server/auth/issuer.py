"""Access tokens from the configured OAuth issuer. Postil is then only the resource server."""

import re
from contextlib import suppress
from typing import Any

import jwt
from starlette.requests import Request

from postil.application.call import ROLES, Caller
from postil.errors import Forbidden, InvalidArgument
from postil.server.auth.credential import Credential, Unauthenticated, bearer_token
from postil.server.auth.jwks import SigningKeys, is_trustworthy
from postil.server.auth.keys import KEY_PREFIX
from postil.server.auth.resources import WHOLE_SERVER, resource_path
from postil.settings import NAME_PATTERN, Settings

# No HMAC: its key would be the issuer's public one.
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_CLOCK_SKEW_SECONDS = 30


class IssuerTokens(Credential):
    def __init__(self, url: str, settings: Settings) -> None:
        for name, address in {"ISSUER": url, "JWKS_URL": settings.oauth_jwks_url}.items():
            if address and not is_trustworthy(address):
                raise InvalidArgument(f"POSTIL_OAUTH_{name} must be an https address, or an http one on loopback.")
        # Never from a request's Host, which the holder of another server's token could choose to fit.
        audience = settings.oauth_audience or (settings.public_url and f"{settings.public_url.rstrip('/')}/mcp")
        if not audience:
            raise InvalidArgument(
                "With an OAuth issuer, set POSTIL_OAUTH_AUDIENCE to the `aud` of this server's tokens, "
                "or POSTIL_PUBLIC_URL to the server's address."
            )
        self._url, self._audience, self._settings = url, audience, settings
        self._keys = SigningKeys(url, settings.oauth_jwks_url)

    def identify(self, request: Request) -> Caller | None:
        token = bearer_token(request)
        if token is None or token.startswith(KEY_PREFIX):
            return None
        return self.caller_of(token, resource_path(request.scope["path"]))

    def caller_of(self, token: str, path: str = WHOLE_SERVER) -> Caller:
        claims, settings = self._verify(token), self._settings
        if _is_id_token(claims):
            raise Unauthenticated("This is an ID token, which opens nothing. Send the access token.")
        self._check_audience(claims, path)
        workspace = _claim(claims, settings.oauth_workspace_claim)
        if workspace is None:
            workspace = settings.oauth_default_workspace
        if not isinstance(workspace, str) or not re.fullmatch(NAME_PATTERN, workspace):
            raise Forbidden(
                f"The token's claim `{settings.oauth_workspace_claim}` names no workspace. Have the issuer set it, "
                "or leave it out and set POSTIL_OAUTH_DEFAULT_WORKSPACE."
            )
        granted = _claim(claims, settings.oauth_role_claim)
        words = granted.split() if isinstance(granted, str) else granted if isinstance(granted, list) else []
        roles = [role for role in ROLES if role in words]
        role = roles[-1] if roles else settings.oauth_default_role
        if role is None:
            raise Forbidden(
                f"The token's claim `{settings.oauth_role_claim}` has no role. Have the issuer set it, "
                "or set POSTIL_OAUTH_DEFAULT_ROLE.",
                ROLES,
            )
        names = (claims.get(name) for name in ("preferred_username", "email", "sub", "client_id"))
        name = next((name for name in names if isinstance(name, str) and name and name.isprintable()), "oauth")
        return Caller(workspace, role, name[:100], expires_at=float(claims["exp"]))

    def _check_audience(self, claims: dict[str, Any], path: str) -> None:
        own = self._audience.split()
        # A client asks for a token for the URL that it was given, which may be a tool set's.
        own += [url.removesuffix(WHOLE_SERVER) + path for url in own if url.endswith(WHOLE_SERVER)]
        named = claims.get("aud")
        # Unless it was asked for a resource, Cognito names only the app client.
        if named is None and claims.get("token_use") == "access":
            named = claims.get("client_id")
        audiences = named if isinstance(named, list) else [named]
        if not any(audience in own or audience == self._audience for audience in audiences):
            raise Unauthenticated(f"The token is for another audience. Get one for {self._audience}.")

    def _verify(self, token: str) -> dict[str, Any]:
        try:
            header = jwt.get_unverified_header(token)
            algorithm = header.get("alg")
            for key in self._keys.named(header.get("kid")) if algorithm in _ALGORITHMS else ():
                # A key of another kind than the token's algorithm raises one of the last two.
                with suppress(jwt.InvalidSignatureError, jwt.InvalidKeyError, TypeError):
                    return jwt.decode(
                        token,
                        key.key,
                        _ALGORITHMS,
                        {"require": ["exp", "iss"], "verify_aud": False},
                        issuer=self._url,
                        leeway=_CLOCK_SKEW_SECONDS,
                    )
        except jwt.ExpiredSignatureError:
            raise Unauthenticated("The token has expired. Get a new one.") from None
        except (jwt.InvalidIssuerError, jwt.MissingRequiredClaimError, jwt.ImmatureSignatureError) as error:
            raise Unauthenticated(f"The token is not valid ({error}). Get one from {self._url}.") from None
        except jwt.InvalidTokenError:
            pass
        raise Unauthenticated(f"This is neither a key nor a token signed by {self._url}. Use one of those.")


def _is_id_token(claims: dict[str, Any]) -> bool:
    """Where the audience is a client's id, that client's ID tokens have it too."""
    # Cognito and Keycloak say what a token is for.
    if claims.get("token_use") == "id" or claims.get("typ") == "ID":
        return True
    # Some issuers copy the nonce into access tokens, but those have scopes.
    return "nonce" in claims and not claims.keys() & {"scope", "scp"}


def _claim(claims: dict[str, Any], name: str) -> object:
    """By its whole name, which may be a URL, or else by a path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    first, _, rest = name.partition(".")
    inner = claims.get(first)
    return _claim(inner, rest) if isinstance(inner, dict) else None
