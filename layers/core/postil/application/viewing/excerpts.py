"""A part of a document's text as HTML, in which every block carries its offsets."""

import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from postil.application.viewing import markup
from postil.text.cells import Row, ranges_of_rows
from postil.text.model import Reading, Span

PART_CHARS = 24_000
_NUMBER = re.compile(r"\d{1,9}(?=[.)] )")


def part_around(reading: Reading, within: tuple[int, int], offset: int) -> tuple[int, int]:
    """Cuts a range into parts, always in the same places, and returns the one that holds the offset."""
    first, last = within

    def border(number: int) -> int:
        near = first + number * PART_CHARS
        if near <= first or near >= last:
            return first if near <= first else last
        earliest = near - PART_CHARS // 2
        block = reading.spans[max(bisect_right(reading.spans, near, key=lambda span: span.start) - 1, 0)]
        after_gaps = (reading.text.rfind(gap, earliest, near) + 1 for gap in "\n ")
        return next(place for place in (block.start, *after_gaps, near) if place > earliest)

    offset = max(first, min(offset, last - 1))
    number = (offset - first) // PART_CHARS
    number += border(number + 1) <= offset
    return border(number), border(number + 1)


def blocks_in(reading: Reading, start: int, end: int) -> list[Span]:
    """Cut to the range."""
    return [
        replace(span, start=max(span.start, start), end=min(span.end, end)) for span in reading.spans_in(start, end)
    ]


@dataclass(frozen=True)
class Excerpt:
    reading: Reading
    marked: tuple[int, int]
    pictures: str
    """The URL under which the document's pictures lie."""
    is_markdown: bool = True

    def html(self, start: int, end: int) -> str:
        pieces: list[str] = []
        for family, run in groupby(blocks_in(self.reading, start, end), lambda span: span.kind.partition("_")[0]):
            spans = list(run)
            if family == "table":
                pieces += self._tables(spans)
            elif family == "list":
                pieces += self._items(spans)
            else:
                pieces += [self._block(span) for span in spans]
        return "".join(pieces)

    def _safe(self, start: int, end: int, render: markup.Render) -> str:
        return markup.safe_html(self.reading.text[start:end], render, (self.marked[0] - start, self.marked[1] - start))

    def _block(self, span: Span) -> str:
        (whole,) = self.reading.spans_in(span.start, span.start + 1)
        is_plain = not self.is_markdown or (span.kind == "code" and span.start > whole.start)
        render = markup.plain if is_plain else partial(markup.markdown, pictures=self.pictures)
        kind = f"{span.kind} plain" if is_plain else span.kind
        return f'<div class="{kind}" {_offsets(span)}>{self._safe(span.start, span.end, render)}</div>'

    def _items(self, spans: list[Span]) -> Iterator[str]:
        """Each item is rendered alone, so its indent and its number are restored here."""
        numbers: dict[int, tuple[str, int]] = {}
        for span in spans:
            text = self.reading.of(span)
            indent = len(text) - len(text.lstrip(" "))
            html = self._safe(span.start, span.end, lambda item: markup.markdown(textwrap.dedent(item), self.pictures))
            numbers = {outer: number for outer, number in numbers.items() if outer <= indent}
            if written := _NUMBER.match(text, indent):
                before, shown = numbers.get(indent, ("", 0))
                numbers[indent] = written[0], shown + 1 if written[0] == before else int(written[0])
                html = re.sub(r"\A<ol[^>]*>", f'<ol start="{numbers[indent][1]}">', html)
            yield f'<div class="list_item indent-{min(indent // 2, 4)}" {_offsets(span)}>{html}</div>'

    def _tables(self, spans: list[Span]) -> Iterator[str]:
        tables = [[self._header_above(spans[0])]] if spans[0].kind == "table_row" else []
        for span in spans:
            if span.kind == "table_header":
                tables.append([])
            tables[-1].append(self._row(span, _offsets(span)))
        for header, *rows in tables:
            table = f"<table><thead>{header}</thead><tbody>{''.join(rows)}</tbody></table>"
            yield f'<div class="table" tabindex="0">{table}</div>'

    def _header_above(self, row: Span) -> str:
        """For a table that began in an earlier part."""
        spans = self.reading.spans
        place = bisect_right(spans, row.start, key=lambda span: span.start) - 1
        while place > 0 and spans[place].kind == "table_row":
            place -= 1
        header = spans[place]
        fits = header.kind == "table_header" and header.end - header.start < PART_CHARS
        return self._row(header, "") if fits else ""

    def _row(self, span: Span, attributes: str) -> str:
        tag = "th" if span.kind == "table_header" else "td"
        render = partial(markup.inline, pictures=self.pictures)
        rows = []
        for start, end in ranges_of_rows(span.start, self.reading.of(span)):
            # A part may begin or end inside a row, so its cells are those of the text that it shows.
            row = Row.in_markdown(self.reading.text[start:end])
            row.start = start
            contents = [self._safe(cell.start, cell.end, render).strip() for cell in row.cells()]
            rows.append("".join(f"<{tag}>{content}</{tag}>" for content in contents))
        return f"<tr {attributes}>{'</tr><tr>'.join(rows)}</tr>"


def _offsets(span: Span) -> str:
    return f'data-start="{span.start}" data-end="{span.end}"'
