"""Records a batch of findings. Each item succeeds or fails alone."""

import time
from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Any, Final

from pydantic import Field, StrictInt, ValidationError, field_validator

from postil.application.call import Call
from postil.application.grid.cells import Cell, Cells
from postil.application.grid.reading import as_defined
from postil.application.operations.operation import Arguments, explained
from postil.catalog.model import Edition
from postil.errors import Conflict, InvalidArgument, PostilError, Unavailable
from postil.notes.model import Note
from postil.notes.store import in_parallel
from postil.review.evidence import MAX_EVIDENCE, MAX_QUOTE_CHARS, Evidence, proven
from postil.review.fields import FieldDefinition, Fields, require_field
from postil.review.findings import Finding
from postil.review.typed_values import typed
from postil.validation import plain_faults

MAX_BATCH: Final = 200
MAX_NOTE_CHARS: Final = 2_000
# No document is begun after this, so that the request ends within 25 s.
_SECONDS = 18


class Citation(Arguments):
    quote: str | None = Field(None, max_length=MAX_QUOTE_CHARS)
    page: int | None = Field(None, ge=1)
    start: int | None = Field(None, ge=0)
    end: int | None = Field(None, ge=0)
    item: int | None = Field(None, ge=0, description="Position in a list value")


Citations = Annotated[list[Citation], Field(max_length=MAX_EVIDENCE)]


def as_citations(given: object) -> object:
    """Agents also give a bare quote, one piece that is in no list, or a cell's evidence as they were given it."""
    pieces = given if isinstance(given, list) else [given] if given else []
    return [_as_citation(piece) for piece in pieces]


def _as_citation(piece: object) -> object:
    if isinstance(piece, str):
        return {"quote": piece}
    if isinstance(piece, dict) and "text" in piece and "quote" not in piece:
        kept = {name: part for name, part in piece.items() if name not in ("text", "section", "url", "previous")}
        return kept | {"quote": piece["text"]}
    return piece


class Item(Arguments):
    document_id: str
    field: str
    value: Any
    evidence: Citations = []
    note: str | None = Field(None, max_length=MAX_NOTE_CHARS)
    if_version: StrictInt | None = None

    _as_citations = field_validator("evidence", mode="before")(as_citations)


Outcome = Cell | PostilError


def record(call: Call, given: list[Any]) -> list[Outcome]:
    """In the order given."""
    deadline = time.monotonic() + _SECONDS
    outcomes: dict[int, Outcome] = {}
    by_document: dict[str, dict[int, Item]] = defaultdict(dict)
    for position, each in enumerate(given):
        try:
            item = Item.model_validate(each)
        except ValidationError as error:
            outcomes[position] = _misshapen(error, each)
        else:
            by_document[item.document_id][position] = item

    def record_in(document_id: str) -> dict[int, Outcome]:
        items = by_document[document_id]
        try:
            if time.monotonic() > deadline:
                raise Unavailable("The call's time ran out before this item. Send it again.")
            with explained("record_findings"):
                return _Recorder(call, call.workspace.catalog.require_published(document_id)).record(items)
        except PostilError as error:
            return dict.fromkeys(items, error)

    for recorded in in_parallel(record_in, list(by_document)):
        outcomes |= recorded
    return [outcomes[position] for position in range(len(given))]


def fields_of(call: Call, document: Edition) -> Fields:
    fields = call.workspace.fields.of(document.collection)
    if not fields:
        raise InvalidArgument(
            f"The document's collection, {document.collection!r}, has no fields. Call define_fields for it first."
        )
    return fields


def require_version(finding: Finding, if_version: int | None) -> None:
    if if_version is not None and if_version != finding.version:
        raise Conflict(
            f"The cell is at version {finding.version}, not {if_version}: someone has changed it. Read it again."
        )


class _Recorder:
    """Records the items of one document."""

    def __init__(self, call: Call, document: Edition) -> None:
        call.workspace.writes.check(document)
        self._call = call
        self._document = document
        self._fields = fields_of(call, document)
        self._evidence = Evidence(call.workspace.contents.reading(document))

    def record(self, items: dict[int, Item]) -> dict[int, Outcome]:
        outcomes: dict[int, Outcome] = {}
        positions: dict[str, int] = {}
        findings: dict[str, Finding] = {}
        for position, item in items.items():
            try:
                field = require_field(self._fields, item.field)
                with explained("record_findings"):
                    finding = self._checked(field, item)
                if field.name in positions:
                    raise Conflict(
                        f"Item {positions[field.name]} of this batch is for the same cell. Give a cell once, with all "
                        "its evidence; a field with `many` takes a list."
                    )
            except PostilError as error:
                outcomes[position] = error
            else:
                positions[field.name], findings[field.name] = position, finding

        def change(name: str, old: Note | None) -> Note | None:
            position = positions[name]
            outcomes.pop(position, None)
            try:
                present = as_defined(self._fields[name], Finding.of(old))
                return findings[name].as_note(name) if _replaces(findings[name], present, items[position]) else None
            except Conflict as error:
                outcomes[position] = error
                return None

        if findings:
            notes = self._call.workspace.findings.change(self._document, list(findings), change, self._call.caller.name)
            cells = Cells(self._call, self._document)
            for name, note in zip(findings, notes, strict=True):
                outcomes.setdefault(positions[name], cells.of(Finding.of(note)))
        return outcomes

    def _checked(self, field: FieldDefinition, item: Item) -> Finding:
        caller = self._call.caller
        value = typed(field, item.value)
        finding = proven(field, value, self._evidence.located(item.evidence))
        return replace(finding, note=item.note or "", author=caller.name, author_key=caller.key_id)


def _replaces(new: Finding, present: Finding, item: Item) -> bool:
    require_version(present, item.if_version)
    if present.status == "approved" and item.if_version is None:
        raise Conflict(
            f"{present.reviewed_by} has approved this cell. To record over it all the same, give `if_version`: "
            f"{present.version}. It then awaits review again."
        )
    # Saying the same again must not undo a reviewer's word on it.
    is_repeated = (new.value, new.evidence, new.note) == (present.value, present.evidence, present.note)
    return not is_repeated or present.status in ("pending", "stale")


def _misshapen(error: ValidationError, given: object) -> InvalidArgument:
    if not isinstance(given, dict):
        return InvalidArgument('Each finding is an object, as in {"document_id": "…", "field": "…", "value": null}.')
    faults = plain_faults(error.errors(), given)[:3]
    named = [f"`{'.'.join(str(step)[:40] for step in fault['loc'])}`: {fault['msg'].rstrip('.')}." for fault in faults]
    return InvalidArgument(" ".join(named))
