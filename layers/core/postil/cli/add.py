"""postil add."""

import os
import time
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from postil.catalog.model import DocumentRecord, Origin
from postil.catalog.views import view
from postil.cli import options
from postil.cli.output import complain, counted, plain, print_json, progress_bar, say
from postil.cli.query import describe
from postil.cli.target import Json, Local, Remote, open_target
from postil.errors import Forbidden, InvalidArgument, PostilError, classify, from_json
from postil.ingest.admission import Admitted, Request
from postil.ingest.files import list_folder, snapshot, source_name
from postil.ingest.web import filename_of

if TYPE_CHECKING:
    from rich.progress import Progress

Input = Path | str
"""A file, or a URL."""

_POLLED_AT_ONCE = 250
_LISTED_IN_FULL = 20
# Where each step begins and ends on a document's share of the bar.
_SHARES = {
    "extract": (0.0, 0.15),
    "gather": (0.15, 0.15),
    "ocr": (0.15, 0.5),
    "chunk": (0.5, 0.5),
    "embed": (0.5, 0.95),
    "index": (0.95, 0.95),
}


@dataclass
class Report:
    documents: list[Json] = field(default_factory=list)
    errors: list[Json] = field(default_factory=list)
    skipped: int = 0

    def refuse(self, source: Input, error: PostilError) -> None:
        self.errors.append({"source": source_name(source), "code": error.code, "message": error.message})

    def print(self, as_json: bool) -> None:
        """Exits with 1 if anything failed."""
        if as_json:
            print_json(asdict(self))
        else:
            for document in self.documents:
                if len(self.documents) <= _LISTED_IN_FULL or document["warnings"]:
                    describe(document)
            for error in self.errors:
                complain(f"{error['source']}: {error['message']}")
            say(
                f"{counted(len(self.documents), 'document')} ready, "
                f"{len(self.errors):,} failed, {self.skipped:,} skipped."
            )
        if self.errors:
            raise typer.Exit(1)


