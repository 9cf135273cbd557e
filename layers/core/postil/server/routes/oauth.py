"""The endpoints that a client's own code calls to sign in. The MCP SDK's handlers serve them."""

from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.routes import REGISTRATION_PATH, REVOCATION_PATH, TOKEN_PATH, cors_middleware
from mcp.server.auth.settings import ClientRegistrationOptions

from postil.errors import LimitExceeded
from postil.server.auth.provider import Provider
from postil.server.routes.discovery import issuing_gate

router = APIRouter()


async def _register(request: Request) -> Response:
    provider = Provider(await issuing_gate(request), request)
    try:
        return await RegistrationHandler(provider, ClientRegistrationOptions(enabled=True)).handle(request)
    except LimitExceeded as error:
        return JSONResponse({"error": "temporarily_unavailable", "error_description": error.message}, 429)


async def _token(request: Request) -> Response:
    provider = Provider(await issuing_gate(request), request)
    reply: Response = await TokenHandler(provider, ClientAuthenticator(provider)).handle(request)
    return reply


async def _revoke(request: Request) -> Response:
    provider = Provider(await issuing_gate(request), request)
    return await RevocationHandler(provider, ClientAuthenticator(provider)).handle(request)


def _serve(path: str, handler: Callable[[Request], Awaitable[Response]]) -> None:
    """To any site's pages too, such as an inspector's: no cookie counts here."""
    methods = ["POST", "OPTIONS"]
    router.add_route(path, cors_middleware(handler, methods), methods, include_in_schema=False)  # type: ignore[arg-type]


_serve(REGISTRATION_PATH, _register)
_serve(TOKEN_PATH, _token)
_serve(REVOCATION_PATH, _revoke)
