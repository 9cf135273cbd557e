"""A reviewer's word on a finding. It is a command, a method and a route, and on purpose no MCP tool."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, StrictInt, field_validator

from postil.application.call import Call, Caller
from postil.application.grid.cells import Cell, Cells
from postil.application.grid.reading import as_defined
from postil.application.grid.recording import MAX_NOTE_CHARS, Citations, as_citations, fields_of, require_version
from postil.application.operations.operation import Arguments, operation
from postil.catalog.model import Edition
from postil.errors import Conflict, Forbidden, InvalidArgument
from postil.notes.model import Note
from postil.review.evidence import Evidence, proven
from postil.review.fields import FieldDefinition, require_field
from postil.review.findings import Finding, Quotation
from postil.review.typed_values import typed
from postil.review.undoing import undoable, undone

Action = Literal["approve", "reject", "correct", "undo"]


class ReviewArguments(Arguments):
    document_id: str
    field: str
    action: Action
    reason: str = Field("", max_length=MAX_NOTE_CHARS, description="Shown to the agent. `reject` needs one")
    value: Any = Field(None, description="For `correct`. Default: as it is")
    none_found: bool = Field(False, description="For `correct`: the document has no such value")
    evidence: Citations | None = Field(None, description="For `correct`. Default: as it is")
    if_version: StrictInt | None = Field(None, description="The version that the reviewer saw")

    _as_citations = field_validator("evidence", mode="before")(as_citations)


@operation("review_finding", "Review a finding", "write")
def review_finding(call: Call, arguments: ReviewArguments) -> Cell:
    """Approve a finding, reject it, or correct it, which also approves it. `undo` takes back the last of these."""
    _check(call.caller, arguments)
    workspace = call.workspace
    document = workspace.catalog.require_published(arguments.document_id)
    field = require_field(fields_of(call, document), arguments.field)
    evidence = None
    if arguments.evidence:
        evidence = Evidence(workspace.contents.reading(document)).located(arguments.evidence)
    review = _Review(call.caller, document, field, arguments, evidence)
    (note,) = workspace.findings.change(document, [field.name], review.change, call.caller.name)
    return Cells(call, document).of(as_defined(field, Finding.of(note)))


def _check(caller: Caller, given: ReviewArguments) -> None:
    if caller.grant_id or (caller.has_token and not caller.key_id):
        raise Forbidden("A client cannot review findings. A person does, in the viewer or by `postil review-finding`.")
    is_changed = given.value is not None or given.none_found or bool(given.evidence)
    if is_changed != (given.action == "correct"):
        raise InvalidArgument("`correct` takes a `value`, `none_found` or `evidence`, and no other action does.")
    if given.none_found and given.value is not None:
        raise InvalidArgument("Give `value` or `none_found`, not both.")
    if given.action == "reject" and not given.reason.strip():
        raise InvalidArgument("Give the `reason` for rejecting it, so that whoever looks again knows what was wrong.")
    if given.action == "correct" and caller.has_token:
        raise Forbidden(
            "A correction approves itself, and a key that is sent as a token may be an agent's. Correct it in the "
            "viewer, or use record_findings and have someone else approve it."
        )


class _Review:
    def __init__(
        self,
        caller: Caller,
        document: Edition,
        field: FieldDefinition,
        given: ReviewArguments,
        evidence: list[Quotation] | None,
    ) -> None:
        self._caller, self._document, self._field = caller, document, field
        self._given, self._evidence = given, evidence

    def change(self, name: str, old: Note | None) -> Note | None:
        action, text_key = self._given.action, self._document.text_key
        present = as_defined(self._field, Finding.of(old))
        require_version(present, self._given.if_version)
        if self._caller.has_token and present.author_key == self._caller.key_id:
            raise Forbidden(
                "This finding was recorded with the same key, and nobody reviews their own work. Review it in the "
                "viewer, or with another key."
            )
        if action == "correct":
            return undoable(self._judged(self._corrected(present)).as_note(name), old, text_key)
        if old is None or present.status == "pending":
            raise Conflict(f"Nothing is recorded for `{name}` in this document, so there is nothing to {action}.")
        if action == "undo":
            return undone(old, name, text_key)
        fields = self._judged(present).as_note(name).fields
        if action == "reject":
            return undoable(old.but(fields=fields), old, text_key)
        if not self._field.takes(present.value, present.unit):
            raise Conflict(f"The value does not fit this collection's `{name}`. Correct it, or have it recorded anew.")
        _require_standing(present)
        return undoable(old.but(fields=fields, is_outdated=False), old, text_key)

    def _judged(self, finding: Finding) -> Finding:
        verdict: Literal["approved", "rejected"] = "rejected" if self._given.action == "reject" else "approved"
        return finding.judged(verdict, self._caller.name, self._given.reason.strip())

    def _corrected(self, present: Finding) -> Finding:
        given = self._given
        keeps_value = given.value is None and not given.none_found
        if keeps_value and present.status == "pending":
            raise InvalidArgument("Nothing is recorded in this cell, so give a `value` or `none_found`.")
        value = typed(self._field, present.value if keeps_value else given.value)
        evidence = self._evidence
        if evidence is None and value is not None:
            _require_standing(present)
            # The items of a corrected list may have other positions.
            evidence = [each._replace(item=None) for each in present.evidence]
        corrected = proven(self._field, value, evidence or [])
        note = present.note if value == present.value else ""
        return replace(corrected, note=note, author=self._caller.name, author_key=self._caller.key_id)


def _require_standing(finding: Finding) -> None:
    if any(each.is_gone for each in finding.evidence):
        raise Conflict("A revision changed this finding's evidence. Correct it, with `evidence` from the new text.")
