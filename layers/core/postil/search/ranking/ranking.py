"""The ranking, from top to bottom.

1. `naming` finds the documents that the query names, by their `cards`. The rest of the query is the `question`.
2. The indexes offer `candidates`, by meaning and by words, and by the question's `examples` if it has any.
3. The most promising rows are read until no other could displace them. Each gains by its `identifiers` and `headings`.
4. `relevance` tells answers from what is merely nearest, and `places` spreads the hits.

`typos` and `definitions` may each have the ranking run again.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice, zip_longest

from postil.search.index.filters import Filter
from postil.search.index.reader import TableReader
from postil.search.ranking.candidates import DEPTH, Candidates, Offered
from postil.search.ranking.headings import raised_by_heading
from postil.search.ranking.places import Scored, best_first, by_place
from postil.search.ranking.question import Question, Reranker
from postil.search.ranking.relevance import Relevance, is_related

_MAX_DEPTH = 25 * DEPTH
# An unread row that promises little more than the last hit is not worth another round trip.
_CLOSE_ENOUGH = 0.9
# What a passage outside the documents that the query names keeps of its score: if it has their name, and if not.
MENTIONING, UNNAMED = 0.85, 0.4


@dataclass(frozen=True)
class Ranking:
    table: TableReader
    question: Question
    stale: Collection[tuple[str, int]] = ()
    """The readings to pass over, each with its document's id."""
    reranker: Reranker | None = None

    def shortlist(self, where: Filter) -> list[Scored]:
        """The passages that were asked for, the best first; and then any others that were read."""
        groups = self.question.groups
        named = {document_id for group in groups for document_id in group.documents}
        if not named:
            return self._of_scope(where)
        lists = [self._of_scope(where.within(group.documents)) for group in groups]
        # The documents that a query compares take turns. Each has its share before any score is looked at.
        turns = [each for turn in zip_longest(*lists) for each in best_first(filter(None, turn))]
        # The last is asked for only to learn whether there are more.
        shown = self.question.query.count - 1
        if len(groups) > 1 and len(turns) > shown:
            return best_first(turns[:shown]) + turns[shown:]
        if where.document_ids is not None and named.issuperset(where.document_ids):
            return turns
        return self._with_others(turns, where.outside(named))

    def of_each_document(self, where: Filter) -> dict[str, list[Scored]]:
        """As if each were asked alone, though the indexes are asked once for all."""
        rows = self.table.documents_of_rows(where)
        offered = Offered.ask(self.table, self.question, replace(where, is_narrow=True), max(len(rows), DEPTH))
        readers = {}
        for document_id, own in offered.by_document(rows).items():
            candidates = Candidates(self.table, self.question, own, DEPTH)
            relevance = Relevance(self.question, candidates, is_named=is_related(self.question, candidates))
            readers[document_id] = _Reader(self, candidates, relevance)
        # One round trip reads what most of them will need.
        self.table.passages([row for reader in readers.values() for row in reader.first_rows()])
        for reader in readers.values():
            reader.read_enough()
        return {document_id: reader.in_order() for document_id, reader in readers.items()}

    def _with_others(self, named: list[Scored], where: Filter) -> list[Scored]:
        """The answer may lie elsewhere after all, most likely in a passage that has the name."""
        mentions = frozenset().union(*(group.mentions for group in self.question.groups))
        query = self.question.query
        is_answered = len(named) >= query.count and not named[0].is_weak
        if is_answered and not mentions:
            return named
        others = []
        for each in self._of_scope(where):
            score = each.score * (MENTIONING if each.row in mentions else UNNAMED)
            if score >= (query.least_score or 0) and not each.is_weak:
                others.append(each._replace(score=score))
        return list(_merged(named, others))

    def _of_scope(self, where: Filter) -> list[Scored]:
        query, limit = self.question.query, self.question.query.per_document
        found = self._deep_enough(where)
        if limit is None:
            return found
        chosen: list[Scored] = []
        left_out: list[Scored] = []
        while True:
            taken = Counter(each.passage.document_id for each in chosen)
            seen = {each.chunk for each in chosen}
            for each in found:
                if each.chunk not in seen and taken[each.passage.document_id] < limit:
                    taken[each.passage.document_id] += 1
                    # Scores are relative to a search's best passage, so those of a repeated search come out higher.
                    chosen.append(each._replace(score=min(each.score, chosen[-1].score)) if seen else each)
                elif each.chunk not in seen:
                    left_out.append(each._replace(is_past_limit=True))
            if len(chosen) >= query.count or len(found) < query.count or len(chosen) == len(seen):
                return chosen + left_out
            # The documents that are full have crowded out all others, so the search is repeated without them.
            found = self._deep_enough(where.outside([each for each in taken if taken[each] == limit]))

    def _deep_enough(self, where: Filter) -> list[Scored]:
        """Notes lead to their chunks, so all the candidates can be too few chunks. Then it asks for more."""
        question, count, depth = self.question, self.question.query.count, DEPTH
        while True:
            candidates = Candidates(self.table, question, Offered.ask(self.table, question, where, depth), depth)
            relevance = Relevance(question, candidates, is_named=where.document_ids is not None)
            if relevance.is_on_topic and follows_leaders(question, where):
                candidates.follow_leaders(where, sample=2 * count + 8)
            reader = _Reader(self, candidates, relevance)
            if reader.read_enough(relevance.rows_to_try(self.table, where, count)) or depth >= _MAX_DEPTH:
                return reader.in_order()
            depth *= 5


