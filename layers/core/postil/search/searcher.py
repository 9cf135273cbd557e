"""Hybrid search over one workspace."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.model import Edition
from postil.catalog.state import Generation, WorkspaceState
from postil.catalog.views import iso_time
from postil.embedding.loading import embedder_of
from postil.errors import Unavailable
from postil.layout.tables import misreading
from postil.search.cited_clauses import CitedClauses
from postil.search.hits import Answer, Hit, Query, Related, Scope
from postil.search.index.dependencies import Dependency
from postil.search.index.filters import Filter
from postil.search.index.location import IndexLocation
from postil.search.index.loss import is_damage, open_unless_lost, replace_lost, require_whole
from postil.search.index.passages import Passage
from postil.search.index.reader import TableReader
from postil.search.overlay import Overlay
from postil.search.ranking.definitions import DEFINITIONS_PER_NAME, definitions_to_seek
from postil.search.ranking.naming import named_in
from postil.search.ranking.places import Scored, within_limit
from postil.search.ranking.question import Question, Reranker
from postil.search.ranking.ranking import Ranking
from postil.search.ranking.typos import corrected

# Searches of a disk need only the CPU. Run all at once, they fight over it, and each ends later than if it had queued.
_in_turn = ThreadPoolExecutor(max(os.cpu_count() or 1, 2), "search")
_MOST_ATTEMPTS = 5
# Each one's text has to be loaded.
_MOST_ASKED_FOR_CLAUSE = 5


class Searcher:
    def __init__(
        self,
        catalog: Catalog,
        contents: Contents,
        location: IndexLocation,
        overlays: Sequence[Overlay],
        wake_writer: Callable[[], None],
        reranker: str | None = None,
    ) -> None:
        self._catalog, self._location, self._overlays = catalog, location, overlays
        self._contents = contents
        self._reranker = partial(_rerank, reranker) if reranker else None
        self._wake_writer = wake_writer
        self._opening = threading.Lock()
        self._open: tuple[str, int, TableReader] | None = None

    def search(self, text: str, scope: Scope, top_k: int, min_relevance: float | None = None) -> list[Hit]:
        return self.answer(Query(text, top_k, min_relevance), scope).hits

    def answer(self, query: Query, scope: Scope) -> Answer:
        return self._run(scope, lambda search: search.of_scope(query))

    def answer_for_each(self, query: Query, scope: Scope) -> Answer:
        """Asks each of the scope's `document_ids` on its own. The hits are in their order."""
        return self._run(scope, lambda search: search.of_each_document(query))

    def _run(self, scope: Scope, ask: Callable[["_Search"], Answer]) -> Answer:
        """Compaction may take files from under a slow search, which then begins again on the newest version."""
        state = self._catalog.state.get()
        attempts = 0
        while True:
            attempts += 1
            try:
                return self._ask(scope, state, ask)
            except (RuntimeError, ValueError, OSError) as error:
                self._open = None
                seen, state = state.generation, self._catalog.state.get()
                has_moved_on = (seen.id, seen.version) != (state.generation.id, state.generation.version)
                if attempts == 1 or (has_moved_on and attempts < _MOST_ATTEMPTS):
                    continue
                if not has_moved_on:
                    self._rebuild_if_lost(state.generation, error)
                raise Unavailable(
                    f"The search index could not be read ({str(error)[:200]}). Try again; `postil reindex` rebuilds it."
                ) from error

    def _ask(self, scope: Scope, state: WorkspaceState, ask: Callable[["_Search"], Answer]) -> Answer:
        if not state.generation.version:
            require_whole(state.generation)
            return Answer([])
        table = self._table(state.generation)
        search = _Search(self._catalog, self._contents, state, table, scope, self._reranker)
        answer = ask(search) if table.is_remote else _in_turn.submit(ask, search).result()
        if not answer.hits:
            # No hit in a part of the index says nothing at all.
            require_whole(state.generation)
        self._decorate(answer.hits, search.documents)
        return replace(answer, documents=search.documents, is_partial=state.generation.is_refilling)

    def _decorate(self, hits: list[Hit], documents: dict[str, Edition]) -> None:
        by_document = defaultdict(list)
        for hit in hits:
            by_document[hit.document_id].append(hit)
        for document_id, own in by_document.items():
            for overlay in self._overlays:
                if overlay.has_more_for(documents[document_id]):
                    overlay.decorate(documents[document_id], own)

    def _rebuild_if_lost(self, generation: Generation, error: Exception) -> None:
        # In an outage the table cannot be looked at, and is not taken for lost.
        with suppress(RuntimeError, ValueError, OSError):
            if is_damage(error) or open_unless_lost(self._location, generation) is None:
                state = replace_lost(self._catalog.state, generation)
                self._wake_writer()
                require_whole(state.generation)

    def _table(self, generation: Generation) -> TableReader:
        with self._opening:
            known = self._open
            if known is None or known[0] != generation.id or known[1] < generation.version:
                table = TableReader(self._location, generation)
                known = self._open = (generation.id, generation.version, table)
            return known[2]


