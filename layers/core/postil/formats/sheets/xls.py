"""Workbooks of Excel 2003 and earlier: a page for each sheet.

xlrd reads them. Unlike anydoc, it gives hidden and blank sheets, comments, and each number with its format.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import xlrd

from postil.formats import compound, containers, limits
from postil.formats.reader import Reader
from postil.formats.sheets import number_formats as numbers
from postil.formats.sheets import sheet_tables
from postil.formats.sheets.merged_cells import Merges
from postil.formats.sheets.sheet_shapes import HIDDEN_WARNING
from postil.text import links, markup
from postil.text.model import Block, Notice, Original, Part, Plan

_DRAWINGS = "Pictures, charts and text boxes were not read. Save the file as .xlsx."
_BOLD = 600
_DRAWN_KINDS = (2, 5, 6, 8)
"""The numbers of a rectangle, a chart, a text box and a picture among a sheet's objects."""


class XlsReader(Reader):
    def inspect(self, original: Original) -> Plan:
        with _opened(original) as book:
            return Plan(book.nsheets)

    def extract(self, original: Original, pages: range | None) -> Part:
        part = Part()
        with _opened(original) as book:
            part.blocks += limits.TextBudget(original.settings).watch(_workbook(book, part, original))
            if _has_drawings(book):
                part.notices.append(Notice(_DRAWINGS))
        return part


@contextmanager
def _opened(original: Original) -> Iterator[xlrd.Book]:
    data = original.path.read_bytes()
    if data.startswith(containers.COMPOUND_SIGNATURE):
        compound.check(data)
    with compound.parsing():
        try:
            # Without a log of its own, xlrd writes to standard output, which carries the protocol under stdio.
            book = xlrd.open_workbook(
                file_contents=data, logfile=io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
            )
        except xlrd.XLRDError as error:
            if "encrypted" in str(error):
                raise containers.locked() from None
            raise
        with book:
            yield book


def _workbook(book: xlrd.Book, part: Part, original: Original) -> Iterator[Block]:
    shows = [_show(book, style.format_key) for style in book.xf_list]
    filled = 0
    for page in range(1, book.nsheets + 1):
        sheet = book.sheet_by_index(page - 1)
        yield markup.heading(sheet.name or f"Sheet {page}", 1, page)
        if sheet.visibility:
            yield Block("paragraph", "(Hidden sheet)", page)
        rows = list(_rows(sheet, shows))
        filled += sum(len(row.cells) for row in rows)
        limits.check_cells(filled, original.settings)
        yield from sheet_tables.blocks_of(rows, page)
        for (row, column), note in sorted(sheet.cell_note_map.items()):
            yield Block("paragraph", f"Comment on {xlrd.cellname(row, column)}: {markup.one_line(note.text)}", page)
        if any(row.has_hidden_cells for row in rows):
            part.notices.append(Notice(HIDDEN_WARNING, page))
        book.unload_sheet(page - 1)
    if not filled:
        part.notices.append(Notice("No sheet has a filled cell."))


def _show(book: xlrd.Book, key: int) -> numbers.Show:
    stored = book.format_map[key].format_str if key in book.format_map else None
    return numbers.shower(stored or numbers.BUILT_IN.get(key, ""), book.datemode == 1)


def _rows(sheet: xlrd.sheet.Sheet, shows: list[numbers.Show]) -> Iterator[sheet_tables.Row]:
    merges = Merges()
    for top, below, left, beyond in sheet.merged_cells:
        merges.add(top, left, below - 1, beyond - 1)
    hidden_rows = {number for number, row in sheet.rowinfo_map.items() if row.hidden}
    hidden_columns = {number for number, column in sheet.colinfo_map.items() if column.hidden}
    by_index = dict(enumerate(sheet.book.font_list))
    fonts = [by_index.get(style.font_index) or xlrd.formatting.Font() for style in sheet.book.xf_list]
    for number in range(sheet.nrows):
        cells, bold = {}, set()
        for column, cell in enumerate(sheet.row(number)):
            if text := _text(cell, shows):
                font = fonts[int(cell.xf_index)]
                text = markup.struck(text) if font.struck_out else text
                cells[column] = links.linked(text, _address(sheet, number, column))
                if font.weight >= _BOLD:
                    bold.add(column)
        if cells:
            yield replace(merges.row(number, cells), bold=bold, hidden=hidden_columns, is_hidden=number in hidden_rows)


def _address(sheet: xlrd.sheet.Sheet, row: int, column: int) -> str | None:
    link = sheet.hyperlink_map.get((row, column))
    if link is None or link.type != "url":
        return None
    return f"{link.url_or_path}#{link.textmark}" if link.textmark else str(link.url_or_path)


def _text(cell: xlrd.sheet.Cell, shows: list[numbers.Show]) -> str:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return shows[int(cell.xf_index)](float(cell.value))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    return str(cell.value).strip()


def _has_drawings(book: xlrd.Book) -> bool:
    """xlrd keeps no list of them. Each has an object record, whose body begins with these bytes and its kind."""
    return any(b"\x15\x00\x12\x00" + bytes([kind, 0]) in book.mem for kind in _DRAWN_KINDS)
