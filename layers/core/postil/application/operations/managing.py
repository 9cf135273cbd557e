"""knowledge-show, knowledge-status, knowledge-update, knowledge-remove and knowledge-clear."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Literal

from pydantic import BaseModel, Field, StrictBool

from postil.application import archives
from postil.application.call import Call
from postil.application.metadata_filters import MetadataFilter
from postil.application.operations.operation import (
    Arguments,
    CollectionName,
    CollectionScope,
    Cursor,
    DocumentId,
    operation,
)
from postil.application.operations.paging import Remainder, cursor_at, fitting, place_of
from postil.application.scope import DocumentIds, PathPattern, entries_in, folded_name, narrowed, resolve_scope
from postil.application.storage_size import storage_bytes
from postil.catalog.directory import Entry
from postil.catalog.documents import listing_place
from postil.catalog.history_transitions import Change
from postil.catalog.model import DocumentRecord, Status
from postil.catalog.summaries import Tally
from postil.catalog.views import Document, view
from postil.errors import ConfirmationRequired, InvalidArgument, NotFound
from postil.ingest.request import checked_filename
from postil.ingest.tracking import Tracking
from postil.plurals import counted

_RECORDS_AT_ONCE = 64


class ShowArguments(Arguments):
    document_id: str | None = Field(None, description="Only this document")
    collection: CollectionScope = None
    path: PathPattern = None
    document_ids: DocumentIds = None
    metadata: MetadataFilter = {}
    has_warnings: bool | None = None
    name: str | None = Field(None, description="Any part of the filename, in any case")
    status: Status | None = Field(None, description="Only in this state")
    source: str | None = Field(None, description="Only from this path, URL or S3 key")
    detail: Literal["full", "brief"] = Field("full", description="`brief`: only names, status and faults")
    limit: int = Field(50, ge=1, description="At most this many")
    cursor: Cursor = None


class Documents(BaseModel):
    documents: list[Document]
    total: int = Field(description="How many match, over all pages")
    next_cursor: str | None
    message: str | None = Field(None, description="Why there are none", exclude_if=lambda value: value is None)


@operation("knowledge-show", "List documents", "read")
def show(call: Call, arguments: ShowArguments) -> Documents:
    """List the library's documents, newest first, or show one by `document_id`. Each has its status and faults."""
    entries, why_empty = _matching(call, arguments)
    ids = {listing_place(entry.added, entry.id): entry.id for entry in entries}
    listed_as = {entry.id: entry.status for entry in entries}
    left = Remainder(arguments.cursor, sorted(ids))
    places = {}

    def views() -> Iterator[Document]:
        following = iter(left.places)
        while batch := list(islice(following, min(arguments.limit + 1, _RECORDS_AT_ONCE))):
            records = call.workspace.catalog.get_many(ids[place] for place in batch)
            for place in batch:
                if record := records.get(ids[place]):
                    places[record.id] = place
                    if arguments.document_id or record.status != listed_as[record.id]:
                        call.workspace.catalog.summaries.catch_up(record)
                    document = archives.view_with_members(call.workspace, record)
                    yield document.brief() if arguments.detail == "brief" else document

    documents, has_more = fitting(views(), arguments.limit)
    next_cursor = left.cursor_after(places[documents[-1].document_id]) if has_more else None
    return Documents(documents=documents, total=left.total, next_cursor=next_cursor, message=why_empty)


