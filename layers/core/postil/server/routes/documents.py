"""`/api/documents/ID/…`: a document's pages, pictures, original, section index and annotations, for the viewer."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse

from postil.application.operations.operation import Picture
from postil.application.viewing import annotations, chunks, citations, pages, references, sections, text_layer, versions
from postil.application.viewing.annotations import PlacedAnnotations
from postil.application.viewing.chunks import EditableChunks
from postil.application.viewing.citations import CurrentPlace
from postil.application.viewing.pages import Folio
from postil.application.viewing.references import FoundReferences
from postil.application.viewing.sections import AddedEntry, Deleted, EntryChanges, ShownSection, WholeIndex
from postil.application.viewing.text_layer import TextLayer
from postil.application.viewing.versions import Versions
from postil.server.routes.context import CurrentCall

router = APIRouter(prefix="/api/documents/{document_id}", tags=["documents"])

Offset = Annotated[int | None, Query(ge=0)]


@router.get("/annotations", operation_id="document-annotations", summary="Read a document's annotations")
def read_annotations(
    call: CurrentCall,
    document_id: str,
    page: int | None = None,
    start: Offset = None,
    end: Offset = None,
    cursor: str | None = None,
) -> PlacedAnnotations:
    """Those on one `page`, those that overlap the range from `start` to `end`, or all."""
    return annotations.placed_annotations(call, document_id, page, start, end, cursor)


@router.get("/chunks", operation_id="document-chunks", summary="Read chunks to annotate, without starting a session")
def read_chunks(
    call: CurrentCall,
    document_id: str,
    unit: Literal["passage", "row"] = "row",
    start: Offset = None,
    end: Offset = None,
    text: str = "",
    exact: bool = False,
) -> EditableChunks:
    """Those that overlap the range from `start` to `end`, and hold each word of `text`.

    With `exact`, only that very range, which is a phrase unless it is a chunk.
    """
    return chunks.editable_chunks(call, document_id, unit, start, end, text, exact)


@router.get("/references", operation_id="document-references", summary="Find the footnotes and clauses a range cites")
def read_references(call: CurrentCall, document_id: str, start: Offset = None, end: Offset = None) -> FoundReferences:
    return references.references_in(call, document_id, start or 0, end)


@router.get("/versions", operation_id="document-versions", summary="List a document's stored versions")
def read_versions(call: CurrentCall, document_id: str) -> Versions:
    return versions.versions_of(call, document_id)


@router.get("/current", operation_id="current-place", summary="Follow a citation to the current version")
def current_place(
    call: CurrentCall, document_id: str, start: Offset = None, end: Offset = None, reading: Offset = None
) -> CurrentPlace:
    """Also for a document that was replaced or read again. `reading` is the link's, if it has one."""
    return citations.current_place(call, document_id, start, end, reading)


@router.get("/index", operation_id="document-index", summary="Read a document's whole index")
def read_index(call: CurrentCall, document_id: str, cursor: str | None = None) -> WholeIndex:
    return sections.read_index(call, document_id, cursor)


@router.post("/index", status_code=201, operation_id="add-index-entry", summary="Add an entry")
def add_entry(call: CurrentCall, document_id: str, entry: AddedEntry) -> ShownSection:
    return sections.add_entry(call, document_id, entry)


@router.patch("/index/{section_id}", operation_id="change-index-entry", summary="Edit or move an entry")
def change_entry(call: CurrentCall, document_id: str, section_id: str, changes: EntryChanges) -> ShownSection:
    return sections.change_entry(call, document_id, section_id, changes)


@router.delete("/index/{section_id}", operation_id="delete-index-entry", summary="Delete an entry and its descendants")
def delete_entry(call: CurrentCall, document_id: str, section_id: str) -> Deleted:
    return sections.delete_entry(call, document_id, section_id)


@router.get("/folio", operation_id="document-folio", summary="Get a page, or a part of a long text, to show")
def folio(
    call: CurrentCall,
    document_id: str,
    page: int | None = None,
    at: Offset = None,
    start: Offset = None,
    end: Offset = None,
    as_text: bool = False,
) -> Folio:
    """The one on `page`, or that holds the offset `at`. The range from `start` to `end` is highlighted."""
    return pages.folio(call, document_id, page, at, (start or 0, end or 0), as_text)


@router.get("/pages/{page}/image", operation_id="page-image", summary="Render a page of a PDF or an image file")
def page_image(call: CurrentCall, document_id: str, page: int, as_jpeg: bool = False) -> Response:
    """As PNG where that fits. JPEG is several times quicker to make."""
    return _as_file(pages.page_image(call, document_id, page, as_jpeg))


@router.get("/pages/{page}/words", operation_id="page-words", summary="Get a page's words, with their boxes")
def page_words(call: CurrentCall, document_id: str, page: int) -> TextLayer:
    return text_layer.text_layer(call, document_id, page)


@router.get("/pictures/{picture_id}", operation_id="document-picture", summary="Get a picture, as PNG or JPEG")
def picture(call: CurrentCall, document_id: str, picture_id: str) -> Response:
    return _as_file(pages.picture(call, document_id, picture_id))


@router.get("/original", status_code=307, operation_id="document-original", summary="Download the file as it was added")
def original_file(call: CurrentCall, document_id: str) -> RedirectResponse:
    """Redirects to a signed link."""
    return RedirectResponse(pages.original_url(call, document_id), headers={"Cache-Control": "no-store"})


def _as_file(picture: Picture) -> Response:
    headers = {
        "Cache-Control": "private, max-age=3600",
        # A browser must not show it to whoever signs in next.
        "Vary": "Cookie, Authorization",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(picture.data, media_type=picture.media_type, headers=headers)
