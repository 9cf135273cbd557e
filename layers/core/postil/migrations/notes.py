"""Formats 1 and 2 stored sessions' annotations, imported ones and section indexes each in a way of their own."""

import gzip
import hashlib
import json
import logging
from contextlib import suppress

from postil.annotation.carry import onto_chunks
from postil.annotation.model import Annotation, Session
from postil.catalog import transitions
from postil.catalog.model import DocumentRecord, Edition, ReadingRecord
from postil.errors import Damaged
from postil.exchange.imported_annotations import imported_notes
from postil.notes.carrying import Carrier
from postil.notes.model import Note, Shelf
from postil.notes.store import in_parallel
from postil.outline.folding import folded
from postil.outline.model import Index
from postil.outline.notes import Outline, deleted, heading_id, note_of
from postil.storage.blobs import MissingBlob
from postil.storage.records import Record
from postil.text.model import Reading
from postil.wiring import Workspace

# Nothing tells when they were written. But a current version has had the last word, and any new write is later.
_EARLIER_STAMP = 1
_CURRENT_STAMP = 2

_log = logging.getLogger(__name__)


def move_annotations(workspace: Workspace, header: Record) -> None:
    """The old records go last, so a run that is cut short finds them again."""
    records, sessions = workspace.backends.records, workspace.sessions
    session = Session.model_validate({name: value for name, value in header.value.items() if name != "is_written"})
    document = workspace.catalog.get_kept(session.document_id)
    edition = _in_reading(document, session.reading or 0) if document else None
    stamp = _stamp_of(edition)
    session = session.but(taxonomy_stamp=stamp)
    with suppress(MissingBlob, Damaged):
        session = session.but(chunk_count=session.chunk_count or len(sessions.store.layout(session).pieces))
    records.put(f"{workspace.name}/sessions", session.id, session.model_dump(mode="json"))
    partition = f"{workspace.name}/annotations/{session.id}"
    stored = list(records.scan(partition))
    if stored and (document or session.document_id is None):
        opened = sessions.opened(session, edition)
        notes = []
        try:
            for record in stored:
                piece = opened.layout.at(int(record.key))
                assert piece is not None
                annotation = Annotation.model_validate({"version": 1} | record.value)
                note_id = hashlib.sha256(f"{session.id}/{record.key}".encode()).hexdigest()[:12]
                notes.append(opened.note(piece, annotation).but(id=note_id, version=annotation.version, stamp=stamp))
        except MissingBlob:
            # Without its chunks the session could not be read before either. It must not hold up all the others.
            _log.error("Session %s has lost its list of chunks, so its records stay in %s", session.id, partition)
            return
        sessions.notes.merge(opened.shelf, notes)
        sessions.notes.recount(opened.shelf)
    in_parallel(lambda record: records.delete(partition, record.key), stored)
    records.delete(f"{workspace.name}/annotation-counts", session.id)


def recover_not_carried(workspace: Workspace, header: Record) -> None:
    """What a revision did not carry was only counted, and stayed in the old session. Now the new one lists it."""
    sessions = workspace.sessions
    session = Session.model_validate(header.value)
    if session.carry_over is None or not session.carry_over.not_carried:
        return
    source = sessions.store.get(session.carry_over.from_session_id)
    document = workspace.catalog.get_kept(session.document_id)
    earlier = workspace.catalog.get_kept(source.document_id) if source else None
    if not (document and source and earlier):
        return
    before, after = _in_reading(earlier, source.reading or 0), _in_reading(document, session.reading or 0)
    old, new = sessions.opened(source, before), sessions.opened(session, after)
    with suppress(MissingBlob, Damaged):
        carrier = Carrier(workspace.contents, before, after)
        written = [note for note in sessions.notes.scan(old.shelf) if note.is_listed]
        moved = carrier.carried(written, onto_chunks(old, new, carrier))
        # The earlier stamp lets an annotation that was made anew on the changed text count as its answer.
        left = [note.but(stamp=_EARLIER_STAMP, inherited=_EARLIER_STAMP) for note in moved if note.is_stale]
        sessions.notes.merge(new.shelf, left)
        sessions.notes.recount(new.shelf)


