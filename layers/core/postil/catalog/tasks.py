"""The pipeline's messages, and the list of documents that the index writer has to look at."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Final

from postil.catalog.marks import Marks
from postil.catalog.model import DocumentRecord, Step
from postil.catalog.stored import Stored
from postil.storage.queue import Queue, Stage
from postil.storage.records import Record, Records, Stale

STAGE_OF: Final[dict[Step, Stage]] = {
    "open": "extract",
    "extract": "extract",
    "gather": "extract",
    "ocr": "ocr",
    "chunk": "extract",
    "embed": "embed",
    "index": "index",
    "unpack": "extract",
    "discard": "extract",
}
# A document with more parts than this would keep a later single add waiting.
_FEW_PARTS = 4


class Task(Stored):
    """Ids only, never content. An `index` task is a mere wake-up, and names no document."""

    workspace: str
    step: Step
    document_id: str = ""
    attempt: int = 0
    part: int = 0


class Tasks:
    def __init__(self, records: Records, queue: Queue, workspace: str) -> None:
        self._records, self._queue, self._workspace = records, queue, workspace
        self._changed = f"{workspace}/changed"
        self._marks = Marks(records, workspace)

    def dispatch(self, document: DocumentRecord) -> None:
        """Queues whatever the document's step still lacks, all at once."""
        assert document.job is not None
        work, bulk = document.job.work, document.job.bulk
        if work.step == "index":
            self.mark_changed([document.id], bulk)
            return
        if document.shows_words_first and not document.job.has_words:
            self.mark_changed([document.id], bulk)
        # With every part done, one is sent all the same: it will begin the next step.
        parts = [part for part in range(work.total) if not work.has_done(part)] or [0]
        task = Task(workspace=self._workspace, step=work.step, document_id=document.id, attempt=document.attempt)
        bodies = [task.but(part=part).model_dump_json() for part in parts]
        self._queue.send(STAGE_OF[work.step], bodies, bulk=bulk or work.total > _FEW_PARTS)

    def mark_changed(self, document_ids: Iterable[str], bulk: bool = False) -> None:
        """Has the writer bring these documents' rows up to date. It may gather `bulk` changes for a few seconds."""
        for document_id in document_ids:
            self._records.put(self._changed, f"{'later' if bulk else 'first'}/{document_id}", {"id": document_id})
        self.wake_writer()

    @contextmanager
    def changing_notes(self, document_id: str, author: str | None = None) -> Iterator[None]:
        """For writing what feeds a document's rows but lies outside its record. After a crash, the sweep steps in."""
        self._marks.put(document_id)
        yield
        # An agent writes in bursts, and a commit for each call would keep the writer compacting.
        self._records.put(self._changed, _written_by(author) + document_id, {"id": document_id})
        self.wake_writer()

    def await_notes(self, author: str, seconds: float) -> bool:
        """Hurries what this author has written into the index, and tells whether it got there in time."""
        ids = {entry.value["id"] for entry in self._records.scan(self._changed, _written_by(author))}
        if not ids:
            return True
        self.mark_changed(ids)
        deadline = time.monotonic() + seconds
        while self._records.get_many(self._changed, [f"first/{document_id}" for document_id in ids]):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        return True

    def wake_writer(self) -> None:
        self._queue.send_unless_waiting("index", Task(workspace=self._workspace, step="index").model_dump_json())

    def changed(self, limit: int) -> list[Record]:
        """Those that someone waits for come first, and have keys that start with "first"."""
        return self._records.page(self._changed, limit=limit)

    def mark_handled(self, entry: Record) -> None:
        """Unless the document has changed again since `entry` was read."""
        with suppress(Stale):
            self._records.delete(self._changed, entry.key, entry.version)

    def mark_failed(self, entry: Record) -> None:
        """Counts a failure, and puts the entry among those that are tried after a pause."""
        failures = entry.value.get("failures", 0) + 1
        self._records.put(self._changed, f"later/{entry.value['id']}", entry.value | {"failures": failures})
        self.mark_handled(entry)


def _written_by(author: str | None) -> str:
    if author is None:
        return "later/"
    return f"later/by-{hashlib.sha256(author.encode(errors='replace')).hexdigest()[:16]}/"
