"""postil define-fields, record-findings, get-findings and review-finding."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from postil.application.grid.cells import Cell
from postil.application.grid.recording import MAX_BATCH
from postil.cli import options
from postil.cli.metadata import metadata_filter
from postil.cli.output import complain, print_json, say, write_file
from postil.cli.target import open_target, whole
from postil.errors import ConfirmationRequired, InvalidArgument
from postil.plurals import counted


class Action(StrEnum):
    approve = "approve"
    reject = "reject"
    correct = "correct"
    undo = "undo"


def define_fields(
    fields: Annotated[
        list[str] | None, Argument(metavar="[NAME:TYPE[:DESCRIPTION]]...", help="Such as expires:date.")
    ] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="A JSON list of fields, as the tool takes; - is stdin.")
    ] = None,
    remove: Annotated[list[str] | None, Option(metavar="NAME", help="Remove this field, and its findings.")] = None,
    copy_from: Annotated[str | None, Option(metavar="NAME", help="Take this collection's fields.")] = None,
    yes: options.Yes = False,
    collection: options.Collection = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Define what to find in each document of a collection, and list its fields."""
    target = open_target(store, url, stack=stack, workspace=workspace)
    given = _listed_in(file, "fields") if file else []
    given += [dict(zip(("name", "type", "description"), each.split(":", 2), strict=False)) for each in fields or []]
    arguments: dict[str, Any] = {"fields": given, "remove": remove, "copy_from": copy_from}
    arguments["collection"] = collection or target.settings.collection
    try:
        result = target.library.define_fields(**arguments, confirm=yes)
    except ConfirmationRequired as question:
        what = question.message.partition(" Call again")[0]
        if not sys.stdin.isatty():
            raise ConfirmationRequired(f"{what} Add --yes.") from None
        typer.confirm(f"{what} Go on?", abort=True, err=True)
        result = target.library.define_fields(**arguments, confirm=True)
    if as_json:
        print_json(result)
        return
    for field in result.fields:
        kind = ", ".join(
            filter(None, [field.type, " | ".join(field.options), field.unit, "many" if field.many else ""])
        )
        say(f"{field.name} ({kind})  {field.description}".rstrip())
    say(f"{counted(len(result.fields), 'field')} in collection {result.collection}")


def record_findings(
    file: Annotated[Path, Argument(metavar="FILE", help="A JSON list of findings, of any length; - is stdin.")],
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Record findings, each with the words that prove it. Exits with 1 if any is refused."""
    findings = _listed_in(file, "findings")
    library = open_target(store, url, stack=stack, workspace=workspace).library
    result = library.record_findings(findings[:MAX_BATCH])
    for first in range(MAX_BATCH, len(findings), MAX_BATCH):
        batch = library.record_findings(findings[first : first + MAX_BATCH])
        result.results += batch.results
        result.success_count += batch.success_count
        result.error_count += batch.error_count
        result.message = result.message or batch.message
    if as_json:
        print_json(result)
    else:
        for number, each in enumerate(result.results, 1):
            if each.error:
                complain(f"Finding {number}: {each.error.get('message', each.error['code'])}")
        say(f"{result.success_count:,} recorded, {result.error_count:,} refused.")
    if result.error_count:
        raise typer.Exit(1)


def get_findings(
    field: Annotated[list[str] | None, Option(metavar="NAME", help="Only this field.")] = None,
    status: Annotated[str | None, Option(help="Only pending, recorded, approved, rejected or stale cells.")] = None,
    full: Annotated[bool, Option("--full", help="With evidence, notes and versions.")] = False,
    csv: Annotated[Path | None, Option("--csv", metavar="FILE", help="Write it to this CSV file.")] = None,
    xlsx: Annotated[Path | None, Option("--xlsx", metavar="FILE", help="Write it to this workbook.")] = None,
    document: options.Documents = None,
    path: options.PathPattern = None,
    metadata: options.MetadataFilter = None,
    collection: options.Scope = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Show the grid of findings."""
    target = open_target(store, url, stack=stack, workspace=workspace)
    scope = {"collection": collection or target.settings.collection, "path": path, "document_ids": document or None}
    filters: dict[str, Any] = scope | {"metadata": metadata_filter(metadata), "fields": field, "status": status}
    if csv:
        write_file(csv, target.library.export_findings("csv", **filters), "--csv")
    if xlsx:
        write_file(xlsx, target.library.export_findings("xlsx", **filters), "--xlsx")
    if csv or xlsx:
        return
    result = whole("rows", target.library.get_findings, **filters, detail="full" if full else "brief")
    if as_json:
        print_json(result)
        return
    for row in result.rows:
        say(f"{row.document_id}  {row.filename}")
        for name, cell in row.cells.items():
            _describe(name, cell)
    counts = ", ".join(f"{count:,} {name}" for name, count in result.counts.items())
    say(f"{counted(result.total, 'document')}. Cells: {counts}.")
    if result.message:
        say(result.message)


def review_finding(
    document_id: Annotated[str, Argument(metavar="ID")],
    field: Annotated[str, Argument(metavar="FIELD")],
    action: Annotated[Action, Argument(metavar="ACTION", help="approve, reject, correct or undo.")],
    reason: Annotated[str, Option(help="Why; reject needs it.", show_default=False)] = "",
    value: Annotated[list[str] | None, Option(help="The right value; repeat it for a list.")] = None,
    none_found: Annotated[bool, Option("--none-found", help="The document has no such value.")] = False,
    quote: Annotated[list[str] | None, Option(metavar="WORDS", help="The right evidence.")] = None,
    if_version: Annotated[int | None, Option(metavar="N", help="Only if the cell is still at this version.")] = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Approve, reject or correct a finding, or undo that."""
    library = open_target(store, url, stack=stack, workspace=workspace).library
    cell = library.review_finding(
        document_id,
        field,
        action.value,
        reason=reason,
        value=value[0] if value and len(value) == 1 else value,
        none_found=none_found,
        evidence=[{"quote": each} for each in quote] if quote else None,
        if_version=if_version,
    )
    if as_json:
        print_json(cell)
    else:
        _describe(field, cell)


def _describe(name: str, cell: Cell) -> None:
    value = "none found" if cell.value is None else json.dumps(cell.value, ensure_ascii=False)
    facts: list[str] = [cell.status]
    if cell.stated is False:
        facts.append("derived")
    if cell.version:
        facts.append(f"version {cell.version}")
    say(f"  {name}: pending" if cell.status == "pending" else f"  {name}: {value}  ({', '.join(facts)})")
    for proof in cell.evidence:
        if proof.previous:
            say(f"      was: {proof.previous}")
        say(f"      {f'page {proof.page}: ' if proof.page else ''}{proof.text}")
    for label, text in (("note", cell.note), ("reason", cell.reason)):
        if text:
            say(f"      {label}: {text}")


def _listed_in(file: Path, key: str) -> list[Any]:
    """The file holds a list, or an object that has the list under `key`."""
    try:
        content = json.loads(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes())
    except OSError as error:
        raise InvalidArgument(f"{file} cannot be read ({error.strerror}). Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise InvalidArgument(f"{file} is not JSON in UTF-8 ({error}). Correct it.") from None
    listed = content.get(key) if isinstance(content, dict) else content
    if not isinstance(listed, list):
        raise InvalidArgument(f"{file} must hold a JSON list of {key}.")
    return listed
