"""Writes annotations and relations."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from postil.annotation.checks import check_relation, checked_changes, piece_named
from postil.annotation.model import Annotation, Piece
from postil.annotation.sessions import Sessions
from postil.annotation.validation_errors import shown
from postil.catalog import transitions
from postil.errors import Conflict, InvalidArgument, LimitExceeded, PostilError


class Editor:
    """Each write is a compare-and-swap of one chunk's record that touches only the fields given."""

    def __init__(self, sessions: Sessions, session_id: str, author: str) -> None:
        self._author = author
        self._sessions, self._opened = sessions, sessions.open(session_id)
        self._session, self._layout = self._opened.session, self._opened.layout
        document = self._opened.document
        if document and document.standing == "superseded":
            remedy = f"Call start_session on {document.superseded_by}" if document.superseded_by else "Add it again"
            raise Conflict(
                f"Document {document.id} is superseded, so its session can only be read and exported. {remedy}."
            )
        if document and not document.is_published:
            raise Conflict(
                f"Document {document.id} has been read again, so this session can only be read and exported. Call "
                "start_session on the document for the new one, which has the annotations of the unchanged chunks."
            )

    def annotate(
        self, chunk_id: object, fields: Mapping[str, Any], if_version: int | None = None
    ) -> tuple[Piece, Annotation]:
        piece, changes = self._checked(chunk_id, fields)

        def change(old: Annotation) -> Annotation:
            if if_version not in (None, old.version):
                raise Conflict(
                    f"Chunk {shown(piece.id)} is at version {old.version}, not {if_version}: someone has written "
                    "since. Nothing was changed. Read it again with get_chunks, and repeat the change."
                )
            return old.revised(changes)

        with self._indexing([changes]):
            return piece, self._write(piece, change)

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

        with self._indexing([changes for group in accepted.values() for changes in group.values()]):
            self._confirm(self._opened.store.annotate(self._session, list(accepted), apply))
        return errors

    def relate(self, source_id: str, target_id: str, kind: str, wanted: bool) -> Annotation:
        """Adds the relation, or removes it."""
        source = check_relation(self._session.taxonomy, self._layout, source_id, target_id, kind)

        def change(old: Annotation) -> Annotation:
            targets = old.relations.get(kind, [])
            if (target_id in targets) == wanted:
                return old
            targets = [*targets, target_id] if wanted else [other for other in targets if other != target_id]
            return old.but(relations={name: ids for name, ids in (old.relations | {kind: targets}).items() if ids})

        return self._write(source, change)

    def _checked(self, chunk_id: object, fields: Mapping[str, Any]) -> tuple[Piece, dict[str, Any]]:
        piece = piece_named(self._layout, chunk_id)
        return piece, checked_changes(self._session.taxonomy, self._layout, piece, fields)

    def _write(self, piece: Piece, change: Callable[[Annotation], Annotation]) -> Annotation:
        def apply(_: Piece, old: Annotation) -> Annotation:
            if error := self._excess(piece, old, new := change(old)):
                raise error
            return new

        (annotation,) = self._opened.store.annotate(self._session, [piece], apply)
        self._confirm([annotation])
        return annotation

    def _confirm(self, written: Sequence[Annotation]) -> None:
        if not all(annotation.is_empty for annotation in written):
            self._sessions.confirm_write(self._session)
        elif self._opened.document and not self._opened.document.is_touched:
            # Clearing an inherited annotation is work too, which the next version must not undo.
            self._sessions.catalog.commit(self._opened.document.id, transitions.note_touch)

    def _excess(self, piece: Piece, old: Annotation, new: Annotation) -> PostilError | None:
        """One that is over a limit that was since lowered may still shrink."""
        limit = self._sessions.settings.max_annotation_chars
        if new.length <= max(limit, old.length):
            return None
        what = f"The annotation of chunk {shown(piece.id)} would have {new.length:,} characters in all its fields"
        return LimitExceeded.of(what, "max_annotation_chars", limit, "Shorten `notes` or `summary`, or a list.")

    @contextmanager
    def _indexing(self, changes: Sequence[Mapping[str, Any]]) -> Iterator[None]:
        """Tells the writer even if nothing differs: the call may repeat one that died before it could."""
        document = self._opened.document
        if document is None or not changes:
            yield
            return
        with self._sessions.tasks.changing_notes(document.id, self._author):
            yield
