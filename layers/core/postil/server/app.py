"""The HTTP application: MCP, the JSON routes and signed links."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Scope, Send

from postil.errors import InvalidArgument, PostilError, classify
from postil.server.auth.gate import Gate
from postil.server.auth.middleware import Access
from postil.server.limits import BodyLimit, max_body_bytes
from postil.server.protocol import PostilServer
from postil.server.replies import error_reply
from postil.server.routes import (
    clients,
    consent,
    discovery,
    documents,
    findings,
    library,
    links,
    oauth,
    signin,
    tools,
    viewer,
)
from postil.server.service import Service
from postil.server.tool_sets import TOOL_SETS, ToolSet
from postil.validation import plain_faults
from postil.version import __version__


class _McpEndpoint:
    """A session manager for each lifespan: the SDK's runs only once, and Mangum has a lifespan per invocation."""

    def __init__(self, service: Service, tool_set: ToolSet) -> None:
        self.path = tool_set.path
        self._server = PostilServer(service, tool_set=tool_set)
        self._max_body_bytes = max_body_bytes(service.store.settings)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._app = self._server.streamable_http_app(
            streamable_http_path=self.path,
            stateless_http=True,
            json_response=True,
            max_request_body_size=self._max_body_bytes,
            # Access checks the host, for every route; the SDK's check would answer 421 behind a gateway.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        async with self._server.session_manager.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


def create_app(service: Service) -> FastAPI:
    endpoints = [_McpEndpoint(service, tool_set) for tool_set in TOOL_SETS.values()]

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as running:
            for endpoint in endpoints:
                await running.enter_async_context(endpoint.running())
            yield

    app = FastAPI(
        title="Postil",
        version=__version__,
        lifespan=lifespan,
        openapi_url="/api/openapi.json",
        # These pages load scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        exception_handlers={PostilError: _explain, RequestValidationError: _explain, Exception: _explain},
    )
    app.state.service, app.state.gate = service, Gate(service)
    # A route, since a mount would redirect `/mcp`. POST only: a GET would open a stream that never says anything.
    for endpoint in endpoints:
        app.add_route(endpoint.path, endpoint, methods=["POST"], include_in_schema=False)  # type: ignore[arg-type]
    app.add_api_route("/health", _health, tags=["server"])
    for routes in (tools, documents, findings, library, links, signin, clients, discovery, oauth, consent, viewer):
        app.include_router(routes.router)
    app.add_middleware(BodyLimit, settings=service.store.settings)
    app.add_middleware(Access, gate=app.state.gate)
    return app


async def _health() -> dict[str, str]:
    return {"status": "ok"}


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        given = {"body": error.body, "query": request.query_params, "path": request.path_params}
        found = plain_faults(error.errors(), given)[:10]
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in found)
        return error_reply(InvalidArgument(f"Correct the request ({faults}). /api/openapi.json describes it."))
    return error_reply(classify(error))
