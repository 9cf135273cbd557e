"""Scores rows by meaning and by words, each on a scale from 0 to 1 that is set for the query.

The indexes give row ids and scores without touching the table. Only the best few rows are ever read.
"""

import math
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Final

import numpy as np

from postil.embedding.embedders import Vectors
from postil.search.index.filters import Filter
from postil.search.index.passages import Passage
from postil.search.index.reader import TableReader
from postil.search.index.table import stems
from postil.search.index.terms import with_other_forms
from postil.search.ranking.question import Question

DEPTH: Final = 300
"""How many rows each index gives: so many that a row near the top of one list has its score from the other too."""

_WORDS_WEIGHT = 0.4
# Among rows that are much alike, the best is not taken for far better than the worst.
_LEAST_SPREAD = 0.2
# A good match scores this for each of a query's first few words, times the logarithm of the number of rows. Where none
# does, as with a question in another language, a stray match must not count as if it were one.
_BM25_OF_A_WORD, _WORDS_EXPECTED = 0.3, 6
_LEADERS = 5
# The leaders count for less than the query does, since they may all be beside the point.
_PULL = 0.75
# What a row outside the documents that the query names keeps of its score: if it mentions their name, and if not.
_MENTIONING, _UNNAMED = 0.85, 0.5
_FEW_WORDS = 0.15
_FEW_NAMED_ROWS = 30
_MENTIONS = 100

_beside = ThreadPoolExecutor(32, "words")


