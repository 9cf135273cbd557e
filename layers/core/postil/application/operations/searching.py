"""knowledge-search."""

from urllib.parse import urlencode

from pydantic import BaseModel, Field

from postil.application.annotation_lists import check_terms
from postil.application.call import Call
from postil.application.operations.operation import Arguments, CollectionScope, Cursor, operation
from postil.application.operations.paging import cursor_at, fitting, place_of
from postil.application.scope import NO_SUCH_PATH, DocumentIds, PathPattern, resolve_scope
from postil.catalog.model import Metadata
from postil.errors import InvalidArgument, LimitExceeded
from postil.search.hits import Hit, Scope, facet, metadata_facets

_OWN_WRITES_SECONDS = 10
_WRITES_PENDING = "What you have just written is still being indexed, so this may miss some of it. Try again shortly."


class SearchArguments(Arguments):
    query: str = Field(description="A question in plain words, or exact terms. Quotes and operators are only text")
    top_k: int = Field(10, ge=1, le=50, description="How many passages, over all pages of the result")
    min_relevance: float | None = Field(
        None, ge=0, le=1, description="The lowest `score` to return, instead of the built-in test; 0 shows weak matches"
    )
    collection: CollectionScope = None
    path: PathPattern = None
    document_ids: DocumentIds = None
    section_id: str | None = Field(None, description="Only this section and its descendants; see get_document_index")
    metadata: Metadata = Field({}, description="Only documents whose metadata has every one of these pairs")
    category: str | None = Field(None, description="Only passages annotated with this category")
    subtype: str | None = Field(None, description="Only passages annotated with this subtype")
    tag: str | None = Field(None, description="Only passages annotated with this tag")
    cursor: Cursor = None


class SearchResult(BaseModel):
    results: list[Hit]
    next_cursor: str | None
    message: str | None = Field(None, description="Why there are no results, or why some may be missing")
    corrected_query: str | None = Field(None, description="What was searched for instead, if a word seemed misspelt")


@operation("knowledge-search", "Search the library", "read")
def search(call: Call, arguments: SearchArguments) -> SearchResult:
    """Find the passages that answer a question, by meaning and by exact words, best first.

    Each hit has its text, and the filename, page and section to cite. To read around a hit, call knowledge-read with
    its `document_id` and its `page`, or a wider `start` and `end`. When nothing is relevant, `results` is empty and
    `message` says why.
    """
    if not arguments.query.strip():
        raise InvalidArgument("`query` is empty. Ask a question, or give the words to look for.")
    if len(arguments.query) > (limit := call.settings.max_query_chars):
        raise LimitExceeded.of(
            f"The query has {len(arguments.query):,} characters", "max_query_chars", limit, "Shorten it."
        )
    first = place_of(arguments.cursor, 0)
    scope = _scope(call, arguments)
    if scope.document_ids == []:
        return SearchResult(results=[], next_cursor=None, message=NO_SUCH_PATH)
    # A caller sees its own writes, though the index gathers them for a moment.
    lag = None if call.workspace.tasks.await_notes(call.caller.name, _OWN_WRITES_SECONDS) else _WRITES_PENDING
    answer = call.workspace.searcher.answer(arguments.query, scope, arguments.top_k, arguments.min_relevance)
    hits = answer.hits
    if not hits:
        check_terms(call, arguments.category, arguments.subtype)
        return SearchResult(results=[], next_cursor=None, message=lag or _why_empty(call, scope))
    for hit in hits:
        place = {"document": hit.document_id, "page": hit.page, "start": hit.start, "end": hit.end}
        hit.url = f"{call.base_url}/?{urlencode({name: value for name, value in place.items() if value is not None})}"
    page, has_more = fitting(hits[first:])
    next_cursor = cursor_at(first + len(page)) if has_more else None
    return SearchResult(results=page, next_cursor=next_cursor, message=lag, corrected_query=answer.corrected_query)


def _scope(call: Call, arguments: SearchArguments) -> Scope:
    within = resolve_scope(call, arguments.collection, arguments.path, arguments.document_ids, arguments.section_id)
    labels = {"category": arguments.category, "subtype": arguments.subtype, "tag": arguments.tag}
    facets = metadata_facets(arguments.metadata) + [facet(kind, value) for kind, value in labels.items() if value]
    return Scope(within.collection, within.document_ids, facets, within.ranges)


def _why_empty(call: Call, scope: Scope) -> str:
    tallies = call.workspace.catalog.tallies()
    here = [tally for tally in tallies if scope.collection in (None, tally.collection)]
    pending = sum(tally.documents for tally in here if tally.status in ("queued", "processing"))
    waiting = f" {pending} documents are still being added; knowledge-show has their progress." if pending else ""
    if any(tally.status == "ready" for tally in here):
        filters = ", fewer filters" if scope.facets or scope.document_ids or scope.collection else ""
        return f"No passage is relevant. Try other words{filters}, or `min_relevance: 0` for the nearest ones.{waiting}"
    if scope.collection and tallies and not here:
        return (
            f"There is no collection {scope.collection!r}. knowledge-status lists the collections, "
            'and `collection: "*"` searches them all.'
        )
    return f"There are no documents to search yet.{waiting or ' Add some with knowledge-add.'}"
