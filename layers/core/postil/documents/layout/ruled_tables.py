"""Tables whose cells are drawn with lines."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

import numpy as np

from postil.documents.layout.cells import Line, blocks_of, is_amount
from postil.documents.layout.lines import Piece, Placed, Row, Rule, Run, ToBox, join_lines, merged, rows_of, runs_of

_SLACK = 2.5
"""Points by which lines may miss each other."""
_MAX_RULES = 1500
_MAX_CELLS = 20_000
_Cell = tuple[int, int]


def joined(rules: Sequence[Rule]) -> list[Rule]:
    """Long lines, from the strokes that draw them cell by cell."""
    whole: list[Rule] = []
    for horizontal in (True, False):
        tracks: list[list[Rule]] = []
        for rule in sorted((rule for rule in rules if rule.horizontal == horizontal), key=attrgetter("at")):
            if not tracks or rule.at - tracks[-1][0].at > _SLACK:
                tracks.append([])
            tracks[-1].append(rule)
        for track in tracks:
            spans: list[list[float]] = []
            for rule in sorted(track, key=attrgetter("start")):
                if spans and rule.start <= spans[-1][1] + _SLACK:
                    spans[-1][1] = max(spans[-1][1], rule.end)
                else:
                    spans.append([rule.start, rule.end])
            whole += (Rule(horizontal, track[0].at, start, end) for start, end in spans if end - start > 6)
    return whole


def take_tables(
    pieces: list[Piece], rules: Sequence[Rule], page: int | None, to_box: ToBox
) -> tuple[list[Placed], list[Piece]]:
    """The ruled tables, and the pieces outside them."""
    tables = []
    for across, down in _networks(rules):
        xs = _positions([rule.at for rule in down], min(r.start for r in across), max(r.end for r in across))
        ys = _positions([rule.at for rule in across], min(r.start for r in down), max(r.end for r in down))
        if len(xs) < 3 or len(ys) < 3 or len(xs) * len(ys) > _MAX_CELLS:
            continue
        owners = _owners(xs, ys, across, down)
        contents: dict[_Cell, list[Piece]] = defaultdict(list)
        outside: list[Piece] = []
        for piece in pieces:
            x = min((piece.left + piece.right) / 2, piece.left + piece.size)
            owner = owners.get((bisect_right(ys, piece.base - 0.3 * piece.size) - 1, bisect_right(xs, x) - 1))
            (contents[owner] if owner else outside).append(piece)
        cells = {cell: rows_of(runs_of(inside)) for cell, inside in contents.items()}
        if _is_table(cells, len(set(owners.values()))):
            lines, header_count = _lines(cells, owners, len(xs) - 1)
            first = min((inside[0] for inside in contents.values()), key=attrgetter("base"))
            tables.append(Placed(blocks_of(lines, header_count, page, to_box), xs[0], xs[-1], first))
            pieces = outside
    return tables, pieces


def _networks(rules: Sequence[Rule]) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """Sets of horizontal and vertical lines that touch."""
    across, down = [rule for rule in rules if rule.horizontal], [rule for rule in rules if not rule.horizontal]
    if not (across and down) or len(rules) > _MAX_RULES:
        return
    y, left, right = np.array([(rule.at, rule.start - _SLACK, rule.end + _SLACK) for rule in across]).T[:, :, None]
    x, top, bottom = np.array([(rule.at, rule.start - _SLACK, rule.end + _SLACK) for rule in down]).T
    touches = (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
    waiting = touches.any(axis=1)
    while waiting.any():
        members = np.arange(len(across)) == waiting.argmax()
        while True:
            crossed = touches[members].any(axis=0)
            grown = touches[:, crossed].any(axis=1)
            if (grown == members).all():
                break
            members = grown
        waiting &= ~members
        yield [across[i] for i in np.flatnonzero(members)], [down[i] for i in np.flatnonzero(crossed)]


def _positions(drawn: list[float], first: float, last: float) -> list[float]:
    """Where cells part. A table may be open at its sides."""
    places = sorted({*drawn, first, last})
    return [places[0], *(place for before, place in pairwise(places) if place - before > 4)]


def _owners(xs: list[float], ys: list[float], across: list[Rule], down: list[Rule]) -> dict[_Cell, _Cell]:
    """For each row and column, the first cell of the merged cell that it is part of."""
    walls = [[rule for rule in down if abs(rule.at - x) <= 4] for x in xs]
    owners: dict[_Cell, _Cell] = {}
    for row, (top, bottom) in enumerate(pairwise(ys)):
        ceiling = [rule for rule in across if abs(rule.at - top) <= 4]
        for column, (left, right) in enumerate(pairwise(xs)):
            if column and not any(rule.start < (top + bottom) / 2 < rule.end for rule in walls[column]):
                owners[row, column] = owners[row, column - 1]
            elif row and not any(rule.start < (left + right) / 2 < rule.end for rule in ceiling):
                owners[row, column] = owners[row - 1, column]
            else:
                owners[row, column] = (row, column)
    return owners


def _is_table(cells: dict[_Cell, list[Row]], cell_count: int) -> bool:
    """Not a chart's grid, a page's frame, or a table of which only some columns and rows are ruled."""
    if len({row for row, _ in cells}) < 2 or len({column for _, column in cells}) < 2 or len(cells) < cell_count / 5:
        return False
    rows = [row for inside in cells.values() for row in inside]
    crowded = sum(len(row.runs) > 1 and sum(is_amount(run.text) for run in row.runs[1:]) > 1 for row in rows)
    stacked = sum(len(inside) for inside in cells.values() if _is_stack(inside))
    return crowded < 3 and stacked < len(rows) / 4 and (len(cells) > 5 or max(map(len, cells.values())) < 20)


def _is_stack(rows: list[Row]) -> bool:
    return len(rows) > 2 and all(is_amount(row.runs[-1].text) for row in rows)


def _lines(cells: dict[_Cell, list[Row]], owners: dict[_Cell, _Cell], width: int) -> tuple[list[Line], int]:
    """The rows that hold text, and how many of them are the header."""
    texts = {cell: _text(rows) for cell, rows in cells.items()}
    filled = sorted({row for row, _ in cells})
    first = filled[0]
    header_count = 1
    if any(is_amount(text) for (row, _), text in texts.items() if row == first):
        header_count = 0
    while 0 < header_count < min(3, len(filled) - 1):
        last, below = filled[header_count - 1], filled[header_count]
        is_parted = len({owners[below, c] for c in range(width)}) > len({owners[last, c] for c in range(width)})
        if not is_parted or any(is_amount(text) for (row, _), text in texts.items() if row == below):
            break
        header_count += 1
    starts = {column for _, column in cells}
    lines = []
    for number, row in enumerate(filled):
        line = Line([], [])
        for column in range(width):
            owner = owners[row, column]
            text = texts.get(owner, "")
            # A merged cell speaks for each row beside it, and in a header for each column below it.
            heads = number < header_count - 1 and column in starts and len({owners[row, c] for c in starts}) > 1
            shown = owner == (row, column) or (len(text) < 100 and (owner[1] == column or heads))
            line.cells.append(text if shown else "")
            line.runs += _runs(cells.get((row, column), []))
        lines.append(line)
    return lines, header_count


def _text(rows: list[Row]) -> str:
    return join_lines(merged(row.runs).text for row in rows)


def _runs(rows: list[Row]) -> list[Run]:
    return [run for row in rows for run in row.runs]
