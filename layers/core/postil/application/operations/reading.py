"""knowledge-read."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from postil.application.call import Call
from postil.application.operations.operation import Arguments, Cursor, DocumentId, operation
from postil.application.operations.paging import ROOM, cursor_at, fitting_text, json_size, place_of
from postil.catalog.model import Edition
from postil.errors import InvalidArgument
from postil.outline.naming import NamedSection, of_entry, section_named
from postil.text.lines import Lines
from postil.text.model import Reading
from postil.text.structure.titles import shorten_title
from postil.text.table_context import header_above

_HEADER_ROOM = 8000
_MOST_TITLES = 9


class ReadArguments(Arguments):
    document_id: DocumentId
    page: int | None = Field(None, ge=1, description="Or slide or sheet; from 1")
    section: str | None = Field(None, description="A number or a title: `8.2(b)`, `Item 1A`")
    section_id: str | None = Field(None, description="From get_document_index")
    line: int | None = Field(None, ge=1, description="From this line of a plain text")
    end_line: int | None = Field(None, ge=1, description="Inclusive")
    start: int | None = Field(None, ge=0, description="An offset, as in a hit")
    end: int | None = Field(None, ge=0, description="The offset to stop before")
    cursor: Cursor = None

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        places = [(self.page,), (self.section,), (self.section_id,), (self.line, self.end_line), (self.start, self.end)]
        if sum(any(each is not None for each in place) for place in places) > 1:
            raise ValueError(
                "Give `page`, or `section`, or `section_id`, or `line` and `end_line`, or `start` and `end`: "
                "only one of these"
            )
        if self.end_line is not None and self.end_line < (self.line or 1):
            raise ValueError("`end_line` must not lie before `line`")
        if self.end is not None and self.end < (self.start or 0):
            raise ValueError("`end` must not lie before `start`")
        return self


class Text(BaseModel):
    text: str
    start: int
    end: int
    section: list[str] | None = Field(
        None, description="The titles down to the section that was read", exclude_if=lambda value: value is None
    )
    table_header: str | None = Field(
        None,
        description="Where the text begins inside a table, its header",
        exclude_if=lambda value: value is None,
    )
    next_cursor: str | None


@operation("knowledge-read", "Read a document", "read")
def read(call: Call, arguments: ReadArguments) -> Text:
    """Read a document as Markdown: a page, a section, a range, or all of it. A long text comes in parts.

    A picture appears as `![description](picture:ID)`; knowledge-view shows it.
    """
    document = call.workspace.catalog.require_readable(arguments.document_id)
    reading = call.workspace.contents.reading(document)
    # A section's ranges come from the index, which may be edited between pages.
    section = _section(call, document, arguments)
    source = [document.text_key, document.index.version if document.index and section else None]
    length, place = len(reading.text), place_of(arguments.cursor, 0, source)
    later: list[tuple[int, int]] = []
    if section:
        (start, end), *later = [each for each in section.ranges if each[1] > place] or section.ranges[-1:]
    elif arguments.line or arguments.end_line:
        start, end = _range_of_lines(document, reading, arguments.line or 1, arguments.end_line)
    elif arguments.page is not None:
        start, end = reading.page_range(checked_page(document, arguments.page))
    else:
        start, end = arguments.start or 0, length if arguments.end is None else min(arguments.end, length)
    if start > length:
        raise InvalidArgument(f"`start` lies past the end of the text. Give an offset from 0 to {length}.")
    start = min(max(start, place), end)
    header = _header_above(reading, start) if start < end else None
    titles = [shorten_title(title) for title in section.titles[-_MOST_TITLES:]] if section else None
    stop = fitting_text(reading.text, start, end, ROOM - json_size(header) - json_size(titles))
    following = cursor_at(stop, source) if stop < end or later else None
    text = reading.text[start:stop]
    return Text(text=text, start=start, end=stop, section=titles, table_header=header, next_cursor=following)


def _section(call: Call, document: Edition, arguments: ReadArguments) -> NamedSection | None:
    if arguments.section_id is not None:
        tree = call.workspace.outlines.of(document)
        return of_entry(tree, tree.require(arguments.section_id))
    if arguments.section is not None:
        structure = call.workspace.contents.structure(document)
        return section_named(arguments.section, call.workspace.outlines.of(document), structure)
    return None


def _range_of_lines(document: Edition, reading: Reading, first: int, last: int | None) -> tuple[int, int]:
    lines = Lines(reading)
    if not lines.last:
        raise InvalidArgument(f"This {document.format} document has no lines. Give `start` and `end` instead.")
    if first > lines.last:
        raise InvalidArgument(f"There is no text from line {first} on. Give a `line` from 1 to {lines.last}.")
    return lines.range_of(first, last or lines.last)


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
