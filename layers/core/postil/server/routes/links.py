"""`/links/TOKEN`: signed uploads and downloads. The token is the credential."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from anyio import open_file, to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse

from postil.application.client.linked_files import LINKED_FILES, follow
from postil.errors import Forbidden, InvalidArgument, NotFound
from postil.server.routes.context import CurrentService
from postil.server.service import Service
from postil.storage.links import ServerLinks, attachment, has_ended

router = APIRouter(prefix="/links", include_in_schema=False)


def _claims(service: Service, token: str, method: str) -> dict[str, Any]:
    return ServerLinks(service.store.backends.records).verify(token, method)


@router.put("/{token}", status_code=204)
async def upload(token: str, request: Request, service: CurrentService) -> None:
    claims = await to_thread.run_sync(_claims, service, token, "PUT")
    wrong_size = InvalidArgument(
        f"This link takes exactly {claims['size']:,} bytes. Get another from knowledge-upload."
    )
    with TemporaryDirectory(prefix="postil-") as folder:
        path, size = Path(folder, "upload"), 0
        async with await open_file(path, "wb") as file:
            async for piece in request.stream():
                if (size := size + len(piece)) > claims["size"]:
                    raise wrong_size
                await file.write(piece)
        if size != claims["size"]:
            raise wrong_size
        # Sending may take any time, and the key may have been revoked meanwhile.
        if await to_thread.run_sync(has_ended, service.store.backends.records, claims):
            raise Forbidden("This link ended with the key or the client that asked for it. Ask for a new one.")
        await to_thread.run_sync(service.store.backends.blobs.put, claims["key"], path)


@router.get("/{token}")
def download(token: str, service: CurrentService) -> Response:
    claims, blobs = _claims(service, token, "GET"), service.store.backends.blobs
    blob = blobs.head(claims["key"])
    if blob is None:
        raise NotFound("The file behind this link has been removed.")
    # Never shown in place: an HTML or SVG original could run scripts as this site.
    headers = {
        "Content-Disposition": attachment(claims["filename"]),
        "Cache-Control": "no-store",
        "Content-Length": str(blob.size),
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingResponse(blobs.stream(blob.key), headers=headers, media_type="application/octet-stream")


@router.get("/{token}/{filename}")
def linked_file(token: str, filename: str, request: Request, service: CurrentService) -> Response:
    if filename not in LINKED_FILES:
        raise NotFound("This link names no file. Use it exactly as it was given.")
    base_url = (service.store.settings.public_url or str(request.base_url)).rstrip("/")
    content = follow(service.store, token, filename, base_url)
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    if isinstance(content, str):
        return RedirectResponse(content, headers=headers)
    headers["Content-Disposition"] = attachment(filename)
    return Response(content, headers=headers, media_type=LINKED_FILES[filename].media_type)
