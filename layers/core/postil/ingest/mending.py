"""Makes a document's lost text, block map, tables or chunks again, by reading its original once more."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from postil.catalog import transitions
from postil.catalog.contents import READING_FILES, Contents
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, Edition
from postil.catalog.tasks import Tasks
from postil.errors import Damaged
from postil.ingest.indexing import kept_documents
from postil.search.overlay import Overlay
from postil.storage.blobs import MissingBlob

_TEXT = "text.md"


def damage_in(contents: Contents, edition: Edition) -> Damaged | MissingBlob | None:
    """What is wrong with the reading's files as they are stored, whatever this process has cached."""
    try:
        contents.load_reading(edition)
        contents.load_chunks(edition)
        contents.tables(edition)
    except (Damaged, MissingBlob) as error:
        return error
    return None


def queue_damaged(catalog: Catalog, contents: Contents, tasks: Tasks) -> Iterator[DocumentRecord]:
    """Begins a new reading of each ready document whose published one is damaged."""
    for document in kept_documents(catalog):
        if document.edition is None or document.status != "ready" or not damage_in(contents, document.edition):
            continue
        if queued := catalog.commit(document.id, transitions.read_again):
            tasks.dispatch(queued)
            yield queued


def restore_published(contents: Contents, overlays: Sequence[Overlay], document: DocumentRecord) -> None:
    """Gives a damaged published reading the files of the new one, since annotations are carried over from its text."""
    old, new = document.edition, document.draft
    if old is None or document.is_returning or not damage_in(contents, old):
        return
    if any(overlay.is_written(old) for overlay in overlays) and not _read_alike(contents, old, new):
        raise Damaged(
            "The document's stored text is damaged, and its original now gives another text than its annotations were "
            f"written on. Restore {contents.reading_key(old, '')} from a backup, or remove and add the document."
        )
    for name in READING_FILES:
        contents.blobs.put(contents.reading_key(old, name), contents.blobs.get(contents.reading_key(new, name)))


def _read_alike(contents: Contents, old: Edition, new: Edition) -> bool:
    """Whether one of the old reading's files is left to show that the new one has everything in the same place."""

    def load_text(edition: Edition) -> bytes:
        return contents.blobs.get(contents.reading_key(edition, _TEXT))

    # Values are compared, because releases pack the same lists into different bytes.
    for load in (load_text, contents.load_spans, contents.load_chunks):
        with suppress(Damaged, MissingBlob):
            if load(old) == load(new):
                return True
    return False
