"""Listed annotations as a CSV file that opens in Excel, and in which no cell runs as a formula."""

from collections.abc import Iterable, Mapping
from typing import Any, Final

from postil.annotation.model import Fields
from postil.application.spreadsheets import csv_file, fitted

COLUMNS: Final = (
    *("document_id", "filename", "session_id", "chunk_id", "page", "section", "start", "end", "text", "url"),
    *Fields.model_fields,
    "shortened",
)


def csv_of(rows: Iterable[Mapping[str, Any]]) -> bytes:
    return csv_file(COLUMNS, map(_cells, rows))


def _cells(row: Mapping[str, Any]) -> list[str | int]:
    cells: list[str | int] = []
    cut = list(row.get("shortened") or [])
    for name in COLUMNS[:-1]:
        if isinstance(row[name], int):
            cells.append(row[name])
            continue
        text = " > ".join(row[name]) if name == "section" else _as_text(row[name])
        kept = fitted(text)
        if len(kept) < len(text):
            cut.append(name)
        cells.append(kept)
    return [*cells, "; ".join(dict.fromkeys(cut))]


def _as_text(value: str | list[str] | dict[str, Any] | None) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {each if isinstance(each, str) else ', '.join(each)}" for key, each in value.items())
    if isinstance(value, list):
        return "; ".join(value)
    return value or ""
