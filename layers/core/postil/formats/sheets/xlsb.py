"""Excel's binary workbooks: a page for each sheet."""

import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import xlrd

from postil.formats import limits
from postil.formats.office.package import Package, opened
from postil.formats.reader import Reader
from postil.formats.sheets import number_formats as numbers
from postil.formats.sheets import sheet_tables
from postil.formats.sheets.sheet_layout import Layout
from postil.formats.sheets.sheet_shapes import HIDDEN_WARNING, SheetRow
from postil.formats.sheets.xlsb_records import Record, records
from postil.text import markup
from postil.text.cells import Cell
from postil.text.model import Block, Original, Part, Plan

_WORKBOOK = "xl/workbook.bin"
_DRAWINGS = "Pictures, charts and comments were not read. Save the file as .xlsx."
_BOLD = 600
_SMALLEST_CELL_BYTES = 7

# The kinds of record, as [MS-XLSB] numbers them.
_ROW, _STRING, _FONT, _FORMAT, _STYLE, _COLUMN = 0, 19, 43, 44, 47, 60
_PROPERTIES, _SHEET, _MERGE, _MARGINS, _LINK, _STYLES_OF_CELLS = 153, 156, 176, 479, 494, 617
_CELLS = {
    **dict.fromkeys((1, 12), "blank"),
    **dict.fromkeys((2, 13), "packed number"),
    **dict.fromkeys((3, 11, 14), "error"),
    **dict.fromkeys((4, 10, 15), "truth"),
    **dict.fromkeys((5, 9, 16), "number"),
    **dict.fromkeys((6, 8, 17), "text"),
    **dict.fromkeys((7, 18), "shared text"),
    62: "rich text",
}
_IN_THE_NEXT_COLUMN = range(12, 19)


class _Sheet(NamedTuple):
    name: str
    link: str
    is_hidden: bool


@dataclass(frozen=True)
class _Style:
    format: numbers.NumberFormat = numbers.GENERAL
    is_bold: bool = False
    is_struck: bool = False


class XlsbReader(Reader):
    def inspect(self, original: Original) -> Plan:
        with opened(original) as package:
            paths = package.related(_WORKBOOK, "worksheet")
            if sum(map(package.size, paths)) > original.settings.max_cells * _SMALLEST_CELL_BYTES:
                _count_cells(package, paths)
            return Plan(len(_sheets(package)))

    def extract(self, original: Original, pages: range | None) -> Part:
        with opened(original) as package:
            package.part.blocks += limits.TextBudget(original.settings).watch(_Workbook(package).blocks())
            return package.part


def _count_cells(package: Package, paths: list[str]) -> None:
    filled = 0
    for path in paths:
        filled += sum(_CELLS.get(kind, "blank") != "blank" for kind, _ in records(package, path))
        limits.check_cells(filled, package.settings)


def _wanted(package: Package, path: str, *kinds: int) -> Iterator[tuple[int, Record]]:
    return ((kind, Record(body, path)) for kind, body in records(package, path) if kind in kinds)


def _sheets(package: Package) -> list[_Sheet]:
    sheets = []
    for _, record in _wanted(package, _WORKBOOK, _SHEET):
        (state,) = record.take("<I4x")
        link, name = record.text(), record.text()
        sheets.append(_Sheet(name, link, is_hidden=bool(state)))
    return sheets


def _styles(package: Package, path: str) -> Iterator[_Style]:
    from_1904 = any(record.take("<B")[0] & 1 for _, record in _wanted(package, _WORKBOOK, _PROPERTIES))
    codes = dict(numbers.BUILT_IN)
    fonts: dict[int, _Style] = {}
    are_for_cells = False
    for kind, record in _wanted(package, path, _FORMAT, _FONT, _STYLES_OF_CELLS, _STYLE):
        if kind == _FORMAT:
            (key,) = record.take("<H")
            codes[key] = record.text()
        elif kind == _FONT:
            flags, weight = record.take("<2xHH")
            fonts[len(fonts)] = _Style(is_bold=weight >= _BOLD, is_struck=bool(flags & 0x08))
        elif kind == _STYLES_OF_CELLS:
            are_for_cells = True
        elif are_for_cells:
            key, font = record.take("<2xHH")
            yield replace(fonts.get(font, _Style()), format=numbers.format_of(codes.get(key, ""), from_1904))


