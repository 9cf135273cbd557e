"""Records: small JSON values by (partition, sort key). No transactions, no secondary indexes."""

import json
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Final

from postil.errors import LimitExceeded, Unavailable

Json = dict[str, Any]

ANY: Final = "*"
"""As `expected`: whatever is there, or nothing."""
SYSTEM: Final = "_system"
"""The reserved workspace. No user's workspace can start with an underscore."""
MAX_VALUE_BYTES: Final = 380_000
"""DynamoDB's 400 KB, less room for keys. Every back end enforces it, so that a laptop finds what AWS would."""

_PATIENCE_SECONDS = 20


class Stale(Exception):
    """The record is not at the expected version."""


@dataclass(frozen=True, slots=True)
class Record:
    key: str
    value: Json
    version: str


def encode(value: Json) -> str:
    """A value as back ends store it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if len(text.encode()) > MAX_VALUE_BYTES:
        raise LimitExceeded(f"One record may hold {MAX_VALUE_BYTES:,} bytes, and this needs more. Store less in it.")
    return text


class Records(ABC):
    """Reads are consistent. Keys sort by their UTF-8 bytes, and are made of ids, hashes and checked names only."""

    @abstractmethod
    def get(self, partition: str, key: str) -> Record | None: ...

    @abstractmethod
    def get_many(self, partition: str, keys: Iterable[str]) -> dict[str, Record]:
        """Those that exist."""

    @abstractmethod
    def put(self, partition: str, key: str, value: Json, expected: str | None = ANY) -> str:
        """Returns a version never used before. Raises Stale unless the record is at `expected` (None: absent)."""

    @abstractmethod
    def delete(self, partition: str, key: str, expected: str = ANY) -> None:
        """Raises Stale unless the record is at `expected`."""

    @abstractmethod
    def page(self, partition: str, prefix: str = "", after: str | None = None, limit: int = 1000) -> list[Record]:
        """In key order. Fewer than `limit` means that there are no more."""

    def scan(self, partition: str, prefix: str = "", after: str | None = None, step: int = 1000) -> Iterator[Record]:
        while True:
            records = self.page(partition, prefix, after, step)
            yield from records
            if len(records) < step:
                return
            after = records[-1].key

    def update(
        self,
        partition: str,
        key: str,
        change: Callable[[Json | None], Json | None],
        seen: Mapping[str, Record] | None = None,
    ) -> Json | None:
        """Compare-and-swap until it holds. `change` may run often, and returns None to leave the record alone.

        Returns the value that stands afterwards. `seen`, from a `get_many` that asked for the key, saves a read.
        """
        deadline = time.monotonic() + _PATIENCE_SECONDS
        pause = 0.002
        while time.monotonic() < deadline:
            record, seen = self.get(partition, key) if seen is None else seen.get(key), None
            value = change(record.value if record else None)
            if value is None:
                return record.value if record else None
            try:
                self.put(partition, key, value, record.version if record else None)
            except Stale:
                time.sleep(random.uniform(0, pause))
                pause = min(pause * 2, 0.25)
            else:
                return value
        raise Unavailable("Too many writers are changing the same record. Try again.")
