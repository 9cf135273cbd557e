"""Starts, opens and expires the sessions of one workspace."""

import difflib
import json
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Final

from postil.annotation.checks import taxonomy_faults
from postil.annotation.config import Config, Source, check_chunk_count
from postil.annotation.model import Annotation, Layout, Piece, Session, Unit
from postil.annotation.store import CONFIG_PREFIX, SessionStore, session_id_of
from postil.annotation.taxonomy import Taxonomy, default_taxonomy
from postil.annotation.units import pieces_of
from postil.annotation.validation_errors import refusal, shown
from postil.catalog import transitions
from postil.catalog.contents import Contents
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, Edition
from postil.catalog.tasks import Tasks
from postil.catalog.views import iso_time
from postil.errors import Expired, InvalidArgument, NotFound
from postil.settings import Settings

IDLE_SECONDS: Final = 30 * 24 * 3600
# Renewing on every call would make the header the one record that all writers fight over.
_RENEW_AFTER_SECONDS = 600
# Longer than any call runs, so that none can still write to a session that is being deleted.
_DELETE_AFTER_SECONDS = 3600


@dataclass
class Opened:
    """A session that exists, for the length of one call."""

    store: SessionStore
    session: Session
    document: Edition | None
    """With the reading that the session is on, which may no longer be the published one."""

    @cached_property
    def layout(self) -> Layout:
        return self.store.layout(self.session)

    @cached_property
    def source(self) -> Source:
        return self.store.source(self.session, self.document)

    def text(self, piece: Piece) -> str:
        return piece.text(self.source.text)

    def metadata(self, piece: Piece) -> dict[str, Any]:
        return dict(json.loads(self.source.metadata.get(piece.id, "{}")))

    def annotations(self) -> dict[int, Annotation]:
        """By position."""
        return dict(self.store.annotations(self.session))

    def walk(self, pieces: Sequence[Piece], step: int = 1000) -> Iterator[tuple[Piece, Annotation]]:
        """Each of `pieces`, which are in order, with its annotation. Reads no further than it is followed."""
        stored = self.store.annotations(self.session, pieces[0].position if pieces else 0, step)
        blank = Annotation()
        position, annotation = -1, blank
        for piece in pieces:
            while position < piece.position:
                position, annotation = next(stored, (pieces[-1].position + 1, blank))
            yield piece, annotation if position == piece.position else blank


