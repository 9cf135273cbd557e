"""Tells from a few rows where a sheet's tables part: one below another, side by side, or under group names."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from postil.text import markup
from postil.text.cells import Cell
from postil.values.figures import YEAR, has_date_shape, is_figure

HIDDEN_WARNING = 'Some rows or columns are hidden or filtered out. They are marked "(hidden row)" or "(hidden column)".'
UNCALCULATED_WARNING = "Some formulas have no stored result, and are shown as written. Open the workbook and save it."

_CODED = re.compile(r"[\d@]")
_NUMBER = re.compile(r"-?\d[\d.,]*")
_PAST_YEAR = re.compile(r"1[5-8]\d\d")
_SPAN = re.compile(r"\d ?[-–/] ?\d|\d\+|[<>≤≥]")
# A shorter word in lower case, such as "kg", is likelier to name a column than to stand for a figure.
_REMARK = re.compile(r"[^\W\d_]{4}")
_MAX_COLUMNS_SIDE_BY_SIDE = 300
_MAX_NAME_CHARS = 40
_USUAL_NAME = re.compile(
    r"(?:\w+ )?(?:name|title|type|kind|category|description|status|date|id|code|number|item|product|service|task|"
    r"owner|role|department|team|company|customer|supplier|vendor|contact|e-?mail|phone|address|city|town|country|"
    r"region|location|note|comment|amount|price|cost|quantity|unit|value)s?",
    re.IGNORECASE,
)


@dataclass(slots=True)
class SheetRow:
    """A row of a sheet, before it is known which table it belongs to."""

    number: int
    cells: dict[int, str]
    """The texts of the filled cells, by column. There is at least one."""
    spans: Mapping[int, int] | None = None
    """For cells merged sideways, the last column of each."""
    bold: Collection[int] = ()
    hidden: Collection[int] = ()
    """The hidden columns of its sheet."""
    is_hidden: bool = False
    details: Mapping[int, Cell] | None = None
    """The same cells, where the file holds more than their texts."""

    @property
    def has_labels(self) -> bool:
        return markup.are_labels(list(self.cells.values()))

    @property
    def has_hidden_cells(self) -> bool:
        return self.is_hidden or (bool(self.hidden) and any(column in self.hidden for column in self.cells))

    @property
    def is_bold(self) -> bool:
        return bool(self.bold) and all(column in self.bold for column in self.cells)


def has_usual_name(cells: Iterable[str]) -> bool:
    return any(map(_USUAL_NAME.fullmatch, cells))


def is_a_record(row: SheetRow, below: Sequence[SheetRow]) -> bool:
    """Whether a table's first row is like the rows below in every column, so that the table has no header.

    Several figures of one kind are no proof, since they may name the columns, as sizes or grades do.
    """
    if row.is_bold or has_usual_name(row.cells.values()):
        return False
    kinds = {column: kind for column, text in row.cells.items() if (kind := _kind_of(text))}
    for column, kind in kinds.items():
        under = Counter(_kind_of(each.cells[column]) for each in below if column in each.cells)
        del under[None]
        if 2 * under[kind] <= under.total():
            return False
    figures = [kind for kind in kinds.values() if kind != "words"]
    return len(figures) == 1 or len(set(figures)) > 1 or _recurs(row, below) > 1


def _recurs(row: SheetRow, others: Sequence[SheetRow]) -> int:
    """How many of its words stand again in their columns, among other values. A tick may repeat its column's name."""
    others = [other for other in others if not _repeats(other, row)]
    count = 0
    for column, text in row.cells.items():
        values = {other.cells[column] for other in others if column in other.cells}
        count += not is_figure(text) and text in values and len(values) > 1
    return count


def _repeats(row: SheetRow, header: SheetRow) -> bool:
    """Exports that were joined repeat a header, and may have renamed one of its columns."""
    same = len(row.cells.items() & header.cells.items())
    return same >= max(2, len(header.cells) - 1)


def _kind_of(cell: str) -> str | None:
    """None for the mark of a missing value, which fits any column."""
    if not is_figure(cell):
        return "words"
    if not any(map(str.isdigit, cell)):
        return None
    if YEAR.fullmatch(cell) or _PAST_YEAR.fullmatch(cell):
        return "year"
    if has_date_shape(cell):
        return "date"
    if "%" in cell:
        return "share"
    return "span" if _SPAN.search(cell) else "amount"


def may_start_anew(previous: SheetRow, row: SheetRow) -> bool:
    """A quick look, since it is taken at every row."""
    is_title = len(row.cells) == 1 < len(previous.cells)
    return row.number > previous.number + 1 or is_title or (row.is_bold and not previous.is_bold)


