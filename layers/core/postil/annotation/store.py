"""Where sessions lie: a header in Records, and the list of chunks in Blobs. What is written in them is notes."""

import re
from collections.abc import Callable, Iterator
from typing import Final, get_args

from postil.annotation.config import Source
from postil.annotation.model import Layout, Piece, Session, Unit
from postil.catalog.contents import Contents, Packed, Recent
from postil.catalog.model import Edition
from postil.storage.records import Json, Records

CONFIG_PREFIX: Final = "session-"

_ID = re.compile(rf"{CONFIG_PREFIX}[0-9a-f]{{16}}|[0-9a-f]{{16}}\.[0-9]{{1,9}}-(passage|row)")
_PIECES = Packed[list[Piece]](list[Piece])
_SOURCE = Packed[Source](Source)

_recent = Recent(capacity=48_000_000)


def session_id_of(document: Edition, unit: Unit) -> str:
    """Known in advance, so that two callers start the same session, and a search finds it without a listing."""
    return f"{document.text_key}-{unit}"


class SessionStore:
    def __init__(self, records: Records, contents: Contents, workspace: str) -> None:
        self._records, self._contents, self._workspace = records, contents, workspace
        self.blobs = contents.blobs
        self._headers = f"{workspace}/sessions"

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
        self.blobs.delete_under(self.folder(session))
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
            key,
            lambda: Layout(_PIECES.unpack(self.blobs.get(key)), takes_phrases=session.document_id is not None),
            lambda layout: 500 * len(layout.pieces) + 500,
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