class Sessions:
    def __init__(self, settings: Settings, catalog: Catalog, contents: Contents, tasks: Tasks) -> None:
        self.settings, self.catalog, self.contents, self.tasks = settings, catalog, contents, tasks
        self.store = SessionStore(catalog.records, contents, catalog.workspace)

    def start_from_config(self, config: Config, taxonomy: Taxonomy | None) -> Opened:
        session = Session(
            id=CONFIG_PREFIX + secrets.token_hex(8),
            taxonomy=taxonomy or default_taxonomy(self.settings.taxonomy),
            expires=time.time() + IDLE_SECONDS,
            chunk_count=len(config.pieces),
        )
        self.catalog.state.establish()
        # The header first: nobody has the id yet, and after a crash it leads the sweep to the blobs.
        self.store.change(session.id, lambda _: session)
        self.store.put_layout(session, config.pieces, config.source)
        return Opened(self.store, session, None)

    def start_on_document(self, document_id: str, unit: Unit, taxonomy: Taxonomy | None) -> Opened:
        """Resumes the session, if there is one."""
        document = self.catalog.require_published(document_id)
        if not document.is_touched:
            self.catalog.commit(document.id, transitions.note_touch)
        if session := self.store.get(session_id_of(document, unit)):
            opened = Opened(self.store, session, document)
        else:
            pieces = pieces_of(self.contents, document, unit)
            opened = self.create(document, unit, taxonomy or default_taxonomy(self.settings.taxonomy), pieces)
        if taxonomy and taxonomy != opened.session.taxonomy:
            self._change_taxonomy(opened, taxonomy)
        return opened

    def create(self, document: Edition, unit: Unit, taxonomy: Taxonomy, pieces: list[Piece]) -> Opened:
        """Of two callers at once, both get the first one's session."""
        if not pieces:
            remedy = 'Try `unit: "passage"`.' if document.reading.chunk_count else "See its warnings in knowledge-show."
            raise InvalidArgument(f"Document {document.id} has no {unit}s, so no content to annotate. {remedy}")
        remedy = 'Use `unit: "passage"`, or split the document.' if unit == "row" else "Split the document."
        check_chunk_count(len(pieces), self.settings, remedy)
        session = Session(
            id=session_id_of(document, unit),
            taxonomy=taxonomy,
            document_id=document.id,
            reading=document.reading.number,
            unit=unit,
            chunk_count=len(pieces),
        )
        self.catalog.commit(document.id, transitions.note_session)
        self.store.put_layout(session, pieces)
        return Opened(
            self.store, self.store.change(session.id, lambda old: None if old else session) or session, document
        )

    def of(self, document: Edition) -> list[Opened]:
        """The sessions on the document's present text."""
        return [Opened(self.store, session, document) for session in self.store.of_reading(document)]

    def open(self, session_id: str) -> Opened:
        session = self.store.get(session_id)
        if session is None:
            raise self._unknown(session_id)
        if session.document_id:
            document = self.catalog.get(session.document_id)
            if document is None:
                raise self._gone(session.id)
            return self.on(document, session)
        assert session.expires is not None
        renewed = time.time() + IDLE_SECONDS
        if session.has_expired:
            raise Expired(
                f"`session_id`: session {session.id} expired at {iso_time(session.expires)}, after 30 idle days. "
                "Call start_session with the config again."
            )
        if renewed - session.expires > _RENEW_AFTER_SECONDS:
            self.store.change(session.id, lambda old: old and old.but(expires=renewed))
        return Opened(self.store, session, None)

    def on(self, document: DocumentRecord, session: Session) -> Opened:
        # Only the number leads to a text. The pages are the same in every reading.
        reading = (document.published or document.draft.reading).but(number=session.reading)
        return Opened(self.store, session, document.in_reading(reading))

    def confirm_write(self, session: Session) -> None:
        """Call after a write. A replaced document is removed if it has no annotation, so the first one may race that.

        Touching the document's record makes a retirement that is under way look again.
        """
        if session.document_id and not session.is_written:
            if self.catalog.commit(session.document_id, transitions.note_writing) is None:
                raise self._gone(session.id)
            self.store.change(session.id, lambda old: old and old.but(is_written=True))

    def drop_expired(self, now: float, deadline: float) -> None:
        """Stops at `deadline`, on the monotonic clock."""
        for session in self.store.starting_with(CONFIG_PREFIX):
            if time.monotonic() > deadline:
                return
            if session.expires and now > session.expires + _DELETE_AFTER_SECONDS:
                self.store.delete(session)

    def _change_taxonomy(self, opened: Opened, taxonomy: Taxonomy) -> None:
        for piece, annotation in opened.walk(opened.layout.pieces):
            if faults := taxonomy_faults(taxonomy, annotation):
                lead = (
                    f"The document has a session already, and its chunk {shown(piece.id)} does not fit the new "
                    "`taxonomy`. Leave `taxonomy` out to resume, or add the terms in use to it. Under the new one:"
                )
                raise refusal(lead, faults)
        opened.session = opened.session.but(taxonomy=taxonomy)
        self.store.change(opened.session.id, lambda old: old and old.but(taxonomy=taxonomy))

    def _unknown(self, session_id: str) -> NotFound:
        """Offers only what the caller may have meant: any other session would be someone else's work."""
        if document := self.catalog.get(session_id[:16]):
            opened = self.of(document.edition) if document.edition else []
            options = [each.session.id for each in opened]
        elif replaced := self.catalog.replaced(session_id[:16]):
            return replaced
        else:
            known = [session.id for session in islice(self.store.starting_with(CONFIG_PREFIX), 200)]
            options = difflib.get_close_matches(session_id[:80], known, cutoff=0.85)
        return NotFound(
            f"`session_id`: there is no session {shown(session_id)}; it is unknown or has expired. A session must be "
            "started first: call start_session, and pass the `session_id` that it returns.",
            options or None,
        )

    def _gone(self, session_id: str) -> NotFound:
        return self.catalog.replaced(session_id[:16]) or NotFound(
            f"`session_id`: session {session_id} went when its document was removed or replaced. "
            "Find the present document with knowledge-show, and call start_session on it."
        )
