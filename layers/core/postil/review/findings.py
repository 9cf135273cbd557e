"""A finding, and the note in which it is kept. The note's ranges are its evidence, and its name the field's key."""

from dataclasses import dataclass, replace
from typing import Any, Final, Literal, NamedTuple

from postil.notes.model import Note, Range
from postil.review.fields import Value, as_text

Status = Literal["pending", "recorded", "approved", "rejected", "stale"]
STATUSES: Final[tuple[Status, ...]] = ("pending", "recorded", "approved", "rejected", "stale")
Verdict = Literal["approved", "rejected"]


class Quotation(NamedTuple):
    """One piece of evidence."""

    text: str
    """The document's own words when it was recorded, as a reader sees them."""
    page: int | None
    start: int
    end: int
    item: int | None = None
    """The position in a list of the item that it proves. None if it is for the whole value."""
    is_gone: bool = False
    """A revision changed these words. The range is that of what stands in their place, and may be empty."""


class Brief(NamedTuple):
    """As much of a cell as a grid shows."""

    status: Status
    value: Value = None
    stated: bool | None = None
    version: int = 0
    unit: str = ""
    """The field's, when the value was recorded."""

    @property
    def counts(self) -> bool:
        """Whether an answer may rest on it."""
        return self.status in ("recorded", "approved")


PENDING: Final = Brief("pending")


@dataclass(frozen=True, slots=True)
class Finding:
    status: Status = "pending"
    value: Value = None
    stated: bool | None = None
    unit: str = ""
    evidence: tuple[Quotation, ...] = ()
    note: str = ""
    author: str | None = None
    """Who recorded the value, or corrected it."""
    author_key: str | None = None
    """The id of the key with which they did."""
    reviewed_by: str | None = None
    reason: str = ""
    """The reviewer's."""
    version: int = 0

    @property
    def brief(self) -> Brief:
        return Brief(self.status, self.value, self.stated, self.version, self.unit)

    @classmethod
    def of(cls, note: Note | None) -> "Finding":
        if note is None or note.is_deleted:
            return cls(version=note.version if note else 0)
        fields = note.fields
        evidence = [
            Quotation(text, place.page, place.start, place.end, item, place.previous is not None)
            for (text, item), place in zip(fields["quotations"], note.ranges, strict=True)
        ]
        verdict = fields.get("verdict", "recorded")
        is_stale = note.is_stale and verdict != "rejected"
        return cls(
            status="stale" if is_stale else verdict,
            value=fields["value"],
            stated=fields.get("stated"),
            unit=fields.get("unit", ""),
            evidence=tuple(evidence),
            note=fields.get("notes", ""),
            author=fields.get("author"),
            author_key=fields.get("author_key"),
            reviewed_by=None if is_stale else fields.get("reviewed_by"),
            reason=fields.get("reason", ""),
            version=note.version,
        )

    def as_note(self, field: str) -> Note:
        """Its category, label and summary are what lists of annotations, hits and exports show of any note."""
        fields: dict[str, Any] = {
            "stated": self.stated,
            "unit": self.unit,
            "notes": self.note,
            "author": self.author,
            "author_key": self.author_key,
            "verdict": self.status if self.status in ("approved", "rejected") else None,
            "reviewed_by": self.reviewed_by,
            "reason": self.reason,
            "categories": [field] if self.evidence and self.status != "rejected" else None,
            "labels": [f"{self.status} finding"],
            "summary": f"{field}: {'none found' if self.value is None else as_text(self.value)}",
        }
        fields = {name: value for name, value in fields.items() if value not in (None, "")}
        fields |= {"value": self.value, "quotations": [[each.text, each.item] for each in self.evidence]}
        ranges = [Range(start=each.start, end=each.end, page=each.page) for each in self.evidence]
        return Note(origin="finding", name=field.lower(), ranges=ranges, fields=fields)

    def judged(self, verdict: Verdict | None, reviewer: str | None = None, reason: str = "") -> "Finding":
        return replace(self, status=verdict or "recorded", reviewed_by=reviewer, reason=reason)


def deleted(field: str) -> Note:
    return Note(origin="finding", name=field.lower())
