"""Cuts the canonical text into chunks that follow its structure and fit the embedding model."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from postil.text.cells import Row, rows_in_markdown
from postil.text.links import without_targets
from postil.text.model import Chunk, Kind, Reading
from postil.text.structure.stretches import stretches_of
from postil.text.table_context import lead_of

CountTokens = Callable[[str], int]

_SENTENCE = re.compile(r"(?:(?<=[.!?؟।])|(?<=[.!?][\"'”’)\]]))\s++(?![a-z])|(?<=[。！？])")
_CLAUSE = re.compile(r"(?<=[.!?:;,])\s+|(?<=[，、；])")
_LINE = re.compile(r"\n+")
_CELL = re.compile(r" (?=\| )")
_WORD = re.compile(r"\s+")
# From the best place to cut a long block to the worst.
_PROSE_BREAKS = (_SENTENCE, _LINE, _CLAUSE, _WORD)
_BREAKS: dict[Kind, tuple[re.Pattern[str], ...]] = {
    "code": (_LINE, _WORD),
    "table_header": (_LINE, _CELL, _WORD),
    "table_row": (_CELL, *_PROSE_BREAKS),
}
# Tokenizers fold a very long word into one unknown token, so tokens alone do not bound a chunk's size.
_MAX_CHARS = 2400


@dataclass(frozen=True, slots=True)
class _Header:
    text: str = ""
    tokens: int = 0


@dataclass(slots=True)
class _Piece:
    """A block, or as much of a long one as is never cut."""

    start: int
    end: int
    tokens: int
    page: int | None
    section: tuple[str, ...]
    header: _Header
    """What a chunk that starts here must repeat."""
    opens: bool
    """Whether a chunk must start here."""
    leads: bool
    """Whether it belongs with what follows, as a heading or a table's header does."""


def split(reading: Reading, count_tokens: CountTokens, window: int) -> list[Chunk]:
    """Every block but the furniture lies in a chunk. A chunk, with its table header, takes at most `window` tokens.

    The targets of links are not embedded, so they take none.
    """
    return _split(reading, lambda text: count_tokens(without_targets(text)), window)


def _split(reading: Reading, count_tokens: CountTokens, window: int) -> list[Chunk]:
    chunks: list[Chunk] = []
    held: list[_Piece] = []
    used = 0
    for piece in _pieces(reading, count_tokens, window):
        if held and (piece.opens or used + piece.tokens > window or piece.end - held[0].start > _MAX_CHARS):
            kept = len(held) if piece.opens else _without_last_leads(held, piece, window)
            chunks += _close(held[:kept], reading, count_tokens, window)
            held = held[kept:]
            used = sum(lead.tokens for lead in held)
        used += piece.tokens + (0 if held else piece.header.tokens)
        held.append(piece)
    return [*chunks, *_close(held, reading, count_tokens, window)]


def _without_last_leads(held: list[_Piece], following: _Piece, window: int) -> int:
    """How many pieces stay in a full chunk: a table's header at its end moves on, to stand above its rows."""
    kept, tokens = len(held), following.tokens
    while kept > 1 and held[kept - 1].leads:
        kept -= 1
        tokens += held[kept].tokens
    fits = kept < len(held) and tokens <= window and following.end - held[kept].start <= _MAX_CHARS
    return kept if fits and not held[kept - 1].leads else len(held)


def _close(pieces: list[_Piece], reading: Reading, count_tokens: CountTokens, window: int) -> Iterator[Chunk]:
    """One chunk, unless the whole takes more tokens than its pieces did: some tokenizers count the gaps."""
    while pieces:
        first = pieces[0]
        for count in range(len(pieces), 0, -1):
            last = pieces[count - 1]
            chunk = Chunk(first.start, last.end, first.page, last.section, first.header.text)
            if count == 1 or count_tokens(chunk.text(reading)) <= window:
                break
        yield chunk
        pieces = pieces[count:]


