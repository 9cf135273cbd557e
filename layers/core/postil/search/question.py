"""A query, as the ranking needs it."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from postil.search.embedders import Embedder, Vectors
from postil.search.filters import Filter
from postil.search.names import Named
from postil.search.reader import TableReader
from postil.search.terms import Terms

# How much of a name's meaning is taken out of the query's vector. The rest tells the model what field it is about.
_NAME_REMOVED = 0.4


@dataclass(frozen=True)
class Question:
    text: str
    """Without the words that only name documents."""
    vector: Vectors
    embedder: Embedder
    terms: Terms
    documents: frozenset[str] = frozenset()
    """Those that it names."""
    name: str = ""
    name_vector: Vectors | None = None
    """None unless a name was taken out."""


def questions_in(query: str, embedder: Embedder, table: TableReader, where: Filter) -> list[Question]:
    """One for each group of documents that the query names; or else just one."""
    vector = embedder.embed_query(query)

    def documents(name: str) -> frozenset[str]:
        return table.documents_named(name, where)

    named = Named.by(query, documents, embedder.is_rare)
    question = Question(named.rest, vector, embedder, Terms.of(named.rest), name=named.words)
    if named.rest != query:
        name = _name_vector(embedder, named.words)
        rest = vector - _NAME_REMOVED * (vector @ name) * name
        question = replace(question, vector=rest / np.linalg.norm(rest), name_vector=name)
    return [replace(question, documents=group) for group in named.groups] or [question]


@lru_cache(256)
def _name_vector(embedder: Embedder, name: str) -> Vectors:
    return embedder.embed_query(name)
