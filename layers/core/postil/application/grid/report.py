"""A whole grid as its files show it, and the CSV file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from postil.application.call import Call
from postil.application.grid.gaps import LEFT_OUT, gaps
from postil.application.grid.links import evidence_link, grid_link
from postil.application.grid.reading import Grid
from postil.application.scope import DocumentScope, folded_name
from postil.application.spreadsheets import csv_file, with_ellipsis
from postil.catalog.directory import Entry
from postil.review.fields import FieldDefinition, as_text
from postil.review.findings import Finding, Status

_DETAILS = ("status", "quotation", "page", "url")


class ReportRow(NamedTuple):
    entry: Entry
    findings: dict[str, Finding]


@dataclass(frozen=True)
class Report:
    call: Call
    fields: list[FieldDefinition]
    rows: list[ReportRow]
    """In the order of their filenames."""
    remarks: list[str]
    url: str
    check_time: Callable[[], None]
    """Raises once the request has run too long."""

    @classmethod
    def of(
        cls, call: Call, scope: DocumentScope, grid: Grid, status: Status | None, check_time: Callable[[], None]
    ) -> "Report":
        rows = []
        for entry, findings in grid.findings():
            check_time()
            wanted = {name: finding for name, finding in findings.items() if status in (None, finding.status)}
            if wanted or status is None:
                rows.append(ReportRow(entry, wanted))
        rows.sort(key=lambda row: (folded_name(row.entry.filename), row.entry.id))
        remarks = gaps(grid)
        if scope.document_ids is not None:
            remarks.append("Only some of the documents were asked for.")
        if status:
            remarks.append(f"Only the {status} cells were asked for.")
        return cls(call, list(grid.fields.values()), rows, remarks, grid_link(call, scope, grid), check_time)

    def rows_in_time(self) -> Iterator[ReportRow]:
        for row in self.rows:
            self.check_time()
            yield row


def as_csv(report: Report) -> bytes:
    """A row for each document: all its values, and then the status and evidence of each."""
    names = [field.name for field in report.fields]
    details = [f"{name}.{detail}" for name in names for detail in _DETAILS]
    rows = (_csv_row(report.call, names, row) for row in report.rows_in_time())
    return csv_file(["document_id", "filename", "collection", *names, *details], rows)


def _csv_row(call: Call, names: Iterable[str], row: ReportRow) -> list[str | float]:
    values: list[str | float] = []
    details: list[str | float] = []
    for name in names:
        finding = row.findings.get(name)
        if finding is None or finding.status in LEFT_OUT:
            values.append("")
            details += [finding.status if finding else "", "", "", ""]
            continue
        value = "" if finding.value is None else finding.value
        values.append(value if type(value) in (int, float) else as_text(value))
        first = finding.evidence[0] if finding.evidence else None
        quotation = with_ellipsis("\n".join(each.text for each in finding.evidence))
        place: list[str | float] = [first.page or "", evidence_link(call, row.entry, first)] if first else ["", ""]
        details += [finding.status, quotation, *place]
    return [row.entry.id, row.entry.filename, row.entry.collection, *values, *details]
