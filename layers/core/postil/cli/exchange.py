"""export and import."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from postil.application.client.exchanging import export_corpus, import_corpus
from postil.cli import options
from postil.cli.output import complain, print_json, progress_bar, say
from postil.exchange.parts import Tally
from postil.plurals import counted
from postil.settings import load_settings

Zip = Annotated[Path, typer.Argument(metavar="ZIP")]


def export(
    path: Zip,
    collection: options.Collection = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    as_json: options.AsJson = False,
) -> None:
    """Write documents with their indexes and annotations as an OpenContracts corpus."""
    settings = load_settings(store=store, stack=stack, workspace=workspace, collection=collection)
    with progress_bar() as progress:
        tally = export_corpus(settings, path, progress)
    if as_json:
        print_json(asdict(tally))
    else:
        _tell("Exported", tally)


def import_(
    path: Zip,
    collection: options.Collection = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    as_json: options.AsJson = False,
) -> None:
    """Add an OpenContracts corpus: its documents, indexes and annotations. Run again, it adds nothing."""
    settings = load_settings(store=store, stack=stack, workspace=workspace, collection=collection)
    with progress_bar() as progress:
        tally, report = import_corpus(settings, path, progress)
    if as_json:
        print_json(asdict(tally) | report.model_dump(mode="json", include={"documents", "errors"}))
    else:
        _tell("Imported", tally)
        for fault in report.errors:
            complain(f"{fault.source}: {fault.message}")
    if report.errors:
        raise typer.Exit(1)


def _tell(verb: str, tally: Tally) -> None:
    for warning in tally.warnings:
        complain(f"warning: {warning}")
    say(
        f"{verb} {counted(tally.document_count, 'document')}, {counted(tally.section_count, 'section')}, "
        f"{counted(tally.annotation_count, 'annotation')} and {counted(tally.relation_count, 'relation')}."
    )
