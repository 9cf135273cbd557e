"""Passages that are known to answer a question in some documents, as a guide to the answer in others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from postil.embedding.embedders import Embedder, Vectors
from postil.search.index.terms import STOP_WORDS
from postil.search.ranking.cards import WORD

# The question counts as so many examples, since a lone one may be wrong. Many have no more than two thirds of the say.
QUESTION_AS_EXAMPLES, _MOST_WEIGHT = 2, 2 / 3
_EXAMPLE_CHARS = 1000
_MOST_WORDS = 60


@dataclass(frozen=True)
class Examples:
    vector: Vectors
    """The direction of their mean."""
    words: str
    """Those that most of them share."""
    weight: float
    """Their share of the say, beside the question."""


def examples_of(passages: Sequence[str], embedder: Embedder) -> Examples | None:
    texts = list(dict.fromkeys(passage[:_EXAMPLE_CHARS] for passage in passages if passage.strip()))
    if not texts:
        return None
    mean = np.mean([_vector_of(embedder, text) for text in texts], axis=0)
    weight = min(len(texts) / (len(texts) + QUESTION_AS_EXAMPLES), _MOST_WEIGHT)
    return Examples(mean / np.linalg.norm(mean), _shared_words(texts), weight)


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
