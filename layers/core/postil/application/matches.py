"""A page of knowledge-find's matches, each with its context and its place to cite."""

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.application.operations.paging import json_size
from postil.application.viewer_links import viewer_link
from postil.catalog.model import Edition
from postil.text.model import LineCounter
from postil.text.table_context import header_above

_MAX_MATCH_CHARS = 1000
_MAX_HEADER_CHARS = 1000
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
    table_header: str | None = None
    url: str


class MatchPage:
    def __init__(self, call: Call, context: int, room: int) -> None:
        """`room` is the characters that the matches may take."""
        self._call = call
        self._context = context
        self._room = room
        self._citers: dict[str, _Citer] = {}
        self.matches: list[Match] = []

    def offer(self, document: Edition, start: int, end: int) -> bool:
        """Takes the match if it has room for it, or has none yet."""
        if document.id not in self._citers:
            self._citers = {document.id: _Citer(self._call, document, self._context)}
        match = self._citers[document.id].match(start, end)
        self._room -= json_size(match) + 2
        if self._room < 0 and self.matches:
            return False
        self.matches.append(match)
        return True


class _Citer:
    """Describes one document's matches, which must come in order."""

    def __init__(self, call: Call, document: Edition, context: int) -> None:
        self._call = call
        self._document = document
        self._context = context
        self._reading = call.workspace.contents.reading(document)
        self._lines = LineCounter(self._reading)
        self._tree = call.workspace.outlines.of(document)

    def match(self, start: int, end: int) -> Match:
        page = self._reading.page_at(start)
        header = header_above(self._reading, start)
        titles = self._tree.titles_at(start, start + 1)[-_MAX_TITLES:]
        return Match(
            document_id=self._document.id,
            filename=self._document.filename,
            page=page,
            line=self._lines.line_at(start),
            section=[_shortened(title, _MAX_TITLE_CHARS) for title in titles],
            start=start,
            end=end,
            text=self._in_context(start, end),
            table_header=header and _shortened(header, _MAX_HEADER_CHARS),
            url=viewer_link(self._call, self._document, page, start, end),
        )

    def _in_context(self, start: int, end: int) -> str:
        text, first, last = self._reading.text, max(start - self._context, 0), end + self._context
        if end - start <= _MAX_MATCH_CHARS:
            return text[first:last]
        half = _MAX_MATCH_CHARS // 2
        return f"{text[first : start + half]} … {text[end - half : last]}"


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
