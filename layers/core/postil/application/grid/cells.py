"""A cell as callers get it, and ever shorter forms of it for a result that would be too long."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Final

from pydantic import BaseModel, Field, SerializerFunctionWrapHandler, model_serializer

from postil.application.call import Call
from postil.application.viewer_links import viewer_link
from postil.catalog.model import Edition
from postil.outline.model import Tree
from postil.review.findings import Brief, Finding, Quotation, Status
from postil.text.visible import without_marks

_SHOWN_CHARS = 1_000
_GLIMPSE_CHARS = 80


class Sparse(BaseModel):
    """It is written with only the fields that it was given."""

    # With a return type, the output schema would lose the fields.
    @model_serializer(mode="wrap")
    def _only_what_it_has(self, serialise: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        return {name: value for name, value in serialise(self).items() if name in self.model_fields_set}


class Proof(Sparse):
    text: str = ""
    page: int | None = None
    section: list[str] = []
    start: int
    end: int
    url: str = ""
    item: int | None = None
    previous: str | None = Field(None, description="The words that a revision changed into `text`")


class Cell(Sparse):
    value: Any = None
    status: Status = "pending"
    stated: bool | None = Field(None, description="False if the value is derived from the evidence")
    evidence: list[Proof] = []
    note: str = ""
    author: str | None = None
    reviewed_by: str | None = None
    reason: str = ""
    version: int = 0


def brief_cell(cell: Brief) -> Cell:
    return Cell(value=cell.value, status=cell.status)


class Cells:
    """Makes the whole cells of one reading."""

    def __init__(self, call: Call, document: Edition) -> None:
        self._call = call
        self._document = document

    def of(self, finding: Finding) -> Cell:
        reason: dict[str, Any] = {"reason": finding.reason} if finding.reason else {}
        return Cell(
            value=finding.value,
            status=finding.status,
            stated=finding.stated,
            evidence=[self._proof(each) for each in finding.evidence],
            note=finding.note,
            author=finding.author,
            reviewed_by=finding.reviewed_by,
            version=finding.version,
            **reason,
        )

    def _proof(self, quotation: Quotation) -> Proof:
        start, end = quotation.start, quotation.end
        more: dict[str, Any] = {} if quotation.item is None else {"item": quotation.item}
        text = quotation.text
        if quotation.is_gone:
            more["previous"] = text
            now = self._call.workspace.contents.reading(self._document).text[start:end]
            text = " ".join(without_marks(now).split())
        return Proof(
            text=text,
            page=quotation.page,
            section=self._tree.titles_at(start, max(end, start + 1)),
            start=start,
            end=end,
            url=viewer_link(self._call, self._document, quotation.page, start, end),
            **more,
        )

    @cached_property
    def _tree(self) -> Tree:
        return self._call.workspace.outlines.of(self._document)


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _with_texts_cut(cell: Cell, length: int) -> Cell:
    evidence = []
    for proof in cell.evidence:
        texts = {name: cut(text, length) for name in ("text", "previous") if (text := getattr(proof, name))}
        evidence.append(proof.model_copy(update=texts))
    return cell.model_copy(update={"evidence": evidence, "note": cut(cell.note, length)})


def _with_ranges_only(cell: Cell) -> Cell:
    ranges = [Proof(start=proof.start, end=proof.end) for proof in cell.evidence]
    return Cell(value=cell.value, status=cell.status, stated=cell.stated, evidence=ranges, version=cell.version)


SHORTENINGS: Final[list[tuple[Callable[[Cell], Cell], str | None]]] = [
    (lambda cell: cell, None),
    (lambda cell: _with_texts_cut(cell, _SHOWN_CHARS), f"quotations are cut after {_SHOWN_CHARS:,} characters"),
    (lambda cell: _with_texts_cut(cell, _GLIMPSE_CHARS), "quotations and notes are cut"),
    (_with_ranges_only, "evidence has only its range"),
    (
        lambda cell: Cell(status=cell.status, stated=cell.stated, version=cell.version),
        "values and evidence are left out",
    ),
]
"""From the longest form to the shortest, each with what it does."""
