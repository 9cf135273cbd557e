"""Merges a written index into that of a document's next version."""

from collections.abc import Iterator

from postil.notes.carrying import Carrier, Fit, merged
from postil.notes.model import Note, Range
from postil.outline.model import Entry
from postil.outline.notes import Outline, heading_id, key_in_tree, note_of
from postil.text.words import trimmed


def carried(old: Outline, present: Outline, carrier: Carrier, headings: list[Entry], document_id: str) -> Outline:
    """`present` and `headings` are the new text's. Of two indexes that were each written whole, the later stands."""
    is_written = present.origin != "extracted"
    if is_written and present.generation > old.generation:
        return present
    own = present.notes if is_written and present.generation == old.generation else []
    moved = old.but(notes=carrier.carried(old.notes, _onto_headings(carrier), key_in_tree))
    # A heading that nobody wrote on is no loss.
    incoming = {note.id: note for note in moved.notes if note.stamp or note.is_placed}
    parents = moved.parents_among(incoming)
    arriving = [_under(note, parents[note.id]) for note in incoming.values()]

    by_key = merged(own, arriving, key_in_tree)
    stands_for = {note.id: by_key[key_in_tree(note)].id for note in [*own, *arriving] if key_in_tree(note) in by_key}
    stands_for |= {note.id: note.id for note in by_key.values()}
    notes = [_under(note, stands_for.get(note.fields.get("parent", ""))) for note in by_key.values()]
    if old.from_headings:
        notes += [*_new_headings(headings, notes, document_id)]
    return old.but(notes=_named_apart(notes), length=present.length)


def _onto_headings(carrier: Carrier) -> Fit:
    old, new = carrier.map.old, carrier.map.new

    def fit(was: Range, place: Range) -> Range | None:
        words = was.previous.text if was.previous else old.text[was.start : was.end]
        blocks = new.spans_in(place.start, place.end)
        if not words.startswith("#") or not blocks:
            return place
        whole = trimmed(new.text, blocks[0].start, blocks[-1].end)
        if whole == trimmed(new.text, place.start, place.end):
            return place.but(start=blocks[0].start, end=blocks[-1].end)
        # A mention of a heading that was taken out is not that section, and nor is a longer heading.
        was_its_beginning = was.previous is None and old.spans_in(was.start, was.end)[-1].end > was.end
        begins_a_heading = blocks[0].kind == "heading" and whole[0] >= place.start
        return place.but(start=blocks[0].start) if was_its_beginning and begins_a_heading else None

    return fit


def _under(note: Note, parent_id: str | None) -> Note:
    if note.is_deleted or note.fields.get("parent") == parent_id:
        return note
    fields = {name: value for name, value in note.fields.items() if name != "parent"}
    return note.but(fields=fields | {"parent": parent_id} if parent_id else fields)


def _new_headings(headings: list[Entry], notes: list[Note], document_id: str) -> Iterator[Note]:
    """Those that have no note. One that was deleted has."""
    at = {note.ranges[0].start: note for note in sorted(notes, key=lambda each: each.is_listed) if note.is_placed}
    taken = {note.id for note in notes}
    stands_for: dict[str | None, str | None] = {None: None}
    for heading in headings:
        parent = stands_for[heading.parent]
        if known := at.get(heading.start):
            stands_for[heading.key] = known.id if known.is_listed else parent
            continue
        note_id = heading_id(heading, document_id)
        while note_id in taken:
            note_id += "n"
        stands_for[heading.key] = note_id
        yield note_of(heading, note_id, parent)


def _named_apart(notes: list[Note]) -> list[Note]:
    """Two versions may have given one key to different headings."""
    used: set[str] = set()
    named = []
    for note in notes:
        name = note.name
        if not note.is_deleted:
            while name in used:
                name += "n"
            used.add(name)
        named.append(note if name == note.name else note.but(name=name))
    return named
