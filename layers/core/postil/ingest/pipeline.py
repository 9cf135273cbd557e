"""Moves a document from step to step, whatever order its messages come in and however often."""

import logging
from collections.abc import Callable

from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, Failure, Work
from postil.catalog.tasks import STAGE_OF, Task, Tasks
from postil.errors import PostilError, Unavailable, classify
from postil.ingest.stages import Facts, Stages
from postil.storage.queue import MAX_DELIVERIES

_log = logging.getLogger(__name__)


def fail(catalog: Catalog, document_id: str, error: PostilError, applies: Callable[[DocumentRecord], bool]) -> None:
    def end(document: DocumentRecord) -> DocumentRecord | None:
        if not (document.is_pending and applies(document)):
            return None
        if document.published is not None and document.reading == document.published:
            warning = f"Reading it again failed, so the earlier text stands. {error.message}"
            work = Work(step="index")
            return document.but(status="ready", force_ocr=False, work=work, warnings=[*document.warnings, warning])
        return document.but(status="failed", error=Failure(code=error.code, message=error.message))

    catalog.change(document_id, end)


class Pipeline:
    def __init__(self, catalog: Catalog, tasks: Tasks, stages: Stages) -> None:
        self._catalog, self._tasks, self._stages = catalog, tasks, stages

    def handle(self, task: Task, deliveries: int = 1) -> None:
        """Raises if the message should come again. Any other failure ends the document."""
        try:
            self._work_on(task)
        except Exception as cause:
            error = classify(cause)
            if error.transient and deliveries < MAX_DELIVERIES:
                raise
            if error is not cause or isinstance(error, Unavailable):
                _log.exception("Step %s of document %s failed", task.step, task.document_id)
            self.give_up(task, error)

    def give_up(self, task: Task, error: PostilError) -> None:
        """Fails the document, unless a twin of this message has done its work."""
        fail(self._catalog, task.document_id, error, lambda document: _depends_on(document, task))

    def _work_on(self, task: Task) -> None:
        document = self._catalog.get(task.document_id)
        if document is None or not document.is_pending or document.attempt != task.attempt:
            return
        if document.work.step == task.step:
            if document.status == "queued":
                document = self._update(document, lambda now: now.but(status="processing"))
            document = document and self._do_part(document, task.part, task)
        elif document.work.opened_by != (task.step, task.part):
            return
        # A lone part for the same kind of worker is done here and now, which spares small documents the queue.
        while document and _can_go_on_here(document.work, task):
            document = self._do_part(document, 0, task)
        if document:
            self._tasks.dispatch(document)

    def _do_part(self, document: DocumentRecord, part: int, task: Task) -> DocumentRecord | None:
        """Returns the document if this call took it to its next step."""
        if document.work.total and not document.work.has_done(part):
            facts = self._stages.run(document, part)
            if facts is None:
                return None
            if facts:
                return self._advance(document, facts, task)
            if document.work.total > 1:
                marked = self._update(document, lambda now: now.but(work=now.work.with_done(part)))
                if marked is None:
                    return None
                document = marked
        if document.work.total > 1 and document.work.done_count < document.work.total:
            return None
        return self._advance(document, self._stages.after(document), task)

    def _advance(self, document: DocumentRecord, facts: Facts, task: Task) -> DocumentRecord | None:
        work = facts["work"].but(opened_by=(task.step, task.part))
        return self._update(document, lambda now: now.but(**facts | {"work": work}))

    def _update(
        self, seen: DocumentRecord, change: Callable[[DocumentRecord], DocumentRecord]
    ) -> DocumentRecord | None:
        """Only while the document is in the step in which it was seen."""

        def guarded(now: DocumentRecord) -> DocumentRecord | None:
            is_same = now.is_pending and (now.attempt, now.work.step) == (seen.attempt, seen.work.step)
            return change(now) if is_same else None

        return self._catalog.change(seen.id, guarded)


def _can_go_on_here(work: Work, task: Task) -> bool:
    return work.total == 0 or (work.total == 1 and STAGE_OF[work.step] == STAGE_OF[task.step])


def _depends_on(document: DocumentRecord, task: Task) -> bool:
    work = document.work
    if document.attempt != task.attempt:
        return False
    if work.step == task.step:
        return not work.has_done(task.part) or work.done_count == work.total
    # Where the message only queued the step's parts, they go on without it, or the sweep queues them again.
    return work.opened_by == (task.step, task.part) and _can_go_on_here(work, task)
