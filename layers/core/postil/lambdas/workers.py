"""The pipeline's workers."""

import logging
import time

from postil.catalog.tasks import Task
from postil.lambdas.messages import Event, handle_each
from postil.lambdas.runtime import store
from postil.storage.aws.sqs import DEAD

_log = logging.getLogger(__name__)


def work(event: Event) -> Event:
    return handle_each(event, _handle)


def _handle(lane: str, body: str, deliveries: int) -> None:
    task, began = Task.model_validate_json(body).model_dump(), time.monotonic()
    if lane == DEAD:
        _log.error("Dead letter", extra=task)
        store().handle_dead(body)
    else:
        store().handle(body, deliveries)
        _log.info("Task done", extra=task | {"deliveries": deliveries, "seconds": round(time.monotonic() - began, 3)})
