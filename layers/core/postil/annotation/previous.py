"""For a chunk whose text a revision changed, what stood in its place before."""

from dataclasses import dataclass
from functools import cached_property

from postil.annotation.model import Annotation, Layout, Piece
from postil.annotation.sessions import Opened, Sessions
from postil.annotation.store import session_id_of
from postil.annotation.units import pieces_of
from postil.catalog.model import Edition
from postil.text.comparing import Unit, compare, moved_rows


@dataclass(frozen=True)
class Former:
    document_id: str
    text: str
    annotation: Annotation


class PreviousVersion:
    """The version before a session's, for as long as that one is kept."""

    def __init__(self, sessions: Sessions, opened: Opened, document: Edition) -> None:
        self._sessions = sessions
        self._opened = opened
        self._document = document
        assert opened.session.unit is not None
        self._unit = opened.session.unit
        self._session = sessions.store.get(session_id_of(document, self._unit))

    @classmethod
    def of(cls, sessions: Sessions, opened: Opened) -> "PreviousVersion | None":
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
        written = self._sessions.store.annotations_of(self._session, [old]) if self._session else {}
        return Former(self._document.id, old.text(self._text), written.get(old.position, Annotation()))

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
