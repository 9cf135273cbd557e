"""The catalog of one workspace. It decides what is visible: removed and cleared documents are simply absent."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from postil.catalog.model import DocumentRecord
from postil.catalog.state import EVERY_COLLECTION, StateStore, WorkspaceState
from postil.catalog.summaries import Summaries, Tally, counts_alike, shard_of
from postil.errors import Conflict, NotFound
from postil.storage.records import SYSTEM, Json, Records

PENDING = f"{SYSTEM}/pending"
"""Documents with work in hand, as `workspace/id`. The sweep finishes whatever a crash left half done."""

_ID = re.compile(r"[0-9a-f]{16}")
_END_OF_TIME = 10**16


class Catalog:
    def __init__(self, records: Records, workspace: str, default_model: str) -> None:
        self.records, self.workspace = records, workspace
        self.state = StateStore(records, workspace, default_model)
        self.summaries = Summaries(records, workspace)
        self._documents, self._listing = f"{workspace}/documents", f"{workspace}/listing"

    def get(self, document_id: str) -> DocumentRecord | None:
        document = self.get_even_removed(document_id)
        return document if document and _is_visible(document, self.state.get()) else None

    def get_even_removed(self, document_id: str) -> DocumentRecord | None:
        record = self.records.get(self._documents, document_id) if _ID.fullmatch(document_id) else None
        return DocumentRecord.model_validate(record.value) if record else None

    def get_many(self, document_ids: Iterable[str], state: WorkspaceState | None = None) -> dict[str, DocumentRecord]:
        records = self.records.get_many(self._documents, {key for key in document_ids if _ID.fullmatch(key)})
        state = state or self.state.get()
        documents = (DocumentRecord.model_validate(record.value) for record in records.values())
        return {document.id: document for document in documents if _is_visible(document, state)}

    def require(self, document_id: str) -> DocumentRecord:
        if document := self.get(document_id):
            return document
        raise NotFound(f"There is no document {document_id[:80]!r}. knowledge-show lists the documents and their ids.")

    def require_readable(self, document_id: str) -> DocumentRecord:
        """A document that has its text: ready or superseded."""
        document = self.require(document_id)
        if document.is_pending:
            raise Conflict(f"Document {document.id} is still being read. Wait until knowledge-show calls it ready.")
        if document.status == "duplicate":
            raise Conflict(f"Document {document.id} is a duplicate of {document.duplicate_of}. Use that id.")
        if document.error:
            raise Conflict(f"Document {document.id} could not be read. {document.error.message}")
        return document

    def create(self, document: DocumentRecord) -> None:
        """The caller has called `watch` before it stored anything under the id."""
        for key in _listing_keys(document):
            self.records.put(self._listing, key, {"collection": document.collection, "epoch": document.epoch})
        self.records.put(self._documents, document.id, document.model_dump(mode="json"), expected=None)
        self.summaries.refresh(shard_of(document.id))

    def change(
        self, document_id: str, change: Callable[[DocumentRecord], DocumentRecord | None]
    ) -> DocumentRecord | None:
        """Applies `change` by compare-and-swap. None if it declined, or if the document is removed."""
        before = after = None

        def apply(value: Json | None) -> Json | None:
            nonlocal before, after
            before = DocumentRecord.model_validate(value) if value and value["status"] != "removed" else None
            after = change(before) if before else None
            return after.but(updated=time.time()).model_dump(mode="json") if after else None

        self.records.update(self._documents, document_id, apply)
        if before and after and not counts_alike(before, after):
            self.summaries.refresh(shard_of(document_id))
        return after

    def watch(self, document_id: str) -> None:
        """Call before a change that takes several writes."""
        self.records.put(PENDING, f"{self.workspace}/{document_id}", {"at": time.time()})

    def unlist(self, document: DocumentRecord) -> None:
        for key in _listing_keys(document):
            self.records.delete(self._listing, key)

    def erase(self, document_id: str) -> None:
        """Deletes a tombstone."""
        self.records.delete(self._documents, document_id)

    def clear(self, collection: str | None) -> None:
        def advance(state: WorkspaceState) -> WorkspaceState:
            earlier = state.cleared if collection else {}
            return state.but(epoch=state.epoch + 1, cleared=earlier | {collection or EVERY_COLLECTION: state.epoch + 1})

        self.state.establish()
        self.state.change(advance)

    def tallies(self, collection: str | None = None) -> list[Tally]:
        state = self.state.get()
        return [
            tally
            for tally in self.summaries.all()
            if collection in (None, tally.collection) and not state.is_void(tally.collection, tally.epoch)
        ]

    def newest_first(
        self, collection: str | None = None, after: str | None = None
    ) -> Iterator[tuple[str, DocumentRecord]]:
        """Each document with the place to resume after it."""
        state = self.state.get()
        entries = self.records.scan(self._listing, f"{collection or EVERY_COLLECTION}/", after, step=128)
        live = (entry.key for entry in entries if not state.is_void(entry.value["collection"], entry.value["epoch"]))
        while keys := list(islice(live, 64)):
            documents = self.get_many((key[-16:] for key in keys), state)
            yield from ((key, documents[key[-16:]]) for key in keys if key[-16:] in documents)

    def with_status(
        self, status: str, collection: str | None = None, after: str | None = None
    ) -> Iterator[DocumentRecord]:
        """In id order, reading only the shards that hold any."""
        state = self.state.get()
        for shard in sorted({tally.shard for tally in self.tallies(collection) if tally.status == status}):
            if shard >= shard_of(after or ""):
                for document in self.in_shard(shard, after):
                    wanted = document.status == status and collection in (None, document.collection)
                    if wanted and _is_visible(document, state):
                        yield document

    def in_shard(self, shard: str, after: str | None = None) -> Iterator[DocumentRecord]:
        """Tombstones and cleared documents included."""
        return (
            DocumentRecord.model_validate(record.value) for record in self.records.scan(self._documents, shard, after)
        )


def _is_visible(document: DocumentRecord, state: WorkspaceState) -> bool:
    return document.status != "removed" and not state.is_void(document.collection, document.epoch)


def _listing_keys(document: DocumentRecord) -> list[str]:
    age = _END_OF_TIME - int(document.added * 1_000_000)
    return [f"{scope}/{age:016d}-{document.id}" for scope in (EVERY_COLLECTION, document.collection)]