@dataclass(frozen=True)
class _Found:
    question: Question
    shortlist: list[Scored]

    @property
    def best_score(self) -> float:
        return self.shortlist[0].score if self.shortlist else 0

    @property
    def named(self) -> list[str]:
        return list(dict.fromkeys(each for group in self.question.groups for each in group.documents))


class _Search:
    """One search. The catalog has the last word: the index may hold documents and readings that are not served."""

    def __init__(
        self,
        catalog: Catalog,
        contents: Contents,
        state: WorkspaceState,
        table: TableReader,
        scope: Scope,
        reranker: Reranker | None,
    ) -> None:
        self._catalog, self._state, self._table, self._scope, self._reranker = catalog, state, table, scope, reranker
        self._contents = contents
        self._embedder = embedder_of(state.generation)
        self.documents: dict[str, Edition] = {}
        self._hidden: set[str] = set()
        self._stale: set[tuple[str, int]] = set()

    def of_scope(self, query: Query) -> Answer:
        # The one beyond those that are wanted tells whether there are more.
        asked = replace(query, count=query.count + 1)
        found = self._corrected(self._found(asked, self._scope))
        clauses = CitedClauses(self._contents, query.text, self._scope)
        cited = self._cited(clauses, found)
        ranked = clauses.ahead_of(cited, [*self._definitions(found), *found.shortlist])
        allowed = within_limit((each for each in ranked if each.score >= (query.least_score or 0)), query.per_document)
        shown = allowed[: query.count]
        self._look_up(shown)
        hits = [self._hit(each) for each in shown if each.passage.document_id in self.documents]
        has_more = any(not each.is_weak for each in _beyond(ranked, shown)) or (
            query.least_score is not None and len(allowed) > len(shown)
        )
        text = found.question.query.text
        about = [self.documents[document_id] for document_id in found.named]
        corrected_query = text if hits and text != query.text else None
        return Answer(hits, has_more, about, corrected_query, lacks_clause=clauses.asks_only_for_a_clause and not cited)

    def of_each_document(self, query: Query) -> Answer:
        assert self._scope.document_ids is not None
        # A document that the index lacks would pass for one that has no hit.
        require_whole(self._state.generation)
        asked = replace(query, count=query.count + 1)
        clauses = CitedClauses(self._contents, query.text, self._scope)
        while True:
            where = self._where(self._scope)
            question = Question(asked, self._embedder)
            lists = Ranking(self._table, question, self._stale, self._reranker).of_each_document(where)
            in_order = [self._with_cited(clauses, each, lists.get(each, [])) for each in self._scope.document_ids]
            shown = [each for own in in_order for each in own[: query.count] if each.score >= (query.least_score or 0)]
            if self._look_up(shown):
                has_more = any(not each.is_weak for own in in_order for each in own[query.count :])
                return Answer([self._hit(each) for each in shown], has_more)

    def _found(self, query: Query, scope: Scope) -> _Found:
        while True:
            where = self._where(scope)
            question = Question(query, self._embedder, named_in(query.text, self._table, where, self._embedder.is_rare))
            found = _Found(question, Ranking(self._table, question, self._stale, self._reranker).shortlist(where))
            if self._look_up(found.shortlist[: query.count], found.named):
                return found

    def _corrected(self, found: _Found) -> _Found:
        """A word that the library lacks may be no typo, so its correction must find something better."""
        query, passages = found.question.query, [each.passage for each in found.shortlist]
        meant = corrected(
            query.text, found.question.text, passages, self._table, self._where(self._scope), self._embedder
        )
        if meant == query.text:
            return found
        better = self._found(replace(query, text=meant), self._scope)
        return better if better.best_score > found.best_score else found

    def _definitions(self, found: _Found) -> list[Scored]:
        query = found.question.query
        best = found.shortlist[: query.count]
        hits = ((self.documents[each.passage.document_id].filename, each.passage.text) for each in best)
        definitions = []
        for defining in definitions_to_seek(query.text, hits):
            scope = replace(self._scope, facets=[*self._scope.facets, defining])
            ranked = self._found(Query(query.text, DEFINITIONS_PER_NAME, least_score=0), scope).shortlist
            definitions += ranked[:DEFINITIONS_PER_NAME]
        return [each._replace(score=found.best_score, is_weak=False) for each in definitions]

    def _cited(self, clauses: CitedClauses, found: _Found) -> list[Scored]:
        """Of the documents that the query or its scope names, or else of the best one that has such a clause."""
        if not clauses.citations:
            return []
        chosen = self._scope.document_ids or []
        meant = found.named or (chosen if len(chosen) <= _MOST_ASKED_FOR_CLAUSE else [])
        nearest = found.shortlist
        if not meant and not nearest and clauses.has_no_topic:
            nearest = self._found(replace(found.question.query, least_score=0), self._scope).shortlist
        best = [each.passage.document_id for each in nearest]
        asked = list(dict.fromkeys(meant or best))[:_MOST_ASKED_FOR_CLAUSE]
        self._look_up([], asked)
        each_ones = (clauses.of(self.documents[each], found.shortlist) for each in asked if each in self.documents)
        return list(chain.from_iterable(each_ones)) if meant else next(filter(None, each_ones), [])

    def _with_cited(self, clauses: CitedClauses, document_id: str, ranked: list[Scored]) -> list[Scored]:
        if clauses.citations and self._look_up([], [document_id]):
            return clauses.ahead_of(clauses.of(self.documents[document_id], ranked), ranked)
        return ranked

    def _where(self, scope: Scope) -> Filter:
        return Filter.of(scope, self._state.cleared_lately).outside(self._hidden)

    def _look_up(self, passages: Sequence[Scored], named: Iterable[str] = ()) -> bool:
        """False if any is not served. It is then left out of what is asked next."""
        ids = {*named, *(each.passage.document_id for each in passages)}
        if unknown := ids - self.documents.keys():
            for document in self._catalog.get_many(unknown, self._state).values():
                # A document that has just been moved keeps its rows in its former collection for a moment.
                if (edition := document.searched) and self._scope.collection in (None, document.collection):
                    self.documents[document.id] = edition
        hidden = ids - self.documents.keys()
        readings = {(each.passage.document_id, each.passage.reading) for each in passages}
        stale = readings - {(each.id, each.reading.number) for each in self.documents.values()}
        self._hidden |= hidden
        self._stale |= stale
        return not hidden and not stale

    def _hit(self, scored: Scored) -> Hit:
        return _hit(self.documents[scored.passage.document_id], scored, self._scope)


def _beyond(ranked: list[Scored], shown: list[Scored]) -> list[Scored]:
    chunks = {each.chunk for each in shown}
    return [each for each in ranked if each.chunk not in chunks]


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
        section=passage.section if passage.place is None else passage.place,
        start=passage.start,
        end=passage.end,
        related=[_related(document, each) for each in passage.dependencies],
        shortened=["related"] if passage.has_more_dependencies else [],
        weak=scored.is_weak,
        warnings=[f"Page {passage.page}: {misreading.WARNING}"] if is_doubtful else [],
    )


def _related(document: Edition, to: Dependency) -> Related:
    return Related(
        relation_type="footnotes" if to.kind == "footnote" else "references",
        origin="document",
        chunk_id=document.chunk_id(to.position),
        page=to.page,
        start=to.start,
        end=to.end,
        text=to.text,
        shortened=["text"] if len(to.text) < to.end - to.start else [],
    )
