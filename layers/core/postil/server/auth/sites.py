"""Tells this server's own pages and programs from other sites' pages, which can make a browser call it."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.requests import Request


def base_url(request: Request, public_url: str | None) -> str:
    """This server's address, without a closing slash."""
    return (public_url or str(request.base_url)).rstrip("/")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_from_this_machine(request: Request) -> bool:
    """The name counts too: a page can reach 127.0.0.1 under its own (DNS rebinding)."""
    with suppress(ValueError):
        # Behind a proxy on this machine, uvicorn reports the address in X-Forwarded-For.
        if request.client and not ipaddress.ip_address(request.client.host).is_loopback:
            return False
    return is_loopback(_site(f"//{request.headers.get('host', '')}")[0])


def is_from_another_site(request: Request, public_url: str | None) -> bool:
    """Another port is another site, though SameSite cookies do not think so."""
    headers = request.headers
    if (origin := headers.get("origin")) is None:
        follows_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_link
    addressed = _site(f"//{headers.get('host', '')}")
    own = [_site(public_url)] if public_url else []
    if not public_url or is_loopback(addressed[0]):
        own.append(addressed)
    return _site(origin)[0] is None or _site(origin) not in own


def _site(url: str) -> tuple[str | None, int | None]:
    """Without the scheme, which a proxy that ends TLS hides."""
    try:
        parts = urlsplit(url)
        return parts.hostname, None if parts.port in (80, 443) else parts.port
    except ValueError:
        return None, None
