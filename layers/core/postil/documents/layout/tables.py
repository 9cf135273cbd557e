"""Tables that only their alignment shows, as in financial statements."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from postil.documents.layout.cells import Line, blocks_of, is_amount, is_marker
from postil.documents.layout.lines import Piece, Placed, Row, Rule, Run, ToBox, join_lines, merged
from postil.documents.model import Block

_CURRENCIES = ("$", "€", "£", "¥", "($")
_SUFFIX = re.compile(r"[)%]+|(?:\[\^[^\]]+\])+|pts|bps")
_LEADER = re.compile(r"[.·…_]+")


@dataclass(slots=True)
class _Column:
    left: float
    right: float

    def overlap(self, run: Run) -> float:
        return min(self.right, run.right) - max(self.left, run.left)


def split(rows: list[Row], rules: Sequence[Rule], page: int | None, to_box: ToBox) -> Iterator[list[Row] | list[Block]]:
    """A region's stretches in order: rows of running text, and the blocks of tables."""
    celled = [Row(row.base, row.size, _cells(row)) for row in rows]
    done = index = 0
    while index < len(rows):
        end = index + 1
        blocks = None
        if isinstance(placed := rows[index].runs[0], Placed) and len(rows[index].runs) == 1:
            start, blocks = index, placed.blocks
        elif len(celled[index].runs) > 1 and _is_text(rows[index]):
            end = _end(celled, index)
            if columns := _columns(celled[index:end]):
                start = _start(celled, index, done, columns)
                blocks = _table(celled[start:end], columns, rules, page, to_box)
        if blocks:
            yield rows[done:start]
            yield blocks
            done = end
        index = end if blocks or end - index > 40 else index + 1
    yield rows[done:]


def _is_text(row: Row) -> bool:
    return not any(isinstance(run, Placed) for run in row.runs)


def _cells(row: Row) -> list[Run]:
    """A row's runs, with currency signs and brackets moved to their figures and without dotted leaders."""
    if not _is_text(row):
        return row.runs
    cells: list[Run] = []
    for run in (part for whole in row.runs for part in _parts(whole)):
        if cells and (cells[-1].text in _CURRENCIES or _SUFFIX.fullmatch(run.text)):
            cells[-1] = merged([cells[-1], run])
        else:
            cells.append(run)
    if len(cells) == 2 and not is_amount(cells[1].text):
        first = cells[0]
        is_number = first.text.isdigit() and len(first.text) < 3 and (first.bold or first.size < 0.9 * cells[1].size)
        if is_marker(first.text) or is_number:
            return [merged(cells)]
    return cells or row.runs


def _parts(run: Run) -> list[Run]:
    """Cuts a run at leaders, and between figures that stand closer than columns usually do."""
    if len(run.pieces) == 1:
        return [run]
    groups: list[list[Piece]] = [[]]
    has_leader = "...." in run.text or ". . . ." in run.text
    for piece in run.pieces:
        if has_leader and _LEADER.fullmatch(piece.text):
            groups.append([])
            continue
        if groups[-1] and (before := groups[-1][-1]).text[-1] in "0123456789)%—":
            is_far = piece.left - before.right > 0.5 * piece.size and is_amount(piece.text)
            is_sign = piece.text in _CURRENCIES and is_amount("".join(each.text for each in groups[-1]))
            if is_sign or (is_far and is_amount(before.text)):
                groups.append([])
        groups[-1].append(piece)
    return [Run(group) for group in groups if group] if len(groups) > 1 else [run]


