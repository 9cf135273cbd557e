"""Indexes, as ingestion and search see them."""

from postil.catalog import transitions
from postil.catalog.model import Edition
from postil.notes.carrying import Carrier
from postil.notes.searching import searchable
from postil.outline.carry import carried
from postil.outline.model import Tree
from postil.outline.notes import Outline
from postil.outline.store import Outlines
from postil.search.hits import Hit
from postil.search.overlay import Note, Overlay

_NOT_CARRIED = "Some index entries were not carried over"
_TITLES_NAMED = 20


class OutlineOverlay(Overlay):
    def __init__(self, outlines: Outlines) -> None:
        self._outlines = outlines

    def is_written(self, document: Edition) -> bool:
        return any(pointer.origin != "extracted" for pointer in document.indexes.values())

    def prepare(self, document: Edition) -> list[str]:
        """A folded index is stored, since the chunks name headings that it no longer has."""
        if document.index:
            return []
        warnings = self._outlines.from_headings(document)[1]
        if warnings:
            self._outlines.change(document, lambda _, outline: outline if outline.origin == "extracted" else None)
        return warnings

    def carry(self, old: Edition, new: Edition) -> list[str]:
        outlines = self._outlines
        old = outlines.as_it_is_now(old)
        if old.index is None or old.index.origin == "extracted":
            return []
        source = outlines.outline_of(old, outlines.of(old))
        outlines.writes.expect_inherited(new, (note.stamp for note in source.notes))
        carrier = Carrier(outlines.contents, old, new)
        headings = outlines.from_headings(new)[0].entries

        def merge(_: Tree, present: Outline) -> Outline | None:
            outline = carried(source, present, carrier, headings, new.id)
            return None if outline == present else outline

        tree = outlines.change(outlines.as_it_is_now(new), merge)
        if tree.index.generation != source.generation and new.awaits_index:
            return [f"The index of document {old.id} was not carried over, since this document has a later one."]
        return _warnings(tree)

    def notes(self, document: Edition) -> list[Note]:
        """Extracted titles are in their chunks already."""
        notes = self._outlines.of(document).notes if document.index else []
        return [each for note in notes if note.author for each in searchable(note)]

    def refresh(self, document: Edition) -> None:
        is_warned = any(warning.startswith(_NOT_CARRIED) for warning in document.reading.warnings)
        if is_warned and not self._outlines.of(document).not_carried:
            self._outlines.catalog.commit(document.id, transitions.withdraw_warning, _NOT_CARRIED)

    def has_more_for(self, document: Edition) -> bool:
        return document.index is not None

    def decorate(self, document: Edition, hits: list[Hit]) -> None:
        tree = self._outlines.of(document)
        for hit in hits:
            # A deep tree of long titles could outgrow a result.
            titles = tree.titles_at(hit.start, hit.end)
            hit.section = [title if len(title) <= 200 else f"{title[:199]}…" for title in titles[-9:]]
            hit.shortened = [*hit.shortened, *["section"] * (hit.section != titles)]


def _warnings(tree: Tree) -> list[str]:
    titles = [repr(note.fields["title"][:60]) for note in tree.not_carried.values()]
    if not titles:
        return []
    named = ", ".join(titles[:_TITLES_NAMED]) + (", …" if len(titles) > _TITLES_NAMED else "")
    return [f"{_NOT_CARRIED}, since their anchors are gone: {named}. get_document_index lists them as `not_carried`."]
