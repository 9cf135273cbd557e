"""Hybrid search over one workspace."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from postil.catalog.documents import Catalog
from postil.catalog.model import Edition
from postil.catalog.state import Generation, WorkspaceState
from postil.errors import Unavailable
from postil.search.filters import Filter
from postil.search.hits import Hit, Scope
from postil.search.location import IndexLocation
from postil.search.loss import is_damage, open_unless_lost, replace_lost, require_whole
from postil.search.model_loading import embedder_of
from postil.search.overlay import Overlay
from postil.search.ranking import Query, Ranking, Scored, diversified, favouring_named
from postil.search.reader import TableReader
from postil.search.terms import Terms


@dataclass(frozen=True)
class _Found:
    shortlist: list[Scored]
    names: dict[str, frozenset[str]]
    """By document, the words of the query that are in its filename."""
    documents: dict[str, Edition]


class Searcher:
    def __init__(
        self,
        catalog: Catalog,
        location: IndexLocation,
        overlays: Sequence[Overlay],
        wake_writer: Callable[[], None],
        reranker: str | None = None,
    ) -> None:
        self._catalog, self._location, self._overlays, self._reranker = catalog, location, overlays, reranker
        self._wake_writer = wake_writer
        self._opening = threading.Lock()
        self._open: tuple[str, int, TableReader] | None = None

    def search(self, text: str, scope: Scope, top_k: int, min_relevance: float | None = None) -> list[Hit]:
        """`min_relevance`, where given, takes the place of the model's own test of relevance."""
        state = self._catalog.state.get()
        require_whole(state.generation)
        if not state.generation.version:
            return []
        embedder = embedder_of(state.generation)
        query = Query(text, embedder.embed_query(text), embedder, top_k, tests_relevance=min_relevance is None)
        try:
            found = self._find(query, scope, state)
        except (RuntimeError, ValueError, OSError):
            # Compaction may have taken files from under an old handle.
            self._open = None
            state = self._catalog.state.get()
            require_whole(state.generation)
            try:
                found = self._find(query, scope, state)
            except (RuntimeError, ValueError, OSError) as error:
                self._rebuild_if_lost(state.generation, error)
                raise Unavailable(
                    f"The search index could not be read ({str(error)[:200]}). Try again; `postil reindex` rebuilds it."
                ) from error
        ranked, documents = found.shortlist, found.documents
        if self._reranker:
            ranked = _reranked(self._reranker, text, Terms.of(text), ranked)
        ranked = diversified(favouring_named(ranked, found.names), embedder)
        kept = [each for each in ranked[:top_k] if each.score >= (min_relevance or 0)]
        hits = [_hit(documents[each.passage.document_id], each, scope) for each in kept]
        by_document = defaultdict(list)
        for hit in hits:
            by_document[hit.document_id].append(hit)
        for document_id, own in by_document.items():
            for overlay in self._overlays:
                if overlay.has_more_for(documents[document_id]):
                    overlay.decorate(documents[document_id], own)
        return hits

    def _rebuild_if_lost(self, generation: Generation, error: Exception) -> None:
        # In an outage the table cannot be looked at, and is not taken for lost.
        with suppress(RuntimeError, ValueError, OSError):
            if is_damage(error) or open_unless_lost(self._location, generation) is None:
                state = replace_lost(self._catalog.state, generation)
                self._wake_writer()
                require_whole(state.generation)

    def _find(self, query: Query, scope: Scope, state: WorkspaceState) -> _Found:
        """The index may hold rows of documents that are not ready. They are left out, and the search is repeated."""
        table = self._table(state.generation)
        hidden: set[str] = set()
        while True:
            ranking = Ranking(table, query, Filter.of(scope, state.cleared_lately, hidden))
            shortlist = ranking.shortlist()
            ids = {each.passage.document_id for each in shortlist}
            known = self._catalog.get_many(ids, state).values()
            documents = {each.id: edition for each in known if each.is_searched and (edition := each.edition)}
            if len(documents) == len(ids):
                break
            hidden |= ids - set(documents)
        current = [
            each for each in shortlist if each.passage.reading == documents[each.passage.document_id].reading.number
        ]
        names = {
            each.passage.document_id: frozenset(filter(table.is_indexed, ranking.terms.in_name(each.passage.name)))
            for each in current
        }
        return _Found(current, names, documents)

    def _table(self, generation: Generation) -> TableReader:
        with self._opening:
            known = self._open
            if known is None or known[0] != generation.id or known[1] < generation.version:
                table = TableReader(self._location, generation)
                known = self._open = (generation.id, generation.version, table)
            return known[2]


def _reranked(model: str, query: str, terms: Terms, ranked: list[Scored]) -> list[Scored]:
    """A cross-encoder cannot tell an identifier from its look-alike either, so those still count."""
    from postil.search.torch_models import rerank

    passages = [each.passage for each in ranked]
    texts = ["\n".join(filter(None, [each.name, *each.section[-1:], each.note, each.text])) for each in passages]
    scores = rerank(model, query, texts)
    return [each._replace(score=terms.weigh(score, each.found)) for each, score in zip(ranked, scores, strict=True)]


def _hit(document: Edition, scored: Scored, scope: Scope) -> Hit:
    passage = scored.passage.within(scope.overlapping) if scope.overlapping else scored.passage
    return Hit(
        document_id=document.id,
        filename=document.filename,
        source=next(iter(document.sources), None),
        chunk_id=document.chunk_id(passage.position),
        text=passage.text,
        score=round(scored.score, 4),
        page=passage.page,
        section=passage.section,
        start=passage.start,
        end=passage.end,
    )
