"""One question, asked of each document in scope on its own, a page at a time."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from pydantic import BaseModel

from postil.application.call import Call
from postil.application.operations.paging import BAD_CURSOR, ROOM, cursor_at, json_size, place_of
from postil.catalog.directory import Entry
from postil.errors import InvalidArgument
from postil.search.hits import Answer, Hit, Query, Scope

# The indexes are asked for every passage of so many documents at once. A page holds about as many full answers.
_DOCUMENTS_AT_ONCE = 16
_PAGE_SECONDS = 8

Finish = Callable[[Answer, Hit], Hit]


class NamedDocument(BaseModel):
    document_id: str
    filename: str


@dataclass
class Page:
    hits: list[Hit] = field(default_factory=list)
    without_hits: list[NamedDocument] = field(default_factory=list)
    unembedded: int = 0
    """Documents that gave no hit by their words, and may yet by their meaning."""
    has_more: bool = False
    next_cursor: str | None = None


def ask_each(call: Call, query: Query, scope: Scope, entries: list[Entry], cursor: str | None, finish: Finish) -> Page:
    """`entries` are the searchable documents in scope, and `finish` gives a hit the form in which it is sent."""
    entries = sorted(entries, key=lambda entry: (entry.added, entry.id))
    asked = [(entry.id, entry.reading, entry.has_words_only) for entry in entries]
    first, hits_given = _place(place_of(cursor, "0 0", asked))
    page, room, deadline = Page(), ROOM, time.monotonic() + _PAGE_SECONDS
    for start in range(first, len(entries), _DOCUMENTS_AT_ONCE):
        if start > first and time.monotonic() > deadline:
            return replace(page, next_cursor=cursor_at(f"{start} 0", asked))
        batch = entries[start : start + _DOCUMENTS_AT_ONCE]
        ids = [entry.id for entry in batch]
        answer = call.workspace.searcher.answer_for_each(query, replace(scope, document_ids=ids))
        page.has_more |= answer.has_more
        for number, entry in enumerate(batch, start):
            given = hits_given if number == first else 0
            hits = [finish(answer, hit) for hit in answer.hits if hit.document_id == entry.id]
            if entry.has_words_only and not hits:
                page.unembedded += 1
                continue
            named = NamedDocument(document_id=entry.id, filename=entry.filename)
            items: Sequence[Hit | NamedDocument] = hits[given:] if hits else [named]
            # A document's hits stay together, unless they would not fit a page of their own.
            if number > first and sum(json_size(item) + 2 for item in items) > room:
                return replace(page, next_cursor=cursor_at(f"{number} 0", asked))
            for place, item in enumerate(items, given):
                room -= json_size(item) + 2
                if room < 0 and place > given:
                    return replace(page, next_cursor=cursor_at(f"{number} {place}", asked))
                if isinstance(item, Hit):
                    page.hits.append(item)
                else:
                    page.without_hits.append(item)
    return page


def _place(place: str) -> tuple[int, int]:
    """How many documents have been answered, and how many hits of the next one."""
    documents, _, hits = place.partition(" ")
    if not (documents.isdecimal() and hits.isdecimal()):
        raise InvalidArgument(BAD_CURSOR)
    return int(documents), int(hits)