def _matching(call: Call, arguments: ShowArguments) -> tuple[list[Entry], str | None]:
    """The documents that match; and why there are none, if `path` or `metadata` is the cause."""
    catalog, named = call.workspace.catalog, arguments.document_ids
    if arguments.document_id is not None:
        if named and arguments.document_id not in named:
            raise InvalidArgument("Give `document_id` or `document_ids`, not both.")
        named = [arguments.document_id]
    scope = resolve_scope(call, arguments.collection, document_ids=named)
    if arguments.source is not None:
        held = Tracking(call.workspace.lifecycle).ids_from(arguments.source)
        records = catalog.get_many(named or held).values()
        scope = replace(scope, document_ids=[record.id for record in records if arguments.source in record.sources])
    entries, why_empty = narrowed(entries_in(call, scope), arguments.path, arguments.metadata)
    if arguments.status:
        entries = [entry for entry in entries if entry.status == arguments.status]
    elif scope.document_ids is None:
        # A duplicate is only a pointer, kept for whoever was told its id.
        entries = [entry for entry in entries if entry.status != "duplicate"]
    if arguments.name:
        part = folded_name(arguments.name)
        entries = [entry for entry in entries if part in folded_name(entry.filename)]
    if arguments.has_warnings is not None:
        entries = [entry for entry in entries if entry.has_warnings == arguments.has_warnings]
    return entries, why_empty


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
    tallies = [tally for tally in kept if tally.status not in ("absent", "unpacked")]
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


class UpdateArguments(Arguments):
    document_id: DocumentId
    filename: str | None = None
    collection: CollectionName | None = None
    metadata: dict[str, str | bool | int | float | None] = Field({}, description="Merged; null deletes a key")


@operation("knowledge-update", "Rename, move or tag a document", "write")
def update(call: Call, arguments: UpdateArguments) -> Document:
    """Change a document's `filename`, `collection` or `metadata`. It keeps its id, versions and annotations."""
    catalog = call.workspace.catalog
    document = catalog.require(arguments.document_id)
    if document.is_archive:
        raise InvalidArgument(f"{document.id} is an archive. Update its members, which knowledge-show lists by `path`.")
    if arguments.filename is None and arguments.collection is None and not arguments.metadata:
        raise InvalidArgument("Give `filename`, `collection` or `metadata`.")
    change = Change(
        max_metadata_chars=call.settings.max_metadata_chars,
        filename=None if arguments.filename is None else checked_filename(arguments.filename),
        collection=arguments.collection,
        epoch=catalog.state.get().epoch,
        metadata=arguments.metadata,
    )
    call.workspace.lifecycle.update(document, change)
    updated = view(catalog.require(document.id))
    if document.edition:
        updated.warnings = [
            *updated.warnings,
            *call.workspace.findings.bring_fields(document.edition, updated.collection),
        ]
    return updated


class RemoveArguments(Arguments):
    document_id: DocumentId
    confirm: StrictBool = Field(False, description="Must be true. Without it, the error says what would go")
    keep_earlier: bool = Field(False, description="Leave its superseded versions")


class Removed(BaseModel):
    removed: int = Field(description="How many documents")


@operation("knowledge-remove", "Remove a document", "write", destructive=True)
def remove(call: Call, arguments: RemoveArguments) -> Removed:
    """Remove one document for good, with its annotations, its index and its earlier versions. Needs `confirm: true`."""
    catalog = call.workspace.catalog
    document = catalog.require(arguments.document_id)
    if document.status == "unpacked":
        return _remove_archive(call, document, arguments)
    history = catalog.history(document.history_id)
    earlier = 0
    if history and history.current_id == document.id and not arguments.keep_earlier:
        earlier = sum(each.is_kept for each in history.earlier)
    if not arguments.confirm:
        versions = f", and its {counted(earlier, 'earlier version')} (`keep_earlier: true` spares those)"
        raise ConfirmationRequired(
            f"This would remove {document.filename!r} from collection {document.collection!r} for good, with its "
            f"annotations and index{versions if earlier else ''}. Call again with `confirm: true`."
        )
    call.workspace.lifecycle.remove(document, arguments.keep_earlier)
    return Removed(removed=1 + earlier)


def _remove_archive(call: Call, archive: DocumentRecord, arguments: RemoveArguments) -> Removed:
    members = archives.own_members(call.workspace, archive)
    if not arguments.confirm:
        raise ConfirmationRequired(
            f"This would remove the {counted(len(members), 'document')} of the archive {archive.filename!r} from "
            f"collection {archive.collection!r} for good, with their annotations, indexes and earlier versions. "
            "Call again with `confirm: true`."
        )
    archives.remove(call.workspace, archive, members, arguments.keep_earlier)
    return Removed(removed=len(members))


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
