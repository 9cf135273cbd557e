"""knowledge-show, knowledge-status, knowledge-remove and knowledge-clear."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from pydantic import BaseModel, Field, StrictBool

from postil.application.call import Call
from postil.application.operations.operation import (
    Arguments,
    CollectionName,
    CollectionScope,
    Cursor,
    DocumentId,
    operation,
)
from postil.application.operations.paging import cursor_at, fitting, place_of
from postil.application.scope import PathMatcher, PathPattern, folded_name
from postil.application.storage_size import storage_bytes
from postil.catalog.directory import Entry
from postil.catalog.documents import listing_place
from postil.catalog.model import DocumentRecord, Status
from postil.catalog.state import EVERY_COLLECTION
from postil.catalog.summaries import Tally
from postil.catalog.views import Document, view
from postil.errors import ConfirmationRequired, NotFound


class ShowArguments(Arguments):
    document_id: str | None = Field(None, description="Only this document")
    collection: CollectionScope = None
    path: PathPattern = None
    name: str | None = Field(None, description="Any part of the filename, in any case")
    status: Status | None = Field(None, description="Only documents in this state")
    source: str | None = Field(None, description="Only documents from this path, URL or S3 key")
    limit: int = Field(50, ge=1, description="At most this many in one result")
    cursor: Cursor = None


class Documents(BaseModel):
    documents: list[Document]
    total: int = Field(description="How many match, over all pages")
    next_cursor: str | None


@operation("knowledge-show", "List documents", "read")
def show(call: Call, arguments: ShowArguments) -> Documents:
    """List the library's documents, newest first, or show one by `document_id`. Each has its status, the progress of
    its ingestion, its warnings, and the cause if it failed.
    """
    matches, total = _matching(call, arguments, place_of(arguments.cursor, ""))
    places = {}

    def views() -> Iterator[Document]:
        for place, record in matches:
            places[record.id] = place
            yield view(record)

    documents, has_more = fitting(views(), arguments.limit)
    next_cursor = cursor_at(places[documents[-1].document_id]) if has_more else None
    return Documents(documents=documents, total=total, next_cursor=next_cursor)


def _matching(call: Call, arguments: ShowArguments, after: str) -> tuple[Iterable[tuple[str, DocumentRecord]], int]:
    """The documents after that place, each with its own; and how many match in all."""
    catalog, status, source = call.workspace.catalog, arguments.status, arguments.source
    if arguments.document_id is not None:
        found = [catalog.require(arguments.document_id)]
        # A document that is named is meant, wherever it lies.
        collection = call.collection_to_read(arguments.collection or EVERY_COLLECTION)
    else:
        collection = call.collection_to_read(arguments.collection)
        if source is None and (arguments.path or arguments.name):
            return _by_name(call, arguments, collection, after)
        if source is None:
            tallies = catalog.tallies(collection)
            if status:
                by_id = ((record.id, record) for record in catalog.with_status(status, collection, after or None))
                return by_id, _count(tallies, status)
            # A duplicate is only a pointer, kept for whoever was told its id.
            listed = (pair for pair in catalog.newest_first(collection, after or None) if pair[1].status != "duplicate")
            return listed, _count_real(tallies)
        held = (key for record in call.workspace.lifecycle.sources.named(source) for key in record.held)
        found = sorted(catalog.get_many(held).values(), key=lambda record: record.id)
    is_named = _test_of_names(arguments)
    found = [
        record
        for record in found
        if collection in (None, record.collection)
        and status in (None, record.status)
        and source in (None, *record.sources)
        and is_named(Entry.of(record))
    ]
    return [(record.id, record) for record in found if record.id > after], len(found)


def _by_name(
    call: Call, arguments: ShowArguments, collection: str | None, after: str
) -> tuple[Iterable[tuple[str, DocumentRecord]], int]:
    catalog, is_named = call.workspace.catalog, _test_of_names(arguments)
    entries = catalog.entries(collection)
    if arguments.status:
        entries = [entry for entry in entries if entry.status == arguments.status]
    else:
        entries = [entry for entry in entries if entry.status != "duplicate"]
    places = sorted((listing_place(entry.added, entry.id), entry.id) for entry in entries if is_named(entry))

    def records() -> Iterator[tuple[str, DocumentRecord]]:
        following = (pair for pair in places if pair[0] > after)
        while batch := dict(islice(following, 64)):
            documents = catalog.get_many(batch.values())
            yield from ((place, documents[key]) for place, key in batch.items() if key in documents)

    return records(), len(places)


def _test_of_names(arguments: ShowArguments) -> Callable[[Entry], bool]:
    part = folded_name(arguments.name or "")
    matcher = PathMatcher(arguments.path) if arguments.path else None
    return lambda entry: part in folded_name(entry.filename) and (matcher is None or matcher.takes(entry))


def _count(tallies: Iterable[Tally], *statuses: str) -> int:
    return sum(tally.documents for tally in tallies if tally.status in statuses)


def _count_real(tallies: Iterable[Tally]) -> int:
    return sum(tally.documents for tally in tallies if tally.status != "duplicate")


class StatusArguments(Arguments):
    cursor: Cursor = None


class Collection(BaseModel):
    name: str
    document_count: int = Field(description="Those that are ready")


class LibraryStatus(BaseModel):
    document_count: int = Field(description="Documents that are ready to be searched")
    pending_count: int
    failed_count: int
    chunk_count: int
    total_size_bytes: int = Field(description="Of the ready documents' original files")
    storage_bytes: int = Field(description="Originals, text, vectors, the search index and a folder's records")
    collections: list[Collection]
    model: str = Field(description="The embedding model")
    message: str | None = None
    next_cursor: str | None = Field(description="For more `collections`")


@operation("knowledge-status", "Count what the library holds", "read")
def status(call: Call, arguments: StatusArguments) -> LibraryStatus:
    """Count the library's ready, pending and failed documents, and list its collections."""
    catalog = call.workspace.catalog
    generation = catalog.state.get().generation
    kept = catalog.kept_tallies()
    tallies = [tally for tally in kept if tally.status != "absent"]
    ready = [tally for tally in tallies if tally.status == "ready"]
    by_collection: Counter[str] = Counter()
    for tally in tallies:
        by_collection[tally.collection] += _count([tally], "ready")
    after = place_of(arguments.cursor, "")
    collections, has_more = fitting(
        Collection(name=name, document_count=count) for name, count in sorted(by_collection.items()) if name > after
    )
    return LibraryStatus(
        document_count=_count(tallies, "ready"),
        pending_count=_count(tallies, "queued", "processing"),
        failed_count=_count(tallies, "failed"),
        chunk_count=sum(tally.chunks for tally in ready),
        total_size_bytes=sum(tally.size_bytes for tally in ready),
        storage_bytes=storage_bytes(call.workspace, kept),
        collections=collections,
        model=generation.model,
        message=None if tallies else "The library is empty. Add documents with knowledge-add.",
        next_cursor=cursor_at(collections[-1].name) if has_more else None,
    )


