"""Passages that are known to answer a question in some documents, as a guide to the answer in others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from postil.embedding.embedders import Embedder, Vectors
from postil.search.index.terms import STOP_WORDS
from postil.search.ranking.cards import WORD

# An example is left out if it agrees with the others and the question less than this, as a share of the best one's.
AGREEING_FROM = 0.6
# It is off the subject if even that best agreement is below this share of the model's threshold of relevance.
_RELATED_FROM = 0.6
_EXAMPLE_CHARS = 1000
_MOST_WORDS = 60


@dataclass(frozen=True)
class Examples:
    vector: Vectors
    """The direction of their mean."""
    words: str
    """Those that most of them share."""


def examples_of(passages: Sequence[str], question: Vectors, embedder: Embedder) -> Examples | None:
    """None if none of them can be trusted."""
    texts = list(dict.fromkeys(passage[:_EXAMPLE_CHARS] for passage in passages if passage.strip()))
    if not texts:
        return None
    vectors = np.stack([_vector_of(embedder, text) for text in texts])
    agreement = [_agreement(place, vectors, question, embedder) for place in range(len(texts))]
    least = max(AGREEING_FROM * max(agreement), _RELATED_FROM * embedder.relevant_from)
    trusted = [place for place in range(len(texts)) if agreement[place] >= least]
    if not trusted:
        return None
    mean = vectors[trusted].mean(axis=0)
    return Examples(mean / np.linalg.norm(mean), _shared_words([texts[place] for place in trusted]))


def _agreement(place: int, vectors: Vectors, question: Vectors, embedder: Embedder) -> float:
    """The question has as much say as all the other examples, so that of two which differ, the right one stays."""
    with_question = embedder.similarity(float(vectors[place] @ question))
    others = np.delete(vectors, place, axis=0)
    if not len(others):
        return with_question
    return (with_question + embedder.similarity(float(np.vecdot(others, vectors[place]).mean()))) / 2


def _shared_words(texts: list[str]) -> str:
    counts: Counter[str] = Counter()
    for text in texts:
        words = dict.fromkeys(WORD.findall(text.lower()))
        counts.update(word for word in words if word not in STOP_WORDS and not word.isdigit())
    # The full-text index counts a word as often as a query has it.
    return " ".join(" ".join([word] * count) for word, count in counts.most_common(_MOST_WORDS))


@lru_cache(256)
def _vector_of(embedder: Embedder, text: str) -> Vectors:
    """One field is asked of many documents."""
    return np.asarray(embedder.embed_passages([text])[0])
