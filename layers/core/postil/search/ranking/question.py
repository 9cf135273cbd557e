"""A query, as the ranking needs it."""

import unicodedata
from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np

from postil.embedding.embedders import Embedder, Vectors
from postil.search.hits import Query
from postil.search.index.passages import Passage
from postil.search.index.table import stems
from postil.search.index.terms import STOP_WORDS
from postil.search.ranking.cards import WORD
from postil.search.ranking.examples import Examples, examples_of
from postil.search.ranking.identifiers import Identifiers
from postil.search.ranking.naming import Group, Named

Reranker = Callable[[str, list[Passage]], list[float]]


class Question:
    """What a query asks of a passage, once the words that name documents have been taken out."""

    def __init__(self, query: Query, embedder: Embedder, named: Named | None = None) -> None:
        self.query, self.embedder = query, embedder
        whole = unicodedata.normalize("NFC", query.text)
        named = named or Named([], whole)
        self.groups: list[Group] = named.groups
        asks_more = not STOP_WORDS.issuperset(WORD.findall(named.rest.lower()))
        self.text = named.rest if asks_more else whole
        self.identifiers = Identifiers.of(named.rest)

    @cached_property
    def word_count(self) -> int:
        return len(stems(self.text))

    @property
    def vector(self) -> Vectors:
        """This is made on first use, so that the full-text index can be asked meanwhile."""
        own = _vector_of(self.embedder, self.text)
        if self.examples is None:
            return own
        mixed = (1 - self.examples.weight) * own + self.examples.weight * self.examples.vector
        return np.asarray(mixed / np.linalg.norm(mixed), np.float32)

    @cached_property
    def examples(self) -> Examples | None:
        return examples_of(self.query.examples, self.embedder)


@lru_cache(256)
def _vector_of(embedder: Embedder, text: str) -> Vectors:
    """One search may ask the same question of several scopes."""
    return embedder.embed_query(text)
