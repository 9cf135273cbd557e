"""The annotations of many documents as one list: those of sessions, and those imported from other tools."""

import difflib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from postil.annotation.counts import Group, Wanted
from postil.annotation.model import Session
from postil.annotation.sessions import Opened
from postil.annotation.taxonomy import default_taxonomy
from postil.annotation.validation_errors import shown
from postil.application.call import Call
from postil.application.operations.paging import ROOM, fitting
from postil.application.scope import DocumentScope
from postil.application.viewer_links import viewer_link
from postil.catalog.model import DocumentRecord, Edition
from postil.errors import InvalidArgument

Row = dict[str, Any]
"""The fields of a listed annotation, uncut."""


@dataclass(frozen=True)
class Selection:
    scope: DocumentScope
    are_named: bool = False
    """The documents were named by id. Only then does a superseded one count, whose successor repeats its labels."""
    takes_configs: bool = False
    """Whether sessions that are on no document count."""

    def takes(self, document: DocumentRecord) -> bool:
        return self.scope.collection in (None, document.collection)


class Listed(NamedTuple):
    """A session with its document's record. A list has every session, and opens only those on its page."""

    session: Session
    document: DocumentRecord | None

    @property
    def is_on_published(self) -> bool:
        published = self.document.published if self.document else None
        return published is not None and published.number == self.session.reading

    def open(self, call: Call) -> Opened:
        sessions = call.workspace.sessions
        return sessions.on(self.document, self.session) if self.document else Opened(sessions.store, self.session, None)


@dataclass(frozen=True)
class _Source:
    key: str
    count: int
    rows: Callable[[int], Iterator[tuple[int, Row]]]
    """From a position on, each with its own."""


class AnnotationList:
    """In order of document id, session and position. Only the documents on a page are opened."""

    def __init__(self, call: Call, selection: Selection, wanted: Wanted, session_id: str | None = None) -> None:
        self._call = call
        self._selection = selection
        self._wanted = wanted
        if session_id is None:
            sessions = [each for each in sessions_in(call, selection) if self._counts_in_list(each)]
            sources = [*self._of_sessions(sessions), *self._imported()]
        else:
            sessions = self._named(session_id)
            sources = self._of_sessions(sessions)
        reports = [each.session.carry_over for each in sessions]
        self.not_carried = sum(report.not_carried for report in reports if report)
        """The annotations, of any kind, that these sessions' documents lost when they were last revised."""
        self._sources = sorted((source for source in sources if source.count), key=lambda source: source.key)
        self.total = sum(source.count for source in self._sources)

    def rows(self, after: str = "") -> Iterator[tuple[str, Row]]:
        """Each with the place to resume after it."""
        key, _, position = after.partition("/")
        if after and not (position.isdecimal() and len(position) < 18):
            raise InvalidArgument("`cursor` is not one that this tool gave. Pass `next_cursor` unchanged.")
        for source in self._sources:
            if source.key >= key:
                first = int(position) + 1 if source.key == key else 0
                yield from ((f"{source.key}/{at}", row) for at, row in source.rows(first))

    def _counts_in_list(self, listed: Listed) -> bool:
        return listed.document is None or (listed.is_on_published and self._is_listed(listed.document))

    def _is_listed(self, document: DocumentRecord) -> bool:
        return document.standing == "live" or self._selection.are_named

    def _named(self, session_id: str) -> list[Listed]:
        opened = self._call.workspace.sessions.open(session_id)
        listed = Listed(opened.session, opened.document)
        ids = self._selection.scope.document_ids
        if opened.document is None:
            return [listed] if self._selection.takes_configs else []
        is_in_scope = self._selection.takes(opened.document) and (ids is None or opened.document.id in ids)
        return [listed] if is_in_scope else []

    def _of_sessions(self, sessions: list[Listed]) -> list[_Source]:
        counts = self._call.workspace.sessions.store.count([each.session for each in sessions], self._wanted)
        return [
            _Source(listed.session.id, count, partial(self._session_rows, listed))
            for listed, count in zip(sessions, counts, strict=True)
        ]

    def _session_rows(self, listed: Listed, first: int) -> Iterator[tuple[int, Row]]:
        opened = listed.open(self._call)
        for position, annotation in opened.store.annotations(opened.session, first, step=250):
            if self._wanted.takes(annotation) and (piece := opened.layout.at(position)):
                start, end = (piece.start, piece.end) if opened.document else (None, None)
                row = self._placed(opened.document, piece.page, start, end)
                row |= {"session_id": opened.session.id, "chunk_id": piece.id, "version": annotation.version}
                row |= {"section": list(piece.section), "text": opened.text(piece)}
                yield position, row | annotation.model_dump()

    def _imported(self) -> Iterator[_Source]:
        workspace = self._call.workspace
        ids = self._selection.scope.document_ids
        counts = workspace.imported_annotations.counts()
        for document in workspace.catalog.get_many(counts if ids is None else counts.keys() & ids).values():
            if document.edition and self._selection.takes(document) and self._is_listed(document):
                labels = counts[document.id].items()
                count = sum(each for label, each in labels if self._wanted.takes_group(Group((label,), (), ())))
                yield _Source(f"{document.id}.imported", count, partial(self._imported_rows, document.edition))

    def _imported_rows(self, document: Edition, first: int) -> Iterator[tuple[int, Row]]:
        workspace = self._call.workspace
        tree = workspace.outlines.of(document)
        for position, each in enumerate(workspace.imported_annotations.of(document)[first:], first):
            if self._wanted.takes(each.annotation):
                section = [] if each.start is None or each.end is None else tree.titles_at(each.start, each.end)
                row = self._placed(document, each.page, each.start, each.end)
                row |= {"session_id": None, "chunk_id": None, "version": None, "section": section, "text": each.text}
                yield position, row | each.annotation.model_dump()

    def _placed(self, document: Edition | None, page: int | None, start: int | None, end: int | None) -> Row:
        place = {"page": page, "start": start, "end": end}
        if document is None:
            return place | {"document_id": None, "filename": None, "url": None}
        url = viewer_link(self._call, document.id, page, start, end)
        return place | {"document_id": document.id, "filename": document.filename, "url": url}