def follows_leaders(question: Question, where: Filter) -> bool:
    """A library has many passages on a topic. One document has one answer, and its neighbours only lead away."""
    return question.examples is None and not where.is_narrow


def _merged(first: list[Scored], second: list[Scored]) -> Iterator[Scored]:
    """Each list keeps its own order, which is not always that of its scores."""
    waiting = list(reversed(second))
    for each in first:
        while waiting and (waiting[-1].score > each.score or each.is_past_limit) and not waiting[-1].is_past_limit:
            yield waiting.pop()
        yield each
    yield from reversed(waiting)


class _Reader:
    """Reads and scores the candidates, the most promising first."""

    def __init__(self, ranking: Ranking, candidates: Candidates, relevance: Relevance) -> None:
        self._ranking, self._candidates, self._relevance = ranking, candidates, relevance
        self._question, self._query = ranking.question, ranking.question.query
        self._promise = candidates.promise()
        self._judged: dict[int, Scored] = {}
        self._in_order: list[Scored] = []

    def first_rows(self) -> list[int]:
        # In a bucket each row costs a request; on a disk, each round trip costs more than its rows do.
        is_costly = self._ranking.table.is_remote and not self._ranking.reranker
        return list(islice(self._promise, self._query.count if is_costly else self._query.count * 3 // 2 + 5))

    def read_enough(self, also: Collection[int] = ()) -> bool:
        """False if the candidates ran out first, and the indexes have more."""
        count, read = self._query.count, self._candidates.read
        batch = [*also, *self.first_rows()]
        while True:
            self._judge(batch)
            waiting = [row for row in self._promise if row not in read]
            wanted = [each for each in self._judged.values() if self._is_wanted(each)]
            places = self._in_order = by_place(wanted)
            # With many rows that are not wanted, the wanted ones have run out.
            if len(self._judged) - len(wanted) >= count and len(places) < count:
                return True
            if not waiting:
                return len(places) >= count or self._candidates.are_all
            if len(places) >= count and places[count - 1].score >= _CLOSE_ENOUGH * self._promise[waiting[0]]:
                return True
            if len(places) >= count and len(read) >= 4 * count + 20:
                return True
            batch = waiting[: max(count - len(places), len(read) // 2, 2)]

    def in_order(self) -> list[Scored]:
        reranker = self._ranking.reranker
        if reranker is None:
            return self._in_order
        scores = reranker(self._question.text, [each.passage for each in self._in_order])
        # A cross-encoder cannot tell an identifier from its look-alike either, so those still count.
        weigh = self._question.identifiers.weigh
        pairs = zip(self._in_order, scores, strict=True)
        return by_place([each._replace(score=weigh(score, each.found)) for each, score in pairs])

    def _is_wanted(self, scored: Scored) -> bool:
        if self._query.least_score is None:
            return not scored.is_weak or self._relevance.gives_the_nearest
        # A reranker gives scores of its own.
        return self._ranking.reranker is not None or scored.score >= self._query.least_score

    def _judge(self, rows: list[int]) -> None:
        self._candidates.take(rows)
        identifiers = self._question.identifiers
        for row, passage in self._candidates.read.items():
            if row in self._judged or (passage.document_id, passage.reading) in self._ranking.stale:
                continue
            found = identifiers.found_in(passage.all_text)
            score = identifiers.weigh(self._candidates.score(row), found)
            score = raised_by_heading(score, passage.section, self._question.text)
            is_exact = found == 1 and identifiers.found_in(f"{passage.note}\n{passage.text}") == 1
            is_weak = not self._relevance.admits(row, found)
            self._judged[row] = Scored(row, passage, score, found, is_exact, is_weak)
