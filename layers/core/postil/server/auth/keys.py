"""API keys: shown once, stored as hashes, each with one workspace and one role."""

import hashlib
import hmac
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Final

from pydantic import BaseModel
from starlette.requests import Request

from postil.application.call import ROLES, Caller, Role
from postil.errors import InvalidArgument, NotFound
from postil.server.auth.credential import Credential, Unauthenticated, bearer_token
from postil.settings import NAME_PATTERN
from postil.storage.links import KEYS
from postil.storage.records import SYSTEM, Json, Records

KEY_PREFIX: Final = "postil_"

_SWITCH = (f"{SYSTEM}/meta", "authentication")
_ID = "[0-9a-f]{12}"
_KEY = re.compile(f"{KEY_PREFIX}({_ID})_[0-9a-f]{{64}}")
_MAX_NAME_CHARS = 100


def digest(secret: str) -> str:
    """Our secrets are 256 random bits, so a salt or a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


class Key(BaseModel):
    """All that may be shown of a key after it was made."""

    id: str
    name: str
    workspace: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None = None

    @property
    def caller(self) -> Caller:
        return Caller(self.workspace, self.role, self.name, self.id)


class Keys(Credential):
    """Nothing about a key is cached, so a revocation holds on every instance from its next request."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._required = False

    def identify(self, request: Request) -> Caller | None:
        token = bearer_token(request)
        return None if token is None else self.checked(token).caller

    def checked(self, secret: str) -> Key:
        key = self.verify(secret.strip())
        if key is None:
            raise Unauthenticated("This key is wrong or revoked. Use one from `postil keys create`.")
        return key

    def are_required(self) -> bool:
        self._required = self._required or self._records.get(*_SWITCH) is not None
        return self._required

    def require(self) -> None:
        """Turns authentication on for good: revoking the last key must not open the store."""
        self._records.update(*_SWITCH, lambda old: None if old else {"since": _now().isoformat()})

    def create(self, name: str, workspace: str = "default", role: Role = "write") -> tuple[Key, str]:
        """Also returns the secret, which cannot be had again."""
        if not name.strip() or len(name) > _MAX_NAME_CHARS or not name.isprintable():
            raise InvalidArgument(f"Give the key a name of 1 to {_MAX_NAME_CHARS} printable characters.")
        if not re.fullmatch(NAME_PATTERN, workspace):
            raise InvalidArgument(
                "A workspace's name is 1 to 64 of A-Z, a-z, 0-9, '.', '_' and '-', starting with a letter or digit."
            )
        if role not in ROLES:
            raise InvalidArgument(f"A key's role is one of {', '.join(ROLES)}.", ROLES)
        self.require()
        key = Key(id=secrets.token_hex(6), name=name, workspace=workspace, role=role, created_at=_now())
        secret = f"{KEY_PREFIX}{key.id}_{secrets.token_hex(32)}"
        self._records.put(KEYS, key.id, key.model_dump(mode="json") | {"sha256": digest(secret)}, None)
        return key, secret

    @contextmanager
    def lent(self, name: str, workspace: str) -> Iterator[str]:
        """Yields the secret of a key that leaves no trace after the block."""
        key, secret = self.create(name, workspace)
        try:
            yield secret
        finally:
            self._records.delete(KEYS, key.id)

    def list(self) -> list[Key]:
        """Oldest first, the revoked ones too."""
        keys = (Key.model_validate(record.value) for record in self._records.scan(KEYS))
        return sorted(keys, key=lambda key: key.created_at)

    def revoke(self, key_id: str) -> Key:
        def change(old: Json | None) -> Json | None:
            return old | {"revoked_at": _now().isoformat()} if old and not old["revoked_at"] else None

        value = self._records.update(KEYS, key_id, change) if re.fullmatch(_ID, key_id) else None
        if value is None:
            # The argument is not repeated: it may be the key itself.
            raise NotFound("No key has that id. `postil keys list` shows the ids.")
        return Key.model_validate(value)

    def verify(self, secret: str) -> Key | None:
        """The key, unless it is unknown or revoked."""
        match = _KEY.fullmatch(secret)
        value = self._live(match[1]) if match else None
        return Key.model_validate(value) if value and hmac.compare_digest(value["sha256"], digest(secret)) else None

    def get(self, key_id: str) -> Key | None:
        """The key, unless it is revoked."""
        value = self._live(key_id)
        return Key.model_validate(value) if value else None

    def _live(self, key_id: str) -> Json | None:
        record = self._records.get(KEYS, key_id)
        return record.value if record and not record.value["revoked_at"] else None


def _now() -> datetime:
    return datetime.now(UTC)