def _pieces(reading: Reading, count_tokens: CountTokens, window: int) -> Iterator[_Piece]:
    """No chunk leaves its page, its section or its clause, or holds furniture. Titles stay with what follows them."""
    no_header = table_header = _Header()
    gap_tokens = count_tokens("\n\n")
    previous = None
    heading_tokens = 0
    for stretch in stretches_of(reading):
        span = stretch.span
        opens = previous is None or previous.span.kind == "furniture" or span.page != previous.span.page
        opens |= stretch.begins_section and previous is not None and not previous.is_title
        previous = stretch
        if span.kind == "furniture":
            continue
        # A table goes on past the foot of its page.
        if span.kind not in ("table_row", "footnote"):
            table_header = no_header
        header = table_header if span.kind == "table_row" else no_header
        if span.kind == "table_header":
            lead = lead_of(reading, stretch.block_number)
            header, table_header = _headers(reading.of(span), lead, count_tokens, window // 2)
        if opens or heading_tokens > window // 2:
            heading_tokens = 0
        # A long block under a heading is cut finely enough for its beginning to join that heading.
        room = window - header.tokens - (0 if stretch.is_title else heading_tokens)
        breaks = _BREAKS.get(span.kind, _PROSE_BREAKS)
        leads = stretch.is_title or span.kind == "table_header"
        for start, end, tokens in _cut(reading.text, span.start, span.end, count_tokens, room, breaks):
            tokens += gap_tokens if start == span.start else 0
            yield _Piece(start, end, tokens, span.page, stretch.titles, header, opens, leads)
            opens = False
            heading_tokens = heading_tokens + tokens + gap_tokens if stretch.is_title else 0


def _headers(header: str, lead: str, count_tokens: CountTokens, budget: int) -> tuple[_Header, _Header]:
    """What a chunk repeats if it starts at a table's header, and what if it starts at one of its rows."""
    while lead and count_tokens(lead) > budget // 2:
        lead = lead.partition("\n")[2]
    lead_tokens = count_tokens(lead) if lead else 0
    repeated = (lead + _repeatable(header, count_tokens, budget - lead_tokens)).rstrip()
    return _Header(lead.rstrip(), lead_tokens), _Header(repeated, count_tokens(f"{repeated}\n"))


def _repeatable(header: str, count_tokens: CountTokens, budget: int) -> str:
    """The header as later chunks repeat it. To leave room for rows it gives up its rule, then its last columns."""

    def fits(text: str) -> bool:
        return len(text) <= _MAX_CHARS and count_tokens(text) <= budget

    if fits(header):
        return header
    names = _short_names(rows_in_markdown(header))
    shortened = Row.of_texts(names).line()
    while names and not fits(shortened):
        names = names[: len(names) * 7 // 8]
        shortened = Row.of_texts([*names, "…"]).line()
    return shortened if names else ""


def _short_names(rows: Sequence[Row]) -> list[str]:
    """One name for each column. The years are mostly in a lower row, and a group is named only where it begins."""
    names = []
    before: tuple[str, ...] = ("",) * len(rows)
    for parts in zip_longest(*[row.shown() for row in rows], fillvalue=""):
        groups = [part for part, other in zip(parts[:-1], before, strict=False) if part != other]
        names.append(" ".join([*groups, parts[-1]]))
        before = parts
    return names


def _cut(
    text: str, start: int, end: int, count_tokens: CountTokens, room: int, breaks: tuple[re.Pattern[str], ...]
) -> Iterator[tuple[int, int, int]]:
    """Ranges that each fit the room, with their tokens."""
    if end - start <= _MAX_CHARS:
        tokens = count_tokens(text[start:end])
        if tokens <= room or end - start == 1:
            if not text[start:end].isspace():
                yield start, end, tokens
            return
    middle = (start + end) // 2
    cuts = (found.span() for found in breaks[0].finditer(text, start, end)) if breaks else [(middle, middle)]
    for cut_start, cut_end in cuts:
        if cut_start > start:
            yield from _cut(text, start, cut_start, count_tokens, room, breaks[1:])
        start = cut_end
    if end > start:
        yield from _cut(text, start, end, count_tokens, room, breaks[1:])
