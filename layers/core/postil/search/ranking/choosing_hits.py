"""What a search does with the ranking: it puts a definition above its uses, and limits the hits from one document."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from postil.formats.plain.source_code import language_of
from postil.search.hits import Hit, Scope
from postil.search.ranking.definitions import definition_facet

if TYPE_CHECKING:
    from postil.search.searcher import Searcher

_NAME = re.compile(r"(?P<lead>\b(?:def|class|func|function|fn|struct|interface|enum|trait) +|[`.:])?(?P<name>\w+)")
_WRITTEN_AS_CODE = re.compile(r"_|[a-z][A-Z]|[A-Z]{2}[a-z]")
_MAX_NAMES, _DEFINITIONS_PER_NAME = 2, 3


@dataclass(frozen=True)
class Chooser:
    searcher: "Searcher"
    query: str
    min_relevance: float | None
    per_document: int | None

    def best(self, ranked: list[Hit], scope: Scope, wanted: int) -> tuple[list[Hit], bool]:
        """The hits, and whether any relevant passage was left out. `ranked` are the best, one more than wanted."""
        count = wanted + 1
        seen = {hit.chunk_id for hit in ranked}
        chosen: dict[str, Hit] = {}
        taken: Counter[str] = Counter()
        self._take([*self._definitions(scope, ranked), *ranked], chosen, taken)
        # The documents that are full may have crowded out all others, so the search is repeated without them.
        while len(ranked) == count and len(chosen) < wanted:
            full = [document_id for document_id, hits in taken.items() if hits == self.per_document]
            if len(full) == len(scope.without_documents):
                break
            scope = replace(scope, without_documents=full)
            ranked = self.searcher.search(self.query, scope, count, self.min_relevance)
            seen.update(hit.chunk_id for hit in ranked)
            self._take(ranked, chosen, taken)
        hits = list(chosen.values())[:wanted]
        return hits, len(seen | chosen.keys()) > len(hits)

    def _take(self, hits: list[Hit], chosen: dict[str, Hit], taken: Counter[str]) -> None:
        for hit in hits:
            if hit.chunk_id in chosen or taken[hit.document_id] == self.per_document:
                continue
            if chosen:
                # Scores are relative to a search's best passage, so those of a repeated search come out higher.
                hit.score = min(hit.score, next(reversed(chosen.values())).score)
            chosen[hit.chunk_id] = hit
            taken[hit.document_id] += 1

    def _definitions(self, scope: Scope, ranked: list[Hit]) -> list[Hit]:
        """Of the names in the query that the code among the hits uses."""
        source_files = set(filter(language_of, {hit.filename for hit in ranked}))
        if not source_files:
            return []
        code = "\n".join(hit.text for hit in ranked if hit.filename in source_files).casefold()
        used = [name for name in _names_in(self.query) if name.casefold() in code]
        definitions = []
        for name in used[:_MAX_NAMES]:
            defining = replace(scope, facets=[*scope.facets, definition_facet(name)])
            definitions += self.searcher.search(self.query, defining, _DEFINITIONS_PER_NAME, min_relevance=0)
        for hit in definitions:
            hit.score = ranked[0].score
        return definitions


def _names_in(query: str) -> list[str]:
    """A plain word in a question is meant as a word. The last name comes first, as `send` does in `Client.send`."""
    words = list(_NAME.finditer(query))
    names = [
        word["name"]
        for word in reversed(words)
        if len(words) == 1
        or word["lead"]
        or _WRITTEN_AS_CODE.search(word["name"])
        or query.startswith("(", word.end())
        or (word.start() > 0 and word["name"].istitle() and len(word["name"]) > 1)
    ]
    return list(dict.fromkeys(names))
