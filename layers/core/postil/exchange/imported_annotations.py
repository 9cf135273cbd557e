"""Other tools' annotations, placed in Postil's text so that they can be listed, filtered by and shown on hits."""

import time
from collections import Counter
from typing import Any

from postil.annotation.model import Annotation as Written
from postil.annotation.overlay import ANNOTATIONS_ROOM, note_on
from postil.annotation.shortening import sharing
from postil.catalog import transitions
from postil.catalog.contents import Contents, Packed
from postil.catalog.documents import Catalog
from postil.catalog.model import Edition
from postil.catalog.stored import Stored
from postil.catalog.tasks import Tasks
from postil.exchange.foreign_annotations import ForeignAnnotations, ForeignAnnotationStore
from postil.exchange.format import Annotation, is_span
from postil.exchange.places import Places
from postil.formats.assembly import clean
from postil.search.hits import Hit
from postil.search.overlay import Note, Overlay
from postil.storage.blobs import MissingBlob
from postil.text.model import Reading


class Imported(Stored):
    label: str
    description: str = ""
    start: int | None = None
    """None if its words are not in the document's text."""
    end: int | None = None
    page: int | None = None
    text: str

    @property
    def annotation(self) -> Written:
        """Its label serves as its category."""
        return Written(categories=[self.label], labels=[self.label], summary=self.description)


_PROGRESS = "earlier-imports"
_PLACED = Packed[list[Imported]](list[Imported])


class ImportedAnnotations(Overlay):
    """All of this is derived from the `ForeignAnnotationStore`, which keeps the annotations as they came."""

    def __init__(self, catalog: Catalog, contents: Contents, tasks: Tasks, foreign: ForeignAnnotationStore) -> None:
        self._catalog = catalog
        self._contents = contents
        self._tasks = tasks
        self._foreign = foreign
        self._counts = f"{catalog.workspace}/imported-counts"

    def take_up(self, document: Edition, foreign: ForeignAnnotations) -> list[Imported]:
        """Call after an import."""
        with self._tasks.changing_notes(document.id):
            placed = self._place(document, foreign)
            self._catalog.records.put(self._counts, document.id, {"labels": Counter(each.label for each in placed)})
            self._catalog.commit(document.id, transitions.note_imports)
        return placed

    def take_up_earlier(self, deadline: float) -> None:
        """Once for each workspace, takes up what an earlier release imported. `deadline` is on the monotonic clock."""
        records, partition = self._catalog.records, self._catalog.state.partition
        progress = records.get(partition, _PROGRESS)
        if progress and progress.value["is_done"]:
            return
        after = progress.value["after"] if progress else None
        for document in self._catalog.in_shard("", after):
            if time.monotonic() > deadline:
                records.put(partition, _PROGRESS, {"is_done": False, "after": after})
                return
            edition = document.edition if document.standing != "removed" else None
            if edition and not edition.has_imports and (foreign := self._foreign.get(edition)).annotations:
                self.take_up(edition, foreign)
            after = document.id
        records.put(partition, _PROGRESS, {"is_done": True})

    def counts(self) -> dict[str, dict[str, int]]:
        """By document, how many have each label."""
        return {record.key: record.value["labels"] for record in self._catalog.records.scan(self._counts)}

    def of(self, document: Edition) -> list[Imported]:
        """In reading order. Each reading has its own places."""
        if not document.has_imports:
            return []
        try:
            return _PLACED.unpack(self._contents.blobs.get(self._key(document)))
        except MissingBlob:
            return self._place(document, self._foreign.get(document))

    def is_written(self, document: Edition) -> bool:
        return False

    def carry(self, old: Edition, new: Edition) -> list[str]:
        return []

    def notes(self, document: Edition) -> list[Note]:
        return [
            note_on(each.start, each.end, each.annotation)
            for each in self.of(document)
            if each.start is not None and each.end is not None
        ]

    def has_more_for(self, document: Edition) -> bool:
        return document.has_imports

    def decorate(self, document: Edition, hits: list[Hit]) -> None:
        placed = self.of(document)
        for hit in hits:
            every = [*hit.annotations, *imported_on(placed, hit.start, hit.end)]
            hit.annotations = sharing(every, ANNOTATIONS_ROOM)
            if len(hit.annotations) < len(every) and "annotations" not in hit.shortened:
                hit.shortened = [*hit.shortened, "annotations"]

    def purge(self, document_id: str) -> None:
        self._catalog.records.delete(self._counts, document_id)

    def _place(self, document: Edition, foreign: ForeignAnnotations) -> list[Imported]:
        reading = self._contents.reading(document)
        places = Places(reading, foreign.content, foreign.pages)
        placed = [
            _placed(reading, places, each, foreign.labels[each.annotationLabel].text) for each in foreign.annotations
        ]
        placed.sort(key=lambda each: (each.start is None, each.start or 0))
        self._contents.blobs.put(self._key(document), _PLACED.pack(placed))
        return placed

    def _key(self, document: Edition) -> str:
        return self._contents.reading_key(document, "imported-places.json.gz")


def imported_on(placed: list[Imported], start: int, end: int) -> list[dict[str, Any]]:
    """Those that overlap a range, as a hit shows them."""
    return [_in_brief(each) for each in placed if (each.start or 0) < end and start < (each.end or 0)]


def _placed(reading: Reading, places: Places, annotation: Annotation, label: str) -> Imported:
    imported = Imported(
        label=clean(label), description=clean(annotation.long_description or ""), text=clean(annotation.rawText)
    )
    first, is_found = places.inward(annotation)
    if not is_found:
        return imported.but(page=first.page)
    end = first.end
    pages = annotation.annotation_json
    if not is_span(pages) and len(pages) > 1:
        # Its words are looked for page by page, since a footer may stand between them.
        number = max(pages, key=int)
        rest = annotation.model_copy(update={"rawText": "", "annotation_json": {number: pages[number]}})
        last, is_found = places.inward(rest)
        end = max(end, last.end) if is_found else end
    return imported.but(start=first.start, end=end, page=first.page, text=reading.text[first.start : end])


def _in_brief(imported: Imported) -> dict[str, Any]:
    place = {"session_id": None, "chunk_id": None, "start": imported.start, "end": imported.end}
    return place | imported.annotation.model_dump(exclude_defaults=True)
