"""postil annotations, list-annotations and list-sessions."""

import sys
import textwrap
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from postil.application.client.annotation_files import whole_csv
from postil.application.client.exchanging import export_session
from postil.cli import options
from postil.cli.metadata import metadata_filter
from postil.cli.output import print_json, say, write_file
from postil.cli.target import open_target, whole
from postil.plurals import counted


def annotations(
    session_id: Annotated[str, Argument(metavar="SESSION", help="The id that start_session gave.")],
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Default: print it.")] = None,
    include_source: Annotated[
        bool, Option("--include-source", help="Add each chunk's text, page and offsets.")
    ] = False,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: Annotated[bool, Option("--json", help="Print errors as JSON too.")] = False,
) -> None:
    """Write an annotation session's export, as JSON."""
    target = open_target(store, url, stack=stack, workspace=workspace)
    # Fetched whole before the file is opened, so that a failure leaves an earlier export as it was.
    content = export_session(target.library, session_id, include_source)
    if output is None:
        sys.stdout.buffer.write(content)
    else:
        write_file(output, content, "-o")


def list_annotations(
    category: Annotated[str | None, Option(help="Only this category, or imported label.")] = None,
    subtype: Annotated[str | None, Option(help="Only this subtype.")] = None,
    tag: Annotated[str | None, Option(help="Only this tag.")] = None,
    not_carried: Annotated[bool, Option("--not-carried", help="List what revisions left behind instead.")] = False,
    document: options.Documents = None,
    session: Annotated[str | None, Option(metavar="ID", help="Only this session.")] = None,
    path: options.PathPattern = None,
    metadata: options.MetadataFilter = None,
    csv: Annotated[Path | None, Option("--csv", metavar="FILE", help="Write them to this file, for Excel.")] = None,
    collection: options.Scope = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """List the annotated passages of all documents."""
    target = open_target(store, url, stack=stack, workspace=workspace)
    collection = collection or target.settings.collection
    scope = {"collection": collection, "path": path, "document_ids": document or None, "session_id": session}
    filters = scope | {"metadata": metadata_filter(metadata), "category": category, "subtype": subtype, "tag": tag}
    if csv:
        write_file(csv, whole_csv(target.library, **filters, not_carried=not_carried), "--csv")
        return
    result = whole("annotations", target.library.list_annotations, **filters, not_carried=not_carried)
    if as_json:
        print_json(result)
        return
    for each in result.annotations:
        terms = [*(each.categories or each.labels), *each.subtypes.values(), *(f"#{tag}" for tag in each.tags)]
        place = place_in_words(each.filename or each.session_id or "", each.page, each.section)
        say(f"{place}  ({', '.join(terms)})" if terms else place)
        say(textwrap.indent(each.text, "   "))
        if remarks := "\n".join(filter(None, [each.summary, each.notes])):
            say(textwrap.indent(remarks, "   > "))
        say()
    if result.total:
        say(counted(result.total, "annotation"))
    if result.message:
        say(result.message)


def list_sessions(
    document_id: Annotated[str | None, Argument(metavar="[ID]", help="Only this document's.")] = None,
    collection: options.Scope = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """List annotation sessions, with their progress."""
    target = open_target(store, url, stack=stack, workspace=workspace)
    collection = collection or target.settings.collection
    result = whole("sessions", target.library.list_sessions, document_id, collection=collection)
    if as_json:
        print_json(result)
        return
    for each in result.sessions:
        subject = each.filename or f"a config, until {each.expires_at}"
        state = "" if each.is_current else ", read-only"
        say(f"{each.session_id}  {subject}  ({each.annotated_chunks:,} of {each.total_chunks:,} annotated{state})")
    say(counted(result.total, "session"))


def place_in_words(name: str, page: int | None, section: list[str]) -> str:
    return ", ".join(filter(None, [name, f"page {page}" if page else "", " > ".join(section)]))
