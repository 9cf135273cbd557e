"""Leases in Records: one holder at a time, and soon another if it dies."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Final

from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from postil.errors import Unavailable
from postil.storage.records import Json, Records

LEASE_SECONDS: Final = 15.0

_log = logging.getLogger(__name__)


@contextmanager
def heartbeat(beat: Callable[[], object], every: float = LEASE_SECONDS / 4) -> Iterator[None]:
    """Calls `beat` from a thread for as long as the block runs."""
    over = threading.Event()

    def run() -> None:
        while not over.wait(every):
            try:
                beat()
            except Exception:
                _log.warning("A lease could not be renewed", exc_info=True)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


class Lease:
    def __init__(
        self, records: Records, partition: str, key: str, seconds: float = LEASE_SECONDS, owner: str | None = None
    ) -> None:
        """Processes that give the same `owner` hold it together."""
        self._records, self._partition, self._key, self._seconds = records, partition, key, seconds
        self._owner = owner or secrets.token_hex(8)

    @contextmanager
    def held(self, patience: float = 0) -> Iterator[bool]:
        """Yields whether it was won within `patience` seconds, and renews it meanwhile."""
        retrying = Retrying(
            retry=retry_if_result(lambda is_won: not is_won),
            wait=wait_fixed(0.2),
            stop=stop_after_delay(patience),
            retry_error_callback=lambda _: False,
        )
        if not retrying(self.claim):
            yield False
            return
        try:
            with heartbeat(lambda: self._write(self._seconds), self._seconds / 4):
                yield True
        finally:
            self.release()

    def claim(self) -> bool:
        """Takes it or renews it, unless another holds it."""
        return self._write(self._seconds, take_over=True)

    def is_taken(self) -> bool:
        """By anyone."""
        record = self._records.get(self._partition, self._key)
        return record is not None and record.value["until"] > time.time()

    def release(self) -> None:
        self._write(0)

    def confirm(self) -> None:
        """For the holder, before a write that must not race: a long pause may have cost it the lease."""
        if not self._write(self._seconds):
            raise Unavailable("Another process took over this work. It goes on there.")

    def _write(self, seconds: float, take_over: bool = False) -> bool:
        def change(old: Json | None) -> Json | None:
            is_mine = old is not None and old["owner"] == self._owner
            is_free = old is None or old["until"] <= time.time()
            return (
                {"owner": self._owner, "until": time.time() + seconds} if is_mine or (take_over and is_free) else None
            )

        now = self._records.update(self._partition, self._key, change)
        return now is not None and now["owner"] == self._owner
