"""`postil add s3://…`: copies objects into a stack's inbox, server-side, and waits for their documents."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import PurePosixPath

from postil.application.client.reports import Progress, Report
from postil.catalog.model import DocumentRecord
from postil.catalog.views import view
from postil.errors import Conflict, InvalidArgument, NotFound, PostilError, from_json
from postil.formats.registry import EXTENSIONS
from postil.ingest.files import check_size
from postil.ingest.folders import gitignore
from postil.ingest.inbox import FORCE_OCR, INBOX, Place, is_passed_over
from postil.storage.aws.s3 import ObjectInfo, Objects
from postil.storage.aws.stack import STORE_PREFIX
from postil.wiring import Workspace

_COPIES_AT_ONCE = 16
_POLLED_AT_ONCE = 100
_COPIED_FROM = "copied-from-etag"


class PrefixLoad:
    def __init__(self, workspace: Workspace, force_ocr: bool, report: Report, progress: Progress) -> None:
        self._workspace, self._inbox, self._force_ocr = workspace, workspace.inbox, force_ocr
        self._report = report
        self._progress = progress
        self._waiting: dict[str, str] = {}
        """By key in the inbox, the address that the user knows the object by."""

    def queue(self, address: str, include: Sequence[str], exclude: Sequence[str]) -> None:
        bucket, _, prefix = address.removeprefix("s3://").partition("/")
        objects = self._inbox.objects.of_bucket(bucket)
        try:
            found = self._choose(objects, prefix, include, exclude)
        except PostilError as error:
            self._report.refuse(address, error)
            return

        def queue_one(each: ObjectInfo) -> None:
            source = f"s3://{bucket}/{each.key}"
            try:
                key = self._bring(objects, each)
                self._inbox.notice(key, afresh=True)
                self._waiting[key] = source
            except PostilError as error:
                self._report.refuse(source, error)

        with ThreadPoolExecutor(_COPIES_AT_ONCE) as pool:
            for done, _ in enumerate(pool.map(queue_one, found), 1):
                self._progress("Copying", done, len(found))

    def wait(self) -> None:
        total = len(self._waiting)
        ready: dict[str, DocumentRecord] = {}
        while polled := list(islice(self._waiting, _POLLED_AT_ONCE)):
            for key in polled:
                document = self._inbox.document(key)
                if document and document.is_pending:
                    continue
                source = self._waiting.pop(key)
                self._progress("Reading", total - len(self._waiting), total)
                # A duplicate hands its key to the first document with those bytes, perhaps between our two reads.
                if document is None or document.status == "duplicate":
                    document = self._inbox.document(key)
                if document is None:
                    self._report.refuse(source, Conflict("The document was removed meanwhile. Add it again."))
                elif document.error:
                    self._report.refuse(source, from_json(document.error.model_dump()))
                elif document.is_pending:
                    self._waiting[key] = source
                else:
                    ready[document.id] = document
            if all(key in self._waiting for key in polled):
                time.sleep(1)
        self._report.documents += map(view, ready.values())

    def _choose(
        self, objects: Objects, prefix: str, include: Sequence[str], exclude: Sequence[str]
    ) -> list[ObjectInfo]:
        """The one object of that name, or what a folder of that name would offer."""
        if prefix and not prefix.endswith("/"):
            if alone := objects.head(prefix):
                return [alone]
            prefix += "/"
        wanted, unwanted = gitignore(include), gitignore(exclude)
        files = [each for each in objects.under(prefix) if not each.key.endswith("/")]
        if not files:
            raise NotFound("There is no object under that prefix. Check it with `aws s3 ls`.")
        chosen = []
        for each in files:
            name = each.key.removeprefix(prefix)
            if is_passed_over(name) or unwanted.match_file(name):
                continue
            extension = PurePosixPath(name).suffix
            if extension.lower() in EXTENSIONS or wanted.match_file(name):
                chosen.append(each)
            elif extension:
                self._report.skipped_extensions[extension] += 1
        self._report.skipped += len(files) - len(chosen)
        return chosen

    def _bring(self, objects: Objects, found: ObjectInfo) -> str:
        """Returns the object's key in the inbox."""
        own, workspace = self._inbox.objects, self._workspace
        if is_passed_over(found.key):
            raise InvalidArgument("The inbox passes over hidden files and folders. Copy it to another name.")
        if objects.bucket == own.bucket and found.key.startswith(f"{STORE_PREFIX}/"):
            raise InvalidArgument(f"{STORE_PREFIX}/ holds the stack's own files. Give another prefix.")
        if objects.bucket == own.bucket and found.key.startswith(INBOX):
            if (other := Place.of(found.key).workspace) != workspace.name:
                raise InvalidArgument(f"The object belongs to the workspace {other}. Give `--workspace {other}`.")
            return found.key
        check_size(found.size, workspace.settings)
        key = f"{INBOX}{workspace.name}/{workspace.settings.collection or 'default'}/{objects.bucket}/{found.key}"
        metadata = {_COPIED_FROM: found.etag} | ({FORCE_OCR: "true"} if self._force_ocr else {})
        copy = own.head(key)
        if copy is None or not metadata.items() <= copy.metadata.items():
            own.copy(objects.bucket, found.key, key, metadata)
        return key
