"""Gives a document's next version its sessions, and tells which of its chunks the notes belong on."""

from postil.annotation.checks import taxonomy_faults
from postil.annotation.model import CarryOver, Session
from postil.annotation.sessions import Opened, Sessions
from postil.annotation.store import session_id_of
from postil.annotation.taxonomy import Taxonomy
from postil.annotation.units import pieces_of
from postil.catalog.model import Edition
from postil.notes.carrying import Carrier, Fit, merged
from postil.notes.model import Note, Range
from postil.text.words import trimmed

_REVIEWS_NAMED = 100


def carried_to_session(
    sessions: Sessions, old: Opened, document: Edition, carrier: Carrier, notes: list[Note]
) -> list[Note]:
    """The old session's notes, as they stand on the document. Its session is made ready to hold them."""
    unit, store = old.session.unit, sessions.store
    assert unit is not None
    if session := store.get(session_id_of(document, unit)):
        new = sessions.opened(session, document)
    else:
        new = sessions.create(document, unit, old.session.taxonomy, pieces_of(sessions.contents, document, unit))
    moved = carrier.carried(notes, onto_chunks(old, new, carrier))

    report = None if all(note.is_deleted for note in moved) else _report(old, new, moved)

    def take_over(now: Session | None) -> Session | None:
        if now is None:
            return None
        stamp = max(now.taxonomy_stamp, old.session.taxonomy_stamp)
        taxonomy = _taxonomy_of(old.session, now, new, moved)
        after = now.but(taxonomy=taxonomy, taxonomy_stamp=stamp, carry_over=report or now.carry_over)
        return None if after == now else after

    store.change(new.session.id, take_over)
    return moved


def _taxonomy_of(old: Session, present: Session, opened: Opened, moved: list[Note]) -> Taxonomy:
    """The one that was given last, with the other's terms too if a note uses them."""
    if old.taxonomy == present.taxonomy:
        return present.taxonomy
    later, earlier = (old, present) if old.taxonomy_stamp > present.taxonomy_stamp else (present, old)
    standing = merged(opened.notes.scan(opened.shelf), moved).values()
    if any(taxonomy_faults(later.taxonomy, opened.annotation(note)) for note in standing):
        return later.taxonomy.joined(earlier.taxonomy)
    return later.taxonomy


def onto_chunks(old: Opened, new: Opened, carrier: Carrier) -> Fit:
    text = carrier.map.new.text

    def fit(was: Range, place: Range) -> Range | None:
        words = trimmed(text, place.start, place.end)
        pieces = new.layout.overlapping(*words)
        is_only_read_again = carrier.is_rereading and was.previous is None
        if len(pieces) != 1 or trimmed(text, pieces[0].start, pieces[0].end) != words:
            # A chunk that has grown says something else. One that a rereading has only cut elsewhere does not.
            return None if was.is_chunk and not is_only_read_again else place
        # Under other names of its columns, a row means something else.
        must_keep_header = was.is_chunk and was.previous is None and not carrier.is_rereading
        if must_keep_header and old.piece_on(was).header.split() != pieces[0].header.split():
            return None
        return new.range_of(pieces[0])

    return fit


def _report(old: Opened, new: Opened, moved: list[Note]) -> CarryOver:
    placed = sorted((note for note in moved if note.is_placed), key=lambda note: note.key)
    stale = [note for note in moved if note.is_stale and not note.is_settled]
    relations = sum(len(note.standing_links) for note in placed)
    bereft = [note for note in placed if note.standing_links != note.links]
    return CarryOver(
        from_session_id=old.session.id,
        carried=sum(note.is_listed for note in placed),
        not_carried=sum(bool(note.fields) for note in stale),
        relations_carried=relations,
        relations_not_carried=sum(len(note.links) for note in [*placed, *stale]) - relations,
        review_chunk_ids=[new.piece_on(note.ranges[0]).id for note in bereft[:_REVIEWS_NAMED]],
    )