def add(
    inputs: Annotated[list[str], typer.Argument(metavar="PATH|DIR|URL|s3://PREFIX...")],
    collection: options.Collection = None,
    force_ocr: Annotated[bool, typer.Option("--force-ocr", help="Read every page by OCR.")] = False,
    include: options.Include = None,
    exclude: options.Exclude = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Add files, folders and web pages, and wait until they can be searched. Run again, it does only what is left."""
    target = open_target(store, url, stack=stack, workspace=workspace, collection=collection)
    report = Report()
    found: list[Input] = []
    prefixes = [given for given in dict.fromkeys(inputs) if given.startswith("s3://")]
    if prefixes and not (isinstance(target, Local) and target.settings.stack):
        raise InvalidArgument("An s3:// prefix is copied into a stack's inbox. Give `--stack NAME`, or download it.")
    for given in inputs:
        if given in prefixes:
            continue
        if "://" in given:
            found.append(given)
        elif (path := Path(os.path.realpath(given))).is_dir():
            listing = list_folder(
                path, include or (), exclude or (), Path(target.settings.store).expanduser().resolve()
            )
            found += listing.files
            report.skipped += listing.skipped
            for folder in listing.unreadable:
                report.refuse(folder, Forbidden("Postil may not read this folder. Change its permissions."))
        else:
            found.append(path)
    found = list(dict.fromkeys(found))
    with progress_bar() as bar:
        if prefixes and isinstance(target, Local):
            from postil.cli.prefixes import PrefixLoad

            load = PrefixLoad(target.workspace, force_ocr, report, bar)
            for prefix in prefixes:
                load.queue(prefix, include or (), exclude or ())
            load.wait()
        if isinstance(target, Local):
            with target.workers():
                await_locally(target, _admit_locally(target, found, force_ocr, report, bar), report, bar)
                # The writer compacts after the last document is ready.
                target.await_queue(seconds=5)
        elif isinstance(target, Remote):
            _add_remotely(target, found, force_ocr, report, bar)
    report.print(as_json)


def _admit_locally(
    target: Local, found: list[Input], force_ocr: bool, report: Report, bar: "Progress"
) -> dict[str, Admitted]:
    workspace, collection = target.workspace, target.settings.collection or "default"
    admitted = {}
    task = bar.add_task("Queueing", total=len(found))
    for item in found:
        filename = source_name(item.name) if isinstance(item, Path) else filename_of(item)
        request = Request(filename, collection, source_name(item), force_ocr=force_ocr, bulk=len(found) > 1)
        try:
            if isinstance(item, Path):
                with snapshot(item, target.settings) as copy:
                    admitted[source_name(item)] = workspace.admission.add(copy, request)
            else:
                workspace.web.check(item)
                admitted[item] = workspace.admission.add_later(Origin(kind="url", location=item), request)
        except (PostilError, OSError) as error:
            report.refuse(item, classify(error))
        bar.advance(task)
    bar.remove_task(task)
    return admitted


def await_locally(
    target: Local, admitted: dict[str, Admitted], report: Report, bar: "Progress"
) -> dict[str, DocumentRecord]:
    """Returns the documents that were read, by source."""
    workspace, waiting, ready = target.workspace, dict(admitted), {}
    task = bar.add_task("Reading", total=len(admitted))
    while waiting:
        # Documents are worked on roughly in order, so a large load need not be read whole each time.
        polled = dict(islice(waiting.items(), _POLLED_AT_ONCE))
        now = workspace.catalog.get_many(each.document.id for each in polled.values())
        for source, each in polled.items():
            try:
                waiting[source] = workspace.admission.outcome(each, now.get(each.document.id))
            except PostilError as error:
                report.refuse(source, error)
                del waiting[source]
                continue
            if not waiting[source].document.is_pending:
                ready[source] = waiting.pop(source).document
        active = [
            each.document for each in islice(waiting.values(), _POLLED_AT_ONCE) if each.document.status == "processing"
        ]
        done = len(admitted) - len(waiting) + sum(map(_share_done, active))
        bar.update(
            task, completed=done, description=plain(f"{active[0].work.step}: {active[0].filename}") if active else ""
        )
        if len(waiting) and all(source in waiting for source in polled):
            time.sleep(0.05 if len(waiting) < 10 else 0.5)
    documents = {ready[source].id: ready[source] for source in admitted if source in ready}
    report.documents += [view(document).model_dump(mode="json") for document in documents.values()]
    return ready


def _share_done(document: DocumentRecord) -> float:
    begin, end = _SHARES.get(document.work.step, (0, 0))
    return begin + (end - begin) * document.work.done_count / max(document.work.total, 1)


def _add_remotely(target: Remote, found: list[Input], force_ocr: bool, report: Report, bar: "Progress") -> None:
    target.call("knowledge-status")  # An absent server or a wrong key is one error, not one for each file.
    ids = {}
    task = bar.add_task("Sending", total=2 * len(found))
    for item in found:
        try:
            if isinstance(item, Path):
                with snapshot(item, target.settings) as copy:
                    way = {"upload_id": target.upload(copy, source_name(item.name))}
            else:
                way = {"url": item}
            added = target.call(
                "knowledge-add", collection=target.settings.collection, force_ocr=force_ocr, wait_seconds=0, **way
            )
            ids[item] = added["document_id"]
        except PostilError as error:
            report.refuse(item, error)
        bar.advance(task)
    bar.update(task, description="Reading")
    for item, document_id in ids.items():
        try:
            report.documents.append(_await_remotely(target, document_id))
        except PostilError as error:
            report.refuse(item, error)
        bar.advance(task)


def _await_remotely(target: Remote, document_id: str) -> Json:
    while True:
        document: Json = target.call("knowledge-show", document_id=document_id)["documents"][0]
        if document["error"]:
            raise from_json(document["error"])
        if document["duplicate_of"]:
            document_id = document["duplicate_of"]
        elif document["status"] in ("queued", "processing"):
            time.sleep(0.5)
        else:
            return document
