"""A document as the viewer shows it: sheet by sheet, with its page images, pictures and original."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from postil.catalog.model import DocumentRecord
from postil.documents import pictures, steps
from postil.documents.alignment import boxes_of
from postil.documents.formats import reader_for
from postil.documents.model import Box
from postil.errors import NotFound
from postil.server.caller import Call
from postil.server.excerpts import Excerpt, blocks_in, part_around
from postil.server.routes.context import CurrentCall
from postil.server.tools.reading import checked_page

router = APIRouter(prefix="/api/documents/{document_id}", tags=["pages"])

_DPI = 170
_MAX_IMAGE_BYTES = 1_500_000
_PICTURED = ("pdf", "jpeg", "png", "tiff")

Offset = Annotated[int | None, Query(ge=0)]


class Turn(BaseModel):
    page: int | None
    at: int | None = None


class PlacedBlock(BaseModel):
    start: int
    end: int
    box: Box


class PageImage(BaseModel):
    width: float
    height: float
    blocks: list[PlacedBlock]
    highlights: list[Box] = Field(description="Left, top, right and bottom, as fractions of the page")


class Sheet(BaseModel):
    page: int | None
    start: int
    end: int
    begins_page: bool
    ends_page: bool
    previous: Turn | None
    next: Turn | None
    is_annotated: bool = Field(description="Whether the document has an annotation session")
    image: PageImage | None = Field(description="For PDFs and images, unless `as_text`")
    html: str | None = Field(description="Otherwise: the text, rendered and sanitised")


@router.get("/sheet", operation_id="document-sheet", summary="Get a page, or a part of a long text, to show")
def sheet(
    call: CurrentCall,
    document_id: str,
    page: int | None = None,
    at: Offset = None,
    start: Offset = None,
    end: Offset = None,
    as_text: bool = False,
) -> Sheet:
    """The one on `page`, or that holds the offset `at`. The range from `start` to `end` is highlighted."""
    document = call.workspace.catalog.require_readable(document_id)
    reading, marked = call.workspace.contents.reading(document), (start or 0, end or 0)
    if page is not None:
        checked_page(document, page)
    elif document.page_count:
        page = (None if at is None else reading.page_at(at)) or 1
    whole = reading.page_range(page) if page else (0, len(reading.text))
    image = html = None
    if document.format in _PICTURED and not as_text:
        first, last = whole
        image = _image(call, document, page or 1, whole, marked)
    else:
        first, last = part_around(reading, whole, at or 0)
        folder = f"api/documents/{document.id}/pictures"
        html = Excerpt(reading, marked, folder, is_markdown=document.format != "text").html(first, last)
    before = Turn(page=page - 1, at=len(reading.text)) if page and page > 1 else None
    after = Turn(page=page + 1) if page and page < (document.page_count or 0) else None
    return Sheet(
        page=page,
        start=first,
        end=last,
        begins_page=first <= whole[0],
        ends_page=last >= whole[1],
        previous=Turn(page=page, at=first - 1) if first > whole[0] else before,
        next=Turn(page=page, at=last) if last < whole[1] else after,
        is_annotated=document.has_sessions,
        image=image,
        html=html,
    )


def _image(
    call: Call, document: DocumentRecord, page: int, whole: tuple[int, int], marked: tuple[int, int]
) -> PageImage:
    contents = call.workspace.contents
    assert document.format is not None
    with contents.original(document) as original:
        width, height = reader_for(document.format).page_size(original, page) or (1, 1)
    reading = contents.reading(document)
    is_marked = max(marked[0], whole[0]) < min(marked[1], whole[1])
    return PageImage(
        width=width,
        height=height,
        blocks=[
            PlacedBlock(start=each.start, end=each.end, box=each.box) for each in blocks_in(reading, *whole) if each.box
        ],
        highlights=boxes_of(reading, *marked, page, contents.words(document, page)) if is_marked else [],
    )


def _as_file(data: bytes, media_type: str) -> Response:
    # By the credential, so that a browser does not show it to whoever signs in next.
    headers = {"Cache-Control": "private, max-age=3600", "Vary": "Cookie, Authorization"}
    return Response(data, media_type=media_type, headers=headers | {"X-Content-Type-Options": "nosniff"})


@router.get("/pages/{page}/image", operation_id="page-image", summary="Render a page of a PDF or an image file")
def page_image(call: CurrentCall, document_id: str, page: int) -> Response:
    document = call.workspace.catalog.require_readable(document_id)
    assert document.format is not None
    with call.workspace.contents.original(document) as original:
        image = steps.render(
            document.format, original, checked_page(document, page) if document.page_count else 1, _DPI
        )
    return _as_file(*pictures.encode(image, _MAX_IMAGE_BYTES))


@router.get("/pictures/{picture_id}", operation_id="document-picture", summary="Get a picture, as PNG or JPEG")
def picture(call: CurrentCall, document_id: str, picture_id: str) -> Response:
    data = call.workspace.contents.picture(call.workspace.catalog.require_readable(document_id).id, picture_id)
    return _as_file(*pictures.encode(pictures.decode(data), _MAX_IMAGE_BYTES))


@router.get("/original", status_code=307, operation_id="document-original", summary="Download the file as it was added")
def original_file(call: CurrentCall, document_id: str) -> RedirectResponse:
    """Redirects to a signed link."""
    document = call.workspace.catalog.require(document_id)
    if document.sha256 is None or document.duplicate_of:
        raise NotFound(
            "No file is stored for this document: it is still being fetched, was refused, or is a duplicate."
        )
    key = call.workspace.contents.original_key(document.id)
    link = call.workspace.backends.links.download(key, document.filename, call.base_url)
    return RedirectResponse(link.url, headers={"Cache-Control": "no-store"})
