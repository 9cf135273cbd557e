"""Which document holds a content hash, or last took a filename, in a collection."""

import hashlib
from contextlib import suppress

from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord
from postil.storage.records import Json, Stale


def digest(text: str) -> str:
    """Stands for users' text in a key."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


class Claims:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._records = catalog, catalog.records
        self._partition = f"{catalog.workspace}/claims"

    def holder(self, collection: str, sha256: str) -> DocumentRecord | None:
        record = self._records.get(self._partition, f"content/{collection}/{sha256}")
        return self._catalog.get_kept(record.value["id"]) if record else None

    def claim(self, document: DocumentRecord) -> str:
        """The id of the one document with these bytes: this one's, unless another came first."""

        def take(old: Json | None) -> Json | None:
            is_held = old is not None and (old["id"] == document.id or self._catalog.get_kept(old["id"]))
            return None if is_held else {"id": document.id}

        held = self._records.update(self._partition, _content_key(document), take)
        assert held is not None
        return str(held["id"])

    def take_name(self, document: DocumentRecord) -> DocumentRecord | None:
        """Returns the live document that had this filename before."""
        record = self._records.get(self._partition, _name_key(document))
        self._records.put(self._partition, _name_key(document), {"id": document.id})
        earlier = self._catalog.get(record.value["id"]) if record and record.value["id"] != document.id else None
        return earlier if earlier and earlier.is_searched else None

    def release(self, document: DocumentRecord) -> None:
        for record in self._records.get_many(self._partition, [_content_key(document), _name_key(document)]).values():
            if record.value["id"] == document.id:
                with suppress(Stale):
                    self._records.delete(self._partition, record.key, record.version)


def _content_key(document: DocumentRecord) -> str:
    return f"content/{document.collection}/{document.sha256}"


def _name_key(document: DocumentRecord) -> str:
    return f"name/{document.collection}/{digest(document.filename)}"
