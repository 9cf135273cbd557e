"""knowledge-view."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from postil.application.call import Call
from postil.application.operations.operation import Arguments, DocumentId, Picture, operation
from postil.application.operations.reading import checked_page
from postil.application.viewer_links import viewer_link
from postil.application.viewing.excerpts import Excerpt, part_around
from postil.catalog.model import Edition
from postil.errors import InvalidArgument
from postil.formats import display
from postil.formats.images.files import can_decode
from postil.formats.registry import FORMATS
from postil.text.alignment import boxes_of
from postil.text.model import Reading

# A megabyte, once it is base64.
_MAX_PICTURE_BYTES = 740_000
_DPI = 130
# Enough to judge a passage by, and far less than a page's picture costs a model.
_CONTEXT_CHARS = 600
_MAX_QUOTED_CHARS = 4_000


class ViewArguments(Arguments):
    document_id: DocumentId
    page: int | None = Field(None, ge=1, description="Default: that of `start`, or 1")
    start: int | None = Field(None, ge=0, description="With `end`, as in a hit")
    end: int | None = Field(None, ge=0)
    picture_id: str | None = Field(None, description="The ID in a `(picture:ID)` of the document's text")

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if self.picture_id is not None and (self.page, self.start, self.end) != (None, None, None):
            raise ValueError("Give `page` or a range, or `picture_id`, not both")
        if (self.start is None) != (self.end is None) or (self.end or 0) < (self.start or 0):
            raise ValueError("Give both `start` and `end`, and no `end` that lies before `start`")
        return self


class Turn(BaseModel):
    """The arguments that lead to a neighbouring page, or to the next part of a long text."""

    page: int | None
    start: int
    end: int


class Place(BaseModel):
    """What a chat's app shows around the picture, or in its stead."""

    document_id: str
    filename: str
    url: str
    page: int | None = None
    page_count: int | None = None
    start: int = 0
    end: int = 0
    previous: Turn | None = None
    next: Turn | None = None
    highlight_top: float | None = None
    """As a share of the picture's height."""
    html: str | None = None
    """Rendered and sanitised, for a format that has no pages to draw."""


class View(Picture):
    place: Place
    caption: str | None = None
    """For a range that is drawn: where it is, and what it says."""


@operation("knowledge-view", "Look at a page or picture", "read")
def view(call: Call, arguments: ViewArguments) -> Picture:
    """Look at a page of a PDF or an image file, or a picture in any document, to see a chart or check a table or
    a scan. To show the user a passage, give its range: you get it highlighted on its page, or else as text.
    """
    document = call.workspace.catalog.require_readable(arguments.document_id)
    if arguments.picture_id is not None:
        return _picture(call, document, arguments.picture_id.removeprefix("picture:"))
    reading = call.workspace.contents.reading(document)
    start, end = arguments.start or 0, min(arguments.end or 0, len(reading.text))
    if start > len(reading.text):
        raise InvalidArgument(f"`start` lies past the end of the text. Give an offset from 0 to {len(reading.text)}.")
    page = None
    if document.reading.page_count:
        page_of_range = None if arguments.start is None else reading.page_at(start)
        page = checked_page(document, arguments.page or page_of_range or 1)
    assert document.format is not None
    is_drawn = FORMATS[document.format].shown_as_pages and can_decode(document.format)
    if is_drawn or arguments.start is None:
        return _drawn(call, document, reading, page, (start, end))
    return _written(call, document, reading, page, (start, end))


def _picture(call: Call, document: Edition, picture_id: str) -> View:
    data, media_type = display.picture(call.workspace.contents.picture(document.id, picture_id), _MAX_PICTURE_BYTES)
    url = viewer_link(call, document, None, None, None)
    place = Place(document_id=document.id, filename=document.filename, url=url)
    return View(data=data, media_type=media_type, place=place)


def _drawn(call: Call, document: Edition, reading: Reading, page: int | None, marked: tuple[int, int]) -> View:
    contents, number = call.workspace.contents, page or 1
    place = _place(call, document, reading, page, _whole(reading, page), marked)
    first, last = max(marked[0], place.start), min(marked[1], place.end)
    boxes = boxes_of(reading, first, last, number, contents.words(document, number)) if first < last else []
    assert document.format is not None
    with contents.original(document) as original:
        data, media_type = display.page_image(document.format, original, number, _DPI, _MAX_PICTURE_BYTES, False, boxes)
    place.highlight_top = min((top for _, top, _, _ in boxes), default=None)
    caption = None
    if marked[0] < marked[1]:
        if first >= last:
            finding = "The range is not on this page."
        elif boxes:
            finding = f"Highlighted: {_quoted(reading, first, last)}"
        else:
            finding = f"Not highlighted, since its place on the page is unknown: {_quoted(reading, first, last)}"
        caption = f"{_heading(place, marked)}\n{finding}"
    return View(data=data, media_type=media_type, place=place, caption=caption)


def _written(call: Call, document: Edition, reading: Reading, page: int | None, marked: tuple[int, int]) -> View:
    whole = _whole(reading, page)
    place = _place(call, document, reading, page, part_around(reading, whole, marked[0]), marked)
    excerpt = Excerpt(reading, marked, pictures="", is_markdown=document.format != "text")
    place.html = excerpt.html(place.start, place.end)
    first, last = (min(max(offset, place.start), place.end) for offset in marked)
    before = reading.text[max(first - _CONTEXT_CHARS, whole[0]) : first]
    after = reading.text[last : min(last + _CONTEXT_CHARS, whole[1])]
    middle = f"⟦{_quoted(reading, first, last)}⟧" if first < last else ""
    text = f"{_heading(place, marked)}\n\n{before}{middle}{after}"
    return View(data=text.encode(), media_type="text/plain; charset=utf-8", place=place)


def _whole(reading: Reading, page: int | None) -> tuple[int, int]:
    return reading.page_range(page) if page else (0, len(reading.text))


def _place(
    call: Call, document: Edition, reading: Reading, page: int | None, shown: tuple[int, int], marked: tuple[int, int]
) -> Place:
    whole, page_count = _whole(reading, page), document.reading.page_count
    is_marked = max(marked[0], shown[0]) < min(marked[1], shown[1])
    url = viewer_link(call, document, page, *(marked if is_marked else (None, None)))
    place = Place(
        document_id=document.id,
        filename=document.filename,
        url=url,
        page=page,
        page_count=page_count,
        start=shown[0],
        end=shown[1],
    )
    if shown[0] > whole[0] or (page and page > 1):
        at = max(shown[0] - 1, 0)
        place.previous = Turn(page=page - 1 if page and shown[0] <= whole[0] else page, start=at, end=at)
    if shown[1] < whole[1] or (page and page < (page_count or 0)):
        place.next = Turn(page=page + 1 if page and shown[1] >= whole[1] else page, start=shown[1], end=shown[1])
    return place


def _heading(place: Place, marked: tuple[int, int]) -> str:
    page = f", page {place.page} of {place.page_count}" if place.page else ""
    goes_on = marked[0] < place.end < marked[1] and place.next is not None
    return f"{place.filename}{page}: {place.url}" + "\nThe range goes on past what is shown." * goes_on


def _quoted(reading: Reading, start: int, end: int) -> str:
    stop = min(end, start + _MAX_QUOTED_CHARS)
    return reading.text[start:stop] + " … (shortened)" * (stop < end)
