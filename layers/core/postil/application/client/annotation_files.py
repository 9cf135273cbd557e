"""A whole list of annotations as one file, behind a link or for a command."""

import time
from collections.abc import Iterator
from typing import Any

from postil.application.annotation_csv import csv_of
from postil.application.annotation_rows import Row
from postil.application.call import Call
from postil.application.client.library import Library
from postil.application.client.local import LocalLibrary
from postil.application.operations.listing import AnnotationFilter, list_annotations, matching
from postil.errors import LimitExceeded

# A gateway waits 30 s for Lambda.
_HOSTED_SECONDS = 20


def linked_csv(call: Call, query: str) -> bytes:
    """The file behind a `download_url`."""
    found = matching(call, AnnotationFilter.model_validate_json(query))
    rows = (row for _, row in found.rows())
    return csv_of(rows if call.workspace.backends.stack is None else _in_time(rows, found.total))


def _in_time(rows: Iterator[Row], total: int) -> Iterator[Row]:
    deadline = time.monotonic() + _HOSTED_SECONDS
    for row in rows:
        if time.monotonic() > deadline:
            raise LimitExceeded(
                f"The {total:,} annotations take longer to write than a request may run. List fewer at a time, or "
                "run `postil list-annotations --csv FILE`, which has no limit."
            )
        yield row


def whole_csv(library: Library, **filters: Any) -> bytes:
    """`filters` are those of `Library.list_annotations`."""
    if isinstance(library, LocalLibrary):
        given = list_annotations.check(filters)
        assert isinstance(given, AnnotationFilter)
        return csv_of(row for _, row in matching(library.call, given).rows())
    return csv_of(_paged(library, filters))


def _paged(library: Library, filters: dict[str, Any]) -> Iterator[Row]:
    cursor = None
    while True:
        page = library.list_annotations(**filters, cursor=cursor)
        yield from (each.model_dump() for each in page.annotations)
        if (cursor := page.next_cursor) is None:
            return
