"""Finds the tables that only their alignment shows, as in financial statements."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from postil.layout import signatures
from postil.layout.lines import Placed, Row, Rule, rows_of, runs_in
from postil.layout.signatures import Signature
from postil.layout.tables import (
    aligned_rows,
    cells,
    columns,
    detection,
    extent,
    header_rows,
    header_spans,
    side_by_side,
)
from postil.layout.tables.model import Table

Stretch = list[Row] | Table | Signature | Placed
"""Rows of running text, a table, a party's signature, or what was laid out before."""

_MAX_RETRIED_ROWS = 40
"""Rows that are no table are tried again without the first, unless they are so many that it would take long."""
_LEVEL_EMS = 0.5
_RULE_ABOVE_EMS = 2


def split(rows: list[Row], rules: Sequence[Rule]) -> Iterator[Stretch]:
    """A region's stretches in order. Only level lines say anything of an unruled table."""
    rules = [rule for rule in rules if rule.horizontal]
    waiting = [run for run in runs_in(rows) if isinstance(run, Placed)]
    rows = [_without_placed(row) for row in rows]
    celled = [cells.of(row) if extent.is_text(row) else row for row in rows]
    done = index = 0
    while index < len(rows):
        start, end = index, index + 1
        found: list[Stretch] = []
        if extent.may_begin(celled[index]):
            end = extent.end(celled, index, rules)
            tried = celled[index:end]
            if not (extent.is_running_header(tried) or extent.is_justified_prose(tried)):
                start = extent.start(celled, index, end, limit=done)
                found = [*signatures.side_by_side(rows[start:end])] or _tables(celled[start:end], rules)
        if found or not extent.is_text(rows[index]):
            yield rows[done:start]
            yield from found
            last = rows[end - 1]
            while waiting and waiting[0].base <= last.base + _LEVEL_EMS * last.size:
                yield waiting.pop(0)
            done = end
        index = end if found or end - index > _MAX_RETRIED_ROWS else index + 1
    yield rows[done:]
    yield from waiting


def _without_placed(row: Row) -> Row:
    """What is placed beside text, as a chart is beside a table, follows that text instead of breaking it."""
    text = [run for run in row.runs if not isinstance(run, Placed)]
    return Row(row.base, row.size, text or row.runs)


def _tables(rows: list[Row], rules: Sequence[Rule]) -> list[Stretch]:
    """The table in these rows, or those that stand side by side in them, or none."""
    if sum(len(row.runs) > 1 for row in rows) < 2:
        return []
    top = rows[0].base - _RULE_ABOVE_EMS * rows[0].size
    bottom = rows[-1].base + rows[-1].size
    rules = [rule for rule in rules if top < rule.at < bottom]
    table = _table(rows, rules)
    if table is None or not detection.is_table(table, rules):
        return []
    seam = side_by_side.seam(table, rules)
    if seam is None:
        return [table]
    left = rows_of(run for run in runs_in(rows) if run.middle < seam)
    right = rows_of(run for run in runs_in(rows) if run.middle >= seam)
    return [*split(left, rules), *split(right, rules)]


def _table(rows: list[Row], rules: Sequence[Rule]) -> Table | None:
    header_count = header_rows.count(rows, rules)
    head, body = rows[:header_count], rows[header_count:]
    found = columns.find(head, body)
    if len(found) < 2:
        return None
    lines = header_spans.lines_of(head, found, rules) + aligned_rows.lines_of(body, found)
    gutters = [(before.right + column.left) / 2 for before, column in pairwise(found)]
    return Table(lines, header_count, [found[0].left, *gutters, found[-1].right])
