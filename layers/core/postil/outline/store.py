"""Keeps indexes. Each version is an immutable blob, and the document's record points to the current one."""

import random
import secrets
import time
from collections.abc import Callable

from postil.catalog.contents import Contents, Packed, Recent
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, IndexPointer
from postil.catalog.tasks import Tasks
from postil.errors import Conflict, NotFound, Unavailable
from postil.outline.headings import extracted
from postil.outline.model import Index, Tree
from postil.settings import Settings
from postil.storage.blobs import MissingBlob

_STORED = Packed[tuple[Index, int]](tuple[Index, int])
"""With the length of the text, so that a search need not load that."""
_PATIENCE_SECONDS = 20

_recent = Recent(capacity=16_000_000)


class Outlines:
    def __init__(self, settings: Settings, catalog: Catalog, contents: Contents, tasks: Tasks) -> None:
        self.settings, self.catalog, self.contents, self._tasks = settings, catalog, contents, tasks

    def of(self, document: DocumentRecord) -> Tree:
        """The index of the document's text. Until someone writes one, its headings are the index."""
        while True:
            try:
                return self._load(document)
            except MissingBlob:
                now = self.catalog.require(document.id).but(reading=document.reading)
                if now.index == document.index:
                    raise
                document = now

    def holding(self, section_id: str) -> tuple[DocumentRecord, Tree]:
        """The document that a section's id names."""
        if (document := self.catalog.get(section_id.partition("-")[0])) is None:
            raise NotFound(f"There is no section {section_id[:80]!r}. get_document_index lists a document's sections.")
        document = self.catalog.require_readable(document.id) if document.status != "ready" else document
        return document, self.of(document)

    def from_headings(self, document: DocumentRecord) -> tuple[Index, list[str]]:
        return extracted(self.contents.reading(document), document.reading or 0, self.settings.max_index_entries)

    def change(self, document: DocumentRecord, change: Callable[[Tree], Index | None]) -> Tree:
        """Compare-and-swap. `change` may run often, and returns None to leave the index alone."""
        deadline, pause = time.monotonic() + _PATIENCE_SECONDS, 0.005
        while time.monotonic() < deadline:
            tree = self.of(document)
            if (index := change(tree)) is None:
                return tree
            if swapped := self._swap(document, index):
                return self.of(swapped)
            time.sleep(random.uniform(0, pause))
            pause = min(pause * 2, 0.3)
            if (now := self.catalog.require(document.id)).reading != document.reading:
                raise Conflict("The document was read again meanwhile. Get its index, and repeat the change.")
            document = now
        raise Unavailable("Too many writers are changing this index. Try again.")

    def _swap(self, seen: DocumentRecord, index: Index) -> DocumentRecord | None:
        pointer = IndexPointer(version=secrets.token_hex(6), origin=index.origin)
        length = len(self.contents.reading(seen).text)

        def point(now: DocumentRecord) -> DocumentRecord | None:
            is_as_seen = now.reading == seen.reading and now.index in (seen.index, pointer)
            return now.but(indexes=now.indexes | {seen.reading: pointer}) if is_as_seen else None

        self.contents.blobs.put(self._key(seen, pointer), _STORED.pack((index, length)))
        if not seen.is_pending:
            self.catalog.watch(seen.id)
        swapped = self.catalog.change(seen.id, point)
        if unused := seen.index if swapped else pointer:
            self.contents.blobs.delete(self._key(seen, unused))
        if swapped:
            self._tasks.mark_changed([seen.id], bulk=True)
        return swapped

    def _load(self, document: DocumentRecord) -> Tree:
        pointer = document.index

        def load() -> Tree:
            if pointer is None:
                return Tree(document.id, self.from_headings(document)[0], len(self.contents.reading(document).text))
            return Tree(document.id, *_STORED.unpack(self.contents.blobs.get(self._key(document, pointer))))

        def weigh(tree: Tree) -> int:
            return 500 + sum(900 + len(entry.long_description or "") for entry in tree.entries)

        name = pointer.version if pointer else self.settings.max_index_entries
        return _recent.get(self.contents.reading_key(document, f"index/{name}"), load, weigh)

    def _key(self, document: DocumentRecord, pointer: IndexPointer) -> str:
        return self.contents.reading_key(document, f"index/{pointer.version}.json.gz")
