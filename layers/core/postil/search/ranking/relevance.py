"""Tells the rows that may answer a question from those that are merely the nearest."""

from functools import cached_property, lru_cache
from heapq import nlargest

from postil.search.index.filters import Filter
from postil.search.index.passages import Passage
from postil.search.index.reader import TableReader
from postil.search.index.spellings import plain_words
from postil.search.index.table import stems
from postil.search.index.terms import with_other_forms
from postil.search.ranking.candidates import Candidates
from postil.search.ranking.identifiers import subject_of, unspaced_share
from postil.search.ranking.question import Question

# Once the query is known to be on topic, a passage needs only this share of the model's threshold.
_FOLLOWERS_FROM = 0.6
# A long question has many words that its answer lacks.
_ENOUGH_WORDS = 4
_ROWS_BY_WORDS = 10


def is_related(question: Question, candidates: Candidates) -> bool:
    """Whether the best of them has anything to do with the question, though it may not answer it."""
    return candidates.best_similarity >= _FOLLOWERS_FROM * question.embedder.relevant_from


class Relevance:
    def __init__(self, question: Question, candidates: Candidates, is_named: bool) -> None:
        self._question, self._candidates = question, candidates
        self.gives_the_nearest = is_named
        """Whoever names a document knows that it is on the topic, and can judge its passages better than a model."""
        # To a model that knows only English, all Chinese, Japanese and Korean texts look alike.
        self._is_opaque = question.identifiers.is_unspaced and question.embedder.english_only
        self.is_on_topic = not self._is_opaque and candidates.best_similarity >= question.embedder.relevant_from

    def rows_to_try(self, table: TableReader, where: Filter, count: int) -> list[int]:
        """Where meaning has found nothing, these are the likeliest to pass by their words."""
        if self.is_on_topic or not self._candidates.words:
            return []
        by_words = nlargest(_ROWS_BY_WORDS, self._candidates.words, key=self._candidates.words.__getitem__)
        return [*by_words, *table.having(plain_words(self._question.text), where, count)]

    def admits(self, row: int, found: float) -> bool:
        """`found` is the share of the query's identifiers that the row has."""
        passage, question = self._candidates.read[row], self._question
        if self._is_opaque:
            return found > 0 or unspaced_share(question.text, passage.all_text) >= 0.25
        if found >= 0.5:
            return True
        if not self.is_on_topic:
            return row in self._candidates.words and self._has_the_words(passage)
        if self._candidates.words.get(row, 0) >= 0.5:
            return True
        if passage.vector is None:
            return self._has_the_words(passage)
        similarity = question.embedder.similarity(float(passage.vector @ question.vector))
        return similarity >= _FOLLOWERS_FROM * question.embedder.relevant_from

    def _has_the_words(self, passage: Passage) -> bool:
        """All of them, or those of its subject. Most are enough where there is no vector to say more."""
        own = _stems_of("\n".join([passage.name.replace("_", " "), *passage.section, passage.all_text]))
        if self._subject and self._subject <= own:
            return True
        shared = len(self._stems & own)
        if passage.vector is None:
            return 2 * shared > len(self._stems) or shared >= _ENOUGH_WORDS
        return 0 < shared == len(self._stems)

    @cached_property
    def _stems(self) -> set[str]:
        return stems(plain_words(self._question.text))

    @cached_property
    def _subject(self) -> set[str]:
        return stems(plain_words(subject_of(self._question.text, self._question.embedder.is_rare)))


@lru_cache(512)
def _stems_of(text: str) -> set[str]:
    return stems(with_other_forms(text))
