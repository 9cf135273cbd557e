"""Queries of one generation's table. Importing this loads LanceDB, which takes over a second.

Each query of LanceDB costs some milliseconds however little it asks, so what cannot change within a version is kept.
"""

import math
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from lancedb.query import FullTextOperator, MatchQuery
from numpy.typing import NDArray

from postil.catalog.state import Generation
from postil.embedding.embedders import Vectors
from postil.search.index.filters import Filter
from postil.search.index.location import IndexLocation
from postil.search.index.passages import Passage
from postil.search.index.table import PARTITION_ROWS, connect
from postil.search.ranking.cards import Cards

# A table with up to so many rows is held in memory, where comparing every vector is faster than asking the index. In a
# bucket it is costly to read again for each version.
_HELD_ON_DISK, _HELD_IN_A_BUCKET = 16_000, 2000
# In a bucket, each new word costs a search two requests. A small full-text index is read whole in about ten, at once;
# a larger one beside the searches, when there have been enough to show that more will come.
_SMALL_WORDS_BYTES, _LARGE_WORDS_BYTES = 4 * 2**20, 128 * 2**20
_QUERIES_BEFORE_READING_WORDS = 10
# While documents are being added, few searches see each version, and reading all its passages would not pay.
_READS_BEFORE_HOLDING = 6
_PASSAGES_KEPT = 4000
_MANY_DOCUMENTS, _MOST_SIFTED = 500, 6000


class _Held(NamedTuple):
    rows: NDArray[np.int64]
    vectors: Vectors


