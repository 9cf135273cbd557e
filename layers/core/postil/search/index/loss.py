"""Tells when a generation's table is lost, and begins the generation that takes its place."""

import logging
import re

from postil.catalog.state import Generation, StateStore, WorkspaceState
from postil.errors import Unavailable
from postil.search.index.location import IndexLocation
from postil.search.index.table import TableWriter

# Lance tells a file that is damaged or gone from an outage in words alone.
_DAMAGE = re.compile(r"Encountered corrupt file|Not found: .*\.lance/")

_log = logging.getLogger(__name__)


def is_damage(error: BaseException) -> bool:
    return _DAMAGE.search(str(error)) is not None


def open_unless_lost(location: IndexLocation, generation: Generation) -> TableWriter | None:
    """None if the table is missing, unreadable, or older than the version that was announced."""
    try:
        table = TableWriter(location, generation.id)
    except (RuntimeError, ValueError, OSError) as error:
        if is_damage(error):
            return None
        raise
    return table if table.version >= generation.version else None


def replace_lost(states: StateStore, lost: Generation) -> WorkspaceState:
    _log.error("The search index %s.lance is lost or damaged. It is rebuilt from the stored documents.", lost.id)
    return states.change(lambda state: state.begun_anew() if state.generation.id == lost.id else state)


def require_whole(generation: Generation) -> None:
    if generation.is_refilling:
        raise Unavailable(
            "The search index is being rebuilt from the stored documents, after an upgrade or a loss. "
            "Search again in a while; where no server is running, run `postil reindex`."
        )
