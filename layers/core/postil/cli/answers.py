"""find and table."""

from typing import Annotated, Any

from typer import Argument, Option

from postil.cli import options
from postil.cli.metadata import metadata_filter
from postil.cli.output import complain, print_json, say
from postil.cli.target import open_target, pages, whole
from postil.plurals import counted


def find(
    text: Annotated[str, Argument(help="The exact text, or with --pattern a regular expression.")],
    pattern: Annotated[bool, Option("--pattern", "-e", help="TEXT is an RE2 regular expression.")] = False,
    case_sensitive: Annotated[bool, Option("--case-sensitive", "-s", help="Tell capitals apart.")] = False,
    whole_word: Annotated[bool, Option("--whole-word", "-w", help="Not inside words.")] = False,
    context: Annotated[int, Option(help="Characters on each side of a match.")] = 80,
    document: options.Documents = None,
    section: options.Section = None,
    collection: options.Scope = None,
    path: options.PathPattern = None,
    metadata: options.MetadataFilter = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Print every occurrence of a text or pattern."""
    target = open_target(store, url, stack=stack, workspace=workspace)
    results = pages(
        target.library.find,
        None if pattern else text,
        pattern=text if pattern else None,
        case_sensitive=case_sensitive,
        whole_word=whole_word,
        context=context,
        collection=collection or target.settings.collection,
        path=path,
        document_ids=document or None,
        metadata=metadata_filter(metadata),
        section_id=section,
    )
    matches = []
    documents: dict[str, dict[str, Any]] = {}
    for result in results:
        for match in result.matches:
            names = {"document_id": match.document_id, "filename": match.filename}
            documents.setdefault(match.document_id, {**names, "count": 0})["count"] += 1
            if as_json:
                matches.append(match.model_dump(mode="json"))
                continue
            line = f":{match.line}" if match.line else ""
            page = f", page {match.page}" if match.page else ""
            say(f"{match.filename}{line}{page}: {' '.join(match.text.split())}")
    if as_json:
        print_json(result.model_dump(mode="json") | {"matches": matches, "documents": list(documents.values())})
        return
    say(f"Found {counted(result.total, 'time')} in {counted(len(documents), 'document')}.")
    if result.message:
        complain(result.message)


def table(
    document_id: Annotated[str | None, Argument(metavar="[ID]")] = None,
    sql: Annotated[str | None, Argument(metavar="[SQL]")] = None,
    page: Annotated[int | None, Option(help="Only the tables on this page.")] = None,
    document: options.Documents = None,
    collection: options.Scope = None,
    path: options.PathPattern = None,
    metadata: options.MetadataFilter = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """List a document's tables, or print the rows of a SELECT over them. Without ID: documents, findings and cells."""
    # An id is one word, and a query never is.
    if sql is None and document_id and len(document_id.split()) > 1:
        document_id, sql = None, document_id
    target = open_target(store, url, stack=stack, workspace=workspace)
    scope = {"collection": collection or target.settings.collection, "path": path, "document_ids": document or None}
    filters = scope | {"metadata": metadata_filter(metadata), "page": page}
    result = whole("rows" if sql else "tables", target.library.table, document_id, sql, **filters)
    if as_json:
        print_json(result)
        return
    for each in result.tables:
        facts = [counted(each.row_count, "row"), f"page {each.page}" if each.page else None, each.scale]
        say(f"{each.name}  {each.title or ''}  ({', '.join(filter(None, facts))})")
        say("    " + ", ".join(f"{column.name} {column.type}" for column in each.columns))
    if sql:
        for row in [result.columns, *result.rows]:
            say(" | ".join("" if cell is None else str(cell) for cell in row))
    for warning in result.warnings:
        complain(f"warning: {warning}")
