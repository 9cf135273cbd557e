"""list_annotations and list_sessions."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field

from postil.annotation.model import Fields, Unit
from postil.annotation.sessions import Opened
from postil.annotation.shortening import shortened
from postil.application.annotation_lists import AnnotationList, Selection, check_terms, sessions_in
from postil.application.call import Call
from postil.application.metadata_filters import MetadataFilter
from postil.application.operations.operation import Arguments, CollectionScope, Cursor, operation
from postil.application.operations.paging import ROOM, Remainder, cursor_at, fitting, place_of
from postil.application.operations.sessions import unless_empty
from postil.application.scope import DocumentIds, PathPattern, resolve_scope
from postil.catalog.brief import Abridgeable
from postil.catalog.state import EVERY_COLLECTION
from postil.catalog.views import iso_time
from postil.notes.counts import Wanted
from postil.notes.store import in_parallel
from postil.plurals import counted

# A signed link can be long, and shares the result.
_LIST_ROOM = ROOM - 3_000
_SESSIONS_A_PAGE = 100


class AnnotationFilter(Arguments):
    collection: CollectionScope = None
    path: PathPattern = None
    document_ids: DocumentIds = None
    metadata: MetadataFilter = {}
    session_id: str | None = Field(None, description="Only this session")
    category: str | None = Field(None, description="A category id, or an imported label")
    subtype: str | None = None
    tag: str | None = None
    not_carried: bool = Field(False, description="List what revisions left behind instead, with its previous text")


class ListAnnotationsArguments(AnnotationFilter):
    cursor: Cursor = None


class ListedAnnotation(Fields):
    document_id: str | None = Field(description="Null in a session from a config, as are the filename and place")
    filename: str | None
    session_id: str | None = Field(description="Null if it was imported from another tool")
    chunk_id: str | None
    version: int | None
    page: int | None
    section: list[str]
    start: int | None
    end: int | None
    text: str
    url: str | None
    shortened: list[str] | None = unless_empty("Fields that were cut to fit")


class Annotations(BaseModel):
    annotations: list[ListedAnnotation]
    total: int = Field(description="How many match, over all pages")
    download_url: str = Field(description="All of them as CSV, for an hour; needs no key")
    next_cursor: str | None
    message: str | None = unless_empty("Why there are none, or may be too few")


@operation("list_annotations", "List annotations", "read")
def list_annotations(call: Call, arguments: ListAnnotationsArguments) -> Annotations:
    """List and count every annotated passage across documents, such as all clauses of one `category`, with its text.
    `download_url` has them all as CSV. Superseded versions count only if you name them.
    """
    found = matching(call, arguments)
    places: list[str] = []

    def listed() -> Iterator[ListedAnnotation]:
        for place, row in found.rows(place_of(arguments.cursor, "", found.members)):
            places.append(place)
            yield ListedAnnotation(**shortened(row, _LIST_ROOM))

    page, has_more = fitting(listed(), room=_LIST_ROOM)
    query = arguments.model_dump_json(exclude={"cursor"}, exclude_defaults=True)
    return Annotations(
        annotations=page,
        total=found.total,
        download_url=call.workspace.list_links.for_query("annotations.csv", query, call.requester),
        next_cursor=cursor_at(places[len(page) - 1], found.members) if has_more else None,
        message=_lost_in_revisions(found, arguments) or (None if found.total else _why_empty(call, arguments)),
    )


def matching(call: Call, given: AnnotationFilter) -> AnnotationList:
    # A session that is named is meant, wherever its document lies.
    collection = given.collection or (EVERY_COLLECTION if given.session_id else None)
    scope = resolve_scope(call, collection, given.path, given.document_ids, metadata=given.metadata)
    takes_configs = given.collection in (None, EVERY_COLLECTION) and scope.document_ids is None
    selection = Selection(scope, are_named=bool(given.document_ids), takes_configs=takes_configs)
    wanted = Wanted(given.category or None, given.subtype or None, given.tag or None)
    found = AnnotationList(call, selection, wanted, given.session_id, given.not_carried)
    if not found.total:
        check_terms(call, wanted.category, wanted.subtype)
    return found


def _lost_in_revisions(found: AnnotationList, given: AnnotationFilter) -> str | None:
    if given.not_carried and found.total:
        return (
            "Each `text` is the previous one, and its place is where it stood. Annotate what stands there now, or "
            "give its `chunk_id` and `clear: true` to annotate_chunk, in any session of its document."
        )
    if given.not_carried:
        return "No annotation that matches is left behind."
    if not found.not_carried:
        return None
    return (
        f"Revisions left {counted(found.not_carried, 'annotation')} behind, on text that changed or went. Give "
        "`not_carried: true` to list them."
    )


def _why_empty(call: Call, given: AnnotationFilter) -> str:
    scope = resolve_scope(call, given.collection, given.path, given.document_ids, metadata=given.metadata)
    return scope.why_empty or "No annotation matches. list_sessions shows which documents have been annotated."


class ListSessionsArguments(Arguments):
    document_id: str | None = Field(None, description="Only this document's")
    collection: CollectionScope = None
    detail: Literal["full", "brief"] = Field("full", description="`brief`: only names and progress")
    cursor: Cursor = None


class ListedSession(Abridgeable):
    BRIEF_FIELDS = frozenset({"session_id", "filename", "total_chunks", "annotated_chunks", "is_current"})

    session_id: str
    document_id: str | None = Field(None, description="Null for a session from a config, as are `filename` and `unit`")
    filename: str | None = None
    unit: Unit | None = None
    total_chunks: int
    annotated_chunks: int
    expires_at: str | None = Field(None, description="Null on a document, where it never expires")
    is_current: bool = Field(
        True, description="False once its document is superseded or read again; it is then read-only"
    )


class SessionList(BaseModel):
    sessions: list[ListedSession]
    total: int = Field(description="Over all pages")
    next_cursor: str | None


@operation("list_sessions", "List annotation sessions", "read")
def list_sessions(call: Call, arguments: ListSessionsArguments) -> SessionList:
    """List the annotation sessions, each with its document and progress."""
    named = None if arguments.document_id is None else [arguments.document_id]
    scope = resolve_scope(call, arguments.collection, document_ids=named)
    takes_configs = arguments.collection in (None, EVERY_COLLECTION) and named is None
    every = sessions_in(call, Selection(scope, are_named=named is not None, takes_configs=takes_configs))
    by_id = {listed.session.id: listed for listed in every}
    left = Remainder(arguments.cursor, sorted(by_id))
    chosen = [by_id[each].open(call) for each in left.places[:_SESSIONS_A_PAGE]]
    counts = call.workspace.sessions.notes.counts([opened.shelf for opened in chosen], Wanted())
    annotated = [each.chunks for each in counts]
    page, _ = fitting(in_parallel(lambda pair: _listed(*pair), list(zip(chosen, annotated, strict=True))))
    if arguments.detail == "brief":
        page = [listed.brief() for listed in page]
    following = left.cursor_after(page[-1].session_id) if page else None
    return SessionList(sessions=page, total=left.total, next_cursor=following)


def _listed(opened: Opened, annotated: int) -> ListedSession:
    session, document = opened.session, opened.document
    return ListedSession(
        session_id=session.id,
        document_id=session.document_id,
        filename=document.filename if document else None,
        unit=session.unit,
        total_chunks=session.chunk_count,
        annotated_chunks=annotated,
        expires_at=iso_time(session.expires) if session.expires else None,
        is_current=document is None or (document.standing == "live" and document.is_published),
    )
