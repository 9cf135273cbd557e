"""Worker processes for the embedded mode. They start when there is work, and end when there has been none for long."""

import logging
import math
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from postil.errors import PostilError, classify
from postil.settings import Settings
from postil.storage.lease import LEASE_SECONDS, Lease
from postil.storage.queue import Queue

_IDLE_SECONDS = 300
_SWEEP_SECONDS = 30
# A document is searchable by its words once it is read, so all reading comes before embedding. OCR takes a hundred
# times as long as extracting, and would keep the other documents waiting.
_READING_STAGES = "extract,ocr,embed"

_log = logging.getLogger(__name__)


class WorkerPool:
    def __init__(self, settings: Settings, queue: Queue, sweep: Callable[[], None], node: Lease | None = None) -> None:
        """With `node`, the pool works only while it holds that lease."""
        self._settings, self._queue, self._sweep = settings, queue, sweep
        self._roles = ["index", *[_READING_STAGES] * settings.workers]
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._stop = threading.Event()
        self._node, self._leased_until = node, -math.inf if node else math.inf
        jobs = [self._supervise, self._keep_sweeping, *([self._keep_lease] if node else [])]
        self._threads = [threading.Thread(target=job, daemon=True) for job in jobs]

    @property
    def is_working(self) -> bool:
        return time.monotonic() < self._leased_until

    def __enter__(self) -> Self:
        if not self._claim():
            _log.warning("Another machine runs this store's workers. It takes up what is added here within a minute.")
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join(5)
        if self._node:
            # Otherwise it lapses.
            with suppress(PostilError):
                self._node.release()

    def _claim(self) -> bool:
        asked = time.monotonic()
        if self._node:
            self._leased_until = asked + LEASE_SECONDS if self._node.claim() else -math.inf
        return self.is_working

    def _keep_lease(self) -> None:
        while not self._stop.wait(LEASE_SECONDS / 4):
            try:
                self._claim()
            except PostilError as error:
                _log.warning("The workers' lease could not be renewed: %s", error.message)

    def _supervise(self) -> None:
        busy_at = time.monotonic()
        while not self._stop.wait(0.05):
            try:
                if not self.is_working:
                    self._end_all()
                elif not self._queue.is_idle():
                    busy_at = time.monotonic()
                    self._start_missing()
                elif time.monotonic() - busy_at > _IDLE_SECONDS:
                    self._end_all()
            except Exception as error:
                _log.warning("Workers could not be started: %s", classify(error).message)
                self._stop.wait(2)
        self._end_all()

    def _keep_sweeping(self) -> None:
        while not self._stop.is_set():
            try:
                if self.is_working:
                    self._sweep()
            except Exception:
                _log.warning("The sweep failed, and will be tried again", exc_info=True)
            self._stop.wait(_SWEEP_SECONDS)

    def _start_missing(self) -> None:
        for slot, stages in enumerate(self._roles):
            if (known := self._processes.get(slot)) and known.poll() is None:
                continue
            if known:
                _log.warning("A worker ended with status %d, and is replaced", known.returncode)
                _end(known)
                self._stop.wait(0.5)
            # -P keeps the working folder, which may hold users' files, off the import path. Stdout may be MCP's.
            command = [sys.executable, "-P", "-m", "postil.application.worker_process", stages]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=2, bufsize=0)
            self._processes[slot] = process
            assert process.stdin is not None
            # The pipe then stays open. It closes however this process ends, and the worker ends with it.
            process.stdin.write(self._settings.model_dump_json(exclude={"key"}).encode() + b"\n")

    def _end_all(self) -> None:
        for process in self._processes.values():
            if process.stdin:
                process.stdin.close()
        while self._processes:
            _end(self._processes.popitem()[1])


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.stdin:
        process.stdin.close()
    try:
        process.wait(2)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
