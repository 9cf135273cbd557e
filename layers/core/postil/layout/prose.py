"""Tells lines of running text from a table's cells and a list's labels."""

from collections.abc import Sequence
from statistics import median

from postil.layout.lines import Run

_MIN_LINE_EMS = 8
_FULL_SHARE = 0.8
"""A line fills its column if it has this share of the usual line's width."""


def is_long(run: Run) -> bool:
    return run.width > _MIN_LINE_EMS * run.size


def count_full_lines(runs: Sequence[Run]) -> int:
    widths = [run.width for run in runs if is_long(run) and run.text]
    if not widths:
        return 0
    usual = median(widths)
    return sum(width > _FULL_SHARE * usual for width in widths)


def flows(runs: Sequence[Run]) -> bool:
    """Whether sentences mostly go on from line to line. A table's cells mostly start anew."""
    fresh_starts = sum(run.text[:1].isupper() or run.text[:1].isdigit() for run in runs)
    return fresh_starts < len(runs) / 2
