"""Brings annotations and relations over to the next version of a document."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from postil.annotation.checks import taxonomy_faults
from postil.annotation.model import CarryOver, Piece
from postil.annotation.sessions import Opened, Sessions
from postil.annotation.store import session_id_of
from postil.annotation.units import pieces_of
from postil.catalog.model import Edition
from postil.errors import InvalidArgument, LimitExceeded

_REVIEWS_NAMED = 100


class _Placed(NamedTuple):
    id: str
    text: str
    section: tuple[str, ...]
    before: str
    after: str


# The same row can stand in several tables, with another label in each. From the surest sign to the weakest:
_LIKENESSES: tuple[Callable[[_Placed], Hashable], ...] = (
    lambda chunk: (chunk.section, chunk.before, chunk.after),
    lambda chunk: chunk.section,
    lambda chunk: (chunk.section, chunk.before),
    lambda chunk: (chunk.section, chunk.after),
    lambda chunk: (chunk.before, chunk.after),
    lambda chunk: chunk.section[-1:],
    lambda chunk: chunk.before,
    lambda chunk: chunk.after,
    lambda chunk: None,
)


def carry_over(sessions: Sessions, old: Opened, document: Edition) -> list[str]:
    """Overwrites nothing, so it may run twice. Returns warnings for `document`."""
    written = old.annotations()
    if all(annotation.is_empty for annotation in written.values()):
        return []
    unit, store = old.session.unit, sessions.store
    assert unit is not None
    if session := store.get(session_id_of(document, unit)):
        new = Opened(store, session, document)
    else:
        try:
            new = sessions.create(document, unit, old.session.taxonomy, pieces_of(sessions.contents, document, unit))
        except (InvalidArgument, LimitExceeded) as error:
            return [f"No annotation of session {old.session.id} was carried over. {error.message}"]

    ids = _same_chunks(old, new)
    moving = [(piece, written[piece.position]) for piece in old.layout.pieces if piece.position in written]
    kept = {
        new.layout.by_id[ids[piece.id]]: (annotation, annotation.retargeted(ids))
        for piece, annotation in moving
        if piece.id in ids and not taxonomy_faults(new.session.taxonomy, annotation)
    }
    store.fill(new.session, {piece.position: moved for piece, (_, moved) in kept.items()})

    carried = sum(moved.status == "annotated" for _, moved in kept.values())
    relations = sum(len(moved.links) for _, moved in kept.values())
    report = CarryOver(
        from_session_id=old.session.id,
        carried=carried,
        not_carried=sum(annotation.status == "annotated" for _, annotation in moving) - carried,
        relations_carried=relations,
        relations_not_carried=sum(len(annotation.links) for _, annotation in moving) - relations,
        review_chunk_ids=[piece.id for piece, (was, now) in kept.items() if len(now.links) < len(was.links)][
            :_REVIEWS_NAMED
        ],
    )
    store.change(new.session.id, lambda now: now and now.but(carry_over=report))
    if not (report.not_carried or report.relations_not_carried):
        return []
    return [
        f"Not everything was carried over from session {old.session.id}, since text changed (annotations left: "
        f"{report.not_carried:,}; relations left: {report.relations_not_carried:,}). "
        f"get_progress on session {new.session.id} has the details, and knowledge-diff shows what changed."
    ]


def catch_up(sessions: Sessions, opened: Opened) -> Opened:
    """Brings over what was added to the replaced version's session while the replacement was under way."""
    document = opened.document
    old = sessions.catalog.get(document.replaces) if document else None
    if document is None or old is None or old.edition is None or old.superseded_by != document.id:
        return opened
    for earlier in sessions.of(old.edition):
        if earlier.session.unit == opened.session.unit:
            with sessions.tasks.changing_notes(document.id):
                carry_over(sessions, earlier, document)
    return sessions.open(opened.session.id)


def _same_chunks(old: Opened, new: Opened) -> dict[str, str]:
    """New ids by old. Where nothing tells which of several equal texts is which, none is paired."""
    olds, news = _placed(old), _placed(new)
    ids: dict[str, str] = {}
    for likeness in _LIKENESSES:
        groups: dict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, chunks in enumerate((olds, news)):
            for chunk in chunks:
                groups[chunk.text, likeness(chunk)][side].append(chunk.id)
        for old_ids, new_ids in groups.values():
            if len(old_ids) == len(new_ids):
                ids.update(zip(old_ids, new_ids, strict=True))
        paired = set(ids.values())
        olds, news = [chunk for chunk in olds if chunk.id not in ids], [each for each in news if each.id not in paired]
    return ids


def _placed(opened: Opened) -> list[_Placed]:
    pieces: list[Piece] = opened.layout.pieces
    # Lines that break elsewhere are no change.
    texts = ["", *(" ".join(opened.text(piece).split()) for piece in pieces), ""]
    return [
        _Placed(piece.id, texts[index + 1], piece.section, texts[index], texts[index + 2])
        for index, piece in enumerate(pieces)
    ]
