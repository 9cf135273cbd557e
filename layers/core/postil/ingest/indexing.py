"""Brings a table's rows in line with what the catalog holds."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, Edition
from postil.catalog.summaries import shard_of
from postil.errors import PostilError, classify

if TYPE_CHECKING:
    from postil.search.index.rows import RowMaker
    from postil.search.index.table import TableWriter

_ROWS_PER_COMMIT = 10_000


@dataclass
class Synced:
    deleted_rows: bool = False
    failures: dict[str, PostilError] = field(default_factory=dict)


def kept_documents(catalog: Catalog, after: str = "") -> Iterator[DocumentRecord]:
    """Every document that is not gone, in id order. This reads the whole catalog, so no request may use it."""
    state = catalog.state.get()
    for number in range(int(shard_of(after) or "0", 16), 256):
        for document in catalog.in_shard(f"{number:02x}", after or None):
            if document.standing != "removed" and not state.is_void(document.collection, document.epoch):
                yield document


def indexed_editions(document: DocumentRecord | None) -> list[Edition]:
    """The readings that belong in the index. A new one joins the published one there before it takes its place."""
    editions = []
    if document and document.edition and document.is_searched:
        editions.append(document.edition)
    if document and (document.awaits_index or document.shows_words_first):
        editions.append(document.draft)
    return editions


def sync_rows(
    table: "TableWriter",
    maker: "RowMaker",
    document_ids: Collection[str],
    documents: Mapping[str, DocumentRecord],
    before_writing: Callable[[], None] = lambda: None,
) -> Synced:
    """Adds the rows that are missing, then deletes those left over, so a search meanwhile misses nothing.

    An id that is not in `documents` loses its rows. One bad document does not hold up the rest.
    """
    synced = Synced()
    fresh: list[dict[str, Any]] = []
    surplus: list[str] = []
    for document_id, present in table.row_ids(document_ids).items():
        wanted: set[str] = set()
        missing: list[dict[str, Any]] = []
        try:
            for edition in indexed_editions(documents.get(document_id)):
                rows = maker.wanted(edition)
                wanted.update(row.id for row in rows)
                missing += maker.fill(edition, [row for row in rows if row.id not in present])
        except Exception as cause:
            synced.failures[document_id] = classify(cause)
            continue
        fresh += missing
        left_over = present - wanted
        surplus += left_over
        # Rows that give way to the same ones with vectors hold no text that has to be scrubbed from the files.
        if any(not (wanted and maker.is_words_only(row_id)) for row_id in left_over):
            synced.deleted_rows = True
        if len(fresh) >= _ROWS_PER_COMMIT:
            before_writing()
            table.add(fresh, maker.embedder.dimensions)
            fresh = []
    before_writing()
    table.add(fresh, maker.embedder.dimensions)
    table.delete(surplus)
    table.make_searchable()
    return synced
