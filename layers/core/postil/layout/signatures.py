"""Parts the signatures of two parties that stand side by side. They line up like a table, and are none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from postil.layout.lines import Row, Run, rows_of, runs_in

_FIELD = re.compile(r"(?i)(?:by|per|its|name|title|date|signature|signed) ?(?::|_)|/s/")
_MIN_FIELD_ROW_SHARE = 0.25
"""With fewer rows of fields, the signatures only follow a table."""
_SLACK_EMS = 0.5


@dataclass(frozen=True, slots=True)
class Signature:
    """One party's lines."""

    rows: list[Row]


def side_by_side(rows: Sequence[Row]) -> list[Signature]:
    """The left party's and the right one's, or none if these rows are something else."""
    seconds = [run for run in map(_repeated_field, rows) if run]
    if len(seconds) < _MIN_FIELD_ROW_SHARE * len(rows) or not seconds:
        return []
    seam = min(run.left - _SLACK_EMS * run.size for run in seconds)
    runs = runs_in(rows)
    left = rows_of(run for run in runs if run.middle < seam)
    right = rows_of(run for run in runs if run.middle >= seam)
    return [Signature(left), Signature(right)]


def _repeated_field(row: Row) -> Run | None:
    """The right one of two like fields, as in "By: ___  By: ___"."""
    fields: dict[str, list[Run]] = {}
    for run in row.runs:
        if field := _FIELD.match(run.text):
            fields.setdefault(field[0].lower(), []).append(run)
    first = next(iter(fields.values()), [])
    return first[1] if len(first) == 2 else None
