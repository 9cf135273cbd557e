"""Finds the tables that look misread, among those whose cells were inferred from a page's layout."""

import re
from collections.abc import Iterator, Sequence

from postil.layout.cells import is_amount
from postil.text.model import Block
from postil.values.figures import YEAR, are_several_numbers

WARNING = "A table may have been misread. Check its figures against the page with knowledge-view."


def pages(blocks: Sequence[Block]) -> list[int]:
    return sorted({header.page for header, rows in _tables(blocks) if header.page and _looks_wrong(header, rows)})


def _tables(blocks: Sequence[Block]) -> Iterator[tuple[Block, list[Block]]]:
    """A file that declares its cells gives them no such hints, and there is nothing to doubt."""
    for index, block in enumerate(blocks):
        if block.kind == "table_header" and block.hints and "columns" in block.hints:
            end = index + 1
            while end < len(blocks) and blocks[end].kind == "table_row":
                end += 1
            yield block, list(blocks[index + 1 : end])


def _looks_wrong(header: Block, rows: list[Block]) -> bool:
    names, body = header.rows[0].shown(), [block.rows[0].shown() for block in rows]
    columns = [[row[index] for row in body if index < len(row) and row[index]] for index in range(len(names))]
    figures = [index for index, cells in enumerate(columns) if index and sum(map(is_amount, cells)) > len(cells) / 2]
    if not figures:
        return False
    has_fused_cell = any(are_several_numbers(cell) for cells in columns[1:] for cell in cells)
    has_unnamed_column = len(figures) > 1 and not all(names[index] for index in figures)
    has_empty_column = any(names[index] and not columns[index] for index in range(1, len(names)))
    has_figures_for_names = sum(is_amount(names[index]) and "," in names[index] for index in figures) > 1
    # An amount and its share may stand under one name. The same name further on has lost its group.
    has_twins = any(names[one] == names[other] != names[one + 1] for one in figures for other in figures if one < other)
    has_second_header = any(_is_header(row, figures) for row in body[:-1])
    return any(
        (has_fused_cell, has_unnamed_column, has_empty_column, has_figures_for_names, has_twins, has_second_header)
    )


def _is_header(row: list[str], figures: list[int]) -> bool:
    """Whether a row has no label, and words or years where the others have figures."""
    cells = [row[index] for index in figures if index < len(row)]
    return not row[0] and sum(bool(YEAR.fullmatch(cell) or re.search(r"[^\W\d]{4}", cell)) for cell in cells) > 1
