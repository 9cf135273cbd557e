"""Finds where a query aggregates a table's rows, so that the engine can give it the table without its totals."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import duckdb

_Node = dict[str, Any]

# The first query that needs these asks DuckDB for them.
_aggregate_names: set[str] = set()


def aggregated_places(
    connection: duckdb.DuckDBPyConnection, sql: str, tables: Collection[str]
) -> dict[int, str] | None:
    """The tables whose rows go into an aggregate, by the byte at which the query names each.

    None for a PIVOT that finds its own columns, whose syntax tree DuckDB does not give.
    """
    ((tree,),) = connection.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
    parsed = json.loads(tree)
    if parsed["error"]:
        return None
    if not _aggregate_names:
        _aggregate_names.update(_aggregates_of(connection))
    return {place: name for place, name in _sources(parsed["statements"], False, {}) if name in tables}


def _sources(node: Any, is_aggregated: bool, named: dict[str, Any]) -> Iterator[tuple[int, str]]:
    """`named` has the queries that a WITH has defined."""
    if isinstance(node, list):
        for child in node:
            yield from _sources(child, is_aggregated, named)
    if not isinstance(node, dict):
        return
    if node.get("type") == "BASE_TABLE":
        name = node["table_name"].lower()
        if name in named:
            others = {other: query for other, query in named.items() if other != name}
            yield from _sources(named[name], is_aggregated, others)
        elif is_aggregated and not node.get("schema_name"):
            yield node["query_location"], name
        return
    for entry in node.get("cte_map", {}).get("map", []):
        named = named | {entry["key"].lower(): entry["value"]}
    # A subquery among the expressions has rows of its own, as in sum(x) / (SELECT x FROM t1 WHERE Item = 'Total').
    is_aggregated = node.get("class") != "SUBQUERY" and (is_aggregated or _aggregates(node))
    for key, child in node.items():
        if key != "cte_map":
            yield from _sources(child, is_aggregated, named)


def _aggregates(node: _Node) -> bool:
    if node.get("type") == "SELECT_NODE":
        return _calls_aggregate([child for key, child in node.items() if key not in ("cte_map", "from_table")])
    return node.get("show_type") == "SUMMARY" or (node.get("type") == "PIVOT" and bool(node.get("aggregates")))


def _calls_aggregate(node: Any) -> bool:
    if isinstance(node, list):
        return any(map(_calls_aggregate, node))
    if not isinstance(node, dict):
        return False
    if node.get("class") == "WINDOW" or node.get("function_name", "").lower() in _aggregate_names:
        return True
    return any(_calls_aggregate(child) for key, child in node.items() if key != "subquery")


def _aggregates_of(connection: duckdb.DuckDBPyConnection) -> set[str]:
    """With the macros that call one, such as weighted_avg."""
    query = "SELECT DISTINCT function_name, function_type, macro_definition FROM duckdb_functions()"
    functions = connection.execute(query).fetchall()
    names = {name for name, kind, _ in functions if kind == "aggregate"}
    # The second round finds the macros that are only another name of a macro.
    for _round in range(2):
        for name, kind, definition in functions:
            if (
                kind == "macro"
                and "SELECT" not in definition
                and names.intersection(re.findall(r"(\w+)\(", definition))
            ):
                names.add(name)
    return names
