"""What an answer from a grid lacks."""

from typing import Final

from postil.application.grid.reading import Grid
from postil.plurals import counted
from postil.review.findings import Status

LEFT_OUT: Final[tuple[Status, ...]] = ("pending", "stale", "rejected")
"""No answer may rest on such a cell."""


def gaps(grid: Grid) -> list[str]:
    found = []
    if not grid.fields:
        found.append("No fields are defined here. Call define_fields.")
    if grid.unread:
        found.append(
            f"Left out, as still being read or failed: {counted(grid.unread, 'document')}. See knowledge-show."
        )
    if grid.without_fields:
        found.append(f"Left out, as in collections without these fields: {counted(grid.without_fields, 'document')}.")
    return found
