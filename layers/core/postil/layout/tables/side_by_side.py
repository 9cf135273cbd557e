"""Finds where a second table begins beside the first, on the same lines."""

from collections.abc import Sequence

from postil.layout.cells import is_amount
from postil.layout.lines import Rule, join_lines
from postil.layout.tables.model import Table


def seam(table: Table, rules: Sequence[Rule]) -> float | None:
    """It begins where the first column's name recurs, or at labels that follow figures and stand apart from them."""
    names = [join_lines(line.cells[column] for line in table.head) for column in range(table.width)]
    for column in range(2, table.width - 1):
        is_named_again = bool(names[0]) and names[column] == names[0]
        if is_named_again or (_has_labels(table, column) and _stands_apart(table, column, rules)):
            return table.edges[column]
    return None


def _has_labels(table: Table, column: int) -> bool:
    """Whether it is a column of names between two of figures, as the first is before its figures."""
    return [_has_figures(table, column + step) for step in (-1, 0, 1)] == [True, False, True]


def _has_figures(table: Table, column: int) -> bool:
    cells = [line.cells[column] for line in table.body if line.cells[column]]
    return sum(map(is_amount, cells)) > len(cells) / 2


def _stands_apart(table: Table, column: int, rules: Sequence[Rule]) -> bool:
    """Whether each side has rules of its own or, without rules, another length."""

    def is_ruled(x: float) -> bool:
        return any(rule.start < x < rule.end for rule in rules)

    left, between, right = (is_ruled(table.edges[at]) for at in (1, column, column + 1))
    if left or between or right:
        return left and right and not between
    # The left side of one table may have a last row of its own, such as a total.
    return _last_row(table, 0) - _last_row(table, column) not in (0, 1)


def _last_row(table: Table, column: int) -> int:
    filled = [number for number, line in enumerate(table.body) if line.cells[column] or line.cells[column + 1]]
    return max(filled, default=0)
