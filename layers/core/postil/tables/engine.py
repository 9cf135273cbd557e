"""The process that runs SQL. It reads requests from its standard input, and answers on its standard output.

DuckDB's own limits do not cover every function: one call can fill the memory, or run on past an interrupt.
So queries run here, where the system bounds the memory and the server can end the process.
"""

import json
import math
import os
import select
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import duckdb
import pyarrow as pa

from postil.tables.values import as_json

_IDLE_SECONDS = 600
_MAX_CELL_CHARS = 2000
_ROWS_AT_ONCE = 4096
# DuckDB's limit counts its own buffers. Its stacks and its result lie outside them.
_SPARE_BYTES = 128 * 2**20
_CONFIGURATION: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    # With one thread, a query gives its rows in the same order each time, so that its pages join up.
    "threads": 1,
}
# Each of these forbids the one before it. Without the first, a query that outgrows its memory would go on in files.
_LOCKING = "SET temp_directory = ''; SET enable_external_access = false; SET lock_configuration = true"


class _Refused(Exception):
    pass


def main() -> None:
    requests = sys.stdin.buffer
    # DuckDB can be made to print, which must not mix with the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    tables: dict[str, Any] = {}
    while _has_request(requests) and (line := requests.readline()):
        request = json.loads(line)
        # Of the last query's tables, only those stay that this one has too.
        tables = {name: tables[name] for name in request["tables"] if name not in request["sent"]}
        tables |= {name: pa.ipc.open_stream(requests.read(size)).read_all() for name, size in request["sent"].items()}
        answers.write(json.dumps(_answer(request, tables)).encode() + b"\n")
        answers.flush()


def _has_request(requests: BinaryIO) -> bool:
    """An idle process ends, and gives its memory back. Windows cannot wait on a pipe."""
    return sys.platform == "win32" or bool(select.select([requests], [], [], _IDLE_SECONDS)[0])


def _answer(request: dict[str, Any], tables: dict[str, Any]) -> dict[str, Any]:
    _limit_process(request["bytes"], request["seconds"])
    try:
        with duckdb.connect(config=_CONFIGURATION | {"memory_limit": f"{request['bytes']}B"}) as connection:
            for name, table in tables.items():
                connection.register(name, table)
            connection.execute(_LOCKING)
            return _rows(_result(connection, request["sql"]), request["skip"], request["room"])
    except (duckdb.OutOfMemoryException, MemoryError):
        return {"out_of_memory": True}
    except (duckdb.Error, pa.ArrowException, OSError, ValueError, OverflowError, _Refused) as error:
        # An error that comes while rows are fetched arrives through Arrow, with only its words.
        if "Out of Memory" in str(error) or "bad_alloc" in str(error):
            return {"out_of_memory": True}
        return {"error": str(error)}


def _limit_process(memory_bytes: int, seconds: int) -> None:
    """Linux has these limits. The one on time ends a query whose server has died."""
    if sys.platform != "linux":
        return
    import resource

    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    limits = {
        resource.RLIMIT_DATA: in_use + memory_bytes + _SPARE_BYTES,
        resource.RLIMIT_CPU: math.ceil(sum(os.times()[:2])) + 2 * seconds,
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in limits.items():
        # This fails only where a lower limit holds already.
        with suppress(ValueError):
            resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))


def _result(connection: duckdb.DuckDBPyConnection, sql: str) -> Any:
    statements = connection.extract_statements(sql)
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        raise _Refused("Only one SELECT is allowed")
    return connection.sql(statements[0]).to_arrow_reader(_ROWS_AT_ONCE)


def _rows(result: Any, skip: int, room: int) -> dict[str, Any]:
    """Counts every row, and keeps those after the first `skip` that fit the room."""
    rows: list[list[Any]] = []
    total = 0
    shortened = 0
    room -= len(json.dumps(result.schema.names))
    for batch in result:
        for place in range(max(skip - total, 0), batch.num_rows):
            if room < 0:
                break
            whole = [as_json(column[place].as_py()) for column in batch.columns]
            row = [_shortened(cell) for cell in whole]
            room -= len(json.dumps(row)) + 2
            if room >= 0:
                rows.append(row)
                shortened += row != whole
        total += batch.num_rows
    if room < 0 and not rows:
        raise _Refused("One row is too long for a result. Select fewer columns, or parts of them with substr")
    return {"columns": result.schema.names, "rows": rows, "total": total, "shortened": shortened}


def _shortened(cell: Any) -> Any:
    if isinstance(cell, str) and len(cell) > _MAX_CELL_CHARS:
        return f"{cell[:_MAX_CELL_CHARS]}…"
    return cell


if __name__ == "__main__":
    main()
