"""What a piece of a table needs in order to be understood alone: the header above it, and the scale of its figures."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from postil.text.links import without_targets
from postil.text.model import Reading, Span

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|RMB|INR|SEK|NOK|DKK|Rs\.?)"
_MULTIPLE = r"(?:thousands?|millions?|billions?|lakhs?|crores?|['’]?000['’]?s?)"
# "Sold in millions of shops" is no scale, so the words must end there or go on as a scale's do.
_AS_A_SCALE_GOES_ON = (
    rf"(?=\s*(?:[^\w\s]|$)|\s+(?:except|unless|other|and|but|{_CURRENCY})"
    r"|\s+of\s+(?:[\w.]+\s+){0,2}(?:dollars|euros?|pounds|yen|francs|rupees|shares|units|tonnes|tons|\W|(?-i:[A-Z])))"
)
_SCALE = re.compile(
    rf"\bin\s+(?:{_CURRENCY}\s*)?{_MULTIPLE}{_AS_A_SCALE_GOES_ON}"
    rf"|(?<=\(){_MULTIPLE}{_AS_A_SCALE_GOES_ON}"
    rf"|(?<!\w){_CURRENCY}\s?(?:{_MULTIPLE}|m|mm|mn|bn|k)(?!\w)"
    r"|\b(?:thousands|millions|billions) of (?:[\w.]+ )?(?:dollars|euros?|pounds|yen)(?=\s*(?:\)|$|, except))"
    rf"|\bin\s+(?:{_CURRENCY}\s*)?(?:Mio|Mrd|Tsd|Tausend|Millionen|Milliarden|migliaia|milioni)\b"
    r"|\b(?:en|em)\s+(?:milliers|millions|milliards|miles|millones|milhares|milhões)\b"
    r"|(?<!\d\s)\b(?-i:[TMk](?:EUR|CHF|SEK|USD|€))(?!\w)"
    r"|(?<![\d,])(?:百万円|千円|万元|千元|亿元|백만원|천원)",
    re.IGNORECASE | re.MULTILINE,
)
_BEFORE_A_PHRASE = re.compile(r"[(（|\n]|[.:;]\s(?=[A-Z][a-z]|\()")
_AFTER_A_PHRASE = re.compile(r"[)）|\n]|[.:;](?:\s+(?=[A-Z][a-z]|\()|$)")
_AMOUNT = re.compile(r"\|[^\w|]*\d")
_MAX_SCALE_CHARS = 120
_BLOCKS_ABOVE = 6
"""A statement's scale may stand above its dates, its "unaudited" and a sentence that leads in."""
_NEAR_CHARS = 400
"""Of a long paragraph, only the end leads to the table. Of a long header, the beginning is enough."""


def header_above(reading: Reading, offset: int) -> str | None:
    """For a place in a table's row: its header, under its scale where the header does not give that."""
    spans = reading.spans
    place = bisect_right(spans, offset, key=lambda span: span.end)
    # A table goes on past the foot of its page, and the head of the next.
    while place < len(spans) and spans[place].kind == "furniture":
        place += 1
    following = bisect_right(reading.table_headers, place)
    if place == len(spans) or spans[place].kind != "table_row" or not following:
        return None
    header = reading.table_headers[following - 1]
    return under_scale(scale_of(reading, header), reading.of(spans[header]))


def under_scale(scale: str | None, header: str) -> str:
    return f"({scale})\n{header}" if scale and scale not in header else header


def scale_of(reading: Reading, header: int) -> str | None:
    """The words that say in what the figures are counted, for the table whose header is the span of this number."""
    for text in _places_for_a_scale(reading, header):
        text = without_targets(text)
        if found := _SCALE.search(text):
            return _phrase_around(text, found)
    return None


def _places_for_a_scale(reading: Reading, header: int) -> Iterator[str]:
    """From the nearest to the furthest."""
    spans = reading.spans
    yield reading.of(spans[header])[: 5 * _NEAR_CHARS]
    for row in spans[header + 1 : header + 3]:
        text = reading.of(row)[:_NEAR_CHARS]
        if row.kind == "table_row" and not _AMOUNT.search(text):
            yield text
    for span in _blocks_above(reading, _first_header(reading, header)):
        yield reading.of(span)[-_NEAR_CHARS:]


def _first_header(reading: Reading, header: int) -> int:
    """A table that goes on over pages repeats its header, but has its scale only above the first."""
    spans, headers = reading.spans, reading.table_headers
    for earlier in range(bisect_right(headers, header) - 2, -1, -1):
        above = header - 1
        while spans[above].kind in ("furniture", "footnote", "picture"):
            above -= 1
        if spans[above].kind != "table_row" or reading.of(spans[headers[earlier]]) != reading.of(spans[header]):
            break
        header = headers[earlier]
    return header


def _blocks_above(reading: Reading, header: int) -> Iterator[Span]:
    """Back to the table before, or to the top of the headings that this one stands under."""
    page = reading.spans[header].page
    is_in_headings = False
    for span in reversed(reading.spans[max(header - _BLOCKS_ABOVE, 0) : header]):
        if span.kind in ("table_row", "table_header") or (is_in_headings and span.page != page):
            return
        if is_in_headings and span.kind != "heading" and span.end - span.start > _MAX_SCALE_CHARS:
            return
        is_in_headings |= span.kind == "heading"
        if span.kind != "footnote":
            yield span


def _phrase_around(text: str, found: re.Match[str]) -> str:
    """Its brackets, its cell or its sentence, since "except per share data" matters as much as "in millions"."""
    start = max((border.end() for border in _BEFORE_A_PHRASE.finditer(text, 0, found.start() + 1)), default=0)
    border = _AFTER_A_PHRASE.search(text, found.end())
    end = border.start() if border else len(text)
    for phrase in (text[start:end], text[found.start() : end]):
        if len(phrase) <= _MAX_SCALE_CHARS:
            return phrase.strip(" #*_")
    return found[0]
