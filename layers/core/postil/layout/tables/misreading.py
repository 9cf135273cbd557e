"""Finds the tables that may have been misread, among those whose cells were inferred from a page's layout."""

import re
from collections.abc import Iterator, Sequence

from postil.layout.cells import is_amount
from postil.layout.signs import Signs, Weights
from postil.text.model import Block
from postil.values.figures import YEAR, are_several_numbers

WARNING = "A table may have been misread. Check its figures against the page with knowledge-view."

WEIGHTS = Weights(
    prior=-2.0,
    of_sign={
        "barely_a_table": 4.0,
        "fused_figures": 3.0,
        "unnamed_figures": 3.0,
        "name_without_cells": 3.0,
        "name_without_its_group": 3.0,
        "second_header": 3.0,
    },
)

_CERTAIN = 4.0
"""What `detection` scores for a plain table of a few rows."""
_NAME = re.compile(r"[^\W\d]{4}")


def pages(blocks: Sequence[Block]) -> list[int]:
    found = set()
    for header, rows in _tables(blocks):
        if header.page and WEIGHTS.score(signs_of(header, rows)) > 0:
            found.add(header.page)
    return sorted(found)


def _tables(blocks: Sequence[Block]) -> Iterator[tuple[Block, Sequence[Block]]]:
    """A file that declares its cells gives them no such hints, and there is nothing to doubt."""
    for index, block in enumerate(blocks):
        if block.kind == "table_header" and block.hints and "certainty" in block.hints:
            end = index + 1
            while end < len(blocks) and blocks[end].kind == "table_row":
                end += 1
            yield block, blocks[index + 1 : end]


def signs_of(header: Block, rows: Sequence[Block]) -> Signs:
    certainty = float((header.hints or {})["certainty"])
    names = header.rows[0].shown()
    body = [_padded(block.rows[0].shown(), len(names)) for block in rows]
    columns = [[row[index] for row in body if row[index]] for index in range(len(names))]
    figures = [index for index in range(1, len(names)) if _are_figures(columns[index])]
    return {
        "barely_a_table": max(0, 1 - certainty / _CERTAIN),
        "fused_figures": any(are_several_numbers(cell) for row in body for cell in row[1:]),
        "unnamed_figures": len(figures) > 1 and not all(names[index] for index in figures),
        "name_without_cells": bool(figures)
        and any(names[index] and not columns[index] for index in range(1, len(names))),
        "name_without_its_group": _has_name_again(names, figures),
        "second_header": any(_is_header(row, figures) for row in body[:-1]),
    }


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))


def _are_figures(cells: list[str]) -> bool:
    return sum(map(is_amount, cells)) > len(cells) / 2


def _has_name_again(names: list[str], figures: list[int]) -> bool:
    """An amount and its share may stand under one name. The same name further on has lost its group."""
    return any(names[one] == names[other] != names[one + 1] for one in figures for other in figures if one < other)


def _is_header(row: list[str], figures: list[int]) -> bool:
    """Whether a row has no label, and words or years where the others have figures."""
    names = [row[index] for index in figures if YEAR.fullmatch(row[index]) or _NAME.search(row[index])]
    return not row[0] and len(names) > 1
