"""What the files share that people open in Excel."""

import csv
import io
from collections.abc import Iterable, Sequence

_FORMULA_SIGNS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
# Excel holds 32,767 UTF-16 units in a cell, and spills the rest into a row of its own.
_CELL_UNITS = 32_000


def csv_file(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> bytes:
    """No cell of it runs as a formula."""
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    writer.writerows(map(_harmless, row) for row in rows)
    # Without the byte order mark, Excel takes the file for the system's code page.
    return file.getvalue().encode("utf-8-sig", errors="replace")


def fitted(text: str, units: int = _CELL_UNITS) -> str:
    """As much as a cell holds."""
    return text.encode("utf-16-le", "replace")[: 2 * units].decode("utf-16-le", "ignore")


def with_ellipsis(text: str, units: int = _CELL_UNITS) -> str:
    start = fitted(text, units)
    return start if len(start) == len(text) else f"{start}…"


def _harmless(cell: str | float) -> str | float:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_SIGNS) else cell
