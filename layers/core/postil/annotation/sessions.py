"""Starts, opens and expires the sessions of one workspace."""

import difflib
import json
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Final

from postil.annotation.checks import piece_named, taxonomy_faults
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
from postil.notes.model import Link, Note, Range, Shelf, range_key
from postil.notes.store import NoteStore
from postil.notes.writing import Writes
from postil.settings import Settings

IDLE_SECONDS: Final = 30 * 24 * 3600
# Renewing on every call would make the header the one record that all writers fight over.
_RENEW_AFTER_SECONDS = 600
# Longer than any call runs, so that none can still write to a session that is being deleted.
_DELETE_AFTER_SECONDS = 3600


@dataclass
class Opened:
    """A session that exists, for the length of one call. It shows notes as the annotations of its chunks."""

    store: SessionStore
    notes: NoteStore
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

    @property
    def shelf(self) -> Shelf:
        return shelf_of(self.session)

    def range_of(self, piece: Piece) -> Range:
        """A config's chunks may be empty, so its notes count in positions, and not in characters."""
        if self.document is None:
            return Range(start=piece.position, end=piece.position + 1, is_chunk=True)
        return Range(start=piece.start, end=piece.end, page=piece.page, is_chunk=piece.id in self.layout.by_id)

    def key_of(self, piece: Piece) -> str:
        if self.document is None:
            return range_key(piece.position, piece.position + 1)
        return range_key(piece.start, piece.end)

    def piece_on(self, place: Range) -> Piece:
        if self.document is None:
            return self.layout.pieces[self.layout.place_of(place.start)]
        return self.layout.on(place.start, place.end)

    def annotation(self, note: Note | None) -> Annotation:
        if note is None:
            return Annotation()
        relations: dict[str, list[str]] = {}
        for link in note.standing_links:
            relations.setdefault(link.kind, []).append(self.piece_on(link.to).id)
        return Annotation.of(note).but(relations=relations) if relations else Annotation.of(note)

    def note(self, piece: Piece, annotation: Annotation) -> Note:
        links = [Link(kind=kind, to=self.range_of(piece_named(self.layout, to))) for kind, to in annotation.links]
        fields = annotation.model_dump(exclude_defaults=True, exclude={"relations"})
        return Note(origin=self.shelf.origin, ranges=[self.range_of(piece)], fields=fields, links=links)

    def written(self) -> list[tuple[Piece, Annotation]]:
        """The chunks and phrases that have an annotation or a relation, and those that relations point to."""
        found: dict[Piece, Annotation] = {}
        for note in self.notes.scan(self.shelf):
            if note.is_placed and (note.fields or note.standing_links):
                found[self.piece_on(note.ranges[0])] = self.annotation(note)
                for link in note.standing_links:
                    found.setdefault(self.piece_on(link.to), Annotation())
        return sorted(found.items(), key=lambda each: self.key_of(each[0]))

    def annotations_of(self, pieces: Sequence[Piece]) -> list[Annotation]:
        notes = self.notes.get_many(self.shelf, map(self.key_of, pieces))
        return [self.annotation(notes.get(self.key_of(piece))) for piece in pieces]

    def walk(self, pieces: Sequence[Piece], step: int = 1000) -> Iterator[tuple[Piece, Annotation]]:
        """Each of `pieces`, which are in order, with its annotation. Reads no further than it is followed."""
        if not pieces:
            return
        # A key without its last digit sorts just before it.
        stored = self.notes.scan(self.shelf, self.key_of(pieces[0])[:-1], step)
        note = next(stored, None)
        blank = Annotation()
        for piece in pieces:
            key = self.key_of(piece)
            while note and note.key < key:
                note = next(stored, None)
            yield piece, self.annotation(note) if note and note.key == key else blank


def shelf_of(session: Session) -> Shelf:
    return Shelf(session.document_id or session.id, session.reading or 0, session.unit or "config")


