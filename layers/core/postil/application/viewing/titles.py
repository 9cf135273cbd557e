"""Finds the documents whose filename, or one of whose sections, has some words."""

import time
import unicodedata
from contextlib import suppress

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.application.operations.paging import cursor_at, paged, place_of
from postil.catalog.documents import listing_place
from postil.catalog.model import DocumentRecord
from postil.catalog.views import Document, view
from postil.errors import NotFound

_LISTED = 30
_SECONDS = 1.0


class Titled(Document):
    in_sections: bool = Field(description="Whether the title or summary of one of its sections has the words")


class Titles(BaseModel):
    documents: list[Titled] = Field(description="Those whose filename matches come first; each kind newest first")
    unchecked: int = Field(description="How many documents lie past `next_cursor`")
    next_cursor: str | None


def matching_titles(call: Call, text: str, collection: str | None, cursor: str | None) -> Titles:
    return paged(["titles", text, collection], cursor, lambda own: _titles_page(call, text, collection, own))


def _titles_page(call: Call, text: str, collection: str | None, cursor: str | None) -> Titles:
    """Filenames are all known at once. Sections are read document by document, for a second in each call."""
    deadline = time.monotonic() + _SECONDS
    catalog = call.workspace.catalog
    words = _folded(text).split()
    after = place_of(cursor, "")
    places = sorted(
        (f"{0 if _has(words, entry.filename) else 1}/{listing_place(entry.added, entry.id)}", entry.id)
        for entry in catalog.entries(collection)
        if entry.status != "duplicate"
    )
    waiting = [pair for pair in places if pair[0] > after]
    found: list[Titled] = []
    for checked, (place, document_id) in enumerate(waiting, 1):
        if document := catalog.get(document_id):
            in_sections = _has_section(call, document, words)
            if in_sections or _has(words, document.filename):
                found.append(Titled(**dict(view(document)), in_sections=in_sections))
        if checked < len(waiting) and (len(found) == _LISTED or time.monotonic() > deadline):
            return Titles(documents=found, unchecked=len(waiting) - checked, next_cursor=cursor_at(place))
    return Titles(documents=found, unchecked=0, next_cursor=None)


def _has_section(call: Call, document: DocumentRecord, words: list[str]) -> bool:
    # It may have been removed since it was listed.
    with suppress(NotFound):
        entries = call.workspace.outlines.of(document.served).entries if document.served else []
        return any(_has(words, f"{entry.title} {entry.long_description or ''}") for entry in entries)
    return False


def _has(words: list[str], text: str) -> bool:
    folded = _folded(text)
    return all(word in folded for word in words)


def _folded(text: str) -> str:
    """Without case and accents, as the viewer's `outline.js` compares titles."""
    if text.isascii():
        return text.lower()
    return "".join(each for each in unicodedata.normalize("NFKD", text) if unicodedata.category(each)[0] != "M").lower()
