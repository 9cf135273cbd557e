"""An index as it is stored: a note for each entry, also for one that was deleted or that lost its place."""

import gzip
import json
from collections.abc import Mapping

from postil.catalog.migrations import migrated, stamped
from postil.catalog.model import IndexOrigin
from postil.catalog.stored import Stored
from postil.notes.model import Note, Range, new_note_id
from postil.outline.model import Entry, Index, in_cycles

_OF_HEADING = "@"


class Outline(Stored):
    origin: IndexOrigin = "extracted"
    from_headings: bool = False
    generation: int = 0
    notes: list[Note] = []
    """Their fields are `title`, `summary`, and as `parent` another one's id."""
    length: int = 0
    """That of the text, so that a search need not load it."""

    @classmethod
    def unpacked(cls, data: bytes) -> "Outline":
        return cls.model_validate(migrated("outline", json.loads(gzip.decompress(data))))

    def packed(self) -> bytes:
        value = stamped(self.model_dump(mode="json", exclude_defaults=True))
        return gzip.compress(json.dumps(value).encode(), compresslevel=3, mtime=0)

    def index(self) -> Index:
        """An entry whose parent has no place stands under the nearest ancestor that has."""
        shown = {note.id: note for note in self.notes if note.is_listed}
        parents = self.parents_among(shown)
        entries = []
        for note in shown.values():
            anchor, parent = note.ranges[0], parents[note.id]
            entry = Entry(
                key=note.name,
                title=note.fields["title"],
                long_description=note.fields.get("summary"),
                parent=shown[parent].name if parent else None,
                start=anchor.start,
                anchor_end=anchor.end,
                page=anchor.page,
                author=note.author,
                version=note.version,
            )
            entries.append(entry)
        return Index(origin=self.origin, entries=entries, from_headings=self.from_headings, generation=self.generation)

    def parents_among(self, kept: Mapping[str, Note]) -> dict[str, str | None]:
        """By id. Entries that were moved in two versions at once may form a cycle, and then become roots."""
        every: dict[str, str | None] = {note.id: note.fields.get("parent") for note in self.notes}
        every |= dict.fromkeys(in_cycles(every))
        parents = {}
        for note_id in kept:
            parent = every[note_id]
            while parent is not None and parent not in kept:
                parent = every.get(parent)
            parents[note_id] = parent
        return parents

    def revised(self, index: Index, document_id: str, stamp: int) -> "Outline":
        """The notes that give `index`. Those that differ get the stamp, and those that are missing are deleted."""
        earlier = self.notes if index.generation == self.generation else []
        shown = {note.name: note for note in earlier if note.is_listed}
        before = {entry.key: entry for entry in self.index().entries} if earlier else {}
        ids = {entry.key: _id_of(entry, shown.get(entry.key), document_id) for entry in index.entries}
        notes = []
        for entry in index.entries:
            old = shown.get(entry.key)
            parent = ids[entry.parent] if entry.parent else None
            if old and before[entry.key] == entry and (entry.parent is None or parent == shown[entry.parent].id):
                notes.append(old)
            elif old:
                note = note_of(entry, ids[entry.key], parent)
                notes.append(note.but(stamp=max(stamp, old.stamp + 1), inherited=old.inherited))
            else:
                notes.append(note_of(entry, ids[entry.key], parent).but(stamp=stamp if entry.author else 0))
        standing = set(ids.values())
        for note in earlier:
            if not note.is_listed:
                notes.append(note)
            elif note.id not in standing:
                notes.append(deleted(note, stamp))
        return self.but(
            notes=notes, origin=index.origin, from_headings=index.from_headings, generation=index.generation
        )


def note_of(entry: Entry, note_id: str, parent_id: str | None) -> Note:
    fields = {"title": entry.title, "summary": entry.long_description, "parent": parent_id}
    return Note(
        origin="section",
        id=note_id,
        name=entry.key,
        ranges=[Range(start=entry.start, end=entry.anchor_end, page=entry.page)],
        fields={name: value for name, value in fields.items() if value is not None},
        author=entry.author,
        version=entry.version,
    )


def deleted(note: Note, stamp: int) -> Note:
    return note.but(fields={}, ranges=note.ranges if note.is_placed else [], stamp=max(stamp, note.stamp + 1))


def heading_id(heading: Entry, document_id: str) -> str:
    """A heading's key is unique only within its document, and its note may be carried to another."""
    return f"{_OF_HEADING}{document_id}-{heading.key}"


def key_in_tree(note: Note) -> str:
    """A heading has one note, whichever version it was first written on. Written entries may share an anchor."""
    if note.id.startswith(_OF_HEADING) and note.is_placed:
        return f"{_OF_HEADING}{note.ranges[0].start}"
    return note.id


def _id_of(entry: Entry, old: Note | None, document_id: str) -> str:
    """A note stays on its words, so an entry that is anchored elsewhere becomes another."""
    if old is None:
        return heading_id(entry, document_id) if entry.key.startswith("h") else entry.key
    is_in_place = (old.ranges[0].start, old.ranges[0].end) == (entry.start, entry.anchor_end)
    return old.id if is_in_place else new_note_id()
