"""Compares a workspace's catalog with its stored files and its search index. Importing this loads LanceDB."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from postil.catalog.model import DocumentRecord, Edition
from postil.embedding.loading import embedder_of
from postil.ingest.indexing import kept_documents
from postil.ingest.mending import damage_in
from postil.search.index.table import TableWriter
from postil.search.index.vectors import VectorStore
from postil.wiring import Workspace

_DOCUMENTS_PER_QUERY = 500


@dataclass(frozen=True)
class Fault:
    document: DocumentRecord
    message: str


def damaged_files(workspace: Workspace) -> Iterator[Fault]:
    for document in kept_documents(workspace.catalog):
        if document.edition is None:
            continue
        messages = list(_faults_of(workspace, document.edition))
        if messages and _is_unchanged(workspace, document):
            yield from (Fault(document, message) for message in messages)


def unlisted_folders(workspace: Workspace) -> list[str]:
    """The documents' folders of which the catalog knows nothing, as when it is older than the files."""
    catalog = workspace.catalog
    blobs = workspace.backends.blobs.list(f"{workspace.name}/documents")
    ids = {blob.key.split("/")[2] for blob in blobs if blob.key.endswith("/original")}
    ids -= {document.id for document in kept_documents(catalog)}
    # A document that is just being added has its mark before its original, and its record after it.
    ids -= catalog.marks.of(ids).keys()
    return [workspace.contents.folder(each) for each in sorted(ids) if catalog.get_even_gone(each) is None]


def unindexed_documents(workspace: Workspace) -> Iterator[DocumentRecord]:
    """The ready documents that have fewer rows in the search index than they have passages."""
    ready = (document for document in kept_documents(workspace.catalog) if document.status == "ready")
    while batch := list(islice(ready, _DOCUMENTS_PER_QUERY)):
        # The table is opened after the records were read, so it has the rows of every document that was ready then.
        table = TableWriter(workspace.writer.location, workspace.catalog.state.get().generation.id)
        rows = table.row_ids([document.id for document in batch])
        for document in batch:
            assert document.published is not None
            if len(rows[document.id]) < document.published.chunk_count and _is_unchanged(workspace, document):
                yield document


def _faults_of(workspace: Workspace, edition: Edition) -> Iterator[str]:
    contents = workspace.contents
    key = contents.original_key(edition.id)
    original = contents.blobs.head(key)
    if original is None or original.size != edition.size_bytes:
        yield f"{key} is missing or has the wrong size. Copy the file that was added, or its backup, to that place."
    if damage := damage_in(contents, edition):
        if edition.standing == "live":
            yield damage.message
        else:
            yield f"{contents.reading_key(edition, '')} is damaged. Restore it from a backup, or remove the document."
    elif edition.is_searched:
        embedder = embedder_of(workspace.catalog.state.get().generation)
        for key in VectorStore(contents).damaged_keys(edition, embedder):
            yield f"{key} is missing or damaged. `postil reindex` embeds it again."


def _is_unchanged(workspace: Workspace, document: DocumentRecord) -> bool:
    """A running server may remove or replace a document while it is being looked at."""
    return workspace.catalog.get_kept(document.id) == document
