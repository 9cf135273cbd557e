"""`/api/library/…`: what the viewer asks of all the documents at once."""

from typing import Annotated

from fastapi import APIRouter, Query

from postil.application.viewing import categories, overview, titles
from postil.application.viewing.categories import CategoryChange, Renaming
from postil.application.viewing.overview import Overview, Terms
from postil.application.viewing.titles import Titles
from postil.server.routes.context import CurrentCall

router = APIRouter(prefix="/api/library", tags=["library"])


@router.get("/overview", operation_id="library-overview", summary="Count the documents, and tell whether any changed")
def read_overview(call: CurrentCall) -> Overview:
    return overview.overview(call)


@router.get("/terms", operation_id="library-terms", summary="List the categories and subtypes in use")
def read_terms(call: CurrentCall) -> Terms:
    return overview.terms(call)


@router.patch("/categories", operation_id="rename-category", summary="Rename a category in every document")
def rename_category(call: CurrentCall, renaming: Renaming) -> CategoryChange:
    return categories.rename_category(call, renaming)


@router.delete("/categories", operation_id="remove-category", summary="Take a category off every annotation")
def remove_category(call: CurrentCall, category: str) -> CategoryChange:
    return categories.remove_category(call, category)


@router.get("/titles", operation_id="library-titles", summary="Find documents by filename or section title")
def find_titles(
    call: CurrentCall,
    text: Annotated[str, Query(max_length=500)] = "",
    collection: str | None = None,
    cursor: str | None = None,
) -> Titles:
    """Those with every word of `text`, in any case and with any accents, in one `collection` or in all."""
    return titles.matching_titles(call, text, collection, cursor)
