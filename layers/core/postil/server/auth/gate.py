"""Turns a request's credentials into a caller."""

from anyio import CapacityLimiter
from starlette.requests import Request

from postil.application.call import Caller
from postil.server.auth.clients import Clients
from postil.server.auth.credential import Credential, Unauthenticated
from postil.server.auth.grants import Grants
from postil.server.auth.issuer import IssuerTokens
from postil.server.auth.keys import Keys
from postil.server.auth.resources import METADATA_PATH, resource_path
from postil.server.auth.sign_ins import SignIns
from postil.server.auth.sites import base_url
from postil.server.service import Service


class Gate:
    def __init__(self, service: Service) -> None:
        records = service.store.backends.records
        self.settings = service.store.settings
        self._is_hosted = service.folders is None
        self.keys = Keys(records)
        self.sign_ins = SignIns(records, self.keys)
        self.clients = Clients(records, self.settings)
        self.grants = Grants(records, self.keys, self.settings.public_url)
        # The shared threads may all be held by adds that wait, and the consent page's by clients' slow sites.
        self.threads, self.consent_threads = CapacityLimiter(40), CapacityLimiter(10)
        # In the order in which they are asked. An Authorization header wins over a cookie.
        self._credentials: list[Credential] = [self.keys, self.sign_ins]
        if self.settings.oauth_issuer:
            self._credentials.insert(0, IssuerTokens(self.settings.oauth_issuer, self.settings))
            if not self._is_hosted:
                # This is for good, as with a key: a server started later without the setting must not be open.
                self.keys.require()
        else:
            self._credentials.insert(0, self.grants)

    def is_open(self) -> bool:
        """Asked on each request, since another process may make the first key."""
        return not (self._is_hosted or self.keys.are_required())

    def identify(self, request: Request) -> Caller:
        """For a store that is not open."""
        for credential in self._credentials:
            if caller := credential.identify(request):
                return caller
        raise Unauthenticated(
            "Sign in, or send `Authorization: Bearer KEY`. This server's owner makes a key with `postil keys create`."
        )

    def challenge(self, request: Request) -> dict[str, str]:
        """The headers of a 401."""
        challenge = 'Bearer realm="postil"'
        if "authorization" in request.headers:
            challenge += ', error="invalid_token"'
        metadata_url = self.base_url(request) + METADATA_PATH + resource_path(request.scope["path"])
        challenge += f', resource_metadata="{metadata_url}"'
        if self.settings.oauth_scopes:
            scopes = " ".join(self.settings.oauth_scopes.split())
            challenge += f', scope="{scopes}"'
        return {"WWW-Authenticate": challenge}

    def base_url(self, request: Request) -> str:
        return base_url(request, self.settings.public_url)

    def is_secure(self, request: Request) -> bool:
        return request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")
