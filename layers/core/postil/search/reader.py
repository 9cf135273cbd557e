"""Queries of one generation's table. Importing this loads LanceDB, which takes over a second."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
from lancedb.query import FullTextOperator, MatchQuery

from postil.catalog.state import Generation
from postil.search.embedders import Vectors
from postil.search.filters import Filter
from postil.search.location import IndexLocation
from postil.search.passages import Passage
from postil.search.table import PARTITION_ROWS, connect

_MAX_RECENT_ROWS = 2000
# In a bucket, each new word costs a search two requests. A small full-text index is read whole in about ten.
_WHOLE_WORDS_BYTES = 4 * 2**20


class TableReader:
    """One version of the table. Row ids hold only within it."""

    def __init__(self, location: IndexLocation, generation: Generation) -> None:
        self._table = connect(location).open_table(generation.id)
        if self._table.version < generation.version:
            raise ValueError("the table is older than the catalog")
        self._schema_version = generation.schema_version
        indexed_below = generation.indexed_below
        self._probes = max(16, self._table.count_rows() // PARTITION_ROWS // 6)
        indexes = {index.name: index for index in self._table.list_indices()}
        words, vectors = indexes.get("words_idx"), indexes.get("vector_idx")
        if "://" in location.uri and words and words.size_bytes <= _WHOLE_WORDS_BYTES:
            self._table.prewarm_index("words_idx")
        is_recent = f"_rowid >= {indexed_below:d}"
        # Given one row outside the index, Lance reads the vector of every candidate: in a bucket, a request for each.
        # So it is asked of the index alone, and the few rows added since are compared here.
        self._holds_recent = bool(
            indexed_below
            and vectors
            and any(index.num_unindexed_rows for index in indexes.values())
            and self._table.count_rows(is_recent) <= _MAX_RECENT_ROWS
        )
        self._recent = lru_cache(8)(partial(_vectors_where, self._table, is_recent))
        self.is_indexed = lru_cache(1024)(partial(_is_indexed, self._table))

    def nearest(self, vector: Vectors, where: Filter, limit: int) -> dict[int, float]:
        """Cosines by row id, the best first."""
        query = self._table.search(vector, vector_column_name="vector")
        recent: dict[int, float] = {}
        if where.is_narrow:
            query = query.bypass_vector_index()
        else:
            # With no maximum, it goes on to further partitions until a filter has let enough rows through.
            query = query.maximum_nprobes(0).minimum_nprobes(self._probes)
            if self._holds_recent:
                query, (rows, values) = query.fast_search(), self._recent(where.sql)
                distances = np.square(values.reshape(-1, len(vector)) - vector).sum(axis=1)
                recent = dict(zip(rows, distances.tolist(), strict=True))
        found = sorted((_scores(query, "_distance", where, limit) | recent).items(), key=lambda each: each[1])
        return {row: 1 - distance / 2 for row, distance in found[:limit]}

    def matching(self, text: str, where: Filter, limit: int, every_term: bool = False) -> dict[int, float]:
        """BM25 scores by row id, the best first."""
        # A MatchQuery is plain words: quotes and operators in it mean nothing.
        match = MatchQuery(text, "words", operator=FullTextOperator.AND if every_term else FullTextOperator.OR)
        return _scores(self._table.search(match), "_score", where, limit)

    def passages(self, rows: list[int]) -> dict[int, Passage]:
        if not rows:
            return {}
        found = self._table.take_row_ids(sorted(rows)).select(["passage"]).with_row_id().to_arrow().to_pydict()
        passages = [Passage.unpack(packed, self._schema_version) for packed in found["passage"]]
        return dict(zip(found["_rowid"], passages, strict=True))


def _is_indexed(table: Any, word: str) -> bool:
    """False for a stop word."""
    return any(True for _ in table.tokenize(word, column="words"))


def _vectors_where(table: Any, *conditions: str | None) -> tuple[list[int], Vectors]:
    """The rows' ids, and their vectors end to end."""
    query = table.search().where(" AND ".join(f"({each})" for each in conditions if each))
    found = query.select(["vector"]).with_row_id(True).limit(None).to_arrow()
    return found["_rowid"].to_pylist(), found["vector"].combine_chunks().flatten().to_numpy()


def _scores(query: Any, column: str, where: Filter, limit: int) -> dict[int, float]:
    query = query.where(where.sql, prefilter=True) if where.sql else query
    found = query.select([column]).with_row_id(True).limit(limit).to_arrow().to_pydict()
    return dict(zip(found["_rowid"], found[column], strict=True))
