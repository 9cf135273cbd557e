"""update, remove, clear, retry, reread and reindex."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import typer

from postil.application.client.library import Library
from postil.application.client.local import LocalLibrary
from postil.application.client.opening import on_store
from postil.application.upkeep import repairs as upkeep
from postil.cli import options
from postil.cli.metadata import metadata_values
from postil.cli.output import describe, plain, print_json, print_report, progress_bar, say
from postil.cli.target import open_target
from postil.errors import ConfirmationRequired
from postil.plurals import counted
from postil.settings import load_settings


def update(
    document_id: Annotated[str, typer.Argument(metavar="ID")],
    filename: Annotated[str | None, typer.Option(metavar="NAME", help="Its new name.")] = None,
    collection: Annotated[str | None, typer.Option(metavar="NAME", help="The collection to move it to.")] = None,
    metadata: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Set this. May be repeated.")] = None,
    unset: Annotated[list[str] | None, typer.Option(metavar="KEY", help="Delete this key. May be repeated.")] = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Rename, move or tag a document. It keeps its id, its versions and its annotations."""
    library = open_target(store, url, stack=stack, workspace=workspace).library
    changes = {**dict.fromkeys(unset or []), **metadata_values(metadata)}
    document = library.update(document_id, filename=filename, collection=collection, metadata=changes)
    if as_json:
        print_json(document)
    else:
        describe(document)
    if isinstance(library, LocalLibrary):
        library.store.finish_work()


def remove(
    document_id: Annotated[str, typer.Argument(metavar="ID")],
    keep_earlier: Annotated[bool, typer.Option("--keep-earlier", help="Leave its superseded versions.")] = False,
    yes: options.Yes = False,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Remove a document for good, with its earlier versions."""
    library = open_target(store, url, stack=stack, workspace=workspace).library
    _destroy(library, partial(library.remove, document_id, keep_earlier=keep_earlier), yes, as_json)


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
    _destroy(target.library, partial(target.library.clear, collection=target.settings.collection), yes, as_json)


def _destroy(library: Library, remove: Callable[..., Any], yes: bool, as_json: bool) -> None:
    if not yes:
        try:
            remove(confirm=False)
        except ConfirmationRequired as refusal:
            consequence = refusal.message.rpartition(" Call again")[0]
            typer.confirm(f"{plain(consequence)} Go on?", abort=True, err=True)
    result = remove(confirm=True)
    if as_json:
        print_json(result)
    else:
        say(f"Removed {counted(result.removed, 'document')}.")
    if isinstance(library, LocalLibrary):
        library.store.finish_work()


def retry(
    collection: options.Collection = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    as_json: options.AsJson = False,
) -> None:
    """Queue the failed documents again, and wait for them."""
    library = on_store(load_settings(store=store, stack=stack, workspace=workspace, collection=collection))
    with progress_bar() as progress:
        report = upkeep.retry(library, progress)
    print_report(report, as_json)


def reread(
    document_ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    collection: options.Scope = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    as_json: options.AsJson = False,
) -> None:
    """Read stored originals again, keeping ids, annotations and written indexes.

    Without ids, it takes those that an older release read. Searching goes on meanwhile.
    """
    library = on_store(load_settings(store=store, stack=stack, workspace=workspace))
    with progress_bar() as progress:
        report = upkeep.reread(library, document_ids or [], collection, progress)
    print_report(report, as_json)


def reindex(
    model: Annotated[
        str | None,
        typer.Option(help="Move to this model, such as multilingual. Default: POSTIL_MODEL, else the present one."),
    ] = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    as_json: options.AsJson = False,
) -> None:
    """Rebuild the search index from the stored documents. Searching goes on meanwhile."""
    library = on_store(load_settings(store=store, stack=stack, workspace=workspace, model=model))
    with progress_bar() as progress:
        result = upkeep.reindex(library, progress)
    if as_json:
        print_json(result)
    else:
        say(f"Indexed {counted(result.document_count, 'document')} with {result.model}.")
