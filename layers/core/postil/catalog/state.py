"""A workspace's own record: its index generation, and what has been cleared."""

import secrets
import time
from collections.abc import Callable

from pydantic import Field

from postil.catalog.migrations import migrated, stamped
from postil.catalog.stored import Stored
from postil.storage.records import SYSTEM, Json, Records

EVERY_COLLECTION = "*"
WORKSPACES = f"{SYSTEM}/workspaces"


class Generation(Stored):
    """One Lance table, whose vectors all come from one model."""

    id: str = Field(default_factory=lambda: secrets.token_hex(6))
    model: str
    signature: list[int] = []
    """The model's, since a folder or a name on the hub may come to hold other weights."""
    version: int = 0
    """The table's version that holds every ready document; 0 while there is no table."""
    tidied_version: int = 0
    """The table's version after it was last compacted."""
    tidied_at: float | None = None
    """When that was, if the files that it replaced are still kept."""
    indexed_below: int = 0
    """Every index covers the rows with lower ids."""
    epoch: int = 0
    """The last clear whose rows are gone from the table."""
    deleted_at: float | None = None
    """Since when the table's files hold deleted rows."""
    rewritten_at: float | None = None
    """When those files were rewritten, if their old versions are still kept."""
    refilled_to: str | None = None
    """While a table is rebuilt, documents with higher ids have no rows yet. None once it is whole."""

    @property
    def is_refilling(self) -> bool:
        return self.refilled_to is not None


class WorkspaceState(Stored):
    generation: Generation
    next_generation: Generation | None = None
    retired: dict[str, float] = {}
    """Former generations, and when each was left. Searches in flight may still read them."""
    epoch: int = 0
    cleared: dict[str, int] = {}
    """By collection, the epoch below which its documents are void. So one write clears any number of them."""

    @property
    def cleared_lately(self) -> dict[str, int]:
        """The clears whose rows may still be in the table."""
        return {name: epoch for name, epoch in self.cleared.items() if epoch > self.generation.epoch}

    def begun_anew(self) -> "WorkspaceState":
        """With an empty generation, which the index writer refills."""
        old = self.generation
        fresh = Generation(model=old.model, signature=old.signature, epoch=self.epoch, refilled_to="")
        return self.but(generation=fresh, retired=self.retired | {old.id: time.time()})

    def is_void(self, collection: str, epoch: int) -> bool:
        return epoch < max(self.cleared.get(collection, 0), self.cleared.get(EVERY_COLLECTION, 0))


class StateStore:
    def __init__(self, records: Records, workspace: str, default_model: str) -> None:
        self._records, self._workspace, self._default_model = records, workspace, default_model
        self.partition = f"{workspace}/meta"

    def get(self) -> WorkspaceState:
        record = self._records.get(self.partition, "state")
        return self._parse(record.value if record else None)

    def establish(self) -> WorkspaceState:
        """Before a first write: fixes the workspace's model, and tells the sweep of it."""
        if record := self._records.get(self.partition, "state"):
            return self._parse(record.value)
        self._records.put(WORKSPACES, self._workspace, {})
        return self.change(lambda state: state)

    def change(self, change: Callable[[WorkspaceState], WorkspaceState]) -> WorkspaceState:
        def changed(old: Json | None) -> Json:
            return stamped(change(self._parse(old)).model_dump(mode="json"))

        return self._parse(self._records.update(self.partition, "state", changed))

    def _parse(self, value: Json | None) -> WorkspaceState:
        if value is None:
            return WorkspaceState(generation=Generation(model=self._default_model))
        return WorkspaceState.model_validate(migrated("state", value))
