"""Turns the runs of a line of print into the cells of an unruled table."""

import re
from collections.abc import Sequence

from postil.layout.cells import is_amount, is_marker
from postil.layout.lines import Piece, Row, Run, merged
from postil.values.figures import has_thousands

_CURRENCIES = ("$", "€", "£", "¥", "($")
_SUFFIX = re.compile(r"[)%]+|(?:\[\^[^\]]+\])+|pts|bps")
_LEADER = re.compile(r"\.{4}|\. \. \. \.| \. \.$")
_DOTS = re.compile(r"[.·…_]+")
_FIGURE_GAP_EMS = 0.5


def of(row: Row) -> Row:
    """Currency signs and brackets go to their figures, and a list's marker to its item. Dotted leaders are dropped."""
    cells: list[Run] = []
    for run in row.runs:
        for part in _parts(run):
            if cells and _belong_together(cells[-1], part):
                cells[-1] = merged([cells[-1], part])
            else:
                cells.append(part)
    if len(cells) > 1 and _ends_in_sign(cells[0]) and is_amount(cells[1].text):
        # A long label runs up to the sign of its first figure.
        *label, sign = cells[0].pieces
        cells[:2] = Run(label), Run([sign, *cells[1].pieces])
    if _is_list_item(cells):
        cells = [merged(cells)]
    return Row(row.base, row.size, cells or row.runs)


def _parts(run: Run) -> list[Run]:
    """Cuts a run at leaders, and between figures that stand closer than columns usually do."""
    if len(run.pieces) == 1:
        return [run]
    has_leader = bool(_LEADER.search(run.text))
    groups: list[list[Piece]] = [[]]
    for piece in run.pieces:
        if has_leader and _DOTS.fullmatch(piece.text):
            groups.append([])
        elif groups[-1] and _begins_next_figure(groups[-1], piece):
            groups.append([piece])
        else:
            groups[-1].append(piece)
    if len(groups) == 1:
        return [run]
    return [Run(group) for group in groups if group]


def _begins_next_figure(so_far: Sequence[Piece], piece: Piece) -> bool:
    before = so_far[-1]
    if before.text[-1] not in "0123456789)%—":
        return False
    if piece.text in _CURRENCIES:
        return is_amount("".join(each.text for each in so_far))
    if piece.left - before.right > _FIGURE_GAP_EMS * piece.size:
        return is_amount(before.text) and is_amount(piece.text)
    return has_thousands(before.text) and has_thousands(piece.text)


def _belong_together(cell: Run, following: Run) -> bool:
    if following.text == "%":
        # After anything but a figure, it heads a column.
        return is_amount(cell.text)
    return cell.text in _CURRENCIES or bool(_SUFFIX.fullmatch(following.text))


def _ends_in_sign(label: Run) -> bool:
    return len(label.pieces) > 1 and label.pieces[-1].text in _CURRENCIES


def _is_list_item(cells: list[Run]) -> bool:
    return len(cells) == 2 and is_marker(cells[0].text) and not is_amount(cells[1].text)
