"""When the wait for each retired document's bytes ends. Entries sort by time, so the sweep reads only the due ones."""

import math
from collections.abc import Iterator

from postil.catalog.model import DocumentRecord
from postil.storage.records import Records


class Expiries:
    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._partition = f"{workspace}/expiries"

    def schedule(self, document: DocumentRecord) -> None:
        if document.kept_until is not None:
            self._records.put(self._partition, f"{math.ceil(document.kept_until):012d}-{document.id}", {})

    def due(self, now: float) -> Iterator[str]:
        """The documents' ids. An entry goes once the caller asks for the next, and so has dealt with it."""
        for record in self._records.scan(self._partition, step=100):
            time, _, document_id = record.key.partition("-")
            if int(time) > now:
                return
            yield document_id
            self._records.delete(self._partition, record.key)