def starts_anew(above: Sequence[SheetRow], below: Sequence[SheetRow], header: SheetRow | None) -> bool:
    """Whether the rows below, past any titles, begin with a header of their own."""
    at = next((at for at, row in enumerate(below[:-1]) if len(row.cells) > 1), None)
    if at is None or not below[at].has_labels:
        return False
    head, body = below[at], below[at + 1 :]
    blank_rows = below[0].number - above[-1].number - 1
    if blank_rows and all(lower.number > upper.number + 1 for upper, lower in pairwise(above)):
        return False
    last = max(reversed(above), key=lambda row: len(row.cells))
    if any(_have_one_unit(text, last.cells.get(column, "")) for column, text in head.cells.items()):
        return False
    if header and at == 0 and blank_rows <= 1 and _is_a_row_under(header, head, last, [*above, *body]):
        return False
    if _names_figures(head, last) and (blank_rows or head.is_bold or not body[0].has_labels):
        return True
    if not blank_rows:
        return False
    if len(head.cells) >= 2 * len(last.cells):
        return True
    if head.is_bold or (header and header.is_bold):
        return head.is_bold and not body[0].is_bold and len(head.cells) >= 0.75 * len(body[0].cells)
    names_above = set(header.cells.values()) if header and header.has_labels else set()
    return _heads_words(head, above, body, blank_rows, names_above)


def _is_a_row_under(header: SheetRow, row: SheetRow, last: SheetRow, others: Sequence[SheetRow]) -> bool:
    """A row may have a word, such as "pending", in the place of its one figure, and then looks like a header."""
    if row.is_bold or has_usual_name(row.cells.values()):
        return False
    if row.cells.keys() != header.cells.keys() or not set(row.cells.values()).isdisjoint(header.cells.values()):
        return False
    if _recurs(row, others):
        return True
    for_figures = [text for column, text in row.cells.items() if is_figure(last.cells.get(column, ""))]
    if len(for_figures) != 1 or not for_figures[0].islower() or not _REMARK.match(for_figures[0]):
        return False
    has_capitals = all(name[0].isupper() for name in header.cells.values())
    return has_capitals and any(text[0].isupper() for text in row.cells.values())


def _have_one_unit(one: str, other: str) -> bool:
    """`12 kg` under `3.5 kg` is a figure, though it has letters."""
    if not _NUMBER.match(one) or is_figure(one):
        return False
    return _NUMBER.sub("0", one) == _NUMBER.sub("0", other)


def _names_figures(head: SheetRow, last: SheetRow) -> bool:
    """Whether labels come where figures stood."""
    figures = {column for column, text in last.cells.items() if is_figure(text)}
    over_figures = [head.cells[column] for column in sorted(figures & head.cells.keys())]
    return bool(over_figures) and markup.are_labels(over_figures) and not last.has_labels


def _heads_words(
    head: SheetRow, above: Sequence[SheetRow], body: Sequence[SheetRow], blank_rows: int, names_above: set[str]
) -> bool:
    """Among words, a header looks like any row. But its cells are short, and unlike the values in their columns."""
    unlike = 0
    for column, name in head.cells.items():
        over, under = ([row.cells.get(column, "") for row in rows] for rows in (above[1:], body))
        over = [text for text in over if text not in names_above]
        if name in over or name in under or len(name) > _MAX_NAME_CHARS or _CODED.search(name) or is_figure(name):
            return False
        is_one_value = len(under) > 2 and len(set(under)) == 1 and bool(under[0])
        coded_over, coded_under = (len(texts) > 1 and all(map(_CODED.search, texts)) for texts in (over, under))
        is_usual = _USUAL_NAME.fullmatch(name) is not None
        unlike += is_one_value or coded_over or coded_under or is_usual
        # A column of figures or codes that begins here counts twice, and so does a repeat of the header above.
        unlike += coded_under and not any(map(_CODED.search, over))
        unlike += 2 * (name in names_above)
    if not head.cells.keys() >= body[0].cells.keys():
        return False
    columns_above = {frozenset(row.cells) for row in above if len(row.cells) > 1}
    has_other_columns = len(columns_above) == 1 and frozenset(head.cells) not in columns_above
    return blank_rows > 1 or unlike > 1 or (has_other_columns and body[0].cells.keys() == head.cells.keys())


