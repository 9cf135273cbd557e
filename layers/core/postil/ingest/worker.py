"""Feeds the pipeline from a queue. On Lambda, SQS does this."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from postil.errors import classify
from postil.storage.lease import LEASE_SECONDS, heartbeat
from postil.storage.queue import Delivery, Queue, Stage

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
        self._receiving = threading.Lock()
        self._in_hand: Delivery | None = None
        self._has_quit = False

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
        with self._receiving:
            if self._has_quit:
                return False
            delivery = self._in_hand = self._queue.receive(self._stages, LEASE_SECONDS)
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
            self._in_hand = None
            self._queue.extend(delivery, retry_pause(delivery.count))
        else:
            self._queue.ack(delivery)
        return True

    def quit(self) -> None:
        """For another thread, as the process ends. The message in hand has not failed, and is not counted."""
        with self._receiving:
            self._has_quit = True
            if delivery := self._in_hand:
                # The index writer's own lease has to lapse first, or the next writer would find nothing to do.
                self._queue.give_back(delivery, LEASE_SECONDS + 1 if delivery.stage == "index" else 0)
