"""Errors as HTTP replies."""

from starlette.responses import JSONResponse

from postil.errors import PostilError

_STATUS = {
    "invalid_argument": 400,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "confirmation_required": 409,
    "expired": 410,
    "limit_exceeded": 413,
    "unsupported_format": 415,
    "encrypted": 422,
    "unreadable": 422,
    "unavailable": 503,
    "storage_full": 507,
}


def error_reply(error: PostilError, status: int | None = None) -> JSONResponse:
    body = error.as_json() | {"message": error.message.encode(errors="replace").decode()}
    return JSONResponse({"error": body}, status or _STATUS.get(error.code, 500))
