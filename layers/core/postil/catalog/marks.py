"""The sweep's marks: the documents for which a crash may have left something half done."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from postil.storage.records import SYSTEM, Record, Records, Stale

_PARTITION = f"{SYSTEM}/pending"


@dataclass(frozen=True)
class Mark:
    document_id: str
    at: float
    version: str


class Marks:
    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._prefix = f"{workspace}/"

    def put(self, document_id: str) -> None:
        self._records.put(_PARTITION, self._prefix + document_id, {"at": time.time()})

    def all(self) -> Iterator[Mark]:
        return map(self._parse, self._records.scan(_PARTITION, self._prefix))

    def first_ids(self, limit: int) -> list[str]:
        return [self._parse(record).document_id for record in self._records.page(_PARTITION, self._prefix, limit=limit)]

    def of(self, document_ids: Iterable[str]) -> dict[str, Mark]:
        records = self._records.get_many(_PARTITION, [self._prefix + document_id for document_id in document_ids])
        return {mark.document_id: mark for mark in map(self._parse, records.values())}

    def clear(self, mark: Mark) -> None:
        """Leaves the mark if it was put again since it was read."""
        with suppress(Stale):
            self._records.delete(_PARTITION, self._prefix + mark.document_id, mark.version)

    def _parse(self, record: Record) -> Mark:
        return Mark(record.key.removeprefix(self._prefix), record.value["at"], record.version)
