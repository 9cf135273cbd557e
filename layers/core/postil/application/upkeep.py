"""What a store's owner does now and then: try failed documents again, and rebuild the search index."""

from pydantic import BaseModel

from postil.application.loading import await_all
from postil.application.local import LocalLibrary
from postil.application.reports import Progress, Refusal, Report
from postil.ingest.admission import Admitted
from postil.ingest.mending import queue_damaged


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


def reindex(library: LocalLibrary, progress: Progress) -> Reindexed:
    """With the model that the settings name, or else with the present one."""
    # Importing this loads LanceDB, which takes over a second.
    from postil.ingest.reindex import Reindex

    workspace = library.call.workspace
    settings = workspace.settings
    model = workspace.catalog.state.get().generation.model
    if "model" in settings.model_fields_set:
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
