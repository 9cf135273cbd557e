"""Finds the rows that hold totals, subtotals or sums carried forward.

A row is tried as the sum of the rows above it, and as that of the rows below. Each sign for or against it is weighed
in powers of ten: a weight of 3 stands for a coincidence that one row in a thousand would show.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from postil.tables import total_labels
from postil.tables.model import Typed

_SURE = 3.0
_DOUBTFUL = 2.5
_FOR_WORD = 3.0
_FOR_LOOK = 2.0
_MOST_FOR_WHOLE_TABLE = 3
_AGAINST_FREE_START = 1.0
_AGAINST_ROUNDING = 1.0
_MOST_AGAINST_OTHER_COLUMNS = 2

_MAX_PLACES = 4
_MAX_ZEROS = 3
# Rounded parts miss their rounded total by up to this many of its last digit.
_ROUNDING = 3
# A row that is called a total may be rounded further, or lack a small part.
_SHARE_MISSED = 0.01
# So that a long list stays quick, a row with no word or look of a total is tried only this near to a section's start.
_REACH_ROWS = 200
_MAX_HINTED_ROWS = 2000
_STARTS_KEPT = 12
# Average, median, least, greatest and count.
_MAX_STATISTICS = 5
_DIGITS = re.compile(r"\d+")


@dataclass
class Totals:
    are: Any
    """For each row, whether it is one."""
    doubtful: list[int]
    """The rows that may be, and are taken for none."""


@dataclass
class _Rows:
    """Arrays with an entry for each row."""

    amounts: Any
    """A column for each that has numbers, counted in its last digit, with 0 for an empty cell."""
    has_word: Any
    has_look: Any
    """Whether it is bold, lacks a label or a date that most rows have, or is repeated across a page break."""
    is_bare: Any
    """Whether its label says only that it is a total."""
    is_heading: Any
    is_total: Any
    place: Any
    """In the table, whichever way the rows are gone through."""

    def backwards(self) -> "_Rows":
        """A view, so a total that is found in it is found here."""
        return replace(self, **{name: array[::-1] for name, array in vars(self).items()})


def totals_in(columns: Sequence[Typed], labels: Sequence[Any], is_bold: Any, pages: Any) -> Totals:
    """`labels` are the texts of the cells that hold no number, by column."""
    numeric = [column for column in columns if column.is_numeric]
    if not numeric or len(is_bold) < 2:
        return Totals(np.zeros(len(is_bold), bool), [])
    has_number = np.any([_flags(column.values.is_valid()) for column in numeric], axis=0)
    is_bare, has_word = _labelled(labels, len(is_bold))
    amounts = np.column_stack([_in_last_digits(column.values) for column in numeric])
    rows = _Rows(
        amounts=amounts,
        has_word=has_word & has_number,
        has_look=_if_rare(is_bold) | _lacks_label(columns) | _repeated_across_pages(amounts, pages),
        is_bare=is_bare,
        is_heading=_if_rare(~has_number),
        is_total=is_bare & has_number,
        place=np.arange(len(is_bold)),
    )
    _spare_namesake(rows)
    _mark_statistics(rows, labels)
    doubtful = _find_sums(rows, columns)
    count = rows.is_total.sum()
    doubtful += [len(is_bold) - 1 - row for row in _find_sums(rows.backwards(), columns)]
    # A last row adds up only once the subtotals that stand above their parts are out of the way.
    if rows.is_total.sum() > count:
        _find_sums(rows, columns)
    return Totals(rows.is_total, sorted({row for row in doubtful if not rows.is_total[row]}))


def _spare_namesake(rows: _Rows) -> None:
    """One "Total" in the middle of a list, and less than a row above it, is a name until arithmetic says otherwise."""
    labelled = np.flatnonzero(rows.is_total)
    if len(labelled) != 1:
        return
    above, own, below = np.split(np.abs(rows.amounts), [labelled[0], labelled[0] + 1])
    if above.any() and below[:1].any() and (own <= above.max(axis=0)).all():
        rows.is_total[labelled] = False


def _mark_statistics(rows: _Rows, labels: Sequence[Any]) -> None:
    """The likes of "Average" and "Max" at a table's foot. Elsewhere they are a rating and a name."""
    first = max(len(rows.place) - _MAX_STATISTICS - 1, 1)

    def have_label(pattern: str) -> Any:
        return np.any([_matches(texts[first:], pattern) for texts in labels], axis=0)

    is_statistic = have_label(total_labels.STATISTIC)
    is_at_foot = np.logical_and.accumulate((is_statistic | rows.is_total[first:])[::-1])[::-1]
    foot = first + np.flatnonzero(is_at_foot)
    if not is_statistic[is_at_foot].any():
        return
    parts = rows.amounts[: foot[0]][~(rows.is_total | rows.is_heading)[: foot[0]]]
    means = rows.amounts[first:][is_at_foot & have_label(total_labels.MEAN)]
    misses = np.abs(means * len(parts) - parts.sum(axis=0))
    if rows.is_total[foot].any() or ((misses < len(parts)) & (means != 0)).any():
        rows.is_total[foot] = True


