"""knowledge-search."""

from functools import partial
from typing import Literal

from pydantic import BaseModel, Field

from postil.application.annotation_lists import check_terms
from postil.application.call import Call
from postil.application.grid.searching import Sought, sought_for
from postil.application.index_rebuilding import hasten_rebuilding
from postil.application.metadata_filters import MetadataFilter
from postil.application.operations.operation import Arguments, CollectionScope, Cursor, operation
from postil.application.operations.paging import ROOM, changed_since, cursor_at, fitting, json_size, place_of
from postil.application.scope import DocumentIds, DocumentScope, PathPattern, entries_in, resolve_scope
from postil.application.search_by_document import NamedDocument, ask_each
from postil.application.viewer_links import viewer_link
from postil.catalog.directory import Entry
from postil.errors import InvalidArgument, LimitExceeded
from postil.plurals import counted
from postil.search.brief_hits import brief
from postil.search.hits import Answer, Hit, Query, Scope, facet

_OWN_WRITES_SECONDS = 10
_REBUILDING_SECONDS = 5
_TOP_K, _TOP_K_OF_EACH, _MOST_HITS = 10, 2, 50
_ABOUT_ROOM = 3000
_WRITES_PENDING = "What you have just written is still being indexed, so this may miss some of it. Try again shortly."
_NO_SUCH_CLAUSE = "No clause with that number was found. get_document_index lists those of a document."
_REBUILDING = "This answer is partial: the search index is being rebuilt, and lacks some documents. Try again later."
_ONLY_NEAREST = "No passage is clearly relevant. These are the nearest, so check that they answer the question."


class SearchArguments(Arguments):
    query: str = Field("", description="A question in plain words, or exact terms. Quotes and operators are only text")
    field: str | None = Field(None, description="Look for this field's evidence, learning from its findings so far")
    top_k: int | None = Field(None, ge=1, le=_MOST_HITS, description="How many passages over all pages; default 10")
    min_relevance: float | None = Field(
        None, ge=0, le=1, description="The lowest `score` to return, instead of the built-in test; 0 shows weak matches"
    )
    per_document: int | None = Field(None, ge=1, description="At most this many from one document")
    each_document: bool = Field(False, description="Ask every document in scope, for `top_k` hits each; default 2")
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
    weak: bool = Field(False, description="The hits are only the nearest, and may not answer")
    about: list[NamedDocument] = Field([], description="The documents that the query was taken to name")
    without_hits: list[NamedDocument] | None = Field(
        None,
        description="This page's documents that gave none",
        exclude_if=lambda value: value is None,
    )
    pending: int = Field(0, description="Documents in scope that are still being added, so the answer may improve")
    next_cursor: str | None
    message: str | None = Field(None, description="Why there are no results, or why some may be missing")
    corrected_query: str | None = Field(None, description="What was searched for instead, if a word seemed misspelt")


@operation("knowledge-search", "Search the library", "read")
def search(call: Call, arguments: SearchArguments) -> SearchResult:
    """Find the passages that answer a question, by meaning and by exact words, best first. The question may name its
    document, by party, title or year.

    Each hit has the filename, page and section to cite, and in `related` the clauses and footnotes that it depends
    on. knowledge-read gives the text around it. For every mention use knowledge-find, and for sums knowledge-table.
    """
    within = resolve_scope(
        call, arguments.collection, arguments.path, arguments.document_ids, arguments.section_id, arguments.metadata
    )
    query = _query(call, arguments, within)
    if within.why_empty and arguments.cursor:
        raise changed_since()
    if within.why_empty:
        without_hits: list[NamedDocument] | None = [] if arguments.each_document else None
        return SearchResult(results=[], without_hits=without_hits, next_cursor=None, message=within.why_empty)
    hasten_rebuilding(call.workspace, _REBUILDING_SECONDS)
    # A caller sees its own writes, though the index gathers them for a moment.
    lag = None if call.workspace.tasks.await_notes(call.caller.name, _OWN_WRITES_SECONDS) else _WRITES_PENDING
    scope = _scope(within, arguments)
    # These are counted first, so that a document which becomes ready meanwhile is either counted or searched.
    pending = _pending(call, scope)
    if arguments.each_document:
        result = _of_each_document(call, arguments, query, within)
    else:
        result = _of_scope(call, arguments, query, scope)
    result.pending = len(pending)
    if not result.results:
        check_terms(call, arguments.category, arguments.subtype)
    notes = [lag, result.message, _ONLY_NEAREST if result.weak else None]
    if not (result.results or result.without_hits or any(notes)):
        notes.append(_why_empty(call, scope, pending))
    result.message = " ".join(filter(None, notes)) or None
    return result


