"""Printing. Documents' text stays text: no markup is read in it, and no escape sequence gets through."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer
from pydantic import BaseModel

from postil.application.client.reports import Progress, Report
from postil.catalog.views import Document
from postil.errors import InvalidArgument, StorageFull, classify
from postil.plurals import counted

_LISTED_IN_FULL = 20
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def say(text: str = "") -> None:
    print(plain(text), flush=True)


def complain(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json")
    print(json.dumps(value, indent=2))


def describe(document: Document) -> None:
    facts = [document.collection]
    if document.page_count:
        facts.append(counted(document.page_count, "page"))
    if document.status == "processing":
        progress = document.progress
        facts.append(f"{progress.stage} {progress.done}/{progress.total}")
    say(f"{document.document_id}  {document.status:<10}  {document.filename}  ({', '.join(facts)})")
    for warning in document.warnings:
        say(f"    warning: {warning}")
    if document.error:
        say(f"    error: {document.error.message}")


def print_report(report: Report, as_json: bool) -> None:
    """Exits with 1 if anything failed."""
    if as_json:
        print_json(report)
    else:
        for document in report.documents:
            if len(report.documents) <= _LISTED_IN_FULL or document.warnings:
                describe(document)
        for error in report.errors:
            complain(f"{error.source}: {error.message}")
        ready = counted(len(report.documents), "document")
        say(f"{ready} ready, {len(report.errors):,} failed, {report.skipped:,} skipped.")
        if report.advice:
            say(report.advice)
    if report.errors:
        raise typer.Exit(1)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On stderr, and only on a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    activity_column = progress.TextColumn("{task.description}", markup=False)
    columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn(), activity_column)
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)

        def show(activity: str, done: float, total: int) -> None:
            bar.update(task, description=plain(activity), completed=done, total=total)

        yield show


def write_file(output: Path, content: bytes, option: str) -> None:
    try:
        output.write_bytes(content)
    except OSError as error:
        if isinstance(meaning := classify(error), StorageFull):
            raise meaning from error
        raise InvalidArgument(f"{output} cannot be written ({error.strerror}). Give `{option}` another path.") from None
    complain(f"Wrote {output}")