def _repeated_across_pages(amounts: Any, pages: Any) -> Any:
    """A sum that is carried forward stands on both sides of the break, whatever the language calls it."""
    last_rows = np.flatnonzero(np.diff(pages.fill_null(0).to_numpy()))
    repeated = last_rows[(amounts[last_rows] == amounts[last_rows + 1]).all(axis=1)]
    flags = np.zeros(len(amounts), bool)
    flags[repeated] = flags[repeated + 1] = True
    return flags


def _matches(texts: Any, pattern: str) -> Any:
    if texts.null_count == len(texts):
        return np.zeros(len(texts), bool)
    return _flags(pc.match_substring_regex(texts, pattern, ignore_case=True))


def _flags(booleans: Any) -> Any:
    return booleans.fill_null(False).to_numpy(zero_copy_only=False)


def _if_rare(flags: Any) -> Any:
    """What most rows have tells none of them apart."""
    return flags & (flags.sum() <= min(len(flags) / 2, _MAX_HINTED_ROWS))


def _labelled(labels: Sequence[Any], row_count: int) -> tuple[Any, Any]:
    is_bare, has_word = np.zeros(row_count, bool), np.zeros(row_count, bool)
    for texts in labels:
        worded = _matches(texts, total_labels.WORDED)
        if not worded.any():
            continue
        bare = _matches(texts, total_labels.BARE)
        # Beside a label of its own, "Total" may be a kind of loss, or a brand. So it is in a column of nothing else.
        is_label = _flags(texts.is_valid()) & ~_has_earlier_label(labels, texts)
        if not bare.all():
            is_bare |= bare & is_label
            has_word |= worded
    return is_bare, has_word


def _has_earlier_label(labels: Sequence[Any], texts: Any) -> Any:
    found = np.zeros(len(texts), bool)
    for earlier in labels:
        if earlier is texts:
            break
        found |= _flags(earlier.is_valid())
    return found


def _lacks_label(columns: Sequence[Typed]) -> Any:
    """Only the first two columns name a row. Further ones, such as that of remarks, are often empty."""
    lacks = np.zeros(len(columns[0].values), bool)
    for column in columns[:2]:
        if not column.is_numeric:
            lacks |= _if_rare(_flags(column.values.is_null()))
    return lacks


def _in_last_digits(values: Any) -> Any:
    numbers = np.nan_to_num(values.cast(pa.float64(), safe=False).fill_null(0).to_numpy(), posinf=0, neginf=0)
    for places in range(-_MAX_ZEROS, _MAX_PLACES + 1):
        scaled = numbers * 10**places
        if np.abs(scaled - scaled.round()).max() < min(1e-3, 10**places / 1000):
            break
    return scaled.round()


def _find_sums(rows: _Rows, columns: Sequence[Typed]) -> list[int]:
    """Marks the rows that are the sum of rows above them, and returns the doubtful ones."""
    search = _Search(rows, columns)
    is_hinted = (rows.has_word | rows.has_look | rows.is_heading | rows.is_total).tolist()
    doubtful = []
    for row, has_hint in enumerate(is_hinted):
        if not (has_hint or row - search.starts[-1] <= _REACH_ROWS or row >= search.last):
            continue
        if not rows.is_total[row] and not rows.is_heading[row]:
            weight = search.weight_of(row)
            rows.is_total[row] = weight >= _SURE
            if weight >= _DOUBTFUL or (rows.has_word[row] and row):
                doubtful.append(row)
        if rows.is_total[row] or rows.is_heading[row]:
            search.close_section(row)
    return doubtful


