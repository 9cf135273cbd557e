"""What is written on a part of a document, without starting a session."""

from collections.abc import Iterable, Iterator

from pydantic import BaseModel, Field

from postil.annotation.model import ChunkStatus, Fields, Unit
from postil.annotation.placed import Placed, PlacedNotes
from postil.annotation.shortening import sharing
from postil.application.call import Call
from postil.application.operations.paging import cursor_at, fitting, paged, place_of
from postil.application.operations.reading import checked_page
from postil.errors import InvalidArgument
from postil.notes.model import range_key
from postil.search.hits import Related

# In characters of JSON. A browser has more room than an agent.
_REPLY_ROOM = 500_000
_RELATED_ROOM = 200_000
_TEXT_CHARS = 10_000


class PlacedAnnotation(Fields):
    session_id: str
    unit: Unit | None
    chunk_id: str
    version: int
    page: int | None
    start: int
    end: int
    text: str = Field(description=f"From `start`; at most {_TEXT_CHARS:,} characters")
    status: ChunkStatus = Field(description="`pending` if it has only relations")
    related: list[Related] = Field(description="The targets of `relations`, wherever they lie, as far as they fit")


class PlacedAnnotations(BaseModel):
    annotations: list[PlacedAnnotation] = Field(description="Those of passages, then those of rows, each in text order")
    next_cursor: str | None


def placed_annotations(
    call: Call, document_id: str, page: int | None, start: int | None, end: int | None, cursor: str | None
) -> PlacedAnnotations:
    question = (document_id, page, start, end)
    return paged(["annotations", *question], cursor, lambda own: _placed_page(call, *question, own))


def _placed_page(
    call: Call, document_id: str, page: int | None, start: int | None, end: int | None, cursor: str | None
) -> PlacedAnnotations:
    document = call.workspace.catalog.require_readable(document_id)
    bounds = (start or 0, 2**53 if end is None else end)
    if page is not None:
        if (start, end) != (None, None):
            raise InvalidArgument("Give `page`, or `start` and `end`, not both.")
        bounds = call.workspace.contents.reading(document).page_range(checked_page(document, page))
    after = place_of(cursor, "", document.text_key)
    placed = PlacedNotes(call.workspace.sessions, document).overlapping(*bounds)
    found = _in_sessions(each for each in placed if _place(each.note.origin, each.range.start, each.range.end) > after)
    listed, has_more = fitting(found, room=_REPLY_ROOM)
    following = (
        cursor_at(_place(listed[-1].unit, listed[-1].start, listed[-1].end), document.text_key) if has_more else None
    )
    return PlacedAnnotations(annotations=listed, next_cursor=following)


def _place(origin: str | None, start: int, end: int) -> str:
    return f"{origin}/{range_key(start, end)}"


def _in_sessions(placed: Iterable[Placed]) -> Iterator[PlacedAnnotation]:
    for each in placed:
        if opened := each.opened:
            place, annotation = each.range, each.annotation
            related = sharing((to.model_dump() for to in each.related()), _RELATED_ROOM)
            yield PlacedAnnotation(
                session_id=opened.session.id,
                unit=opened.session.unit,
                chunk_id=opened.piece_on(place).id,
                version=annotation.version,
                page=place.page,
                start=place.start,
                end=place.end,
                text=opened.source.text[place.start : min(place.end, place.start + _TEXT_CHARS)],
                status=annotation.status,
                related=[Related(**to) for to in related],
                **annotation.model_dump(),
            )
