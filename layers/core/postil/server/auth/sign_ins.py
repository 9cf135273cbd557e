"""A browser's sign-ins. Its cookie stands for a key without holding it, and is worth nothing once the key is."""

import re
import secrets
import time
from typing import Final

from starlette.requests import Request

from postil.application.call import Caller
from postil.server.auth.credential import Credential, Unauthenticated
from postil.server.auth.keys import Key, Keys, digest
from postil.storage.records import SYSTEM, Records

SIGN_IN_SECONDS: Final = 7 * 24 * 3600

_SIGN_INS = f"{SYSTEM}/sign-ins"
_TOKEN = re.compile(r"([0-9]{12})\.[0-9a-f]{64}")


class SignIns(Credential):
    def __init__(self, records: Records, keys: Keys) -> None:
        self._records, self._keys = records, keys

    def identify(self, request: Request) -> Caller | None:
        cookie = request.cookies.get(cookie_name(request))
        if cookie is None:
            return None
        key = self.verify(cookie)
        if key is None:
            raise Unauthenticated("This sign-in has ended, or its key was revoked. Sign in again.")
        return key.caller

    def start(self, key: Key, seconds: float = SIGN_IN_SECONDS) -> str:
        """Returns the cookie's value."""
        # They sort by expiry, so each new one clears away a few that have lapsed.
        for record in self._records.page(_SIGN_INS, limit=5):
            if _has_lapsed(record.key):
                self._records.delete(_SIGN_INS, record.key)
        token = f"{int(time.time() + seconds):012}.{secrets.token_hex(32)}"
        self._records.put(_SIGN_INS, _record_key(token), {"key_id": key.id})
        return token

    def verify(self, token: str) -> Key | None:
        if not _TOKEN.fullmatch(token) or _has_lapsed(token):
            return None
        record = self._records.get(_SIGN_INS, _record_key(token))
        return self._keys.get(record.value["key_id"]) if record else None

    def end(self, token: str) -> None:
        if _TOKEN.fullmatch(token) and self._records.get(_SIGN_INS, _record_key(token)):
            self._records.delete(_SIGN_INS, _record_key(token))


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, so two servers on one machine would sign each other out."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"postil_session_{port}" if port.isascii() and port.isdigit() else "postil_session"


def _record_key(token: str) -> str:
    return f"{token[:12]}-{digest(token)}"


def _has_lapsed(token_or_key: str) -> bool:
    return int(token_or_key[:12]) <= time.time()
