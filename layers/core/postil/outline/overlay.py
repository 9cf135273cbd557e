"""Indexes, as ingestion and search see them."""

from postil.catalog.model import Edition
from postil.outline.carry import carried
from postil.outline.store import Outlines, index_unless_written
from postil.search.hits import Hit
from postil.search.overlay import Note, Overlay


class OutlineOverlay(Overlay):
    def __init__(self, outlines: Outlines) -> None:
        self._outlines = outlines

    def is_written(self, document: Edition) -> bool:
        return any(pointer.origin != "extracted" for pointer in document.indexes.values())

    def prepare(self, document: Edition) -> list[str]:
        """A folded index is stored, since the chunks name headings that it no longer has."""
        if document.index:
            return []
        index, warnings = self._outlines.from_headings(document)
        if warnings:
            self._outlines.change(document, index_unless_written(index), by_hand=False)
        return warnings

    def carry(self, old: Edition, new: Edition) -> list[str]:
        if old.index is None or old.index.origin == "extracted":
            return []
        index, lost = carried(self._outlines, old, new)
        tree = self._outlines.change(new, index_unless_written(index), by_hand=False)
        if {entry.key for entry in tree.entries} != {entry.key for entry in index.entries}:
            return [f"The index of document {old.id} was not carried over, since this document has its own."]
        titles = ", ".join(repr(entry.title[:60]) for entry in lost)
        warning = f"{len(lost)} index entries were not carried over, since their anchors are gone: {titles}."
        return [f"{warning} Document {old.id} still has them." if old.id != new.id else warning] if lost else []

    def notes(self, document: Edition) -> list[Note]:
        """Extracted titles are in their chunks already."""
        return [
            Note(entry.start, entry.anchor_end, f"{entry.title}\n{entry.long_description or ''}")
            for entry in (self._outlines.of(document).entries if document.index else [])
            if entry.author
        ]

    def has_more_for(self, document: Edition) -> bool:
        return document.index is not None

    def decorate(self, document: Edition, hits: list[Hit]) -> None:
        tree = self._outlines.of(document)
        for hit in hits:
            # A deep tree of long titles could outgrow a result.
            titles = tree.titles_at(hit.start, hit.end)
            hit.section = [title if len(title) <= 200 else f"{title[:199]}…" for title in titles[-9:]]
            hit.shortened = [*hit.shortened, *["section"] * (hit.section != titles)]
