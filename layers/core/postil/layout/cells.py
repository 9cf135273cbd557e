"""What ruled and unruled tables share: telling figures from labels, and writing the blocks."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from postil.layout.lines import Row, Run, ToBox, box_of, join_lines
from postil.text import cells, markup
from postil.text.model import Block
from postil.values import figures

BULLETS = "•◦▪▫■□●○◆◇►▸➢➤✓✔‣⁃·∙"
NUMBERING = r"\(?(?:\d{1,3}|[a-zA-Zа-я]|[ivx]{1,5}|[IVX]{1,5})[.)]"
_MARKER = re.compile(
    rf"[{BULLETS}*†‡o–—-]|\*+|{NUMBERING}|\d{{1,2}}(?:\.\d{{1,2}})+\.?"
    r"|(?i:item|section|article|note|table|figure|§) ?[\d.]+[A-C]?[.:]?"
)
_NOTE = re.compile(r"\[\^[^\]]+\]")


@dataclass(slots=True)
class Line:
    """A table's row, and the runs that it was made of."""

    cells: list[str]
    runs: list[Run]
    repeats: set[int] = field(default_factory=set)
    """The columns in which it only repeats a merged cell from above."""


@dataclass(slots=True)
class Table:
    lines: list[Line]
    header_count: int
    """How many of the lines become the one header. Without any, the header is blank."""
    edges: list[float]
    """Where its columns begin and end."""


def is_marker(text: str) -> bool:
    """Whether this is a bullet or a number that leads a paragraph."""
    return bool(_MARKER.fullmatch(text))


@lru_cache(maxsize=4096)
def is_amount(text: str) -> bool:
    """Whether this is a figure. A year is none, nor is the end of a date ("31, 2022"): they head columns."""
    bare = _NOTE.sub("", text) if "[" in text else text
    return figures.is_amount(bare.replace("~~", ""))


def has_figures(row: Row) -> bool:
    """Whether there are figures beside the row's label."""
    return any(is_amount(run.text) for run in row.runs[1:])


def blocks_of(table: Table, page: int | None, to_box: ToBox) -> list[Block]:
    lines, header_count = table.lines, table.header_count
    used = [index for index in range(len(lines[0].cells)) if any(line.cells[index] for line in lines)]
    heads, body = lines[:header_count], lines[header_count:]
    names = [join_lines(dict.fromkeys(line.cells[index] for line in heads)) for index in used]
    head_runs = [run for line in heads for run in line.runs]
    is_marked = bool(head_runs) and (
        all(run.bold for run in head_runs) or any(figures.YEAR.search(name) for name in names) or header_count > 1
    )
    box = box_of(head_runs or lines[0].runs, to_box)
    header = markup.table_header([cells.Row.of_texts(names)], page, box)
    header.hints = {"columns": len(used), "marked": is_marked}
    blocks = [header]
    for number, line in enumerate(body):
        row = cells.Row.of([_cell(body, number, index) for index in used])
        blocks.append(markup.table_row(row, page, box_of(line.runs, to_box)))
    return blocks


def _cell(lines: list[Line], number: int, index: int) -> cells.Cell:
    # A cell's lines on a page are mostly wrapped, so they say nothing of where its paragraphs end.
    text = markup.one_line(lines[number].cells[index])
    if index in lines[number].repeats:
        return cells.Cell(text, is_repeat=True)
    below = number + 1
    while below < len(lines) and index in lines[below].repeats:
        below += 1
    return cells.Cell(text, rows=below - number)
