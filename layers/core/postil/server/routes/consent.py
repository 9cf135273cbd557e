"""`/authorize`: the page where a person connects a client by giving a key.

The request travels in the page's address and is checked at each step, so nothing is stored until the key is right.
The SDK's handler is not used. It redirects on an error, which lets anyone who registers send people anywhere.
"""

import re
from dataclasses import dataclass
from html import escape
from urllib.parse import urlsplit

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from mcp.server.auth.handlers.authorize import AuthorizationRequest
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.routes import AUTHORIZATION_PATH
from mcp.shared.auth import InvalidRedirectUriError
from pydantic import ValidationError

from postil.errors import InvalidArgument, NotFound
from postil.server.auth.clients import Client
from postil.server.auth.credential import Unauthenticated
from postil.server.auth.gate import Gate
from postil.server.auth.grants import Wish
from postil.server.auth.resources import resource_named
from postil.server.auth.sites import is_loopback
from postil.server.routes.discovery import issuing_gate

router = APIRouter(include_in_schema=False)

_MAX_QUERY_CHARS = 8_000
_HEADERS = {
    # There is no `form-action`, since browsers apply it to the redirect to the client, and to each one after that.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    # With `no-referrer`, the form would be posted from the origin `null`, and refused.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_PAGE = """<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>Connect to Postil</title>
  <link rel="icon" href="static/icon.svg">
  <link rel="stylesheet" href="static/base.css">
  <link rel="stylesheet" href="static/consent.css">
</head>
<body><main class="consent">{content}</main></body>
</html>
"""
_FORM = """
<form class="form" method="post" action="?{query}">
  <h1>Connect <bdi>{name}</bdi> to Postil?</h1>
  <p>It will be able to do what your key can, at {resource}, until the key is revoked. It does not get the key.</p>
  <p>You will return to <strong>{destination}</strong>. A client chooses its own name, so go on only if you started
    this there yourself.</p>
  <label>Key <input name="key" type="password" autocomplete="off" required autofocus></label>
  <p class="fault" role="alert">{fault}</p>
  <div class="actions"><a class="button" href="{cancel}">Cancel</a><button class="primary">Connect</button></div>
</form>
"""
_REFUSAL = '<div class="form"><h1>This client cannot be connected</h1><p class="fault" role="alert">{fault}</p></div>'


@dataclass(frozen=True)
class _Asking:
    client: Client
    wish: Wish
    state: str | None
    issuer: str

    def answer(self, **fields: str) -> str:
        """The address that takes these fields back to the client."""
        return construct_redirect_uri(self.wish.redirect_uri, **fields, state=self.state, iss=self.issuer)


@router.api_route(AUTHORIZATION_PATH, methods=["GET", "POST"])
async def authorize(request: Request) -> Response:
    gate = await issuing_gate(request)
    secret = None
    if request.method == "POST":
        async with request.form() as form:
            secret = str(form.get("key", ""))
    return await to_thread.run_sync(_answer, gate, request, secret, limiter=gate.consent_threads)


def _answer(gate: Gate, request: Request, secret: str | None) -> Response:
    try:
        asking = _checked(gate, request)
    except (InvalidArgument, NotFound) as error:
        return _page(_REFUSAL, 400, fault=error.message)
    if secret is None:
        return _form(request, asking)
    try:
        key = gate.keys.checked(secret)
    except Unauthenticated as error:
        return _form(request, asking, 403, error.message)
    gate.clients.approve(asking.client)
    code = gate.grants.start(key, asking.wish)
    # After a 307, the browser would post the key to the client.
    return RedirectResponse(asking.answer(code=code), 303, _HEADERS)


def _checked(gate: Gate, request: Request) -> _Asking:
    if len(request.scope["query_string"]) > _MAX_QUERY_CHARS:
        raise InvalidArgument(f"The client's request has more than {_MAX_QUERY_CHARS:,} characters.")
    try:
        asked = AuthorizationRequest.model_validate(dict(request.query_params))
    except ValidationError as error:
        names = ", ".join(str(fault["loc"][0]) for fault in error.errors())
        raise InvalidArgument(
            f"The client must use the code flow with PKCE (S256). Missing or wrong: {names}."
        ) from None
    if not re.fullmatch(r"[A-Za-z0-9_-]{43}", asked.code_challenge):
        raise InvalidArgument("The client's `code_challenge` must be a SHA-256 hash in base64url, without padding.")
    base_url = gate.base_url(request)
    resource = resource_named(asked.resource, base_url)
    if resource is None:
        raise InvalidArgument(f"The client asks for another server's `resource`. Give it the URL {base_url}/mcp.")
    client = gate.clients.asking(asked.client_id)
    try:
        redirect_uri = client.validate_redirect_uri(asked.redirect_uri)
    except InvalidRedirectUriError:
        raise InvalidArgument("The client must name a `redirect_uri` that it has registered.") from None
    wish = Wish(
        client_id=client.client_id,
        client_name=client.name,
        redirect_uri=str(redirect_uri),
        names_redirect_uri=asked.redirect_uri is not None,
        code_challenge=asked.code_challenge,
        resource=resource,
        scopes=(asked.scope or "").split(),
    )
    return _Asking(client, wish, asked.state, base_url)


def _form(request: Request, asking: _Asking, status: int = 200, fault: str = "") -> Response:
    return _page(
        _FORM,
        status,
        query=str(request.query_params),
        name=asking.wish.client_name,
        resource=asking.wish.resource,
        destination=_destination(asking.wish.redirect_uri),
        cancel=asking.answer(error="access_denied"),
        fault=fault,
    )


def _destination(redirect_uri: str) -> str:
    parts = urlsplit(redirect_uri)
    if parts.scheme not in ("http", "https"):
        # What follows an app's own scheme can be made to look like any host.
        return f"the app on this device that opens {parts.scheme}: links"
    if is_loopback(parts.hostname):
        return f"a program on this device ({parts.netloc})"
    return parts.netloc


def _page(template: str, status: int, **texts: str) -> Response:
    content = template.format(**{name: escape(text) for name, text in texts.items()})
    return HTMLResponse(_PAGE.format(content=content), status, _HEADERS)
