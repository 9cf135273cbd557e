"""The grid as a workbook to forward: the values, the evidence of each, and a key."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any, Final

from xlsxwriter import Workbook

from postil.application.grid.links import document_link, evidence_link
from postil.application.grid.report import Report, ReportRow
from postil.application.spreadsheets import with_ellipsis
from postil.errors import LimitExceeded
from postil.review.fields import FieldDefinition, Value, as_text
from postil.review.findings import Finding, Quotation, Status

Style = dict[str, Any]

# Excel's limits. It calls a file with more links on a sheet, or a longer tip, damaged.
_MAX_LINKS, _MAX_ROWS, _MAX_TIP_UNITS = 65_530, 1_048_576, 254
# It keeps 15 digits, and its calendar is right only from this day on.
_LARGEST_NUMBER, _FIRST_DAY = 10**15 - 1, date(1900, 3, 1)

# Four digits may be a year, so only more are parted into thousands.
_FIRST_PARTED = 10_000
_NARROWEST, _WIDEST = 14, 45
_ROWS_MEASURED = 500
_NOT_FOR_A_TIP = re.compile(r"[\x00-\x1f\ufffe\uffff]")

_PLAIN: Final[Style] = {"valign": "top", "text_wrap": True, "border": 1, "border_color": "#D9DEE3"}
_HEADER: Final[Style] = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#17324D", "valign": "vcenter"}
_LINK: Final[Style] = {"font_color": "#0B4F9E", "underline": 1}
_MUTED: Final[Style] = {"font_color": "#666666", "italic": True}
_STATUSES: Final[dict[Status, tuple[Style, str]]] = {
    "approved": ({"bg_color": "#DDF0DD", "bold": True}, "A reviewer has checked it."),
    "recorded": ({}, "Its quotation is in the document. Nobody has reviewed it yet."),
    "stale": ({"bg_color": "#FFE9B3"}, "The document or the field has changed since. Do not rely on it."),
    "rejected": ({"bg_color": "#F8D4D4"}, "A reviewer found it wrong. Do not rely on it."),
    "pending": (_MUTED | {"bg_color": "#F0F0F0"}, "Nothing is recorded yet."),
}
_EVIDENCE_WIDTHS = {
    "Document": 28,
    "Field": 18,
    "Value": 22,
    "Status": 11,
    "Basis": 10,
    "Quotation": 60,
    "Page": 8,
    "Note": 34,
    "Recorded by": 15,
    "Reviewed by": 15,
    "Link": 12,
}


def as_workbook(report: Report) -> bytes:
    file = io.BytesIO()
    with (
        TemporaryDirectory(prefix="postil-") as folder,
        Workbook(file, {"constant_memory": True, "tmpdir": folder}) as book,
    ):
        grid = _write_grid(book, report)
        evidence = _write_evidence(book, report)
        _write_key(book, report, lacks_links=grid.lacks_links or evidence.lacks_links)
    return file.getvalue()


class _Sheet:
    """Is written a cell at a time, from the top left."""

    def __init__(self, book: Any, name: str, header: Sequence[str], widths: Sequence[int]) -> None:
        self._book, self._sheet = book, book.add_worksheet(name)
        self._formats: dict[tuple[Any, ...], Any] = {}
        self._row = self._column = self._links = 0
        self._width = len(header)
        self.lacks_links = False
        self._sheet.set_landscape()
        self._sheet.set_footer("&L&A&RPage &P of &N")
        # A sheet that is wider than this would be too small to read on one page.
        if sum(widths) <= sum(_EVIDENCE_WIDTHS.values()):
            self._sheet.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            self._sheet.set_column(column, column, width)
        self.put_row(header, _HEADER)

    @property
    def has_room_for_link(self) -> bool:
        return self._links < _MAX_LINKS

    def put(self, value: str | float | date | None, style: Style, url: str | None = None, tip: str = "") -> None:
        place = (self._row, self._column)
        self._column += 1
        if url and self.has_room_for_link:
            self._links += 1
            tip = with_ellipsis(_NOT_FOR_A_TIP.sub(" ", tip), _MAX_TIP_UNITS)
            # The typed value then takes the place of the link's text, and the link stays.
            self._sheet.write_url(*place, url, None, "", tip or None)
            style = _LINK | style
        elif url:
            self.lacks_links = True
        if isinstance(value, date):
            as_date = {"num_format": "d mmm yyyy", "align": "left"}
            self._sheet.write_datetime(*place, value, self._format(style | as_date))
        elif isinstance(value, int | float):
            self._sheet.write_number(*place, value, self._format(style | {"num_format": _number_format(value)}))
        elif value:
            # XlsxWriter would take a text that begins with <r> and ends with </r> for XML of its own.
            text = f"{value} " if value.endswith("</r>") else value
            self._sheet.write_string(*place, with_ellipsis(text), self._format(style))
        else:
            self._sheet.write_blank(*place, None, self._format(style))

    def put_row(self, values: Sequence[str | float | None], style: Style) -> None:
        for value in values:
            self.put(value, style)
        self.end_row()

    def end_row(self) -> None:
        self._row, self._column = self._row + 1, 0
        if self._row >= _MAX_ROWS:
            raise LimitExceeded(f"A sheet holds {_MAX_ROWS:,} rows, and this needs more. Ask for fewer `fields`.")

    def end_as_table(self) -> None:
        self._sheet.freeze_panes(1, 1)
        self._sheet.autofilter(0, 0, self._row - 1, self._width - 1)
        self._sheet.repeat_rows(0)
        self._sheet.repeat_columns(0)

    def _format(self, style: Style) -> Any:
        key = tuple(style.items())
        if key not in self._formats:
            self._formats[key] = self._book.add_format(_PLAIN | style)
        return self._formats[key]


def _write_grid(book: Any, report: Report) -> _Sheet:
    measured = report.rows[:_ROWS_MEASURED]
    header = ["Document"]
    widths = [_width([row.entry.filename for row in measured])]
    for field in report.fields:
        header.append(_title(field))
        shown = [_shown(field, row.findings[field.name]) for row in measured if field.name in row.findings]
        widths.append(_width([header[-1], *map(str, shown)]))
    has_collections = len({row.entry.collection for row in report.rows}) > 1
    if has_collections:
        header.append("Collection")
        widths.append(_width([row.entry.collection for row in measured]))
    sheet = _Sheet(book, "Findings", header, widths)
    for row in report.rows_in_time():
        sheet.put(row.entry.filename, {}, document_link(report.call, row.entry))
        for field in report.fields:
            _put_finding(sheet, report, row, field)
        sheet.put_row([row.entry.collection] if has_collections else [], {})
    sheet.end_as_table()
    return sheet


def _put_finding(sheet: _Sheet, report: Report, row: ReportRow, field: FieldDefinition) -> None:
    finding = row.findings.get(field.name)
    if finding is None:
        sheet.put("Not included", _MUTED)
        return
    style = _STATUSES[finding.status][0]
    if not finding.evidence:
        sheet.put(_shown(field, finding), style)
        return
    first = finding.evidence[0]
    sheet.put(_shown(field, finding), style, evidence_link(report.call, row.entry, first), _quoted(first))


def _write_evidence(book: Any, report: Report) -> _Sheet:
    sheet = _Sheet(book, "Evidence", list(_EVIDENCE_WIDTHS), list(_EVIDENCE_WIDTHS.values()))
    for row in report.rows_in_time():
        for field in report.fields:
            if finding := row.findings.get(field.name):
                for quotation in finding.evidence or [None]:
                    _put_evidence(sheet, report, row, field, quotation)
    sheet.end_as_table()
    return sheet


def _put_evidence(
    sheet: _Sheet, report: Report, row: ReportRow, field: FieldDefinition, quotation: Quotation | None
) -> None:
    finding = row.findings[field.name]
    style = _STATUSES[finding.status][0]
    item = quotation.item if quotation else None
    sheet.put(row.entry.filename, {})
    sheet.put(_title(field), {})
    sheet.put(_shown(field, finding, item), style | {"align": "left"})
    sheet.put(finding.status.capitalize(), style)
    sheet.put({True: "Stated", False: "Derived", None: ""}[finding.stated], {})
    sheet.put(_quoted(quotation) if quotation else None, {})
    sheet.put(quotation.page if quotation else None, {"align": "center"})
    sheet.put("\n".join(filter(None, [finding.note, finding.reason and f"Reviewer: {finding.reason}"])), {})
    sheet.put(finding.author, {})
    sheet.put(finding.reviewed_by, {})
    if quotation:
        url = evidence_link(report.call, row.entry, quotation)
        sheet.put("Open" if sheet.has_room_for_link else url, {"text_wrap": False}, url)
    else:
        sheet.put(None, {})
    sheet.end_row()


def _write_key(book: Any, report: Report, lacks_links: bool) -> None:
    sheet = _Sheet(book, "Key", ["Status", "Meaning", "Cells"], [28, 90, 10])
    counts = Counter(finding.status for row in report.rows for finding in row.findings.values())
    for status, (style, meaning) in _STATUSES.items():
        sheet.put(status.capitalize(), style)
        sheet.put_row([meaning, counts[status]], {})
    sheet.end_row()
    sheet.put_row(["Field", "Question"], _HEADER)
    for field in report.fields:
        sheet.put_row([_title(field), field.description], {})
    sheet.end_row()
    sheet.put_row(["About", "This workbook"], _HEADER)
    sheet.put_row(["Made", f"{datetime.now(UTC):%d %b %Y, %H:%M} UTC"], {})
    sheet.put_row(["None found", "Someone looked, and found nothing in the document."], {})
    sheet.put_row(["Derived", "The value is worked out from its quotation, which does not state it."], {})
    sheet.put("Links", {})
    sheet.put("They open the document in Postil, for those who have access to it.", {}, report.url)
    sheet.end_row()
    remarks = list(report.remarks)
    if lacks_links:
        remarks.append(f"Excel takes {_MAX_LINKS:,} links on a sheet. The rest are on the Evidence sheet, as text.")
    for remark in remarks:
        sheet.put_row(["Note", remark], {})


def _shown(field: FieldDefinition, finding: Finding, item: int | None = None) -> str | float | date:
    """A value that does not hold is text and says so, so it is in no sum and stands out on paper too."""
    if finding.status == "pending":
        return "Pending"
    value = finding.value[item] if item is not None and isinstance(finding.value, list) else finding.value
    if finding.status in ("stale", "rejected"):
        return f"{finding.status.upper()} (was {_in_words(value)})"
    if field.type == "date" and isinstance(value, str) and date.fromisoformat(value) >= _FIRST_DAY:
        return date.fromisoformat(value)
    if type(value) in (int, float) and abs(value) <= _LARGEST_NUMBER:
        return float(value) if isinstance(value, float) else int(value)
    return _in_words(value)


def _in_words(value: Value) -> str:
    if value is None:
        return "None found"
    if isinstance(value, list):
        return "; ".join(map(_in_words, value))
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, int | float) and abs(value) >= _FIRST_PARTED:
        return f"{value:,}"
    return as_text(value)


def _quoted(quotation: Quotation) -> str:
    return f"[Before the revision] {quotation.text}" if quotation.is_gone else quotation.text


def _title(field: FieldDefinition) -> str:
    words = field.name.replace("_", " ").strip() or field.name
    return f"{words[0].upper()}{words[1:]}" + (f" ({field.unit})" if field.unit else "")


def _number_format(number: float) -> str:
    """With all its decimals."""
    decimals = min(max(-int(Decimal(repr(number)).as_tuple().exponent), 0), 30)
    return ("#,##0" if abs(number) >= _FIRST_PARTED else "0") + (f".{'0' * decimals}" if decimals else "")


def _width(texts: list[str]) -> int:
    """With room for the filter's button, and for a number's separators."""
    return min(max(max(map(len, texts), default=0) + 5, _NARROWEST), _WIDEST)
