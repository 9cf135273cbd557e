"""Finds evidence in its document, and refuses what is not there."""

import re
from collections.abc import Sequence
from typing import Final, Protocol

from postil.errors import InvalidArgument, LimitExceeded, NotFound
from postil.finding.quotations import Quotations, Quoted
from postil.review.fields import FieldDefinition, Value
from postil.review.findings import Finding, Quotation
from postil.review.typed_values import MAX_ITEMS, is_stated
from postil.text.model import Reading

MAX_EVIDENCE: Final = MAX_ITEMS
MAX_QUOTE_CHARS: Final = 5_000
MAX_EVIDENCE_CHARS: Final = 20_000
"""Of all the ranges of one finding. With the previous words of each, its note still fits a record."""

_PLACES_LISTED = 5
_CONTEXT_CHARS = 40
_NEAREST_CHARS = 600
# An omission up to this long is filled in, since it may be the "not" or the "unless" that a reviewer must see.
_SHORT_OMISSION_CHARS = 100
# A quotation is often put in quotation marks, and closed with a stop that its sentence does not have there.
_OPENING_MARKS = "\"'“‘„«» \n"
_CLOSING_MARKS = f"{_OPENING_MARKS}”’.,;:"
_CHANGED_CASE = re.compile(r"\[([^\W\d_])\](?=[^\W\d_])")


class Cited(Protocol):
    """Evidence as a caller gives it."""

    quote: str | None
    page: int | None
    start: int | None
    end: int | None
    item: int | None


class Evidence:
    """For all the findings of one reading."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._quotations = Quotations(reading)

    def located(self, cited: Sequence[Cited]) -> list[Quotation]:
        found = list(dict.fromkeys(map(self._locate, cited)))
        length = sum(each.end - each.start for each in found)
        if length > MAX_EVIDENCE_CHARS:
            raise LimitExceeded(
                f"A finding's evidence may span {MAX_EVIDENCE_CHARS:,} characters, with what `…` leaves out, and this "
                f"spans {length:,}. Quote less, and give words that stand far apart as separate quotes."
            )
        return found

    def _locate(self, cited: Cited) -> Quotation:
        if cited.quote:
            if not any(map(str.isalnum, cited.quote)):
                raise InvalidArgument("The quote has no words. Quote those that prove the value.")
            place = self._place_of(cited.quote, cited.page, cited.start)
            return Quotation(self._words_of(place), place.page, place.start, place.end, cited.item)
        if cited.start is None or cited.end is None:
            raise InvalidArgument("Give each piece of evidence a `quote`, or a `start` and an `end`.")
        length = len(self._reading.text)
        if not cited.start < cited.end <= length:
            raise InvalidArgument(f"`start` must be less than `end`, and `end` at most the text's length, {length:,}.")
        text = self._quotations.words_in(cited.start, cited.end)
        if not any(map(str.isalnum, text)):
            raise InvalidArgument(f"There are no words from {cited.start} to {cited.end}. Give a `quote` instead.")
        return Quotation(text, self._reading.page_at(cited.start), cited.start, cited.end, cited.item)

    def _words_of(self, place: Quoted) -> str:
        stretches = [place.parts[0]]
        for start, end in place.parts[1:]:
            last_start, last_end = stretches[-1]
            if start - last_end <= _SHORT_OMISSION_CHARS:
                stretches[-1] = (last_start, end)
            else:
                stretches.append((start, end))
        return " … ".join(self._quotations.words_in(*stretch) for stretch in stretches)

    def _place_of(self, quote: str, page: int | None, start: int | None) -> Quoted:
        everywhere = self._quotations.places(quote) or self._quotations.places(_bare(quote))
        if not everywhere:
            raise self._absence(quote)
        places = everywhere
        if page is not None and everywhere[0].page is not None:
            places = [each for each in places if self._is_on(each, page)]
        if not places:
            raise InvalidArgument(f"The quote is not on page {page}, but at: {self._listed(everywhere)}")
        if start is not None and len(places) > 1:
            places = [each for each in places if each.start >= start][:1] or places
        if len(places) > 1:
            raise InvalidArgument(
                f"The quote stands in {len(places):,} places. Quote more words, or add the `page` or `start` of one: "
                f"{self._listed(places)}"
            )
        return places[0]

    def _is_on(self, place: Quoted, page: int) -> bool:
        return (place.page or 1) <= page <= (self._reading.page_at(place.end - 1) or 1)

    def _absence(self, quote: str) -> NotFound:
        nearest = self._quotations.nearest(quote)
        if nearest is None:
            return NotFound("The quote is not in this document, nor anything like it. Check `document_id`.")
        wording = nearest.text if len(nearest.text) <= _NEAREST_CHARS else f"{nearest.text[:_NEAREST_CHARS]}…"
        return NotFound(f'The quote is not in the document. The nearest wording is "{wording}" ({_where(nearest)}).')

    def _listed(self, places: list[Quoted]) -> str:
        listed = []
        for place in places[:_PLACES_LISTED]:
            start = max(place.start - _CONTEXT_CHARS, 0)
            end = min(place.start + 2 * _CONTEXT_CHARS, len(self._reading.text))
            listed.append(f'{_where(place)} ("…{self._quotations.words_in(start, end)}…")')
        return "; ".join(listed) + ("; and more." if len(places) > _PLACES_LISTED else ".")


def proven(field: FieldDefinition, value: Value, evidence: Sequence[Quotation]) -> Finding:
    """Refuses a value, or an item of one, that has no evidence."""
    items = value if isinstance(value, list) else [value]
    for each in evidence:
        if each.item is not None and each.item >= len(items):
            raise InvalidArgument(f"`item` counts from 0, and the value has no item {each.item}.")
    stated: list[bool | None] = []
    for position, item in enumerate([] if value is None else items):
        quotations = [each.text for each in evidence if each.item in (None, position)]
        if not quotations:
            subject = f"Item {position} of the value" if evidence else "A value"
            raise InvalidArgument(
                f'{subject} needs `evidence`, such as [{{"quote": "the document\'s own words"}}]. '
                "If the document has none, give the value null."
            )
        stated.append(is_stated(field, item, quotations))
    is_told = bool(stated) and None not in stated
    return Finding("recorded", value, all(stated) if is_told else None, field.unit, tuple(evidence))


def _bare(quote: str) -> str:
    """Without what the one who quotes adds: marks around it, and the brackets of "[t]he"."""
    return _CHANGED_CASE.sub(r"\1", quote.lstrip(_OPENING_MARKS).rstrip(_CLOSING_MARKS))


def _where(place: Quoted) -> str:
    page = f"page {place.page}, " if place.page else ""
    return f"{page}start {place.start}, end {place.end}"
