"""What a key's holder has granted to a client: first a code, then tokens that rotate. Only hashes are stored.

A grant is one record, so one compare-and-swap decides who redeems a code or a refresh token, on any instance.
"""

import hmac
import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Final

from pydantic import BaseModel
from starlette.requests import Request

from postil.application.call import Caller
from postil.catalog.migrations import migrated, stamped
from postil.errors import NotFound
from postil.server.auth.credential import Credential, Unauthenticated, bearer_token
from postil.server.auth.keys import KEY_PREFIX, Key, Keys, digest
from postil.server.auth.resources import WHOLE_SERVER, resource_path
from postil.server.auth.sites import base_url
from postil.storage.links import GRANTS
from postil.storage.records import Json, Records, Stale

ACCESS_SECONDS: Final = 3600

_CODE_SECONDS = 300
_IDLE_SECONDS = 90 * 24 * 3600
# Several processes of one client may hold the same refresh token, and find at the same moment that they need it.
_GRACE_SECONDS = 60
# Each of those processes then has tokens of its own. Beyond this many, the oldest are forgotten.
_LIVE_TOKENS = 50
_ACCESS_PREFIX = f"{KEY_PREFIX}access_"
_ID = "[0-9a-f]{12}-[0-9a-f]{16}"
_SECRET = re.compile(f"{KEY_PREFIX}(?:code|access|refresh)_({_ID})_[0-9a-f_]{{64,129}}")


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


class RefreshToken(BaseModel):
    hash: str
    used_at: float | None = None

    def works_at(self, now: float) -> bool:
        return self.used_at is None or now < self.used_at + _GRACE_SECONDS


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
    refresh_tokens: list[RefreshToken] = []
    """Oldest first."""
    access_expiries: dict[str, float] = {}
    """By each token's hash."""


class Connection(BaseModel):
    """What is shown of a grant."""

    id: str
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
        return replace(key.caller, grant_id=grant.id)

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
        self._records.put(GRANTS, grant_id, stamped(grant.model_dump()), None)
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
        return self._issue(grant, family, spend=lambda stored: stored.refreshed_at is None)

    def refresh(self, grant: Grant, token: str) -> Tokens | None:
        """Trades a refresh token. None if its grace is over, which ends the grant, or if the key is revoked."""

        def spend(stored: Grant) -> bool:
            now = self._clock()
            for known in stored.refresh_tokens:
                if known.hash == digest(token) and known.works_at(now):
                    known.used_at = known.used_at or now
                    return True
            return False

        return self._issue(grant, _family_of(token), spend)

    def end(self, grant_id: str) -> None:
        self._records.delete(GRANTS, grant_id)

    def disconnect(self, connection_id: str, key_id: str | None = None) -> str:
        """Ends one client's tokens and links, and returns its name. With `key_id`, only a client of that key."""
        record = self._records.get(GRANTS, connection_id) if re.fullmatch(_ID, connection_id) else None
        grant = _loaded(record.value) if record else None
        if grant is None or key_id not in (None, grant.key_id):
            raise NotFound("No connected client has that id. `postil keys list` shows the ids.")
        self.end(grant.id)
        return grant.wish.client_name

    def client_ids(self) -> set[str]:
        """Those of every client that can still use a grant."""
        live_keys = {key.id for key in self._keys.list() if key.revoked_at is None}
        grants = (_loaded(record.value) for record in self._records.scan(GRANTS))
        now = self._clock()
        return {grant.wish.client_id for grant in grants if grant.key_id in live_keys and grant.expires_at > now}

    def connections(self, key: Key) -> list[Connection]:
        """Oldest first."""
        if key.revoked_at:
            return []
        grants = [_loaded(record.value) for record in self._records.scan(GRANTS, key.id)]
        return [
            Connection(
                id=grant.id,
                name=grant.wish.client_name,
                redirect_uri=grant.wish.redirect_uri,
                resource=grant.wish.resource,
                connected_at=datetime.fromtimestamp(grant.created_at, UTC),
                refreshed_at=datetime.fromtimestamp(grant.refreshed_at, UTC),
            )
            for grant in sorted(grants, key=lambda grant: grant.created_at)
            if grant.refreshed_at is not None and grant.expires_at > self._clock()
        ]

    def _issue(self, grant: Grant, family: str, spend: Callable[[Grant], bool]) -> Tokens | None:
        """`spend` tells whether what is traded is still good, and may note in the grant that it was used."""
        tokens = Tokens(access=_new_secret(_ACCESS_PREFIX + grant.id), refresh=_new_secret(family))

        def rotate(old: Json | None) -> Json | None:
            if old is None or not spend(stored := _loaded(old)):
                return None
            now = self._clock()
            # Earlier access tokens go on working, or a request that is under way would fail.
            latest = sorted(stored.access_expiries.items(), key=lambda item: item[1])[1 - _LIVE_TOKENS :]
            stored.access_expiries = {hashed: expiry for hashed, expiry in latest if expiry > now}
            stored.access_expiries[digest(tokens.access)] = now + ACCESS_SECONDS
            working = [known for known in stored.refresh_tokens if known.works_at(now)]
            stored.refresh_tokens = [*working[1 - _LIVE_TOKENS :], RefreshToken(hash=digest(tokens.refresh))]
            stored.family_hash = digest(family)
            stored.refreshed_at, stored.expires_at = now, now + _IDLE_SECONDS
            return stamped(stored.model_dump())

        if self._keys.get(grant.key_id):
            standing = self._records.update(GRANTS, grant.id, rotate)
            if standing and digest(tokens.access) in standing["access_expiries"]:
                return tokens
        # When a secret comes twice, one of its holders may be a thief, and nothing tells which.
        self.end(grant.id)
        return None

    def _named_in(self, secret: str) -> Grant | None:
        match = _SECRET.fullmatch(secret)
        record = self._records.get(GRANTS, match[1]) if match else None
        if record is None or record.value["expires_at"] <= self._clock():
            return None
        return _loaded(record.value)

    def _clear_lapsed(self, key_id: str) -> None:
        for record in self._records.scan(GRANTS, key_id):
            if record.value["expires_at"] <= self._clock():
                with suppress(Stale):
                    self._records.delete(GRANTS, record.key, record.version)


def _loaded(value: Json) -> Grant:
    return Grant.model_validate(migrated("grant", value))


def _new_secret(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(32)}"


def _family_of(refresh_token: str) -> str:
    return refresh_token.rpartition("_")[0]
