"""A whole grid as one file, behind a link or for a program."""

import time
from collections.abc import Callable
from typing import Literal

from postil.application.call import Call
from postil.application.grid.reading import Grid
from postil.application.grid.report import Report, as_csv
from postil.application.operations.findings import GetArguments
from postil.application.scope import resolve_scope
from postil.errors import LimitExceeded

FileFormat = Literal["csv", "xlsx"]

# A gateway waits 30 s for Lambda, and what was written in this time has still to be packed and stored.
_HOSTED_SECONDS = 16


def findings_file(
    call: Call, given: GetArguments, file_format: FileFormat, check_time: Callable[[], None] = lambda: None
) -> bytes:
    # A cold `tools/list` must not wait for XlsxWriter.
    from postil.application.grid.workbook import as_workbook

    scope = resolve_scope(call, given.collection, given.path, given.document_ids, metadata=given.metadata)
    report = Report.of(call, scope, Grid(call, scope, given.fields), given.status, check_time)
    return as_workbook(report) if file_format == "xlsx" else as_csv(report)


def linked_findings(file_format: FileFormat, call: Call, query: str) -> bytes:
    """The file behind a `download_url` or a `workbook_url`."""
    deadline = time.monotonic() + _HOSTED_SECONDS

    def check_time() -> None:
        if call.workspace.backends.stack and time.monotonic() > deadline:
            raise LimitExceeded(
                "These findings take longer to write than a request may run. Ask for fewer documents or `fields`, or "
                f"run `postil get-findings --stack NAME --{file_format} FILE`, which has no limit."
            )

    return findings_file(call, GetArguments.model_validate_json(query), file_format, check_time)
