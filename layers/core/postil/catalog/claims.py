"""Which document holds a content hash, or last took a filename, in a collection; and which bytes stay out of it."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress

from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord
from postil.storage.records import Json, Stale

_KEPT_OUT: Json = {"id": None}


def digest(text: str) -> str:
    """Stands for users' text in a key."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


class Claims:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._records = catalog, catalog.records
        self._partition = f"{catalog.workspace}/claims"

    def holder(self, collection: str, sha256: str | None) -> DocumentRecord | None:
        return self._holder_by(self._claim_on(collection, sha256), collection)

    def last_holder_id(self, collection: str, sha256: str) -> str | None:
        """It may be gone, and not yet purged."""
        claim = self._claim_on(collection, sha256)
        return claim["id"] if claim else None

    def claim(self, document: DocumentRecord) -> str:
        """The id of the one document with these bytes: this one's, unless another came first."""

        def take(old: Json | None) -> Json | None:
            is_held = old is not None and (old["id"] == document.id or self._holder_by(old, document.collection))
            return None if is_held else {"id": document.id}

        held = self._records.update(self._partition, _content_key(document.collection, document.sha256), take)
        assert held is not None
        return str(held["id"])

    def move(self, before: DocumentRecord, after: DocumentRecord) -> None:
        """For a document that is about to get another name or collection. Only a current version keeps it out."""
        self._release(before, {*_keys(before)} - {*_keys(after)})
        if after.collection == before.collection or after.sha256 is None:
            return
        holder = self.holder(after.collection, after.sha256)
        if holder is None or (holder.is_retired and not after.is_retired):
            self._records.put(self._partition, _content_key(after.collection, after.sha256), {"id": after.id})

    def keep_out(self, collection: str, sha256: str) -> None:
        """Followers pass over these bytes, under any name, until someone adds them by hand."""

        def bar(old: Json | None) -> Json | None:
            return None if self._holder_by(old, collection) else _KEPT_OUT

        self._records.update(self._partition, _content_key(collection, sha256), bar)

    def is_kept_out(self, collection: str, sha256: str) -> bool:
        return self._claim_on(collection, sha256) == _KEPT_OUT

    def take_name(self, document: DocumentRecord) -> DocumentRecord | None:
        """Returns the live document that had this filename before."""
        record = self._records.get(self._partition, _name_key(document))
        self._records.put(self._partition, _name_key(document), {"id": document.id})
        earlier = self._catalog.get(record.value["id"]) if record and record.value["id"] != document.id else None
        return earlier if earlier and earlier.is_searched and _name_key(earlier) == _name_key(document) else None

    def release(self, document: DocumentRecord) -> None:
        self._release(document, _keys(document))

    def _release(self, document: DocumentRecord, keys: Iterable[str]) -> None:
        for record in self._records.get_many(self._partition, keys).values():
            if record.value["id"] == document.id:
                with suppress(Stale):
                    self._records.delete(self._partition, record.key, record.version)

    def _claim_on(self, collection: str, sha256: str | None) -> Json | None:
        record = self._records.get(self._partition, _content_key(collection, sha256))
        return record.value if record else None

    def _holder_by(self, claim: Json | None, collection: str) -> DocumentRecord | None:
        document = self._catalog.get_kept(claim["id"]) if claim else None
        return document if document and document.collection == collection else None


def _keys(document: DocumentRecord) -> list[str]:
    return [_content_key(document.collection, document.sha256), _name_key(document)]


def _content_key(collection: str, sha256: str | None) -> str:
    return f"content/{collection}/{sha256}"


def _name_key(document: DocumentRecord) -> str:
    return f"name/{document.collection}/{digest(document.filename)}"
