"""Records: small JSON values by (partition, sort key). No transactions, no secondary indexes."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Final, TypeVar

from tenacity import RetryError, Retrying, retry_if_exception_type, stop_after_delay, wait_random_exponential

from postil.errors import LimitExceeded, Unavailable

Json = dict[str, Any]
T = TypeVar("T")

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


def retry_while_stale(swap: Callable[[], T], subject: str) -> T:
    """Repeats a compare-and-swap, which raises Stale when another writer came first."""
    retrying = Retrying(
        retry=retry_if_exception_type(Stale),
        wait=wait_random_exponential(multiplier=0.002, max=0.25),
        stop=stop_after_delay(_PATIENCE_SECONDS),
    )
    try:
        return retrying(swap)
    except RetryError:
        raise Unavailable(f"Too many writers are changing {subject}. Try again.") from None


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

        def swap(record: Record | None) -> Json | None:
            old = record.value if record else None
            new = change(old)
            if new is None:
                return old
            self.put(partition, key, new, record.version if record else None)
            return new

        # Nearly every first try holds, so it is spared the cost of setting up the retries.
        with suppress(Stale):
            return swap(self.get(partition, key) if seen is None else seen.get(key))
        return retry_while_stale(lambda: swap(self.get(partition, key)), "the same record")
