"""Links: signed, expiring URLs through which large files bypass the tools."""

import secrets
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Final, Literal
from urllib.parse import quote

from postil.errors import Expired, Forbidden
from postil.storage.records import SYSTEM, Records

LINK_SECONDS: Final = 3600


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
    """`base_url` is this server as the caller reaches it; a bucket's own links ignore it."""

    @abstractmethod
    def upload(self, key: str, size: int, base_url: str) -> Link:
        """Accepts exactly `size` bytes for the blob."""

    @abstractmethod
    def download(self, key: str, filename: str, base_url: str) -> Link:
        """Serves the blob as an attachment."""


class ServerLinks(Links):
    """Links that Postil's own `/links/{token}` route honours."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def upload(self, key: str, size: int, base_url: str) -> Link:
        return self._sign("PUT", base_url, key=key, size=size)

    def download(self, key: str, filename: str, base_url: str) -> Link:
        return self._sign("GET", base_url, key=key, filename=filename)

    def token(self, audience: str, **claims: object) -> str:
        """`audience` is the one use that it is good for."""
        import jwt

        expires_at = int(time.time()) + LINK_SECONDS
        return jwt.encode({**claims, "aud": audience, "exp": expires_at}, self._secret, algorithm="HS256")

    def verify(self, token: str, audience: str) -> dict[str, Any]:
        import jwt

        try:
            return jwt.decode(token, self._secret, algorithms=["HS256"], audience=audience)
        except jwt.ExpiredSignatureError:
            raise Expired("This link has expired. Ask for a new one.") from None
        except jwt.InvalidTokenError:
            raise Forbidden("This link is not valid. Use it exactly as it was given, with its method.") from None

    def _sign(self, method: Literal["GET", "PUT"], base_url: str, **claims: object) -> Link:
        expires_at = int(time.time()) + LINK_SECONDS
        return Link(f"{base_url}/links/{self.token(method, **claims)}", method, expires_at)

    @cached_property
    def _secret(self) -> str:
        """Kept in the store, so that any process honours any other's links."""
        stored = self._records.update(
            f"{SYSTEM}/meta", "link-secret", lambda old: None if old else {"secret": secrets.token_hex(32)}
        )
        assert stored is not None
        return str(stored["secret"])
