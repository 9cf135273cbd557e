"""The cells of a workbook's sheets, streamed."""

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from postil.formats import limits
from postil.formats.office import symbols
from postil.formats.office.package import Package
from postil.formats.office.xml import Element, attribute, child, children, integer, is_on, is_true, local, name, value
from postil.formats.sheets import number_formats as numbers
from postil.formats.sheets.sheet_layout import Layout
from postil.formats.sheets.sheet_shapes import HIDDEN_WARNING, UNCALCULATED_WARNING, SheetRow
from postil.formats.sheets.xlsx_layout import column_number, unescape
from postil.text import links, markup
from postil.text.cells import Cell

_MAX_ROW_BYTES = 2**20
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

    def __init__(self, package: Package, workbook: str, root: Element) -> None:
        self._package = package
        self._from_1904 = is_true(attribute(child(root, "workbookPr"), "date1904"))
        # Programs that cannot calculate store 0 for each result, and ask Excel to. Excel leaves a chain when it has.
        is_asked = is_true(attribute(child(root, "calcPr"), "fullCalcOnLoad"))
        self._has_false_zeros = is_asked and not package.related(workbook, "calcChain")
        self.guides: dict[str, None] = {}
        """The phonetic guides that the sheet at hand shows, each with its text."""
        self._stored_guides: dict[int, str] = {}
        self._filled = 0
        self._strings: list[str] = []
        self._formats: dict[str | None, numbers.NumberFormat] = {}
        self._fonts: dict[str | None, _Font] = {}
        """By a cell's style, those fonts that bear on its meaning."""
        budget = limits.TextBudget(package.settings)
        for path in package.related(workbook, "sharedStrings"):
            with package.sparing("The workbook's text"):
                for item in package.stream(path, "si"):
                    if len(item) > 1 and (guide := _guide(item)):
                        self._stored_guides[len(self._strings)] = guide
                        budget.spend(sys.getsizeof(guide))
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
            self._formats[str(index)] = numbers.format_of(
                codes.get(integer(style.get("numFmtId")), ""), self._from_1904
            )
        self._formats[None] = self._formats.get("0", numbers.GENERAL)

    def rows(self, path: str, layout: Layout, page: int) -> Iterator[SheetRow]:
        """The rows with a filled cell. A sheet's own statement of its size is often false, and is ignored."""
        with self._package.sparing("The sheet", page):
            number = 0
            for element in self._package.stream(path, "row"):
                number = integer(element.get("r"), number + 1)
                cells, bold = self._cells(element, page)
                if not cells:
                    continue
                self._filled += len(cells)
                limits.check_cells(self._filled, self._package.settings)
                row = layout.row(number, cells, bold, is_true(element.get("hidden")) or element.get("ht") == "0")
                if row.has_hidden_cells:
                    self._package.warn(HIDDEN_WARNING, page)
                yield row

    def _cells(self, row: Element, page: int) -> tuple[dict[int, Cell], set[int]]:
        """The filled cells, and which of them are bold."""
        cells = {}
        bold = set()
        column = 0
        for element in row:
            place = element.get("r")
            column = column_number(place.rstrip("0123456789")) if place else column + 1
            if not len(element):
                continue
            cell = self._cell(element, page)
            if font := self._fonts.get(element.get("s")):
                # An amount that is struck out no longer counts, so it has no value.
                cell = Cell(_in_cell_font(cell.text, font), "" if font.is_struck else cell.value, cell.format)
                if font.is_bold:
                    bold.add(column)
            cell.text = cell.text.strip()
            if cell.text:
                cells[column] = cell
        return cells, bold

    def _cell(self, cell: Element, page: int) -> Cell:
        stored = formula = None
        for part in cell:
            kind = local(part.tag)
            if kind == "v":
                stored = part.text
            elif kind == "is":
                return self._with_guide(cell, _rich_text(part), _guide(part) if len(part) > 1 else None)
            elif kind == "f":
                formula = part.text or "…"
        kind = cell.get("t", "n")
        if formula and ((not stored and kind != "str") or (stored == "0" and kind == "n" and self._has_false_zeros)):
            self._package.warn(UNCALCULATED_WARNING, page)
            return Cell(f"={formula}")
        if not stored:
            return Cell("")
        try:
            if kind == "n":
                return self._formats.get(cell.get("s"), numbers.GENERAL).cell(float(stored))
            if kind == "s":
                return self._with_guide(cell, self._strings[int(stored)], self._stored_guides.get(int(stored)))
        except (ValueError, OverflowError, IndexError):
            if kind == "s":
                self._package.warn("The text of some cells is missing. Save or download the file again.", page)
                return Cell("")
        if kind == "b":
            return Cell("FALSE" if stored in ("0", "false") else "TRUE")
        if kind == "d":
            return Cell(re.sub(r"\.0+$", "", stored.removesuffix("Z")).removesuffix("T00:00:00").replace("T", " "))
        if formula and (link := _LINK_FORMULA.match(formula)):
            return Cell(links.linked(unescape(stored), link[1]))
        return Cell(unescape(stored))

    def _with_guide(self, cell: Element, text: str, guide: str | None) -> Cell:
        """Japanese Excel stores how every text was typed, but shows it only where the cell asks for that."""
        if guide and is_true(cell.get("ph")):
            self.guides[f"{markup.one_line(text)} ({guide})"] = None
        return Cell(text)


def count_cells(package: Package, path: str) -> Iterator[int]:
    """The filled cells in each piece of a sheet. Far quicker than parsing, and never too high."""
    prefix = None
    rest = b""
    for piece in package.pieces(path):
        if prefix is None:
            found = re.search(rb"<(\w+:)worksheet", piece)
            prefix = found[1] if found else b""
        # Only whole rows are counted, or a tag that a piece's end cuts in two would be missed.
        piece, _, rest = (rest[-_MAX_ROW_BYTES:] + piece).rpartition(b"</%srow>" % prefix)
        filled = piece.count(b"</%sv>" % prefix) - piece.count(b"></%sv>" % prefix)
        if inline := piece.count(b"</%sis>" % prefix):
            filled += inline - piece.count(b"></%st></%sis>" % (prefix, prefix)) - piece.count(b"/></%sis>" % prefix)
        if b"</%sf>" % prefix in piece:
            without_results = (b"</%sc>" % prefix, b"<%sv/>" % prefix, b"<%sv />" % prefix, b"<%sv></" % prefix)
            if b't="str"' not in piece:
                filled += sum(piece.count(b"</%sf>%s" % (prefix, after)) for after in without_results)
        yield filled


def _guide(item: Element) -> str:
    return " ".join(unescape(part.findtext("{*}t") or "") for part in children(item, "rPh"))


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
    """Without its phonetic guide, which would keep the text from being found or compared."""
    text = ""
    plain_length = None
    for part in item:
        if name(part) == "t":
            text += unescape(part.text or "")
        elif name(part) == "r":
            run, look = unescape(part.findtext("{*}t") or ""), child(part, "rPr")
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
