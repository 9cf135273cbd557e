"""What people and agents write onto a document, as ingestion and search see it."""

from dataclasses import dataclass
from typing import Protocol

from postil.catalog.model import DocumentRecord
from postil.search.hits import Hit


@dataclass(frozen=True, slots=True)
class Note:
    """About a range of the canonical text."""

    start: int
    end: int
    text: str = ""
    """Searchable; a match leads to the chunk in which the range starts."""
    facets: tuple[str, ...] = ()
    """Given to every chunk that the range overlaps."""


class Overlay(Protocol):
    """Keeps its ranges by `DocumentRecord.text_key`, and calls `Tasks.mark_changed` when its notes change."""

    def is_written(self, document: DocumentRecord) -> bool:
        """Whether retiring the document would lose someone's work."""

    def carry(self, old: DocumentRecord, new: DocumentRecord) -> list[str]:
        """Brings over what still applies, without overwriting anything. May run twice. Returns warnings for `new`.

        The two may be readings of the same document.
        """

    def notes(self, document: DocumentRecord) -> list[Note]: ...

    def decorate(self, document: DocumentRecord, hits: list[Hit]) -> None:
        """Completes the hits of one document, in place. Runs in every search, so it must be cheap."""

    def purge(self, document_id: str) -> None:
        """Deletes its records, of every reading. May run twice."""
