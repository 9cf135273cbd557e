"""Hybrid search over one workspace."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord
from postil.catalog.state import Generation, WorkspaceState
from postil.errors import Unavailable
from postil.search import ranking
from postil.search.embedders import Embedder, Vectors, embedder_for
from postil.search.hits import Hit, Scope
from postil.search.location import IndexLocation
from postil.search.overlay import Overlay
from postil.search.table import TableReader, condition

_CANDIDATES = 100
# Once the query is known to be on topic, a passage needs only this share of the model's threshold.
_FOLLOWERS_FROM = 0.6


@dataclass(frozen=True)
class _Query:
    text: str
    vector: Vectors
    embedder: Embedder
    scope: Scope
    top_k: int
    min_relevance: float | None


class Searcher:
    def __init__(self, catalog: Catalog, location: IndexLocation, overlays: Sequence[Overlay]) -> None:
        self._catalog, self._location, self._overlays = catalog, location, overlays
        self._opening = threading.Lock()
        self._open: tuple[str, int, TableReader] | None = None

    def search(self, text: str, scope: Scope, top_k: int, min_relevance: float | None = None) -> list[Hit]:
        """`min_relevance`, where given, takes the place of the model's own test of relevance."""
        state = self._catalog.state.get()
        if not state.generation.version:
            return []
        embedder = embedder_for(state.generation.model)
        query = _Query(text, embedder.embed_query(text), embedder, scope, top_k, min_relevance)
        try:
            found = self._find(query, state)
        except (RuntimeError, ValueError, OSError):
            # Compaction may have taken files from under an old handle.
            self._open = None
            try:
                found = self._find(query, self._catalog.state.get())
            except (RuntimeError, ValueError, OSError) as error:
                raise Unavailable(
                    f"The search index could not be read ({str(error)[:200]}). Try again; `postil reindex` rebuilds it."
                ) from error
        by_document = defaultdict(list)
        for document, hit in found:
            by_document[document.id].append(hit)
        for document in {document.id: document for document, _ in found}.values():
            for overlay in self._overlays:
                if overlay.has_more_for(document):
                    overlay.decorate(document, by_document[document.id])
        return [hit for _, hit in found]

    def _find(self, query: _Query, state: WorkspaceState) -> list[tuple[DocumentRecord, Hit]]:
        """The index may hold rows of documents that are not ready. They are left out, and the search is repeated."""
        table = self._table(state.generation)
        cleared = state.cleared if state.generation.epoch < state.epoch else {}
        hidden: set[str] = set()
        while True:
            rows = _rank(table, query, condition(query.scope, cleared, hidden))
            documents = self._catalog.get_many({row["document_id"] for row in rows}, state)
            unready = {
                row["document_id"]
                for row in rows
                if row["document_id"] not in documents or documents[row["document_id"]].status != "ready"
            }
            if not unready:
                current = [row for row in rows if row["reading"] == documents[row["document_id"]].reading]
                return [(documents[row["document_id"]], _hit(documents[row["document_id"]], row)) for row in current]
            hidden |= unready

    def _table(self, generation: Generation) -> TableReader:
        with self._opening:
            known = self._open
            if known is None or known[0] != generation.id or known[1] < generation.version:
                known = self._open = (generation.id, generation.version, TableReader(self._location, generation.id))
            return known[2]


def _rank(table: TableReader, query: _Query, where: str | None) -> list[dict[str, Any]]:
    """The best rows, one per chunk, each with its `score`."""
    import pyarrow as pa

    near, matching = table.nearest(query.vector, where, _CANDIDATES), table.matching(query.text, where, _CANDIDATES)
    columns = [name for name in near.column_names if not name.startswith("_")]
    candidates = pa.concat_tables([near.select(columns), matching.select(columns)])
    if not len(candidates):
        return []
    ids = candidates["id"].to_pylist()
    unique = list({row_id: place for place, row_id in enumerate(ids)}.values())
    candidates, ids = candidates.take(unique), [ids[place] for place in unique]
    bm25_by_id = dict(zip(matching["id"].to_pylist(), matching["_score"].to_pylist(), strict=True))
    bm25 = np.array([bm25_by_id.get(row_id, 0) for row_id in ids], np.float32)
    vectors = candidates["vector"].combine_chunks().flatten().to_numpy().reshape(len(ids), -1)
    scores = ranking.fuse(query.vector, vectors, bm25)

    cosines, threshold = vectors @ query.vector, query.embedder.relevant_from
    if query.min_relevance is not None:
        relevant = scores >= query.min_relevance
    elif cosines.max() >= threshold:
        relevant = (cosines >= threshold * _FOLLOWERS_FROM) | ((bm25 > 0) & (bm25 >= bm25.max() / 2))
    elif len(matching):
        complete = set(table.matching(query.text, where, _CANDIDATES, every_term=True)["id"].to_pylist())
        relevant = np.array([row_id in complete for row_id in ids])
    else:
        return []

    keys = list(zip(candidates["document_id"].to_pylist(), candidates["position"].to_pylist(), strict=True))
    best: dict[tuple[str, int], int] = {}
    # Ties fall the same way each time, so that a second page continues the first.
    for place in sorted(np.flatnonzero(relevant), key=lambda place: (-scores[place], keys[place])):
        best.setdefault(keys[place], int(place))
    places = list(best.values())[: query.top_k]
    rows = candidates.drop_columns("vector").take(pa.array(places, pa.int32())).to_pylist()
    return [row | {"score": float(scores[place])} for row, place in zip(rows, places, strict=True)]


def _hit(document: DocumentRecord, row: dict[str, Any]) -> Hit:
    return Hit(
        document_id=document.id,
        filename=document.filename,
        source=next(iter(document.sources), None),
        chunk_id=document.chunk_id(row["position"]),
        text=row["text"],
        score=round(row["score"], 4),
        page=row["page"],
        section=row["section"],
        start=row["start"],
        end=row["stop"],
    )
