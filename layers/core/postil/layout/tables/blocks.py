"""Writes a table as blocks: one for its header, and one for each row."""

from postil.layout.lines import ToBox, box_of, join_lines
from postil.layout.tables.model import Line, Table
from postil.text import markup
from postil.text.cells import Cell, Row
from postil.text.model import Block
from postil.values.figures import YEAR


def blocks_of(table: Table, page: int | None, to_box: ToBox) -> list[Block]:
    used = [column for column in range(table.width) if any(line.cells[column] for line in table.lines)]
    blocks = [_header(table, used, page, to_box)]
    body = table.body
    for number, line in enumerate(body):
        row = Row.of([_cell(body, number, column) for column in used])
        blocks.append(markup.table_row(row, page, box_of(line.runs, to_box)))
    return blocks


def _header(table: Table, used: list[int], page: int | None, to_box: ToBox) -> Block:
    """Markdown has one row of names, so each name holds those of the groups above it."""
    names = []
    for column in used:
        distinct = dict.fromkeys(line.cells[column] for line in table.head)
        names.append(join_lines(distinct))
    runs = [run for line in table.head for run in line.runs]
    header = markup.table_header([Row.of_texts(names)], page, box_of(runs or table.lines[0].runs, to_box))
    # A header that nothing marks as one may be the next row of a table that began on the page before.
    is_bold = bool(runs) and all(run.bold for run in runs)
    is_marked = is_bold or table.header_count > 1 or any(map(YEAR.search, names))
    header.hints = {"columns": len(used), "marked": is_marked, "certainty": round(table.certainty, 2)}
    return header


def _cell(lines: list[Line], number: int, column: int) -> Cell:
    # A cell's lines on a page are mostly wrapped, so they say nothing of where its paragraphs end.
    text = markup.one_line(lines[number].cells[column])
    if column in lines[number].repeats:
        return Cell(text, is_repeat=True)
    below = number + 1
    while below < len(lines) and column in lines[below].repeats:
        below += 1
    return Cell(text, rows=below - number)
