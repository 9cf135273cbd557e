"""A document as the viewer shows it: folio by folio, with its page images, pictures and original."""

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.application.operations.operation import Picture
from postil.application.operations.reading import checked_page
from postil.application.viewing.excerpts import Excerpt, blocks_in, part_around
from postil.catalog.model import Edition
from postil.errors import NotFound
from postil.formats import display
from postil.formats.images.files import can_decode
from postil.formats.registry import FORMATS
from postil.text.alignment import boxes_of
from postil.text.model import Box

_DPI = 170
_MAX_IMAGE_BYTES = 1_500_000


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


class Folio(BaseModel):
    """A page, or a part of a long text."""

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
    text: str = Field(description="The Markdown from `start` to `end`")


def folio(
    call: Call, document_id: str, page: int | None, at: int | None, marked: tuple[int, int], as_text: bool
) -> Folio:
    """The one on `page`, or that holds the offset `at`. The `marked` range is highlighted."""
    document = call.workspace.catalog.require_readable(document_id)
    reading = call.workspace.contents.reading(document)
    if page is not None:
        checked_page(document, page)
    elif document.reading.page_count:
        page = (None if at is None else reading.page_at(at)) or 1
    whole = reading.page_range(page) if page else (0, len(reading.text))
    image = html = None
    assert document.format is not None
    if FORMATS[document.format].shown_as_pages and can_decode(document.format) and not as_text:
        first, last = whole
        image = _image(call, document, page or 1, whole, marked)
    else:
        first, last = part_around(reading, whole, at or 0)
        folder = f"api/documents/{document.id}/pictures"
        html = Excerpt(reading, marked, folder, is_markdown=document.format != "text").html(first, last)
    before = Turn(page=page - 1, at=len(reading.text)) if page and page > 1 else None
    after = Turn(page=page + 1) if page and page < (document.reading.page_count or 0) else None
    return Folio(
        page=page,
        start=first,
        end=last,
        begins_page=first <= whole[0],
        ends_page=last >= whole[1],
        previous=Turn(page=page, at=first - 1) if first > whole[0] else before,
        next=Turn(page=page, at=last) if last < whole[1] else after,
        is_annotated=document.has_notes and bool(call.workspace.sessions.of(document)),
        image=image,
        html=html,
        text=reading.text[first:last],
    )


def _image(call: Call, document: Edition, page: int, whole: tuple[int, int], marked: tuple[int, int]) -> PageImage:
    contents = call.workspace.contents
    assert document.format is not None
    with contents.original(document) as original:
        [(width, height)] = display.page_sizes(document.format, original, [page])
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


def page_image(call: Call, document_id: str, page: int, as_jpeg: bool) -> Picture:
    document = call.workspace.catalog.require_readable(document_id)
    assert document.format is not None
    page = checked_page(document, page) if document.reading.page_count else 1
    with call.workspace.contents.original(document) as original:
        data, media_type = display.page_image(document.format, original, page, _DPI, _MAX_IMAGE_BYTES, as_jpeg)
    return Picture(data=data, media_type=media_type)


def picture(call: Call, document_id: str, picture_id: str) -> Picture:
    data = call.workspace.contents.picture(call.workspace.catalog.require_readable(document_id).id, picture_id)
    data, media_type = display.picture(data, _MAX_IMAGE_BYTES)
    return Picture(data=data, media_type=media_type)


def original_url(call: Call, document_id: str) -> str:
    """A signed link to the file as it was added."""
    document = call.workspace.catalog.require(document_id)
    if document.sha256 is None or document.duplicate_of or document.is_archive:
        raise NotFound(
            "No file is stored for this document: it is still being fetched, was refused, or is a duplicate or a ZIP."
        )
    key = call.workspace.contents.original_key(document.id)
    link = call.workspace.backends.links.download(key, document.filename, call.requester)
    return link.url
