"""For a chunk whose text a revision changed, what stood in its place before."""

from dataclasses import dataclass
from functools import cached_property

from postil.annotation.model import Annotation, Layout, Piece
from postil.annotation.sessions import Opened, Sessions
from postil.annotation.store import session_id_of
from postil.annotation.units import pieces_of
from postil.catalog.model import Edition
from postil.notes.model import UNPLACED
from postil.text.comparing import Unit, compare, moved_rows


@dataclass(frozen=True)
class Former:
    document_id: str
    text: str
    annotation: Annotation


class Formers:
    """From the previous version while that is kept, and from the notes that were left behind in any case."""

    def __init__(self, sessions: Sessions, opened: Opened) -> None:
        self._version = _PreviousVersion.of(sessions, opened)
        self._left: dict[str, Former] = {}
        stale = opened.notes.scan(opened.shelf, after=UNPLACED) if opened.session.carry_over else []
        for note in sorted(stale, key=lambda note: note.stamp):
            for stood in note.ranges:
                if stood.previous and stood.is_chunk and note.fields and not note.is_settled:
                    former = Former(stood.previous.document_id, stood.previous.text, opened.annotation(note))
                    self._left |= {piece.id: former for piece in opened.layout.overlapping(stood.start, stood.end)}

    def of_piece(self, piece: Piece) -> Former | None:
        kept = self._version.of_piece(piece) if self._version else None
        if kept and not kept.annotation.is_empty:
            return kept
        return self._left.get(piece.id, kept)


class _PreviousVersion:
    """The version before a session's, for as long as that one is kept."""

    def __init__(self, sessions: Sessions, opened: Opened, document: Edition) -> None:
        self._sessions = sessions
        self._opened = opened
        self._document = document
        assert opened.session.unit is not None
        self._unit = opened.session.unit
        self._session = sessions.store.get(session_id_of(document, self._unit))

    @classmethod
    def of(cls, sessions: Sessions, opened: Opened) -> "_PreviousVersion | None":
        if opened.document is None:
            return None
        report = opened.session.carry_over
        # The annotations may have come from an earlier reading, or from before a version that stood only briefly.
        source = sessions.store.get(report.from_session_id) if report else None
        document = sessions.catalog.get(source.document_id if source else opened.document.replaces)
        if document is None or document.published is None:
            return None
        reading = document.published.but(number=source.reading) if source else document.published
        return cls(sessions, opened, document.in_reading(reading))

    def of_piece(self, piece: Piece) -> Former | None:
        old = self._changed.get(piece.id)
        if old is None:
            return None
        annotation = Annotation()
        if self._session:
            (annotation,) = self._sessions.opened(self._session, self._document).annotations_of([old])
        return Former(self._document.id, old.text(self._text), annotation)

    @cached_property
    def _text(self) -> str:
        return self._sessions.contents.reading(self._document).text

    @cached_property
    def _changed(self) -> dict[str, Piece]:
        """By the new chunk's id, the old chunk."""
        if self._session:
            old = self._sessions.store.layout(self._session)
        else:
            old = Layout(pieces_of(self._sessions.contents, self._document, self._unit))
        new = self._opened.layout
        # Rows are paired without their header, which they all share. If only that differs, each of them has changed.
        units = self._units(old, self._text), self._units(new, self._opened.source.text)
        comparison = compare(*units)
        changed = {}
        for before, after in [*comparison.changes, *comparison.unchanged, *moved_rows(*units, comparison.changes)]:
            if before is not None and after is not None:
                was, now = old.pieces[before], new.pieces[after]
                if was.text(self._text).split() != self._opened.text(now).split():
                    changed[now.id] = was
        return changed

    def _units(self, layout: Layout, text: str) -> list[Unit]:
        are_rows = self._unit == "row"
        return [Unit.of(text[each.start : each.end], are_rows and bool(each.header)) for each in layout.pieces]
