"""Annotations, as ingestion and search see them."""

from typing import Any, Final

from postil.annotation.carry import carry_over
from postil.annotation.model import Annotation, Piece
from postil.annotation.sessions import Opened, Sessions
from postil.annotation.shortening import sharing
from postil.catalog.model import Edition
from postil.search.hits import Hit, Related, facet
from postil.search.overlay import Note, Overlay

# In characters of JSON. With its own text and sections, the fullest hit still fits a result.
ANNOTATIONS_ROOM: Final = 10_000
_RELATED_ROOM = 8_000


class AnnotationOverlay(Overlay):
    def __init__(self, sessions: Sessions) -> None:
        self._sessions, self._store = sessions, sessions.store

    def is_written(self, document: Edition) -> bool:
        """In any reading: what a new one could not take over is still someone's work."""
        return any(
            not annotation.is_empty
            for session in self._store.starting_with(f"{document.id}.")
            for _, annotation in self._store.annotations(session, step=20)
        )

    def carry(self, old: Edition, new: Edition) -> list[str]:
        return [warning for opened in self._sessions.of(old) for warning in carry_over(self._sessions, opened, new)]

    def notes(self, document: Edition) -> list[Note]:
        return [
            note_on(piece.start, piece.end, annotation)
            for opened in self._sessions.of(document)
            for piece, annotation in opened.walk(opened.layout.pieces)
            if annotation.status == "annotated"
        ]

    def refresh(self, document: Edition) -> None:
        if document.has_sessions:
            for opened in self._sessions.of(document):
                self._store.recount(opened.session)

    def has_more_for(self, document: Edition) -> bool:
        return document.has_sessions

    def decorate(self, document: Edition, hits: list[Hit]) -> None:
        found: list[list[tuple[Opened, Piece, Annotation]]] = [[] for _ in hits]
        for opened in self._sessions.of(document):
            within = [opened.layout.overlapping(hit.start, hit.end) for hit in hits]
            stored = self._store.annotations_of(opened.session, (piece for pieces in within for piece in pieces))
            written = {position: annotation for position, annotation in stored.items() if not annotation.is_empty}
            for of_hit, pieces in zip(found, within, strict=True):
                of_hit += [(opened, piece, written[piece.position]) for piece in pieces if piece.position in written]
        for hit, of_hit in zip(hits, found, strict=True):
            annotations = [_in_brief(*each) for each in of_hit]
            related = {
                (each.relation_type, each.chunk_id): each.model_dump()
                for opened, _, annotation in of_hit
                for each in related_to(opened, annotation)
            }
            hit.annotations = sharing(annotations, ANNOTATIONS_ROOM)
            hit.related = [Related(**each) for each in sharing(related.values(), _RELATED_ROOM)]
            left_out = {"annotations": len(hit.annotations) < len(of_hit), "related": len(hit.related) < len(related)}
            hit.shortened = [*hit.shortened, *(name for name, is_cut in left_out.items() if is_cut)]

    def purge(self, document_id: str) -> None:
        for session in [*self._store.starting_with(f"{document_id}.")]:
            self._store.delete(session)


def written_on(opened: Opened, start: int, end: int) -> list[dict[str, Any]]:
    """The annotations that overlap a range, as a hit shows them."""
    pieces = opened.layout.overlapping(start, end)
    stored = opened.store.annotations_of(opened.session, pieces)
    written = {position: annotation for position, annotation in stored.items() if not annotation.is_empty}
    return [_in_brief(opened, piece, written[piece.position]) for piece in pieces if piece.position in written]


def related_to(opened: Opened, annotation: Annotation) -> list[Related]:
    targets = [(kind, opened.layout.by_id[target]) for kind, target in annotation.links]
    return [
        Related(relation_type=kind, chunk_id=to.id, page=to.page, start=to.start, end=to.end, text=opened.text(to))
        for kind, to in targets
    ]


def note_on(start: int, end: int, annotation: Annotation) -> Note:
    words = [annotation.summary, ", ".join(annotation.keywords), ", ".join(annotation.tags)]
    values = {"category": annotation.categories, "subtype": list(annotation.subtypes.values()), "tag": annotation.tags}
    facets = tuple(facet(kind, value) for kind in values for value in values[kind])
    return Note(start, end, "\n".join(filter(None, words)), facets)


def _in_brief(opened: Opened, piece: Piece, annotation: Annotation) -> dict[str, Any]:
    place = {"session_id": opened.session.id, "chunk_id": piece.id, "start": piece.start, "end": piece.end}
    return place | annotation.model_dump(exclude_defaults=True)
