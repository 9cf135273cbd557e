"""One generation's LanceDB table. Importing this module takes about a second, so import it late."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, Final

import numpy as np
import pyarrow as pa

from postil.catalog.state import EVERY_COLLECTION
from postil.search.embedders import Vectors
from postil.search.hits import Scope
from postil.search.lance import FTS, Bitmap, BTree, FullTextOperator, IvfSq, LabelList, MatchQuery, lancedb
from postil.search.location import KEEP_VERSIONS_SECONDS, IndexLocation
from postil.search.passages import Passage

# The vector index, even with one partition, spares each search the reading of every vector.
_INDEXED_FROM: Final = 256
_PARTITION_ROWS = 1024
# Small enough that compaction never rewrites much.
_COMPACTION = {"target_rows_per_fragment": 16_000}
# With the ICU tokenizer, Lance's own list is every language's at once. It drops "mining", "care", "tons" and "Dallas".
_STOP_WORDS = """a about all also am an and are as at be been between both but by can did do each for from had has have
    he her here him his how i if in into is it me my of on or other our she should so some such than that the their
    them then there these they this those through to too was we were what when where which while who whom with you your
    """.split()  # noqa: SIM905
_FULL_TEXT = FTS(
    base_tokenizer="icu", stem=True, remove_stop_words=True, custom_stop_words=_STOP_WORDS, max_token_length=80
)
_SCALAR_INDEXES = {"document_id": BTree(), "collection": Bitmap(), "facets": LabelList()}
_FIELDS = [
    pa.field("id", pa.string(), nullable=False),
    pa.field("document_id", pa.string()),
    pa.field("collection", pa.string()),
    pa.field("epoch", pa.int64()),
    pa.field("position", pa.int32()),
    pa.field("start", pa.int64()),
    pa.field("stop", pa.int64()),
    pa.field("words", pa.string()),
    pa.field("facets", pa.list_(pa.string())),
    pa.field("passage", pa.binary()),
]
# Below this many documents, a search compares their vectors one by one.
_FEW_DOCUMENTS = 8


@cache
def _session() -> Any:
    """Shared by every handle, so that opening a newer version keeps what was read before. The default is 7 GB."""
    return lancedb.Session(index_cache_size_bytes=512 * 2**20, metadata_cache_size_bytes=128 * 2**20)


def _connect(location: IndexLocation) -> Any:
    return lancedb.connect(location.uri, storage_options=dict(location.options) or None, session=_session())


@dataclass(frozen=True)
class Filter:
    sql: str | None = None
    is_narrow: bool = False

    @classmethod
    def of(cls, scope: Scope, cleared: Mapping[str, int], without_documents: Collection[str]) -> "Filter":
        parts = [f"array_has(facets, {_quoted(facet)})" for facet in scope.facets]
        if scope.collection:
            parts.append(f"collection = {_quoted(scope.collection)}")
        if scope.document_ids is not None:
            parts.append(_among("document_id", scope.document_ids))
        if scope.overlapping:
            ranges = (f"(stop > {start:d} AND start < {end:d})" for start, end in scope.overlapping)
            parts.append(f"({' OR '.join(ranges)})")
        if cleared:
            parts.append(f"NOT ({_void(cleared)})")
        if without_documents:
            parts.append(f"NOT ({_among('document_id', without_documents)})")
        return cls(" AND ".join(parts) or None, 0 < len(scope.document_ids or []) < _FEW_DOCUMENTS)


class TableReader:
    """One version of the table. Row ids hold only within it."""

    def __init__(self, location: IndexLocation, name: str) -> None:
        self._table = _connect(location).open_table(name)
        self._probes = max(16, self._table.count_rows() // _PARTITION_ROWS // 6)

    def nearest(self, vector: Vectors, where: Filter, limit: int) -> dict[int, float]:
        """Cosines by row id, the best first."""
        query = self._table.search(vector, vector_column_name="vector")
        # With no maximum, it goes on to further partitions until a filter has let enough rows through.
        query = (
            query.bypass_vector_index() if where.is_narrow else query.maximum_nprobes(0).minimum_nprobes(self._probes)
        )
        return {row: 1 - distance / 2 for row, distance in _scores(query, "_distance", where, limit).items()}

    def matching(self, text: str, where: Filter, limit: int, every_term: bool = False) -> dict[int, float]:
        """BM25 scores by row id, the best first."""
        # A MatchQuery is plain words: quotes and operators in it mean nothing.
        match = MatchQuery(text, "words", operator=FullTextOperator.AND if every_term else FullTextOperator.OR)
        return _scores(self._table.search(match), "_score", where, limit)

    def is_indexed(self, word: str) -> bool:
        """False for a stop word."""
        return any(True for _ in self._table.tokenize(word, column="words"))

    def passages(self, rows: list[int]) -> dict[int, Passage]:
        if not rows:
            return {}
        found = self._table.take_row_ids(sorted(rows)).select(["passage"]).with_row_id().to_arrow().to_pydict()
        return dict(zip(found["_rowid"], map(Passage.unpack, found["passage"]), strict=True))


def _scores(query: Any, column: str, where: Filter, limit: int) -> dict[int, float]:
    query = query.where(where.sql, prefilter=True) if where.sql else query
    found = query.select([column]).with_row_id(True).limit(limit).to_arrow().to_pydict()
    return dict(zip(found["_rowid"], found[column], strict=True))


class TableWriter:
    """For the holder of the writer's lease. The table is made with its first rows."""

    def __init__(self, location: IndexLocation, name: str) -> None:
        self._database, self._name = _connect(location), name
        self._table: Any = None
        try:
            self._table = self._database.open_table(name)
        except ValueError as error:
            if "not found" not in str(error).lower():
                raise

    @property
    def version(self) -> int:
        return 0 if self._table is None else int(self._table.version)

    @property
    def size_bytes(self) -> int:
        return 0 if self._table is None else int(self._table.stats()["total_bytes"])

    def row_ids(self, document_ids: Collection[str]) -> dict[str, set[str]]:
        ids: dict[str, set[str]] = {document_id: set() for document_id in document_ids}
        if self._table is not None and document_ids:
            query = self._table.search().where(_among("document_id", document_ids)).select(["document_id", "id"])
            for row in query.limit(None).to_list():
                ids[row["document_id"]].add(row["id"])
        return ids

    def add(self, rows: Sequence[Mapping[str, Any]]) -> None:
        if not rows:
            return
        vectors = np.stack([row["vector"] for row in rows])
        data = pa.Table.from_pylist(rows, pa.schema(_FIELDS)).append_column(
            "vector", pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel()), vectors.shape[1])
        )
        if self._table is None:
            self._table = self._database.create_table(self._name, data)
        else:
            self._table.add(data)

    def delete(self, row_ids: Sequence[str]) -> None:
        for start in range(0, len(row_ids), 5000):
            self._table.delete(_among("id", row_ids[start : start + 5000]))

    def delete_cleared(self, cleared: Mapping[str, int]) -> None:
        if self._table is not None and cleared:
            self._table.delete(_void(cleared))

    def make_searchable(self) -> None:
        """A table has no full-text index at first, and loses it with its last row."""
        if self._table is not None and not any(index.name == "words_idx" for index in self._table.list_indices()):
            self._table.create_index("words", config=_FULL_TEXT)

    def tidy(self, commits: int, is_quiet: bool = False) -> bool:
        """Compacts and indexes, if searches would notice the `commits` since it last did. Tells whether it did."""
        if self._table is None or (words := self._table.index_stats("words_idx")) is None:
            return False
        # What the indexes do not cover costs every search: 1 ms for 20 rows, and in a bucket four requests a commit.
        # While more changes wait, compacting would only be done again.
        tolerated = max(24, words.num_indexed_rows // 2000) if is_quiet else 1000
        rows, vectors = self._table.count_rows(), self._table.index_stats("vector_idx")
        if commits < 4 and words.num_unindexed_rows < tolerated and (vectors or rows < _INDEXED_FROM):
            return False
        # Each compaction adds a segment to the vector index, and fragments of different segments are never merged.
        is_worn = (
            vectors is None or vectors.num_indices > min(2 + rows // 10_000, 12) or 2 * vectors.num_indexed_rows < rows
        )
        if is_worn:
            self.build_indexes()
        self.drop_old_versions()
        return True

    def build_indexes(self) -> None:
        if self._table is None or (rows := self._table.count_rows()) < _INDEXED_FROM:
            return
        partitions = max(1, rows // _PARTITION_ROWS)
        config = IvfSq(distance_type="l2", num_partitions=partitions, sample_rate=128, max_iterations=20)
        self._table.create_index("vector", config=config, replace=True)
        present = {index.name for index in self._table.list_indices()}
        for column, scalar in _SCALAR_INDEXES.items():
            if f"{column}_idx" not in present:
                self._table.create_index(column, config=scalar)

    def drop_old_versions(self, keep_seconds: float = KEEP_VERSIONS_SECONDS) -> None:
        if self._table is not None:
            kept = timedelta(seconds=keep_seconds, milliseconds=1)
            self._table.optimize(cleanup_older_than=kept, compaction_options=_COMPACTION)

    def rewrite(self) -> None:
        """Leaves no trace of deleted rows in the current version's files, those of the indexes included."""
        if self._table is None:
            return
        self._table.optimize(
            cleanup_older_than=timedelta(seconds=KEEP_VERSIONS_SECONDS),
            compaction_options=_COMPACTION | {"materialize_deletions": True, "materialize_deletions_threshold": 0.0},
        )
        self._table.create_index("words", config=_FULL_TEXT, replace=True)
        if self._table.count_rows() < _INDEXED_FROM and self._table.index_stats("vector_idx"):
            self._table.drop_index("vector_idx")
        self.build_indexes()


def _void(cleared: Mapping[str, int]) -> str:
    return " OR ".join(
        f"epoch < {epoch:d}" if name == EVERY_COLLECTION else f"(epoch < {epoch:d} AND collection = {_quoted(name)})"
        for name, epoch in cleared.items()
    )


def _among(column: str, values: Iterable[str]) -> str:
    return f"{column} IN ({', '.join(map(_quoted, values))})"


def _quoted(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
