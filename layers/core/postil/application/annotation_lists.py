"""The annotations of many documents as one list: their notes of every origin but the sections."""

import difflib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from postil.annotation.model import Session
from postil.annotation.sessions import Opened, shelf_of
from postil.annotation.store import CONFIG_PREFIX
from postil.annotation.taxonomy import default_taxonomy
from postil.annotation.validation_errors import shown
from postil.application.annotation_rows import Row, Rows
from postil.application.call import Call
from postil.application.operations.paging import ROOM, fitting
from postil.application.scope import DocumentScope
from postil.catalog.model import DocumentRecord
from postil.errors import InvalidArgument
from postil.notes.carrying import left_behind
from postil.notes.counts import Count, Group, Wanted
from postil.notes.model import Note, Shelf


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
    def is_current(self) -> bool:
        """Whether neither a new version nor a new reading has taken the place of its text."""
        if self.document is None:
            return True
        published = self.document.published
        return self.document.standing == "live" and published is not None and published.number == self.session.reading

    def open(self, call: Call) -> Opened:
        sessions = call.workspace.sessions
        return sessions.on(self.document, self.session) if self.document else sessions.opened(self.session, None)


class AnnotationList:
    """In order of document id, origin and place. Only the documents on a page are opened."""

    def __init__(
        self, call: Call, selection: Selection, wanted: Wanted, session_id: str | None = None, not_carried: bool = False
    ) -> None:
        """With `not_carried`, the list is of what revisions left behind."""
        self._call = call
        self._selection = selection
        self._wanted = wanted
        self._lists_not_carried = not_carried
        self._notes = call.workspace.sessions.notes
        stored = None if session_id is not None else self._notes.shelves(selection.scope.document_ids)
        documents = self._named(session_id) if session_id is not None else self._in_scope(stored or {})
        shelves = sorted(documents, key=lambda shelf: shelf.name)
        every = self._notes.counts(shelves, wanted, stored)
        self.not_carried = sum(counts.not_carried for counts in every)
        """The notes, of any category, that revisions of these documents left behind and nobody has dealt with."""
        found: dict[Shelf, Count] = {}
        for shelf, counts in zip(shelves, every, strict=True):
            if not not_carried:
                found[shelf] = counts.of_wanted(wanted)
            elif counts.not_carried:
                found[shelf] = reduce(Count.plus, map(Count.of, self._matching(shelf)), Count())
        self._documents = {shelf: documents[shelf] for shelf, count in found.items() if count.notes}
        self.total = sum(count.notes for count in found.values())
        self.members = [(shelf.name, *found[shelf]) for shelf in self._documents]
        """Changes when a note joins or leaves the list, and not when one is edited."""

    def rows(self, after: str = "") -> Iterator[tuple[str, Row]]:
        """Each with the place to resume after it."""
        name, _, key = after.partition("/")
        for shelf, document in self._documents.items():
            if shelf.name >= name:
                rows = Rows(self._call, shelf, document)
                for place, note in self._passages(shelf, key if shelf.name == name else ""):
                    yield f"{shelf.name}/{place}", rows.of(note)

    def _passages(self, shelf: Shelf, after: str) -> Iterator[tuple[str, Note]]:
        if shelf.origin != "finding":
            yield from ((note.key, note) for note in self._matching(shelf, after))
            return
        for note in self._matching(shelf):
            places = ((f"{note.key}/{position:03d}", each) for position, each in enumerate(note.passages))
            yield from ((place, each) for place, each in places if place > after)

    def _matching(self, shelf: Shelf, after: str = "") -> Iterator[Note]:
        if self._lists_not_carried:
            notes = (note for note in left_behind(list(self._notes.scan(shelf))) if note.key > after)
        else:
            notes = (note for note in self._notes.scan(shelf, after, step=250) if note.is_listed)
        return (note for note in notes if self._wanted.takes(Group.of(note)))

    def _in_scope(self, shelves: Collection[Shelf]) -> dict[Shelf, DocumentRecord | None]:
        workspace, selection = self._call.workspace, self._selection
        ids = {shelf.owner for shelf in shelves}
        if selection.scope.document_ids is not None:
            ids &= set(selection.scope.document_ids)
        documents = workspace.catalog.get_many(ids)
        found: dict[Shelf, DocumentRecord | None] = {}
        for shelf in shelves:
            document = documents.get(shelf.owner)
            if document is None or document.published is None or document.published.number != shelf.reading:
                continue
            if selection.takes(document) and (document.standing == "live" or selection.are_named):
                found[shelf] = document
        if selection.takes_configs:
            configs = workspace.sessions.store.starting_with(CONFIG_PREFIX)
            found |= {shelf_of(session): None for session in configs if not session.has_expired}
        return found

    def _named(self, session_id: str) -> dict[Shelf, DocumentRecord | None]:
        opened = self._call.workspace.sessions.open(session_id)
        ids = self._selection.scope.document_ids
        if opened.document is None:
            return {opened.shelf: None} if self._selection.takes_configs else {}
        is_in_scope = self._selection.takes(opened.document) and (ids is None or opened.document.id in ids)
        return {opened.shelf: opened.document} if is_in_scope else {}


def imported_labels(call: Call) -> set[str]:
    notes = call.workspace.sessions.notes
    stored = {shelf: record for shelf, record in notes.shelves().items() if shelf.origin == "imported"}
    visible = call.workspace.catalog.get_many(shelf.owner for shelf in stored)
    labels: set[str] = set()
    for counts in notes.counts([shelf for shelf in stored if shelf.owner in visible], Wanted(), stored):
        labels.update(*(group.categories for group in counts.groups))
    return labels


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
    imported = imported_labels(call)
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