def move_imports_and_indexes(workspace: Workspace, record: Record) -> None:
    document = workspace.catalog.get_kept(record.key)
    if document is None:
        return
    for number in document.indexes:
        _rewrite_index(workspace, _in_reading(document, number))
    if document.edition:
        _place_imports(workspace, document.edition)


def drop_imported_counts(workspace: Workspace, record: Record) -> None:
    workspace.backends.records.delete(f"{workspace.name}/imported-counts", record.key)


def _place_imports(workspace: Workspace, document: Edition) -> None:
    foreign = workspace.foreign_annotations.get(document)
    if not (foreign.annotations or foreign.doc_labels):
        return
    workspace.catalog.commit(document.id, transitions.note_touch)
    try:
        reading = workspace.contents.reading(document)
    except (MissingBlob, Damaged):
        # They are then listed without places. The export still has them as they came.
        reading = Reading("", [])
    stamp = _stamp_of(document)
    notes = [note.but(author="import", version=1, stamp=stamp) for note in imported_notes(reading, foreign)]
    if notes:
        shelf = Shelf.of(document, "imported")
        workspace.catalog.commit(document.id, transitions.expect_notes)
        workspace.sessions.notes.merge(shelf, notes)
        workspace.sessions.notes.recount(shelf)
        workspace.tasks.mark_changed([document.id], bulk=True)
    workspace.contents.blobs.delete(workspace.contents.reading_key(document, "imported-places.json.gz"))


def _rewrite_index(workspace: Workspace, document: Edition) -> None:
    """In place, since its entries stay the same."""
    assert document.index is not None
    blobs, key = workspace.contents.blobs, workspace.outlines.key(document, document.index)
    try:
        stored = json.loads(gzip.decompress(blobs.get(key)))
    except (MissingBlob, ValueError, EOFError, gzip.BadGzipFile):
        _log.error("The section index %s is gone or damaged", key)
        return
    if isinstance(stored, dict):
        return
    index, length = Index.model_validate(stored[0]), stored[1]
    stamp = _stamp_of(document)
    if not index.from_headings:
        index = index.but(generation=stamp)
    outline = Outline(length=length).revised(index, document.id, stamp)
    if index.from_headings and index.origin != "extracted":
        with suppress(MissingBlob, Damaged):
            outline = outline.but(notes=[*outline.notes, *_deleted_headings(workspace, document, index, stamp)])
    blobs.put(key, outline.packed())


def _deleted_headings(workspace: Workspace, document: Edition, index: Index, stamp: int) -> list[Note]:
    headings = workspace.outlines.from_headings(document)[0].entries
    starts = {entry.start for entry in index.entries}
    shallow = folded(headings, workspace.settings.max_index_entries)
    deep = {entry.start for entry in headings} - {entry.start for entry in shallow}
    # The first format folded extracted indexes as far as written ones. Nobody deleted what it left out.
    once_listed = shallow if starts.isdisjoint(deep) else headings
    # Nor did anyone delete a clause that is not set as a heading, for which those formats had no entry.
    were_entries = {span.start for span in workspace.contents.reading(document).spans if span.kind == "heading"}
    gone = [entry for entry in once_listed if entry.start in were_entries and entry.start not in starts]
    return [deleted(note_of(entry, f"{heading_id(entry, document.id)}-deleted", None), stamp) for entry in gone]


def _stamp_of(document: Edition | None) -> int:
    is_current = document is None or (document.standing == "live" and document.is_published)
    return _CURRENT_STAMP if is_current else _EARLIER_STAMP


def _in_reading(document: DocumentRecord, number: int) -> Edition:
    """Only the number leads to a text."""
    return document.in_reading(ReadingRecord(number=number))
