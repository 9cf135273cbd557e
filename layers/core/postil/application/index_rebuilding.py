"""Sees to it that an index which is being rebuilt gets on, whether or not a server is running."""

import time

from postil.wiring import Workspace

_LOOK_SECONDS = 0.1


def hasten_rebuilding(workspace: Workspace, seconds: float) -> None:
    """Does the index writer's work for about that long. If another is at it, this only waits for its first rows."""
    deadline = time.monotonic() + seconds
    while (generation := workspace.catalog.state.get().generation).is_refilling and time.monotonic() < deadline:
        if workspace.backends.runs_workers and workspace.writer.refill_a_batch():
            continue
        if generation.version:
            return
        time.sleep(_LOOK_SECONDS)