class TableReader:
    """One version of the table. Row ids hold only within it."""

    def __init__(self, location: IndexLocation, generation: Generation) -> None:
        table = self._table = connect(location).open_table(generation.id)
        if table.version < generation.version:
            raise ValueError("the table is older than the catalog")
        self.is_remote = location.is_remote
        self.size = int(table.count_rows())
        self._probes = _probes_for(self.size // PARTITION_ROWS)
        indexes = {index.name: index for index in table.list_indices()}
        self._queries = count(1)
        self._unread_words_bytes = 0
        if self.is_remote and "words_idx" in indexes:
            self._unread_words_bytes = indexes["words_idx"].size_bytes
        if 0 < self._unread_words_bytes <= _SMALL_WORDS_BYTES:
            self._read_words()
        self._held_from = self._first_row_to_hold(indexes, generation.indexed_below)
        if self._held_from is not None:
            self._held = _vectors_from(table, self._held_from)
            self._held_where = lru_cache(64)(partial(_places_where, table, self._held, self._held_from))
        self.is_cheap_to_ask = self._held_from == 0 or self.is_remote
        """Whether `nearest` adds little to a search. In a bucket, requests take the time, and it makes none."""
        self._reads = count(1)
        self._lately_read: LRUCache[int, Passage] = LRUCache(_PASSAGES_KEPT)
        self._remembering = threading.Lock()
        self.rows_where = lru_cache(16)(partial(_rows_where, table))
        """Their ids, in order."""
        self.best_matching = lru_cache(256)(partial(_best_rows, table, FullTextOperator.OR))
        """The best rows that have any word of a text. For identifiers and typos."""
        self.having = lru_cache(1024)(partial(_best_rows, table, FullTextOperator.AND))
        """The best rows that have every word of a text. For names and single words."""

    def _first_row_to_hold(self, indexes: dict[str, Any], indexed_below: int) -> int | None:
        """The vectors from this row id on are compared in memory.

        Given one row outside the index, Lance reads the vector of every candidate: in a bucket, a request for each.
        So it is asked of the index alone, and the few rows added since are held.
        """
        most = _HELD_IN_A_BUCKET if self.is_remote else _HELD_ON_DISK
        if self.size <= most:
            return 0
        has_recent = "vector_idx" in indexes and any(index.num_unindexed_rows for index in indexes.values())
        if indexed_below and has_recent and self._table.count_rows(f"_rowid >= {indexed_below:d}") <= most:
            return indexed_below
        return None

    def _read_words(self) -> None:
        # It only saves time. A search that needs what could not be read will report it.
        with suppress(RuntimeError, ValueError, OSError):
            self._table.prewarm_index("words_idx")

    def nearest(self, vector: Vectors, where: Filter, limit: int) -> dict[int, float]:
        """Cosines by row id, the best first. Rows without a vector are left out."""
        if self._held_from == 0:
            return self._nearest_held(vector, where, limit)
        ask = partial(self._nearest_indexed, vector)
        # Any filter doubles the vector index's work, and on a disk a collection's rows are soon listed.
        is_collection = where.collection is not None and not (where.without_documents or where.is_narrow)
        if _has_many_documents(where) or (is_collection and not self.is_remote):
            return self._sifted(ask, where, limit)
        return ask(where, limit)

    def _nearest_indexed(self, vector: Vectors, where: Filter, limit: int) -> dict[int, float]:
        query = self._table.search(vector, vector_column_name="vector")
        if where.is_narrow:
            return _cosines(query.bypass_vector_index(), where, limit)
        query = query.nprobes(self._probes)
        if where.sql:
            # With no maximum, it goes on to further partitions until the filter has let enough rows through.
            query = query.maximum_nprobes(0)
        if self._held_from is None:
            return _cosines(query, where, limit)
        found = _cosines(query.fast_search(), where, limit) | self._nearest_held(vector, where, limit)
        return {row: found[row] for row in sorted(found, key=found.__getitem__, reverse=True)[:limit]}

    def _nearest_held(self, vector: Vectors, where: Filter, limit: int) -> dict[int, float]:
        rows, vectors = self._held
        # Unlike a matrix product, this starts no threads, which would spin while other searches wait.
        cosines = np.vecdot(vectors, vector)
        if where.sql:
            places = self._held_where(where.sql)
            rows, cosines = rows[places], cosines[places]
        best = np.argpartition(-cosines, limit)[:limit] if limit < len(rows) else np.arange(len(rows))
        best = best[np.argsort(-cosines[best])]
        return dict(zip(rows[best].tolist(), cosines[best].tolist(), strict=True))

    def matching(self, text: str, where: Filter, limit: int) -> dict[int, float]:
        """BM25 scores by row id, the best first."""
        is_in_use = next(self._queries) == _QUERIES_BEFORE_READING_WORDS
        if is_in_use and _SMALL_WORDS_BYTES < self._unread_words_bytes <= _LARGE_WORDS_BYTES:
            threading.Thread(target=self._read_words, name="words").start()
        ask = partial(_matching, self._table, text)
        return self._sifted(ask, where, limit) if _has_many_documents(where) else ask(where, limit)

    def _sifted(self, ask: Callable[[Filter, int], dict[int, float]], where: Filter, limit: int) -> dict[int, float]:
        """Asks for extra rows without the filter, and sifts them here."""
        allowed = self.rows_where(where.sql)
        depth = 3 * limit * self.size // (2 * len(allowed) + 1)
        if depth > _MOST_SIFTED or not len(allowed):
            return ask(where, limit)
        found = ask(Filter(), depth)
        rows = np.fromiter(found, np.int64)
        kept = rows[allowed.take(allowed.searchsorted(rows), mode="clip") == rows]
        if len(kept) < limit and len(found) == depth:
            return ask(where, limit)
        return {row: found[row] for row in kept[:limit].tolist()}

    def passages(self, rows: list[int]) -> dict[int, Passage]:
        with self._remembering:
            known = {row: self._lately_read[row] for row in rows if row in self._lately_read}
        if unknown := [row for row in rows if row not in known]:
            packed = self._read(unknown)
            known |= {row: Passage.unpack(packed[row]) for row in unknown}
            with self._remembering:
                self._lately_read.update({row: known[row] for row in unknown})
        return {row: known[row] for row in rows}

    def _read(self, rows: list[int]) -> dict[int, bytes]:
        if self._held_from == 0 and next(self._reads) > _READS_BEFORE_HOLDING:
            return self._all_passages
        return _packed(self._table.take_row_ids(sorted(rows)).select(["passage"]).with_row_id().to_arrow())

    @cached_property
    def _all_passages(self) -> dict[int, bytes]:
        return _packed(_scan(self._table, "true", "passage"))

    @cached_property
    def cards(self) -> Cards:
        found = _scan(self._table, "card IS NOT NULL", "document_id", "collection", "card")
        return Cards(*(found[name].to_pylist() for name in ("document_id", "collection", "card")))

    @cached_property
    def rows_without_vectors(self) -> frozenset[int]:
        return frozenset(self.rows_where("lacks_vector").tolist())

    def documents_of_rows(self, where: Filter) -> dict[int, str]:
        found = _scan(self._table, where.sql or "true", "document_id")
        return dict(zip(found["_rowid"].to_numpy().tolist(), found["document_id"].to_pylist(), strict=True))


def _probes_for(partitions: int) -> int:
    """A quarter of them, up to about 150. Beyond that, a falling share keeps recall, and a search grows less."""
    return max(16, min(partitions // 4, 3 * math.isqrt(partitions)))


def _scan(table: Any, sql: str, *columns: str) -> Any:
    # To LanceDB, an empty list of columns means all of them.
    return table.search().where(sql).select(list(columns) or ["_rowid"]).with_row_id(True).limit(None).to_arrow()


def _packed(found: Any) -> dict[int, bytes]:
    return dict(zip(found["_rowid"].to_numpy().tolist(), found["passage"].to_pylist(), strict=True))


def _rows_where(table: Any, sql: str) -> NDArray[np.int64]:
    return np.sort(_scan(table, sql)["_rowid"].to_numpy().astype(np.int64))


def _has_many_documents(where: Filter) -> bool:
    """A long list of them costs Lance more than giving extra rows does."""
    return len(where.document_ids or ()) >= _MANY_DOCUMENTS


def _vectors_from(table: Any, first: int) -> _Held:
    found = _scan(table, f"_rowid >= {first:d}", "vector").drop_null()
    column = found["vector"].combine_chunks()
    vectors = column.flatten().to_numpy().reshape(-1, column.type.list_size)
    return _Held(found["_rowid"].to_numpy().astype(np.int64), vectors)


def _places_where(table: Any, held: _Held, first: int, sql: str) -> NDArray[np.bool_]:
    """Which of the held rows meet a condition."""
    return np.isin(held.rows, _rows_where(table, f"_rowid >= {first:d} AND ({sql})"))


def _matching(table: Any, text: str, where: Filter, limit: int) -> dict[int, float]:
    # A MatchQuery is plain words: quotes and operators in it mean nothing.
    return _scores(table.search(MatchQuery(text, "words")), "_score", where, limit)


def _best_rows(table: Any, operator: FullTextOperator, text: str, where: Filter, limit: int) -> list[int]:
    match = MatchQuery(text, "words", operator=operator)
    return list(_scores(table.search(match), "_score", where, limit))


def _cosines(query: Any, where: Filter, limit: int) -> dict[int, float]:
    return {row: 1 - distance / 2 for row, distance in _scores(query, "_distance", where, limit).items()}


def _scores(query: Any, column: str, where: Filter, limit: int) -> dict[int, float]:
    query = query.where(where.sql, prefilter=True) if where.sql else query
    found = query.select([column]).with_row_id(True).limit(limit).to_arrow()
    return dict(zip(found["_rowid"].to_numpy().tolist(), found[column].to_numpy().tolist(), strict=True))
