"""Fuses a candidate's meaning and its words into one score."""

import numpy as np

from postil.search.embedders import Vectors

_WORDS_WEIGHT = 0.3
_FEEDBACK_ROWS = 3
_FEEDBACK_WEIGHT = 0.6


def fuse(query: Vectors, vectors: Vectors, bm25: Vectors) -> Vectors:
    """A score from 0 to 1 for each candidate. The best few then pull the query toward their topic."""
    words = bm25 / bm25.max() if bm25.max() > 0 else bm25

    def scores(direction: Vectors) -> Vectors:
        mixed: Vectors = (1 - _WORDS_WEIGHT) * np.clip(vectors @ direction, 0, 1) + _WORDS_WEIGHT * words
        return mixed

    first = scores(query)
    best = np.argsort(-first, kind="stable")[:_FEEDBACK_ROWS]
    # Weighted, so that weak runners-up in a small library do not draw it away.
    weights = first[best] ** 2
    pulled = query + _FEEDBACK_WEIGHT * (weights @ vectors[best]) / max(float(weights.sum()), 1e-9)
    return scores(pulled / np.linalg.norm(pulled))
