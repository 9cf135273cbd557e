"""Lays out the tables of Word, PowerPoint and HTML, whose cells span, nest and hold more than text."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from postil.text import markup
from postil.text.cells import MAX_REPEATED_CHARS, Cell, Row, tidy
from postil.text.model import Block

_MAX_HEADER_ROWS = 3
_MAX_COLUMNS = 1000


@dataclass(slots=True)
class Content:
    """What a cell holds, before it is known whether the table is one, or only arranges the page."""

    blocks: list[Block]
    columns: int = 1
    rows: int = 1
    is_header: bool = False


@dataclass(slots=True)
class _Placed:
    text: str
    cell: Content
    row: int
    is_repeat: bool = False


def lay_out(rows: Sequence[Sequence[Content]], page: int | None = None) -> list[Block]:
    """As in HTML, a row leaves out the places that cells from above cover."""
    blocks = [block for row in rows for cell in row for block in cell.blocks]
    grid = [line for line in _place(rows) if line]
    columns = sorted({column for line in grid for column in line})
    if len(grid) < 2 or len(columns) < 2 or _holds_sections(rows):
        return _unframed(rows, page)
    if len(grid) * len(columns) > 50 * sum(map(len, grid)):
        return blocks
    depth = _header_depth(grid)
    header = [_header_line(line, columns, across=number < depth - 1) for number, line in enumerate(grid[:depth])]
    return [
        markup.table_header(header, page),
        *(markup.table_row(_row(line, columns), page) for line in grid[depth:]),
        *(block for block in blocks if block.kind in ("picture", "footnote")),
    ]


def _holds_sections(rows: Sequence[Sequence[Content]]) -> bool:
    """A heading with text under it in one cell: the table only arranges the page."""
    kinds = ([block.kind for block in cell.blocks] for row in rows for cell in row)
    return any("heading" in held and len(held) > 3 for held in kinds)


def _unframed(rows: Sequence[Sequence[Content]], page: int | None) -> list[Block]:
    blocks: list[Block] = []
    for row in rows:
        held = [block for cell in row for block in cell.blocks]
        if len(held) > 1 and all(len(cell.blocks) < 2 for cell in row) and {b.kind for b in held} == {"paragraph"}:
            held = [Block("paragraph", " | ".join(block.text for block in held), page)]
        blocks += held
    return blocks


def _place(rows: Sequence[Sequence[Content]]) -> Iterator[dict[int, _Placed]]:
    """For each row, the cells with text, by their first column."""
    above: dict[int, _Placed] = {}
    for number, row in enumerate(rows):
        above = {column: placed for column, placed in above.items() if placed.row + placed.cell.rows > number}
        line = {}
        column = 0
        for cell in row:
            while column in above:
                column += above[column].cell.columns
            cell.columns = min(max(cell.columns, 1), _MAX_COLUMNS)
            placed = _Placed(_flatten(cell.blocks), cell, number)
            if placed.text:
                line[column] = placed
            if cell.rows > 1 and len(above) < _MAX_COLUMNS:
                above[column] = placed
            column += cell.columns
        repeated = {}
        for at, placed in above.items():
            if 0 < len(placed.text) <= MAX_REPEATED_CHARS:
                repeated[at] = replace(placed, is_repeat=True)
        yield repeated | line if line else {}


def _header_depth(grid: list[dict[int, _Placed]]) -> int:
    """A header goes on where the next row is marked as one, or divides a cell that spans several columns."""
    depth = 1
    while depth < min(_MAX_HEADER_ROWS, len(grid) - 1):
        upper, lower = grid[depth - 1], grid[depth]
        divided = any(
            sum(column in lower for column in range(start, start + placed.cell.columns)) > 1
            for start, placed in upper.items()
        )
        marked = len(lower) > 1 and all(placed.cell.is_header for placed in lower.values())
        if not (marked or (divided and markup.are_labels([placed.text for placed in lower.values()]))):
            break
        depth += 1
    return depth


def _header_line(line: dict[int, _Placed], columns: list[int], across: bool) -> Row:
    """With `across`, a group's name stands over each of its columns. A title over the whole table is no group."""
    newest = max(placed.row for placed in line.values())
    own = {column: placed for column, placed in line.items() if placed.row == newest}
    if across and list(own) != columns[:1]:
        for start, placed in list(own.items()):
            if len(placed.text) <= MAX_REPEATED_CHARS:
                own = dict.fromkeys(range(start, start + placed.cell.columns), replace(placed, is_repeat=True)) | own
    return _row(own, columns)


def _row(line: dict[int, _Placed], columns: list[int]) -> Row:
    cells = []
    for place, column in enumerate(columns):
        placed = line.get(column)
        if placed is None:
            cells.append(Cell(""))
        elif placed.is_repeat:
            cells.append(Cell(placed.text, is_repeat=True))
        else:
            # The columns in which no cell begins are left out, so a span may have shrunk.
            width = bisect_left(columns, column + placed.cell.columns) - place
            cells.append(Cell(placed.text, rows=max(placed.cell.rows, 1), columns=width))
    return Row.of(cells)


def _flatten(blocks: list[Block]) -> str:
    """Markdown has no tables in tables: an inner one becomes `a, b; c, d`."""
    pieces: list[str] = []
    for block in blocks:
        if block.rows:
            pieces += (", ".join(filter(None, row.shown())) + ";" for row in block.rows)
        elif block.kind == "heading":
            pieces.append(block.text.lstrip("#"))
        elif block.kind == "code":
            pieces.append(block.text.strip("`"))
        elif block.kind not in ("picture", "footnote"):
            pieces.append(block.text)
    return tidy("\n".join(pieces))
