"""Changes a collection's fields, without losing or misreading what is recorded for them."""

import time
from collections.abc import Sequence

from postil.application.call import Call
from postil.application.grid.reading import Grid
from postil.application.scope import DocumentScope
from postil.errors import ConfirmationRequired, Conflict, InvalidArgument, NotFound, Unavailable
from postil.notes.model import Note
from postil.notes.store import in_parallel
from postil.plurals import counted
from postil.review.fields import FieldDefinition, Fields, as_text, named
from postil.review.findings import deleted

# No document is begun after this, so that the request ends within 25 s.
_SECONDS = 18


def define(call: Call, collection: str, given: Sequence[dict[str, object]], source: str | None) -> Fields:
    """Each of `given` has a name, and those of a definition's parts that are to be set."""
    store = call.workspace.fields
    copied = store.of(source) if source else {}
    if source and not copied:
        raise NotFound(f"Collection {source!r} has no fields. Give one of `valid_options`.", store.by_collection())
    names = [str(each["name"]).lower() for each in given]
    if len(set(names)) < len(names):
        raise InvalidArgument("`fields` has one name twice. Names that differ only in case are the same.")
    grid = Grid(call, DocumentScope(collection, None))

    def change(fields: Fields) -> Fields:
        for parts in [*map(dict, copied.values()), *given]:
            old = named(fields, str(parts["name"]))
            new = _updated(old, parts)
            new.check()
            if old and new.but(description=old.description) != old:
                _require_fit(grid, new)
            fields[new.name] = new
        return fields

    return store.change(collection, change)


def require_removal_confirmed(call: Call, collection: str, names: Sequence[str], confirm: bool) -> None:
    grid = Grid(call, DocumentScope(collection, None), names)
    if not confirm:
        recorded = sum(grid.counts.values()) - grid.counts["pending"]
        raise ConfirmationRequired(
            f"This removes {counted(len(grid.fields), 'field')} with {counted(recorded, 'finding')} "
            f"({grid.counts['approved']:,} approved), for good. Call again with `confirm: true`."
        )


def remove(call: Call, collection: str, names: Sequence[str]) -> Fields:
    """A field goes after its findings, so that none of them comes back if its name is defined again."""
    deadline = time.monotonic() + _SECONDS
    workspace = call.workspace
    grid = Grid(call, DocumentScope(collection, None), names)
    filled = [row.entry.id for row in grid.rows if any(cell.status != "pending" for cell in row.cells.values())]

    def delete(name: str, old: Note | None) -> Note | None:
        return deleted(name) if old else None

    def empty(document_id: str) -> bool:
        if time.monotonic() > deadline:
            return False
        document = workspace.catalog.get(document_id)
        if document and document.edition:
            workspace.findings.change(document.edition, list(grid.fields), delete, call.caller.name)
        return True

    if left := in_parallel(empty, filled).count(False):
        raise Unavailable(
            f"The findings of {len(filled) - left:,} documents are removed, and {left:,} are left. Repeat the call."
        )
    return workspace.fields.change(
        collection, lambda fields: {name: field for name, field in fields.items() if name not in grid.fields}
    )


def _updated(old: FieldDefinition | None, parts: dict[str, object]) -> FieldDefinition:
    if old is None:
        if "type" not in parts:
            raise InvalidArgument(f"Give the new field {str(parts['name'])[:80]!r} a `type`.")
        return FieldDefinition.model_validate(parts)
    kept = dict(old)
    if parts.get("type", old.type) != old.type:
        kept |= {"options": [], "unit": ""}
    return FieldDefinition.model_validate(kept | parts | {"name": old.name})


def _require_fit(grid: Grid, field: FieldDefinition) -> None:
    cells = [(row.entry, row.cells[field.name]) for row in grid.rows if field.name in row.cells]
    # A value that fits neither definition came from another collection, and is stale under both.
    old = grid.fields.get(field.name, field)
    fitting = [(entry, cell) for entry, cell in cells if old.takes(cell.value, cell.unit)]
    misfits = [(entry, cell) for entry, cell in fitting if not field.takes(cell.value, cell.unit or old.unit)]
    if misfits:
        entry, cell = misfits[0]
        shown = f"{as_text(cell.value)[:80]} {cell.unit}".strip()
        raise Conflict(
            f"The change to `{field.name}` does not fit {counted(len(misfits), 'recorded value')}, such as {shown!r} "
            f"in {entry.filename}. Record those anew first, or remove the field, or give the new one another name."
        )
