"""Workbooks of Excel 2003 and earlier: a page for each sheet.

xlrd reads them. Unlike anydoc, it gives hidden and blank sheets, comments, and each number with its format.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import xlrd

from postil.formats import compound, containers, limits
from postil.formats.reader import Reader
from postil.formats.sheets import number_formats as numbers
from postil.formats.sheets import sheet_tables
from postil.formats.sheets.margins import Margins
from postil.formats.sheets.sheet_layout import Layout
from postil.formats.sheets.sheet_shapes import HIDDEN_WARNING, SheetRow
from postil.text import links, markup
from postil.text.cells import Cell
from postil.text.model import Block, Notice, Original, Part, Plan

_DRAWINGS = "Pictures, charts and text boxes were not read. Save the file as .xlsx."
_BOLD = 600
_DRAWN_KINDS = (2, 5, 6, 8)
"""The numbers of a rectangle, a chart, a text box and a picture among a sheet's objects."""
# The kinds of record, as [MS-XLS] numbers them.
_END, _HEADER, _FOOTER, _NUMBERS_IN_A_ROW = 0x0A, 0x14, 0x15, 0xBD
_FILLED_CELLS = frozenset((0x06, 0xFD, 0x203, 0x204, 0x205, 0x27E))
_SMALLEST_CELL_BYTES = 6
_RECORD_HEAD = struct.Struct("<HH")


class XlsReader(Reader):
    def inspect(self, original: Original) -> Plan:
        with _opened(original) as book:
            if len(book.mem) > original.settings.max_cells * _SMALLEST_CELL_BYTES:
                _count_cells(book, original)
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


def _records(book: xlrd.Book, sheet: int) -> Iterator[tuple[int, int, int]]:
    """The kind, the start and the size of each of a sheet's records. xlrd passes over some, and is slow to count."""
    data, at = book.mem, (book._sh_abs_posn[sheet] if sheet < len(book._sh_abs_posn) else len(book.mem))
    last = len(data) - _RECORD_HEAD.size
    while 0 <= at <= last:
        kind, size = _RECORD_HEAD.unpack_from(data, at)
        if kind == _END:
            return
        at += _RECORD_HEAD.size + size
        yield kind, at - size, size


def _count_cells(book: xlrd.Book, original: Original) -> None:
    filled = 0
    for sheet in range(book.nsheets):
        for kind, _, size in _records(book, sheet):
            filled += size // _SMALLEST_CELL_BYTES - 1 if kind == _NUMBERS_IN_A_ROW else kind in _FILLED_CELLS
        limits.check_cells(filled, original.settings)


def _read_margins(book: xlrd.Book, sheet: int, margins: Margins) -> None:
    for kind, start, size in _records(book, sheet):
        if kind in (_HEADER, _FOOTER) and size:
            body = book.mem[start : start + size]
            if book.biff_version >= 80:
                coded = xlrd.biffh.unpack_unicode(body, 0)
            else:
                coded = xlrd.biffh.unpack_string(body, 0, book.encoding)
            margins.add_coded(kind == _HEADER, coded)


def _workbook(book: xlrd.Book, part: Part, original: Original) -> Iterator[Block]:
    formats = [_format(book, style.format_key) for style in book.xf_list]
    filled = 0
    for page in range(1, book.nsheets + 1):
        sheet = book.sheet_by_index(page - 1)
        yield from sheet_tables.opening(sheet.name, bool(sheet.visibility), page)
        layout = _layout(sheet)
        _read_margins(book, page - 1, layout.margins)
        rows = list(_rows(sheet, layout, formats))
        filled += sum(len(row.cells) for row in rows)
        limits.check_cells(filled, original.settings)
        yield from layout.margins.around(sheet_tables.blocks_of(rows, page), page)
        for (row, column), note in sorted(sheet.cell_note_map.items()):
            yield Block("paragraph", f"Comment on {xlrd.cellname(row, column)}: {markup.one_line(note.text)}", page)
        if any(row.has_hidden_cells for row in rows):
            part.notices.append(Notice(HIDDEN_WARNING, page))
        book.unload_sheet(page - 1)
    if not filled:
        part.notices.append(Notice("No sheet has a filled cell."))


def _format(book: xlrd.Book, key: int) -> numbers.NumberFormat:
    stored = book.format_map[key].format_str if key in book.format_map else None
    return numbers.format_of(stored or numbers.BUILT_IN.get(key, ""), book.datemode == 1)


def _layout(sheet: xlrd.sheet.Sheet) -> Layout:
    layout = Layout()
    for top, below, left, beyond in sheet.merged_cells:
        layout.merge(top, left, below - 1, beyond - 1)
    for number, column in sorted(sheet.colinfo_map.items()):
        if column.hidden:
            layout.hide_columns(number, number)
    return layout


def _rows(sheet: xlrd.sheet.Sheet, layout: Layout, formats: list[numbers.NumberFormat]) -> Iterator[SheetRow]:
    hidden_rows = {number for number, row in sheet.rowinfo_map.items() if row.hidden}
    by_index = dict(enumerate(sheet.book.font_list))
    fonts = [by_index.get(style.font_index) or xlrd.formatting.Font() for style in sheet.book.xf_list]
    for number in range(sheet.nrows):
        cells, bold = {}, set()
        for column, stored in enumerate(sheet.row(number)):
            cell = _cell(stored, formats)
            if cell.text:
                font = fonts[int(stored.xf_index)]
                cells[column] = cell = Cell(markup.struck(cell.text)) if font.struck_out else cell
                cell.text = links.linked(cell.text, _address(sheet, number, column))
                if font.weight >= _BOLD:
                    bold.add(column)
        if cells:
            yield layout.row(number, cells, bold, number in hidden_rows)


def _address(sheet: xlrd.sheet.Sheet, row: int, column: int) -> str | None:
    link = sheet.hyperlink_map.get((row, column))
    if link is None or link.type != "url":
        return None
    return f"{link.url_or_path}#{link.textmark}" if link.textmark else str(link.url_or_path)


def _cell(cell: xlrd.sheet.Cell, formats: list[numbers.NumberFormat]) -> Cell:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return formats[int(cell.xf_index)].cell(float(cell.value))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return Cell("TRUE" if cell.value else "FALSE")
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return Cell(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    return Cell(str(cell.value).strip())


def _has_drawings(book: xlrd.Book) -> bool:
    """xlrd keeps no list of them. Each has an object record, whose body begins with these bytes and its kind."""
    return any(b"\x15\x00\x12\x00" + bytes([kind, 0]) in book.mem for kind in _DRAWN_KINDS)
