"""Writes headings and tables as Markdown blocks."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from postil.text.cells import Row, markdown_of
from postil.text.model import Block, Box
from postil.values.figures import is_figure, is_period


def one_line(text: str) -> str:
    return " ".join(text.split())


def heading(title: str, level: int, page: int | None = None) -> Block:
    """Word has nine levels and Markdown six marks, so the block's `level` may exceed its marks."""
    return Block("heading", f"{'#' * min(level, 6)} {one_line(title)}", page, level=level)


def table_header(rows: Sequence[Row], page: int | None = None, box: Box | None = None) -> Block:
    return Block("table_header", markdown_of(rows, is_header=True), page, box, rows=tuple(rows))


def table_row(row: Row, page: int | None = None, box: Box | None = None) -> Block:
    return Block("table_row", row.line(), page, box, rows=(row,))


def rewrite(block: Block, change: Callable[[str], str]) -> None:
    """Changes a block's text. In a table it changes the cells, from which the text is written."""
    if not block.rows:
        block.text = change(block.text)
        return
    block.rows = tuple(replace(row, texts=change(row.texts)) for row in block.rows)
    block.text = markdown_of(block.rows, block.kind == "table_header")


def are_labels(cells: Sequence[str]) -> bool:
    """Whether these could name columns: words, or a run of years or dates."""
    figures = [cell for cell in cells if is_figure(cell) and any(map(str.isdigit, cell))]
    if len(figures) > 1 and all(map(is_period, figures)):
        return True
    return len(figures) <= len(cells) / 5 and not all(map(is_figure, cells))


def table(rows: Sequence[Sequence[str]], page: int | None = None) -> list[Block]:
    """The first row is the header."""
    width = max(map(len, rows))
    first, *rest = (Row.of_texts([*row, *[""] * (width - len(row))]) for row in rows)
    return [table_header([first], page), *(table_row(row, page) for row in rest)]


def raised(text: str) -> str:
    """A superscript. Without a mark, 10³ would read as 103; the end of "1st" needs none."""
    return f"^{text}" if text[:1].isdigit() or text[:1] in ("-", "−", "+") else text


def struck(text: str) -> str:
    """Without a mark, a price that was crossed out would run into the one that stands."""
    return re.sub(r"\S.*\S|\S", lambda found: f"~~{found[0]}~~", text)


def joined(before: str, after: str) -> str:
    """Two struck runs that touch become one."""
    if before.endswith("~~") and after.startswith("~~"):
        return before[:-2] + after[2:]
    return before + after


def list_item(text: str, depth: int, label: str = "-", page: int | None = None) -> Block:
    """Markdown knows bullets and `1.`; any other label, such as `(a)`, follows a bullet."""
    mark = label if re.fullmatch(r"-|\d{1,9}[.)]", label) else f"- {label}"
    indent = "    " * min(depth, 8)
    return Block("list_item", f"{indent}{mark} " + text.replace("\n", f"\n{indent}  "), page)


def absent_picture(alt: str, page: int | None = None) -> list[Block]:
    """What is left of a picture that the file only links to."""
    return [Block("picture", f"[Picture: {one_line(alt)}]", page)] if alt.strip() else []
