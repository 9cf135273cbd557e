"""One generation's LanceDB table. Importing this module takes over a second, so import it late."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from functools import cache
from typing import Any, Final

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import FTS
from lancedb.query import FullTextOperator, MatchQuery

from postil.catalog.state import EVERY_COLLECTION
from postil.search.embedders import Vectors
from postil.search.hits import Scope
from postil.search.location import KEEP_VERSIONS_SECONDS, IndexLocation

# Each fragment costs a search on S3 about two requests.
_MAX_FRAGMENTS: Final = 10
_FULL_TEXT = FTS(base_tokenizer="icu", stem=True, remove_stop_words=True, max_token_length=80)
_FIELDS = [
    pa.field("id", pa.string(), nullable=False),
    pa.field("document_id", pa.string()),
    pa.field("reading", pa.int32()),
    pa.field("collection", pa.string()),
    pa.field("epoch", pa.int64()),
    pa.field("position", pa.int32()),
    pa.field("page", pa.int32()),
    pa.field("start", pa.int64()),
    pa.field("stop", pa.int64()),
    pa.field("section", pa.list_(pa.string())),
    pa.field("text", pa.string()),
    pa.field("words", pa.string()),
    pa.field("facets", pa.list_(pa.string())),
]
_FOUND = ["id", "document_id", "reading", "position", "page", "start", "stop", "section", "text", "vector"]


@cache
def _session() -> Any:
    """Shared by every handle, so that opening a newer version keeps what was read before. The default is 7 GB."""
    return lancedb.Session(index_cache_size_bytes=512 * 2**20, metadata_cache_size_bytes=128 * 2**20)


def _connect(location: IndexLocation) -> Any:
    return lancedb.connect(location.uri, storage_options=dict(location.options) or None, session=_session())


class TableReader:
    def __init__(self, location: IndexLocation, name: str) -> None:
        self._table = _connect(location).open_table(name)

    def nearest(self, vector: Vectors, where: str | None, limit: int) -> pa.Table:
        query = self._table.search(vector, vector_column_name="vector").distance_type("dot")
        return _run(query.select([*_FOUND, "_distance"]), where, limit)

    def matching(self, text: str, where: str | None, limit: int, every_term: bool = False) -> pa.Table:
        # A MatchQuery is plain words: quotes and operators in it mean nothing.
        match = MatchQuery(text, "words", operator=FullTextOperator.AND if every_term else FullTextOperator.OR)
        return _run(self._table.search(match).select([*_FOUND, "_score"]), where, limit)


def _run(query: Any, where: str | None, limit: int) -> pa.Table:
    return (query.where(where, prefilter=True) if where else query).limit(limit).to_arrow()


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

    def tidy(self) -> None:
        """Compacts, and indexes new rows, once searches would notice that it was not done."""
        if self._table is None:
            return
        fragments = self._table.stats()["fragment_stats"]["num_small_fragments"]
        words = self._table.index_stats("words_idx")
        if fragments >= _MAX_FRAGMENTS or words.num_unindexed_rows >= min(1000, max(50, words.num_indexed_rows // 4)):
            self.drop_old_versions()

    def drop_old_versions(self, keep_seconds: float = KEEP_VERSIONS_SECONDS) -> None:
        if self._table is not None:
            self._table.optimize(cleanup_older_than=timedelta(seconds=keep_seconds, milliseconds=1))

    def rewrite(self) -> None:
        """Leaves no trace of deleted rows in the current version's files, the full-text index's included."""
        if self._table is not None:
            self._table.optimize(
                cleanup_older_than=timedelta(seconds=KEEP_VERSIONS_SECONDS),
                compaction_options={"materialize_deletions": True, "materialize_deletions_threshold": 0.0},
            )
            self._table.create_index("words", config=_FULL_TEXT, replace=True)


def condition(scope: Scope, cleared: Mapping[str, int], without_documents: Collection[str]) -> str | None:
    parts = [f"array_has(facets, {_quoted(facet)})" for facet in scope.facets]
    if scope.collection:
        parts.append(f"collection = {_quoted(scope.collection)}")
    if scope.document_ids is not None:
        parts.append(_among("document_id", scope.document_ids))
    if scope.overlapping:
        parts.append(f"({' OR '.join(f'(stop > {start:d} AND start < {end:d})' for start, end in scope.overlapping)})")
    if cleared:
        parts.append(f"NOT ({_void(cleared)})")
    if without_documents:
        parts.append(f"NOT ({_among('document_id', without_documents)})")
    return " AND ".join(parts) or None


def _void(cleared: Mapping[str, int]) -> str:
    return " OR ".join(
        f"epoch < {epoch:d}" if name == EVERY_COLLECTION else f"(epoch < {epoch:d} AND collection = {_quoted(name)})"
        for name, epoch in cleared.items()
    )


def _among(column: str, values: Iterable[str]) -> str:
    return f"{column} IN ({', '.join(map(_quoted, values))})"


def _quoted(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
