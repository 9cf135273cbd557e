"""A worker process of the embedded mode. Its argument names its stages; its settings come on stdin."""

import faulthandler
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from postil.application.store import Store
from postil.errors import PostilError
from postil.ingest.worker import Worker
from postil.settings import Settings
from postil.storage.queue import STAGES


def main() -> None:
    # Ctrl-C, a service manager and a closing terminal signal the whole process group. That is the parent's to answer.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    stages = [stage for name in sys.argv[1].split(",") for stage in STAGES if stage == name]
    # Searches come first, and then the index writer, for which a document's words wait while others embed them.
    # Windows has neither this call nor SIGHUP.
    if hasattr(os, "nice"):
        os.nice(5 if "index" in stages else 10)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Readers make many small objects, and at Python's default would collect among them all the time.
    gc.set_threshold(10_000)
    logging.basicConfig(format="%(asctime)s %(levelname)s worker: %(message)s")
    if not (line := sys.stdin.buffer.readline()):
        return
    settings = Settings.model_validate_json(line)
    workers: list[Worker] = []
    threading.Thread(target=_end_with_parent, args=[workers], daemon=True).start()

    @contextmanager
    def time_limit() -> Iterator[None]:
        # This watchdog needs no GIL, so it also ends a parser that hangs in C. The pool starts another worker.
        faulthandler.dump_traceback_later(settings.task_seconds, exit=True)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()

    store = Store(settings)
    if "index" in stages:
        # Loads LanceDB while the other workers are still reading the first document.
        with suppress(PostilError):
            _ = store.workspace().writer
    # What is loaded by now stays for good, so no collection needs to look through it again.
    gc.freeze()
    workers.append(Worker(store.backends.queue, store, stages, time_limit))
    workers[0].run(threading.Event())


def _end_with_parent(workers: list[Worker]) -> None:
    """A worker that outlives its parent has not crashed, so it gives back what it has in hand."""
    while os.read(0, 1024):
        pass
    try:
        for worker in workers:
            worker.quit()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
