"""How much room a workspace takes."""

from postil.catalog.summaries import Tally
from postil.wiring import Workspace


def storage_bytes(workspace: Workspace, tallies: list[Tally]) -> int:
    """Documents' files are counted from the summaries, so that no request lists them."""
    backends = workspace.backends
    size = sum(tally.stored_bytes for tally in tallies)
    # The listing has what the table's own statistics leave out: its indexes, old versions and former generations.
    size += sum(blob.size for blob in backends.blobs.list(f"{workspace.name}/index"))
    if backends.reserve and workspace.name == workspace.settings.workspace:
        # All workspaces share these files, and only the store's own may learn how much the others hold.
        size += backends.reserve.size_bytes() + sum(file.size_bytes() for file in backends.sqlite_files)
    return size
