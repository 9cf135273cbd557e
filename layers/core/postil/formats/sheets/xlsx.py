"""Excel workbooks: a page for each sheet."""

from collections.abc import Iterator
from contextlib import suppress

from postil.formats import limits
from postil.formats.office import drawings, xml
from postil.formats.office.package import Damaged, Package, opened
from postil.formats.office.xml import Element
from postil.formats.reader import Reader
from postil.formats.sheets import sheet_tables
from postil.formats.sheets import xlsx_cells as sheets
from postil.formats.sheets.xlsx_layout import layout_of
from postil.text.model import Block, Original, Part, Plan

_SMALLEST_CELL = len("<c><v>1</v></c>")


class XlsxReader(Reader):
    def inspect(self, original: Original) -> Plan:
        with opened(original) as package:
            workbook = package.main("xl/workbook.xml")
            paths = package.related(workbook, "worksheet")
            if sum(map(package.size, paths)) > original.settings.max_cells * _SMALLEST_CELL:
                filled = 0
                for path in paths:
                    with suppress(Damaged):
                        for count in sheets.count_cells(package, path):
                            filled += count
                            limits.check_cells(filled, original.settings)
            return Plan(len(_sheets(package.tree(workbook))))

    def extract(self, original: Original, pages: range | None) -> Part:
        with opened(original) as package:
            package.part.blocks += limits.TextBudget(original.settings).watch(_workbook(package))
            return package.part


def _sheets(workbook: Element) -> list[Element]:
    return list(xml.children(xml.child(workbook, "sheets"), "sheet"))


def _workbook(package: Package) -> Iterator[Block]:
    workbook = package.main("xl/workbook.xml")
    root = package.tree(workbook)
    cells = sheets.Cells(package, workbook, root)
    for page, sheet in enumerate(_sheets(root), 1):
        yield from sheet_tables.opening(sheet.get("name"), sheet.get("state", "visible") != "visible", page)
        with package.sparing("The sheet", page):
            path = package.target(workbook, xml.reference(sheet))
            cells.guides.clear()
            with package.sparing("The sheet", page):
                layout = layout_of(package, path)
                yield from layout.margins.around(sheet_tables.blocks_of(cells.rows(path, layout, page), page), page)
            yield from (Block("paragraph", f"Phonetic guide: {guide}", page) for guide in cells.guides)
            yield from _attachments(package, path, page)


def _attachments(package: Package, sheet: str, page: int) -> Iterator[Block]:
    for path in package.related(sheet, "drawing"):
        with package.sparing("A shape, chart or picture", page):
            yield from drawings.Drawings(package, path, page).read(package.tree(path))
    if package.related(sheet, "oleObject", "package"):
        drawings.warn_of_object(package, page)
    # A threaded comment is also stored as a plain one, under a long notice for old versions of Excel.
    threaded: set[str | None] = set()
    for kind, tag in (("threadedComment", "threadedComment"), ("comments", "comment")):
        for path in package.related(sheet, kind):
            with package.sparing("A comment", page):
                notes = [note for note in xml.descendants(package.tree(path), tag) if note.get("ref") not in threaded]
                threaded.update(note.get("ref") for note in notes)
                for note in notes:
                    yield Block("paragraph", f"Comment on {note.get('ref')}: {sheets.note_text(note)}", page)
