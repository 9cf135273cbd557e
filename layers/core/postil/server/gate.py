"""Turns a request's credentials into a caller."""

from typing import Final

from starlette.requests import Request

from postil.server.caller import Caller, Unauthenticated
from postil.server.keys import KEY_PREFIX, Key, Keys
from postil.server.oauth import Issuer
from postil.server.service import Service
from postil.server.signins import SignIns

METADATA_PATH: Final = "/.well-known/oauth-protected-resource"


class Gate:
    def __init__(self, service: Service) -> None:
        records = service.library.backends.records
        self.settings = service.library.settings
        self._is_hosted = service.folders is None
        self._keys = Keys(records)
        self.sign_ins = SignIns(records, self._keys)
        self._issuer = Issuer(url, self.settings) if (url := self.settings.oauth_issuer) else None
        if self._issuer and not self._is_hosted:
            # For good, as with a key: a server started later without the setting must not lay the store open.
            self._keys.require()

    def is_open(self) -> bool:
        """Asked on each request, since another process may make the first key."""
        return not (self._is_hosted or self._keys.are_required())

    def identify(self, request: Request) -> Caller:
        """For a store that is not open."""
        if (header := request.headers.get("authorization")) is not None:
            scheme, _, token = header.partition(" ")
            if scheme.lower() != "bearer":
                raise Unauthenticated("Send the key as `Authorization: Bearer KEY`.")
            if self._issuer and not token.strip().startswith(KEY_PREFIX):
                return self._issuer.identify(token.strip())
            return self.key(token).caller
        if (cookie := request.cookies.get(self.cookie_name(request))) is None:
            raise Unauthenticated(
                "This server needs `Authorization: Bearer KEY`. Its owner makes a key with `postil keys create`."
            )
        if (key := self.sign_ins.verify(cookie)) is None:
            raise Unauthenticated("This sign-in has ended, or its key was revoked. Sign in again.")
        return key.caller

    def key(self, secret: str) -> Key:
        if (key := self._keys.verify(secret.strip())) is None:
            raise Unauthenticated("This key is wrong or revoked. Use one from `postil keys create`.")
        return key

    def challenge(self, request: Request) -> dict[str, str]:
        """The headers of a 401."""
        fault = ', error="invalid_token"' if "authorization" in request.headers else ""
        metadata = f', resource_metadata="{self.base_url(request)}{METADATA_PATH}/mcp"' if self._issuer else ""
        return {"WWW-Authenticate": f'Bearer realm="postil"{fault}{metadata}'}

    def base_url(self, request: Request) -> str:
        return (self.settings.public_url or str(request.base_url)).rstrip("/")

    def is_secure(self, request: Request) -> bool:
        return request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")

    def cookie_name(self, request: Request) -> str:
        """Browsers share cookies between ports, so two servers on one machine would sign each other out."""
        port = request.headers.get("host", "").rpartition(":")[2]
        return f"postil_session_{port}" if port.isascii() and port.isdigit() else "postil_session"
