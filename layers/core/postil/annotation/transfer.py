"""Takes a document's sessions out of one store, and puts them into another."""

import re
from collections.abc import Iterable
from dataclasses import replace

from postil.annotation.checks import taxonomy_faults
from postil.annotation.model import Annotation, Layout, Piece, Unit
from postil.annotation.sessions import Opened, Sessions
from postil.annotation.store import session_id_of
from postil.annotation.taxonomy import Taxonomy
from postil.annotation.units import pieces_of
from postil.annotation.validation_errors import shown
from postil.catalog import transitions
from postil.catalog.model import Edition
from postil.catalog.stored import Stored
from postil.errors import InvalidArgument, LimitExceeded
from postil.text.model import Reading

Range = tuple[int, int]


class Mark(Stored):
    """A chunk that has an annotation, or is the target of a relation."""

    id: str
    start: int
    end: int
    page: int | None = None
    text: str
    """What stands from `start` to `end`."""
    annotation: Annotation = Annotation()
    """Its relations name other marks."""


class SavedSession(Stored):
    unit: Unit
    taxonomy: Taxonomy
    marks: list[Mark]


def dump(sessions: Sessions, document: Edition) -> list[SavedSession]:
    saved = []
    for opened in sessions.of(document):
        chunks = list(opened.walk(opened.layout.pieces))
        targets = {target for _, annotation in chunks for _, target in annotation.links}
        marks = [
            Mark(
                id=piece.id,
                start=piece.start,
                end=piece.end,
                page=piece.page,
                text=opened.source.text[piece.start : piece.end],
                annotation=annotation,
            )
            for piece, annotation in chunks
            if piece.id in targets or not annotation.is_empty
        ]
        if marks and opened.session.unit:
            saved.append(SavedSession(unit=opened.session.unit, taxonomy=opened.session.taxonomy, marks=marks))
    return saved


def restore(sessions: Sessions, document: Edition, saved: SavedSession) -> list[str]:
    """Overwrites nothing, so it may run twice. Returns what could not be restored, as warnings."""
    reading = sessions.contents.reading(document)
    ranges = {mark.id: found for mark in saved.marks if (found := _anchor(reading.text, mark))}
    if session := sessions.store.get(session_id_of(document, saved.unit)):
        opened = Opened(sessions.store, session, document)
    else:
        pieces = _spliced(reading, Layout(pieces_of(sessions.contents, document, saved.unit)), ranges.values())
        try:
            opened = sessions.create(document, saved.unit, saved.taxonomy, pieces)
        except (InvalidArgument, LimitExceeded) as error:
            return [f"No {saved.unit} annotation was restored. {error.message}"]

    free = {(piece.start, piece.end): piece for piece in opened.layout.pieces}
    placed = {name: piece for name, found in ranges.items() if (piece := free.pop(found, None))}
    ids = {name: piece.id for name, piece in placed.items()}
    present, restored, warnings = opened.annotations(), {}, []
    for mark in saved.marks:
        piece = placed.get(mark.id)
        moved = mark.annotation.retargeted(
            {target: ids[target] for _, target in mark.annotation.links if target in ids and target != mark.id}
        )
        if piece is None:
            fault = "its text is not a chunk of the document"
        elif faults := taxonomy_faults(opened.session.taxonomy, moved):
            fault = faults[0].message.rstrip(".")
        elif moved.length > sessions.settings.max_annotation_chars:
            fault = f"it is longer than {sessions.settings.max_annotation_chars:,} characters"
        elif present.get(piece.position, moved).model_dump() != moved.model_dump():
            fault = "the chunk has another annotation, which stays"
        else:
            restored[piece.position] = moved
            lost = len(mark.annotation.links) - len(moved.links)
            fault = f"{lost} of its relations lead to no other chunk" if lost else ""
        if fault and not mark.annotation.is_empty:
            warnings.append(f"The annotation of {shown(mark.text)} was not restored in full: {fault}.")
    written = {position: each for position, each in restored.items() if not each.is_empty}
    sessions.catalog.commit(document.id, transitions.note_touch)
    with sessions.tasks.changing_notes(document.id):
        sessions.store.fill(opened.session, written)
    return warnings


def _anchor(text: str, mark: Mark) -> Range | None:
    if not mark.text.strip():
        return None
    if mark.start >= 0 and text.startswith(mark.text, mark.start):
        return mark.start, mark.start + len(mark.text)
    places = re.finditer(r"\s+".join(map(re.escape, mark.text.split())), text)
    return min((place.span() for place in places), key=lambda span: abs(span[0] - mark.start), default=None)


def _spliced(reading: Reading, usual: Layout, ranges: Iterable[Range]) -> list[Piece]:
    """The usual chunks, cut anew where another chunker or model had put the marks' bounds elsewhere."""
    by_range = {(piece.start, piece.end): piece for piece in usual.pieces}
    marked: list[Range] = []
    for start, end in sorted(set(ranges)):
        if not marked or start >= marked[-1][1]:
            marked.append((start, end))
    bounds = [0, *(bound for pair in marked for bound in pair), len(reading.text)]
    rest = [
        (max(piece.start, start), min(piece.end, end))
        for start, end in zip(bounds[::2], bounds[1::2], strict=True)
        for piece in usual.overlapping(start, end)
    ]
    pieces: list[Piece] = []
    for start, end in sorted([*marked, *rest]):
        if reading.text[start:end].strip():
            section = next((piece.section for piece in usual.overlapping(start, end)), ())
            odd = Piece(f"range-{start}-{end}", 0, start, end, reading.page_at(start), section)
            pieces.append(replace(by_range.get((start, end), odd), position=len(pieces)))
    return pieces
