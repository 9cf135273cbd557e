"""The process that runs SQL. It reads requests from its standard input, and answers on its standard output.

DuckDB's own limits do not cover every function: one call can fill the memory, or run on past an interrupt.
So queries run here, where the system bounds the memory and the server can end the process.
"""

import hashlib
import json
import math
import os
import re
import select
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import duckdb
import pyarrow as pa

from postil.tables.aggregates import aggregated_places
from postil.tables.json_values import as_json
from postil.tables.model import TOTAL

_IDLE_SECONDS = 600
_MAX_CELL_CHARS = 2000
_ROWS_AT_ONCE = 4096
_SEAM_ROWS = 20
_MAX_SEED = 2**31
_FIRST_WORD_OF_QUERY = re.compile(r"\(|(?:select|from|with|pivot\w*|unpivot|describe|summarize)\b", re.IGNORECASE)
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
            connection.execute(_LOCKING)
            return _Query(connection, request, tables).answer()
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


class _Query:
    def __init__(self, connection: duckdb.DuckDBPyConnection, request: dict[str, Any], tables: dict[str, Any]) -> None:
        self._connection = connection
        self._request = request
        self._tables = tables

    def answer(self) -> dict[str, Any]:
        sql = self._request["sql"]
        self._check(sql)
        with_totals = self._request.get("with_totals", [])
        for name, table in self._tables.items():
            if name in with_totals or self._request.get("hidden"):
                self._connection.register(f"whole_{name}", table)
                self._show("main", name, "true")
            else:
                self._connection.register(name, table)
        places = aggregated_places(self._connection, sql, with_totals) if with_totals else {}
        if places is None:
            return self._without_mixing(sql, "main", with_totals)
        if not places:
            return self._page(sql) | {"totals": {}}
        self._connection.execute("CREATE SCHEMA aggregated")
        # Under another schema a table keeps its name, by which the rest of the query knows it.
        encoded = sql.encode()
        for place in sorted(places, reverse=True):
            encoded = encoded[:place] + b" aggregated." + encoded[place:]
        return self._without_mixing(encoded.decode(), "aggregated", set(places.values()))

    def _check(self, sql: str) -> None:
        kinds = [statement.type for statement in self._connection.extract_statements(sql)]
        # A PIVOT counts as several statements, since it first looks for its columns.
        is_pivot = kinds == [duckdb.StatementType.MULTI] and _FIRST_WORD_OF_QUERY.match(sql, duckdb.tokenize(sql)[0][0])
        if kinds != [duckdb.StatementType.SELECT] and not is_pivot:
            raise _Refused("Only one SELECT is allowed")

    def _show(self, schema: str, name: str, condition: str) -> None:
        """Gives the query those rows of a table that meet the condition."""
        hidden = set(self._request["hidden"]).intersection(self._tables[name].column_names)
        columns = f"* EXCLUDE ({', '.join(hidden)})" if hidden else "*"
        view = f"CREATE OR REPLACE VIEW {schema}.{name} AS SELECT {columns} FROM whole_{name} WHERE {condition}"
        self._connection.execute(view)

    def _without_mixing(self, sql: str, schema: str, names: Collection[str]) -> dict[str, Any]:
        """Aggregates get the parts. If those give what no rows would give, the query is after the totals alone."""

        def page_where(condition: str) -> dict[str, Any]:
            for name in names:
                self._show(schema, name, condition)
            return self._page(sql)

        of_parts = page_where(f"NOT {TOTAL}")
        # A query may fail without rows, as one does that names a PIVOT's columns. Then it did select parts.
        with suppress(duckdb.Error, pa.ArrowException, OSError):
            if of_parts == page_where("false") and (of_totals := page_where(TOTAL)) != of_parts:
                return of_totals | {"totals": dict.fromkeys(names, "alone")}
        return of_parts | {"totals": dict.fromkeys(names, "left out")}

    def _page(self, sql: str) -> dict[str, Any]:
        self._connection.execute("SELECT setseed(?)", [self._request["seed"] % _MAX_SEED / _MAX_SEED]).fetchall()
        relation = self._connection.sql(sql)
        if relation is None:
            raise _Refused("Only one SELECT is allowed")
        with relation.to_arrow_reader(_ROWS_AT_ONCE) as result:
            return _rows(result, self._request["skip"], self._request["room"], self._request["seam"])


def _rows(result: Any, skip: int, room: int, seam: str) -> dict[str, Any]:
    """Counts every row, and keeps those after the first `skip` that fit the room."""
    before: list[list[Any]] = []
    rows: list[list[Any]] = []
    total = 0
    shortened = 0
    room -= len(json.dumps(result.schema.names))
    for batch in result:
        for place in range(max(skip - _SEAM_ROWS - total, 0), batch.num_rows):
            if room < 0:
                break
            whole = [as_json(column[place].as_py()) for column in batch.columns]
            row = [_shortened(cell) for cell in whole]
            if total + place < skip:
                before.append(row)
                continue
            room -= len(json.dumps(row)) + 2
            if room >= 0:
                rows.append(row)
                shortened += row != whole
        total += batch.num_rows
    if skip and seam != _seam_after(before, total):
        return {"moved": True}
    if room < 0 and not rows:
        raise _Refused("One row is too long for a result. Select fewer columns, or parts of them with substr")
    seam = _seam_after(before + rows, total)
    return {"columns": result.schema.names, "rows": rows, "total": total, "shortened": shortened, "seam": seam}


def _seam_after(rows: list[list[Any]], total: int) -> str:
    return hashlib.sha256(json.dumps([rows[-_SEAM_ROWS:], total]).encode()).hexdigest()[:8]


def _shortened(cell: Any) -> Any:
    if isinstance(cell, str) and len(cell) > _MAX_CELL_CHARS:
        return f"{cell[:_MAX_CELL_CHARS]}…"
    return cell


if __name__ == "__main__":
    main()
