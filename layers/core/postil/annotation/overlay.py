"""The notes that lie in records, as ingestion and search see them: sessions', imported ones and findings."""

from postil.annotation.carry import carried_to_session
from postil.annotation.placed import PlacedNotes
from postil.annotation.sessions import Sessions
from postil.annotation.shortening import sharing
from postil.catalog import transitions
from postil.catalog.model import Edition
from postil.notes.carrying import Carrier, left_behind
from postil.notes.model import Note, Origin, Shelf
from postil.notes.searching import searchable
from postil.notes.store import IN_RECORDS
from postil.search.hits import Hit, Related
from postil.search.overlay import Note as Searchable
from postil.search.overlay import Overlay

# In characters of JSON. With its own text and sections, the fullest hit still fits a result.
_ANNOTATIONS_ROOM = 10_000
_RELATED_ROOM = 8_000
_NOT_CARRIED = "Not everything was carried over"


class AnnotationOverlay(Overlay):
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._notes = sessions.notes

    def is_written(self, document: Edition) -> bool:
        return self._notes.holds_any(document.id)

    def carry(self, old: Edition, new: Edition) -> list[str]:
        sessions = self._sessions
        sessions.writes.announce(old, new)
        shelves = self._shelves(old)
        opened = {each.shelf.origin: each for each in sessions.of(old)}
        for origin, each in opened.items():
            # A taxonomy that someone gave is their work too, though no note uses it yet.
            if each.session.taxonomy_stamp:
                shelves.setdefault(origin, [])
        if not shelves:
            return []
        sessions.catalog.commit(new.id, transitions.expect_notes)
        carrier = Carrier(sessions.contents, old, new)
        has_changed = False
        for origin, notes in shelves.items():
            sessions.writes.expect_inherited(new, (note.stamp for note in notes))
            if origin in opened:
                moved = carried_to_session(sessions, opened[origin], new, carrier, notes)
            else:
                moved = carrier.carried(notes)
            has_changed |= self._notes.merge(Shelf.of(new, origin), moved, carrier.displaced)
        if has_changed and not new.awaits_index:
            sessions.tasks.mark_changed([new.id])
        return self._warnings(new)

    def notes(self, document: Edition) -> list[Searchable]:
        found = []
        for notes in self._shelves(document).values() if _may_have_notes(document) else []:
            found += [each for note in notes for each in searchable(note)]
        return found

    def refresh(self, document: Edition) -> None:
        if not _may_have_notes(document):
            return
        for origin in IN_RECORDS:
            self._notes.recount(Shelf.of(document, origin))
        is_warned = any(warning.startswith(_NOT_CARRIED) for warning in document.reading.warnings)
        if is_warned and not self._warnings(document):
            self._sessions.catalog.commit(document.id, transitions.withdraw_warning, _NOT_CARRIED)

    def has_more_for(self, document: Edition) -> bool:
        return document.has_notes

    def decorate(self, document: Edition, hits: list[Hit]) -> None:
        notes = PlacedNotes(self._sessions, document)
        for hit in hits:
            placed = notes.overlapping(hit.start, hit.end)
            related = {(to.relation_type, to.chunk_id): to.model_dump() for each in placed for to in each.related()}
            hit.annotations = sharing([each.in_brief() for each in placed], _ANNOTATIONS_ROOM)
            linked = [Related(**each) for each in sharing(related.values(), _RELATED_ROOM)]
            ranges = {(each.start, each.end) for each in linked}
            hit.related = [*linked, *(each for each in hit.related if (each.start, each.end) not in ranges)]
            left_out = {"annotations": len(hit.annotations) < len(placed), "related": len(linked) < len(related)}
            hit.shortened = [
                *hit.shortened,
                *(name for name in left_out if left_out[name] and name not in hit.shortened),
            ]

    def purge(self, document_id: str) -> None:
        self._notes.purge(document_id)
        self._sessions.writes.purge(document_id)
        for session in [*self._sessions.store.starting_with(f"{document_id}.")]:
            self._sessions.store.delete(session)

    def _shelves(self, document: Edition) -> dict[Origin, list[Note]]:
        """From the records themselves. A cache would miss a write that died before it voided the counts."""
        shelves = {origin: list(self._notes.scan(Shelf.of(document, origin))) for origin in IN_RECORDS}
        return {origin: notes for origin, notes in shelves.items() if notes}

    def _warnings(self, document: Edition) -> list[str]:
        annotations = relations = 0
        for notes in self._notes.on(document).values():
            left = left_behind(notes)
            annotations += len(left)
            relations += sum(len(note.links) for note in left) + _lost_links(notes)
        if not (annotations or relations):
            return []
        return [
            f"{_NOT_CARRIED} from earlier versions, since text changed (annotations left: {annotations:,}; relations "
            f"left: {relations:,}). list_annotations with `not_carried: true` and get_progress have the details."
        ]


def _may_have_notes(document: Edition) -> bool:
    """The writer reads a replacement's record before it carries notes to it."""
    return document.has_notes or (document.awaits_index and document.replaces is not None)


def _lost_links(notes: list[Note]) -> int:
    """Whoever has written on a note since has seen what it lacks."""
    return sum(len(note.links) - len(note.standing_links) for note in notes if note.is_placed and not note.is_own)
