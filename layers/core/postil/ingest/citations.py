"""Keeps citations working when their document is replaced or read again, by maps of the ranges that did not change."""

from dataclasses import dataclass

from postil.catalog.contents import Contents, Packed
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, Edition
from postil.catalog.range_maps import range_map
from postil.catalog.successions import Succession
from postil.storage.blobs import MissingBlob
from postil.text.ranges import Followed, Run, follow

_RUNS = Packed[list[Run]](list[Run])


@dataclass(frozen=True)
class Citation:
    document: Edition
    place: Followed


class Citations:
    """Every method may run twice."""

    def __init__(self, catalog: Catalog, contents: Contents) -> None:
        self._catalog = catalog
        self._contents = contents
        self._successions = catalog.successions

    def record(self, replaced: DocumentRecord) -> None:
        """Needs the replaced document's text, so it comes before the purge."""
        old = replaced.edition
        successor = self._catalog.get_even_gone(replaced.superseded_by)
        new = successor.edition if successor else None
        if old is None or new is None:
            return
        known = self._successions.get(old.id)
        if known and (known.successor_id, known.reading) == (new.id, old.reading.number):
            return
        # Earlier versions may lead to a reading that this document had before it was read again.
        led_to = {step.successor_reading for step in self._successions.before(old.id).values()}
        for number in {old.reading.number, *old.earlier_readings, *led_to}:
            if runs := self._compared(_in_reading(old, number), new):
                self._contents.blobs.put(self._key(old.id, number, new.id), _RUNS.pack(runs))
        step = Succession(successor_id=new.id, reading=old.reading.number, successor_reading=new.reading.number)
        self._successions.put(old.id, step.but(first_reading=next(iter(old.earlier_readings), None)))

    def purge(self, gone: DocumentRecord) -> None:
        """Keeps only what leads some id to a version that is still there."""
        has_successor = any(version.kept for version in self._catalog.later_versions(gone.id))
        if not has_successor:
            self._forget_with_earlier(gone.id)
        elif not gone.is_withdrawn:
            self.record(gone)
        elif self._successions.before(gone.id):
            self.record(gone)
            if step := self._successions.get(gone.id):
                self._successions.put(gone.id, step.but(is_withdrawn=True))
        else:
            self._forget(gone.id)

    def follow(self, document_id: str, start: int, end: int, reading: int | None = None) -> Citation | None:
        """A passage of any version and reading, in the current ones. None if the document has no such text."""
        later = self._catalog.current_version(document_id)
        current = later or self._catalog.get(document_id)
        if current is None or current.edition is None:
            return None
        place = Followed(start, end, is_changed=False)
        at, reading = document_id, reading or self._first_reading(document_id)
        for version in self._catalog.later_versions(document_id) if later else []:
            runs, reading = self._step(at, reading, version.id)
            place, at = follow(runs, place), version.id
            if at == current.id:
                break
        edition = current.edition
        if reading is not None and reading != edition.reading.number:
            place = follow(self._compared(_in_reading(edition, reading), edition), place)
        return Citation(edition, place)

    def _first_reading(self, document_id: str) -> int | None:
        """None if it had only one."""
        if document := self._catalog.get_even_gone(document_id):
            return next(iter(document.earlier_readings), None)
        step = self._successions.get(document_id)
        return step.first_reading if step else None

    def _step(self, old_id: str, reading: int | None, new_id: str) -> tuple[list[Run], int | None]:
        """The map from a reading of one version, by default its last, to the next; and the reading that it leads to."""
        step = self._successions.get(old_id)
        if step and step.successor_id == new_id:
            key = self._key(old_id, step.reading if reading is None else reading, new_id)
            try:
                return _RUNS.unpack(self._contents.blobs.get(key)), step.successor_reading
            except MissingBlob:
                return [], None
        # The map is yet to be recorded, or an earlier release superseded the document. Both texts are still there.
        old, new = self._catalog.get_even_gone(old_id), self._catalog.get_even_gone(new_id)
        if not (old and old.edition and new and new.edition):
            return [], None
        edition = old.edition if reading is None else _in_reading(old.edition, reading)
        return self._compared(edition, new.edition), new.edition.reading.number

    def _compared(self, old: Edition, new: Edition) -> list[Run]:
        """If a text has just been purged, no range is known to be unchanged."""
        try:
            return range_map(self._contents, old, new).runs(by_words=not old.is_published)
        except MissingBlob:
            return []

    def _forget_with_earlier(self, document_id: str) -> None:
        """A version that is still kept stays the current one for those before it."""
        ids, seen = [document_id], {document_id}
        for each in ids:
            if each == document_id or self._catalog.get_kept(each) is None:
                earlier = self._successions.before(each).keys() - seen
                ids += earlier
                seen |= earlier
        # The oldest goes first, so that a run that is cut short finds the rest again.
        for each in reversed(ids):
            self._forget(each)

    def _forget(self, document_id: str) -> None:
        if self._successions.get(document_id):
            self._contents.blobs.delete_under(self._folder(document_id))
            self._successions.delete(document_id)

    def _folder(self, document_id: str) -> str:
        return f"{self._catalog.workspace}/successions/{document_id}"

    def _key(self, old_id: str, reading: int, new_id: str) -> str:
        return f"{self._folder(old_id)}/{reading}-{new_id}.json.gz"


def _in_reading(document: Edition, number: int) -> Edition:
    """Only the number leads to a text."""
    return document.in_reading(document.reading.but(number=number))
