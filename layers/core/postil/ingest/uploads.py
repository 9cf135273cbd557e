"""Uploads: files that arrive by a signed link, to be named in a later call."""

import re
import secrets
import time
from dataclasses import dataclass
from pathlib import Path

from postil.errors import Conflict, Expired, NotFound
from postil.ingest.files import check_size
from postil.settings import Settings
from postil.storage.blobs import BlobInfo, Blobs
from postil.storage.links import Link, Links, Requester, has_ended
from postil.storage.records import Records

_USABLE_SECONDS = 12 * 3600
# A document that names an upload may wait in a backlog, and SQS keeps its message for up to fourteen days.
_IN_USE_SECONDS = 14 * 24 * 3600
_ID = re.compile(r"[0-9a-f]{24}")


@dataclass(frozen=True)
class Upload:
    id: str
    filename: str
    size_bytes: int
    key: str
    document_id: str | None = None
    """The document that was made of it."""


class Uploads:
    def __init__(self, settings: Settings, records: Records, blobs: Blobs, links: Links, workspace: str) -> None:
        self._settings, self._records, self._blobs, self._links = settings, records, blobs, links
        self._partition = f"{workspace}/uploads"

    def begin(self, filename: str, size_bytes: int, requester: Requester) -> tuple[str, Link]:
        check_size(size_bytes, self._settings)
        upload_id = secrets.token_hex(12)
        value = {"filename": filename, "size": size_bytes, "at": time.time(), **requester.claims}
        self._records.put(self._partition, upload_id, value)
        return upload_id, self._links.upload(self._key(upload_id), size_bytes, requester)

    def require(self, upload_id: str) -> Upload:
        """An upload whose bytes have all arrived, or that a document was made of."""
        record = self._records.get(self._partition, upload_id) if _ID.fullmatch(upload_id) else None
        if record is None:
            raise NotFound(f"There is no upload {upload_id[:80]!r}. Get one from knowledge-upload.")
        value = record.value
        if time.time() - value["at"] > _USABLE_SECONDS:
            raise Expired("The upload has expired. Get a new one from knowledge-upload, and send the file again.")
        upload = Upload(upload_id, value["filename"], value["size"], self._key(upload_id), value.get("document_id"))
        if upload.document_id is None:
            if has_ended(self._records, value):
                raise Expired("The upload ended with the key that began it. Get a new one from knowledge-upload.")
            blob = self._blobs.head(upload.key)
            if blob is None or blob.size != upload.size_bytes:
                raise Conflict(
                    f"{blob.size if blob else 0:,} of the upload's {upload.size_bytes:,} bytes have arrived. "
                    "Send the file to the `url` from knowledge-upload first."
                )
            # A bucket's link goes on taking bytes, so those that count are the ones that are there now.
            self._records.update(self._partition, upload_id, lambda old: old and old | {"stamp": _stamp(blob)})
        return upload

    def mark_used(self, upload_id: str, document_id: str) -> None:
        """So that a repeated add finds the document, when the upload's bytes are gone."""
        self._records.update(self._partition, upload_id, lambda old: old and old | {"document_id": document_id})

    def fetch(self, key: str, destination: Path) -> None:
        with destination.open("wb") as file:
            file.writelines(self._blobs.stream(key))
        # Asked afterwards, so that a write during the copy is seen too.
        record, blob = self._records.get(self._partition, key.rpartition("/")[2]), self._blobs.head(key)
        accepted = record.value.get("stamp") if record else None
        if accepted and blob and _stamp(blob) != accepted:
            raise Conflict("The upload was written over after it was added. Upload the file and add it again.")

    def drop_abandoned(self, now: float) -> None:
        for record in self._records.scan(self._partition):
            age = now - record.value["at"]
            if age > _USABLE_SECONDS:
                is_awaited = "document_id" in record.value and self._blobs.head(self._key(record.key))
                if not is_awaited or age > _IN_USE_SECONDS:
                    self._blobs.delete(self._key(record.key))
                    self._records.delete(self._partition, record.key)

    def _key(self, upload_id: str) -> str:
        return f"{self._partition}/{upload_id}"


def _stamp(blob: BlobInfo) -> str:
    """Differs once the blob has been written anew."""
    return f"{blob.etag} {blob.modified.isoformat()}"
