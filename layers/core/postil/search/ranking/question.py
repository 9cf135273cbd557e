"""A query, as the ranking needs it."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from postil.embedding.embedders import Embedder, Vectors
from postil.search.index.filters import Filter
from postil.search.index.reader import TableReader
from postil.search.index.terms import Terms
from postil.search.ranking.names import Named
from postil.search.ranking.namesakes import Namesakes

# How much of a name's meaning is taken out of the query's vector. The rest tells the model what field it is about.
_NAME_REMOVED = 0.2


@dataclass(frozen=True)
class Question:
    query: str
    text: str
    """The query without the words that only name documents; or all of it, if it asks nothing else."""
    embedder: Embedder
    terms: Terms
    documents: frozenset[str]
    """Those that it names."""
    name: str

    @property
    def vector(self) -> Vectors:
        """This is made on first use, so that the full-text index can be asked meanwhile."""
        if self.text == self.query:
            return _vector_of(self.embedder, self.query)
        return _vector_without(self.embedder, self.query, self.name)

    @property
    def name_vector(self) -> Vectors | None:
        """None unless a name was taken out."""
        return None if self.text == self.query else _vector_of(self.embedder, self.name)


def questions_in(query: str, embedder: Embedder, table: TableReader, where: Filter) -> list[Question]:
    """One for each group of documents that the query names; or else just one."""
    query = unicodedata.normalize("NFC", query)
    named = Named.by(query, Namesakes(table, where), embedder.is_rare)
    text, terms = named.rest if named.asks_more else query, Terms.of(named.rest)
    return [Question(query, text, embedder, terms, group, named.words) for group in named.groups or [frozenset()]]


@lru_cache(256)
def _vector_of(embedder: Embedder, text: str) -> Vectors:
    """Names recur, and one search may ask the same query of several scopes."""
    return embedder.embed_query(text)


@lru_cache(256)
def _vector_without(embedder: Embedder, text: str, name: str) -> Vectors:
    vector, of_name = _vector_of(embedder, text), _vector_of(embedder, name)
    rest = vector - _NAME_REMOVED * (vector @ of_name) * of_name
    return np.asarray(rest / np.linalg.norm(rest), np.float32)
