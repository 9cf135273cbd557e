"""Ten hits should be ten places to look, not one page or one boilerplate paragraph ten times."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from postil.embedding.embedders import Embedder
from postil.search.index.passages import Passage

# What a passage keeps of its score for each better one on its page, and for each better one that it copies.
SAME_PAGE, COPY = 0.8, 0.6
_MOST_COUNTED = 3
_COPY_FROM = 0.9
# A sheet is one page however long it is. Passages that are further apart than on any printed page are two places.
_PAGE_CHARS = 12_000


class Scored(NamedTuple):
    row: int
    passage: Passage
    score: float
    found: float
    """The share of the query's identifiers that it or its filename has."""
    is_exact: bool
    """Whether its own text has them all."""
    is_weak: bool
    """Whether it is merely among the nearest."""
    is_past_limit: bool = False
    """Whether its document has as many better ones as were asked for."""

    @property
    def chunk(self) -> tuple[str, int]:
        return self.passage.document_id, self.passage.position


def best_first(passages: Iterable[Scored]) -> list[Scored]:
    """Ties fall the same way each time, so that a second page continues the first."""
    return sorted(passages, key=lambda each: (-each.score, each.chunk))


def within_limit(passages: Iterable[Scored], per_document: int | None) -> list[Scored]:
    """Each chunk once, and no more than so many from one document."""
    chosen: dict[tuple[str, int], Scored] = {}
    taken: Counter[str] = Counter()
    for each in passages:
        if each.chunk not in chosen and taken[each.passage.document_id] != per_document:
            chosen[each.chunk] = each
            taken[each.passage.document_id] += 1
    return list(chosen.values())


def by_place(passages: Iterable[Scored], embedder: Embedder, across_documents: bool) -> list[Scored]:
    """Each chunk once, the best first, after lowering those that repeat a better one's page or text.

    Only `across_documents` does a passage count as a copy of one in another document.
    """
    chunks: dict[tuple[str, int], Scored] = {}
    for each in best_first(passages):
        chunks.setdefault(each.chunk, each)
    starts: dict[tuple[str, int | None], list[int]] = defaultdict(list)
    lowered = []
    above = _copies_above(list(chunks.values()), embedder, across_documents)
    for each, copies in zip(chunks.values(), above, strict=True):
        passage = each.passage
        taken = starts[passage.document_id, passage.page]
        neighbours = sum(abs(passage.start - start) < _PAGE_CHARS for start in taken)
        if passage.page is not None:
            taken.append(passage.start)
        share = SAME_PAGE ** min(neighbours, _MOST_COUNTED) * COPY ** min(copies, _MOST_COUNTED)
        lowered.append(each if each.is_exact else each._replace(score=each.score * share))
    return best_first(lowered)


def _copies_above(passages: list[Scored], embedder: Embedder, across_documents: bool) -> list[float]:
    own = [each.passage.vector for each in passages]
    known = next((vector for vector in own if vector is not None), None)
    if known is None:
        return [0] * len(own)
    vectors = np.stack([np.zeros_like(known) if vector is None else vector for vector in own])
    cosines = np.tril(np.vecdot(vectors[:, None], vectors), -1)
    if not across_documents:
        ids = np.array([each.passage.document_id for each in passages])
        cosines *= ids[:, None] == ids
    likeness = (cosines - embedder.unrelated) / (1 - embedder.unrelated)
    copies: list[float] = np.clip((likeness - _COPY_FROM) / (1 - _COPY_FROM), 0, 1).sum(axis=1).tolist()
    return copies
