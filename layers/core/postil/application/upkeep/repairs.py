"""What a store's owner does now and then: try failed documents again, read old ones again, and rebuild the index."""

from collections.abc import Sequence

from pydantic import BaseModel

from postil.application.client.loading import await_all
from postil.application.client.local import LocalLibrary
from postil.application.client.reports import Progress, Refusal, Report
from postil.catalog import transitions
from postil.catalog.documents import Catalog
from postil.catalog.model import DocumentRecord
from postil.catalog.state import EVERY_COLLECTION
from postil.errors import Conflict, InvalidArgument, NotFound, Unreadable
from postil.formats.reader import READERS_VERSION
from postil.ingest.indexing import kept_documents
from postil.ingest.mending import queue_damaged
from postil.ingest.request import Admitted


class Reindexed(BaseModel):
    document_count: int
    model: str


def retry(library: LocalLibrary, progress: Progress) -> Report:
    """Queues the failed documents again, and waits for them."""
    workspace = library.call.workspace
    report = Report()
    waiting = {}
    for document in list(workspace.catalog.with_status("failed", workspace.settings.collection)):
        name = next(iter(document.sources), document.filename)
        if queued := workspace.admission.retry(document.id):
            # As a duplicate, it stays in the library should it fail again.
            waiting[f"{name} ({document.id})"] = Admitted(queued, duplicate=True)
        elif document.error:
            report.errors.append(Refusal(source=name, code=document.error.code, message=document.error.message))
    with library.store.workers():
        await_all(workspace, waiting, report, progress)
    return report


def reread(library: LocalLibrary, document_ids: Sequence[str], collection: str | None, progress: Progress) -> Report:
    """Reads these documents again, or else those that older readers read. Run again, it does only what is left."""
    workspace = library.call.workspace
    report = Report()
    if document_ids:
        documents = _named(workspace.catalog, document_ids, collection)
    else:
        documents = _read_by_older_readers(workspace.catalog, collection or workspace.settings.collection, report)
    waiting = {}
    for done, document in enumerate(documents):
        progress("Queueing", done, len(documents))
        # A reading that is under way, as after an interrupted run, is waited for.
        if queued := workspace.catalog.commit(document.id, transitions.read_again):
            workspace.tasks.dispatch(queued)
        waiting[f"{document.filename} ({document.id})"] = Admitted(queued or document, duplicate=True)
    with library.store.workers():
        ended = await_all(workspace, waiting, report, progress)
    # A document whose new reading failed is ready all the same, with its earlier text and a warning.
    failed = set()
    for name, document in ended.items():
        job = waiting[name].document.job
        if job and document.published and document.published.number < job.reading.number:
            report.refuse(name, Unreadable(" ".join(document.published.warnings[-1:]) or "It was not read again."))
            failed.add(document.id)
    report.documents = [document for document in report.documents if document.document_id not in failed]
    return report


def _named(catalog: Catalog, document_ids: Sequence[str], collection: str | None) -> list[DocumentRecord]:
    """One wrong id refuses them all, before any work is begun."""
    documents = [catalog.require(document_id) for document_id in dict.fromkeys(document_ids)]
    for document in documents:
        if collection not in (None, EVERY_COLLECTION, document.collection):
            raise InvalidArgument(
                f"Document {document.id} is in the collection {document.collection!r}. Leave `--collection` out."
            )
        if document.status == "failed":
            raise Conflict(f"Document {document.id} has failed. `postil retry` queues it again.")
        if document.standing != "live":
            raise Conflict(f"Document {document.id} is {document.standing}. Only current documents are read again.")
    return documents


def _read_by_older_readers(catalog: Catalog, collection: str | None, report: Report) -> list[DocumentRecord]:
    """Counts the others as skipped."""
    if collection == EVERY_COLLECTION:
        collection = None
    if collection and not catalog.tallies(collection):
        raise NotFound(f"There is no collection {collection[:80]!r}. `postil status` lists the collections.")
    outdated = []
    for document in kept_documents(catalog):
        if collection not in (None, document.collection) or document.standing != "live" or not document.published:
            continue
        if document.published.readers_version < READERS_VERSION:
            outdated.append(document)
        else:
            report.skipped += 1
    return outdated


def reindex(library: LocalLibrary, progress: Progress) -> Reindexed:
    """With the model that the settings name, or else with the present one, unless a stack lacks that."""
    # Importing this loads LanceDB, which takes over a second.
    from postil.ingest.reindex import Reindex

    workspace = library.call.workspace
    settings = workspace.settings
    model = workspace.catalog.state.get().generation.model
    stack = workspace.backends.stack
    if "model" in settings.model_fields_set or (stack and not stack.holds(model)):
        model = settings.model
    _read_damaged_again(library, progress)
    job = Reindex(workspace.catalog, workspace.tasks, workspace.writer, model, settings.workers)
    count = job.run(lambda done, total: progress("Indexing", done, total))
    return Reindexed(document_count=count, model=model)


def _read_damaged_again(library: LocalLibrary, progress: Progress) -> None:
    """A document that cannot be mended stays damaged, and the rebuild that follows names it."""
    workspace = library.call.workspace
    queued = queue_damaged(workspace.catalog, workspace.contents, workspace.tasks)
    if waiting := {document.id: Admitted(document, duplicate=True) for document in queued}:
        with library.store.workers():
            await_all(workspace, waiting, Report(), progress)
