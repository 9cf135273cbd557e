"""Where sessions lie: a header in Records, the list of chunks in Blobs, and a record for each annotated chunk.

So a write touches one small record, whatever the size of the session, and writers of different chunks never meet.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Final, TypeVar, get_args

from postil.annotation.config import Source
from postil.annotation.counts import Counts, Group, Wanted, count_from, groups_of
from postil.annotation.model import Annotation, Layout, Piece, Session, Unit
from postil.catalog.contents import Contents, Packed, Recent
from postil.catalog.model import Edition
from postil.storage.records import Json, Records, Stale

T = TypeVar("T")
R = TypeVar("R")

CONFIG_PREFIX: Final = "session-"

_ID = re.compile(rf"{CONFIG_PREFIX}[0-9a-f]{{16}}|[0-9a-f]{{16}}\.[0-9]{{1,9}}-(passage|row)")
_PIECES = Packed[list[Piece]](list[Piece])
_SOURCE = Packed[Source](Source)
# boto3 keeps ten connections.
_THREADS = 8

_recent = Recent(capacity=48_000_000)


def session_id_of(document: Edition, unit: Unit) -> str:
    """Known in advance, so that two callers start the same session, and a search finds it without a listing."""
    return f"{document.text_key}-{unit}"


def in_parallel(action: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Records has no batch write, and each write to a cloud takes a round trip."""
    if len(items) <= 2:
        return [action(item) for item in items]
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(action, items))


class SessionStore:
    def __init__(self, records: Records, contents: Contents, workspace: str) -> None:
        self._records, self._contents, self._workspace = records, contents, workspace
        self.blobs = contents.blobs
        self._headers = f"{workspace}/sessions"
        self._counts = Counts(records, workspace)

    def get(self, session_id: str) -> Session | None:
        record = self._records.get(self._headers, session_id) if _ID.fullmatch(session_id) else None
        return Session.model_validate(record.value) if record else None

    def of_reading(self, document: Edition) -> list[Session]:
        found = self._records.get_many(self._headers, [session_id_of(document, unit) for unit in get_args(Unit)])
        return [Session.model_validate(found[key].value) for key in sorted(found)]

    def starting_with(self, prefix: str) -> Iterator[Session]:
        return (Session.model_validate(record.value) for record in self._records.scan(self._headers, prefix, step=200))

    def change(self, session_id: str, change: Callable[[Session | None], Session | None]) -> Session | None:
        def apply(value: Json | None) -> Json | None:
            changed = change(Session.model_validate(value) if value else None)
            return changed.model_dump(mode="json") if changed else None

        value = self._records.update(self._headers, session_id, apply)
        return Session.model_validate(value) if value else None

    def delete(self, session: Session) -> None:
        """The header goes last, so that a run that is cut short is taken up again."""
        partition = self._partition(session)
        while records := self._records.page(partition):
            in_parallel(lambda record: self._records.delete(partition, record.key), records)
        self.blobs.delete_under(self.folder(session))
        self._counts.delete(session.id)
        self._records.delete(self._headers, session.id)

    def folder(self, session: Session) -> str:
        owner = self._contents.folder(session.document_id) if session.document_id else self._workspace
        return f"{owner}/sessions/{session.id}"

    def put_layout(self, session: Session, pieces: list[Piece], source: Source | None = None) -> None:
        self.blobs.put(f"{self.folder(session)}/chunks-{session.layout}.json.gz", _PIECES.pack(pieces))
        if source:
            self.blobs.put(f"{self.folder(session)}/source.json.gz", _SOURCE.pack(source))

    def layout(self, session: Session) -> Layout:
        key = f"{self.folder(session)}/chunks-{session.layout}.json.gz"
        return _recent.get(
            key, lambda: Layout(_PIECES.unpack(self.blobs.get(key))), lambda layout: 500 * len(layout.pieces) + 500
        )

    def source(self, session: Session, document: Edition | None) -> Source:
        """The text that the session's ranges lie in."""
        if document:
            return Source(self._contents.reading(document).text, {})
        key = f"{self.folder(session)}/source.json.gz"
        return _recent.get(
            key,
            lambda: _SOURCE.unpack(self.blobs.get(key)),
            lambda source: 2 * len(source.text) + sum(len(each) + 150 for each in source.metadata.values()) + 500,
        )

    def annotations(self, session: Session, start: int = 0, step: int = 1000) -> Iterator[tuple[int, Annotation]]:
        """By position, from `start`. One that was emptied stays as a record, so that no carry-over fills it again."""
        for record in self._records.scan(self._partition(session), "", _key(start - 1) if start else None, step):
            yield int(record.key), _parsed(record.value)

    def annotations_of(self, session: Session, pieces: Iterable[Piece]) -> dict[int, Annotation]:
        found = self._records.get_many(self._partition(session), {_key(piece.position) for piece in pieces})
        return {int(key): _parsed(record.value) for key, record in found.items()}

    def annotate(
        self, session: Session, pieces: Sequence[Piece], change: Callable[[Piece, Annotation], Annotation]
    ) -> list[Annotation]:
        """One read for all, and a compare-and-swap for each."""
        partition = self._partition(session)
        seen = self._records.get_many(partition, [_key(piece.position) for piece in pieces])

        def write(piece: Piece) -> Annotation:
            def apply(value: Json | None) -> Json | None:
                old = _parsed(value)
                new = change(piece, old)
                if new == old:
                    return None
                return new.model_dump(exclude_defaults=True) | {"version": old.version + 1}

            return _parsed(self._records.update(partition, _key(piece.position), apply, seen))

        with self._writing(session):
            return in_parallel(write, pieces)

    def fill(self, session: Session, annotations: Mapping[int, Annotation]) -> None:
        """Writes those, by position, whose chunks nobody has written to."""

        def put(position: int) -> None:
            value = annotations[position].model_dump(exclude_defaults=True)
            with suppress(Stale):
                self._records.put(self._partition(session), _key(position), value, expected=None)

        taken = {position for position, _ in self.annotations(session)}
        with self._writing(session):
            in_parallel(put, [position for position in annotations if position not in taken])

    def count(self, sessions: Sequence[Session], wanted: Wanted) -> list[int]:
        """For each session, how many of its annotations are wanted. Only one that was just written to is read."""
        stored = self._counts.stored(session.id for session in sessions)
        known = {session.id: count_from(stored.get(session.id), wanted) for session in sessions}
        unknown = [session for session in sessions if known[session.id] is None]
        for session, groups in zip(unknown, in_parallel(self.recount, unknown), strict=True):
            known[session.id] = sum(count for group, count in groups.items() if wanted.takes_group(group))
        return [known[session.id] or 0 for session in sessions]

    def recount(self, session: Session) -> Counter[Group]:
        """A config's session keeps no counts. Nothing would mend them after a crash."""

        def annotations() -> Iterator[Annotation]:
            return (each for _, each in self.annotations(session))

        if session.document_id is None:
            return groups_of(annotations())
        return self._counts.recount(session.id, annotations)

    @contextmanager
    def _writing(self, session: Session) -> Iterator[None]:
        # After a crash before the counts are voided, the sweep has the document's sessions counted again.
        try:
            yield
        finally:
            if session.document_id:
                self._counts.void(session.id)

    def _partition(self, session: Session) -> str:
        return f"{self._workspace}/annotations/{session.id}"


def _parsed(value: Json | None) -> Annotation:
    """One that was carried over, imported, or written by an earlier release has been written once."""
    return Annotation() if value is None else Annotation.model_validate({"version": 1} | value)


def _key(position: int) -> str:
    return f"{position:016d}"
