"""Makes the passages of one document, for its rows and for a clause that a query cites."""

from postil.catalog.contents import Contents
from postil.catalog.model import Edition
from postil.search.index.dependencies import Dependencies
from postil.search.index.passages import Passage
from postil.text.model import Chunk, LineCounter
from postil.text.structure.references import References
from postil.text.structure.titles import shorten_title

_MOST_TITLES = 9


class PassageMaker:
    def __init__(self, contents: Contents, document: Edition) -> None:
        self._document = document
        self.structure, self.chunks = contents.structure(document), contents.chunks(document)
        self._reading = self.structure.reading
        self._lines = LineCounter(self._reading)
        self._dependencies = Dependencies(References(self.structure), self._reading.text, self.chunks)

    def passage(self, chunk: Chunk, position: int) -> Passage:
        """With no note and no vector."""
        dependencies, has_more = self._dependencies.of(chunk)
        return Passage(
            document_id=self._document.id,
            reading=self._document.reading.number,
            position=position,
            page=chunk.page,
            line=self._lines.line_at(chunk.start),
            start=chunk.start,
            end=chunk.end,
            section=list(chunk.section),
            text=chunk.text(self._reading),
            note="",
            name=stem(self._document.filename),
            vector=None,
            place=self._place(chunk),
            dependencies=dependencies,
            has_more_dependencies=has_more,
        )

    def _place(self, chunk: Chunk) -> list[str] | None:
        if not self.structure.has_more_than_headings:
            return None
        section = self.structure.holding(chunk.start, chunk.end)
        return [shorten_title(each.title) for each in section.path()[-_MOST_TITLES:]] if section else []


def stem(filename: str) -> str:
    return filename.rpartition(".")[0] or filename
