"""Every write on a document passes through here, so that none that is acknowledged stays behind in an old version.

Carrying first records where a reading's notes are going, and then reads them. A writer first writes, and then looks
where they are going. So either the carrying sees the write, or the writer carries it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from postil.catalog import transitions
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, Edition
from postil.catalog.tasks import Tasks
from postil.errors import Conflict, NotFound, PostilError
from postil.notes.model import Note, Origin, Shelf, new_stamp
from postil.notes.store import Change, NoteStore
from postil.search.overlay import Overlay
from postil.storage.records import Json


@dataclass
class Writing:
    stamp: int
    carried_to: list[Edition] = field(default_factory=list)
    """Once it is over: the readings that have taken, or are about to take, the place of the one that was written on."""


class Writes:
    def __init__(self, catalog: Catalog, tasks: Tasks, store: NoteStore) -> None:
        self._catalog = catalog
        self._tasks = tasks
        self._store = store
        self._heirs = f"{catalog.workspace}/note-heirs"
        self._inherited = f"{catalog.workspace}/inherited-stamps"
        self.overlays: Sequence[Overlay] = ()
        """What carries. They write through this too, so they are made after it."""

    def change(
        self, document: Edition, origin: Origin, keys: Sequence[str], change: Change, author: str | None
    ) -> list[Note | None]:
        """A compare-and-swap of each key's note. Returns what stands afterwards."""
        with self.on(document, author) as writing:
            if not document.has_notes:
                self._catalog.commit(document.id, transitions.expect_notes)
            notes = self._store.change(Shelf.of(document, origin), keys, change, author, writing.stamp)
        for heir in writing.carried_to:
            arrived = {note.id: note.inherited for note in self._store.scan(Shelf.of(heir, origin))}
            if any(note and note.stamp >= writing.stamp and arrived.get(note.id, 0) < note.stamp for note in notes):
                raise Conflict(
                    f"The document was revised during this write, and someone has written on the same passage of "
                    f"document {heir.id} since. Read it there, and repeat the change."
                )
        return notes

    def fill(self, document: Edition, origin: Origin, notes: Mapping[str, Note], author: str) -> None:
        """Writes those, by key, where nobody has written yet."""
        self.change(document, origin, list(notes), lambda key, old: None if old else notes[key], author)

    @contextmanager
    def on(self, document: Edition, author: str | None) -> Iterator[Writing]:
        """Refuses any reading but the current one. The index writer is told even if nothing differs afterwards."""
        # The stamp is taken while this reading is still the current one, so any write on its successor is later.
        now = new_stamp()
        seen = self.require_current(document)
        writing = Writing(max(now, self._latest_inherited(seen) + 1))
        with self._tasks.changing_notes(document.id, author):
            yield writing
            if not seen.is_touched:
                # This also makes a retirement that is under way look again for what is written.
                self._catalog.commit(document.id, transitions.note_touch)
            writing.carried_to = self._pass_on(document, author)

    def check(self, document: Edition) -> None:
        """Refuses a reading that was not the current one when its record was read."""
        if not _is_current(document, document):
            raise self._refusal(document.id)

    def require_current(self, document: Edition) -> DocumentRecord:
        now = self._catalog.get_kept(document.id)
        if now is None or not _is_current(now, document):
            raise self._refusal(document.id)
        return now

    def announce(self, old: Edition, new: Edition) -> None:
        """Call before reading the notes that are to be carried."""

        def add(value: Json | None) -> Json | None:
            heirs = value or {}
            return None if heirs.get(new.id) == new.reading.number else heirs | {new.id: new.reading.number}

        self._catalog.records.update(self._heirs, old.text_key, add)

    def expect_inherited(self, heir: Edition, stamps: Iterable[int]) -> None:
        """Call before storing carried notes. Whatever is written afterwards is later, even by a clock that lags."""
        latest = max(stamps, default=0)

        def advance(value: Json | None) -> Json | None:
            return None if value and value["stamp"] >= latest else {"stamp": latest}

        self._catalog.records.update(self._inherited, heir.id, advance)

    def _latest_inherited(self, document: DocumentRecord) -> int:
        may_have_inherited = document.replaces or document.earlier_readings
        record = self._catalog.records.get(self._inherited, document.id) if may_have_inherited else None
        return int(record.value["stamp"]) if record else 0

    def purge(self, document_id: str) -> None:
        for record in [*self._catalog.records.scan(self._heirs, f"{document_id}.")]:
            self._catalog.records.delete(self._heirs, record.key)
        self._catalog.records.delete(self._inherited, document_id)

    def _pass_on(self, document: Edition, author: str | None) -> list[Edition]:
        reached: list[Edition] = []
        waiting = [document]
        while waiting:
            old = waiting.pop()
            heirs = self._heirs_of(old)
            if heirs is None and old is document:
                raise self._refusal(document.id)
            for new in heirs or []:
                if new.text_key in (document.text_key, *(each.text_key for each in reached)):
                    continue
                with self._tasks.changing_notes(new.id, author):
                    for overlay in self.overlays:
                        overlay.carry(old, new)
                reached.append(new)
                waiting.append(new)
        return reached

    def _heirs_of(self, old: Edition) -> list[Edition] | None:
        """None if the reading has gone, and nothing has taken its place."""
        # Those that are on their way are looked for first, so that one that arrives meanwhile is not missed.
        record = self._catalog.records.get(self._heirs, old.text_key)
        announced = record.value if record else {}
        heirs = []
        for heir in self._catalog.get_many_kept(announced).values() if announced else []:
            if heir.awaits_index and heir.draft.reading.number == announced[heir.id]:
                heirs.append(heir.draft)
            elif heir.standing == "incoming" and heir.edition:
                heirs.append(heir.edition)
        now = self._catalog.get_even_gone(old.id)
        is_on_its_way = now is not None and now.awaits_index and now.draft.text_key == old.text_key
        if now and (is_on_its_way or _is_current(now, old)):
            return heirs
        current = now if now and now.standing == "live" else self._catalog.current_version(old.id)
        if current is None or current.edition is None or current.standing != "live":
            return heirs or None
        return [current.edition, *heirs]

    def _refusal(self, document_id: str) -> PostilError:
        document = self._catalog.get(document_id)
        if document is None:
            return self._catalog.replaced(document_id) or NotFound(
                f"Document {document_id} has been removed. knowledge-show lists the documents and their ids."
            )
        if document.standing == "live":
            return Conflict(
                f"Document {document_id} has been read again, so what was written on its earlier text can only be read "
                "and exported. Call start_session or get_document_index on it again: what still applies has come over."
            )
        current = self._catalog.current_version(document_id)
        remedy = f"Write on its current version, {current.id}" if current else "Add it again"
        return Conflict(f"Document {document_id} is superseded, so it can only be read and exported. {remedy}.")


def _is_current(now: DocumentRecord, document: Edition) -> bool:
    return now.standing == "live" and now.published is not None and now.published.number == document.reading.number
