"""Keeps indexes. Each version is an immutable blob, and the document's record points to the current one."""

import secrets
from collections.abc import Callable

from postil.catalog import transitions
from postil.catalog.contents import Contents, Packed, Recent
from postil.catalog.documents import Catalog
from postil.catalog.model import Edition, IndexPointer
from postil.catalog.tasks import Tasks
from postil.errors import Conflict, NotFound
from postil.outline.headings import extracted
from postil.outline.model import Index, Tree
from postil.settings import Settings
from postil.storage.blobs import MissingBlob
from postil.storage.records import Stale, retry_while_stale

_STORED = Packed[tuple[Index, int]](tuple[Index, int])
"""With the length of the text, so that a search need not load that."""

_recent = Recent(capacity=16_000_000)


def index_unless_written(index: Index) -> Callable[[Tree], Index | None]:
    """For `Outlines.change`: puts an index in the place of the extracted one, and of no other."""
    return lambda tree: index if tree.index.origin == "extracted" else None


class Outlines:
    def __init__(self, settings: Settings, catalog: Catalog, contents: Contents, tasks: Tasks) -> None:
        self.settings, self.catalog, self.contents, self.tasks = settings, catalog, contents, tasks

    def of(self, document: Edition) -> Tree:
        """The index of the document's text. Until someone writes one, its headings are the index."""
        while True:
            try:
                return self._load(document)
            except MissingBlob:
                now = self.catalog.require(document.id).in_reading(document.reading)
                if now.index == document.index:
                    raise
                document = now

    def holding(self, section_id: str) -> tuple[Edition, Tree]:
        """The document that a section's id names."""
        if (document := self.catalog.get(section_id.partition("-")[0])) is None:
            raise self.catalog.replaced(section_id.partition("-")[0]) or NotFound(
                f"There is no section {section_id[:80]!r}. get_document_index lists a document's sections."
            )
        edition = document.served or self.catalog.require_readable(document.id)
        return edition, self.of(edition)

    def from_headings(self, document: Edition) -> tuple[Index, list[str]]:
        return extracted(self.contents.reading(document), document.reading.number, self.settings.max_extracted_entries)

    def change(self, document: Edition, change: Callable[[Tree], Index | None], by_hand: bool = True) -> Tree:
        """Compare-and-swap. `change` may run often, and returns None to leave the index alone.

        A change is `by_hand` unless it only stores what a reading yields or inherits.
        """
        is_first_try = True

        def swap() -> Tree:
            nonlocal document, is_first_try
            if not is_first_try:
                document = self._as_it_is_now(document)
            is_first_try = False
            tree = self.of(document)
            if (index := change(tree)) is None:
                return tree
            if swapped := self._swap(document, index, by_hand):
                return self.of(swapped)
            raise Stale

        return retry_while_stale(swap, "this index")

    def _as_it_is_now(self, document: Edition) -> Edition:
        now = self.catalog.require(document.id)
        if not now.has_reading(document.reading.number):
            raise Conflict("The document was read again meanwhile. Get its index, and repeat the change.")
        return now.in_reading(document.reading)

    def _swap(self, seen: Edition, index: Index, by_hand: bool) -> Edition | None:
        pointer = IndexPointer(version=secrets.token_hex(6), origin=index.origin)
        length = len(self.contents.reading(seen).text)
        self.contents.blobs.put(self._key(seen, pointer), _STORED.pack((index, length)))
        swapped = self.catalog.commit(
            seen.id, transitions.point_index, seen.reading.number, seen.index, pointer, by_hand
        )
        if swapped is None:
            self.contents.blobs.delete(self._key(seen, pointer))
            return None
        if seen.index:
            self.contents.blobs.delete(self._key(seen, seen.index))
        self.tasks.mark_changed([seen.id], bulk=True)
        return swapped.in_reading(seen.reading)

    def _load(self, document: Edition) -> Tree:
        pointer = document.index

        def load() -> Tree:
            if pointer is None:
                return Tree(document.id, self.from_headings(document)[0], len(self.contents.reading(document).text))
            return Tree(document.id, *_STORED.unpack(self.contents.blobs.get(self._key(document, pointer))))

        def weigh(tree: Tree) -> int:
            return 500 + sum(900 + len(entry.long_description or "") for entry in tree.entries)

        name = pointer.version if pointer else self.settings.max_extracted_entries
        return _recent.get(self.contents.reading_key(document, f"index/{name}"), load, weigh)

    def _key(self, document: Edition, pointer: IndexPointer) -> str:
        return self.contents.reading_key(document, f"index/{pointer.version}.json.gz")
