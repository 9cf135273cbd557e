"""postil add."""

from typing import Annotated

import typer

from postil.application.client.loading import Load, add_all
from postil.cli import options
from postil.cli.metadata import metadata_values
from postil.cli.output import print_report, progress_bar
from postil.cli.target import open_target


def add(
    inputs: Annotated[list[str], typer.Argument(metavar="PATH|DIR|URL|s3://PREFIX...")],
    collection: options.Collection = None,
    metadata: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="For every file that it adds. May be repeated.")
    ] = None,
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
    load = Load(inputs, force_ocr, include or (), exclude or (), metadata_values(metadata))
    with progress_bar() as progress:
        report = add_all(target.library, target.settings, load, progress)
    print_report(report, as_json)
