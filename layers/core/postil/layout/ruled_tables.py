"""Tables whose cells are drawn with lines."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

import numpy as np

from postil.layout.cells import Line, Table, is_amount
from postil.layout.lines import Piece, Row, Rule, Run, join_lines, merged, rows_of, runs_of

_SLACK = 2.5
"""Points by which lines may miss each other."""
_MAX_RULES = 1500
_MAX_CELLS = 20_000
_MAX_HEADER_ROWS = 3
_Cell = tuple[int, int]
_Network = tuple[list[Rule], list[Rule]]


@dataclass(slots=True)
class _Grid:
    xs: list[float]
    ys: list[float]
    owners: dict[_Cell, _Cell]
    """For each row and column, the first cell of the merged cell that it is part of."""
    contents: dict[_Cell, list[Piece]]

    @property
    def width(self) -> int:
        return len(self.xs) - 1

    def parts(self, row: int) -> int:
        return len({self.owners[row, column] for column in range(self.width)})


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


def take_tables(pieces: list[Piece], rules: Sequence[Rule]) -> tuple[list[Table], list[Piece]]:
    """The ruled tables, and the pieces outside them."""
    tables: list[Table] = []
    for across, down in _with_headers(list(_networks(rules)), pieces):
        xs = _positions([rule.at for rule in down], min(r.start for r in across), max(r.end for r in across))
        ys = _positions([rule.at for rule in across], min(r.start for r in down), max(r.end for r in down))
        if len(xs) < 3 or len(ys) < 3 or len(xs) * len(ys) > _MAX_CELLS:
            continue
        grid = _Grid(xs, ys, _owners(xs, ys, across, down), defaultdict(list))
        for piece in pieces:
            x = min((piece.left + piece.right) / 2, piece.left + piece.size)
            if owner := grid.owners.get((bisect_right(ys, piece.base - 0.3 * piece.size) - 1, bisect_right(xs, x) - 1)):
                grid.contents[owner].append(piece)
        cells = {cell: rows_of(runs_of(inside)) for cell, inside in grid.contents.items()}
        if not _is_table(cells, len(set(grid.owners.values()))) or _heads_unruled_rows(grid, cells, pieces):
            continue
        for rows in _stacked(grid, cells):
            table = _table(grid, cells, rows)
            if not table.header_count:
                _take_header_above(table, ys[rows[0]], pieces)
            tables.append(table)
            # A title or a note inside the frame stays in the page's text.
            taken = {id(piece) for row in rows for column in range(grid.width) for piece in grid.contents[row, column]}
            taken.update(id(piece) for run in table.lines[0].runs for piece in run.pieces)
            pieces = [piece for piece in pieces if id(piece) not in taken]
    return tables, pieces


def _with_headers(networks: list[_Network], pieces: list[Piece]) -> list[_Network]:
    """Joins a frame without figures to the frame of the same width that begins just below it."""
    joined: list[_Network] = []
    for across, down in sorted(networks, key=lambda network: network[0][0].at):
        left, top, right, _ = _frame(across, down)
        for upper in joined[-4:]:
            upper_left, upper_top, upper_right, upper_bottom = _frame(*upper)
            if abs(left - upper_left) < 4 and abs(right - upper_right) < 4 and 0 < top - upper_bottom < 8:
                inside = [piece for piece in pieces if upper_top < piece.base < top and left < piece.left < right]
                if not any(is_amount(run.text) for run in runs_of(inside)):
                    upper[0].extend(across)
                    upper[1].extend(down)
                    break
        else:
            joined.append((across, down))
    return joined


def _frame(across: list[Rule], down: list[Rule]) -> tuple[float, float, float, float]:
    left, right = min(rule.start for rule in across), max(rule.end for rule in across)
    return left, min(rule.start for rule in down), right, max(rule.end for rule in down)


def _heads_unruled_rows(grid: _Grid, cells: dict[_Cell, list[Row]], pieces: list[Piece]) -> bool:
    """Whether only the header is drawn with lines, and the figures follow below it."""
    if len(grid.ys) > _MAX_HEADER_ROWS + 1 or any(is_amount(_text(rows)) for rows in cells.values()):
        return False
    below = [p for p in pieces if 0 < p.base - grid.ys[-1] < 3 * p.size and grid.xs[0] < p.left < grid.xs[-1]]
    return sum(is_amount(run.text) for run in runs_of(below)) > 1


def _take_header_above(table: Table, top: float, pieces: list[Piece]) -> None:
    """A header may stand above the frame, with each of its names over one column."""
    edges = table.edges
    above = [p for p in pieces if 0 <= top - p.base < 1.5 * p.size and edges[0] - 2 < p.left < edges[-1]]
    runs = [run for row in rows_of(runs_of(above))[-1:] for run in row.runs]
    names = {bisect_right(edges, run.middle) - 1: run.text for run in runs}
    is_inside = all(bisect_right(edges, run.left + 2) == bisect_right(edges, run.right - 2) for run in runs)
    if len(names) == len(runs) > 1 and is_inside and all(0 <= column < len(edges) - 1 for column in names):
        table.lines.insert(0, Line([names.get(column, "") for column in range(len(edges) - 1)], runs))
        table.header_count = 1


def _networks(rules: Sequence[Rule]) -> Iterator[_Network]:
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
    labelled = sum(len(row.runs) > 1 and len(row.runs[0].text) > 3 and is_amount(row.runs[-1].text) for row in rows)
    if labelled > max(1, len(rows) / 8):
        return False
    stacked = sum(len(inside) for inside in cells.values() if _is_stack(inside))
    return crowded < 3 and stacked < len(rows) / 4 and (len(cells) > 5 or max(map(len, cells.values())) < 20)


def _is_stack(rows: list[Row]) -> bool:
    return len(rows) > 2 and all(is_amount(row.runs[-1].text) for row in rows)


def _stacked(grid: _Grid, cells: dict[_Cell, list[Row]]) -> Iterator[list[int]]:
    """The rows of each table in one frame, without the titles above them and the notes below."""
    filled = sorted({row for row, _ in cells})
    texts = {row: [_text(cells.get((row, column), [])) for column in range(grid.width)] for row in filled}
    tables: list[list[int]] = [[]]
    for row, following in zip(filled, [*filled[1:], None], strict=True):
        rows = tables[-1]
        figures = {column for at in rows[-2:] for column, text in enumerate(texts[at]) if column and is_amount(text)}
        names = [text for text in texts[row][1:] if text]
        is_bold = all(run.bold for column in range(grid.width) for run in _runs(cells.get((row, column), [])))
        is_header = is_bold and len(names) >= max(len(figures), 2) and not any(map(is_amount, names))
        if figures and is_header and following is not None and any(map(is_amount, texts[following][1:])):
            titles = [rows.pop()] if grid.parts(rows[-1]) == 1 else []
            tables.append(titles)
        tables[-1].append(row)
    for rows in tables:
        parted = [number for number, row in enumerate(rows) if grid.parts(row) > 1]
        if len(parted) > 1:
            # A label in a row of its own may be the last of the table. A note is longer.
            end = len(rows) if len(texts[rows[-1]][0]) < 20 else parted[-1] + 1
            rows = rows[parted[0] : end]
        # A title may also stand alone in the first cell, above a header that names every column.
        while len(rows) > 2 and grid.width > 2 and _is_title(texts[rows[0]], texts[rows[1]]):
            rows = rows[1:]
        if rows:
            yield rows


def _is_title(row: list[str], below: list[str]) -> bool:
    return not any(row[1:]) and all(below) and not any(map(is_amount, below))


def _table(grid: _Grid, cells: dict[_Cell, list[Row]], rows: list[int]) -> Table:
    texts = {cell: _text(inside) for cell, inside in cells.items()}

    def has_figures(row: int) -> bool:
        return any(is_amount(texts.get((row, column), "")) for column in range(grid.width))

    header_count = 0 if has_figures(rows[0]) else 1
    while 0 < header_count < min(_MAX_HEADER_ROWS, len(rows) - 1):
        if grid.parts(rows[header_count]) <= grid.parts(rows[header_count - 1]) or has_figures(rows[header_count]):
            break
        header_count += 1
    starts = {column for row, column in cells if row in rows}
    lines = []
    for number, row in enumerate(rows):
        inside = [cells.get((row, column), []) for column in range(grid.width)]
        if number >= header_count and (unruled := _unruled_rows(inside, grid.xs, len(rows) - header_count)):
            lines += unruled
            continue
        line = Line([], [run for each in inside for run in _runs(each)])
        for column in range(grid.width):
            owner = grid.owners[row, column]
            text = texts.get(owner, "")
            # A merged cell speaks for each row beside it, and in a header for each column below it.
            heads = number < header_count and column in starts and grid.parts(row) > 1
            shown = owner == (row, column) or (len(text) < 100 and (owner[1] == column or heads))
            line.cells.append(text if shown else "")
            if shown and text and owner[0] != row:
                line.repeats.add(column)
        lines.append(line)
    return Table(lines, header_count, grid.xs)


def _unruled_rows(cells: list[list[Row]], xs: list[float], band_count: int) -> list[Line]:
    """The rows in one band of a table that rules its columns and not its rows. Empty where the lines only wrap."""
    filled = [(lines, xs[column + 1] - xs[column]) for column, lines in enumerate(cells) if lines]
    if len(filled) < 2 or len(filled[0][0]) < 2:
        return []
    labels, size = filled[0][0], filled[0][0][0].size
    tops = [labels[0].base]
    is_spaced = True
    for above, label in pairwise(labels):
        level = [
            (lines, number, width)
            for lines, width in filled
            for number, line in enumerate(lines)
            if abs(line.base - label.base) < 0.5 * size
        ]
        votes = [not number or _starts_anew(lines[number - 1], lines[number], width) for lines, number, width in level]
        if len(level) > max(1, len(filled) / 2) and votes[0] and sum(votes) > len(votes) / 2:
            tops.append(label.base)
            is_spaced &= label.base - above.base > 1.7 * size
    # A table with many ruled rows rules them all, and its cells have several lines.
    if len(tops) < max(band_count, 2 if is_spaced else 3):
        return []
    lines = []
    for top, bottom in pairwise([-math.inf, *(top - 0.5 * size for top in tops[1:]), math.inf]):
        parts = [[line for line in cell if top <= line.base < bottom] for cell in cells]
        lines.append(Line([_text(part) for part in parts], [run for part in parts for run in _runs(part)]))
    return lines


def _starts_anew(above: Row, line: Row, width: float) -> bool:
    """Whether a cell's line is not the rest of the line above: a gap parts them, or its first word had room there."""
    word = line.runs[0].pieces[0]
    needed = above.runs[-1].right - above.runs[0].left + word.right - word.left + 1.5 * line.size
    return line.base - above.base > 1.7 * line.size or needed < width or is_amount(line.runs[0].text)


def _text(rows: list[Row]) -> str:
    return join_lines(merged(row.runs).text for row in rows)


def _runs(rows: list[Row]) -> list[Run]:
    return [run for row in rows for run in row.runs]
