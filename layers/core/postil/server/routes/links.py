"""`/links/TOKEN`: signed uploads and downloads. The token is the credential."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from anyio import open_file, to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse

from postil.application.client.annotation_files import linked_csv
from postil.errors import InvalidArgument, NotFound
from postil.server.routes.context import CurrentService
from postil.server.service import Service
from postil.storage.links import ServerLinks, attachment

router = APIRouter(prefix="/links", include_in_schema=False)


def _claims(service: Service, token: str, method: str) -> dict[str, Any]:
    links = service.store.backends.links
    if not isinstance(links, ServerLinks):
        raise NotFound("This server's links lead to its bucket. Use the link exactly as it was given.")
    return links.verify(token, method)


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
        "Content-Length": str(blob.size),
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingResponse(blobs.stream(blob.key), headers=headers, media_type="application/octet-stream")


@router.get("/{token}/annotations.csv")
def annotations_csv(token: str, request: Request, service: CurrentService) -> Response:
    base_url = (service.store.settings.public_url or str(request.base_url)).rstrip("/")
    content = linked_csv(service.store, token, base_url)
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    if isinstance(content, str):
        return RedirectResponse(content, headers=headers)
    headers["Content-Disposition"] = attachment("annotations.csv")
    return Response(content, headers=headers, media_type="text/csv")
