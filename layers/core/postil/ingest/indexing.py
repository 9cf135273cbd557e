"""Brings a table's rows in line with what the catalog holds."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from postil.catalog.model import DocumentRecord
from postil.errors import PostilError, classify
from postil.search.embedders import Embedder
from postil.search.rows import RowMaker
from postil.search.table import TableWriter

_ROWS_PER_COMMIT = 10_000


@dataclass
class Synced:
    deleted_rows: bool = False
    failures: dict[str, PostilError] = field(default_factory=dict)


def belongs_in_index(document: DocumentRecord) -> bool:
    return document.status == "ready" or (document.is_pending and document.work.step == "index")


def sync_rows(
    table: TableWriter,
    maker: RowMaker,
    embedder: Embedder,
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
        document = documents.get(document_id)
        if document and document.is_pending and not belongs_in_index(document):
            # It is being read again. Should that fail, its old rows serve on.
            continue
        try:
            wanted = maker.wanted(document) if document and belongs_in_index(document) else []
            missing = [row for row in wanted if row.id not in present]
            fresh += [*maker.fill(document, missing, embedder)] if document else []
        except Exception as cause:
            synced.failures[document_id] = classify(cause)
            continue
        surplus += present - {row.id for row in wanted}
        if len(fresh) >= _ROWS_PER_COMMIT:
            before_writing()
            table.add(fresh)
            fresh = []
    before_writing()
    table.add(fresh)
    table.delete(surplus)
    table.make_searchable()
    synced.deleted_rows = bool(surplus)
    return synced
