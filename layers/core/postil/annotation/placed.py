"""The notes on a reading, of whatever origin, as the annotations that hits, diffs and the viewer show."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from postil.annotation.model import Annotation
from postil.annotation.sessions import Opened, Sessions
from postil.catalog.model import Edition
from postil.notes.model import Note, Range
from postil.search.hits import Related


@dataclass(frozen=True, slots=True)
class Placed:
    """A note on one of its ranges."""

    note: Note
    range: Range
    opened: Opened | None
    """Its session, if it was written in one."""

    @property
    def annotation(self) -> Annotation:
        return self.opened.annotation(self.note) if self.opened else Annotation.of(self.note)

    def in_brief(self) -> dict[str, Any]:
        """As a hit shows it."""
        place = {
            "session_id": self.opened.session.id if self.opened else None,
            "chunk_id": self.opened.piece_on(self.range).id if self.opened else None,
            "start": self.range.start,
            "end": self.range.end,
        }
        return place | self.annotation.model_dump(exclude_defaults=True)

    def related(self) -> list[Related]:
        if self.opened is None:
            return []
        related = []
        for link in self.note.standing_links:
            to = self.opened.piece_on(link.to)
            text = self.opened.text(to)
            related.append(
                Related(relation_type=link.kind, chunk_id=to.id, page=to.page, start=to.start, end=to.end, text=text)
            )
        return related


class PlacedNotes:
    def __init__(self, sessions: Sessions, document: Edition) -> None:
        shelves = sessions.notes.on(document) if document.has_notes else {}
        opened = {each.shelf.origin: each for each in sessions.of(document)} if shelves else {}
        self.all: list[Placed] = []
        """By origin, and then in reading order."""
        for origin, notes in shelves.items():
            for note in notes:
                if note.is_placed and (note.fields or note.standing_links):
                    self.all += [Placed(note, each, opened.get(origin)) for each in note.ranges]
        self._by_start = sorted(range(len(self.all)), key=lambda at: self.all[at].range.start)
        self._reaches = list(accumulate((self.all[at].range.end for at in self._by_start), max))

    def overlapping(self, start: int, end: int) -> list[Placed]:
        first = bisect_right(self._reaches, start)
        beyond = bisect_left(self._by_start, end, key=lambda at: self.all[at].range.start)
        near = (self.all[at] for at in sorted(self._by_start[first:beyond]))
        return [each for each in near if each.range.overlaps(start, end)]
