"""What people and agents write onto a document, as ingestion and search see it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from postil.catalog.model import Edition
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


class Overlay(ABC):
    """Keeps its ranges by reading, and calls `Tasks.mark_changed` when its notes change. Any method may run twice."""

    @abstractmethod
    def is_written(self, document: Edition) -> bool:
        """Whether retiring the document would lose someone's work."""

    @abstractmethod
    def carry(self, old: Edition, new: Edition) -> list[str]:
        """Merges what is written on `old` into `new`, where the latest word stands. Returns warnings for `new`.

        The two may be different readings of one document.
        """

    def prepare(self, document: Edition) -> list[str]:
        """Runs before a document becomes ready. Returns warnings."""
        return []

    def notes(self, document: Edition) -> list[Note]:
        return []

    def refresh(self, document: Edition) -> None:  # noqa: B027
        """Runs after each change of a document, to make anew whatever it derives from what is written."""

    def has_more_for(self, document: Edition) -> bool:
        """Whether the document's hits need `decorate`. Asked in every search, so it reads no storage."""
        return False

    def decorate(self, document: Edition, hits: list[Hit]) -> None:  # noqa: B027
        """Completes the hits of one document, in place."""

    def purge(self, document_id: str) -> None:  # noqa: B027
        """Deletes what it keeps outside the document's folder, of every reading."""
