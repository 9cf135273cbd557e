"""The URLs that a token can be for (RFC 8707): one for each tool set."""

from typing import Final

from pydantic import AnyHttpUrl, ValidationError

METADATA_PATH: Final = "/.well-known/oauth-protected-resource"
WHOLE_SERVER: Final = "/mcp"
"""A token for this path is good on every route. One for another tool set's is good on that alone."""
MCP_PATHS: Final = (WHOLE_SERVER, "/mcp/read", "/mcp/research")


def resource_path(request_path: str) -> str:
    """The path of the narrowest resource that covers a request."""
    path = request_path.rstrip("/")
    return path if path in MCP_PATHS else WHOLE_SERVER


def resource_named(asked: str | None, base_url: str) -> str | None:
    """This server's own spelling of the resource that a client asks for. None if it is not this server's."""
    if not asked or _normal(asked) == _normal(base_url):
        return base_url + WHOLE_SERVER
    for path in MCP_PATHS:
        if _normal(asked) == _normal(base_url + path):
            return base_url + path
    return None


def _normal(url: str) -> str:
    """Clients differ in the host's case, a default port and a closing slash."""
    try:
        return str(AnyHttpUrl(url)).rstrip("/")
    except ValidationError:
        return url
