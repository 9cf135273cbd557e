"""Hybrid search over one workspace."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from postil.catalog.documents import Catalog
from postil.catalog.model import Edition
from postil.catalog.state import Generation, WorkspaceState
from postil.catalog.views import iso_time
from postil.embedding.loading import embedder_of
from postil.errors import Unavailable
from postil.layout import doubts
from postil.search.hits import Answer, Hit, Scope
from postil.search.index.filters import Filter
from postil.search.index.location import IndexLocation
from postil.search.index.loss import is_damage, open_unless_lost, replace_lost, require_whole
from postil.search.index.passages import Passage
from postil.search.index.reader import TableReader
from postil.search.overlay import Overlay
from postil.search.ranking.places import Scored
from postil.search.ranking.ranking import Query, shortlist
from postil.search.ranking.typos import corrected

# Searches of a disk need only the CPU. Run all at once, they fight over it, and each ends later than if it had queued.
_in_turn = ThreadPoolExecutor(max(os.cpu_count() or 1, 2), "search")


@dataclass(frozen=True)
class _Found:
    shortlist: list[Scored]
    documents: dict[str, Edition]
    """Those of the passages that were asked for."""
    corrected_query: str | None = None

    @property
    def best_score(self) -> float:
        return self.shortlist[0].score if self.shortlist else 0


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
        return self.answer(text, scope, top_k, min_relevance).hits

    def answer(self, text: str, scope: Scope, top_k: int, min_relevance: float | None = None) -> Answer:
        """`min_relevance`, where given, takes the place of the model's own test of relevance."""
        state = self._catalog.state.get()
        require_whole(state.generation)
        if not state.generation.version:
            return Answer([])
        reranker = partial(_rerank, self._reranker) if self._reranker else None
        query = Query(text, embedder_of(state.generation), top_k, min_relevance, reranker)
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
        kept = [each for each in ranked[:top_k] if each.score >= (min_relevance or 0)]
        hits = [_hit(documents[each.passage.document_id], each, scope) for each in kept]
        by_document = defaultdict(list)
        for hit in hits:
            by_document[hit.document_id].append(hit)
        for document_id, own in by_document.items():
            for overlay in self._overlays:
                if overlay.has_more_for(documents[document_id]):
                    overlay.decorate(documents[document_id], own)
        return Answer(hits, found.corrected_query if hits else None)

    def _rebuild_if_lost(self, generation: Generation, error: Exception) -> None:
        # In an outage the table cannot be looked at, and is not taken for lost.
        with suppress(RuntimeError, ValueError, OSError):
            if is_damage(error) or open_unless_lost(self._location, generation) is None:
                state = replace_lost(self._catalog.state, generation)
                self._wake_writer()
                require_whole(state.generation)

    def _find(self, query: Query, scope: Scope, state: WorkspaceState) -> _Found:
        table = self._table(state.generation)
        if table.is_remote:
            return self._find_corrected(table, query, scope, state)
        return _in_turn.submit(self._find_corrected, table, query, scope, state).result()

    def _find_corrected(self, table: TableReader, query: Query, scope: Scope, state: WorkspaceState) -> _Found:
        """A word that the library lacks may be no typo, so its correction must find something better."""
        found = self._find_visible(table, query, scope, state)
        passages = [each.passage for each in found.shortlist]
        where = Filter.of(scope, state.cleared_lately, ())
        text = corrected(query.text, passages, table, where, query.embedder.is_rare)
        if text == query.text:
            return found
        better = self._find_visible(table, replace(query, text=text), scope, state)
        if better.best_score > found.best_score:
            return replace(better, corrected_query=text)
        return found

    def _find_visible(self, table: TableReader, query: Query, scope: Scope, state: WorkspaceState) -> _Found:
        """The index may hold documents and readings that are not served. The search is then repeated without them."""
        hidden: set[str] = set()
        stale: set[tuple[str, int]] = set()
        while True:
            ranked = shortlist(table, query, Filter.of(scope, state.cleared_lately, hidden), stale)
            readings = {(each.passage.document_id, each.passage.reading) for each in ranked[: query.count]}
            ids = {document_id for document_id, _ in readings}
            known = self._catalog.get_many(ids, state).values()
            documents = {each.id: edition for each in known if (edition := each.searched)}
            unserved = readings - {(each.id, each.reading.number) for each in documents.values()}
            if not unserved:
                return _Found(ranked, documents)
            hidden |= ids - set(documents)
            stale |= unserved

    def _table(self, generation: Generation) -> TableReader:
        with self._opening:
            known = self._open
            if known is None or known[0] != generation.id or known[1] < generation.version:
                table = TableReader(self._location, generation)
                known = self._open = (generation.id, generation.version, table)
            return known[2]


def _rerank(model: str, query: str, passages: list[Passage]) -> list[float]:
    from postil.embedding.torch_models import rerank

    texts = ["\n".join(filter(None, [each.name, *each.section[-1:], each.note, each.text])) for each in passages]
    return rerank(model, query, texts)


def _hit(document: Edition, scored: Scored, scope: Scope) -> Hit:
    passage = scored.passage.within(scope.overlapping) if scope.overlapping else scored.passage
    is_doubtful = passage.page in document.reading.doubtful_tables and "|" in passage.text
    return Hit(
        document_id=document.id,
        filename=document.filename,
        source=next(iter(document.sources), None),
        collection=document.collection,
        date_added=iso_time(document.added),
        chunk_id=document.chunk_id(passage.position),
        text=passage.text,
        score=round(scored.score, 4),
        page=passage.page,
        line=passage.line,
        section=passage.section,
        start=passage.start,
        end=passage.end,
        warnings=[f"Page {passage.page}: {doubts.WARNING}"] if is_doubtful else [],
    )
