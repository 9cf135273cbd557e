"""Reads the most promising rows until no other could displace them, and puts them in order."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import zip_longest

from postil.embedding.embedders import Embedder
from postil.search.index.filters import Filter
from postil.search.index.passages import Passage
from postil.search.index.reader import TableReader
from postil.search.index.terms import with_other_forms
from postil.search.ranking.candidates import DEPTH, Candidates
from postil.search.ranking.headings import raised_by_heading
from postil.search.ranking.places import Scored, best_first, by_place
from postil.search.ranking.question import Question, questions_in
from postil.search.ranking.relevance import Relevance

_MAX_DEPTH = 25 * DEPTH
_EXACT_ROWS = 20
# An unread row that promises little more than the last hit is not worth another round trip.
_CLOSE_ENOUGH = 0.9

Reranker = Callable[[str, list[Passage]], list[float]]


@dataclass(frozen=True)
class Query:
    text: str
    embedder: Embedder
    count: int
    """How many passages are wanted."""
    least_score: float | None = None
    """Takes the place of the test of relevance."""
    reranker: Reranker | None = None


def shortlist(table: TableReader, query: Query, where: Filter, stale: Collection[tuple[str, int]] = ()) -> list[Scored]:
    """The passages that were asked for, the best first; and then any other relevant ones that were read.

    `stale` has the readings to pass over, each with its document's id. Documents that a query compares take turns.
    """
    questions = questions_in(query.text, query.embedder, table, where)
    lists = [_ranked(table, query, question, where, stale) for question in questions]
    merged: dict[tuple[str, int], Scored] = {}
    for turn in zip_longest(*lists):
        for each in best_first(filter(None, turn)):
            merged.setdefault(each.chunk, each)
    ordered = list(merged.values())
    # The last is asked for only to learn whether there are more. It must not displace another place or document.
    shown = query.count - 1
    return best_first(ordered[:shown]) + ordered[shown:]


def _ranked(
    table: TableReader, query: Query, question: Question, where: Filter, stale: Collection[tuple[str, int]]
) -> list[Scored]:
    """Notes lead to their chunks, so all the candidates can be too few chunks. Then it asks for more."""
    depth = DEPTH
    while True:
        ranking = _Ranking(table, query, question, where, depth, stale)
        if ranking.read_enough() or depth >= _MAX_DEPTH:
            return ranking.in_order()
        depth *= 5


class _Ranking:
    def __init__(
        self,
        table: TableReader,
        query: Query,
        question: Question,
        where: Filter,
        depth: int,
        stale: Collection[tuple[str, int]],
    ) -> None:
        self._table, self._query, self._question, self._where, self._stale = table, query, question, where, stale
        self._candidates = Candidates(table, question, where, depth)
        self._relevance = Relevance(question, self._candidates)
        self._relevant: dict[int, Scored] = {}
        self._irrelevant: set[int] = set()
        self._by_place: list[Scored] = []

    def read_enough(self) -> bool:
        """False if the candidates ran out first, and the indexes have more."""
        count, relevance = self._query.count, self._relevance
        # In a bucket each row costs a request; on a disk, each round trip costs more than its rows do.
        size = count if self._table.is_remote and not self._query.reranker else count * 3 // 2 + 5
        if relevance.is_on_topic or self._candidates.named:
            self._candidates.follow_leaders(2 * count + 8)
        promise = self._promise()
        waiting = sorted(promise, key=promise.__getitem__, reverse=True)
        batch = relevance.rows_to_try(self._table, self._where, count)
        while True:
            self._judge([*batch, *waiting[:size]])
            waiting = [row for row in waiting if row not in self._candidates.read]
            self._by_place = by_place(self._relevant.values(), self._query.embedder)
            places = [each for each in self._by_place if not each.is_repeat]
            # With many rows that are not relevant, the relevant ones have run out.
            if len(self._irrelevant) >= count and len(places) < count:
                return True
            if not waiting:
                return len(places) >= count or self._candidates.are_all
            if len(places) >= count and places[count - 1].score >= _CLOSE_ENOUGH * promise[waiting[0]]:
                return True
            if len(places) >= count and len(self._candidates.read) >= 4 * count + 20:
                return True
            batch, size = [], max(count - len(places), len(self._candidates.read) // 2, 2)

    def in_order(self) -> list[Scored]:
        """The relevant passages that were read."""
        if self._query.reranker is None:
            return self._by_place
        relevant = list(self._relevant.values())
        scores = self._query.reranker(self._query.text, [each.passage for each in relevant])
        # A cross-encoder cannot tell an identifier from its look-alike either, so those still count.
        reranked = [
            each._replace(score=each.preference * self._question.terms.weigh(score, each.found))
            for each, score in zip(relevant, scores, strict=True)
        ]
        return by_place(reranked, self._query.embedder)

    def _promise(self) -> dict[int, float]:
        """The row with an identifier may be far in meaning and lack the other words, and must be read to be known."""
        promise, terms = self._candidates.promise(), self._question.terms
        if not terms.text:
            return promise
        without, bonus = terms.weigh(1, 0), terms.weigh(0, 1)
        promise = {row: without * score for row, score in promise.items()}
        for row in self._table.best_matching(with_other_forms(terms.text), self._where, _EXACT_ROWS):
            promise[row] = promise.get(row, 0) + bonus * self._candidates.preference(row)
        return promise

    def _judge(self, rows: list[int]) -> None:
        self._candidates.take(rows)
        for row, passage in self._candidates.read.items():
            is_known = row in self._relevant or row in self._irrelevant
            if is_known or (passage.document_id, passage.reading) in self._stale:
                continue
            found = self._question.terms.found_in(passage.all_text)
            scored = self._scored(row, passage, found)
            if self._is_relevant(row, scored):
                self._relevant[row] = scored
            else:
                self._irrelevant.add(row)

    def _is_relevant(self, row: int, scored: Scored) -> bool:
        if self._query.least_score is None:
            return self._relevance.admits(row, scored.found)
        # A reranker gives scores of its own.
        return self._query.reranker is not None or scored.score >= self._query.least_score

    def _scored(self, row: int, passage: Passage, found: float) -> Scored:
        terms, preference = self._question.terms, self._candidates.preference(row)
        score = terms.weigh(self._candidates.score(row), found)
        score = raised_by_heading(score, passage.section, self._question.text)
        is_exact = found == 1 and terms.found_in(f"{passage.note}\n{passage.text}") == 1
        return Scored(passage, preference * score, found, is_exact, preference)
