"""The footnote or the clause that each reference in a part of a document leads to."""

from typing import Literal

from pydantic import BaseModel, Field

from postil.application.call import Call
from postil.text.structure.references import References

_TARGET_CHARS = 500
_MOST_REFERENCES = 2_000


class Target(BaseModel):
    page: int | None
    start: int
    end: int
    text: str = Field(description=f"Its first {_TARGET_CHARS} characters")


class Reference(BaseModel):
    kind: Literal["footnote", "clause"]
    label: str = Field(description="The footnote's label, or the clause's number")
    start: int
    end: int
    target: Target


class FoundReferences(BaseModel):
    references: list[Reference] = Field(description=f"The first {_MOST_REFERENCES:,} that lead somewhere")


def references_in(call: Call, document_id: str, start: int, end: int | None) -> FoundReferences:
    structure = call.workspace.contents.structure(call.workspace.catalog.require_readable(document_id))
    text = structure.reading.text
    references = []
    found = References(structure).between(start, len(text) if end is None else end)
    written = [each for each in found if not each.is_implied]
    for each in written[:_MOST_REFERENCES]:
        to = each.target
        beginning = text[to.start : min(to.end, to.start + _TARGET_CHARS)]
        target = Target(page=to.page, start=to.start, end=to.end, text=beginning)
        references.append(Reference(kind=each.kind, label=each.label, start=each.start, end=each.end, target=target))
    return FoundReferences(references=references)
