"""Cuts the canonical text into chunks that follow its structure and fit the embedding model."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from postil.documents.model import Chunk, Reading, Span

CountTokens = Callable[[str], int]

# From the best place to cut a long block to the worst.
_BREAKS = [re.compile(pattern) for pattern in (r"(?<=[.!?:;])\s+|(?<=[。！？])", r"\n\s*", r"\s+")]
# Tokenizers fold a very long word into one unknown token, so tokens alone do not bound a chunk's size.
_MAX_CHARS = 2400
_MAX_TITLE_CHARS = 200


@dataclass(frozen=True, slots=True)
class _Piece:
    start: int
    end: int
    tokens: int


def split(reading: Reading, count_tokens: CountTokens, window: int) -> list[Chunk]:
    """Every block but the furniture lies in a chunk. A chunk, with its table header, takes at most `window` tokens."""
    chunks: list[Chunk] = []
    for spans, section in _runs(reading):
        chunks += _pack(reading, spans, section, count_tokens, window)
    return chunks


def _runs(reading: Reading) -> Iterator[tuple[list[Span], tuple[str, ...]]]:
    """Stretches that no chunk may leave: one page, one section, no furniture. Headings stay with what follows."""
    open_headings: list[tuple[int, str]] = []
    run: list[Span] = []
    for span in reading.spans:
        new_section = span.kind == "heading" and bool(run) and run[-1].kind != "heading"
        if run and (new_section or span.kind == "furniture" or span.page != run[-1].page):
            yield run, tuple(title for _, title in open_headings)
            run = []
        if span.kind == "heading":
            outer = [heading for heading in open_headings if heading[0] < span.level]
            open_headings = [*outer, (span.level, _shorten(reading.title(span)))]
        if span.kind != "furniture":
            run.append(span)
    if run:
        yield run, tuple(title for _, title in open_headings)


def _shorten(title: str) -> str:
    return title if len(title) <= _MAX_TITLE_CHARS else title[: _MAX_TITLE_CHARS - 1] + "…"


def _pack(
    reading: Reading, spans: list[Span], section: tuple[str, ...], count_tokens: CountTokens, window: int
) -> Iterator[Chunk]:
    page = spans[0].page
    table_header, header_tokens = "", 0
    start = end = used = 0
    header: str | None = None  # None while no chunk is open
    only_headings = True
    for span in spans:
        if span.kind != "table_row":
            table_header, header_tokens = "", 0
        # A long block under a heading is cut finely enough for its beginning to join that heading.
        room = window - header_tokens - (used if only_headings and used < window // 2 else 0)
        for piece in _pieces(reading.text, span.start, span.end, count_tokens, room):
            if header is not None and (used + piece.tokens > window or piece.end - start > _MAX_CHARS):
                yield Chunk(start, end, page, section, header)
                header = None
            if header is None:
                start, header, used = piece.start, table_header, header_tokens
            end, used = piece.end, used + piece.tokens
        only_headings &= span.kind == "heading"
        if span.kind == "table_header":
            table_header = _repeatable(reading.of(span), count_tokens, window // 2)
            header_tokens = count_tokens(table_header)
    if header is not None:
        yield Chunk(start, end, page, section, header)


def _repeatable(header: str, count_tokens: CountTokens, budget: int) -> str:
    """The header as later chunks repeat it: as many columns as leave room for rows, and "…" for the rest."""
    if len(header) <= _MAX_CHARS and count_tokens(header) <= budget:
        return header
    cells = header.split("\n")[0][: _MAX_CHARS // 2].split("|")
    while cells and count_tokens(shortened := "|".join([*cells, " … |"])) > budget:
        cells = cells[: len(cells) * 7 // 8]
    return shortened if cells else ""


def _pieces(text: str, start: int, end: int, count_tokens: CountTokens, room: int, depth: int = 0) -> Iterator[_Piece]:
    if end - start <= _MAX_CHARS:
        tokens = count_tokens(text[start:end])
        if tokens <= room or end - start == 1:
            yield _Piece(start, end, tokens)
            return
    if depth < len(_BREAKS):
        cuts = [(found.start(), found.end()) for found in _BREAKS[depth].finditer(text, start, end)]
    else:
        cuts = [((start + end) // 2,) * 2]
    for cut_start, cut_end in [*cuts, (end, end)]:
        if cut_start > start:
            yield from _pieces(text, start, cut_start, count_tokens, room, depth + 1)
        start = cut_end
