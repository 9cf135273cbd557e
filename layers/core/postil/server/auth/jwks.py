"""An issuer's signing keys, found through its metadata and kept between requests."""

from contextlib import suppress
from functools import cached_property
from urllib.parse import urlsplit

import httpx2
import jwt

from postil.errors import Unavailable
from postil.server.auth.sites import is_loopback

_FRESH_SECONDS = 600
# Anyone can send a token that names an unknown key, and must not make us call the issuer each time.
_PAUSE_SECONDS = 10
_TIMEOUT_SECONDS = 4


def is_trustworthy(url: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.scheme in (
            ("http", "https") if is_loopback(parts.hostname) else ("https",)
        )
    return False


class SigningKeys:
    def __init__(self, issuer: str, url: str | None = None, pause_seconds: float = _PAUSE_SECONDS) -> None:
        self._issuer, self._url, self._pause_seconds = issuer, url, pause_seconds

    def named(self, key_id: str | None) -> list[jwt.PyJWK]:
        """Every signing key, if `key_id` is None."""
        try:
            keys = self._client.get_jwk_set().keys
            if key_id is None:
                return [key for key in keys if key.public_key_use in (None, "sig")]
            return self._with_id(key_id)
        except (jwt.PyJWTError, httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
            raise Unavailable(
                f"The signing keys of {self._issuer} could not be fetched ({cause}). "
                "Try again; if it lasts, check POSTIL_OAUTH_ISSUER or set POSTIL_OAUTH_JWKS_URL."
            ) from error

    def _with_id(self, key_id: str) -> list[jwt.PyJWK]:
        try:
            return [self._client.get_signing_key(key_id)]
        except jwt.PyJWKClientConnectionError:
            raise
        except jwt.PyJWKClientError:
            return []

    @cached_property
    def _client(self) -> jwt.PyJWKClient:
        return jwt.PyJWKClient(
            self._url or self._discover(),
            lifespan=_FRESH_SECONDS,
            # Some issuers' firewalls refuse the name that urllib gives itself.
            headers={"User-Agent": "postil"},
            timeout=_TIMEOUT_SECONDS,
            cooldown_duration=self._pause_seconds,
        )

    def _discover(self) -> str:
        """At the places of RFC 8414 and OpenID Connect, in the order in which MCP clients look."""
        parts = urlsplit(self._issuer)
        root, path = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
        for place in dict.fromkeys(
            [
                f"{root}/.well-known/oauth-authorization-server{path}",
                f"{root}/.well-known/openid-configuration{path}",
                f"{root}{path}/.well-known/openid-configuration",
            ]
        ):
            reply = httpx2.get(place, timeout=_TIMEOUT_SECONDS)
            with suppress(ValueError, KeyError, TypeError):
                metadata = reply.json()
                if metadata["issuer"] == self._issuer and is_trustworthy(url := str(metadata["jwks_uri"])):
                    return url
        raise ValueError("no metadata names exactly this issuer and an https `jwks_uri`")
