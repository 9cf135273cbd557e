"""A reviewed note keeps the state that it had before, so that the review can be taken back."""

from typing import Any

from postil.errors import Conflict
from postil.notes.model import Note
from postil.review.findings import Finding, deleted

_BEFORE = "before"


def undoable(reviewed: Note, old: Note | None, text_key: str) -> Note | None:
    """None if the review says only what the note says already."""
    earlier = without_undo(old or deleted(reviewed.name))
    state = _state(earlier)
    if state == _state(reviewed):
        return None
    return reviewed.but(fields=reviewed.fields | {_BEFORE: {"text_key": text_key, "state": state}})


def undone(note: Note, field: str, text_key: str) -> Note:
    """Where the earlier state is not known, or its ranges are those of another text, only the verdict goes."""
    before = note.fields.get(_BEFORE)
    if before and before["text_key"] == text_key:
        return Note(origin="finding", name=note.name, **before["state"])
    if "verdict" not in note.fields:
        raise Conflict("Nobody has reviewed this finding, so there is nothing to undo.")
    return note.but(fields=Finding.of(note).judged(None).as_note(field).fields)


def _state(note: Note) -> dict[str, Any]:
    return note.model_dump(mode="json", include={"ranges", "fields", "is_outdated"}, exclude_defaults=True)


def without_undo(note: Note) -> Note:
    return note.but(fields={name: value for name, value in note.fields.items() if name != _BEFORE})