class Sessions:
    def __init__(
        self, settings: Settings, catalog: Catalog, contents: Contents, tasks: Tasks, notes: NoteStore, writes: Writes
    ) -> None:
        self.settings, self.catalog, self.contents, self.tasks = settings, catalog, contents, tasks
        self.notes, self.writes = notes, writes
        self.store = SessionStore(catalog.records, contents, catalog.workspace)

    def opened(self, session: Session, document: Edition | None) -> Opened:
        return Opened(self.store, self.notes, session, document)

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
        return self.opened(session, None)

    def start_on_document(self, document_id: str, unit: Unit, taxonomy: Taxonomy | None) -> Opened:
        """Resumes the session, if there is one."""
        document = self.catalog.require_published(document_id)
        opened = self.resume_or_create(document, unit, taxonomy or default_taxonomy(self.settings.taxonomy))
        is_first_given = document.standing == "live" and not opened.session.taxonomy_stamp
        if taxonomy and (is_first_given or taxonomy != opened.session.taxonomy):
            self._change_taxonomy(opened, taxonomy)
        return opened

    def resume_or_create(
        self, document: Edition, unit: Unit, taxonomy: Taxonomy, cut: Callable[[list[Piece]], list[Piece]] = list
    ) -> Opened:
        """`cut` may change the usual chunks of a new session."""
        if session := self.store.get(session_id_of(document, unit)):
            return self.opened(session, document)
        pieces = cut(pieces_of(self.contents, document, unit))
        if not pieces:
            remedy = 'Try `unit: "passage"`.' if document.reading.chunk_count else "See its warnings in knowledge-show."
            raise InvalidArgument(f"Document {document.id} has no {unit}s, so no content to annotate. {remedy}")
        remedy = 'Use `unit: "passage"`, or split the document.' if unit == "row" else "Split the document."
        check_chunk_count(len(pieces), self.settings, remedy)
        return self.create(document, unit, taxonomy, pieces)

    def create(self, document: Edition, unit: Unit, taxonomy: Taxonomy, pieces: list[Piece]) -> Opened:
        """Of two callers at once, both get the first one's session."""
        session = Session(
            id=session_id_of(document, unit),
            taxonomy=taxonomy,
            document_id=document.id,
            reading=document.reading.number,
            unit=unit,
            chunk_count=len(pieces),
        )
        self.catalog.commit(document.id, transitions.expect_notes)
        self.store.put_layout(session, pieces)
        return self.opened(self.store.change(session.id, lambda old: None if old else session) or session, document)

    def of(self, document: Edition) -> list[Opened]:
        """The sessions on the document's present text."""
        return [self.opened(session, document) for session in self.store.of_reading(document)]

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
        return self.opened(session, None)

    def on(self, document: DocumentRecord, session: Session) -> Opened:
        # Only the number leads to a text. The pages are the same in every reading.
        reading = (document.published or document.draft.reading).but(number=session.reading)
        return self.opened(session, document.in_reading(reading))

    def drop_expired(self, now: float, deadline: float) -> None:
        """Stops at `deadline`, on the monotonic clock."""
        for session in self.store.starting_with(CONFIG_PREFIX):
            if time.monotonic() > deadline:
                return
            if session.expires and now > session.expires + _DELETE_AFTER_SECONDS:
                self.notes.purge(session.id)
                self.store.delete(session)

    def _change_taxonomy(self, opened: Opened, taxonomy: Taxonomy) -> None:
        assert opened.document is not None
        self.writes.require_current(opened.document)
        for piece, annotation in opened.written():
            if faults := taxonomy_faults(taxonomy, annotation):
                lead = (
                    f"The document has a session already, and its chunk {shown(piece.id)} does not fit the new "
                    "`taxonomy`. Leave `taxonomy` out to resume, or add the terms in use to it. Under the new one:"
                )
                raise refusal(lead, faults)
        with self.writes.on(opened.document, author=None) as writing:

            def change(old: Session | None) -> Session | None:
                return old and old.but(taxonomy=taxonomy, taxonomy_stamp=max(writing.stamp, old.taxonomy_stamp + 1))

            opened.session = self.store.change(opened.session.id, change) or opened.session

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
