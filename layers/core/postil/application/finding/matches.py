"""A match, with its context and its place to cite."""

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.application.viewer_links import viewer_link
from postil.catalog.model import Edition
from postil.text.model import LineCounter

_MAX_MATCH_CHARS = 1000
_MAX_TITLES, _MAX_TITLE_CHARS = 6, 120


class Match(BaseModel):
    document_id: str
    filename: str
    page: int | None
    line: int | None = Field(description="In a plain-text original")
    section: list[str]
    start: int = Field(description="Of the match itself")
    end: int
    text: str = Field(description="The match with its context. A very long match has … for its middle")
    url: str


class Citer:
    """Describes one document's matches, which must come in order."""

    def __init__(self, call: Call, document: Edition, data: bytes, context: int) -> None:
        self._call = call
        self._document = document
        self._data = data
        self._context = context
        self._reading = call.workspace.contents.reading(document)
        self._lines = LineCounter(self._reading)
        self._tree = call.workspace.outlines.of(document)
        self._bytes_passed = 0
        self._characters_passed = 0

    def match(self, first_byte: int, end_byte: int) -> Match:
        start = self._offset_of(first_byte)
        end = self._offset_of(end_byte)
        page = self._reading.page_at(start)
        return Match(
            document_id=self._document.id,
            filename=self._document.filename,
            page=page,
            line=self._lines.line_at(start),
            section=[_shortened(title) for title in self._tree.titles_at(start, start + 1)[-_MAX_TITLES:]],
            start=start,
            end=end,
            text=self._in_context(start, end),
            url=viewer_link(self._call, self._document.id, page, start, end),
        )

    def _offset_of(self, byte: int) -> int:
        # RE2's `\C` can end a match inside a character, which then counts as passed.
        while byte < len(self._data) and self._data[byte] & 0xC0 == 0x80:
            byte += 1
        self._characters_passed += len(self._data[self._bytes_passed : byte].decode())
        self._bytes_passed = byte
        return self._characters_passed

    def _in_context(self, start: int, end: int) -> str:
        text, first, last = self._reading.text, max(start - self._context, 0), end + self._context
        if end - start <= _MAX_MATCH_CHARS:
            return text[first:last]
        half = _MAX_MATCH_CHARS // 2
        return f"{text[first : start + half]} … {text[end - half : last]}"


def _shortened(title: str) -> str:
    return title if len(title) <= _MAX_TITLE_CHARS else f"{title[: _MAX_TITLE_CHARS - 1]}…"
