"""Format 3's search index has a card for each document. An index is derived, so an earlier one is built again."""

import time

from postil.catalog.state import WorkspaceState
from postil.storage.records import Record
from postil.wiring import Workspace


def begin_anew(workspace: Workspace, record: Record) -> None:
    """The index writer fills the new generation from the stored texts and vectors."""
    if record.key != "state":
        return

    def without_earlier_tables(state: WorkspaceState) -> WorkspaceState:
        if state.next_generation:
            state = state.but(next_generation=None, retired=state.retired | {state.next_generation.id: time.time()})
        return state.begun_anew() if state.generation.version else state

    if workspace.catalog.state.change(without_earlier_tables).generation.is_refilling:
        workspace.tasks.wake_writer()
