"""Where notes lie: a record for each, so that a write touches little, and writers of different notes never meet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Final, TypeVar

from postil.catalog.contents import Recent
from postil.catalog.migrations import migrated, stamped
from postil.catalog.model import Edition
from postil.notes.carrying import Displace, merged
from postil.notes.counts import Counts, Wanted
from postil.notes.model import Note, Origin, Shelf, new_note_id
from postil.storage.records import Json, Record, Records, Stale, retry_while_stale

T = TypeVar("T")
R = TypeVar("R")

Change = Callable[[str, Note | None], Note | None]
"""From a key and its note, the note that is to stand there, or None to leave it. It may run often."""

IN_RECORDS: Final[tuple[Origin, ...]] = ("passage", "row", "imported", "finding")
"""The origins of a document's notes that lie here. Its sections change as one tree, so theirs lie in one blob."""

# boto3 keeps ten connections.
_THREADS = 8

_recent = Recent(capacity=48_000_000)


def in_parallel(action: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Records has no batch write, and each write to a cloud takes a round trip."""
    if len(items) <= 2:
        return [action(item) for item in items]
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(action, items))


def rewritten(old: Note | None, new: Note, author: str | None, stamp: int) -> Note | None:
    """`new` as the next state of `old`; None if it says the same."""
    if old is None:
        return new.but(id=new.id or new_note_id(), author=author, version=1, stamp=stamp)
    if (new.ranges, new.fields, new.links, new.is_outdated) == (old.ranges, old.fields, old.links, old.is_outdated):
        return None
    following = {"version": old.version + 1, "stamp": max(stamp, old.stamp + 1)}
    return new.but(id=old.id, author=author, inherited=old.inherited, **following)


class NoteStore:
    """Callers who write on a document go through `Writes`, which sees that what they write is not left behind."""

    def __init__(self, records: Records, workspace: str) -> None:
        self._records = records
        self._workspace = workspace
        self._counts = f"{workspace}/note-counts"

    def get_many(self, shelf: Shelf, keys: Iterable[str]) -> dict[str, Note]:
        prefix = _prefix(shelf)
        found = self._records.get_many(self._partition(shelf.owner), {prefix + key for key in keys})
        return {key.removeprefix(prefix): _parsed(record.value) for key, record in found.items()}

    def scan(self, shelf: Shelf, after: str = "", step: int = 1000) -> Iterator[Note]:
        """In the order of their keys, deleted and stale ones too."""
        return (_parsed(record.value) for record in self._scan(shelf, after, step))

    def on(self, document: Edition) -> dict[Origin, list[Note]]:
        """Every note of a reading. A shelf is read again only after a write, which renews its counts' record."""
        shelves = [Shelf.of(document, origin) for origin in IN_RECORDS]
        counts = self._records.get_many(self._counts, [shelf.name for shelf in shelves])
        return {shelf.origin: self._cached(shelf, counts[shelf.name]) for shelf in shelves if shelf.name in counts}

    def holds_any(self, owner: str) -> bool:
        """On any reading: what a new one could not take over is still someone's work."""
        records = self._records.scan(self._partition(owner), step=20)
        return any(not _parsed(record.value).is_deleted for record in records)

    def change(
        self, shelf: Shelf, keys: Sequence[str], change: Change, author: str | None, stamp: int
    ) -> list[Note | None]:
        """One read for all, and a compare-and-swap for each. Returns what stands afterwards."""
        partition, prefix = self._partition(shelf.owner), _prefix(shelf)
        seen = self._records.get_many(partition, [prefix + key for key in keys])

        def write(key: str) -> Note | None:
            def apply(value: Json | None) -> Json | None:
                old = _parsed(value) if value else None
                new = change(key, old)
                new = new and rewritten(old, new, author, stamp)
                return _dumped(new) if new else None

            value = self._records.update(partition, prefix + key, apply, seen)
            return _parsed(value) if value else None

        with self._voiding_counts(shelf):
            return in_parallel(write, keys)

    def merge(self, shelf: Shelf, incoming: Sequence[Note], displace: Displace | None = None) -> bool:
        """Takes in notes that were written elsewhere, unless later ones stand. Returns whether it changed any."""
        partition, prefix = self._partition(shelf.owner), _prefix(shelf)
        has_changed = False

        def swap() -> None:
            nonlocal has_changed
            records = {record.key.removeprefix(prefix): record for record in self._scan(shelf)}
            present = {key: _parsed(record.value) for key, record in records.items()}
            wanted = merged(present.values(), incoming, displace=displace)

            def put(key: str) -> None:
                expected = records[key].version if key in records else None
                self._records.put(partition, prefix + key, _dumped(wanted[key]), expected)

            changed = [key for key, note in wanted.items() if note is not present.get(key)]
            vacated = sorted(present.keys() - wanted.keys())
            has_changed = has_changed or bool(changed or vacated)
            # A note that loses its place is stored under its new key before its old one is written over.
            in_parallel(put, [key for key in changed if key not in records])
            in_parallel(put, [key for key in changed if key in records])
            for key in vacated:
                self._records.delete(partition, prefix + key, records[key].version)

        with self._voiding_counts(shelf):
            retry_while_stale(swap, "these notes")
        return has_changed

    def shelves(self, document_ids: Sequence[str] | None = None) -> dict[Shelf, Record]:
        """Those that were ever written to, of these documents or of all, each with what `counts` takes."""
        # A listing for each of many documents would take longer than one of all.
        is_few = document_ids is not None and len(document_ids) <= 10
        prefixes = [f"{each}." for each in sorted(set(document_ids or []))] if is_few else [""]
        records = [record for prefix in prefixes for record in self._records.scan(self._counts, prefix)]
        return {Shelf.named(record.key): record for record in records}

    def counts(
        self, shelves: Sequence[Shelf], wanted: Wanted, stored: dict[Shelf, Record] | None = None
    ) -> list[Counts]:
        """Only a shelf that was just written to is read."""
        if stored is None:
            found = self._records.get_many(self._counts, [shelf.name for shelf in shelves])
            stored = {shelf: found[shelf.name] for shelf in shelves if shelf.name in found}
        known = {shelf: Counts.from_stored(stored[shelf].value, wanted) for shelf in shelves if shelf in stored}
        unknown = [shelf for shelf in shelves if known.get(shelf) is None]
        made = dict(zip(unknown, in_parallel(self.recount, unknown), strict=True))
        return [known.get(shelf) or made[shelf] for shelf in shelves]

    def recount(self, shelf: Shelf) -> Counts:
        """A write voids its shelf's counts. They are then made anew from the notes, so nothing can skew them."""
        if shelf.origin == "config":
            return Counts.of(list(self.scan(shelf)))
        # The version is read before the notes are, so an old count never stands for a newer write.
        seen = self._records.get(self._counts, shelf.name)
        notes = list(self.scan(shelf))
        counts = Counts.of(notes)
        value = counts.as_stored()
        if seen.value != value if seen else notes:
            with suppress(Stale):
                self._records.put(self._counts, shelf.name, value, seen.version if seen else None)
        return counts

    def purge(self, owner: str) -> None:
        partition = self._partition(owner)
        while records := self._records.page(partition):
            in_parallel(lambda record: self._records.delete(partition, record.key), records)
        for record in [*self._records.scan(self._counts, f"{owner}.")]:
            self._records.delete(self._counts, record.key)

    @contextmanager
    def _voiding_counts(self, shelf: Shelf) -> Iterator[None]:
        # After a crash in between, the sweep has the document's shelves counted again. Nothing would do that for a
        # session from a config, so it keeps no counts.
        try:
            yield
        finally:
            if shelf.origin != "config":
                self._void(shelf)

    def _void(self, shelf: Shelf) -> None:
        self._records.put(self._counts, shelf.name, {})

    def _cached(self, shelf: Shelf, counts: Record) -> list[Note]:
        def weigh(notes: list[Note]) -> int:
            return 500 + sum(2000 + len(str(note.fields)) + 1000 * len(note.links) for note in notes)

        return _recent.get(f"{self._workspace}/{shelf.name}/{counts.version}", lambda: list(self.scan(shelf)), weigh)

    def _scan(self, shelf: Shelf, after: str = "", step: int = 1000) -> Iterator[Record]:
        prefix = _prefix(shelf)
        return self._records.scan(self._partition(shelf.owner), prefix, prefix + after if after else None, step)

    def _partition(self, owner: str) -> str:
        return f"{self._workspace}/notes/{owner}"


def _prefix(shelf: Shelf) -> str:
    return f"{shelf.origin}/{shelf.reading}/"


def _parsed(value: Json) -> Note:
    return Note.model_validate(migrated("note", value))


def _dumped(note: Note) -> Json:
    return stamped(note.model_dump(mode="json", exclude_defaults=True))
