"""Feeds the pipeline from a queue. On Lambda, SQS does this."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from postil.errors import classify
from postil.storage.lease import LEASE_SECONDS, heartbeat
from postil.storage.queue import Queue, Stage

_log = logging.getLogger(__name__)


class Handler(Protocol):
    def handle(self, body: str, deliveries: int) -> None:
        """Raises if the message should come again."""

    def handle_dead(self, body: str) -> None: ...


def retry_pause(deliveries: int) -> float:
    return float(2 ** (deliveries - 1))


class Worker:
    def __init__(
        self,
        queue: Queue,
        handler: Handler,
        stages: Sequence[Stage],
        time_limit: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self._queue, self._handler, self._stages, self._time_limit = queue, handler, stages, time_limit

    def run(self, stop: threading.Event) -> None:
        pause = 0.01
        while not stop.is_set():
            try:
                pause = 0.01 if self.work_once() else min(pause * 1.3, 0.1)
            except Exception as error:
                _log.warning("The queue could not be used: %s", classify(error).message)
                pause = 2
            if pause > 0.01:
                stop.wait(pause)

    def work_once(self) -> bool:
        """Whether there was a message."""
        delivery = self._queue.receive(self._stages, LEASE_SECONDS)
        if delivery is None:
            if dead := self._queue.receive_dead(LEASE_SECONDS):
                self._handler.handle_dead(dead.body)
                self._queue.ack(dead)
            return dead is not None
        try:
            with heartbeat(lambda: self._queue.extend(delivery, LEASE_SECONDS)), self._time_limit():
                self._handler.handle(delivery.body, delivery.count)
        except Exception:
            _log.warning("A task failed and will be tried again: %s", delivery.body, exc_info=True)
            self._queue.extend(delivery, retry_pause(delivery.count))
        else:
            self._queue.ack(delivery)
        return True
