"""A query that cites a clause by its number has that clause first.

Neither index can find it: a clause seldom says "Section 8.2", and the passages that do only refer to it.
"""

import re
from dataclasses import replace
from itertools import chain, zip_longest

from postil.catalog.contents import Contents
from postil.catalog.model import Edition
from postil.search.hits import Scope
from postil.search.index.dependencies import position_at
from postil.search.index.passage_making import PassageMaker
from postil.search.index.passages import Passage
from postil.search.ranking.places import Scored
from postil.text.model import Chunk
from postil.text.structure.citations import Citation, citation_as_typed, citations_in
from postil.text.structure.labels import ATTACHMENTS
from postil.text.structure.sections import Section

_ATTACHMENT = "|".join(ATTACHMENTS)
# The "a" of "schedule a delivery" is no number, so it counts only where a noun cannot follow.
_LONE_A = r"a(?=\s*(?:$|[?.,:;])| (?:of|to|in|says?)\b)"
_NUMBER_IN_LOWER_CASE = re.compile(
    rf"(?i)\b(?:(?:article|part|chapter) [ivx]+|(?:{_ATTACHMENT}) (?:[ivx]+|[b-z]|{_LONE_A}))\b"
)
_OF_A_LAW = re.compile(r" of (?:the )?(?P<name>(?:[A-Z\d]\S* ){0,5}(?:Act|Code|Regulations?|Rules?))\b")
_ASKING_WORDS = re.compile(
    r"(?i)(?:\W|\b(?:what|s|does|do|is|in|says?|states?|provides?|show|give|read|quote|find|me|please|the|text|of|and)\b)*"
)
_TITLE_CHARS = 1000
_MOST_CLAUSES = 4
_LONGEST_CHARS = 2400


class CitedClauses:
    def __init__(self, contents: Contents, query: str, scope: Scope) -> None:
        self._contents, self._scope = contents, scope
        self._query = _NUMBER_IN_LOWER_CASE.sub(lambda found: found[0].upper(), query)
        self._is_only_citation = False
        # A search by annotations asks for the passages that have them.
        self.citations = [] if scope.facets else self._citations()

    def _citations(self) -> list[Citation]:
        whole = citation_as_typed(self._query)
        # By itself, "8.2" cites a clause, and "8" or "A" does not.
        if whole and (whole.word or len(whole.keys[0]) > 1):
            self._is_only_citation = True
            return [whole]
        return list(citations_in(self._query))[:_MOST_CLAUSES]

    def of(self, document: Edition, ranked: list[Scored]) -> list[Scored]:
        """The hits that the document's cited clauses give. `ranked` is what the search found without them."""
        maker = PassageMaker(self._contents, document)
        best = next((each.passage for each in ranked if each.passage.document_id == document.id), None)
        chunks: dict[int, Chunk] = {}
        for section in self._sections(maker):
            chunk, position = _beginning(section, maker), position_at(maker.chunks, section.start)
            if best and not self._is_only_citation and chunk.end <= best.start < section.end:
                # The query's other words have found their place in a long clause.
                continue
            same = chunks.get(position, chunk)
            chunks[position] = replace(chunk, start=min(chunk.start, same.start), end=max(chunk.end, same.end))
        return [_first(maker.passage(chunk, position)) for position, chunk in chunks.items()]

    @property
    def asks_only_for_a_clause(self) -> bool:
        """A bare "8.2" may be an amount."""
        return self._is_only_citation and bool(self.citations[0].word)

    @property
    def has_no_topic(self) -> bool:
        """As with "What does Section 8.2 say?". No passage is then relevant, although a document has the clause."""
        cited = [*self.citations, *(each.within for each in self.citations if each.within)]
        rest = self._query
        for each in cited:
            rest = rest[: each.start] + " " * (each.end - each.start) + rest[each.end :]
        return self.asks_only_for_a_clause or (not self._is_only_citation and bool(_ASKING_WORDS.fullmatch(rest)))

    def ahead_of(self, cited: list[Scored], ranked: list[Scored]) -> list[Scored]:
        """A passage that lies within a cited clause's hit would only repeat it. None can stand in for the clause."""
        if self.asks_only_for_a_clause and not cited:
            return [each._replace(is_weak=each.is_weak or not each.is_exact) for each in ranked]
        return [*cited, *(each for each in ranked if not any(_holds(own.passage, each.passage) for own in cited))]

    def _sections(self, maker: PassageMaker) -> list[Section]:
        """Each citation gets one clause before any gets a second, since an exhibit may repeat the numbers."""
        of_each = []
        for citation in self.citations:
            law = _OF_A_LAW.match(self._query, citation.end)
            if not law or law["name"].casefold() in maker.structure.reading.text[:_TITLE_CHARS].casefold():
                of_each.append(filter(self._is_in_scope, maker.structure.numbered(citation)))
        in_turn = filter(None, chain.from_iterable(zip_longest(*of_each)))
        return list(dict.fromkeys(in_turn))[:_MOST_CLAUSES]

    def _is_in_scope(self, section: Section) -> bool:
        ranges = self._scope.overlapping
        return not ranges or any(start <= section.start < end for start, end in ranges)


def _holds(outer: Passage, inner: Passage) -> bool:
    is_inside = outer.start <= inner.start and inner.end <= outer.end
    return outer.document_id == inner.document_id and (is_inside or outer.position == inner.position)


def _beginning(section: Section, maker: PassageMaker) -> Chunk:
    """The whole clause, or as many of a long one's chunks as a hit has room for."""
    first = position_at(maker.chunks, section.start)
    end = section.end
    if end - section.start > _LONGEST_CHARS:
        end = maker.chunks[max(first, position_at(maker.chunks, section.start + _LONGEST_CHARS) - 1)].end
    end = section.start + len(maker.structure.reading.text[section.start : min(end, section.end)].rstrip())
    return Chunk(section.start, end, section.page, maker.chunks[first].section)


def _first(passage: Passage) -> Scored:
    return Scored(row=-1, passage=passage, score=1.0, found=1.0, is_exact=True, is_weak=False)
