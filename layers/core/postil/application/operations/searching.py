"""knowledge-search."""

from typing import Literal

from pydantic import BaseModel, Field

from postil.application.annotation_lists import check_terms
from postil.application.call import Call
from postil.application.metadata_filters import MetadataFilter
from postil.application.operations.operation import Arguments, CollectionScope, Cursor, operation
from postil.application.operations.paging import changed_since, cursor_at, fitting, place_of
from postil.application.scope import DocumentIds, DocumentScope, PathPattern, resolve_scope
from postil.application.viewer_links import viewer_link
from postil.catalog.directory import Entry
from postil.errors import InvalidArgument, LimitExceeded
from postil.plurals import counted
from postil.search.brief_hits import brief
from postil.search.hits import Hit, Scope, facet
from postil.search.ranking.choosing_hits import Chooser

_OWN_WRITES_SECONDS = 10
_WRITES_PENDING = "What you have just written is still being indexed, so this may miss some of it. Try again shortly."


class SearchArguments(Arguments):
    query: str = Field(description="A question in plain words, or exact terms. Quotes and operators are only text")
    top_k: int = Field(10, ge=1, le=50, description="How many passages, over all pages of the result")
    min_relevance: float | None = Field(
        None, ge=0, le=1, description="The lowest `score` to return, instead of the built-in test; 0 shows weak matches"
    )
    per_document: int | None = Field(None, ge=1, description="At most this many from one document")
    detail: Literal["full", "brief"] = Field("full", description="`brief`: only a hit's place and best 300 characters")
    collection: CollectionScope = None
    path: PathPattern = None
    document_ids: DocumentIds = None
    section_id: str | None = Field(None, description="Only this section and its descendants; see get_document_index")
    metadata: MetadataFilter = {}
    category: str | None = Field(None, description="Only passages annotated with this category")
    subtype: str | None = Field(None, description="Only passages annotated with this subtype")
    tag: str | None = Field(None, description="Only passages annotated with this tag")
    cursor: Cursor = None


class SearchResult(BaseModel):
    results: list[Hit]
    more: bool = Field(False, description="Whether relevant passages lie past `top_k` or `per_document`")
    pending: int = Field(0, description="Documents in scope that are still being added, so the answer may improve")
    next_cursor: str | None
    message: str | None = Field(None, description="Why there are no results, or why some may be missing")
    corrected_query: str | None = Field(None, description="What was searched for instead, if a word seemed misspelt")


@operation("knowledge-search", "Search the library", "read")
def search(call: Call, arguments: SearchArguments) -> SearchResult:
    """Find the passages that answer a question, by meaning and by exact words, best first.

    Each hit has its text, and the filename, page and section to cite. To read around a hit, call knowledge-read with
    its `document_id` and its `page`, or a wider `start` and `end`. `more` says that other passages are relevant too;
    for every mention use knowledge-find, and for sums knowledge-table.
    """
    if not arguments.query.strip():
        raise InvalidArgument("`query` is empty. Ask a question, or give the words to look for.")
    if len(arguments.query) > (limit := call.settings.max_query_chars):
        raise LimitExceeded.of(
            f"The query has {len(arguments.query):,} characters", "max_query_chars", limit, "Shorten it."
        )
    within = resolve_scope(
        call, arguments.collection, arguments.path, arguments.document_ids, arguments.section_id, arguments.metadata
    )
    if within.why_empty and not arguments.cursor:
        return SearchResult(results=[], next_cursor=None, message=within.why_empty)
    if within.why_empty:
        raise changed_since()
    scope = _scope(within, arguments)
    # A caller sees its own writes, though the index gathers them for a moment.
    lag = None if call.workspace.tasks.await_notes(call.caller.name, _OWN_WRITES_SECONDS) else _WRITES_PENDING
    # These are counted first, so that a document which becomes ready meanwhile is either counted or searched.
    pending = _pending(call, scope)
    searcher = call.workspace.searcher
    # The one beyond `top_k` tells whether there are more.
    answer = searcher.answer(arguments.query, scope, arguments.top_k + 1, arguments.min_relevance)
    query = answer.corrected_query or arguments.query
    chooser = Chooser(searcher, query, arguments.min_relevance, arguments.per_document)
    hits, more = chooser.best(answer.hits, scope, arguments.top_k)
    found = [(hit.chunk_id, hit.start, hit.end) for hit in hits]
    first = place_of(arguments.cursor, 0, found)
    if not hits:
        check_terms(call, arguments.category, arguments.subtype)
        return SearchResult(
            results=[], pending=len(pending), next_cursor=None, message=lag or _why_empty(call, scope, pending)
        )
    for hit in hits:
        hit.url = viewer_link(call, hit.document_id, hit.page, hit.start, hit.end)
    if arguments.detail == "brief":
        hits = [brief(hit, query) for hit in hits]
    page, has_more = fitting(hits[first:])
    next_cursor = cursor_at(first + len(page), found) if has_more else None
    return SearchResult(
        results=page,
        more=more,
        pending=len(pending),
        next_cursor=next_cursor,
        message=lag,
        corrected_query=answer.corrected_query,
    )


def _scope(within: DocumentScope, arguments: SearchArguments) -> Scope:
    labels = {"category": arguments.category, "subtype": arguments.subtype, "tag": arguments.tag}
    facets = [facet(kind, value) for kind, value in labels.items() if value]
    return Scope(within.collection, within.document_ids, facets, within.ranges)


def _pending(call: Call, scope: Scope) -> list[Entry]:
    entries = call.workspace.catalog.pending_entries(scope.collection)
    if scope.document_ids is not None:
        wanted = set(scope.document_ids)
        entries = [entry for entry in entries if entry.id in wanted]
    return entries


def _why_empty(call: Call, scope: Scope, pending: list[Entry]) -> str:
    tallies = call.workspace.catalog.tallies()
    here = [tally for tally in tallies if scope.collection in (None, tally.collection)]
    waiting = ""
    if pending:
        waiting = f" Still being added: {counted(len(pending), 'document')}. knowledge-show has the progress."
    if any(tally.status == "ready" for tally in here) or any(entry.has_words_only for entry in pending):
        filters = ", fewer filters" if scope.facets or scope.document_ids or scope.collection else ""
        return f"No passage is relevant. Try other words{filters}, or `min_relevance: 0` for the nearest ones.{waiting}"
    if scope.collection and tallies and not here:
        return (
            f"There is no collection {scope.collection!r}. knowledge-status lists the collections, "
            'and `collection: "*"` searches them all.'
        )
    return f"There are no documents to search yet.{waiting or ' Add some with knowledge-add.'}"
