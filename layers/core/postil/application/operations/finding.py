"""knowledge-find."""

import time
from typing import Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from postil.application.call import Call
from postil.application.matches import Match, MatchPage
from postil.application.metadata_filters import MetadataFilter
from postil.application.operations.operation import Arguments, CollectionScope, Cursor, operation
from postil.application.operations.paging import (
    BAD_CURSOR,
    ROOM,
    changed_since,
    cursor_at,
    fitting,
    json_size,
    place_of,
)
from postil.application.scope import DocumentIds, PathPattern, entries_in, resolve_scope
from postil.catalog.directory import Entry
from postil.errors import InvalidArgument, LimitExceeded
from postil.finding.matcher import ONLY_EMPTY, Matcher, PatternMatcher, PhraseMatcher
from postil.finding.scan import END, Counted, Progress, Scan
from postil.finding.sketches import Sketches
from postil.finding.texts import Texts
from postil.plurals import counted

_DOCUMENTS_ROOM = 8000
_NAMES_SHOWN, _NAME_CHARS = 3, 60


class FindArguments(Arguments):
    text: str | None = Field(None, description="As a reader sees it, across marks, lines and pages. Inside words too")
    pattern: str | None = Field(None, description="Or an RE2 regex, on the Markdown. ^ and $ match lines")
    case_sensitive: bool = False
    whole_word: bool = False
    context: int = Field(80, ge=0, le=1000, description="Characters on each side of a match")
    collection: CollectionScope = None
    path: PathPattern = None
    document_ids: DocumentIds = None
    section_id: str | None = None
    metadata: MetadataFilter = {}
    cursor: Cursor = None

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if (self.text is None) == (self.pattern is None):
            raise ValueError("Give the words to look for as `text`, or a regular expression as `pattern`: exactly one")
        return self


class Found(BaseModel):
    matches: list[Match] = Field(description="In reading order, from the oldest document")
    total: int = Field(description="Over all pages; a lower bound until `complete`")
    documents: list[Counted] = Field(description="What this call has counted: in a complete first result, everything")
    complete: bool = Field(description="False if time ran out")
    next_cursor: str | None
    message: str | None = Field(None, description="What was not looked at, or is not listed")


@operation("knowledge-find", "Find every match", "read")
def find(call: Call, arguments: FindArguments) -> Found:
    """Find and count every occurrence of an exact text or pattern in the documents: all mentions, a quotation, or
    proof of absence. The first result has the `total`.
    """
    began, seconds = time.monotonic(), call.settings.max_find_seconds
    matcher = _matcher(call, arguments)
    before = _progress(arguments)
    scope = resolve_scope(
        call, arguments.collection, arguments.path, arguments.document_ids, arguments.section_id, arguments.metadata
    )
    entries = entries_in(call, scope)
    are_named = bool(arguments.document_ids or arguments.section_id)
    # The directory may lag a moment behind a document that has just become ready.
    candidates = [each for each in entries if are_named or each.reading is not None or each.status == "processing"]
    catalog, contents = call.workspace.catalog, call.workspace.contents
    if isinstance(matcher, PhraseMatcher):
        candidates = Sketches(catalog, contents).narrow(candidates, matcher.phrase, began + seconds / 2)

    page = MatchPage(call, arguments.context, ROOM - _DOCUMENTS_ROOM)
    scan = Scan(Texts(catalog, contents), matcher, candidates, scope.ranges, are_named, began + seconds)
    after = scan.run(before, page.offer)
    if after.listed > after.total or (after.shown == END and after.listed < after.total):
        raise changed_since()
    is_complete = after.counted == END
    if is_complete and not after.total and scan.met_emptiness:
        raise InvalidArgument(ONLY_EMPTY)

    notes = [scope.why_empty] if scope.why_empty else _left_out(entries)
    notes += _read_with_warnings(entries, are_named)
    if not is_complete:
        notes.append("Time ran out (POSTIL_MAX_FIND_SECONDS), so `total` is a lower bound. Go on with `next_cursor`.")
    documents = list(scan.documents.values())
    room = ROOM - sum(json_size(match) + 2 for match in page.matches)
    if fitting(documents, room=room)[1]:
        documents = fitting(sorted(documents, key=lambda each: -each.count), room=room)[0]
        notes.append(f"`documents` has the {len(documents):,} with the most matches, of {len(scan.documents):,}.")
    return Found(
        matches=page.matches,
        total=after.total,
        documents=documents,
        complete=is_complete,
        next_cursor=None if after.shown == END else cursor_at(after.model_dump_json()),
        message=" ".join(notes) or None,
    )


def _matcher(call: Call, arguments: FindArguments) -> Matcher:
    asked = arguments.text or arguments.pattern or ""
    if len(asked) > (limit := call.settings.max_query_chars):
        raise LimitExceeded.of(f"The query has {len(asked):,} characters", "max_query_chars", limit, "Shorten it.")
    make = PatternMatcher if arguments.text is None else PhraseMatcher
    return make(asked, arguments.case_sensitive, arguments.whole_word)


def _progress(arguments: FindArguments) -> Progress:
    if not arguments.cursor:
        return Progress()
    try:
        return Progress.model_validate_json(place_of(arguments.cursor, ""))
    except ValidationError:
        raise InvalidArgument(BAD_CURSOR) from None


def _read_with_warnings(entries: list[Entry], are_named: bool) -> list[str]:
    """A page that could not be read may have the words."""
    warned = [entry for entry in entries if entry.has_text_warnings and (are_named or entry.reading is not None)]
    if not warned:
        return []
    names = ", ".join(entry.filename[:_NAME_CHARS] for entry in warned[:_NAMES_SHOWN])
    names += ", …" * (len(warned) > _NAMES_SHOWN)
    documents = counted(len(warned), "document")
    return [f"Text may be missing from, or misread in, {documents} with warnings ({names}): see knowledge-show."]


def _left_out(entries: list[Entry]) -> list[str]:
    """No match in a document that has no text yet is no proof that the words are absent from it."""
    if not entries:
        return ["No document is in scope. knowledge-show lists the documents, with their collections and sources."]
    unread = sum(entry.reading is None and entry.status in ("queued", "processing", "failed") for entry in entries)
    if not unread:
        return []
    return [f"Left out, as still being read or failed: {counted(unread, 'document')}. knowledge-show has the details."]
