"""Format 3's directory says which documents have warnings, and the first format had no directory at all."""

from postil.storage.records import Record
from postil.wiring import Workspace


def rewrite_shard(workspace: Workspace, summary: Record) -> None:
    workspace.catalog.summaries.refresh(summary.key)
