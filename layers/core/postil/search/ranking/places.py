"""Ten hits should be ten places to look, not one page ten times."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from postil.search.index.passages import Passage

# What a passage keeps of its score for each better one on its page.
SAME_PAGE = 0.8
_MOST_COUNTED = 3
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


def by_place(passages: Iterable[Scored]) -> list[Scored]:
    """Each chunk once, the best first, after lowering those that share a page with a better one."""
    starts: dict[tuple[str, int | None], list[int]] = defaultdict(list)
    spread = []
    for each in within_limit(best_first(passages), per_document=None):
        passage = each.passage
        better = starts[passage.document_id, passage.page]
        neighbours = sum(abs(passage.start - start) < _PAGE_CHARS for start in better)
        if neighbours and not each.is_exact:
            each = each._replace(score=each.score * SAME_PAGE ** min(neighbours, _MOST_COUNTED))
        spread.append(each)
        if passage.page is not None:
            better.append(passage.start)
    return best_first(spread)
