"""The rows that the indexes offer for a question, scored by meaning and by words on scales from 0 to 1.

The indexes give row ids and scores without touching the table. Only the best few rows are ever read.
"""

import math
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Final

import numpy as np

from postil.embedding.embedders import Vectors
from postil.search.index.filters import Filter
from postil.search.index.passages import Passage
from postil.search.index.reader import TableReader
from postil.search.index.terms import with_other_forms
from postil.search.ranking.question import Question

DEPTH: Final = 300
"""How many rows each index gives: so many that a row near the top of one list has its score from the other too."""

WORDS_WEIGHT = 0.4
# Among rows that are much alike, the best is not taken for far better than the worst.
_LEAST_SPREAD = 0.2
# A good match scores this for each of a query's first few words, times the logarithm of the number of rows. Where none
# does, as with a question in another language, a stray match must not count as if it were one.
BM25_OF_A_WORD, _WORDS_EXPECTED = 0.3, 6
_ROWS_WITH_IDENTIFIERS = 20
_LEADERS = 5
# The leaders count for less than the query does, since they may all be beside the point.
PULL = 0.75
# A leader with nine tenths of the best score has under half its say.
_LEADER_STEEPNESS = 8

_beside = ThreadPoolExecutor(32, "words")


@dataclass(frozen=True)
class Offered:
    """What the indexes gave, by row id and the best first."""

    cosines: dict[int, float]
    words: dict[int, float]
    """BM25 scores."""
    words_of_examples: dict[int, float]
    with_identifiers: list[int]

    @classmethod
    def ask(cls, table: TableReader, question: Question, where: Filter, depth: int) -> "Offered":
        words = _beside.submit(table.matching, with_other_forms(question.text), where, depth)
        cosines = table.nearest(question.vector, where, depth)
        of_examples = table.matching(question.examples.words, where, depth) if question.examples else {}
        with_identifiers = []
        if question.identifiers.text:
            most = _ROWS_WITH_IDENTIFIERS * max(depth // DEPTH, 1)
            with_identifiers = table.best_matching(with_other_forms(question.identifiers.text), where, most)
        return cls(cosines, words.result(), of_examples, with_identifiers)

    def by_document(self, rows: Mapping[int, str]) -> dict[str, "Offered"]:
        """What each document would have been offered alone. `rows` has the document of each row."""
        parts = {document_id: Offered({}, {}, {}, []) for document_id in set(rows.values())}
        for row, cosine in self.cosines.items():
            parts[rows[row]].cosines[row] = cosine
        for row, score in self.words.items():
            parts[rows[row]].words[row] = score
        for row, score in self.words_of_examples.items():
            parts[rows[row]].words_of_examples[row] = score
        for row in self.with_identifiers:
            parts[rows[row]].with_identifiers.append(row)
        return {document_id: part._cut() for document_id, part in parts.items()}

    def _cut(self) -> "Offered":
        lists = [dict(islice(each.items(), DEPTH)) for each in (self.cosines, self.words, self.words_of_examples)]
        return Offered(lists[0], lists[1], lists[2], self.with_identifiers[:_ROWS_WITH_IDENTIFIERS])


class Candidates:
    def __init__(self, table: TableReader, question: Question, offered: Offered, depth: int) -> None:
        self._table, self._question, self._depth = table, question, depth
        self._with_identifiers = offered.with_identifiers
        self.are_all = len(offered.cosines) < depth and len(offered.words) < depth
        """Whether the indexes have no more to give."""
        self.read: dict[int, Passage] = {}
        self.words = self._scaled_words(offered)
        self._scale_meaning(question.vector, offered.cosines)
        self.best_similarity = question.embedder.similarity(self._best)
        # Scaled scores say which rows are best. This says how good the best are, so that a score means something alone.
        self._level = _mixed(self.best_similarity, max(self.words.values(), default=0))

    def take(self, rows: Collection[int]) -> None:
        self.read |= self._table.passages([row for row in set(rows) if row not in self.read])

    def promise(self) -> dict[int, float]:
        """Each row's score as far as the indexes can tell it, the best first."""
        of_meaning = self._level * (1 - WORDS_WEIGHT) / (self._best - self._floor)
        cosines = np.fromiter(self._cosines.values(), float)
        scores = dict(zip(self._cosines, (of_meaning * (cosines - self._floor)).tolist(), strict=True))
        for row, words in self.words.items():
            scores[row] = scores.get(row, 0) + self._level * WORDS_WEIGHT * words
        for row in self._table.rows_without_vectors.intersection(self.words):
            scores[row] = self._by_words_alone(row)
        # The row with an identifier may be far in meaning and lack the other words, and must be read to be known.
        if weight := self._question.identifiers.weight:
            scores = {row: (1 - weight) * score for row, score in scores.items()}
            for row in self._with_identifiers:
                scores[row] = scores.get(row, 0) + weight
        return {row: scores[row] for row in sorted(scores, key=scores.__getitem__, reverse=True)}

    def score(self, row: int) -> float:
        """Of a row that has been read, and so has its exact cosine."""
        vector = self.read[row].vector
        if vector is None:
            return self._by_words_alone(row)
        meaning = (float(vector @ self._direction) - self._floor) / (self._best - self._floor)
        return self._level * _mixed(min(max(meaning, 0), 1), self.words.get(row, 0))

    def follow_leaders(self, where: Filter, sample: int) -> None:
        """Draws the query toward the topic of its best rows.

        Where it would be costly to ask the index again, a `sample` of the best rows is read and weighed anew instead.
        """
        promise = self.promise()
        leaders = list(islice(promise, _LEADERS))
        self.take(leaders if self._table.is_cheap_to_ask else list(islice(promise, sample)))
        pull, total = np.zeros_like(self._direction), 0.0
        for row in leaders:
            if (vector := self.read[row].vector) is not None and promise[row] > 0:
                say = (promise[row] / promise[leaders[0]]) ** _LEADER_STEEPNESS
                pull, total = pull + say * vector, total + say
        if not total:
            return
        pulled = self._direction + PULL * pull / total
        pulled /= np.linalg.norm(pulled)
        if self._table.is_cheap_to_ask:
            self._scale_meaning(pulled, self._table.nearest(pulled, where, self._depth))
        else:
            self._scale_meaning(pulled, self._estimated_cosines(pulled))

    def _estimated_cosines(self, direction: Vectors) -> dict[int, float]:
        """The unread rows are further from the topic, so they are taken to gain less than most of the read ones."""
        embedded = {row: passage.vector for row, passage in self.read.items() if passage.vector is not None}
        vectors = np.stack(list(embedded.values()))
        cosines = np.vecdot(vectors, direction)
        gain = float(np.quantile(cosines - np.vecdot(vectors, self._direction), 0.25))
        estimated = {row: cosine + gain for row, cosine in self._cosines.items()}
        return estimated | dict(zip(embedded, cosines.tolist(), strict=True))

    def _scale_meaning(self, direction: Vectors, cosines: dict[int, float]) -> None:
        """Cosines are scaled from the farthest row that the index gave to the nearest."""
        self._direction, self._cosines = direction, cosines
        self._best, farthest = max(cosines.values(), default=0.0), min(cosines.values(), default=0.0)
        unrelated = self._question.embedder.unrelated
        # The farthest of only a few rows may be a good answer too.
        background = unrelated + (farthest - unrelated) * min(len(cosines) / self._depth, 1)
        self._floor = min(farthest, background, self._best - _LEAST_SPREAD * (1 - unrelated))

    def _scaled_words(self, offered: Offered) -> dict[int, float]:
        expected = min(self._question.word_count, _WORDS_EXPECTED) * BM25_OF_A_WORD * math.log(self._table.size or 1)
        top = max(*offered.words.values(), expected, 1e-9)
        scores = {row: score / top for row, score in offered.words.items()}
        if offered.words_of_examples and (examples := self._question.examples):
            top = max(offered.words_of_examples.values())
            scores = {row: (1 - examples.weight) * score for row, score in scores.items()}
            for row, score in offered.words_of_examples.items():
                scores[row] = scores.get(row, 0) + examples.weight * score / top
        return scores

    def _by_words_alone(self, row: int) -> float:
        """As if its meaning matched as well as its words do, in a query that has a good answer."""
        good = _mixed(1.5 * self._question.embedder.relevant_from, 1)
        return max(self._level, good) * self.words.get(row, 0)


def _mixed(meaning: float, words: float) -> float:
    return (1 - WORDS_WEIGHT) * meaning + WORDS_WEIGHT * words
