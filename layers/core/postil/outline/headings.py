"""The index that a document's headings give."""

from typing import Final

from postil.outline.folding import folded
from postil.outline.model import Entry, Index
from postil.text.model import Reading
from postil.text.visible import without_marks

MAX_TITLE_CHARS: Final = 500


def extracted(reading: Reading, number: int, limit: int) -> tuple[Index, list[str]]:
    """With its warnings. `number` is the reading's, so that an id never names a section of another text."""
    found: list[Entry] = []
    above: list[tuple[int, str]] = []
    for span in reading.spans:
        if span.kind == "heading" and (title := _plain(reading.title(span))):
            above = [outer for outer in above if outer[0] < span.level]
            key, parent = f"h{number}.{span.start}", above[-1][1] if above else None
            entry = Entry(key=key, title=title, parent=parent, start=span.start, anchor_end=span.end, page=span.page)
            above.append((span.level, key))
            found.append(entry)
    entries = folded(found, limit)
    warning = (
        f"The document has {len(found):,} headings, and an index holds {limit:,} (POSTIL_MAX_EXTRACTED_ENTRIES). "
        f"The {len(found) - len(entries):,} deepest are folded into their parents."
    )
    return Index(entries=entries, from_headings=True), [warning] if len(entries) < len(found) else []


def _plain(title: str) -> str:
    text = " ".join(without_marks(title).split())
    return text if len(text) <= MAX_TITLE_CHARS else text[: MAX_TITLE_CHARS - 1] + "…"