def _layout(package: Package, path: str) -> Layout:
    layout = Layout()
    addresses = package.addresses(path)
    for kind, record in _wanted(package, path, _COLUMN, _MERGE, _LINK, _MARGINS):
        if kind == _COLUMN:
            first, last, flags = record.take("<II8xB")
            if flags & 0x01:
                layout.hide_columns(first, last)
        elif kind == _MARGINS:
            record.take("<H")
            # Those of all pages, of even ones and of the first.
            for is_header in (True, False) * 3:
                layout.margins.add_coded(is_header, record.text())
        else:
            top, bottom, left, right = record.take("<4I")
            if kind == _MERGE:
                layout.merge(top, left, bottom, right)
            else:
                address, fragment = addresses.get(record.text()), record.text()
                layout.link(range(top, bottom + 1), range(left, right + 1), address, fragment)
    return layout


class _Workbook:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._filled = 0
        self._strings: list[str] = []
        self._styles: dict[int, _Style] = {}
        budget = limits.TextBudget(package.settings)
        for path in package.related(_WORKBOOK, "sharedStrings"):
            for _, record in _wanted(package, path, _STRING):
                record.take("<B")
                self._strings.append(record.text())
                budget.spend(sys.getsizeof(self._strings[-1]))
        for path in package.related(_WORKBOOK, "styles"):
            self._styles = dict(enumerate(_styles(package, path)))

    def blocks(self) -> Iterator[Block]:
        package = self._package
        for page, sheet in enumerate(_sheets(package), 1):
            yield from sheet_tables.opening(sheet.name, sheet.is_hidden, page)
            with package.sparing("The sheet", page):
                path = package.target(_WORKBOOK, sheet.link)
                layout = _layout(package, path)
                yield from layout.margins.around(sheet_tables.blocks_of(self._rows(path, layout, page), page), page)
                if package.related(path, "drawing", "comments", "oleObject"):
                    package.warn(_DRAWINGS)
        if not self._filled:
            package.warn("No sheet has a filled cell.")

    def _rows(self, path: str, layout: Layout, page: int) -> Iterator[SheetRow]:
        for header, cell_records in _by_row(self._package, path):
            number, flags = header.take("<I7xB")
            cells, bold = self._cells(cell_records)
            if cells:
                self._filled += len(cells)
                limits.check_cells(self._filled, self._package.settings)
                row = layout.row(number, cells, bold, is_hidden=bool(flags & 0x10))
                if row.has_hidden_cells:
                    self._package.warn(HIDDEN_WARNING, page)
                yield row

    def _cells(self, cell_records: list[tuple[int, Record]]) -> tuple[dict[int, Cell], set[int]]:
        """The filled cells, and which of them are bold."""
        cells, bold = {}, set()
        column = -1
        for kind, record in cell_records:
            column = column + 1 if kind in _IN_THE_NEXT_COLUMN else record.take("<I")[0]
            style = self._styles.get(record.take("<I")[0] & 0xFFFFFF) or _Style()
            cell = self._cell(_CELLS[kind], record, style.format)
            if cell.text:
                cells[column] = Cell(markup.struck(cell.text)) if style.is_struck else cell
                if style.is_bold:
                    bold.add(column)
        return cells, bold

    def _cell(self, holds: str, record: Record, number_format: numbers.NumberFormat) -> Cell:
        match holds:
            case "number":
                return number_format.cell(record.take("<d")[0])
            case "packed number":
                return number_format.cell(_unpacked(record.take("<i")[0]))
            case "truth":
                return Cell("TRUE" if record.take("<B")[0] else "FALSE")
            case "error":
                return Cell(xlrd.error_text_from_code.get(record.take("<B")[0], "#N/A"))
            case "shared text":
                return Cell(self._strings[record.take("<I")[0]].strip())
            case "blank":
                return Cell("")
            case "rich text":
                record.take("<B")
        return Cell(record.text().strip())


def _by_row(package: Package, path: str) -> Iterator[tuple[Record, list[tuple[int, Record]]]]:
    """Each row's own record, with those of its cells."""
    header, cells = None, list[tuple[int, Record]]()
    for kind, body in records(package, path):
        if kind in _CELLS:
            cells.append((kind, Record(body, path)))
        elif kind == _ROW:
            if header:
                yield header, cells
            header, cells = Record(body, path), []
    if header:
        yield header, cells


def _unpacked(packed: int) -> float:
    """The two lowest bits say whether the rest is an integer or the start of a float, and whether it is hundredths."""
    number: float = float(packed >> 2) if packed & 2 else struct.unpack("<d", struct.pack("<4xi", packed & ~3))[0]
    return number / 100 if packed & 1 else number
