"""What is written on a part of a document, without starting a session."""

from collections.abc import Iterator

from pydantic import BaseModel, Field

from postil.annotation.model import ChunkStatus, Fields, Unit
from postil.annotation.overlay import related_to
from postil.annotation.sessions import Opened
from postil.annotation.shortening import sharing
from postil.application.call import Call
from postil.application.operations.paging import cursor_at, fitting, paged, place_of
from postil.application.operations.reading import checked_page
from postil.errors import InvalidArgument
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
    found = (each for opened in call.workspace.sessions.of(document) for each in _placed(opened, bounds, after))
    listed, has_more = fitting(found, room=_REPLY_ROOM)
    following = cursor_at(_place(listed[-1].unit, listed[-1].start), document.text_key) if has_more else None
    return PlacedAnnotations(annotations=listed, next_cursor=following)


def _place(unit: Unit | None, start: int) -> str:
    return f"{unit}/{start:016d}"


def _placed(opened: Opened, bounds: tuple[int, int], after: str) -> Iterator[PlacedAnnotation]:
    unit = opened.session.unit
    pieces = [piece for piece in opened.layout.overlapping(*bounds) if _place(unit, piece.start) > after]
    for piece, annotation in opened.walk(pieces, step=min(len(pieces) + 1, 1000)):
        if not annotation.is_empty:
            related = sharing((each.model_dump() for each in related_to(opened, annotation)), _RELATED_ROOM)
            yield PlacedAnnotation(
                session_id=opened.session.id,
                unit=unit,
                chunk_id=piece.id,
                version=annotation.version,
                page=piece.page,
                start=piece.start,
                end=piece.end,
                text=opened.source.text[piece.start : min(piece.end, piece.start + _TEXT_CHARS)],
                status=annotation.status,
                related=[Related(**each) for each in related],
                **annotation.model_dump(),
            )
