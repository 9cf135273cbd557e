"""remove, clear, retry and reindex."""

from typing import Annotated, Any

import typer

from postil.cli import options
from postil.cli.add import Report, await_locally
from postil.cli.output import counted, plain, print_json, progress_bar, say
from postil.cli.target import Local, Target, open_target
from postil.errors import ConfirmationRequired
from postil.ingest.admission import Admitted
from postil.settings import load_settings


def remove(
    document_id: Annotated[str, typer.Argument(metavar="ID")],
    yes: options.Yes = False,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Remove a document for good."""
    _destroy(
        open_target(store, url, stack=stack, workspace=workspace),
        "knowledge-remove",
        yes,
        as_json,
        document_id=document_id,
    )


def clear(
    collection: options.Collection = None,
    yes: options.Yes = False,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Remove every document, or all of one collection, for good."""
    target = open_target(store, url, stack=stack, workspace=workspace, collection=collection)
    _destroy(target, "knowledge-clear", yes, as_json, collection=target.settings.collection)


def _destroy(target: Target, tool: str, yes: bool, as_json: bool, **arguments: Any) -> None:
    if not yes:
        try:
            target.call(tool, **arguments)
        except ConfirmationRequired as refusal:
            typer.confirm(plain(refusal.message.rpartition(" Call again")[0]) + " Go on?", abort=True, err=True)
    result = target.call(tool, confirm=True, **arguments)
    if as_json:
        print_json(result)
    else:
        say(f"Removed {counted(result['removed'], 'document')}.")
    target.finish_work()


def retry(
    collection: options.Collection = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    as_json: options.AsJson = False,
) -> None:
    """Queue the failed documents again, and wait for them."""
    target = Local(load_settings(store=store, stack=stack, workspace=workspace, collection=collection))
    report, waiting = Report(), {}
    for document in list(target.workspace.catalog.with_status("failed", target.settings.collection)):
        name = next(iter(document.sources), document.filename)
        if queued := target.workspace.admission.retry(document.id):
            # As a duplicate, it stays in the library should it fail again.
            waiting[f"{name} ({document.id})"] = Admitted(queued, duplicate=True)
        elif document.error:
            report.errors.append({"source": name, **document.error.model_dump()})
    with target.workers(), progress_bar() as bar:
        await_locally(target, waiting, report, bar)
    report.print(as_json)


def reindex(
    model: Annotated[
        str | None, typer.Option(help="Move to this embedding model. Default: POSTIL_MODEL, else the present one.")
    ] = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    as_json: options.AsJson = False,
) -> None:
    """Rebuild the search index from the stored documents. Searching goes on meanwhile."""
    from postil.ingest.reindex import Reindex

    space = Local(load_settings(store=store, stack=stack, workspace=workspace, model=model)).workspace
    settings = space.settings
    model = settings.model if "model" in settings.model_fields_set else space.catalog.state.get().generation.model
    with progress_bar() as bar:
        task = bar.add_task("Indexing", total=None)
        job = Reindex(space.catalog, space.tasks, space.writer, model, settings.workers)
        count = job.run(lambda done, total: bar.update(task, completed=done, total=total))
    if as_json:
        print_json({"document_count": count, "model": model})
    else:
        say(f"Indexed {counted(count, 'document')} with {model}.")
