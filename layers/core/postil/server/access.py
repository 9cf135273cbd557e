"""Decides who a request comes from, and leaves that in `request.state.caller`."""

import ipaddress
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from postil.errors import Forbidden
from postil.server.caller import Caller
from postil.server.replies import error_reply
from postil.server.service import Service


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class Access:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request = Request(scope)
            if not _is_from_this_machine(request):
                error = Forbidden("A store without keys answers only at a loopback address, and no other site's pages.")
                await error_reply(error)(scope, receive, send)
                return
            request.state.caller = Caller(self._service.library.settings.workspace)
        await self._app(scope, receive, send)


def _is_from_this_machine(request: Request) -> bool:
    """A web page can make a browser call 127.0.0.1, also under the page's own name (DNS rebinding)."""
    origin = request.headers.get("origin")
    try:
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname
        return is_loopback(host) and (origin is None or is_loopback(urlsplit(origin).hostname))
    except ValueError:
        return False
