"""An issuer's signing keys, found through its metadata and kept between requests."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2

from postil.errors import Unavailable
from postil.server.auth.sites import is_loopback

Jwk = dict[str, Any]

_FRESH_SECONDS = 600
# Anyone can send a token that names an unknown key, and must not make us call the issuer each time.
_PAUSE_SECONDS = 10
_OUTAGE_SECONDS = 24 * 3600
_TIMEOUT_SECONDS = 4

_log = logging.getLogger(__name__)


def is_trustworthy(url: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.scheme in (
            ("http", "https") if is_loopback(parts.hostname) else ("https",)
        )
    return False


class SigningKeys:
    """Unlike PyJWT's client, it outlasts an outage of the issuer, and takes keys that have no id."""

    def __init__(self, issuer: str, url: str | None = None, clock: Callable[[], float] = time.monotonic) -> None:
        self._issuer, self._url, self._clock = issuer, url, clock
        self._keys: list[Jwk] = []
        self._fetched_at = self._tried_at = float("-inf")
        self._failure: str | None = None
        self._turn = threading.Lock()

    def named(self, key_id: object) -> list[Jwk]:
        """Every key, if `key_id` is None."""
        # A caller whose key is at hand does not wait for another's fetch.
        if self._turn.acquire(blocking=not self._known(key_id, _OUTAGE_SECONDS)):
            try:
                if not self._known(key_id, _FRESH_SECONDS) and self._clock() - self._tried_at >= _PAUSE_SECONDS:
                    self._refresh()
            finally:
                self._turn.release()
        found = self._known(key_id, _OUTAGE_SECONDS)
        if not found and self._failure:
            raise Unavailable(
                f"The signing keys of {self._issuer} could not be fetched ({self._failure}). "
                "Try again; if it lasts, check POSTIL_OAUTH_ISSUER or set POSTIL_OAUTH_JWKS_URL."
            )
        return found

    def _known(self, key_id: object, max_age: float) -> list[Jwk]:
        is_young = self._clock() - self._fetched_at < max_age
        return [key for key in self._keys if is_young and key_id in (None, key.get("kid"))]

    def _refresh(self) -> None:
        try:
            with httpx2.Client(timeout=_TIMEOUT_SECONDS) as http:
                keys = http.get(self._url or self._discover(http)).raise_for_status().json()["keys"]
            self._keys = [key for key in keys if key.get("use", "sig") == "sig"]
            self._fetched_at, self._failure = self._clock(), None
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, KeyError, TypeError, AttributeError) as error:
            self._failure = f"{type(error).__name__}: {error}".splitlines()[0][:200]
            _log.warning("The signing keys of %s could not be fetched: %s", self._issuer, self._failure)
        self._tried_at = self._clock()

    def _discover(self, http: httpx2.Client) -> str:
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
            reply = http.get(place)
            with suppress(ValueError, KeyError, TypeError):
                metadata = reply.json()
                if metadata["issuer"] == self._issuer and is_trustworthy(url := str(metadata["jwks_uri"])):
                    return url
        raise ValueError("no metadata names exactly this issuer and an https `jwks_uri`")
