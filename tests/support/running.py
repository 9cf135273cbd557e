"""Postil, running: in the test's own process, or as the real command."""

import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from postil.application.store import Store
from postil.ingest.worker import Worker
from postil.search.index.importing import import_lancedb
from postil.server.protocol import PostilServer
from postil.server.service import Service
from postil.settings import Settings
from postil.storage.queue import STAGES
from tests.support.client import Client, connect, eventually

COMMAND = [sys.executable, "-m", "postil"]


class InProcess(Client):
    def __init__(self, client, store):
        vars(self).update(vars(client))
        self.store, self.workspace, self.queue = store, store.workspace(), store.backends.queue

    def step(self, *stages):
        """Handles one message, and tells whether there was one."""
        return Worker(self.queue, self.store, stages or STAGES).work_once()

    def drain(self):
        """Returns once the queue is empty, so the index has every change."""

        def is_idle():
            while self.step():
                pass
            return self.queue.is_idle()

        eventually(is_idle, 300)


@contextmanager
def in_process(folder, workers=True, backends=None, **settings):
    """Its index writer hardly waits to gather changes. Without workers, none could come meanwhile."""
    import_lancedb()
    with (
        patch("postil.ingest.writer._GATHER_SECONDS", 0.1 if workers else 0),
        _in_process(folder, workers, backends, settings) as running,
    ):
        yield running


@contextmanager
def _in_process(folder, workers, backends, settings):
    store = Store(Settings(**{"store": str(folder / "store"), **settings}), backends)
    stop = threading.Event()
    threads = [
        threading.Thread(target=Worker(store.backends.queue, store, stages).run, args=[stop], daemon=True)
        for stages in ([("index",), ("embed", "ocr", "extract")] if workers else [])
    ]
    for thread in threads:
        thread.start()
    try:
        with connect(PostilServer(Service(store, [folder]), "http://127.0.0.1:8765")) as client:
            yield InProcess(client, store)
    finally:
        stop.set()
        for thread in threads:
            thread.join()


@dataclass
class Served:
    base_url: str
    process: subprocess.Popen
    log: Path
    key: str | None = None

    @property
    def url(self):
        return f"{self.base_url}/mcp"


@contextmanager
def serving(folder, *words, allow=True, program=COMMAND, **environment):
    """`postil serve` on a free loopback port, with its store in `folder`, all of which `file_path` may read."""
    log = folder / ".server.log"
    command = [*program, "serve", "--port", "0", "--store", folder / "store", *words]
    if allow:
        command += ["--allow", folder]
    with log.open("w") as file:
        process = subprocess.Popen(
            command, env=os.environ | environment, stdin=subprocess.DEVNULL, stdout=file, stderr=file
        )

    def announced():
        assert process.poll() is None, log.read_text()
        return re.search(r"MCP +(\S+)/mcp", log.read_text())

    try:
        yield Served(eventually(announced)[1], process, log)
    finally:
        process.terminate()
        process.wait()


def run(*words, stdin="", cwd=None, timeout=600, **environment):
    command = [*COMMAND, *map(str, words)]
    return subprocess.run(
        command, env=os.environ | environment, input=stdin, cwd=cwd, capture_output=True, text=True, timeout=timeout
    )


def run_json(*words, status=0, **environment):
    done = run(*words, "--json", **environment)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)
