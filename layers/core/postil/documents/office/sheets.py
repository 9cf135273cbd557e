"""The cells of a workbook's sheets, streamed."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from postil.documents import limits, markup
from postil.documents.office import numbers
from postil.documents.office.package import Package
from postil.documents.office.xml import Element, child, children, integer, local, name, value
from postil.documents.sheet_tables import Row
from postil.documents.tables import MAX_REPEATED_CHARS

_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})["']""")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MAX_MERGES = 2_000_000


class Cells:
    """Holds what a workbook's sheets share: its strings, its number formats and its count of cells."""

    def __init__(self, package: Package, workbook: str, from_1904: bool) -> None:
        self._package = package
        self._from_1904 = from_1904
        self._filled = 0
        self._strings: list[str] = []
        self._formats: dict[str | None, numbers.Show] = {}
        budget = limits.TextBudget(package.settings)
        for path in package.related(workbook, "sharedStrings"):
            with package.sparing("The workbook's text"):
                for item in package.stream(path, "si"):
                    self._strings.append(_rich_text(item))
                    budget.spend(sys.getsizeof(self._strings[-1]))
        for path in package.related(workbook, "styles"):
            with package.sparing("The list of number and date formats"):
                self._read_formats(package.tree(path))

    def _read_formats(self, styles: Element) -> None:
        own = children(child(styles, "numFmts"), "numFmt")
        codes = numbers.BUILT_IN | {integer(each.get("numFmtId")): each.get("formatCode", "") for each in own}
        for index, style in enumerate(children(child(styles, "cellXfs"), "xf")):
            self._formats[str(index)] = numbers.shower(codes.get(integer(style.get("numFmtId")), ""), self._from_1904)
        self._formats[None] = self._formats.get("0", numbers.plain)

    def rows(self, path: str, page: int) -> Iterator[Row]:
        """The rows with a filled cell. A sheet's own statement of its size is often false, and is ignored."""
        with self._package.sparing("The sheet", page):
            merges = _merges(self._package, path)
            reaching: dict[int, tuple[str, int]] = {}
            number = 0
            for row in self._package.stream(path, "row"):
                number = integer(row.get("r"), number + 1)
                if not (cells := self._cells(row, page)):
                    continue
                self._filled += len(cells)
                limits.check_cells(self._filled, self._package.settings)
                if reaching:
                    reaching = {column: merged for column, merged in reaching.items() if merged[1] >= number}
                    cells = {column: text for column, (text, _) in reaching.items()} | cells
                spans = {}
                for first, last, last_row in merges.pop(number, ()):
                    if last > first:
                        spans[first] = last
                    if last_row > number and 0 < len(cells.get(first, "")) <= MAX_REPEATED_CHARS:
                        reaching[first] = cells[first], last_row
                yield Row(number, cells, spans or None)

    def _cells(self, row: Element, page: int) -> dict[int, str]:
        cells = {}
        column = 0
        for cell in row:
            place = cell.get("r")
            column = _column(place.rstrip("0123456789")) if place else column + 1
            if len(cell) and (text := self._text(cell, page).strip()):
                cells[column] = text
        return cells

    def _text(self, cell: Element, page: int) -> str:
        stored = formula = None
        for part in cell:
            kind = local(part.tag)
            if kind == "v":
                stored = part.text
            elif kind == "is":
                return _rich_text(part)
            elif kind == "f":
                formula = part.text or "…"
        kind = cell.get("t", "n")
        if not stored:
            if formula is None or kind == "str":
                return ""
            message = "Some formulas have no stored result, and are shown as written. Open the workbook and save it."
            self._package.warn(message, page)
            return f"={formula}"
        try:
            if kind == "n":
                return self._formats.get(cell.get("s"), numbers.plain)(float(stored))
            if kind == "s":
                return self._strings[int(stored)]
        except (ValueError, OverflowError, IndexError):
            if kind == "s":
                self._package.warn("The text of some cells is missing. Save or download the file again.", page)
                return ""
        if kind == "b":
            return "FALSE" if stored in ("0", "false") else "TRUE"
        if kind == "d":
            return re.sub(r"\.0+$", "", stored.removesuffix("Z")).removesuffix("T00:00:00").replace("T", " ")
        return _unescape(stored)


def count_cells(package: Package, path: str) -> Iterator[int]:
    """The filled cells in each piece of a sheet. Far quicker than parsing, and never too high."""
    prefix = None
    for piece in package.pieces(path):
        if prefix is None:
            found = re.search(rb"<(\w+:)worksheet", piece)
            prefix = found[1] if found else b""
        ends = (piece.count(b"</%s%s>" % (prefix, tag)) for tag in (b"v", b"is"))
        blanks = (b"></%sv>" % prefix, b"></%st></%sis>" % (prefix, prefix), b"/></%sis>" % prefix)
        yield sum(ends) - sum(map(piece.count, blanks))


def note_text(note: Element) -> str:
    text = child(note, "text")
    return "" if text is None else markup.one_line(_rich_text(text) or text.text or "")


def _merges(package: Package, path: str) -> dict[int, list[tuple[int, int, int]]]:
    """By first row: first column, last column, last row. They are listed after the rows, so they take a pass."""
    merges = defaultdict(list)
    count = 0
    rest = b""
    for piece in package.pieces(path):
        whole, _, rest = (rest[-200:] + piece).rpartition(b">")
        for first, top, last, bottom in _MERGE.findall(whole) if count < _MAX_MERGES else ():
            merges[int(top)].append((_column(first.decode()), _column(last.decode()), int(bottom)))
            count += 1
    return merges


@lru_cache(maxsize=20_000)
def _column(letters: str) -> int:
    number = 0
    for letter in letters.strip("$").upper()[:3]:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def _rich_text(item: Element) -> str:
    """Leaves out `rPh`, the readings that Japanese Excel stores beside the text."""
    text = ""
    for part in item:
        if name(part) == "t":
            text += part.text or ""
        elif name(part) == "r":
            run = part.findtext("{*}t") or ""
            text += markup.raised(run) if value(part, "rPr", "vertAlign") == "superscript" else run
    return _unescape(text)


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
