"""Adds many files and web pages at once, and waits for them."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from postil.application import admitting
from postil.application.client.library import Library, await_document
from postil.application.client.local import LocalLibrary
from postil.application.client.members import list_members
from postil.application.client.reports import Progress, Report
from postil.catalog.model import DocumentRecord, Metadata
from postil.catalog.views import view
from postil.errors import Forbidden, InvalidArgument, PostilError, classify
from postil.ingest.files import resolved, source_name
from postil.ingest.folders import Folder
from postil.ingest.moves import in_order_of_moves
from postil.ingest.request import Admitted, Request
from postil.settings import Settings
from postil.wiring import Workspace

_POLLED_AT_ONCE = 250
# In seconds. Polling then takes about a hundredth of a core from the workers, and ends soon after they do.
_PAUSE_PER_DOCUMENT = 0.004
# Where each step begins and ends in a document's share of the progress.
_SHARES = {
    "extract": (0.0, 0.15),
    "gather": (0.15, 0.15),
    "ocr": (0.15, 0.5),
    "chunk": (0.5, 0.5),
    "embed": (0.5, 0.95),
    "index": (0.95, 0.95),
}


@dataclass(frozen=True)
class Load:
    inputs: Sequence[str]
    """Files, folders, URLs and s3:// prefixes."""
    force_ocr: bool = False
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    metadata: Metadata = field(default_factory=dict)
    """For every document."""


def add_all(library: Library, settings: Settings, load: Load, progress: Progress) -> Report:
    """Run again, it does only what is left."""
    report = Report()
    inputs = list(dict.fromkeys(load.inputs))
    prefixes = [each for each in inputs if each.startswith("s3://")]
    if prefixes and not (isinstance(library, LocalLibrary) and settings.stack):
        raise InvalidArgument("An s3:// prefix is copied into a stack's inbox. Give `--stack NAME`, or download it.")
    if prefixes and load.metadata:
        raise InvalidArgument("The inbox takes no metadata. Add the s3:// prefix without it, then use `postil update`.")
    is_sent = bool(prefixes) or not isinstance(library, LocalLibrary)
    has_archive = any(each.lower().endswith(".zip") for each in [*inputs, *load.include])
    if is_sent and has_archive and load.exclude:
        raise InvalidArgument("`--exclude` does not reach into a ZIP that is sent away. Unpack it, and add the folder.")
    urls = [each for each in inputs if "://" in each and each not in prefixes]
    paths = [Path(os.path.realpath(each)) for each in inputs if "://" not in each]
    files = list(dict.fromkeys(file for path in paths for file in _files_at(path, settings, load, report)))
    if not isinstance(library, LocalLibrary):
        _send(library, [*files, *urls], settings.collection, load, report, progress)
        list_members(library, report, progress)
        return report
    workspace = library.call.workspace
    if prefixes:
        # Importing this loads boto3.
        from postil.application.client.prefixes import PrefixLoad

        copying = PrefixLoad(workspace, load.force_ocr, report, progress)
        for prefix in prefixes:
            copying.queue(prefix, load.include, load.exclude)
        copying.wait()
    collection = library.call.collection_to_add_to()
    request = Request("", collection, metadata=load.metadata, force_ocr=load.force_ocr, bulk=len(files) + len(urls) > 1)
    request = replace(request, include=load.include, exclude=load.exclude)
    with library.store.workers():
        await_all(workspace, _admit(workspace, files, urls, request, report, progress), report, progress)
        list_members(library, report, progress)
        # The writer compacts after the last document is ready.
        library.store.await_queue(seconds=5)
    return report


def await_all(
    workspace: Workspace, admitted: dict[str, Admitted], report: Report, progress: Progress
) -> dict[str, DocumentRecord]:
    """Reports each document under its key in `admitted`, and returns those that were read."""
    waiting = dict(admitted)
    ready: dict[str, DocumentRecord] = {}
    while waiting:
        # Documents are worked on roughly in order, so a large load need not be read whole each time.
        polled = dict(islice(waiting.items(), _POLLED_AT_ONCE))
        now = workspace.catalog.get_many(each.document.id for each in polled.values())
        for source, each in polled.items():
            try:
                waiting[source] = admitting.outcome(workspace, each, now.get(each.document.id))
            except PostilError as error:
                report.refuse(source, error)
                del waiting[source]
                continue
            if not waiting[source].document.is_pending:
                ready[source] = waiting.pop(source).document
                workspace.catalog.summaries.catch_up(ready[source])
        first_waiting = [each.document for each in islice(waiting.values(), _POLLED_AT_ONCE)]
        _tell_progress(first_waiting, len(admitted) - len(waiting), len(admitted), progress)
        if still_waiting := sum(source in waiting for source in polled):
            time.sleep(max(0.05, still_waiting * _PAUSE_PER_DOCUMENT))
    documents = {ready[source].id: ready[source] for source in admitted if source in ready}
    report.documents += map(view, documents.values())
    return ready


def _files_at(path: Path, settings: Settings, load: Load, report: Report) -> list[Path]:
    if not path.is_dir():
        return [path]
    listing = Folder(path, load.include, load.exclude, resolved(settings.store)).list()
    report.skipped += listing.skipped
    report.skipped_extensions += listing.skipped_extensions
    for folder in listing.unreadable:
        report.refuse(folder, Forbidden("Postil may not read this folder. Change its permissions."))
    return listing.files


def _admit(
    workspace: Workspace, files: list[Path], urls: list[str], request: Request, report: Report, progress: Progress
) -> dict[str, Admitted]:
    """By source."""

    def items() -> Iterator[Path | str]:
        yield from in_order_of_moves(files, request.collection, workspace.lifecycle)
        yield from urls

    admitted = {}
    for done, item in enumerate(items()):
        progress("Queueing", done, len(files) + len(urls))
        try:
            if isinstance(item, Path):
                admitted[source_name(item)] = admitting.admit_file(workspace, item, request)
            else:
                admitted[item] = admitting.admit_url(workspace, item, request)
        except (PostilError, OSError) as error:
            report.refuse(item, classify(error))
    return admitted


def _tell_progress(waiting: list[DocumentRecord], finished: int, total: int, progress: Progress) -> None:
    activity, done = "", float(finished)
    for document in waiting:
        if document.job and document.job.is_started:
            work = document.job.work
            begin, end = _SHARES.get(work.step, (0, 0))
            done += begin + (end - begin) * work.done_count / max(work.total, 1)
            activity = activity or f"{work.step}: {document.filename}"
    progress(activity or "Reading", done, total)


def _send(
    library: Library,
    items: list[Path | str],
    collection: str | None,
    load: Load,
    report: Report,
    progress: Progress,
) -> None:
    # An absent server or a wrong key is one error, not one for each file.
    library.status()
    ids = {}
    for done, item in enumerate(items):
        progress("Sending", done, len(items))
        try:
            added = library.add(
                item, collection=collection, metadata=load.metadata, force_ocr=load.force_ocr, wait_seconds=0
            )
            ids[item] = added.document_id
        except PostilError as error:
            report.refuse(item, error)
    for done, (item, document_id) in enumerate(ids.items()):
        progress("Reading", done, len(ids))
        try:
            report.documents.append(await_document(library, document_id))
        except PostilError as error:
            report.refuse(item, error)
