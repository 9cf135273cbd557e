"""The cells of a workbook's sheets, streamed."""

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from postil.formats import limits
from postil.formats.office import symbols
from postil.formats.office.package import Package
from postil.formats.office.xml import Element, child, children, integer, is_on, is_true, local, name, value
from postil.formats.sheets import number_formats as numbers
from postil.formats.sheets.sheet_shapes import HIDDEN_WARNING, Row
from postil.formats.sheets.xlsx_layout import Layout, column_number
from postil.text import links, markup
from postil.text.cells import MAX_REPEATED_CHARS

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*[,)]', re.IGNORECASE)


class _Font(NamedTuple):
    name: str | None = None
    is_bold: bool = False
    is_struck: bool = False


class _Runs(str):
    """Text with fonts of its own."""

    plain_length: int
    """How much of its beginning has none, and so takes the font of whichever cell holds it."""


class Cells:
    """Holds what a workbook's sheets share: its strings, its number formats and its count of cells."""

    def __init__(self, package: Package, workbook: str, from_1904: bool) -> None:
        self._package = package
        self._from_1904 = from_1904
        self._filled = 0
        self._strings: list[str] = []
        self._formats: dict[str | None, numbers.Show] = {}
        self._fonts: dict[str | None, _Font] = {}
        """By a cell's style, those fonts that bear on its meaning."""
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
        fonts = dict(enumerate(map(_font, children(child(styles, "fonts"), "font"))))
        for index, style in enumerate(children(child(styles, "cellXfs"), "xf")):
            font = fonts.get(integer(style.get("fontId")), _Font())
            if font.is_bold or font.is_struck or symbols.is_symbol_font(font.name):
                self._fonts[str(index)] = font
            self._formats[str(index)] = numbers.shower(codes.get(integer(style.get("numFmtId")), ""), self._from_1904)
        self._formats[None] = self._formats.get("0", numbers.plain)

    def rows(self, path: str, page: int) -> Iterator[Row]:
        """The rows with a filled cell. A sheet's own statement of its size is often false, and is ignored."""
        with self._package.sparing("The sheet", page):
            layout = Layout(self._package, path)
            reaching: dict[int, tuple[str, int]] = {}
            number = 0
            for row in self._package.stream(path, "row"):
                number = integer(row.get("r"), number + 1)
                cells, bold = self._cells(row, page)
                if not cells:
                    continue
                for column, address in layout.links.pop(number, {}).items():
                    if column in cells:
                        cells[column] = links.linked(cells[column], address)
                self._filled += len(cells)
                limits.check_cells(self._filled, self._package.settings)
                if reaching:
                    reaching = {column: merged for column, merged in reaching.items() if merged[1] >= number}
                    cells = {column: text for column, (text, _) in reaching.items()} | cells
                spans = {}
                for first, last, last_row in layout.merges.pop(number, ()):
                    if last > first:
                        spans[first] = last
                    if last_row > number and 0 < len(cells.get(first, "")) <= MAX_REPEATED_CHARS:
                        reaching[first] = cells[first], last_row
                is_hidden = is_true(row.get("hidden")) or row.get("ht") == "0"
                if is_hidden or not layout.hidden_columns.isdisjoint(cells):
                    self._package.warn(HIDDEN_WARNING, page)
                yield Row(number, cells, spans or None, bold, layout.hidden_columns, is_hidden)

    def _cells(self, row: Element, page: int) -> tuple[dict[int, str], set[int]]:
        """The filled cells, and which of them are bold."""
        cells = {}
        bold = set()
        column = 0
        for cell in row:
            place = cell.get("r")
            column = column_number(place.rstrip("0123456789")) if place else column + 1
            if not len(cell):
                continue
            text = self._text(cell, page)
            if font := self._fonts.get(cell.get("s")):
                text = _in_cell_font(text, font)
                if font.is_bold:
                    bold.add(column)
            if text := text.strip():
                cells[column] = text
        return cells, bold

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
        if formula and (link := _LINK_FORMULA.match(formula)):
            return links.linked(_unescape(stored), link[1])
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


def _font(element: Element | None) -> _Font:
    font_name = value(element, "name") or value(element, "rFont")
    return _Font(font_name, is_on(child(element, "b")), is_on(child(element, "strike")))


def _in_font(text: str, font: _Font) -> str:
    text = symbols.shown(text, font.name)
    return markup.struck(text) if font.is_struck else text


def _in_cell_font(text: str, font: _Font) -> str:
    length = text.plain_length if isinstance(text, _Runs) else len(text)
    return _in_font(text[:length], font) + text[length:]


def _rich_text(item: Element) -> str:
    """Leaves out `rPh`, the readings that Japanese Excel stores beside the text."""
    text = ""
    plain_length = None
    for part in item:
        if name(part) == "t":
            text += _unescape(part.text or "")
        elif name(part) == "r":
            run, look = _unescape(part.findtext("{*}t") or ""), child(part, "rPr")
            if look is not None and plain_length is None:
                plain_length = len(text)
            if value(look, "vertAlign") == "superscript":
                run = markup.raised(run)
            text = markup.joined(text, _in_font(run, _font(look)))
    if plain_length is None:
        return text
    runs = _Runs(text)
    runs.plain_length = plain_length
    return runs


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
