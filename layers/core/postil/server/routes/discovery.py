"""Protected-resource metadata (RFC 9728), from which an MCP client learns where to sign in."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from postil.errors import NotFound
from postil.server.auth.gate import METADATA_PATH, Gate

router = APIRouter(prefix=METADATA_PATH, include_in_schema=False)


@router.get("")
@router.get("/mcp")
async def protected_resource(request: Request) -> Response:
    gate: Gate = request.app.state.gate
    settings = gate.settings
    if not settings.oauth_issuer:
        raise NotFound("This server has no OAuth issuer. Send a key as `Authorization: Bearer KEY`.")
    metadata = {
        "resource": f"{gate.base_url(request)}/mcp",
        "resource_name": "Postil",
        "authorization_servers": [settings.oauth_issuer],
        "bearer_methods_supported": ["header"],
        **({"scopes_supported": settings.oauth_scopes.split()} if settings.oauth_scopes else {}),
    }
    return JSONResponse(metadata, headers={"Access-Control-Allow-Origin": "*"})