class RemoveArguments(Arguments):
    document_id: DocumentId
    confirm: StrictBool = Field(False, description="Must be true. Without it, the error says what would go")


class Removed(BaseModel):
    removed: int = Field(description="How many documents")


@operation("knowledge-remove", "Remove a document", "write", destructive=True)
def remove(call: Call, arguments: RemoveArguments) -> Removed:
    """Remove one document for good, with its annotations and its index. Needs `confirm: true`."""
    document = call.workspace.catalog.require(arguments.document_id)
    if not arguments.confirm:
        raise ConfirmationRequired(
            f"This would remove {document.filename!r} from collection {document.collection!r} for good, with its "
            "annotations and index. Call again with `confirm: true`."
        )
    return Removed(removed=call.workspace.lifecycle.remove(document.id))


class ClearArguments(Arguments):
    confirm: StrictBool = Field(False, description="Must be true. Without it, the error says what would go")
    collection: CollectionName | None = Field(None, description="Only this collection")


@operation("knowledge-clear", "Remove all documents", "admin", destructive=True)
def clear(call: Call, arguments: ClearArguments) -> Removed:
    """Remove every document of one `collection`, or of the whole library, for good, with annotations and indexes.
    Needs `confirm: true`.
    """
    catalog, collection = call.workspace.catalog, arguments.collection or call.settings.collection
    # Documents whose files have vanished are cleared too, though they are not counted.
    if arguments.collection and not catalog.kept_tallies(collection):
        names = sorted({tally.collection for tally in catalog.tallies()})
        raise NotFound(
            f"There is no collection {collection!r}, so nothing was removed. Check its name.", fitting(names)[0]
        )
    count = _count_real(catalog.tallies(collection))
    if not arguments.confirm:
        where = f"collection {collection!r}" if collection else "every collection"
        raise ConfirmationRequired(
            f"This would remove all {count} documents of {where} for good, with their annotations and indexes. "
            "Call again with `confirm: true`."
        )
    call.workspace.lifecycle.clear(collection)
    return Removed(removed=count)
