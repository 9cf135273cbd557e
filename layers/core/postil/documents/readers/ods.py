"""OpenDocument spreadsheets: a page for each sheet."""

from datetime import datetime, timedelta

from postil.documents.converted import opendocument
from postil.documents.converted.blocks import OBJECT_LEFT_OUT
from postil.documents.converted.opendocument import DRAW, OFFICE, STYLE, TABLE, TEXT
from postil.documents.converted.sheets import Sheet, read_sheets
from postil.documents.model import Notice, Original, Part, Plan
from postil.documents.office.package import opened
from postil.documents.office.xml import Element
from postil.documents.reader import Reader

_HIDDEN_CELLS = "Rows or columns that the sheet hides are read like the others."
_PICTURES = "A shape or picture that floats over the sheet was not read. Save the file as .xlsx."


class OdsReader(Reader):
    def inspect(self, original: Original) -> Plan:
        return Plan(opendocument.count(original, "table", parent="spreadsheet"))

    def extract(self, original: Original, pages: range | None) -> Part:
        notices = []
        with opened(original) as package:
            content = opendocument.content_of(package)
            tables = content.findall(f"*/*/{TABLE}table")
            for page, table in enumerate(tables, 1):
                if opendocument.has_objects(package, table):
                    notices.append(Notice(OBJECT_LEFT_OUT, page))
                elif table.find(f"{TABLE}shapes/{DRAW}*") is not None:
                    notices.append(Notice(_PICTURES, page))
                if _hides_cells(table):
                    notices.append(Notice(_HIDDEN_CELLS, page))
        hidden_styles = _hidden_styles(content)
        sheets = [_prepare(table, hidden_styles) for table in tables]
        part = read_sheets(opendocument.parse(original, content, "ods"), sheets, original.settings)
        part.notices += notices
        return part


def _prepare(table: Element, hidden_styles: set[str | None]) -> Sheet:
    """Takes out the comments, and rewrites the dates, which anydoc gives as they are shown: 03/01/24."""
    sheet = Sheet(table.get(f"{TABLE}name", ""), table.get(f"{TABLE}style-name") in hidden_styles)
    for cell in table.iter(f"{TABLE}table-cell"):
        if not len(cell):
            continue
        shown = cell.find(f"{TEXT}p")
        if shown is not None and (moment := cell.get(f"{OFFICE}date-value")):
            shown.clear()
            shown.text = _as_iso(moment)
        if (annotation := cell.find(f"{OFFICE}annotation")) is not None:
            subject = "a blank cell" if shown is None else f'"{opendocument.text_of(shown)[:80]}"'
            sheet.comments.append(f"Comment on {subject}: {opendocument.take_comment(annotation)}")
    return sheet


def _as_iso(stored: str) -> str:
    try:
        # The fractions of a second are mostly the noise of a conversion from days.
        moment = datetime.fromisoformat(stored) + timedelta(milliseconds=500)
    except (ValueError, OverflowError):
        return stored
    return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")


def _hides_cells(table: Element) -> bool:
    lines = table.iter(f"{TABLE}table-row", f"{TABLE}table-column")
    return any(line.get(f"{TABLE}visibility", "visible") != "visible" for line in lines)


def _hidden_styles(content: Element) -> set[str | None]:
    return {
        style.get(f"{STYLE}name")
        for style in content.iter(f"{STYLE}style")
        if any(properties.get(f"{TABLE}display") == "false" for properties in style)
    }
