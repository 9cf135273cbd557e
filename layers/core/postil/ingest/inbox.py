"""The inbox: the objects under `inbox/WORKSPACE/COLLECTION/` in a stack's bucket are that collection's documents."""

import logging
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Final

from postil.catalog.claims import digest
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord, Origin
from postil.catalog.tasks import Tasks
from postil.errors import InvalidArgument, PostilError, Unavailable
from postil.ingest.admission import Admission
from postil.ingest.files import check_size
from postil.ingest.folders import is_hidden
from postil.ingest.lifecycle import Lifecycle
from postil.ingest.request import Request
from postil.ingest.tracking import Tracking
from postil.settings import NAME_PATTERN, Settings
from postil.storage.aws.s3 import ObjectInfo, Objects
from postil.storage.lease import LEASE_SECONDS
from postil.storage.records import Record, Stale

INBOX: Final = "inbox/"
FORCE_OCR: Final = "force-ocr"
"""An object's metadata that, set to `true`, has every page read by OCR."""

_MAX_NAME_CHARS = 255

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Place:
    """Where a key puts its document. One that is misplaced shows as failed, as near as can be told to its aim."""

    workspace: str
    collection: str
    is_misplaced: bool

    @classmethod
    def of(cls, key: str) -> "Place":
        folders = [*key.removeprefix(INBOX).split("/")[:-1], "", ""]
        workspace, collection = (name if re.fullmatch(NAME_PATTERN, name) else None for name in folders[:2])
        return cls(workspace or "default", (workspace and collection) or "default", not (workspace and collection))


def is_passed_over(key: str) -> bool:
    """A console's empty folders, and what `aws s3 sync` brings along: `.git/`, `.DS_Store`, Office's lock files."""
    return key.endswith("/") or any(is_hidden(name) and name not in (".", "..") for name in key.split("/"))


class Inbox:
    """One workspace's part of it."""

    def __init__(
        self,
        settings: Settings,
        objects: Objects,
        catalog: Catalog,
        tasks: Tasks,
        admission: Admission,
        lifecycle: Lifecycle,
    ) -> None:
        self._settings, self.objects, self._catalog, self._tasks = settings, objects, catalog, tasks
        self._admission, self._tracking = admission, Tracking(lifecycle)
        self._records, self._seen = catalog.records, f"{catalog.workspace}/inbox"

    def source(self, key: str) -> str:
        return f"s3://{self.objects.bucket}/{key}"

    def notice(self, key: str, afresh: bool = False) -> None:
        """Makes the library agree with the object as it is now, so events may come twice and in any order.

        Each version of an object is acted on once: a late event does not bring back a document that was removed.
        `afresh` does, and tries a failed one again.
        """
        if not key.startswith(INBOX) or is_passed_over(key):
            _log.info("An object was passed over: it is hidden, or not in the inbox")
            return
        deadline = time.monotonic() + 2 * LEASE_SECONDS
        # Looking again after acting catches a change whose own event found nothing to do yet.
        while time.monotonic() < deadline:
            seen = self._records.get(self._seen, digest(key))
            if seen and seen.value.get("busy_until", 0) > time.time():
                time.sleep(0.2)
                continue
            now = self.objects.head(key)
            if (seen and seen.value) == (now and {"stamp": now.stamp}) and not afresh:
                return
            with suppress(Stale):
                self._act(key, seen, now)
                afresh = False
        raise Unavailable("The object keeps changing, or others keep working on it. It will be looked at again.")

    def document(self, key: str) -> DocumentRecord | None:
        """The one that the key wants, in whatever state."""
        document = self._tracking.document_at(self.source(key), Place.of(key).collection)
        return document if document and not document.is_retired else None

    def _act(self, key: str, seen: Record | None, now: ObjectInfo | None) -> None:
        busy = {"busy_until": time.time() + LEASE_SECONDS}
        turn = self._records.put(self._seen, digest(key), busy, seen.version if seen else None)
        if now is None:
            self._tracking.source_gone(self.source(key), Place.of(key).collection)
            self._records.delete(self._seen, digest(key), turn)
        else:
            self._admit(now)
            self._records.put(self._seen, digest(key), {"stamp": now.stamp}, turn)

    def _admit(self, found: ObjectInfo) -> None:
        place, source = Place.of(found.key), self.source(found.key)
        name = found.key.rpartition("/")[2][-_MAX_NAME_CHARS:]
        force_ocr = found.metadata.get(FORCE_OCR, "").lower() == "true"
        filename = name if any(map(str.isalnum, name)) else "untitled"
        request = Request("", place.collection, source, found.etag, force_ocr=force_ocr, bulk=True, own_name=filename)
        if self._stands(found.key, request):
            return
        try:
            if place.is_misplaced:
                raise InvalidArgument(
                    f"The object is not under {INBOX}WORKSPACE/COLLECTION/, where each name has 1 to 64 of "
                    "A-Za-z0-9._- and starts with a letter or digit. Move it there."
                )
            check_size(found.size, self._settings)
        except PostilError as error:
            self._admission.record_refusal(request, error)
        else:
            self._admission.add_later(Origin(kind="inbox", location=found.location), request)

    def _stands(self, key: str, request: Request) -> bool:
        """Whether the key's document has these bytes already. `aws s3 sync` sends a file again if it was touched."""
        record = self._tracking.sources.get(self.source(key), request.collection)
        document = self.document(key) if record and record.stamp == request.stamp else None
        if document is None or request.source not in document.sources or request.force_ocr > document.force_ocr:
            return False
        if document.status == "queued":
            # Whoever made it may have died before queueing it.
            self._tasks.dispatch(document)
        return document.is_pending or document.status in ("ready", "unpacked")
