"""One generation's LanceDB table, and its upkeep. Importing this loads LanceDB, which takes over a second."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from functools import cache
from typing import Any, Final

import lancedb
import pyarrow as pa
from lancedb.index import FTS, Bitmap, BTree, IvfSq, LabelList

from postil.catalog.state import Generation
from postil.search.index.filters import among, void
from postil.search.index.location import KEEP_VERSIONS_SECONDS, IndexLocation
from postil.search.index.terms import STOP_WORDS

# The vector index, even with one partition, spares each search the reading of every vector.
_INDEXED_FROM: Final = 256
PARTITION_ROWS: Final = 1024
# Small enough that compaction never rewrites much.
_FRAGMENT_ROWS = 16_000
# Searchers hold a table of up to one such fragment in memory, if it is on a disk. Smaller ones then cost them nothing.
_SMALL_FRAGMENT_ROWS = 2000
_NO_COMPACTION = {"target_rows_per_fragment": 1, "materialize_deletions": False}
_TOKENIZER: dict[str, Any] = {
    "base_tokenizer": "icu",
    "stem": True,
    "remove_stop_words": True,
    "custom_stop_words": sorted(STOP_WORDS),
    "max_token_length": 80,
}
_FULL_TEXT = FTS(**_TOKENIZER)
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
    # Only a document's first row has one.
    pa.field("card", pa.binary()),
    pa.field("lacks_vector", pa.bool_()),
]


def stems(text: str) -> set[str]:
    """The words of a text as the full-text index has them."""
    return {token.text for token in lancedb.tokenize(text, **_TOKENIZER)}


@cache
def _session() -> Any:
    """Shared by every handle, so that opening a newer version keeps what was read before. The default is 7 GB."""
    return lancedb.Session(index_cache_size_bytes=512 * 2**20, metadata_cache_size_bytes=128 * 2**20)


def connect(location: IndexLocation) -> Any:
    return lancedb.connect(location.uri, storage_options=dict(location.options) or None, session=_session())


class TableWriter:
    """For the holder of the writer's lease. The table is made with its first rows."""

    def __init__(self, location: IndexLocation, name: str) -> None:
        self._database, self._name = connect(location), name
        self._is_remote = location.is_remote
        self._table: Any = None
        try:
            self._table = self._database.open_table(name)
        except ValueError as error:
            if "not found" not in str(error).lower():
                raise

    @property
    def version(self) -> int:
        return 0 if self._table is None else int(self._table.version)

    def described_in(self, generation: Generation) -> Generation:
        """With what searchers need to know of the table as it is now."""
        indexed_below = self._indexed_below() or generation.indexed_below
        return generation.but(version=self.version, indexed_below=indexed_below)

    def _indexed_below(self) -> int:
        """A row id that parts the rows of today from all later ones, if every index covers them all; or else 0."""
        indexes = [] if self._table is None else self._table.list_indices()
        if not any(each.name == "vector_idx" for each in indexes) or any(each.num_unindexed_rows for each in indexes):
            return 0
        if not (rows := self._table.count_rows()):
            return 0
        # An id's upper half is its fragment's number, and those only rise.
        last = self._table.take_offsets([rows - 1]).select(["_rowid"]).with_row_id().to_arrow()["_rowid"][0].as_py()
        return int(((last >> 32) + 1) << 32)

    def row_ids(self, document_ids: Collection[str]) -> dict[str, set[str]]:
        ids: dict[str, set[str]] = {document_id: set() for document_id in document_ids}
        if self._table is not None and document_ids:
            query = self._table.search().where(among("document_id", document_ids)).select(["document_id", "id"])
            for row in query.limit(None).to_list():
                ids[row["document_id"]].add(row["id"])
        return ids

    def add(self, rows: Sequence[Mapping[str, Any]], dimensions: int | None = None) -> None:
        """A row's vector may be None. A table cannot be made from such rows alone without its model's `dimensions`."""
        if not rows:
            return
        if self._table is None:
            size = dimensions or next(len(row["vector"]) for row in rows if row["vector"] is not None)
            schema = pa.schema([*_FIELDS, pa.field("vector", pa.list_(pa.float32(), size))])
        else:
            schema = self._table.schema
        data = pa.Table.from_pylist([{**row, "lacks_vector": row["vector"] is None} for row in rows], schema)
        # LanceDB takes a missing vector for a bad one.
        if self._table is None:
            self._table = self._database.create_table(self._name, data, on_bad_vectors="null")
        else:
            self._table.add(data, on_bad_vectors="null")

    def delete(self, row_ids: Sequence[str]) -> None:
        for start in range(0, len(row_ids), 5000):
            self._table.delete(among("id", row_ids[start : start + 5000]))

    def delete_cleared(self, cleared: Mapping[str, int]) -> None:
        if self._table is not None and cleared:
            self._table.delete(void(cleared))

    def make_searchable(self) -> None:
        """A table has no full-text index at first, and loses it with its last row."""
        if self._table is not None and not any(index.name == "words_idx" for index in self._table.list_indices()):
            self._table.create_index("words", config=_FULL_TEXT)

    def is_untidy(self, commits: int, is_quiet: bool) -> bool:
        """Whether searches would notice the `commits` since it was last compacted."""
        if self._table is None or (words := self._table.index_stats("words_idx")) is None:
            return False
        # What the indexes do not cover costs every search: 1 ms for 20 rows, and in a bucket a request a commit.
        # While more changes wait, compacting would only be done again.
        tolerated = max(24, words.num_indexed_rows // 2000) if is_quiet else 1000
        if commits >= 8 or words.num_unindexed_rows >= tolerated:
            return True
        return self._table.index_stats("vector_idx") is None and self._rows_with_vectors() >= _INDEXED_FROM

    def tidy(self, commits: int, is_quiet: bool = False) -> bool:
        """Compacts and indexes, if it is untidy. Tells whether it did."""
        if not self.is_untidy(commits, is_quiet):
            return False
        words, vectors = self._table.index_stats("words_idx"), self._table.index_stats("vector_idx")
        rows = self._rows_with_vectors()
        # Each compaction adds a segment to the vector index, and fragments of different segments are never merged.
        is_worn = (
            vectors is None or vectors.num_indices > min(2 + rows // 10_000, 12) or 2 * vectors.num_indexed_rows < rows
        )
        # Each segment also slows every search. On a disk, indexing 100 rows anew costs far less than embedding one.
        has_grown = not self._is_remote and 100 * words.num_unindexed_rows >= rows
        if is_worn or has_grown:
            self.build_indexes()
        self.compact()
        return True

    def build_indexes(self) -> None:
        if self._table is None or (rows := self._rows_with_vectors()) < _INDEXED_FROM:
            return
        partitions = max(1, rows // PARTITION_ROWS)
        config = IvfSq(distance_type="l2", num_partitions=partitions, sample_rate=128, max_iterations=20)
        self._table.create_index("vector", config=config, replace=True)
        present = {index.name for index in self._table.list_indices()}
        for column, scalar in _SCALAR_INDEXES.items():
            if f"{column}_idx" not in present:
                self._table.create_index(column, config=scalar)

    def _rows_with_vectors(self) -> int:
        return int(self._table.count_rows("NOT lacks_vector"))

    def compact(self, **options: object) -> None:
        """Merges small fragments, and has the indexes take in the new rows. The files that this replaces stay."""
        if self._table is None:
            return
        is_held = not self._is_remote and self._table.count_rows() <= _FRAGMENT_ROWS
        options["target_rows_per_fragment"] = _SMALL_FRAGMENT_ROWS if is_held else _FRAGMENT_ROWS
        self._table.optimize(cleanup_older_than=timedelta(seconds=KEEP_VERSIONS_SECONDS), compaction_options=options)

    def drop_old_versions(self, keep_seconds: float = KEEP_VERSIONS_SECONDS) -> None:
        """Never the newest. Compacting as well, as LanceDB would, would take files from under its readers."""
        if self._table is not None:
            kept = timedelta(seconds=keep_seconds, milliseconds=1)
            self._table.optimize(cleanup_older_than=kept, compaction_options=_NO_COMPACTION)

    def rewrite(self) -> None:
        """Leaves no trace of deleted rows in the current version's files, those of the indexes included."""
        if self._table is None:
            return
        self.compact(materialize_deletions=True, materialize_deletions_threshold=0.0)
        self._table.create_index("words", config=_FULL_TEXT, replace=True)
        if self._rows_with_vectors() < _INDEXED_FROM and self._table.index_stats("vector_idx"):
            self._table.drop_index("vector_idx")
        self.build_indexes()