def _end(rows: list[Row], start: int) -> int:
    """Where the table that starts here would end: at a wide gap, a line of prose, or another header."""
    end = start + 1
    first_right, second_left = rows[start].runs[0].right, rows[start].runs[1].left
    has_figures = False
    for index in range(start + 1, len(rows)):
        row, above = rows[index], rows[index - 1]
        gap = (row.base - above.base) / above.size
        if gap > 3.6 or not _is_text(row) or row.size > 1.25 * rows[start].size + 1:
            break
        if len(row.runs) > 1:
            figures = any(is_amount(run.text) for run in row.runs[1:])
            if has_figures and not figures and gap > 2.2 and all(run.bold for run in row.runs):
                break
            has_figures |= figures
            first_right, second_left, end = row.runs[0].right, row.runs[1].left, index + 1
            continue
        run = row.runs[0]
        in_first = run.left < min(first_right, second_left - 2 * run.size) + run.size
        if in_first and (run.right > second_left + run.size or index - end >= 4):
            break
        if end == index and gap < 1.45 and (not in_first or run.text[:1].islower()):
            end = index + 1
    return end


def _columns(rows: list[Row]) -> list[_Column]:
    """Empty unless the rows line up."""
    full = [row for row in rows if len(row.runs) > 1]
    if len(full) < 2:
        return []
    figures = [row for row in full if any(is_amount(run.text) for run in row.runs[1:])]
    columns: list[_Column] = []
    misfits = 0
    # Rows of figures go first: their cells are narrow, whereas a header's may span columns.
    known = {id(row) for row in figures}
    for row in sorted(full, key=lambda row: (id(row) not in known, -len(row.runs))):
        taken: list[_Column] = []
        for run in row.runs:
            under = [column for column in columns if column.overlap(run) > 0]
            if not under:
                columns.append(_Column(run.left, run.right))
            elif len(under) > 1 or any(under[0] is column for column in taken):
                misfits += 1
            elif id(row) in known or len(figures) < 2 or run is row.runs[0]:
                under[0].left, under[0].right = min(under[0].left, run.left), max(under[0].right, run.right)
            taken += under
    columns = _without_strays(sorted(columns, key=lambda column: column.left), full, figures)
    cells = [run for row in full for run in row.runs]
    gaps = sorted((run.left - before.right) / run.size for row in full for before, run in pairwise(row.runs))
    is_wide = gaps[len(gaps) // 2] > 1.8
    is_worded = sum(len(run.text) > 2 or run.text.isdigit() for run in cells) > len(cells) / 3
    if len(figures) >= 2:
        is_enough = is_wide or len(full) > 2
    else:
        is_enough = len(full) >= (4 if not is_wide else 2 if figures or len(columns) > 2 else 3)
    fits = misfits <= (0.35 if figures else 0.15) * len(cells) and len(cells) > 0.3 * len(columns) * len(full)
    return columns if len(columns) > 1 and is_enough and is_worded and fits else []


def _without_strays(columns: list[_Column], rows: list[Row], figures: list[Row]) -> list[_Column]:
    """Joins neighbours that no row fills both of, as where a centred header stands over figures set to the right."""
    kept = columns[:1]
    for column in columns[1:]:
        users = [{id(row) for row in rows if any(c.overlap(run) > 0 for run in row.runs)} for c in (kept[-1], column)]
        is_near = column.left - kept[-1].right < 2 * rows[0].size
        is_bare = bool(figures) and any(not each & {id(row) for row in figures} for each in users)
        if not users[0] & users[1] and (is_near or (is_bare and len(kept) > 1)):
            kept[-1] = _Column(kept[-1].left, column.right)
        else:
            kept.append(column)
    return kept


def _start(rows: list[Row], start: int, limit: int, columns: list[_Column]) -> int:
    """Takes in the lines above that head several columns, such as "Year ended December 31"."""
    while start > limit and _is_text(row := rows[start - 1]) and rows[start].base - row.base < 2.2 * row.size:
        if (
            row.runs[0].left < max(columns[0].right, columns[1].left - 6 * row.size)
            or row.size > 1.2 * rows[start].size
        ):
            break
        start -= 1
    return start


def _table(
    rows: list[Row], columns: list[_Column], rules: Sequence[Rule], page: int | None, to_box: ToBox
) -> list[Block]:
    header_count = _header_count(rows, columns)
    lines: list[Line] = []
    for number, row in enumerate(rows):
        line = Line([""] * len(columns), list(row.runs))
        for run in row.runs:
            spanned = _spanned(run, row, columns, rules) if number < header_count - 1 else []
            for index in spanned or [_place(run, columns)]:
                line.cells[index] = f"{line.cells[index]} {run.text}".lstrip()
        line.cells = [re.sub(r"(?<=[$€£¥(]) (?=[\d(—])|(?<=[\d)]) (?=[)%])", "", cell) for cell in line.cells]
        if number > header_count and _continues(lines[-1], line, rows[number - 1], row):
            lines[-1].cells = [join_lines(pair) for pair in zip(lines[-1].cells, line.cells, strict=True)]
            lines[-1].runs += line.runs
        else:
            lines.append(line)
    return blocks_of(lines, header_count, page, to_box)


def _place(run: Run, columns: list[_Column]) -> int:
    if columns[0].overlap(run) > 0 and run.left < columns[0].left + 4 * run.size:
        return 0
    return max(range(len(columns)), key=lambda index: columns[index].overlap(run))


def _header_count(rows: list[Row], columns: list[_Column]) -> int:
    """The rows before the first figures, less the labels that lead up to those."""
    for count, row in enumerate(rows[:8]):
        if any(is_amount(run.text) for run in row.runs[1:]) and (count or not all(run.bold for run in row.runs)):
            while count and len(rows[count - 1].runs) == 1 and _place(rows[count - 1].runs[0], columns) == 0:
                count -= 1
            labelled = sum(
                len(row.runs) > 1 and not row.runs[0].bold and _place(row.runs[0], columns) == 0 for row in rows[:count]
            )
            if labelled <= 2:
                return count
            break
    bold = next((count for count, row in enumerate(rows[:4]) if not all(run.bold for run in row.runs)), 1)
    return max(bold, 1)


def _spanned(run: Run, row: Row, columns: list[_Column], rules: Sequence[Rule]) -> list[int]:
    """The columns that an upper header stands over: those above its underline, or else those it is centred on."""
    if _place(run, columns) == 0:
        return []
    middles = [(column.left + column.right) / 2 for column in columns]
    for rule in rules:
        if rule.horizontal and 0 < rule.at - run.base < run.size and rule.start > middles[0]:
            over = [other for other in row.runs if rule.start < other.middle < rule.end]
            if over == [run]:
                return [index for index, middle in enumerate(middles) if rule.start < middle < rule.end]
    touched = [index for index, column in enumerate(columns) if index and column.overlap(run) > 0]
    if len(touched) == 1 and abs(middles[touched[0]] - run.middle) < 2 * run.size > run.right - run.left - 5 * run.size:
        return touched
    nearest = [i for i in range(1, len(columns)) if min(row.runs, key=lambda r: abs(r.middle - middles[i])) is run]
    while len(nearest) > max(len(touched), 1):
        before, after = run.middle - columns[nearest[0]].left, columns[nearest[-1]].right - run.middle
        if abs(before - after) < (before + after) / len(nearest):
            break
        nearest.pop(0 if before > after else -1)
    return nearest


def _continues(above: Line, line: Line, upper: Row, row: Row) -> bool:
    """Whether this line of print is the rest of the row above."""
    gap = (row.base - upper.base) / row.size
    clash = any(is_amount(one) and bool(other) for one, other in zip(above.cells[1:], line.cells[1:], strict=True))
    if gap > 1.5 or clash:
        return False
    if gap < 0.9 or not line.cells[0]:
        return gap < 0.9 or not any(map(is_amount, line.cells))
    is_open = bool(re.search(r"(?:[,&-]|\b(?:and|of|to|for|the|in|from|on|by|or))$", above.cells[0]))
    is_partial = not any(above.cells[1:]) or not any(line.cells[1:])
    if is_partial:
        return (line.cells[0][0].islower() or is_open) and not above.cells[0].endswith(":")
    return not above.cells[0][:1].islower() and all(cell[0].islower() for cell in line.cells if cell)
