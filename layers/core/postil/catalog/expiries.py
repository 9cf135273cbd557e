"""When each history's waits for vanished bytes end. Entries sort by time, so the sweep reads only the due ones."""

import math
from collections.abc import Iterator

from postil.storage.records import Records


class Expiries:
    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._partition = f"{workspace}/expiries"

    def schedule(self, history_id: str, at: float) -> None:
        self._records.put(self._partition, f"{math.ceil(at):012d}-{history_id}", {})

    def due(self, now: float) -> Iterator[str]:
        """The histories' ids. An entry goes once the caller asks for the next, and so has dealt with it."""
        for record in self._records.scan(self._partition, step=100):
            time, _, history_id = record.key.partition("-")
            if int(time) > now:
                return
            yield history_id
            self._records.delete(self._partition, record.key)
