"""A history: the numbered versions of one document, and what passes from each to the next.

It is one record with one place for a current version, so two cannot be current. Only `history_transitions` changes
one. Each version's own record has a copy of what tools show, which `transitions.follow` makes.
"""

import time
from typing import Literal

from pydantic import Field

from postil.catalog.model import DocumentRecord, Metadata
from postil.catalog.stored import Stored

KeptBy = Literal["request", "setting"]
"""`keep_previous` keeps a version for good, and POSTIL_KEEP_VERSIONS until enough newer ones have come."""


class Version(Stored):
    id: str
    """Its document's."""
    number: int
    since: float
    """When its bytes came, or last came back."""
    replaces: str | None = None
    """The version that it inherits from. The first of a history may inherit from another history's."""
    is_outright: bool = False
    """It came with `replaces`, as opposed to being what a source now holds."""


class Earlier(Stored):
    """A version that is not current, and is still stored."""

    version: Version
    superseded_by: str | None = None
    kept_by: KeptBy | None = None
    holds_work: bool | None = None
    """Whether someone wrote on this very version. None until what is written on it has been handed over."""
    waits_until: float | None = None
    """Until then it is stored, kept or not, in case its bytes come back."""
    taken_from: str | None = None
    """The history that its record may still name."""

    @property
    def is_kept(self) -> bool:
        return self.kept_by is not None or self.holds_work is not False


class Incoming(Stored):
    """The version that is current once it is ready, and what changes with it. If it fails, nothing does."""

    version: Version
    keeps_previous: bool = False
    new_sources: list[str] = []
    """Those of the history's sources that came with it."""
    filename: str | None = None
    collection: str | None = None
    epoch: int = 0
    """Goes with `collection`."""
    metadata: Metadata = {}


class Vacancy(Stored):
    """The last source has vanished. New bytes there are still the next version, for a while."""

    source: str
    until: float


class History(Stored):
    id: str
    revision: int = 1
    """Rises with each change, so that a slow copy to a version's record cannot undo a later one."""
    changed: float = Field(default_factory=time.time)

    collection: str
    epoch: int
    filename: str
    metadata: Metadata = {}
    sources: dict[str, str] = {}
    """Each path, URL or S3 key that names it, with the id of the version whose bytes were last seen there."""
    pinned: bool = False
    """The current version was also added without a source, so it outlives its sources."""
    vacancy: Vacancy | None = None

    last_number: int = 0
    earlier: list[Earlier] = []
    """Oldest first. One whose bytes have come back is also `incoming`, until it is current."""
    current: Version | None = None
    incoming: Incoming | None = None

    dropped: dict[str, bool] = {}
    """The versions that are yet to get their tombstones, each with whether someone removed it."""
    left: dict[str, str | None] = {}
    """Former sources whose records are yet to go. One whose file is to stay out has its version's id."""

    @property
    def current_id(self) -> str | None:
        return self.current.id if self.current else None

    @property
    def incoming_id(self) -> str | None:
        return self.incoming.version.id if self.incoming else None

    @property
    def versions(self) -> dict[str, Version]:
        """By id, those that are stored, oldest first."""
        every = [each.version for each in self.earlier]
        if self.current:
            every.append(self.current)
        if self.incoming:
            every.append(self.incoming.version)
        return {version.id: version for version in every}

    @property
    def ids(self) -> list[str]:
        return list(self.versions)

    @property
    def latest(self) -> Version | None:
        """The current version, or else the last one that was."""
        if self.current or not self.earlier:
            return self.current
        return self.earlier[-1].version

    @property
    def is_spent(self) -> bool:
        return not (self.versions or self.dropped or self.left)

    def earlier_one(self, document_id: str) -> Earlier | None:
        return next((each for each in self.earlier if each.version.id == document_id), None)

    def claims(self, source: str) -> bool:
        """Whether new bytes at this source are its next version."""
        return source in self.sources or (self.vacancy is not None and self.vacancy.source == source)

    def holders(self, document_id: str | None) -> list[str]:
        """The sources that have this version's bytes."""
        return [source for source, held in self.sources.items() if held == document_id]


def history_begun_by(document: DocumentRecord) -> History:
    """A history is named after its first version."""
    first = Version(id=document.id, number=document.version, since=document.added, replaces=document.replaces)
    return History(
        id=document.id,
        collection=document.collection,
        epoch=document.epoch,
        filename=document.filename,
        metadata=document.metadata,
        sources=dict.fromkeys(document.sources, document.id),
        pinned=not document.sources,
        last_number=first.number,
        current=first,
    )
