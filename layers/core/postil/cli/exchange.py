"""export and import."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from postil.cli import options
from postil.cli.add import Report, await_locally
from postil.cli.output import complain, counted, print_json, progress_bar, say
from postil.cli.target import Local
from postil.errors import InvalidArgument, PostilError
from postil.exchange.archive import opened
from postil.exchange.exporting import Export, export_to
from postil.exchange.importing import Import
from postil.exchange.parts import Tally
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
    if path.is_dir() or not path.parent.is_dir():
        raise InvalidArgument(f"{path} cannot be written. Give the name of a file in a folder that exists.")
    target = Local(load_settings(store=store, stack=stack, workspace=workspace, collection=collection))
    job = Export(target.workspace, target.settings.collection)
    with progress_bar() as bar:
        task = bar.add_task("Exporting", total=len(job.documents))
        export_to(job, path, lambda: bar.advance(task))
    if as_json:
        print_json(asdict(job.tally))
    else:
        _tell("Exported", job.tally)


def import_(
    path: Zip,
    collection: options.Collection = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    as_json: options.AsJson = False,
) -> None:
    """Add an OpenContracts corpus: its documents, indexes and annotations. Run again, it adds nothing."""
    settings, report = load_settings(store=store, stack=stack, workspace=workspace, collection=collection), Report()
    with opened(path, settings) as archive:
        target = Local(settings)
        job, admitted = Import(target.workspace, archive, settings.collection), {}
        with target.workers(), progress_bar() as bar:
            for key in archive.corpus.annotated_docs:
                try:
                    admitted[key] = job.admit(key)
                except PostilError as error:
                    report.refuse(key, error)
            for key, failure in job.apply(await_locally(target, admitted, report, bar)).items():
                report.refuse(key, failure)
            target.await_queue()
    if as_json:
        print_json(asdict(job.tally) | {"documents": report.documents, "errors": report.errors})
    else:
        _tell("Imported", job.tally)
        for fault in report.errors:
            complain(f"{fault['source']}: {fault['message']}")
    if report.errors:
        raise typer.Exit(1)


def _tell(verb: str, tally: Tally) -> None:
    for warning in tally.warnings:
        complain(f"warning: {warning}")
    say(
        f"{verb} {counted(tally.document_count, 'document')}, {counted(tally.section_count, 'section')}, "
        f"{counted(tally.annotation_count, 'annotation')} and {counted(tally.relation_count, 'relation')}."
    )
