"""Fills the generation that took the place of a lost one, a bounded batch at a time."""

from collections.abc import Callable

from postil.catalog import transitions
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord
from postil.catalog.state import Generation
from postil.catalog.tasks import Tasks
from postil.errors import Damaged, StorageFull, Unavailable
from postil.ingest.indexing import kept_documents, sync_rows
from postil.search.index.rows import RowMaker
from postil.search.index.table import TableWriter
from postil.storage.blobs import MissingBlob

_BATCH_DOCUMENTS = 200
_BATCH_CHUNKS = 10_000


def refill_batch(
    catalog: Catalog,
    tasks: Tasks,
    generation: Generation,
    table: TableWriter,
    maker: RowMaker,
    before_writing: Callable[[], None],
) -> Generation:
    """Returns the generation with its cursor moved on. A batch that a crash repeats adds no row twice."""
    documents, cursor = _next_batch(catalog, generation.refilled_to or "")
    synced = sync_rows(table, maker, documents.keys(), documents, before_writing)
    for document_id, error in synced.failures.items():
        if isinstance(error, Damaged | MissingBlob):
            catalog.commit(document_id, transitions.warn, [f"Searches do not find this document. {error.message}"])
        elif isinstance(error, Unavailable | StorageFull):
            # The document is not at fault, and the index must not pass for whole without it.
            raise error
        else:
            tasks.mark_changed([document_id], bulk=True)
    return generation.but(refilled_to=cursor)


def _next_batch(catalog: Catalog, after: str) -> tuple[dict[str, DocumentRecord], str | None]:
    """The documents, and the id after which to go on; or None if they are the last."""
    documents = {}
    chunks = 0
    for document in kept_documents(catalog, after):
        # One that waits for its first rows is on the writer's list already.
        if (edition := document.searched) is None:
            continue
        documents[document.id] = document
        chunks += edition.reading.chunk_count
        if len(documents) >= _BATCH_DOCUMENTS or chunks >= _BATCH_CHUNKS:
            return documents, document.id
    return documents, None
