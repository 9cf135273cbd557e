"""Links: signed, expiring URLs through which large files bypass the tools."""

import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Final, Literal
from urllib.parse import quote

from postil.errors import Expired, Forbidden
from postil.storage.blobs import Blobs
from postil.storage.records import SYSTEM, Records

LINK_SECONDS: Final = 3600
# A link must be of use though the token that asked for it was about to be renewed.
_LEAST_LINK_SECONDS = 300
KEYS: Final = f"{SYSTEM}/keys"
GRANTS: Final = f"{SYSTEM}/grants"
HOSTED_REPLY_BYTES: Final = 1_000_000
"""Lambda's reply holds 6 MB once it is escaped."""


@dataclass(frozen=True, slots=True)
class Requester:
    """Who asks for a link."""

    base_url: str
    """This server as they reach it."""
    key_id: str | None = None
    grant_id: str | None = None
    expires_at: float | None = None
    """When their token does, if it is an outside issuer's. Nothing tells this server of a revocation there."""

    def link_expiry(self) -> int:
        now = time.time()
        seconds_left = LINK_SECONDS if self.expires_at is None else self.expires_at - now
        return int(now + min(max(seconds_left, _LEAST_LINK_SECONDS), LINK_SECONDS))

    @property
    def claims(self) -> dict[str, str]:
        """What `has_ended` needs to be told."""
        ids = {"key_id": self.key_id, "grant_id": self.grant_id}
        return {name: value for name, value in ids.items() if value}


def has_ended(records: Records, claims: Mapping[str, Any]) -> bool:
    """Whether the key that asked for a link was revoked since, or the client that asked was disconnected."""
    if "grant_id" in claims and records.get(GRANTS, claims["grant_id"]) is None:
        return True
    if "key_id" not in claims:
        return False
    key = records.get(KEYS, claims["key_id"])
    return key is None or key.value["revoked_at"] is not None


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    method: Literal["GET", "PUT"]
    expires_at: float
    headers: dict[str, str] = field(default_factory=dict)


def attachment(filename: str) -> str:
    """A Content-Disposition in which any filename is only text."""
    return f"attachment; filename*=UTF-8''{quote(filename, safe='')}"


class Links(ABC):
    @abstractmethod
    def upload(self, key: str, size: int, requester: Requester) -> Link:
        """Accepts exactly `size` bytes for the blob."""

    @abstractmethod
    def download(self, key: str, filename: str, requester: Requester) -> Link:
        """Serves the blob as an attachment. Its bytes must never change, since a bucket's link cannot be ended."""


class ServerLinks(Links):
    """Links that Postil's own `/links/{token}` route honours. They end with the key that asked for them."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def upload(self, key: str, size: int, requester: Requester) -> Link:
        return self._sign("PUT", requester, key=key, size=size)

    def download(self, key: str, filename: str, requester: Requester) -> Link:
        return self._sign("GET", requester, key=key, filename=filename)

    def url(self, audience: str, requester: Requester, **claims: object) -> str:
        """`audience` is the one use that it is good for."""
        import jwt

        claims |= {**requester.claims, "aud": audience, "exp": requester.link_expiry()}
        return f"{requester.base_url}/links/{jwt.encode(claims, self._secret, algorithm='HS256')}"

    def verify(self, token: str, audience: str) -> dict[str, Any]:
        import jwt

        try:
            claims = jwt.decode(token, self._secret, algorithms=["HS256"], audience=audience)
        except jwt.ExpiredSignatureError:
            raise Expired("This link has expired. Ask for a new one.") from None
        except jwt.InvalidTokenError:
            raise Forbidden("This link is not valid. Use it exactly as it was given, with its method.") from None
        if has_ended(self._records, claims):
            raise Forbidden("This link ended with the key or the client that asked for it. Ask for a new one.")
        return claims

    def _sign(self, method: Literal["GET", "PUT"], requester: Requester, **claims: object) -> Link:
        expires_at = requester.link_expiry()
        return Link(self.url(method, requester, **claims), method, expires_at)

    @cached_property
    def _secret(self) -> str:
        """Kept in the store, so that any process honours any other's links."""
        stored = self._records.update(
            f"{SYSTEM}/meta", "link-secret", lambda old: None if old else {"secret": secrets.token_hex(32)}
        )
        assert stored is not None
        return str(stored["secret"])


class HostedLinks(ServerLinks):
    """A function's links. Only what may be too large for it goes straight to the bucket.

    Those links outlive their key, and gain it nothing: a download's bytes never change, and `Uploads` takes nothing
    that was sent after the key's end.
    """

    def __init__(self, records: Records, blobs: Blobs, bucket: Links) -> None:
        super().__init__(records)
        self._blobs, self._bucket = blobs, bucket

    def upload(self, key: str, size: int, requester: Requester) -> Link:
        return self._bucket.upload(key, size, requester)

    def download(self, key: str, filename: str, requester: Requester) -> Link:
        blob = self._blobs.head(key)
        if blob and blob.size > HOSTED_REPLY_BYTES:
            return self._bucket.download(key, filename, requester)
        return super().download(key, filename, requester)
