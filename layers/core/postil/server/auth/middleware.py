"""Decides who a request comes from, and leaves that in `request.state.caller`."""

import logging

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from postil.application.call import Caller
from postil.errors import Forbidden, PostilError, classify
from postil.server.auth.credential import Unauthenticated
from postil.server.auth.gate import Gate
from postil.server.auth.sites import is_from_another_site, is_from_this_machine
from postil.server.replies import error_reply

_log = logging.getLogger(__name__)

# Whatever is not named here needs a credential. These get no caller, so they cannot reach a workspace by mistake.
_PUBLIC_PATHS = ("/", "/health", "/favicon.ico", "/register", "/token", "/revoke")
_PUBLIC_PREFIXES = ("/static/", "/links/", "/.well-known/")
# These need no credential either, but take a key, and only from this server's own pages.
_SIGN_IN_PATHS = ("/api/session", "/authorize")


class Access:
    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app, self._gate = app, gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            refusal = await to_thread.run_sync(self._refusal, Request(scope), limiter=self._gate.threads)
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, request: Request) -> Response | None:
        try:
            self._admit(request)
        except Unauthenticated as error:
            reply = error_reply(error, 401)
            reply.headers.update(self._gate.challenge(request))
            return reply
        except Exception as error:
            if not isinstance(error, PostilError):
                _log.exception("A credential could not be checked")
            return error_reply(classify(error))
        return None

    def _admit(self, request: Request) -> None:
        gate, path = self._gate, request.scope["path"]
        is_open = gate.is_open()
        if is_open and not is_from_this_machine(request):
            raise Forbidden(
                "A store without keys answers only at a loopback address. Use 127.0.0.1, or run `postil keys create`."
            )
        if path in _PUBLIC_PATHS or path.startswith(_PUBLIC_PREFIXES):
            return
        if is_from_another_site(request, gate.settings.public_url):
            raise Forbidden(
                "Another site's page may not call this server. If the page is its own, behind a proxy, "
                "set POSTIL_PUBLIC_URL to the address in the browser."
            )
        if path not in _SIGN_IN_PATHS:
            request.state.caller = Caller(gate.settings.workspace) if is_open else gate.identify(request)
