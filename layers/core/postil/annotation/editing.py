"""Writes annotations and relations."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from postil.annotation.checks import check_relation, checked_changes, piece_named
from postil.annotation.model import NOT_CARRIED, Annotation, Piece
from postil.annotation.sessions import Sessions
from postil.annotation.validation_errors import shown
from postil.catalog.model import Edition
from postil.errors import Conflict, InvalidArgument, LimitExceeded, NotFound, PostilError
from postil.notes.carrying import left_behind
from postil.notes.model import UNPLACED, Note, Range, Shelf, new_stamp

_LEFT_BEHIND = re.compile(rf"{NOT_CARRIED}([0-9a-z]{{1,32}})")


class Editor:
    """Each write is a compare-and-swap of one note that touches only the fields given."""

    def __init__(self, sessions: Sessions, session_id: str, author: str) -> None:
        self._author = author
        self._sessions, self._opened = sessions, sessions.open(session_id)
        self._session, self._layout = self._opened.session, self._opened.layout
        if self._opened.document:
            sessions.writes.check(self._opened.document)

    def annotate(
        self, chunk_id: object, fields: Mapping[str, Any], if_version: int | None = None, clear: bool = False
    ) -> tuple[Piece, Annotation]:
        """With `clear`, the fields that are not given are emptied."""
        is_deletion = clear and all(value is None for value in fields.values())
        if is_deletion and self._opened.document and (note_id := self._left_behind(chunk_id)):
            return Piece(str(chunk_id), 0, 0, 0), self._dismiss(self._opened.document, note_id)
        piece, changes = self._checked(chunk_id, fields)

        def change(old: Annotation) -> Annotation:
            if if_version not in (None, old.version):
                raise Conflict(
                    f"Chunk {shown(piece.id)} is at version {old.version}, not {if_version}: someone has written "
                    "since. Nothing was changed. Read it again with get_chunks, and repeat the change."
                )
            return (Annotation(version=old.version) if clear else old).revised(changes)

        return piece, self._write(piece, change, clear)

    def annotate_many(self, items: Sequence[object]) -> list[PostilError | None]:
        """For each item, why it was refused. Those of one chunk apply in order. An outage fails the whole call."""
        if len(items) > (limit := self._sessions.settings.max_batch_annotations):
            raise LimitExceeded.of(
                f"The batch has {len(items):,} annotations", "max_batch_annotations", limit, "Send several."
            )
        errors: list[PostilError | None] = [None] * len(items)
        accepted: dict[Piece, dict[int, dict[str, Any]]] = defaultdict(dict)
        for index, item in enumerate(items):
            try:
                if not isinstance(item, dict):
                    raise InvalidArgument(
                        f"`annotations[{index}]` must be an object with a `chunk_id`, not {shown(item)}."
                    )
                fields = {name: value for name, value in item.items() if name != "chunk_id"}
                piece, changes = self._checked(item.get("chunk_id"), fields)
                accepted[piece][index] = changes
            except PostilError as error:
                errors[index] = error

        def apply(piece: Piece, annotation: Annotation) -> Annotation:
            for index, changes in accepted[piece].items():
                changed = annotation.revised(changes)
                errors[index] = self._excess(piece, annotation, changed)
                annotation = annotation if errors[index] else changed
            return annotation

        if accepted:
            self._change(list(accepted), apply)
        return errors

    def relate(self, source_id: str, target_id: str, kind: str, wanted: bool) -> Annotation:
        """Adds the relation, or removes it."""
        source = check_relation(self._session.taxonomy, self._layout, source_id, target_id, kind)
        self._in_text(source)
        target_id = self._piece(target_id).id

        def change(old: Annotation) -> Annotation:
            targets = old.relations.get(kind, [])
            if (target_id in targets) == wanted:
                return old
            targets = [*targets, target_id] if wanted else [other for other in targets if other != target_id]
            return old.but(relations={name: ids for name, ids in (old.relations | {kind: targets}).items() if ids})

        return self._write(source, change)

    def rewrite(self, change: Callable[[Annotation], Annotation], limit: int) -> int:
        """Changes up to `limit` annotations, and counts them. It is for a taxonomy to come, so it checks no terms."""
        pieces = [piece for piece, annotation in self._opened.written() if change(annotation) != annotation][:limit]
        if pieces:
            self._change(pieces, lambda _, old: change(old))
        return len(pieces)

    def _checked(self, chunk_id: object, fields: Mapping[str, Any]) -> tuple[Piece, dict[str, Any]]:
        piece = self._piece(chunk_id)
        changes = checked_changes(self._session.taxonomy, self._layout, piece, fields)
        for kind, targets in changes.get("relations", {}).items():
            changes["relations"][kind] = list(dict.fromkeys(self._piece(target).id for target in targets))
        return piece, changes

    def _piece(self, chunk_id: object) -> Piece:
        if self._left_behind(chunk_id):
            raise InvalidArgument(
                f"The text of {shown(chunk_id)} is gone. Annotate what stands in its place, or dismiss it with "
                "annotate_chunk and only `clear: true`."
            )
        return self._in_text(piece_named(self._layout, chunk_id))

    def _left_behind(self, chunk_id: object) -> str | None:
        """The id of the note that it names, if that is one that a revision left behind."""
        found = _LEFT_BEHIND.fullmatch(chunk_id) if isinstance(chunk_id, str) and self._opened.document else None
        return found[1] if found else None

    def _in_text(self, piece: Piece) -> Piece:
        if piece.id in self._layout.by_id:
            return piece
        text = self._opened.source.text
        if piece.end > len(text) or not text[piece.start : piece.end].strip():
            raise InvalidArgument(
                f"The range from {piece.start:,} to {piece.end:,} is no phrase of the document, which has "
                f"{len(text):,} characters. knowledge-find gives a phrase's `start` and `end`."
            )
        return piece

    def _write(self, piece: Piece, change: Callable[[Annotation], Annotation], clear: bool = False) -> Annotation:
        def apply(_: Piece, old: Annotation) -> Annotation:
            if error := self._excess(piece, old, new := change(old)):
                raise error
            return new

        return self._change([piece], apply, clear)[0]

    def _change(
        self, pieces: list[Piece], change: Callable[[Piece, Annotation], Annotation], clear: bool = False
    ) -> list[Annotation]:
        opened = self._opened
        by_key = {opened.key_of(piece): piece for piece in pieces}

        def change_note(key: str, old: Note | None) -> Note | None:
            before = opened.annotation(old)
            after = change(by_key[key], before)
            # Clearing a chunk that has nothing is a word on it too: it answers what a revision left behind there.
            if after == before and not clear:
                return None
            note = self._with_page(opened.note(by_key[key], after))
            # A relation whose target a revision took away comes back with it, unless the relations are changed.
            keeps_links = after.relations == before.relations and not (clear or after.is_empty)
            return note.but(links=old.links) if old and keeps_links else note

        keys, shelf = list(by_key), opened.shelf
        if opened.document:
            notes = self._sessions.writes.change(opened.document, shelf.origin, keys, change_note, self._author)
            self._settle_imported(opened.document, [note.ranges[0] for note in notes if note])
        else:
            notes = opened.notes.change(shelf, keys, change_note, self._author, new_stamp())
        return [opened.annotation(note) for note in notes]

    def _settle_imported(self, document: Edition, written: list[Range]) -> None:
        """A phrase also answers for an imported annotation that stood there, though that lies on another shelf."""
        phrases = [place for place in written if not place.is_chunk]
        if not (phrases and (document.replaces or document.earlier_readings)):
            return
        store, shelf = self._opened.notes, Shelf.of(document, "imported")
        settled = []
        for note in left_behind(list(store.scan(shelf, after=UNPLACED))):
            if note.ranges and any(note.ranges[0].overlaps(place.start, place.end) for place in phrases):
                settled.append(note.but(is_settled=True))
        if settled:
            with self._sessions.tasks.changing_notes(document.id, self._author):
                store.merge(shelf, settled)

    def _with_page(self, note: Note) -> Note:
        """A heading is in no row's chunk, so only the reading knows a phrase's page."""
        place, document = note.ranges[0], self._opened.document
        if place.is_chunk or document is None:
            return note
        return note.but(ranges=[place.but(page=self._sessions.contents.reading(document).page_at(place.start))])

    def _dismiss(self, document: Edition, note_id: str) -> Annotation:
        """An imported annotation has no session of its own, so any of the document's dismisses it."""
        key = UNPLACED + note_id

        def delete(_: str, old: Note | None) -> Note | None:
            return old and Note(origin=old.origin, name=old.name)

        for origin in ("passage", "row", "imported"):
            found = self._opened.notes.get_many(Shelf.of(document, origin), [key]).get(key)
            if found and (found.is_stale or found.is_deleted):
                (note,) = self._sessions.writes.change(document, origin, [key], delete, self._author)
                return self._opened.annotation(note)
        raise NotFound(
            f"Nothing is left behind as {NOT_CARRIED}{note_id}. See list_annotations with `not_carried: true`."
        )

    def _excess(self, piece: Piece, old: Annotation, new: Annotation) -> PostilError | None:
        """One that is over a limit that was since lowered may still shrink."""
        limit = self._sessions.settings.max_annotation_chars
        if new.length <= max(limit, old.length):
            return None
        what = f"The annotation of chunk {shown(piece.id)} would have {new.length:,} characters in all its fields"
        return LimitExceeded.of(what, "max_annotation_chars", limit, "Shorten `notes` or `summary`, or a list.")