def gutters(sample: Sequence[SheetRow]) -> list[range]:
    """The runs of empty columns that part tables. Others only space out the columns of one table."""
    return _gaps(sample, _stand_apart)


def doubtful_gutters(sample: Sequence[SheetRow]) -> list[range]:
    """Those with row labels on each side, which may part two tables or space out one."""
    return _gaps(sample, lambda left, right, _: right[0].has_labels and all(map(_has_row_labels, (left, right))))


def _gaps(sample: Sequence[SheetRow], parts: Callable[[list[SheetRow], list[SheetRow], int], bool]) -> list[range]:
    columns = sorted({column for row in sample if len(row.cells) > 1 for column in row.cells})
    if len(columns) > _MAX_COLUMNS_SIDE_BY_SIDE:
        return []
    gaps = [range(left + 1, right) for left, right in pairwise(columns) if right > left + 1]
    found = []
    first = 0
    for gap, following in pairwise([*gaps, range(max(columns, default=0) + 1, 0)]):
        left, right = _table_in(sample, range(first, gap.start)), _table_in(sample, range(gap.stop, following.start))
        if len(left) > 1 and len(right) > 1 and parts(left, right, len(gap)):
            found.append(gap)
            first = gap.stop
    return found


def part_of(row: SheetRow, columns: range) -> SheetRow | None:
    cells = {column: text for column, text in row.cells.items() if column in columns}
    return replace(row, cells=cells) if cells else None


def _table_in(sample: Sequence[SheetRow], columns: range) -> list[SheetRow]:
    parts = (part_of(row, columns) for row in sample)
    return [part for part in parts if part and len(part.cells) > 1]


def _stand_apart(left: list[SheetRow], right: list[SheetRow], gap: int) -> bool:
    if not (left[0].has_labels and right[0].has_labels):
        return False
    left_names, right_names = ([text for _, text in sorted(side[0].cells.items())] for side in (left, right))
    has_corner = min(left[0].cells) == min(left[-1].cells)
    if has_corner and left_names[0] == right_names[0] and not is_figure(left_names[0]):
        return True
    # Figures without row labels of their own belong to the labels on their left. So do scattered remarks.
    if not _has_row_labels(right) or right[-1].number - right[0].number >= 1.5 * len(right):
        return False
    has_other_rows = (left[0].number, left[-1].number) != (right[0].number, right[-1].number)
    are_accounts = _is_account(left) and _is_account(right)
    return gap > 1 or has_other_rows or are_accounts or not set(left_names).isdisjoint(right_names)


def _has_row_labels(table: list[SheetRow]) -> bool:
    labels = [row.cells[min(row.cells)] for row in table[1:]]
    are_years = len(set(labels)) == len(labels) > 1 and all(map(YEAR.fullmatch, labels))
    return are_years or not any(map(is_figure, labels))


def _is_account(table: list[SheetRow]) -> bool:
    """Labels, and nothing but figures beside them."""
    figures = (text for row in table[1:] for _, text in sorted(row.cells.items())[1:])
    return _has_row_labels(table) and all(map(is_figure, figures))


def group_names(upper: SheetRow, lower: SheetRow) -> dict[int, str]:
    """The group of each column, where the upper row names groups without merged cells, as it must in CSV."""
    columns = sorted(lower.cells)
    names = sorted(column for column in upper.cells if column >= columns[0])
    if any(upper.cells[left] == upper.cells[right] for left, right in pairwise(names)):
        return dict(upper.cells)
    if len(names) < 2 or any(right == left + 1 for left, right in pairwise(names[1:])):
        return {}
    groups = _repeating_runs(lower)
    if not groups or any(sum(name in group for name in names) != 1 for group in groups):
        if names[0] == min(*upper.cells, *columns) or names[1] == names[0] + 1:
            return {}
        # Each name reaches to the next, and the last is as wide as the one before it.
        groups = [range(*ends) for ends in pairwise([*names, 2 * names[-1] - names[-2]])]
    named = {}
    for group in groups:
        name = next(upper.cells[column] for column in group if column in upper.cells)
        named.update({column: name for column in group if column in lower.cells})
    return named


def _repeating_runs(row: SheetRow) -> list[range]:
    """In `Region, Q1, Q2, Q1, Q2`, the two pairs."""
    places: dict[str, list[int]] = {}
    for column, text in sorted(row.cells.items()):
        places.setdefault(text, []).append(column)
    starts = next((columns for columns in places.values() if len(columns) > 1), None)
    if starts is None:
        return []
    return [range(*ends) for ends in pairwise([*starts, 2 * starts[-1] - starts[-2]])]
