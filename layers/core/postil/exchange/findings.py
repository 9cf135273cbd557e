"""Findings in an archive. Other tools see their evidence as annotations, and Postil restores them whole."""

from collections.abc import Iterator

from postil.catalog.model import Edition
from postil.errors import PostilError
from postil.exchange.format import OwnDocument
from postil.exchange.parts import Tally, Workspace
from postil.notes.model import Note
from postil.review.findings import Finding
from postil.review.transfer import SavedFinding, dump, restored


def saved_findings(space: Workspace, record: Edition) -> list[SavedFinding]:
    notes = space.sessions.notes.on(record).get("finding", [])
    return dump(notes, space.fields.of(record.collection), space.contents.reading(record))


def import_findings(space: Workspace, record: Edition, own: OwnDocument, tally: Tally) -> Iterator[str]:
    """Overwrites nothing, so it may run twice. Yields warnings."""
    try:
        for field in own.fields:
            field.check()
        space.fields.adopt(record.collection, own.fields)
    except PostilError as error:
        yield f"Its collection's fields were not imported. {error.message}"
    if not own.findings:
        return
    notes, warnings = restored(own.findings, record.id, space.contents.reading(record))
    yield from warnings
    present = space.findings.summaries.read(record.text_key).cells
    new = [key for key in notes if key not in present or present[key].status == "pending"]
    for key in sorted(notes.keys() - new):
        if present[key].value != Finding.of(notes[key]).value:
            yield f"The finding for `{key}` was not imported: the cell has another value, which stays."

    def fill(key: str, old: Note | None) -> Note | None:
        return notes[key] if old is None or old.is_deleted else None

    if new:
        space.findings.change(record, new, fill, "import")
    tally.annotation_count += sum(len(notes[key].ranges) for key in new if is_exported(notes[key]))


def is_exported(note: Note) -> bool:
    """Whether other tools are to see it. They could not tell that a finding was rejected."""
    return note.is_placed and (note.origin != "finding" or "categories" in note.fields)
