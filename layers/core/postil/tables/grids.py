"""Finds the tables in a document's text, whatever its format was, and takes their rows apart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from postil.text.model import Reading, Span

_BAR = re.compile(r"(?<!\\)\|")
_MARKS = re.compile(r"\[\^[^\]\s]+\]|\*\*|`")
_MAX_NAME_CHARS = 120
_MAX_TITLE_CHARS = 200
ROW_PLACES = ("_page", "_start", "_end")


@dataclass
class Grid:
    title: str | None
    header: Span
    rows: list[Span] = field(default_factory=list)


def grids_of(reading: Reading) -> list[Grid]:
    """A table that goes on under the same header on the next page is one table, or a sum would miss its rest."""
    grids: list[Grid] = []
    heading = caption = None
    is_open = False
    header_line = ""
    for span in reading.spans:
        if span.kind == "table_row" and grids:
            # Exports that were joined into one file repeat their header.
            if reading.of(span) != header_line:
                grids[-1].rows.append(span)
        elif span.kind == "table_header":
            header_line = reading.of(span).partition("\n")[0]
            if not (is_open and _continues(reading, grids[-1], span)):
                title = ": ".join(filter(None, [heading, caption]))
                grids.append(Grid(title[:_MAX_TITLE_CHARS] or None, span))
            is_open, caption = True, None
        elif span.kind == "heading":
            is_open, heading, caption = False, reading.title(span), None
        elif span.kind not in ("furniture", "footnote", "picture"):
            is_open = False
            caption = " ".join(reading.of(span).split()) if span.end - span.start <= _MAX_TITLE_CHARS else None
    return [grid for grid in grids if grid.rows]


def _continues(reading: Reading, grid: Grid, header: Span) -> bool:
    last = grid.rows[-1] if grid.rows else grid.header
    is_next_page = last.page is not None and header.page == last.page + 1
    is_named = any(cells_of(reading.of(header).partition("\n")[0]))
    return is_next_page and is_named and reading.of(header) == reading.of(grid.header)


def cells_of(line: str) -> list[str]:
    line = line.strip().removeprefix("|")
    cells = line.split("|")
    if "\\|" in line:
        cells = [cell.replace("\\|", "|") for cell in _BAR.split(line)]
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return [cell.strip() for cell in cells]


def without_marks(cell: str) -> str:
    """Without Markdown's emphasis and references to footnotes."""
    return _MARKS.sub("", cell).strip()


def column_names(header: str, width: int) -> list[str]:
    """The rows of a stacked header are joined. Names differ in more than case, as SQL needs."""
    first, _rule, *further = (*header.split("\n"), "")
    rows = [cells_of(line) for line in (first, *further) if line]
    taken = set(ROW_PLACES)
    names = []
    for column in range(width):
        parts = [without_marks(row[column]) for row in rows if column < len(row)]
        wanted = " ".join(filter(None, dict.fromkeys(parts)))[:_MAX_NAME_CHARS] or f"column{column + 1}"
        name = next(each for each in _spellings(wanted, column + 1) if each.lower() not in taken)
        taken.add(name.lower())
        names.append(name)
    return names


def _spellings(name: str, number: int) -> Iterator[str]:
    while True:
        yield name
        name = f"{name}_{number}"
