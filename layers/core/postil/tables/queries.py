"""Runs a query in a process of `engine`, and ends that process when its time is up."""

import atexit
import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from postil.errors import LimitExceeded, Unavailable
from postil.settings import Settings

# The engine gets none of the server's credentials.
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT")
_AT_ONCE = 3
_WAIT_SECONDS = 8

_slots = threading.BoundedSemaphore(_AT_ONCE)
_idle: list["_Engine"] = []
_idle_lock = threading.Lock()


class Place(NamedTuple):
    """Where a page of a query's rows begins."""

    skip: int = 0
    seed: int = 0
    """Of the query's random numbers, which are then the same for each page."""
    seam: str = ""
    """A digest of the rows just before it, which shows whether they came in the same order again."""


class _Engine:
    def __init__(self) -> None:
        variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        variables |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "postil.tables.engine"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables,
            start_new_session=True,
        )
        self._held: Mapping[str, Any] = {}
        # It answers once it has loaded DuckDB, which must not count as a query's time.
        answer = self.ask({"sql": "SELECT 1", **Place()._asdict(), "room": 99, "bytes": 2**29, "seconds": 9}, {})
        if answer is None or "rows" not in answer:
            self.close()
            raise Unavailable("The SQL engine did not start. Try again; the server's log has the details.")

    def ask(self, request: Mapping[str, Any], tables: Mapping[str, Any]) -> dict[str, Any] | None:
        """None if the process has ended. The tables of the last query are not sent again."""
        assert self.process.stdin and self.process.stdout
        packed = {name: _packed(table) for name, table in tables.items() if self._held.get(name) is not table}
        self._held = tables
        request = {**request, "tables": list(tables), "sent": {name: len(data) for name, data in packed.items()}}
        with suppress(BrokenPipeError):
            self.process.stdin.writelines([json.dumps(request).encode(), b"\n", *packed.values()])
            self.process.stdin.flush()
        line = self.process.stdout.readline()
        return json.loads(line) if line.endswith(b"\n") else None

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


def run_query(
    settings: Settings,
    tables: Mapping[str, Any],
    sql: str,
    place: Place,
    room: int,
    with_totals: Sequence[str] = (),
    hidden: Sequence[str] = (),
) -> dict[str, Any]:
    """The engine's answer: `columns`, `rows`, `total`, `shortened`, `seam` and `totals`; or `moved`; or `error`.

    The tables named in `with_totals` keep their totals out of aggregates. The `hidden` columns are not in the query.
    """
    if not _slots.acquire(timeout=_WAIT_SECONDS):
        raise Unavailable("Other queries are taking the server's time. Try again.")
    try:
        limits = {"bytes": settings.max_sql_bytes, "seconds": settings.max_sql_seconds}
        query = {"sql": sql, "room": room, "with_totals": with_totals, "hidden": hidden}
        return _ask(settings, query | place._asdict() | limits, tables)
    finally:
        _slots.release()


def _ask(settings: Settings, request: Mapping[str, Any], tables: Mapping[str, Any]) -> dict[str, Any]:
    engine = _take_engine()
    is_late = threading.Event()

    def end_it() -> None:
        is_late.set()
        engine.process.kill()

    timer = threading.Timer(settings.max_sql_seconds, end_it)
    timer.start()
    try:
        answer = engine.ask(request, tables)
    finally:
        timer.cancel()
        timer.join()
    if answer and "out_of_memory" not in answer and not is_late.is_set():
        _keep(engine)
        return answer
    engine.close()
    remedy = "Filter earlier, and give each join a condition."
    if is_late.is_set():
        raise LimitExceeded.of("The query needs more seconds", "max_sql_seconds", settings.max_sql_seconds, remedy)
    raise LimitExceeded.of("The query needs more bytes of memory", "max_sql_bytes", settings.max_sql_bytes, remedy)


def _take_engine() -> _Engine:
    with _idle_lock:
        engine = _idle.pop() if _idle else None
    if engine and engine.process.poll() is None:
        return engine
    if engine:
        engine.close()
    return _Engine()


def _keep(engine: _Engine) -> None:
    """One process waits for the next query, since starting another takes most of a second."""
    with _idle_lock:
        if not _idle:
            _idle.append(engine)
            return
    engine.close()


@atexit.register
def end_idle_engine() -> None:
    with _idle_lock:
        while _idle:
            _idle.pop().close()


def _packed(table: Any) -> Any:
    # Every library imports this file to end its engine, and must not wait for Arrow.
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()
