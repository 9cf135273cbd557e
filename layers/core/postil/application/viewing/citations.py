"""Where a link into a document that was replaced or read again leads today."""

from typing import Literal

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.errors import InvalidArgument


class CurrentPlace(BaseModel):
    document_id: str = Field(description="The current version")
    passage: Literal["same", "changed"] | None = Field(description="Null if no passage was named")
    page: int | None = None
    start: int | None = Field(None, description="If the passage has changed, about where it stood")
    end: int | None = Field(None, description="Null if the passage has changed")
    reading: int | None = Field(None, description="For a link to the place", exclude_if=lambda value: value is None)


def current_place(
    call: Call, document_id: str, start: int | None, end: int | None, reading: int | None
) -> CurrentPlace:
    if end is not None and (start is None or end < start):
        raise InvalidArgument("`end` needs a `start` that does not lie after it.")
    workspace = call.workspace
    citation = workspace.lifecycle.citations.follow(document_id, start or 0, end or start or 0, reading)
    if citation is None:
        itself = workspace.catalog.require_readable(document_id)
        if start is None:
            return CurrentPlace(document_id=itself.id, passage=None)
        page = workspace.contents.reading(itself).page_at(start)
        return CurrentPlace(document_id=itself.id, passage="same", page=page, start=start, end=end)
    document, place = citation.document, citation.place
    current = CurrentPlace(document_id=document.id, passage=None, reading=document.cited_reading)
    if start is None:
        return current
    current.page, current.start = workspace.contents.reading(document).page_at(place.start), place.start
    current.passage = "changed" if place.is_changed else "same"
    current.end = None if place.is_changed or end is None else place.end
    return current
