"""Makes a workspace's moves, in order. A record says how far they are, so any process can go on with them."""

import logging
import time
from collections.abc import Callable
from importlib import import_module

from postil.catalog.migrations import FORMAT_VERSION, MIGRATIONS, Move
from postil.errors import Unavailable
from postil.storage.lease import Lease
from postil.storage.records import Json, Record
from postil.wiring import Workspace

_log = logging.getLogger(__name__)
_RECORDS_AT_A_TIME = 25
_UNFINISHED = "This workspace is being upgraded from an earlier release, and nothing is lost. Try again in a minute."


class Moving:
    def __init__(self, workspace: Workspace, earliest_format: int) -> None:
        self._workspace = workspace
        self._records = workspace.backends.records
        self._meta = f"{workspace.name}/meta"
        self._earliest_format = earliest_format

    def finish(self, seconds: float) -> None:
        """Raises Unavailable if there is more to do after that time. What was done by then stays done."""
        deadline = time.monotonic() + seconds
        if self._progress()["format"] == FORMAT_VERSION:
            return
        lease = Lease(self._records, self._meta, "mover")
        with lease.held(patience=seconds) as is_held:
            if not is_held:
                raise Unavailable(_UNFINISHED)
            _log.info("Upgrading workspace %s to format %d", self._workspace.name, FORMAT_VERSION)
            progress = self._progress()
            while progress["format"] < FORMAT_VERSION:
                progress = self._advance(progress)
                lease.confirm()
                self._records.put(self._meta, "format", progress)
                if progress["format"] < FORMAT_VERSION and time.monotonic() > deadline:
                    raise Unavailable(_UNFINISHED)

    def _progress(self) -> Json:
        record = self._records.get(self._meta, "format")
        return record.value if record else {"format": self._earliest_format}

    def _advance(self, progress: Json) -> Json:
        """Moves a few records, and returns how far that got."""
        following = progress["format"] + 1
        moves = MIGRATIONS[following].moves
        moves_done = progress.get("moves_done", 0)
        if moves_done == len(moves):
            return {"format": following}

        move = moves[moves_done]
        partition = f"{self._workspace.name}/{move.partition}"
        records = self._records.page(partition, after=progress.get("after"), limit=_RECORDS_AT_A_TIME)
        for record in records:
            _function_of(move)(self._workspace, record)
        if len(records) == _RECORDS_AT_A_TIME:
            return progress | {"after": records[-1].key}
        return {"format": progress["format"], "moves_done": moves_done + 1}


def _function_of(move: Move) -> Callable[[Workspace, Record], None]:
    module, name = move.function.split(":")
    function: Callable[[Workspace, Record], None] = getattr(import_module(f"postil.migrations.{module}"), name)
    return function
