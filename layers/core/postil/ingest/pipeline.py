"""Moves a document from step to step, whatever order its messages come in and however often."""

import logging
from dataclasses import replace

from postil.catalog import transitions
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, Failure, Work
from postil.catalog.tasks import STAGE_OF, Task, Tasks
from postil.catalog.transitions import StepResult
from postil.errors import PostilError, Unavailable, classify
from postil.ingest.stages import DocumentEnded, Stages
from postil.storage.queue import MAX_DELIVERIES

_log = logging.getLogger(__name__)


class Pipeline:
    def __init__(self, catalog: Catalog, tasks: Tasks, stages: Stages) -> None:
        self._catalog = catalog
        self._tasks = tasks
        self._stages = stages

    def handle(self, task: Task, deliveries: int = 1) -> None:
        """Raises if the message should come again. Any other failure ends the document's job."""
        try:
            self._work_on(task)
        except DocumentEnded:
            return
        except Exception as cause:
            error = classify(cause)
            if error.transient and deliveries < MAX_DELIVERIES:
                raise
            if error is not cause or isinstance(error, Unavailable):
                _log.exception("Step %s of document %s failed", task.step, task.document_id)
            self.give_up(task, error)

    def give_up(self, task: Task, error: PostilError) -> None:
        """Fails the job, unless a twin of this message has done its work."""
        failure = Failure(code=error.code, message=error.message)

        def fail_if_needed(document: DocumentRecord) -> DocumentRecord | None:
            return transitions.fail(document, failure) if _depends_on(document, task) else None

        document = self._catalog.commit(task.document_id, fail_if_needed)
        if document and (document.is_searched or task.step == "embed"):
            # An earlier reading stands, and may need its rows again. Or the failed one has rows, which have to go.
            self._tasks.mark_changed([document.id])

    def _work_on(self, task: Task) -> None:
        document = self._catalog.get(task.document_id)
        if document is None or not document.is_pending or document.attempt != task.attempt:
            return
        work = _work_of(document)
        if work.step == task.step:
            if document.status == "queued":
                document = self._catalog.commit(document.id, transitions.start, document)
            document = document and self._do_part(document, task.part, task)
        elif work.opened_by != (task.step, task.part):
            return
        # A lone part for the same kind of worker is done here and now, which spares small documents the queue.
        while document and _can_go_on_here(_work_of(document), task):
            document = self._do_part(document, 0, task)
        if document:
            self._tasks.dispatch(document)

    def _do_part(self, document: DocumentRecord, part: int, task: Task) -> DocumentRecord | None:
        """Returns the document if this call took it to its next step."""
        work = _work_of(document)
        if work.total and not work.has_done(part):
            if result := self._stages.run(document.draft, part):
                return self._advance(document, result, task)
            if work.total > 1:
                marked = self._catalog.commit(document.id, transitions.finish_part, document, part)
                if marked is None:
                    return None
                document, work = marked, _work_of(marked)
        if work.total > 1 and work.done_count < work.total:
            return None
        return self._advance(document, self._stages.after(document.draft), task)

    def _advance(self, document: DocumentRecord, result: StepResult, task: Task) -> DocumentRecord | None:
        work = result.work.but(opened_by=(task.step, task.part))
        return self._catalog.commit(document.id, transitions.finish_step, document, replace(result, work=work))


def _work_of(document: DocumentRecord) -> Work:
    assert document.job is not None
    return document.job.work


def _can_go_on_here(work: Work, task: Task) -> bool:
    return work.total == 0 or (work.total == 1 and STAGE_OF[work.step] == STAGE_OF[task.step])


def _depends_on(document: DocumentRecord, task: Task) -> bool:
    if document.job is None or document.attempt != task.attempt:
        return False
    work = document.job.work
    if work.step == task.step:
        return not work.has_done(task.part) or work.done_count == work.total
    # Where the message only queued the step's parts, they go on without it, or the sweep queues them again.
    return work.opened_by == (task.step, task.part) and _can_go_on_here(work, task)