class _Search:
    """Goes down the rows. A sum begins where a section does: at the top, after a heading or after a total."""

    def __init__(self, rows: _Rows, columns: Sequence[Typed]) -> None:
        self._rows = rows
        self._columns = columns
        self._sums = np.zeros((len(rows.amounts) + 1, rows.amounts.shape[1]))
        self._summed = 0
        parts = np.flatnonzero(~rows.is_heading & ~rows.is_total)
        self._first, self.last = (int(parts[0]), int(parts[-1])) if len(parts) else (0, 0)
        # The first row may itself be a total of all that follows.
        self.starts = [0, 1]

    def close_section(self, row: int) -> None:
        self.starts.append(row + 1)
        del self.starts[2:-_STARTS_KEPT]

    def weight_of(self, row: int) -> float:
        rows = self._rows
        amounts = rows.amounts[row]
        if row and rows.is_total[row - 1] and self._repeats_total(row):
            return _SURE
        starts = self.starts
        if rows.has_word[row]:
            starts = [*starts, *range(max(row - _REACH_ROWS, 0), row - 1)]
        sums = self._sums_up_to(row)
        misses = np.abs(sums[row] - sums[starts] - amounts)
        allowed = np.maximum(_ROUNDING, _SHARE_MISSED * np.abs(amounts)) if rows.has_word[row] else _ROUNDING
        agreements = (misses <= allowed) & (amounts != 0)
        weights = [self._weight(row, starts[at], misses[at]) for at in np.flatnonzero(agreements.any(axis=1))]
        return max(weights, default=0.0)

    def _repeats_total(self, row: int) -> bool:
        """As a sum that is brought forward does. A section's only row also equals its total, but has no such sign."""
        rows = self._rows
        is_same = np.array_equal(rows.amounts[row], rows.amounts[row - 1]) and rows.amounts[row].any()
        if not is_same or rows.has_word[row] or rows.has_look[row]:
            return bool(is_same)
        # After "Subtotal", the same amount again is next month's rent.
        return bool(not rows.is_bare[row - 1] and np.abs(rows.amounts[row]).max() >= 10**_SURE)

    def _sums_up_to(self, row: int) -> Any:
        """Its entry for a row is the sum of those above that row that are no totals."""
        new = slice(self._summed, row)
        parts = self._rows.amounts[new] * ~self._rows.is_total[new, None]
        self._sums[self._summed + 1 : row + 1] = self._sums[self._summed] + parts.cumsum(axis=0)
        self._summed = row
        return self._sums

    def _weight(self, row: int, start: int, misses: Any) -> float:
        rows = self._rows
        parts = rows.amounts[start:row][~rows.is_total[start:row]]
        count = int(parts.any(axis=1).sum())
        has_word, has_look = rows.has_word[row], rows.has_look[row]
        if count < (1 if has_word else 2):
            return 0.0
        weights = []
        for column in np.flatnonzero(rows.amounts[row]):
            total = rows.amounts[row, column]
            slack = _SHARE_MISSED * abs(total) if has_word and count > 1 and start in self.starts else 0
            weights.append(_coincidence(total, parts[:, column], misses[column], slack))
        agreeing = [weight for weight in weights if weight is not None]
        if not agreeing:
            return 0.0
        weight = sum(agreeing) + _FOR_WORD * has_word + _FOR_LOOK * has_look
        if start not in self.starts:
            weight -= _AGAINST_FREE_START
        if start <= self._first and row >= self.last:
            weight += min(count - 1, _MOST_FOR_WHOLE_TABLE)
        if not has_word:
            weight -= min(len(weights) - len(agreeing), _MOST_AGAINST_OTHER_COLUMNS)
        if weight >= _SURE and not has_word and not has_look and self._is_an_entry(row, start):
            return _DOUBTFUL
        return float(weight)

    def _is_an_entry(self, row: int, start: int) -> bool:
        """A ledger's payment equals its invoices. Unlike a total, it has a day of its own, or a name like theirs."""
        own, *parts = self._rows.place[[row, *range(max(start, row - _REACH_ROWS), row)]].tolist()
        for column in self._columns:
            if column.type in ("DATE", "TIMESTAMP") and column.values[own].is_valid:
                days = set(column.values.take(parts).to_pylist())
                if len(days) > 1:
                    return True
        texts = [column.values.take([own, *parts]).to_pylist() for column in self._columns if column.type == "VARCHAR"]
        names = [_DIGITS.sub("0", " ".join(filter(None, cells))) for cells in zip(*texts, strict=True)]
        return len(set(names)) == 1 and any(map(str.isalpha, names[0]))


def _coincidence(total: float, parts: Any, miss: float, slack: float) -> float | None:
    """The weight of one column's agreement, or None if it disagrees. 10 + 20 = 30 weighs no more than 1 + 2 = 3."""
    parts = parts[parts != 0]
    if not len(parts):
        return None
    if miss == 0:
        step = math.gcd(*map(int, parts[:_REACH_ROWS]), int(total))
        return math.log10(abs(total) / step)
    if miss > max(slack, min(_ROUNDING, len(parts) // 2)):
        return None
    weight = math.log10(abs(total) / (2 * miss + 1)) - _AGAINST_ROUNDING
    return weight if weight > 0 else None
