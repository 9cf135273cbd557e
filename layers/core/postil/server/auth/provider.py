"""What the MCP SDK's token, registration and revocation handlers ask of a server. One is made for each request."""

from collections.abc import Callable
from typing import TypeVar

from anyio import to_thread
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl
from starlette.requests import Request

from postil.errors import InvalidArgument
from postil.server.auth.gate import Gate
from postil.server.auth.grants import ACCESS_SECONDS, Grant, Tokens
from postil.server.auth.resources import resource_named

Result = TypeVar("Result")


class _Code(AuthorizationCode):
    grant: Grant


class _Refresh(RefreshToken):
    grant: Grant


class _Access(AccessToken):
    grant: Grant


class Provider(OAuthAuthorizationServerProvider[_Code, _Refresh, _Access]):
    def __init__(self, gate: Gate, request: Request) -> None:
        self._gate, self._request = gate, request

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        client = await self._in_thread(lambda: self._gate.clients.known(client_id))
        if client and client.client_secret:
            # Clients disagree on where a secret goes, whatever they registered. It proves the same in either place.
            is_basic = self._request.headers.get("authorization", "").startswith("Basic ")
            client.token_endpoint_auth_method = "client_secret_basic" if is_basic else "client_secret_post"
        return client

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        # This is RFC 7591's default. The SDK has filled in another.
        if (await self._request.json()).get("token_endpoint_auth_method") is None:
            client_info.token_endpoint_auth_method = "client_secret_basic"
        address = self._request.client.host if self._request.client else ""
        try:
            client = await self._in_thread(lambda: self._gate.clients.register(client_info, address))
        except InvalidArgument as error:
            raise RegistrationError("invalid_redirect_uri", error.message) from None
        # The SDK answers with the object that it passed in.
        client_info.client_id = client.client_id

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        raise TypeError("The consent page's route authorizes, not the SDK's handler.")

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> _Code | None:
        grant = await self._in_thread(lambda: self._gate.grants.of_code(authorization_code))
        if grant is None:
            return None
        return _Code(
            grant=grant,
            code=authorization_code,
            client_id=grant.wish.client_id,
            scopes=grant.wish.scopes,
            expires_at=grant.expires_at,
            code_challenge=grant.wish.code_challenge,
            redirect_uri=AnyUrl(grant.wish.redirect_uri),
            redirect_uri_provided_explicitly=grant.wish.names_redirect_uri,
        )

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: _Code
    ) -> OAuthToken:
        grant = authorization_code.grant
        await self._check_resource(grant)
        # Only a sign-in adds to the approved clients, so it is also when those without a grant are cleared away.
        await self._in_thread(lambda: self._gate.clients.drop_unused(self._gate.grants.client_ids))
        return _reply(await self._in_thread(lambda: self._gate.grants.redeem(grant)))

    async def load_refresh_token(self, client: OAuthClientInformationFull, refresh_token: str) -> _Refresh | None:
        grant = await self._in_thread(lambda: self._gate.grants.of_refresh_token(refresh_token))
        if grant is None:
            return None
        return _Refresh(grant=grant, token=refresh_token, client_id=grant.wish.client_id, scopes=grant.wish.scopes)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: _Refresh, scopes: list[str]
    ) -> OAuthToken:
        grant = refresh_token.grant
        await self._check_resource(grant)
        return _reply(await self._in_thread(lambda: self._gate.grants.refresh(grant, refresh_token.token)))

    async def load_access_token(self, token: str) -> _Access | None:
        grant = await self._in_thread(lambda: self._gate.grants.of_access_token(token))
        if grant is None:
            return None
        return _Access(grant=grant, token=token, client_id=grant.wish.client_id, scopes=grant.wish.scopes)

    async def revoke_token(self, token: _Access | _Refresh) -> None:
        await self._in_thread(lambda: self._gate.grants.end(token.grant.id))

    async def _check_resource(self, grant: Grant) -> None:
        """The SDK reads a token request's `resource`, and passes it to nobody."""
        asked = (await self._request.form()).get("resource")
        if asked and resource_named(str(asked), self._gate.base_url(self._request)) != grant.wish.resource:
            raise TokenError("invalid_target", f"This grant is for {grant.wish.resource} only.")

    async def _in_thread(self, work: Callable[[], Result]) -> Result:
        return await to_thread.run_sync(work, limiter=self._gate.threads)


def _reply(tokens: Tokens | None) -> OAuthToken:
    if tokens is None:
        raise TokenError("invalid_grant", "This was used before, or its key was revoked. Sign in again.")
    return OAuthToken(access_token=tokens.access, refresh_token=tokens.refresh, expires_in=ACCESS_SECONDS)
