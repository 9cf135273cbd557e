"""Listed annotations as a CSV file that opens in Excel, and in which no cell runs as a formula."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any, Final

from postil.annotation.model import Fields

COLUMNS: Final = (
    *("document_id", "filename", "session_id", "chunk_id", "page", "section", "start", "end", "text", "url"),
    *Fields.model_fields,
    "shortened",
)

_FORMULA_SIGNS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
# Excel holds 32,767 UTF-16 units in a cell, and spills the rest into a row of its own.
_CELL_BYTES = 2 * 32_000


def csv_of(rows: Iterable[Mapping[str, Any]]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    writer.writerows(_cells(row) for row in rows)
    # Without the byte order mark, Excel takes the file for the system's code page.
    return file.getvalue().encode("utf-8-sig", errors="replace")


def _cells(row: Mapping[str, Any]) -> list[str | int]:
    cells: list[str | int] = []
    cut = list(row.get("shortened") or [])
    for name in COLUMNS[:-1]:
        if isinstance(row[name], int):
            cells.append(row[name])
            continue
        text = " > ".join(row[name]) if name == "section" else _as_text(row[name])
        fitted = text.encode("utf-16-le", "replace")[:_CELL_BYTES].decode("utf-16-le", "ignore")
        if len(fitted) < len(text):
            cut.append(name)
        cells.append(f"'{fitted}" if fitted.lstrip().startswith(_FORMULA_SIGNS) else fitted)
    return [*cells, "; ".join(dict.fromkeys(cut))]


def _as_text(value: str | list[str] | dict[str, Any] | None) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {each if isinstance(each, str) else ', '.join(each)}" for key, each in value.items())
    if isinstance(value, list):
        return "; ".join(value)
    return value or ""
