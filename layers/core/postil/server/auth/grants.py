"""What a key's holder has granted to a client: first a code, then tokens that rotate. Only hashes are stored.

A grant is one record, so one compare-and-swap decides who redeems a code or a refresh token, on any instance.
"""

import hmac
import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Final

from pydantic import BaseModel
from starlette.requests import Request

from postil.application.call import Caller
from postil.server.auth.credential import Credential, Unauthenticated, bearer_token
from postil.server.auth.keys import KEY_PREFIX, Key, Keys, digest
from postil.server.auth.resources import WHOLE_SERVER, resource_path
from postil.server.auth.sites import base_url
from postil.storage.records import SYSTEM, Json, Records, Stale

ACCESS_SECONDS: Final = 3600

_CODE_SECONDS = 300
_IDLE_SECONDS = 90 * 24 * 3600
# A request that is under way while its client refreshes must not fail, so the latest few access tokens all work.
_LIVE_ACCESS_TOKENS = 5
_GRANTS = f"{SYSTEM}/grants"
_ACCESS_PREFIX = f"{KEY_PREFIX}access_"
_SECRET = re.compile(KEY_PREFIX + r"(?:code|access|refresh)_([0-9a-f]{12}-[0-9a-f]{16})_[0-9a-f_]{64,129}")


class Wish(BaseModel):
    """What a client asks for, once it has been checked."""

    client_id: str
    client_name: str
    redirect_uri: str
    names_redirect_uri: bool
    """A client with one address may leave it out, and must then also leave it out when it redeems the code."""
    code_challenge: str
    resource: str
    scopes: list[str]
    """They give no rights, which are the key's. A client may repeat them when it refreshes."""


class Grant(BaseModel):
    id: str
    key_id: str
    wish: Wish
    created_at: float
    expires_at: float
    code_hash: str
    refreshed_at: float | None = None
    """None until the code is redeemed."""
    family_hash: str = ""
    """Of the part that all its refresh tokens share, which tells a used one from a guess."""
    refresh_hash: str = ""
    access_expiries: dict[str, float] = {}
    """By each token's hash."""


class Connection(BaseModel):
    """What is shown of a grant."""

    name: str
    redirect_uri: str
    resource: str
    connected_at: datetime
    refreshed_at: datetime


@dataclass(frozen=True)
class Tokens:
    access: str
    refresh: str


class Grants(Credential):
    def __init__(
        self, records: Records, keys: Keys, public_url: str | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self._records, self._keys, self._public_url, self._clock = records, keys, public_url, clock

    def identify(self, request: Request) -> Caller | None:
        token = bearer_token(request)
        if token is None or not token.startswith(_ACCESS_PREFIX):
            return None
        grant = self.of_access_token(token)
        key = self._keys.get(grant.key_id) if grant else None
        if grant is None or key is None:
            raise Unauthenticated("This token has expired, or it or its key was revoked. Refresh it, or sign in again.")
        own = base_url(request, self._public_url)
        if grant.wish.resource not in (own + WHOLE_SERVER, own + resource_path(request.scope["path"])):
            raise Unauthenticated(f"This token is for {grant.wish.resource} only. Sign in again at this address.")
        return key.caller

    def start(self, key: Key, wish: Wish) -> str:
        """Returns the code."""
        self._clear_lapsed(key.id)
        grant_id, now = f"{key.id}-{secrets.token_hex(8)}", self._clock()
        code = _new_secret(f"{KEY_PREFIX}code_{grant_id}")
        grant = Grant(
            id=grant_id,
            key_id=key.id,
            wish=wish,
            created_at=now,
            expires_at=now + _CODE_SECONDS,
            code_hash=digest(code),
        )
        self._records.put(_GRANTS, grant_id, grant.model_dump(), None)
        return code

    def of_code(self, code: str) -> Grant | None:
        """Also for a code that has been used."""
        grant = self._named_in(code)
        return grant if grant and hmac.compare_digest(grant.code_hash, digest(code)) else None

    def of_refresh_token(self, token: str) -> Grant | None:
        """Also for a token that has been used."""
        grant = self._named_in(token)
        return grant if grant and hmac.compare_digest(grant.family_hash, digest(_family_of(token))) else None

    def of_access_token(self, token: str) -> Grant | None:
        grant = self._named_in(token)
        return grant if grant and grant.access_expiries.get(digest(token), 0) > self._clock() else None

    def redeem(self, grant: Grant) -> Tokens | None:
        """Trades the code. None if that was done before, which ends the grant, or if the key is revoked."""
        family = _new_secret(f"{KEY_PREFIX}refresh_{grant.id}")
        return self._issue(grant, family, is_due=lambda stored: stored.refreshed_at is None)

    def refresh(self, grant: Grant, token: str) -> Tokens | None:
        """Trades a refresh token. None if that was done before, which ends the grant, or if the key is revoked."""
        return self._issue(grant, _family_of(token), is_due=lambda stored: stored.refresh_hash == digest(token))

    def end(self, grant_id: str) -> None:
        self._records.delete(_GRANTS, grant_id)

    def connections(self, key: Key) -> list[Connection]:
        """Oldest first."""
        if key.revoked_at:
            return []
        grants = [Grant.model_validate(record.value) for record in self._records.scan(_GRANTS, key.id)]
        return [
            Connection(
                name=grant.wish.client_name,
                redirect_uri=grant.wish.redirect_uri,
                resource=grant.wish.resource,
                connected_at=datetime.fromtimestamp(grant.created_at, UTC),
                refreshed_at=datetime.fromtimestamp(grant.refreshed_at, UTC),
            )
            for grant in sorted(grants, key=lambda grant: grant.created_at)
            if grant.refreshed_at is not None and grant.expires_at > self._clock()
        ]

    def _issue(self, grant: Grant, family: str, is_due: Callable[[Grant], bool]) -> Tokens | None:
        tokens = Tokens(access=_new_secret(_ACCESS_PREFIX + grant.id), refresh=_new_secret(family))

        def rotate(old: Json | None) -> Json | None:
            if old is None or not is_due(stored := Grant.model_validate(old)):
                return None
            now = self._clock()
            latest = sorted(stored.access_expiries.items(), key=lambda item: item[1])[1 - _LIVE_ACCESS_TOKENS :]
            stored.access_expiries = dict(latest) | {digest(tokens.access): now + ACCESS_SECONDS}
            stored.family_hash, stored.refresh_hash = digest(family), digest(tokens.refresh)
            stored.refreshed_at, stored.expires_at = now, now + _IDLE_SECONDS
            return stored.model_dump()

        if self._keys.get(grant.key_id):
            standing = self._records.update(_GRANTS, grant.id, rotate)
            if standing and standing["refresh_hash"] == digest(tokens.refresh):
                return tokens
        # When a secret comes twice, one of its holders may be a thief, and nothing tells which.
        self.end(grant.id)
        return None

    def _named_in(self, secret: str) -> Grant | None:
        match = _SECRET.fullmatch(secret)
        record = self._records.get(_GRANTS, match[1]) if match else None
        if record is None or record.value["expires_at"] <= self._clock():
            return None
        return Grant.model_validate(record.value)

    def _clear_lapsed(self, key_id: str) -> None:
        for record in self._records.scan(_GRANTS, key_id):
            if record.value["expires_at"] <= self._clock():
                with suppress(Stale):
                    self._records.delete(_GRANTS, record.key, record.version)


def _new_secret(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(32)}"


def _family_of(refresh_token: str) -> str:
    return refresh_token.rpartition("_")[0]
