"""What a passage depends on. It is kept in the passage's row, so that a search reads no document's text."""

from bisect import bisect_right
from typing import Literal, NamedTuple

from postil.text.model import Chunk
from postil.text.structure.references import Reference, References

_MOST = 8
# Ten hits with all that they depend on should still fit one result.
_ROOM_CHARS = 1600
_LONGEST_CHARS = 800


class Dependency(NamedTuple):
    kind: Literal["footnote", "clause"]
    position: int
    """That of the chunk in which it begins."""
    page: int | None
    start: int
    end: int
    text: str
    """Only its beginning, if it is long."""


class Dependencies:
    def __init__(self, references: References, text: str, chunks: list[Chunk]) -> None:
        self._references, self._text, self._chunks = references, text, chunks

    def of(self, chunk: Chunk) -> tuple[list[Dependency], bool]:
        """Also whether there are more."""
        found = [*self._in_header(chunk), *self._references.between(chunk.start, chunk.end)]
        outside = {
            each.target: each.kind for each in found if each.target.start < chunk.start or each.target.end > chunk.end
        }
        kept = list(outside)[:_MOST]
        room = min(_ROOM_CHARS // max(len(kept), 1), _LONGEST_CHARS)
        dependencies = []
        for to in kept:
            end = to.start + len(self._text[to.start : to.end].rstrip())
            beginning = self._text[to.start : min(end, to.start + room)]
            position = position_at(self._chunks, to.start)
            dependencies.append(Dependency(outside[to], position, to.page, to.start, end, beginning))
        return dependencies, len(outside) > len(kept)

    def _in_header(self, chunk: Chunk) -> list[Reference]:
        """A column's name may mark a footnote, which holds for all its rows."""
        return self._references.in_header_above(chunk.start) if "[^" in chunk.header else []


def position_at(chunks: list[Chunk], offset: int) -> int:
    return min(bisect_right(chunks, offset, key=lambda chunk: chunk.end), len(chunks) - 1)
