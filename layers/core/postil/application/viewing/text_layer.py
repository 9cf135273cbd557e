"""The words of a page that is shown as a picture, so that they can be selected and found."""

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.application.operations.reading import checked_page
from postil.errors import InvalidArgument
from postil.formats.registry import FORMATS
from postil.text.alignment import placed_words
from postil.text.model import Box


class PlacedWord(BaseModel):
    text: str
    box: Box = Field(description="Left, top, right and bottom, as fractions of the page")
    start: int | None = Field(description="Null, as is `end`, for a sign such as a bullet")
    end: int | None


class WordBlock(BaseModel):
    kind: str
    start: int
    end: int
    words: list[PlacedWord]


class TextLayer(BaseModel):
    blocks: list[WordBlock] = Field(description="In reading order")


def text_layer(call: Call, document_id: str, page: int) -> TextLayer:
    document = call.workspace.catalog.require_readable(document_id)
    assert document.format is not None
    if not FORMATS[document.format].shown_as_pages:
        raise InvalidArgument("Only PDFs and images have word boxes. Read this document's text with knowledge-read.")
    page = checked_page(document, page) if document.reading.page_count else 1
    contents = call.workspace.contents
    blocks = []
    for span, words in placed_words(contents.reading(document), page, contents.words(document, page)):
        placed = []
        for word, place in words:
            start, end = place or (None, None)
            placed.append(PlacedWord(text=word.text, box=word.box, start=start, end=end))
        blocks.append(WordBlock(kind=span.kind, start=span.start, end=span.end, words=placed))
    return TextLayer(blocks=blocks)
