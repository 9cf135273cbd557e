"""Looks up a reading's sections, by place and by number."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from postil.text.model import Reading
from postil.text.structure.citations import Citation
from postil.text.structure.openings import Openings, openings_in
from postil.text.structure.sections import Section, sections_in

# People say "Section 7" for Article VII, and "Article 8.2" for a bare 8.2. Nobody says "Section 7" for Exhibit 7.
_INTERCHANGEABLE = frozenset(("", "section", "article"))
_BETWEEN_TITLES = " \n.:*_|"
_MOST_SUBDIVISIONS = 12
# Where no clause was inserted as 3.2B, people mean 3.2(b) by it. An Item 1B is never the (b) of Item 1.
_LETTER_AFTER_NUMBER = re.compile(r"(?P<number>\d+(?:\.\d+)+)\.?(?P<letter>[A-Za-z])")


class Structure:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading

    @cached_property
    def sections(self) -> list[Section]:
        return sections_in(self.reading, self._openings.found)

    @cached_property
    def _openings(self) -> Openings:
        return openings_in(self.reading)

    @property
    def is_too_long(self) -> bool:
        """Whether some or all of its clauses were not looked for."""
        return not self._openings.are_all

    @cached_property
    def _by_key(self) -> dict[tuple[str, ...], list[Section]]:
        by_key = defaultdict(list)
        for section in self.sections:
            if section.clause:
                by_key[section.clause.key].append(section)
        return by_key

    @cached_property
    def _by_longer_key(self) -> dict[tuple[str, ...], list[Section]]:
        """The second section of Article IV is also cited as 4.2."""
        by_key = defaultdict(list)
        for section in self.sections:
            clause = section.clause
            if clause and clause.parent and clause.key == clause.label.key and not clause.label.is_dotted:
                by_key[(*clause.parent.key, *clause.key)].append(section)
        return by_key

    @property
    def has_clauses(self) -> bool:
        return bool(self._by_key)

    @cached_property
    def has_more_than_headings(self) -> bool:
        return any(section.clause or section.is_statement for section in self.sections)

    def starting_at(self, offset: int) -> Section | None:
        section = self.at(offset)
        return section if section and section.start == offset else None

    def holding(self, start: int, end: int) -> Section | None:
        """The innermost section that holds all of a passage, but for the titles that it begins with."""
        first, last = self.at(start), self.at(end - 1)
        while first and first is not last:
            following = self.sections[bisect_right(self.sections, first.start, key=lambda section: section.start)]
            if self.reading.text[max(first.anchor_end, start) : following.start].strip(_BETWEEN_TITLES):
                break
            first = following
        while first and first.end < end:
            first = first.parent
        return first

    def at(self, offset: int) -> Section | None:
        """The innermost section there."""
        following = bisect_right(self.sections, offset, key=lambda section: section.start)
        return self.sections[following - 1] if following else None

    def numbered(self, citation: Citation) -> list[Section]:
        """The clauses that a citation may mean. For an 8.2(b) that lies within a sentence of 8.2, it is 8.2."""
        if citation.is_relative and citation.within:
            citation = replace(citation.within, number=citation.within.number + citation.number)
        if citation.number.count("(") > _MOST_SUBDIVISIONS:
            return []
        holders = self.numbered(citation.within) if citation.within else None
        for by_key in (self._by_key, self._by_longer_key):
            found = [section for key in citation.keys for section in _under(holders, by_key.get(key, []))]
            if found := _of_word(found, citation.word):
                return found
        if lettered := _LETTER_AFTER_NUMBER.fullmatch(citation.number):
            return self.numbered(replace(citation, number=f"{lettered['number']}({lettered['letter']})"))
        outer, bracket, last = citation.number.rpartition("(")
        if outer.strip():
            wider = self.numbered(replace(citation, number=outer.strip()))
            return [each for each in wider if self._has_own_label(each, bracket + last)]
        if not holders:
            return []
        # A schedule's paragraphs may be a short list, which has no entries.
        item = re.compile(rf"^[ \t*_|-]*{re.escape(citation.number)}\\?[.)](?!\d)", re.MULTILINE)
        return [each for each in holders if item.search(self.reading.text, each.anchor_end, each.end)]

    def _has_own_label(self, section: Section, label: str) -> bool:
        """The (b) of a citation such as "Section 9.1(b)" is another clause's."""
        anywhere = re.compile(rf"(?P<cited>\.\d+(?:\(\w+\))*?|\d)?{re.escape(label)}", re.IGNORECASE)
        start = section.clause.opening.words_start if section.clause else section.start
        return any(not found["cited"] for found in anywhere.finditer(self.reading.text, start, section.end))

    def subdivision(self, section: Section, key: tuple[str, ...]) -> Section | None:
        """The first one under a clause that has these further parts to its number."""
        found = self._by_key.get((*section.clause.key, *key), []) if section.clause else []
        return next((found[place] for place in section.among(found)), None)

    def title_without_number(self, section: Section) -> str:
        start = section.clause.opening.words_start if section.clause else section.start
        return self.reading.text[start : section.anchor_end]

    def text_of(self, section: Section) -> str:
        return self.reading.text[section.start : section.end]


def _under(holders: list[Section] | None, sections: list[Section]) -> list[Section]:
    if holders is None:
        return sections
    return list(dict.fromkeys(sections[place] for holder in holders for place in holder.among(sections)))


def _of_word(sections: list[Section], word: str) -> list[Section]:
    """Those with the citation's own word are preferred, where a bare number counts as a section's."""
    by_word = [(section.clause.word or "section", section) for section in sections if section.clause]
    same = [section for own, section in by_word if own == (word or "section")]
    alike = [section for own, section in by_word if own in _INTERCHANGEABLE and word in _INTERCHANGEABLE]
    return same or alike or ([] if word else sections)
