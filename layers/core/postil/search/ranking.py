"""Finds candidates by meaning and by words, and puts them in order.

The indexes give row ids and scores without touching the table. Only the best few rows are ever read.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Final, NamedTuple

import numpy as np

from postil.search.embedders import Embedder, Vectors
from postil.search.filters import Filter
from postil.search.passages import Passage
from postil.search.reader import TableReader
from postil.search.terms import Terms, subject_of, unspaced_share, with_other_forms

CANDIDATES: Final = 100
_MAX_CANDIDATES = 12_500
_WORDS_WEIGHT = 0.25
_FEEDBACK_ROWS = 5
_EXACT_ROWS = 20
# Once the query is known to be on topic, a passage needs only this share of the model's threshold.
_FOLLOWERS_FROM = 0.6
# What a passage keeps of its score: for each better one on its page; for each better one that it copies; and in a
# document that the query does not name, if it names another.
_SAME_PAGE, _COPY, _UNNAMED = 0.8, 0.8, 0.85
_COPY_FROM = 0.9

_beside = ThreadPoolExecutor(32, "words")


@dataclass(frozen=True)
class Query:
    text: str
    vector: Vectors
    embedder: Embedder
    count: int
    """How many passages are wanted."""
    tests_relevance: bool


class Scored(NamedTuple):
    passage: Passage
    score: float
    found: float
    """The share of the query's identifiers that it or its filename has."""
    is_exact: bool
    """Whether its own text has them all."""


class Ranking:
    def __init__(self, table: TableReader, query: Query, where: Filter) -> None:
        self._table, self._query, self._where, self.terms = table, query, where, Terms.of(query.text)
        self._words_weight = _WORDS_WEIGHT + 0.4 * self.terms.share
        self._read: dict[int, Passage] = {}
        self._words: dict[int, float] = {}

    def shortlist(self) -> list[Scored]:
        """The best relevant chunks, more than were asked for, in order."""
        limit = CANDIDATES
        while True:
            best, may_be_more = self._among(limit)
            if not may_be_more or limit >= _MAX_CANDIDATES:
                return best
            limit *= 5

    def _among(self, limit: int) -> tuple[list[Scored], bool]:
        """Notes lead to their chunks, so all the candidates can be too few chunks. Also tells whether they were."""
        table, query = self._table, self._query
        matching = _beside.submit(table.matching, with_other_forms(query.text), self._where, limit)
        # The row with an identifier may be far in meaning and lack the other words, and must be read to be known.
        exact = matching if self.terms.text == query.text else None
        if self.terms.text and not exact:
            exact = _beside.submit(table.matching, with_other_forms(self.terms.text), self._where, _EXACT_ROWS)
        near = table.nearest(query.vector, self._where, limit)
        bm25 = matching.result()
        top = max(bm25.values(), default=0) or 1
        self._words = {row: score / top for row, score in bm25.items()}
        if not (leaders := self._in_order(near)[:_FEEDBACK_ROWS]):
            return [], False
        self._take([*leaders, *islice(exact.result() if exact else [], _EXACT_ROWS)])
        is_relevant = self._test_of_relevance(near)
        if is_relevant is None:
            return [], False

        direction = self._pulled(leaders)
        waiting = self._in_order(table.nearest(direction, self._where, limit))
        size = query.count * 3 // 2 + 5
        while True:
            self._take(waiting[:size])
            waiting, size = waiting[size:], 2 * size
            best: dict[tuple[str, int], Scored] = {}
            scored = [self._scored(row, direction) for row in self._read if is_relevant(row)]
            for each in sorted(scored, key=_order):
                best.setdefault((each.passage.document_id, each.passage.position), each)
            # With many rows that are not relevant, the relevant ones have run out.
            is_enough = len(best) >= query.count or len(self._read) - len(scored) >= query.count
            if is_enough or not waiting:
                return list(best.values()), not is_enough and len(near) == limit

    def _similarity(self, cosine: float) -> float:
        floor = self._query.embedder.unrelated
        return min(max((cosine - floor) / (1 - floor), 0.0), 1.0)

    def _fused(self, row: int, cosine: float) -> float:
        return (1 - self._words_weight) * self._similarity(cosine) + self._words_weight * self._words.get(row, 0)

    def _in_order(self, near: Mapping[int, float]) -> list[int]:
        """A row that only its words found is at most as near as the farthest that its meaning did."""
        farthest = min(near.values(), default=0.0)
        return sorted({*near, *self._words}, key=lambda row: (-self._fused(row, near.get(row, farthest)), row))

    def _take(self, rows: Iterable[int]) -> None:
        self._read |= self._table.passages([row for row in set(rows) if row not in self._read])

    def _scored(self, row: int, direction: Vectors) -> Scored:
        passage = self._read[row]
        score, found = self._fused(row, float(passage.vector @ direction)), self._terms_in(row)
        is_exact = found == 1 and self.terms.found_in(f"{passage.note}\n{passage.text}") == 1
        return Scored(passage, self.terms.weigh(score, found), found, is_exact)

    def _terms_in(self, row: int) -> float:
        return self.terms.found_in(self._read[row].all_text)

    def _pulled(self, leaders: list[int]) -> Vectors:
        """The query, drawn toward the topic of its best rows. Weak runners-up count for little."""
        vector = self._query.vector
        weights = np.array([self._scored(row, vector).score for row in leaders], np.float32) ** 4 + 1e-9
        pulled: Vectors = vector + weights @ np.stack([self._read[row].vector for row in leaders]) / weights.sum()
        return pulled / np.linalg.norm(pulled)

    def _test_of_relevance(self, near: Mapping[int, float]) -> Callable[[int], bool] | None:
        """None if nothing is relevant."""
        query, threshold = self._query, self._query.embedder.relevant_from
        if not query.tests_relevance:
            return lambda _: True
        if self.terms.is_unspaced and query.embedder.english_only:
            # To this model, all such texts look alike.
            return lambda row: self._terms_in(row) > 0 or unspaced_share(query.text, self._read[row].all_text) >= 0.25
        if self._similarity(max(near.values(), default=0.0)) >= threshold:
            return lambda row: (
                self._similarity(float(self._read[row].vector @ query.vector)) >= threshold * _FOLLOWERS_FROM
                or self._words.get(row, 0) >= 0.5
                or self._terms_in(row) >= 0.5
            )
        complete = self._table.matching(query.text, self._where, CANDIDATES, every_term=True) if self._words else {}
        subject = subject_of(query.text, self._is_rare) if self._words else []
        self._take(list(self._words)[: 20 if subject else 5])
        named = [
            row
            for row, each in self._read.items()
            if (subject and all(word.search(each.all_text) for word in subject)) or self._is_asked_for(each.name)
        ]
        if relevant := {*complete, *named, *(row for row in self._read if self._terms_in(row) >= 0.5)}:
            self._take(list(complete)[: query.count])
            return relevant.__contains__
        return None

    def _is_rare(self, word: str) -> bool:
        return self._query.embedder.count_tokens(word) > 1

    def _is_asked_for(self, name: str) -> bool:
        """As in "summarise the zephyr handbook". One common word may be chance."""
        words = [word for word in self.terms.in_name(name) if len(word) > 3 and self._table.is_indexed(word)]
        return len(words) > 1 or any(map(self._is_rare, words))


