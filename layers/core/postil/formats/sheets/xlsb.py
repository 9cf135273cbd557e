"""Excel's binary workbooks: a page for each sheet."""

from collections import deque
from collections.abc import Iterator

from postil.errors import LimitExceeded
from postil.formats import limits
from postil.formats.legacy import parsing
from postil.formats.office.package import Damaged, Package, opened
from postil.formats.reader import Reader
from postil.formats.sheets.converted import Sheet, read_sheets
from postil.text.model import Notice, Original, Part, Plan

MAX_CELLS = 1_000_000
"""anydoc holds them all at once, in about 1 GB."""

_WORKBOOK = "xl/workbook.bin"
# The kinds of record, as [MS-XLSB] numbers them.
_ROW = 0
_FILLED_CELLS = range(2, 12)
_COLUMN = 60
_SHEET = 156
_HIDDEN_CELLS = "Rows or columns that the workbook hides were left out. Show them, or save the file as .xlsx."
_DRAWINGS = "Pictures, charts and comments were not read. Save the file as .xlsx."


class XlsbReader(Reader):
    def inspect(self, original: Original) -> Plan:
        with opened(original) as package:
            return Plan(len(_show_sheets(_read(package, _WORKBOOK))))

    def extract(self, original: Original, pages: range | None) -> Part:
        with opened(original) as package:
            workbook = _read(package, _WORKBOOK)
            sheets = _show_sheets(workbook)
            notices = _survey(package)
        shown = parsing.repack(original, lambda name, data: bytes(workbook) if name.lower() == _WORKBOOK else data)
        # anydoc has one name for all of Excel's formats.
        part = read_sheets(parsing.parse(shown, "xlsx"), sheets, original.settings)
        part.notices += notices
        return part


def _show_sheets(workbook: bytearray) -> list[Sheet]:
    """Lists the sheets, and marks each as visible, because anydoc skips the hidden ones."""
    sheets = []
    for kind, record in _records(workbook, _WORKBOOK):
        if kind == _SHEET:
            # The state and the tab's id come first, then two strings, each after its length: a link and the name.
            link_length = max(int.from_bytes(record[8:12], "little", signed=True), 0)
            name = bytes(record[16 + 2 * link_length :]).decode("utf-16-le", "replace")
            sheets.append(Sheet(name, is_hidden=any(record[:4])))
            record[:4] = bytes(len(record[:4]))
    return sheets


def _survey(package: Package) -> list[Notice]:
    """Counts the cells before anydoc holds them all, and finds what it leaves out."""
    notices = set()
    filled = 0
    for path in package.related(_WORKBOOK, "styles", "sharedStrings"):
        # anydoc would do without them, and show dates as plain numbers.
        deque(_records(_read(package, path), path), maxlen=0)
    for path in package.related(_WORKBOOK, "worksheet"):
        if package.related(path, "drawing", "comments", "oleObject"):
            notices.add(_DRAWINGS)
        for kind, record in _records(_read(package, path), path):
            if kind in _FILLED_CELLS:
                filled += 1
                limits.check_cells(filled, package.settings)
            elif _is_hidden_line(kind, record):
                notices.add(_HIDDEN_CELLS)
        if filled > MAX_CELLS:
            raise LimitExceeded(f"A binary workbook may have {MAX_CELLS:,} filled cells. Save it as .xlsx.")
    return [Notice(message) for message in sorted(notices)]


def _is_hidden_line(kind: int, record: memoryview) -> bool:
    if kind == _ROW and len(record) > 11:
        return bool(record[11] & 0x10)
    return kind == _COLUMN and len(record) > 16 and bool(record[16] & 0x01)


def _read(package: Package, path: str) -> bytearray:
    parsing.check_part(package.size(path))
    return bytearray().join(package.pieces(path))


def _records(data: bytearray, path: str) -> Iterator[tuple[int, memoryview]]:
    """A part is whole once the record comes that closes its first one. That has the next number."""
    view = memoryview(data)
    closing = _number(data, 0, path)[0] + 1
    at = 0
    while True:
        kind, at = _number(data, at, path)
        size, at = _number(data, at, path)
        if at + size > len(data):
            raise Damaged(path)
        yield kind, view[at : at + size]
        if kind == closing:
            return
        at += size


def _number(data: bytearray, at: int, path: str) -> tuple[int, int]:
    """A number of seven bits to the byte, and where it ends."""
    number = 0
    for place, byte in enumerate(data[at : at + 4]):
        number |= (byte & 0x7F) << (7 * place)
        if byte < 0x80:
            return number, at + place + 1
    raise Damaged(path)
