"""The index that a document's headings and numbered clauses give."""

from typing import Final

from postil.outline.folding import folded
from postil.outline.model import Entry, Index
from postil.text.structure.lookup import Structure
from postil.text.structure.sections import Section

MAX_TITLE_CHARS: Final = 500
_TOO_LONG = (
    "The document is too long for all its numbered clauses to be listed. knowledge-find finds a clause by its number."
)


def extracted(structure: Structure, number: int, limit: int) -> tuple[Index, list[str]]:
    """With its warnings. `number` is the reading's, so that an id never names a section of another text."""
    found = [_entry(section, number) for section in structure.sections]
    entries = folded(found, limit)
    warnings = [_TOO_LONG] if structure.is_too_long else []
    if len(entries) < len(found):
        warnings.append(
            f"The document has {len(found):,} headings, and an index holds {limit:,} (POSTIL_MAX_EXTRACTED_ENTRIES). "
            f"The {len(found) - len(entries):,} deepest are folded into their parents."
        )
    return Index(entries=entries, from_headings=True), warnings


def _entry(section: Section, number: int) -> Entry:
    title = section.title
    return Entry(
        key=f"h{number}.{section.start}",
        title=title if len(title) <= MAX_TITLE_CHARS else title[: MAX_TITLE_CHARS - 1] + "…",
        parent=f"h{number}.{section.parent.start}" if section.parent else None,
        start=section.start,
        anchor_end=section.anchor_end,
        page=section.page,
    )