def _order(each: Scored) -> tuple[float, str, int]:
    """Ties fall the same way each time, so that a second page continues the first."""
    return -each.score, each.passage.document_id, each.passage.position


def favouring_named(shortlist: list[Scored], names: Mapping[str, frozenset[str]]) -> list[Scored]:
    """`names` has, by document, the words of the query that are in its filename. One that all have tells nothing."""
    shared = frozenset.intersection(*names.values()) if names else frozenset()
    named = {document_id for document_id, words in names.items() if words - shared}
    return sorted(
        (
            each._replace(score=each.score * _UNNAMED) if named and each.passage.document_id not in named else each
            for each in shortlist
        ),
        key=_order,
    )


def diversified(shortlist: list[Scored], embedder: Embedder) -> list[Scored]:
    """Ten hits should be ten places to look, not one page or one boilerplate paragraph ten times."""
    if not shortlist:
        return []
    vectors = np.stack([each.passage.vector for each in shortlist])
    likeness = (np.tril(vectors @ vectors.T, -1) - embedder.unrelated) / (1 - embedder.unrelated)
    copies = np.clip((likeness - _COPY_FROM) / (1 - _COPY_FROM), 0, 1).sum(axis=1)
    above: Counter[tuple[str, int | None]] = Counter()
    demoted = []
    for each, copy in zip(shortlist, copies.tolist(), strict=True):
        page = (each.passage.document_id, each.passage.page)
        # Capped, since a sheet is one page however long it is.
        share = _SAME_PAGE ** min(above[page], 2) * _COPY ** min(copy, 3)
        above[page] += each.passage.page is not None
        demoted.append(each if each.is_exact else each._replace(score=each.score * share))
    return sorted(demoted, key=_order)
