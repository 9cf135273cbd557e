"""A note as a row of `list_annotations`."""

from functools import cached_property
from typing import Any

from postil.annotation.model import NOT_CARRIED, Annotation
from postil.application.call import Call
from postil.application.viewer_links import viewer_link
from postil.catalog.model import DocumentRecord
from postil.notes.model import Note, Range, Shelf
from postil.outline.model import Tree

Row = dict[str, Any]
"""The fields of a listed annotation, uncut."""

_NULL_UNLESS_KNOWN = ("document_id", "filename", "url", "session_id", "chunk_id", "version", "start", "end")


class Rows:
    """Makes the rows of one shelf."""

    def __init__(self, call: Call, shelf: Shelf, document: DocumentRecord | None) -> None:
        self._call = call
        sessions = call.workspace.sessions
        session = sessions.store.get(shelf.name if document else shelf.owner)
        self._document = document.edition if document else None
        if document and session:
            self._document = sessions.on(document, session).document
        self._opened = sessions.opened(session, self._document) if session else None

    def of(self, note: Note) -> Row:
        opened, document = self._opened, self._document
        row: Row = dict.fromkeys(_NULL_UNLESS_KNOWN)
        row |= {"page": note.fields.get("page"), "section": [], "text": note.fields.get("text", "")}
        if opened:
            row |= {"session_id": opened.session.id, "version": note.version}
        if note.ranges:
            row |= self._place(next((each for each in note.ranges if each.previous), note.ranges[0]))
        if note.is_stale and note.origin != "finding":
            row["chunk_id"] = NOT_CARRIED + note.id
        if document:
            url = viewer_link(self._call, document, row["page"], row["start"], row["end"])
            row |= {"document_id": document.id, "filename": document.filename, "url": url}
        return row | (opened.annotation(note) if opened else Annotation.of(note)).model_dump()

    def _place(self, place: Range) -> Row:
        opened, document = self._opened, self._document
        row: Row = {"page": place.page, "start": place.start, "end": place.end} if document else {}
        if opened and place.previous is None:
            piece = opened.piece_on(place)
            row["chunk_id"] = piece.id
            if place.is_chunk:
                return row | {"page": piece.page, "section": list(piece.section), "text": opened.text(piece)}
        assert document is not None
        row["section"] = self._tree.titles_at(place.start, max(place.end, place.start + 1))
        if place.previous:
            return row | {"text": place.previous.text}
        return row | {"text": self._call.workspace.contents.reading(document).text[place.start : place.end]}

    @cached_property
    def _tree(self) -> Tree:
        assert self._document is not None
        return self._call.workspace.outlines.of(self._document)