def sessions_in(call: Call, selection: Selection) -> list[Listed]:
    """In order of id, on any reading of any visible document. None of them is renewed by this."""
    found = _sessions_on(call, selection.scope.document_ids if selection.are_named else None)
    ids = {session.document_id for session in found if session.document_id}
    if selection.scope.document_ids is not None:
        ids &= set(selection.scope.document_ids)
    documents = call.workspace.catalog.get_many(ids)
    listed = []
    for session in found:
        document = documents.get(session.document_id or "")
        if document and selection.takes(document):
            listed.append(Listed(session, document))
        elif session.document_id is None and selection.takes_configs and not session.has_expired:
            listed.append(Listed(session, None))
    return listed


def _sessions_on(call: Call, document_ids: list[str] | None) -> list[Session]:
    store = call.workspace.sessions.store
    # A listing for each of many documents would take longer than one of all sessions.
    if document_ids is None or len(document_ids) > 10:
        return list(store.starting_with(""))
    return [session for each in sorted(set(document_ids)) for session in store.starting_with(f"{each}.")]


def check_terms(call: Call, category: str | None, subtype: str | None) -> None:
    """Refuses a term that no taxonomy or import of the workspace has. Call it once a filter has found nothing."""
    if not (category or subtype):
        return
    everywhere = Selection(DocumentScope(None, None), takes_configs=True)
    in_use = [listed.session.taxonomy for listed in sessions_in(call, everywhere)]
    counts = call.workspace.imported_annotations.counts()
    imported = {label for each in call.workspace.catalog.get_many(counts) for label in counts[each]}
    subtypes: dict[str, set[str]] = {label: set() for label in imported}
    for taxonomy in [*in_use, default_taxonomy(call.settings.taxonomy)]:
        for name, each in taxonomy.categories.items():
            subtypes.setdefault(name, set()).update(each.subtypes)
    # The default taxonomy's terms are no mistake, but they are offered only where there are no others.
    offered = imported.union(*(taxonomy.categories for taxonomy in in_use)) or set(subtypes)
    if category and category not in subtypes:
        raise _unknown(f"`category`: no session or import has a category {shown(category)}.", category, offered)
    known = set().union(*(subtypes[name] for name in ([category] if category else subtypes)))
    if subtype and subtype not in known:
        owner = f"the category {shown(category)} has no" if category else "no session has a"
        options = known if category else set().union(*(subtypes[name] for name in offered))
        raise _unknown(f"`subtype`: {owner} subtype {shown(subtype)}.", subtype, options)


def _unknown(message: str, term: str, options: set[str]) -> InvalidArgument:
    by_folded = {option.casefold(): option for option in options}
    nearest = [by_folded[each] for each in difflib.get_close_matches(term[:100].casefold(), by_folded, 1)]
    listed, has_more = fitting(dict.fromkeys([*nearest, *sorted(options)]), room=ROOM // 4)
    remedy = "Give one of `valid_options`" if listed else "Leave it out"
    return InvalidArgument(f"{message} {remedy}{', which lists only some' if has_more else ''}.", listed)
