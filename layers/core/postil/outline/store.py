"""Keeps indexes. Each version is an immutable blob, and the document's record points to the current one."""

import secrets
from collections.abc import Callable

from postil.catalog import transitions
from postil.catalog.contents import Contents, Recent
from postil.catalog.documents import Catalog
from postil.catalog.model import Edition, IndexPointer
from postil.catalog.tasks import Tasks
from postil.errors import Conflict, NotFound
from postil.notes.writing import Writes
from postil.outline.headings import extracted
from postil.outline.model import Index, Tree
from postil.outline.notes import Outline
from postil.settings import Settings
from postil.storage.blobs import MissingBlob
from postil.storage.records import Stale, retry_while_stale

_recent = Recent(capacity=16_000_000)


class Outlines:
    def __init__(self, settings: Settings, catalog: Catalog, contents: Contents, tasks: Tasks, writes: Writes) -> None:
        self.writes = writes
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
        limit = self.settings.max_extracted_entries
        return extracted(self.contents.structure(document), document.reading.number, limit)

    def write(self, document: Edition, author: str | None, change: Callable[[Tree], Index | None]) -> Tree:
        """Someone's own change. `change` may run often, and returns None to leave the index alone."""
        with self.writes.on(document, author) as writing:

            def revise(tree: Tree, outline: Outline) -> Outline | None:
                index = change(tree)
                return outline.revised(index, document.id, writing.stamp) if index else None

            return self.change(document, revise)

    def change(self, document: Edition, change: Callable[[Tree, Outline], Outline | None]) -> Tree:
        """Compare-and-swap."""
        is_first_try = True

        def swap() -> Tree:
            nonlocal document, is_first_try
            if not is_first_try:
                document = self._still_served(document)
            is_first_try = False
            tree = self.of(document)
            if (outline := change(tree, self.outline_of(document, tree))) is None:
                return tree
            if swapped := self._swap(document, outline):
                return self.of(swapped)
            raise Stale

        return retry_while_stale(swap, "this index")

    def outline_of(self, document: Edition, tree: Tree) -> Outline:
        """The tree as it is, or would be, stored."""
        index = tree.index
        whole = Outline(origin=index.origin, from_headings=index.from_headings, generation=index.generation)
        whole = whole.but(notes=list(tree.notes), length=len(self.contents.reading(document).text))
        return whole if tree.notes else whole.revised(index, document.id, stamp=0)

    def as_it_is_now(self, document: Edition) -> Edition:
        """With the index that its record now names, whatever has become of the document."""
        now = self.catalog.get_even_gone(document.id)
        return now.in_reading(document.reading) if now else document

    def _still_served(self, document: Edition) -> Edition:
        now = self.catalog.get_kept(document.id) or self.catalog.require(document.id)
        if not now.has_reading(document.reading.number):
            raise Conflict("The document was read again meanwhile. Get its index, and repeat the change.")
        return now.in_reading(document.reading)

    def _swap(self, seen: Edition, outline: Outline) -> Edition | None:
        pointer = IndexPointer(version=secrets.token_hex(6), origin=outline.origin)
        self.contents.blobs.put(self.key(seen, pointer), outline.packed())
        swapped = self.catalog.commit(seen.id, transitions.point_index, seen.reading.number, seen.index, pointer)
        if swapped is None:
            self.contents.blobs.delete(self.key(seen, pointer))
            return None
        if seen.index:
            self.contents.blobs.delete(self.key(seen, seen.index))
        self.tasks.mark_changed([seen.id], bulk=True)
        return swapped.in_reading(seen.reading)

    def _load(self, document: Edition) -> Tree:
        pointer = document.index

        def load() -> Tree:
            if pointer is None:
                return Tree(document.id, self.from_headings(document)[0], len(self.contents.reading(document).text))
            outline = Outline.unpacked(self.contents.blobs.get(self.key(document, pointer)))
            return Tree(document.id, outline.index(), outline.length, outline.notes)

        def weigh(tree: Tree) -> int:
            return 500 + sum(900 + len(entry.long_description or "") for entry in tree.entries) + 2000 * len(tree.notes)

        name = pointer.version if pointer else self.settings.max_extracted_entries
        return _recent.get(self.contents.reading_key(document, f"index/{name}"), load, weigh)

    def key(self, document: Edition, pointer: IndexPointer) -> str:
        return self.contents.reading_key(document, f"index/{pointer.version}.json.gz")
