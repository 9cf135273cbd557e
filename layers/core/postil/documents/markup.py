"""Writes headings and tables as Markdown blocks."""

from collections.abc import Iterable, Sequence

from postil.documents.model import Block


def one_line(text: str) -> str:
    return " ".join(text.split())


def heading(title: str, level: int, page: int | None = None) -> Block:
    """Word has nine levels and Markdown six marks, so the block's `level` may exceed its marks."""
    return Block("heading", f"{'#' * min(level, 6)} {one_line(title)}", page, level=level)


def table_line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(one_line(cell).replace("|", "\\|") for cell in cells) + " |"


def table_header(cells: Sequence[str]) -> str:
    return f"{table_line(cells)}\n{table_line(['---'] * len(cells))}"


def table(rows: Sequence[Sequence[str]], page: int | None = None) -> list[Block]:
    """The first row is the header."""
    width = max(map(len, rows))
    first, *rest = ([*row, *[""] * (width - len(row))] for row in rows)
    return [Block("table_header", table_header(first), page), *(Block("table_row", table_line(r), page) for r in rest)]


def raised(text: str) -> str:
    """A superscript. Without a mark, 10³ would read as 103; the end of "1st" needs none."""
    return f"^{text}" if text[:1].isdigit() or text[:1] in ("-", "−", "+") else text
