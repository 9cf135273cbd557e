"""knowledge-read."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from postil.application.call import Call
from postil.application.operations.operation import Arguments, Cursor, DocumentId, operation
from postil.application.operations.paging import ROOM, cursor_at, fitting_text, json_size, place_of
from postil.catalog.model import Edition
from postil.errors import InvalidArgument
from postil.text.model import Reading
from postil.text.table_context import header_above

_HEADER_ROOM = 8000


class ReadArguments(Arguments):
    document_id: DocumentId
    page: int | None = Field(None, ge=1, description="One page, slide or sheet, from 1")
    section_id: str | None = Field(None, description="One section and its descendants, from get_document_index")
    start: int | None = Field(None, ge=0, description="A character offset, as in a hit")
    end: int | None = Field(None, ge=0, description="The offset to stop before; past the text means its end")
    cursor: Cursor = None

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        if (self.page is not None) + (self.section_id is not None) + ((self.start, self.end) != (None, None)) > 1:
            raise ValueError("Give `page`, or `section_id`, or `start` and `end`: only one of these")
        if self.end is not None and self.end < (self.start or 0):
            raise ValueError("`end` must not lie before `start`")
        return self


class Text(BaseModel):
    text: str
    start: int
    end: int
    table_header: str | None = Field(
        None,
        description="Where the text begins inside a table, its header",
        exclude_if=lambda value: value is None,
    )
    next_cursor: str | None


@operation("knowledge-read", "Read a document", "read")
def read(call: Call, arguments: ReadArguments) -> Text:
    """Read a document as Markdown: one `page`, one section, the characters from `start` to `end`, or all of it. Use it
    to see what surrounds a search hit. A long text comes in parts; pass `next_cursor` as `cursor` for the next.

    A picture appears as `![description](picture:ID)`; knowledge-view shows it.
    """
    document = call.workspace.catalog.require_readable(arguments.document_id)
    reading = call.workspace.contents.reading(document)
    # A section's ranges come from the index, which may be edited between pages.
    source = [document.text_key, document.index.version if document.index and arguments.section_id else None]
    length, place = len(reading.text), place_of(arguments.cursor, 0, source)
    later: list[tuple[int, int]] = []
    if arguments.section_id is not None:
        tree = call.workspace.outlines.of(document)
        ranges = tree.ranges(tree.require(arguments.section_id))
        (start, end), *later = [each for each in ranges if each[1] > place] or ranges[-1:]
    elif arguments.page is not None:
        start, end = reading.page_range(checked_page(document, arguments.page))
    else:
        start, end = arguments.start or 0, length if arguments.end is None else min(arguments.end, length)
    if start > length:
        raise InvalidArgument(f"`start` lies past the end of the text. Give an offset from 0 to {length}.")
    start = min(max(start, place), end)
    header = _header_above(reading, start) if start < end else None
    stop = fitting_text(reading.text, start, end, ROOM - json_size(header))
    following = cursor_at(stop, source) if stop < end or later else None
    return Text(text=reading.text[start:stop], start=start, end=stop, table_header=header, next_cursor=following)


def _header_above(reading: Reading, start: int) -> str | None:
    header = header_above(reading, start)
    if header is None:
        return None
    end = fitting_text(header, 0, len(header), _HEADER_ROOM)
    return header[:end] + " … (shortened)" * (end < len(header))


def checked_page(document: Edition, page: int) -> int:
    if document.reading.page_count is None:
        raise InvalidArgument(f"This {document.format} document has no pages. Leave `page` out.")
    if not 1 <= page <= document.reading.page_count:
        raise InvalidArgument(f"There is no page {page}. Give a `page` from 1 to {document.reading.page_count}.")
    return page
