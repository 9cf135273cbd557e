"""Where a workspace's histories are stored."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Concatenate, ParamSpec

from postil.catalog.history import History
from postil.catalog.marks import Marks
from postil.catalog.migrations import migrated, stamped
from postil.storage.records import Json, Records, Stale

P = ParamSpec("P")


class Histories:
    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._partition = f"{workspace}/histories"
        self._marks = Marks(records, workspace)

    def get(self, history_id: str | None) -> History | None:
        """One that has been cleared included."""
        record = self._records.get(self._partition, history_id) if history_id else None
        return load_history(record.value) if record else None

    def get_many(self, history_ids: Iterable[str]) -> dict[str, History]:
        records = self._records.get_many(self._partition, history_ids)
        return {key: load_history(record.value) for key, record in records.items()}

    def put(self, history: History) -> None:
        """For a new history, whose id has the sweep's mark."""
        self._records.put(self._partition, history.id, _dump(history))

    def commit(
        self,
        history_id: str,
        transition: Callable[Concatenate[History, P], History | None],
        *arguments: P.args,
        **named: P.kwargs,
    ) -> History | None:
        """Applies one of `history_transitions` by compare-and-swap. None if it did not apply.

        The versions' records have to follow, so the history is marked for the sweep before it is written.
        """
        after = None

        def apply(value: Json | None) -> Json | None:
            nonlocal after
            before = load_history(value) if value else None
            after = transition(before, *arguments, **named) if before else None
            if before is None or after is None:
                return None
            after = after.but(revision=before.revision + 1, changed=time.time())
            self._marks.put(history_id)
            return _dump(after)

        self._records.update(self._partition, history_id, apply)
        return after

    def delete_if_spent(self, history_id: str) -> None:
        record = self._records.get(self._partition, history_id)
        if record and load_history(record.value).is_spent:
            with suppress(Stale):
                self._records.delete(self._partition, history_id, record.version)


def load_history(value: Json) -> History:
    return History.model_validate(migrated("history", value))


def _dump(history: History) -> Json:
    return stamped(history.model_dump(mode="json"))
