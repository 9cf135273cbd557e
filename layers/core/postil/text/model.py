"""What readers yield, and the canonical text that it becomes."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Literal

from postil.settings import Settings
from postil.text.cells import Row

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the page the way it is displayed."""

Kind = Literal[
    "heading",
    "paragraph",
    "list_item",
    "code",
    "table_header",  # the header line and the `| --- |` line below it; starts a table
    "table_row",
    "footnote",  # `[^1]: text`
    "picture",  # `![alt text](picture:ID)`
    "furniture",  # running headers and footers: kept in the text, left out of chunks
    "scan",  # holds the place of a scanned page until OCR has read it; never in a Reading
]
Method = Literal["text", "ocr", "mixed"]


@dataclass(frozen=True, slots=True)
class Original:
    """A file to read, and how to read it."""

    path: Path
    filename: str
    settings: Settings
    force_ocr: bool = False
    url: str | None = None
    """Where it was fetched from, which its relative links start at."""


@dataclass(slots=True)
class Block:
    kind: Kind
    text: str
    """Markdown, with its marks: `## Title`, `- item`, `| a | b |`."""
    page: int | None = None
    box: Box | None = None
    level: int = 0
    """A heading's depth, from 1."""
    scan_id: str | None = None
    """The scan whose text replaces this block (kind `scan`) or follows it (kind `picture`)."""
    hints: dict[str, bool | int | float | str] | None = None
    """What a reader notes for its own `finish`, such as type size."""
    line: int | None = None
    """Where it begins in a plain-text original."""
    title: str | None = None
    """For a heading in source code, whose text stays code."""
    gap: int = 0
    """The newlines before it, where the original's are to be kept."""
    rows: tuple[Row, ...] = ()
    """The cells of a table's header or row. The text is written from them, so `markup.rewrite` changes both.

    A sheet's rows are many, and have no text until they are laid out.
    """


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    box: Box


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that could not be read, or was read with doubt."""

    message: str
    page: int | None = None
    may_lose_words: bool = True
    """Whether words that a reader of the original sees may be missing from the text, or wrong in it."""


@dataclass(frozen=True, slots=True)
class Scan:
    """Work for OCR: a whole page, or the picture with this id. Each id is read once per document."""

    id: str
    page: int | None
    is_picture: bool = False


@dataclass(frozen=True, slots=True)
class Plan:
    page_count: int | None
    pages_per_part: int | None = None
    """None where the file is read in one go."""

    @property
    def part_count(self) -> int:
        return -(-self.page_count // self.pages_per_part) if self.page_count and self.pages_per_part else 1

    def pages(self, part: int) -> range | None:
        if not (self.page_count and self.pages_per_part):
            return None
        first = part * self.pages_per_part + 1
        return range(first, min(first + self.pages_per_part, self.page_count + 1))


@dataclass(slots=True)
class Part:
    """What one page range, or one scan, yields."""

    blocks: list[Block] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    scans: list[Scan] = field(default_factory=list)
    pictures: dict[str, bytes] = field(default_factory=dict)
    """Image files by id. An id comes from the content (`pictures.picture_id`), so a repeated logo is one picture."""
    words: dict[int, list[Word]] = field(default_factory=dict)
    """By page, the words that OCR found on it. Stored for highlights; they do not reach `assemble`."""


@dataclass(frozen=True, slots=True)
class Span:
    """Where a block lies in the canonical text."""

    kind: Kind
    start: int
    end: int
    page: int | None = None
    box: Box | None = None
    level: int = 0
    line: int | None = None
    title: str | None = None


@dataclass(frozen=True)
class Reading:
    """A document's one canonical Markdown text, and the map of its blocks. Pages never go backwards in it."""

    text: str
    spans: list[Span]

    @cached_property
    def table_headers(self) -> list[int]:
        """The numbers of the spans that begin a table, or its part on a further page."""
        return [number for number, span in enumerate(self.spans) if span.kind == "table_header"]

    @cached_property
    def first_headers(self) -> dict[int, int]:
        """For each of those, where its table began. One that goes on over pages has its scale only above the first."""
        firsts = {header: header for header in self.table_headers}
        for earlier, header in pairwise(self.table_headers):
            above = header - 1
            while self.spans[above].kind in ("furniture", "footnote", "picture"):
                above -= 1
            goes_on = self.spans[above].kind == "table_row" and self.spans[above].page != self.spans[header].page
            if goes_on and self.of(self.spans[earlier]) == self.of(self.spans[header]):
                firsts[header] = firsts[earlier]
        return firsts

    def of(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def title(self, heading: Span) -> str:
        return heading.title or " ".join(self.of(heading).lstrip("#").split())

    def spans_in(self, start: int, end: int) -> list[Span]:
        first = bisect_right(self.spans, start, key=lambda span: span.end)
        return self.spans[first : bisect_left(self.spans, end, key=lambda span: span.start)]

    def page_at(self, offset: int) -> int | None:
        following = bisect_right(self.spans, offset, key=lambda span: span.end)
        return self.spans[min(following, len(self.spans) - 1)].page if self.spans else None

    def page_range(self, page: int) -> tuple[int, int]:
        """The offsets of a page's text; an empty range for a blank page."""
        first = bisect_left(self.spans, page, key=lambda span: span.page or 0)
        after = bisect_right(self.spans, page, key=lambda span: span.page or 0)
        if first < after:
            return self.spans[first].start, self.spans[after - 1].end
        place = self.spans[first].start if first < len(self.spans) else len(self.text)
        return place, place


class LineCounter:
    """Tells the line of a plain-text original. It counts on from the last offset, since one block may be huge."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._offset = -1
        self._line = 0

    def line_at(self, offset: int) -> int | None:
        spans = self._reading.spans
        place = bisect_right(spans, offset, key=lambda span: span.start) - 1
        if place < 0 or (first_line := spans[place].line) is None:
            return None
        if not spans[place].start <= self._offset <= offset:
            self._offset, self._line = spans[place].start, first_line
        self._line += self._reading.text.count("\n", self._offset, offset)
        self._offset = offset
        return self._line


@dataclass(frozen=True, slots=True)
class Chunk:
    """A range of the canonical text, on one page, that fits the embedding model."""

    start: int
    end: int
    page: int | None
    section: tuple[str, ...] = ()
    header: str = ""
    """The table header that this chunk's first rows stand under, where that lies before `start`."""

    def text(self, reading: Reading) -> str:
        body = reading.text[self.start : self.end]
        return f"{self.header}\n{body}" if self.header else body
