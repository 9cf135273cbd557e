"""Cuts a document into a session's chunks."""

from postil.annotation.model import Piece, Unit
from postil.catalog.contents import Contents
from postil.catalog.model import Edition
from postil.text.model import Reading

# Both are repeated for each row.
_MAX_HEADER_CHARS = 2000
_MAX_TITLE_CHARS = 200


def pieces_of(contents: Contents, document: Edition, unit: Unit) -> list[Piece]:
    """Passages have the ids of search hits, so a hit can be annotated as it is. Rows never do."""
    if unit == "row":
        return _rows(contents.reading(document))
    return [
        Piece(document.chunk_id(position), position, chunk.start, chunk.end, chunk.page, chunk.section, chunk.header)
        for position, chunk in enumerate(contents.chunks(document))
    ]


def _rows(reading: Reading) -> list[Piece]:
    """Every block on its own. Headings and table headers go with the blocks that they stand over."""
    spans = [span for span in reading.spans if span.kind != "furniture"]
    pieces: list[Piece] = []
    titles: dict[int, str] = {}
    header = ""
    for index, span in enumerate(spans):
        # A table goes on past the foot of its page.
        if span.kind not in ("table_row", "footnote"):
            header = ""
        if span.kind == "heading":
            titles = {level: title for level, title in titles.items() if level < span.level}
            titles[span.level] = _cut(reading.title(span), _MAX_TITLE_CHARS)
        elif span.kind == "table_header" and index + 1 < len(spans) and spans[index + 1].kind == "table_row":
            header = _cut(reading.of(span), _MAX_HEADER_CHARS)
        else:
            position = len(pieces)
            section, above = tuple(titles.values()), header if span.kind == "table_row" else ""
            pieces.append(Piece(f"row-{position}", position, span.start, span.end, span.page, section, above))
    return pieces


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
