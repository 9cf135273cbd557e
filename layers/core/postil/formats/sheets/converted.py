"""Writes a workbook that anydoc has parsed as XLSX is written: a page for each sheet."""

from collections.abc import Iterator
from dataclasses import dataclass

import anydoc

from postil.formats import limits
from postil.formats.legacy.blocks import Writer
from postil.formats.sheets import sheet_tables
from postil.formats.sheets.merged_cells import Merges
from postil.settings import Settings
from postil.text import markup
from postil.text.model import Block, Notice, Part


@dataclass
class Sheet:
    """What anydoc does not tell of a sheet."""

    name: str
    is_hidden: bool


def read_sheets(document: anydoc.Document, sheets: list[Sheet], settings: Settings) -> Part:
    writer = Writer(document, settings)
    writer.part.blocks = list(limits.TextBudget(settings).watch(_blocks(document, sheets, writer, settings)))
    return writer.part


def _blocks(document: anydoc.Document, sheets: list[Sheet], writer: Writer, settings: Settings) -> Iterator[Block]:
    tables = _tables_by_name(document, sheets)
    if not tables:
        writer.part.notices.append(Notice("No sheet has a filled cell."))
    filled = 0
    for page, sheet in enumerate(sheets, 1):
        writer.page = page
        yield markup.heading(sheet.name or f"Sheet {page}", 1, page)
        if sheet.is_hidden:
            yield Block("paragraph", "(Hidden sheet)", page)
        pictures: list[Block] = []
        for table in tables.pop(markup.one_line(sheet.name), []):
            rows = list(_rows(table, writer, pictures))
            filled += sum(len(row.cells) for row in rows)
            limits.check_cells(filled, settings)
            yield from sheet_tables.blocks_of(rows, page)
        yield from pictures
    # A name that anydoc spells in another way must not cost the sheet's cells.
    for table in (table for unclaimed in tables.values() for table in unclaimed):
        yield from sheet_tables.blocks_of(_rows(table, writer, []), writer.page)
    yield from writer.leftovers()


def _tables_by_name(document: anydoc.Document, sheets: list[Sheet]) -> dict[str, list[anydoc.Table]]:
    """anydoc leaves out blank sheets, and puts a heading over each of the others unless there is only one."""
    tables: dict[str, list[anydoc.Table]] = {}
    name = sheets[0].name if sheets else ""
    for block in document.blocks:
        if block.kind == "heading":
            name = "".join(inline.text or "" for inline in block.content or [])
        elif block.table is not None:
            tables.setdefault(markup.one_line(name), []).append(block.table)
    return tables


def _rows(table: anydoc.Table, writer: Writer, pictures: list[Block]) -> Iterator[sheet_tables.Row]:
    merges = Merges()
    for number, slots in enumerate(table.grid):
        cells = {}
        for column, slot in enumerate(slots):
            if (cell := slot.cell) is None or not cell.blocks:
                continue
            blocks = list(writer.blocks(cell.blocks))
            pictures += (block for block in blocks if block.kind == "picture")
            if text := " ".join(block.text for block in blocks if block.kind != "picture"):
                cells[column] = text
                merges.add(number, column, number + cell.row_span - 1, column + cell.col_span - 1)
        if cells:
            yield merges.row(number, cells)
