"""The metadata from which an MCP client learns where to sign in (RFC 9728), and how (RFC 8414)."""

from collections.abc import Awaitable, Callable

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from mcp.server.auth import routes as sdk

from postil.errors import NotFound
from postil.server.auth.gate import Gate
from postil.server.auth.resources import MCP_PATHS, METADATA_PATH, resource_path

router = APIRouter()

_CLIENT_METHODS = ["client_secret_post", "client_secret_basic", "none"]


async def issuing_gate(request: Request) -> Gate:
    """The gate of a server that is its own authorization server. Any other has no such routes."""
    gate: Gate = request.app.state.gate
    if gate.settings.oauth_issuer:
        raise NotFound(f"This server issues no tokens. Sign in at {gate.settings.oauth_issuer}.")
    if await to_thread.run_sync(gate.is_open, limiter=gate.threads):
        raise NotFound("This server has no keys, so it needs no sign-in. Connect without one.")
    return gate


async def _protected_resource(request: Request) -> Response:
    gate: Gate = request.app.state.gate
    settings, base_url = gate.settings, gate.base_url(request)
    if not settings.oauth_issuer:
        await issuing_gate(request)
    metadata = {
        "resource": base_url + resource_path(request.scope["path"].removeprefix(METADATA_PATH)),
        "resource_name": "Postil",
        "authorization_servers": [settings.oauth_issuer or base_url],
        "bearer_methods_supported": ["header"],
    }
    if settings.oauth_scopes:
        metadata["scopes_supported"] = settings.oauth_scopes.split()
    return JSONResponse(metadata)


async def _authorization_server(request: Request) -> Response:
    """Made for each request, since a function behind a gateway is not told its own address."""
    gate = await issuing_gate(request)
    base_url = gate.base_url(request)
    metadata = {
        "issuer": base_url,
        "authorization_endpoint": base_url + sdk.AUTHORIZATION_PATH,
        "token_endpoint": base_url + sdk.TOKEN_PATH,
        "registration_endpoint": base_url + sdk.REGISTRATION_PATH,
        "revocation_endpoint": base_url + sdk.REVOCATION_PATH,
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": _CLIENT_METHODS,
        "revocation_endpoint_auth_methods_supported": _CLIENT_METHODS,
        "client_id_metadata_document_supported": gate.settings.oauth_client_documents,
        "authorization_response_iss_parameter_supported": True,
    }
    return JSONResponse(metadata)


def _publish(path: str, handler: Callable[[Request], Awaitable[Response]]) -> None:
    methods = ["GET", "OPTIONS"]
    router.add_route(path, sdk.cors_middleware(handler, methods), methods, include_in_schema=False)  # type: ignore[arg-type]


for _path in ("", *MCP_PATHS):
    _publish(METADATA_PATH + _path, _protected_resource)
_publish("/.well-known/oauth-authorization-server", _authorization_server)
