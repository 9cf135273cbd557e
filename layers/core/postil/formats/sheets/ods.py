"""OpenDocument spreadsheets: a page for each sheet.

Their rows are streamed, because anydoc takes over 2 kB for each cell, and gives a date only as it is shown: 03/01/24.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import groupby

from postil.formats import limits
from postil.formats.images import pictures
from postil.formats.legacy import opendocument
from postil.formats.legacy.blocks import OBJECT_LEFT_OUT
from postil.formats.legacy.opendocument import DRAW, FO, OFFICE, STYLE, TABLE, TEXT
from postil.formats.office.package import Package, opened
from postil.formats.office.xml import Element, integer
from postil.formats.reader import Reader
from postil.formats.sheets import ods_margins, ods_values, sheet_tables
from postil.formats.sheets.margins import Margins
from postil.formats.sheets.merged_cells import Merges
from postil.formats.sheets.sheet_shapes import HIDDEN_WARNING, UNCALCULATED_WARNING, SheetRow
from postil.text import links, markup
from postil.text.cells import Cell
from postil.text.model import Block, Original, Part, Plan

_MAX_COLUMNS = 16_384
_MAX_SPAN = 16_384
_SMALLEST_CELL = len('<table:table-cell office:value-type=""/>')
_FILLED = b" office:value-type="


class OdsReader(Reader):
    def inspect(self, original: Original) -> Plan:
        with opened(original) as package:
            if package.size("content.xml") > original.settings.max_cells * _SMALLEST_CELL:
                _count_cells(package)
            return Plan(sum(sheet is not None for sheet, _ in _by_sheet(package)))

    def extract(self, original: Original, pages: range | None) -> Part:
        with opened(original) as package:
            package.part.blocks += limits.TextBudget(original.settings).watch(_Workbook(package).blocks())
            return package.part


def _count_cells(package: Package) -> None:
    """Far quicker than parsing. A cell that is repeated counts once here, and in full when it is read."""
    filled = 0
    rest = b""
    for piece in package.pieces("content.xml"):
        filled += (rest + piece).count(_FILLED)
        rest = piece[1 - len(_FILLED) :]
        limits.check_cells(filled, package.settings)


def _by_sheet(package: Package) -> Iterator[tuple[Element | None, Iterator[Element]]]:
    """Each sheet with its rows, columns and shapes. The styles come first, and belong to no sheet."""

    def sheet_of(element: Element) -> Element | None:
        outwards = (element, *element.iterancestors())
        return next((each for each in reversed(outwards) if each.tag == f"{TABLE}table"), None)

    names = (*ods_values.STYLE_TAGS, "table", "table-column", "table-row", "shapes")
    return groupby(package.stream("content.xml", *names), sheet_of)


class _Workbook:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._page = 0
        self._filled = 0
        self._raised: set[str | None] = set()
        self._weights: dict[str | None, str] = {}
        self._strikes: dict[str | None, str] = {}
        self._values = ods_values.Values(package)
        self._column_styles: dict[int, str | None] = {}
        """A cell that names no style has its column's."""
        self._extras: list[Block] = []
        """The comments, shapes and pictures of the sheet at hand, which follow its cells."""

    def blocks(self) -> Iterator[Block]:
        hidden_styles: set[str | None] = set()
        margins = ods_margins.by_page_style(self._package)
        page_styles: dict[str | None, str | None] = {}
        for sheet, elements in _by_sheet(self._package):
            if sheet is None:
                for style in elements:
                    self._raised.update(opendocument.raised_styles(style))
                    self._weights |= opendocument.text_property([style], f"{FO}font-weight")
                    self._strikes |= opendocument.text_property([style], f"{STYLE}text-line-through-style")
                    page_styles[style.get(f"{STYLE}name")] = style.get(f"{STYLE}master-page-name")
                    self._values.note(style)
                    if _hides_its_sheet(style):
                        hidden_styles.add(style.get(f"{STYLE}name"))
                continue
            self._page += 1
            self._extras = []
            self._column_styles = {}
            sheet_style = sheet.get(f"{TABLE}style-name")
            yield from sheet_tables.opening(sheet.get(f"{TABLE}name"), sheet_style in hidden_styles, self._page)
            own = margins.get(page_styles.get(sheet_style) or "Default", Margins())
            yield from own.around(sheet_tables.blocks_of(self._rows(elements), self._page), self._page)
            yield from self._extras
        if not self._filled:
            self._package.warn("No sheet has a filled cell.")

    def _rows(self, elements: Iterable[Element]) -> Iterator[SheetRow]:
        merges = Merges()
        number = column = 0
        hidden_columns: set[int] = set()
        for element in elements:
            is_hidden = element.get(f"{TABLE}visibility", "visible") != "visible"
            if element.tag == f"{TABLE}shapes":
                self._drawing(element)
            elif element.tag == f"{TABLE}table-column":
                first, column = column, min(column + _count(element, "columns-repeated"), _MAX_COLUMNS)
                style = element.get(f"{TABLE}default-cell-style-name")
                if style in self._weights or style in self._strikes or self._values.kind(style):
                    self._column_styles.update(dict.fromkeys(range(first, column), style))
                if is_hidden:
                    hidden_columns.update(range(first, column))
            elif element.tag == f"{TABLE}table-row":
                opendocument.mark_superscripts(element, self._raised)
                repeats = _count(element, "rows-repeated")
                cells, bold = self._cells(element, number, repeats, merges)
                if cells:
                    if is_hidden or not hidden_columns.isdisjoint(cells):
                        self._package.warn(HIDDEN_WARNING, self._page)
                    for each in range(number, number + repeats):
                        yield replace(merges.row(each, cells), bold=bold, hidden=hidden_columns, is_hidden=is_hidden)
                number += repeats

    def _cells(self, row: Element, number: int, row_repeats: int, merges: Merges) -> tuple[dict[int, Cell], set[int]]:
        """The filled cells, and which of them are bold."""
        cells: dict[int, Cell] = {}
        bold: set[int] = set()
        column = 0
        for cell in row:
            repeats = _count(cell, "columns-repeated")
            if text := self._text(cell, number, column):
                self._filled += repeats * row_repeats
                limits.check_cells(self._filled, self._package.settings)
                style = cell.get(f"{TABLE}style-name") or self._column_styles.get(column)
                if self._is_struck(style):
                    filled = Cell(markup.struck(text.replace("~~", "")))
                else:
                    filled = Cell(text, self._values.of(cell, text, style))
                if self._weights.get(style) == "bold":
                    bold.update(range(column, column + repeats))
                cells.update(dict.fromkeys(range(column, column + repeats), filled))
                bottom = number + _count(cell, "rows-spanned") - 1
                merges.add(number, column, bottom, column + min(_count(cell, "columns-spanned"), _MAX_SPAN) - 1)
            column += repeats
        return cells, bold

    def _is_struck(self, style: str | None) -> bool:
        return self._strikes.get(style, "none") != "none"

    def _paragraph(self, paragraph: Element) -> str:
        if not len(paragraph):
            return paragraph.text or ""
        for span in paragraph.iter(f"{TEXT}span"):
            if self._is_struck(span.get(f"{TEXT}style-name")):
                span.text = markup.struck(span.text or "")
        for link in paragraph.iter(f"{TEXT}a"):
            link.text = links.linked(link.text or "", link.get(opendocument.LINK))
        return opendocument.text_of(paragraph)

    def _text(self, cell: Element, row: int, column: int) -> str:
        paragraphs = []
        for child in cell:
            if child.tag == f"{OFFICE}annotation":
                place = f"{_column_name(column)}{row + 1}"
                self._note(f"Comment on {place}: {opendocument.take_comment(child)}")
            elif child.tag.startswith(DRAW):
                self._drawing(child)
            else:
                paragraphs.append(self._paragraph(child))
        formula = cell.get(f"{TABLE}formula")
        if formula and not paragraphs and ods_values.is_uncalculated(cell):
            self._package.warn(UNCALCULATED_WARNING, self._page)
            return "=" + formula.partition("=")[2]
        if moment := cell.get(f"{OFFICE}date-value"):
            return _as_iso(moment)
        return "\n".join(paragraphs).strip() or cell.get(f"{OFFICE}string-value") or cell.get(f"{OFFICE}value", "")

    def _drawing(self, drawing: Element) -> None:
        if next(drawing.iter(f"{DRAW}object", f"{DRAW}object-ole"), None) is not None:
            self._package.warn(OBJECT_LEFT_OUT, self._page)
        opendocument.drop_previews(drawing)
        for paragraph in drawing.iter(f"{TEXT}p"):
            self._note(opendocument.text_of(paragraph))
        for picture in drawing.iter(f"{DRAW}image"):
            with self._package.sparing("A picture", self._page):
                data = b"".join(self._package.pieces(picture.get(opendocument.LINK, "").removeprefix("./").lower()))
                self._extras += pictures.embed(self._package.part, data, "", self._page, self._package.settings)

    def _note(self, text: str) -> None:
        self._extras.append(Block("paragraph", text, self._page))


def _count(element: Element, what: str) -> int:
    return max(integer(element.get(f"{TABLE}number-{what}"), 1), 1)


def _hides_its_sheet(style: Element) -> bool:
    return any(properties.get(f"{TABLE}display") == "false" for properties in style)


def _as_iso(stored: str) -> str:
    try:
        # The fractions of a second are mostly the noise of a conversion from days.
        moment = datetime.fromisoformat(stored) + timedelta(milliseconds=500)
    except (ValueError, OverflowError):
        return stored
    return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")


def _column_name(column: int) -> str:
    """Column 0 is A, and column 26 is AA."""
    before, last = divmod(column, 26)
    letter = chr(ord("A") + last)
    return _column_name(before - 1) + letter if before else letter
