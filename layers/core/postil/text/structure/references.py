"""What a passage depends on: the footnotes that it marks, and the clauses that it cites."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Final, Literal

from postil.text.model import Reading, Span
from postil.text.structure.citations import Citation, citations_in
from postil.text.structure.lookup import Structure
from postil.text.structure.sections import Section

FOOTNOTE_MARK: Final = re.compile(r"\[\^([^\]\s]{1,40})\]:?")
_NEAR_CHARS = 5000
_UP_TO = re.compile(r"\s*(?:through|to|[-–])\s*")
_LONGEST_RANGE_CLAUSES = 100


@dataclass(frozen=True, slots=True)
class Target:
    page: int | None
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Reference:
    kind: Literal["footnote", "clause"]
    label: str
    """The footnote's label, or the clause's number."""
    start: int
    end: int
    target: Target
    is_implied: bool = False
    """As 2.2 is by "Sections 2.1 through 2.3". Its own range is then that of the word between them."""


class References:
    def __init__(self, structure: Structure) -> None:
        self._structure = structure
        self._reading: Reading = structure.reading
        self._candidates: dict[tuple[str, ...], list[Section]] = {}

    def between(self, start: int, end: int) -> list[Reference]:
        """In reading order."""
        return sorted([*self._to_footnotes(start, end), *self._to_clauses(start, end)], key=lambda each: each.start)

    def in_header_above(self, offset: int) -> list[Reference]:
        """The footnotes that the header of the table at this offset marks."""
        spans, headers = self._reading.spans, self._reading.table_headers
        following = bisect_right(headers, offset, key=lambda number: spans[number].start)
        if not following:
            return []
        header = spans[headers[following - 1]]
        return list(self._to_footnotes(header.start, header.end))

    def _to_clauses(self, start: int, end: int) -> Iterator[Reference]:
        structure = self._structure
        last: tuple[Citation, Section] | None = None
        for citation in citations_in(self._reading.text, start, end) if structure.has_clauses else []:
            if citation.is_of_another_document or not (section := self._cited(citation)):
                continue
            if last and (up_to := _UP_TO.fullmatch(self._reading.text, last[0].end, citation.start)):
                for implied in self._passed_over(last[1], section):
                    yield from _to_clause(implied, *up_to.span(), is_implied=True)
            yield from _to_clause(section, citation.start, citation.end)
            last = citation, section

    def _passed_over(self, first: Section, last: Section) -> list[Section]:
        """The clauses between two of one series."""
        passed: list[Section] = []
        clause = last.clause.previous if last.clause else None
        while clause and len(passed) < _LONGEST_RANGE_CLAUSES:
            if clause is first.clause:
                return passed[::-1]
            if section := self._structure.starting_at(clause.opening.start):
                passed.append(section)
            clause = clause.previous
        return []

    def _cited(self, citation: Citation) -> Section | None:
        """Of several clauses that have the number, it is the one in the same part, or else the first."""
        here = self._structure.at(citation.start)
        outwards = here.path()[::-1] if here else []
        if citation.is_relative and not citation.within:
            return self._nearby(citation, outwards)
        found = self._numbered(citation)
        in_same_part = (found[place] for above in outwards for place in above.among(found))
        return next(chain(in_same_part, found), None)

    def _nearby(self, citation: Citation, outwards: list[Section]) -> Section | None:
        if not outwards:
            return None
        # A clause that has the label within its own sentences means that place.
        if citation.number in self._reading.text[max(outwards[0].start, citation.start - _NEAR_CHARS) : citation.start]:
            return None
        return next(filter(None, (self._structure.subdivision(above, citation.keys[0]) for above in outwards)), None)

    def _numbered(self, citation: Citation) -> list[Section]:
        """In reading order. It is looked up once, since a file of many forms has each number many times."""
        within = (citation.within.word, citation.within.number) if citation.within else ()
        wording = (citation.word, citation.number, *within)
        if wording not in self._candidates:
            self._candidates[wording] = sorted(self._structure.numbered(citation), key=lambda each: each.start)
        return self._candidates[wording]

    def _to_footnotes(self, start: int, end: int) -> Iterator[Reference]:
        for mark in FOOTNOTE_MARK.finditer(self._reading.text, start, end):
            if notes := self._notes_by_label.get(mark[1]):
                following = bisect_left(notes, mark.start(), key=lambda note: note.start)
                # Numbers may begin anew on each page or in each chapter. So it is the note on this page, or the next.
                nearest = notes[following : following + 1] + notes[max(following - 1, 0) : following]
                page = self._reading.page_at(mark.start())
                note = next((note for note in nearest if note.page == page), nearest[0])
                if nearest[0].start != mark.start():
                    yield Reference("footnote", mark[1], *mark.span(), Target(note.page, note.start, note.end))

    @cached_property
    def _notes_by_label(self) -> dict[str, list[Span]]:
        notes = defaultdict(list)
        for span in self._reading.spans:
            if span.kind == "footnote" and (found := FOOTNOTE_MARK.match(self._reading.text, span.start, span.end)):
                notes[found[1]].append(span)
        return notes


def _to_clause(section: Section, start: int, end: int, is_implied: bool = False) -> Iterator[Reference]:
    """A clause's own number, and "this Section 8.2", lead nowhere."""
    if not section.start <= start < section.end:
        target = Target(section.page, section.start, section.end)
        yield Reference("clause", section.number or "", start, end, target, is_implied)