def _query(call: Call, arguments: SearchArguments, within: DocumentScope) -> Query:
    if not arguments.query.strip() and arguments.field is None:
        raise InvalidArgument("`query` is empty. Ask a question, give the words to look for, or name a `field`.")
    if len(arguments.query) > (limit := call.settings.max_query_chars):
        raise LimitExceeded.of(
            f"The query has {len(arguments.query):,} characters", "max_query_chars", limit, "Shorten it."
        )
    sought = Sought("", []) if arguments.field is None else sought_for(call, arguments.field, within)
    text = "\n".join(filter(None, [arguments.query, sought.text]))
    count, per_document = arguments.top_k or _TOP_K, arguments.per_document
    if arguments.each_document:
        count = arguments.top_k or per_document or _TOP_K_OF_EACH
        count, per_document = min(count, per_document or count, _MOST_HITS), None
    return Query(text, count, arguments.min_relevance, per_document, sought.examples)


def _of_scope(call: Call, arguments: SearchArguments, query: Query, scope: Scope) -> SearchResult:
    answer = call.workspace.searcher.answer(query, scope)
    found = [(hit.chunk_id, hit.start, hit.end) for hit in answer.hits]
    first = place_of(arguments.cursor, 0, found)
    named = (NamedDocument(document_id=each.id, filename=each.filename) for each in answer.about)
    about, has_more_names = fitting(named, room=_ABOUT_ROOM)
    notes = [_REBUILDING] if answer.is_partial else []
    if answer.lacks_clause:
        notes.append(_NO_SUCH_CLAUSE)
    if has_more_names:
        notes.append(f"`about` has {len(about):,} of the {len(answer.about):,} documents that the query names.")
    hits = (_finished(call, arguments, query, answer, hit) for hit in answer.hits[first:])
    page, has_more = fitting(hits, room=ROOM - sum(map(json_size, about)))
    return SearchResult(
        results=page,
        more=answer.has_more,
        weak=_are_weak(answer.hits),
        about=about,
        next_cursor=cursor_at(first + len(page), found) if has_more else None,
        message=" ".join(notes) or None,
        corrected_query=answer.corrected_query,
    )


def _of_each_document(call: Call, arguments: SearchArguments, query: Query, within: DocumentScope) -> SearchResult:
    entries = entries_in(call, within)
    searchable = [entry for entry in entries if entry.reading is not None]
    finish = partial(_finished, call, arguments, query)
    page = ask_each(call, query, _scope(within, arguments), searchable, arguments.cursor, finish)
    # Earlier versions and duplicates count only if they were named.
    named = set(arguments.document_ids or [])
    unasked = [entry for entry in entries if entry.reading is None]
    left_out = sum(entry.status in ("queued", "processing", "failed") or entry.id in named for entry in unasked)
    left_out += page.unembedded
    note = f"Not asked, as still being read, failed or replaced: {counted(left_out, 'document')}. See knowledge-show."
    return SearchResult(
        results=page.hits,
        more=page.has_more,
        weak=_are_weak(page.hits),
        without_hits=page.without_hits,
        next_cursor=page.next_cursor,
        message=note if left_out else None,
    )


def _finished(call: Call, arguments: SearchArguments, query: Query, answer: Answer, hit: Hit) -> Hit:
    if arguments.detail == "brief":
        return brief(hit, answer.corrected_query or query.text)
    hit.url = viewer_link(call, answer.documents[hit.document_id], hit.page, hit.start, hit.end)
    return hit


def _are_weak(hits: list[Hit]) -> bool:
    return bool(hits) and all(hit.weak for hit in hits)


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
