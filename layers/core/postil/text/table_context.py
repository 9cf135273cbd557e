"""What a piece of a table needs in order to be understood alone: its header, its years and the scale of its figures."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

from postil.text.cells import rows_in_markdown
from postil.text.links import without_targets
from postil.text.model import Reading, Span
from postil.values.figures import YEAR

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
_AFTER_A_PHRASE = re.compile(r"[()）|\n]|[.:;](?:\s+(?=[A-Z][a-z]|\()|$)")
_AMOUNT = re.compile(r"\|[^\w|]*\d")
_YEAR = re.compile(rf"(?<![\d,.]){YEAR.pattern}(?!\d)")
_MAX_SCALE_CHARS = 120
_MAX_CAPTION_CHARS = 160
_CAPTION_BLOCKS = 3
_BLOCKS_ABOVE = 6
"""A statement's scale may stand above its dates, its "unaudited" and a sentence that leads in."""
_NEAR_CHARS = 400
"""Of a long paragraph, only the end leads to the table. Of a long header, the beginning is enough."""


def header_above(reading: Reading, offset: int) -> str | None:
    """For a place in a table's row: its header, under the years and the scale that it does not give itself."""
    spans = reading.spans
    place = bisect_right(spans, offset, key=lambda span: span.end)
    # A table goes on past the foot of its page, and the head of the next.
    while place < len(spans) and spans[place].kind == "furniture":
        place += 1
    following = bisect_right(reading.table_headers, place)
    if place == len(spans) or spans[place].kind != "table_row" or not following:
        return None
    header = reading.table_headers[following - 1]
    return lead_of(reading, header) + reading.of(spans[header])


def lead_of(reading: Reading, header: int) -> str:
    """Whole lines to put above the header that is the span of this number: its dated caption, and its scale."""
    names = reading.of(reading.spans[header])[: 5 * _NEAR_CHARS]
    lead = "" if _YEAR.search(names) else _dated_caption(reading, header)
    scale = scale_of(reading, header)
    if scale and scale not in lead and not _SCALE.search(names):
        lead += f"({scale})\n"
    return lead


def scale_of(reading: Reading, header: int) -> str | None:
    """The words that say in what the figures are counted, for the table whose header is the span of this number."""
    of_one_column = None
    names = reading.of(reading.spans[header])[: 5 * _NEAR_CHARS]
    for row in rows_in_markdown(names) if _SCALE.search(names) else ():
        for column, name in enumerate(row.shown()):
            if scale := _scale_in(name):
                # A scale that is centred over a page's table is read as a part of some year's name.
                if column == 0 or _YEAR.search(name) or name.strip("()*_ ") == scale:
                    return scale
                of_one_column = of_one_column or f"{scale}, only where a column's name says so"
    return next(filter(None, map(_scale_in, _places_for_a_scale(reading, header))), of_one_column)


def _scale_in(text: str) -> str | None:
    text = without_targets(text)
    found = _SCALE.search(text)
    return _phrase_around(text, found) if found else None


def _dated_caption(reading: Reading, header: int) -> str:
    for span in islice(_blocks_above(reading, reading.first_headers[header]), _CAPTION_BLOCKS):
        if span.kind in ("heading", "paragraph") and span.end - span.start <= _MAX_CAPTION_CHARS:
            caption = " ".join(without_targets(reading.of(span)).lstrip("#").split())
            if _YEAR.search(caption):
                return f"{caption}\n"
    return ""


def _places_for_a_scale(reading: Reading, header: int) -> Iterator[str]:
    """From the nearest to the furthest."""
    for row in reading.spans[header + 1 : header + 3]:
        text = reading.of(row)[:_NEAR_CHARS]
        if row.kind != "table_row" or _AMOUNT.search(text):
            break
        yield text
    for span in _blocks_above(reading, reading.first_headers[header]):
        yield reading.of(span)[-_NEAR_CHARS:]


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
