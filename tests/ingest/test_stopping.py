"""Stopping the server is no fault of the document that a worker has in hand, but killing the worker is."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

from postil.storage.queue import MAX_DELIVERIES
from tests.support.samples import KILN

# The real worker process, in a step that never ends.
ENDLESS_WORKER = """
import time
from postil.application import store, worker_process
def handle(*_):
    print("working", flush=True)
    time.sleep(600)
store.Store.handle = handle
worker_process.main()
"""


@contextmanager
def at_work(client):
    """Leaving the block closes the worker's stdin, as the end of its server does."""
    command = [sys.executable, "-c", ENDLESS_WORKER, "extract"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(client.store.settings.model_dump_json(exclude={"key"}).encode() + b"\n")
        assert process.stdout.readline() == b"working\n"
        yield process


def deliveries(client):
    return client.queue.file.run("SELECT deliveries FROM messages")[0][0]


def test_five_clean_stops_do_not_fail_a_document(idle):
    added = idle.call("knowledge-add", text=KILN, wait_seconds=0)
    for stop in range(MAX_DELIVERIES):
        with at_work(idle) as worker:
            if stop % 2:
                # A service manager signals the workers as well as the server.
                os.kill(worker.pid, signal.SIGTERM)
        assert deliveries(idle) == 0
    idle.drain()
    assert idle.show(added["document_id"])["status"] == "ready"


def test_a_worker_that_is_killed_has_its_delivery_counted(idle):
    idle.call("knowledge-add", text=KILN, wait_seconds=0)
    with at_work(idle) as worker:
        worker.kill()
        worker.wait()
    assert deliveries(idle) == 1
