"""The catalog of one workspace. It decides what is visible, and commits every change to a document."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Concatenate, NamedTuple, ParamSpec

from postil.catalog import transitions
from postil.catalog.directory import Entry
from postil.catalog.histories import Histories
from postil.catalog.history import History
from postil.catalog.marks import Marks
from postil.catalog.migrations import dump_document, load_document
from postil.catalog.model import DocumentRecord, Edition
from postil.catalog.state import EVERY_COLLECTION, StateStore, WorkspaceState
from postil.catalog.successions import Successions
from postil.catalog.summaries import Summaries, Tally, counts_alike, shard_of
from postil.errors import Conflict, NotFound
from postil.storage.records import Json, Records

P = ParamSpec("P")

_ID = re.compile(r"[0-9a-f]{16}")
_END_OF_TIME = 10**16
_FEW_MARKS = 32
# An unpacked archive is a folder, not a document. Its record is for whoever was told its id.
_UNLISTED = ("absent", "unpacked")


class Version(NamedTuple):
    id: str
    kept: DocumentRecord | None


class Catalog:
    """A removed or cleared document is *gone*. One that is not gone is *kept*, and *visible* unless it is absent."""

    def __init__(self, records: Records, workspace: str, default_model: str) -> None:
        self.records = records
        self.workspace = workspace
        self.state = StateStore(records, workspace, default_model)
        self.summaries = Summaries(records, workspace)
        self.marks = Marks(records, workspace)
        self.histories = Histories(records, workspace)
        self.successions = Successions(records, workspace)
        self._documents = f"{workspace}/documents"

    def get(self, document_id: str | None) -> DocumentRecord | None:
        document = self.get_kept(document_id)
        return document if document and document.standing != "absent" else None

    def get_kept(self, document_id: str | None) -> DocumentRecord | None:
        document = self.get_even_gone(document_id)
        return document if document and _is_kept(document, self.state.get()) else None

    def get_even_gone(self, document_id: str | None) -> DocumentRecord | None:
        if document_id is None or not _ID.fullmatch(document_id):
            return None
        record = self.records.get(self._documents, document_id)
        return self._with_swaps([load_document(record.value)])[0] if record else None

    def get_many(self, document_ids: Iterable[str], state: WorkspaceState | None = None) -> dict[str, DocumentRecord]:
        kept = self.get_many_kept(document_ids, state)
        return {document.id: document for document in kept.values() if document.standing != "absent"}

    def get_many_kept(
        self, document_ids: Iterable[str], state: WorkspaceState | None = None
    ) -> dict[str, DocumentRecord]:
        records = self.records.get_many(self._documents, {key for key in document_ids if _ID.fullmatch(key)})
        state = state or self.state.get()
        documents = self._with_swaps([load_document(record.value) for record in records.values()])
        return {document.id: document for document in documents if _is_kept(document, state)}

    def as_stored(self, document_ids: Iterable[str]) -> dict[str, DocumentRecord]:
        """The records themselves, of documents that are gone too."""
        records = self.records.get_many(self._documents, document_ids)
        return {key: load_document(record.value) for key, record in records.items()}

    def _with_swaps(self, documents: list[DocumentRecord]) -> list[DocumentRecord]:
        """One write to a history swaps two versions. Until their records have followed, readers ask the history."""
        swapping = {document.history_id for document in documents if document.is_outgoing or document.awaits_swap}
        if not swapping:
            return documents
        histories = self.histories.get_many(swapping)
        followed = []
        for document in documents:
            history = histories.get(document.history_id) if document.standing != "removed" else None
            followed.append((history and transitions.follow(document, history)) or document)
        return followed

    def history(self, history_id: str | None) -> History | None:
        """Unless it has been cleared."""
        history = self.histories.get(history_id)
        return history if history and not self.state.get().is_void(history.collection, history.epoch) else None

    def require(self, document_id: str) -> DocumentRecord:
        if document := self.get(document_id):
            return document
        raise self.replaced(document_id) or NotFound(
            f"There is no document {document_id[:80]!r}. knowledge-show lists the documents and their ids."
        )

    def require_or_successor(self, document_id: str) -> DocumentRecord:
        """For a version that was replaced and not kept, the current one."""
        return self.get(document_id) or self.current_version(document_id) or self.require(document_id)

    def replaced(self, document_id: str) -> NotFound | None:
        """The error for a document that is not visible, if a later version of it is."""
        current = self.current_version(document_id)
        if current is None:
            return None
        message = f"Document {document_id} was replaced by {current.id}. Use that id; its offsets may differ."
        return NotFound(message, superseded_by=current.id)

    def current_version(self, document_id: str) -> DocumentRecord | None:
        """The latest visible document that has taken this one's place, over any number of revisions."""
        if not _ID.fullmatch(document_id):
            return None
        known = self.get_even_gone(document_id) or self.successions.get(document_id)
        if known is None or known.is_withdrawn:
            return None
        later = [each.kept for each in self.later_versions(document_id)]
        return next((each for each in reversed(later) if each and each.standing != "absent"), None)

    def later_versions(self, document_id: str) -> Iterator[Version]:
        """Oldest first. A document's own record names its successor, and once that is erased, `successions` does."""
        state = self.state.get()
        seen = {document_id}
        document = self.get_even_gone(document_id)
        while True:
            step = None if document else self.successions.get(document_id)
            following = document.superseded_by if document else step and step.successor_id
            if not following or following in seen:
                return
            seen.add(following)
            document_id, document = following, self.get_even_gone(following)
            yield Version(document_id, document if document and _is_kept(document, state) else None)

    def require_readable(self, document_id: str) -> Edition:
        """The document with the reading that is served, whatever its job is doing."""
        document = self.require(document_id)
        if edition := document.served:
            return edition
        if document.duplicate_of:
            raise Conflict(f"Document {document.id} is a duplicate of {document.duplicate_of}. Use that id.")
        if document.error:
            raise Conflict(f"Document {document.id} could not be read. {document.error.message}")
        if document.is_archive:
            raise Conflict(
                f"{document.id} is an archive, whose members are the documents. "
                "knowledge-show lists them, with its name as `path`."
            )
        raise Conflict(f"Document {document.id} is still being read. Wait until knowledge-show calls it ready.")

    def require_published(self, document_id: str) -> Edition:
        """For writing on a document. What is written on a text that may yet fail would be lost with it."""
        edition = self.require_readable(document_id)
        if not edition.is_published or edition.standing == "incoming":
            raise Conflict(
                f"Document {edition.id} can be read, but not written on until it is embedded. "
                "Wait until knowledge-show calls it ready."
            )
        return edition

    def create(self, document: DocumentRecord, store_original: Callable[[], object] = lambda: None) -> None:
        """The mark comes first, so that after a crash the sweep finds whatever was stored under the id."""
        self.marks.put(document.id)
        store_original()
        self.records.put(self._documents, document.id, dump_document(document), expected=None)
        self.summaries.follow(document.id)

    def commit(
        self,
        document_id: str,
        transition: Callable[Concatenate[DocumentRecord, P], DocumentRecord | None],
        *arguments: P.args,
        **named: P.kwargs,
    ) -> DocumentRecord | None:
        """Applies one of `transitions` by compare-and-swap. None if it did not apply, or the document is removed.

        A change that leaves more to do is marked for the sweep before it is written.
        """
        before = after = None

        def apply(value: Json | None) -> Json | None:
            nonlocal before, after
            before = load_document(value) if value else None
            after = None
            if before is None or before.standing == "removed":
                return None
            after = transition(before, *arguments, **named)
            if after is None:
                return None
            if _leaves_work(before, after):
                self.marks.put(document_id)
            return dump_document(after.but(updated=time.time()))

        self.records.update(self._documents, document_id, apply)
        if before and after and not counts_alike(before, after):
            self.summaries.follow(document_id)
        return after

    def erase(self, document_id: str) -> None:
        """Deletes a tombstone."""
        self.records.delete(self._documents, document_id)

    def clear(self, collection: str | None) -> None:
        def advance(state: WorkspaceState) -> WorkspaceState:
            epoch = state.epoch + 1
            if collection is None:
                return state.but(epoch=epoch, cleared={EVERY_COLLECTION: epoch})
            return state.but(epoch=epoch, cleared=state.cleared | {collection: epoch})

        self.state.establish()
        self.state.change(advance)

    def tallies(self, collection: str | None = None) -> list[Tally]:
        """Of the visible documents."""
        return [tally for tally in self.kept_tallies(collection) if tally.status not in _UNLISTED]

    def kept_tallies(self, collection: str | None = None) -> list[Tally]:
        state = self.state.get()
        return [
            tally
            for tally in self.summaries.all()
            if collection in (None, tally.collection) and not state.is_void(tally.collection, tally.epoch)
        ]

    def entries(self, collection: str | None = None) -> list[Entry]:
        """The visible documents, in id order, without reading their records."""
        state = self.state.get()
        return [
            entry
            for shard in self.summaries.shards().values()
            for entry in shard.entries
            if collection in (None, entry.collection)
            and entry.status not in _UNLISTED
            and not state.is_void(entry.collection, entry.epoch)
        ]

    def pending_entries(self, collection: str | None = None) -> list[Entry]:
        """The documents that are not fully searchable yet, but are to be. Every search asks for them."""
        # Each has a mark, and most of the time there are few marks or none, which spares reading the directory.
        marked = self.marks.first_ids(_FEW_MARKS)
        if not marked:
            return []
        if len(marked) < _FEW_MARKS:
            entries = [Entry.of(document) for document in self.get_many(marked).values()]
        else:
            entries = self.entries()
        return [entry for entry in entries if entry.is_awaited and collection in (None, entry.collection)]

    def oldest_first(self, collection: str | None = None) -> list[DocumentRecord]:
        """This reads the record of every visible document, so no request may use it."""
        documents = self.get_many(entry.id for entry in self.entries(collection))
        return sorted(documents.values(), key=lambda document: document.added)

    def with_status(
        self, status: str, collection: str | None = None, after: str | None = None
    ) -> Iterator[DocumentRecord]:
        """In id order, reading only the shards that hold any."""
        state = self.state.get()
        shards = {tally.shard for tally in self.tallies(collection) if tally.status == status}
        for shard in sorted(shards):
            if shard < shard_of(after or ""):
                continue
            for document in self.in_shard(shard, after):
                is_wanted = document.status == status and collection in (None, document.collection)
                if is_wanted and _is_kept(document, state):
                    yield document

    def in_shard(self, shard: str, after: str | None = None) -> Iterator[DocumentRecord]:
        """The documents that are gone included."""
        return (load_document(record.value) for record in self.records.scan(self._documents, shard, after))


def _is_kept(document: DocumentRecord, state: WorkspaceState) -> bool:
    return document.standing != "removed" and not state.is_void(document.collection, document.epoch)


def _leaves_work(before: DocumentRecord, after: DocumentRecord) -> bool:
    """Whether the queue, the search index or an overlay has to follow the change.

    A job's own progress needs no new mark: the one that was put when it began stays until it has ended.
    """
    followed = ("standing", "attempt", "collection", "filename", "metadata", "indexes", "former_reading")
    return any(getattr(before, name) != getattr(after, name) for name in followed)


def listing_place(added: float, document_id: str) -> str:
    """These sort with the newest document first."""
    age = _END_OF_TIME - int(added * 1_000_000)
    return f"{age:016d}-{document_id}"