class Candidates:
    def __init__(self, table: TableReader, question: Question, where: Filter, depth: int) -> None:
        self._table, self._question, self._where, self._depth = table, question, where, depth
        self._words_weight = _WORDS_WEIGHT + 0.3 * question.terms.share
        self.read: dict[int, Passage] = {}
        self.named: frozenset[int] = frozenset()
        """The rows of the documents that the query names."""
        self._mentioning: frozenset[int] = frozenset()
        if question.documents:
            self.named = table.rows_where(where.within(question.documents).sql)
            self._mentioning = frozenset(table.having(question.name, where.outside(question.documents), _MENTIONS))
        matching = _beside.submit(self._matching)
        self._look_toward(question.vector)
        self.best_similarity = question.embedder.similarity(self._best)
        self.words = matching.result()
        """Scores by row, the best first."""
        self._unembedded = table.rows_without_vectors()
        # Scaled scores say which rows are best. This says how good the best are, so that a score means something alone.
        self._level = self._mixed(self.best_similarity, max(self.words.values(), default=0))

    @property
    def are_all(self) -> bool:
        """Whether the indexes have no more to give."""
        return len(self._near) < self._depth and len(self.words) < self._depth

    def take(self, rows: Iterable[int]) -> None:
        self.read |= self._table.passages([row for row in set(rows) if row not in self.read])

    def follow_leaders(self, sample: int) -> None:
        """Draws the query toward the topic of its best rows. Weak runners-up count for little.

        Where it would be costly to ask the index again, a `sample` of the best rows is read and weighed anew instead.
        """
        promise = self.promise()
        best_rows = sorted(promise, key=promise.__getitem__, reverse=True)
        leaders = best_rows[:_LEADERS]
        self.take(leaders if self._table.is_cheap_to_ask else best_rows[:sample])
        vectors = {row: vector for row in leaders if (vector := self.read[row].vector) is not None}
        vectors = {row: vector for row, vector in vectors.items() if not self._has_only_the_name(row, vector)}
        if not vectors:
            self._look_past_the_name()
            return
        best = promise[leaders[0]] or 1
        weights = np.array([promise[row] / best for row in leaders], np.float32) ** 8 + 1e-9
        pull = sum(weight * vectors[row] for row, weight in zip(leaders, weights, strict=True) if row in vectors)
        pulled = self._question.vector + _PULL * pull / weights.sum()
        pulled /= np.linalg.norm(pulled)
        if self._table.is_cheap_to_ask:
            self._look_toward(pulled)
        else:
            self._turn_toward(pulled)

    def promise(self) -> dict[int, float]:
        """Each row's score as far as the indexes can tell it, and so without its heading."""
        of_meaning = self._level * (1 - self._words_weight) / (self._best - self._floor)
        of_words = self._level * self._words_weight
        cosines = np.fromiter(self._near.values(), float).clip(max=self._best)
        scores = dict(zip(self._near, (of_meaning * (cosines - self._floor)).tolist(), strict=True))
        for row, words in self.words.items():
            scores[row] = scores.get(row, 0) + of_words * words
        for row in self._unembedded.intersection(self.words):
            scores[row] = self._by_words_alone(row)
        if self.named:
            for row in scores.keys() - self.named:
                scores[row] *= self.preference(row)
        return scores

    def score(self, row: int) -> float:
        """Of a row that has been read, and so has its exact cosine."""
        vector = self.read[row].vector
        if vector is None:
            return self._by_words_alone(row)
        meaning = (float(vector @ self._direction) - self._floor) / (self._best - self._floor)
        return self._level * self._mixed(min(max(meaning, 0), 1), self.words.get(row, 0))

    def preference(self, row: int) -> float:
        if not self.named or row in self.named:
            return 1
        return _MENTIONING if row in self._mentioning else _UNNAMED

    def _look_past_the_name(self) -> None:
        """The name has drowned the other words, as it does where the model hardly knows them."""
        question = self._question
        if question.name_vector is not None and self._near:
            self._look_toward(question.embedder.embed_query(question.text))
            self._level = self._mixed(question.embedder.similarity(self._best), max(self.words.values(), default=0))

    def _has_only_the_name(self, row: int, vector: Vectors) -> bool:
        """As a list of subsidiaries has. It must not lead the query."""
        name = self._question.name_vector
        if name is None or self.words.get(row, 0) >= _FEW_WORDS:
            return False
        return bool(vector @ name > vector @ self._question.vector)

    def _by_words_alone(self, row: int) -> float:
        """As if its meaning matched as well as its words do, in a query that has a good answer."""
        good = self._mixed(1.5 * self._question.embedder.relevant_from, 1)
        return max(self._level, good) * self.words.get(row, 0)

    def _mixed(self, meaning: float, words: float) -> float:
        return (1 - self._words_weight) * meaning + self._words_weight * words

    def _look_toward(self, direction: Vectors) -> None:
        near = self._table.nearest(direction, self._where, self._depth)
        if self._has_few_named(near):
            near |= self._table.nearest(direction, self._where.within(self._question.documents), _FEW_NAMED_ROWS)
        self._scale(direction, near)

    def _turn_toward(self, direction: Vectors) -> None:
        """The unread rows are further from the topic, so they are taken to gain less than most of the read ones."""
        embedded = {row: passage.vector for row, passage in self.read.items() if passage.vector is not None}
        vectors = np.stack(list(embedded.values()))
        cosines = np.vecdot(vectors, direction)
        gain = float(np.quantile(cosines - np.vecdot(vectors, self._direction), 0.25))
        near = {row: cosine + gain for row, cosine in self._near.items()}
        self._scale(direction, near | dict(zip(embedded, cosines.tolist(), strict=True)))

    def _scale(self, direction: Vectors, near: dict[int, float]) -> None:
        """Cosines are scaled from the farthest row that the index gave to the nearest."""
        self._direction, self._near, self._best = direction, near, self._best_of(near)
        unrelated, farthest = self._question.embedder.unrelated, min(near.values(), default=0.0)
        # The farthest of only a few rows may be a good answer too.
        background = unrelated + (farthest - unrelated) * min(len(near) / self._depth, 1)
        self._floor = min(farthest, background, self._best - _LEAST_SPREAD * (1 - unrelated))

    def _matching(self) -> dict[int, float]:
        text = with_other_forms(self._question.text)
        found = self._table.matching(text, self._where, self._depth)
        if self._has_few_named(found):
            found |= self._table.matching(text, self._where.within(self._question.documents), _FEW_NAMED_ROWS)
        expected = min(len(stems(self._question.text)), _WORDS_EXPECTED)
        top = max(self._best_of(found), _BM25_OF_A_WORD * expected * math.log(self._table.size or 1)) or 1
        return {row: min(score / top, 1) for row, score in found.items()}

    def _has_few_named(self, found: Mapping[int, float]) -> bool:
        """In a large library, other documents may fill the list."""
        wanted = min(_FEW_NAMED_ROWS, len(self.named))
        return len(found) == self._depth and len(self.named.intersection(found)) < wanted

    def _best_of(self, found: Mapping[int, float]) -> float:
        """The documents that the query names set the scale."""
        return max((found[row] for row in self.named.intersection(found)), default=max(found.values(), default=0.0))
