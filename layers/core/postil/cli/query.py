"""search, read, outline, show and status."""

import textwrap
from itertools import chain, islice
from typing import Annotated

from typer import Argument, Option

from postil.cli import options
from postil.cli.metadata import metadata_filter
from postil.cli.output import describe, print_json, say
from postil.cli.target import open_target, pages, whole
from postil.plurals import counted


def search(
    query: Annotated[str | None, Argument(help="A question, or words to look for.")] = None,
    field: Annotated[str | None, Option(metavar="NAME", help="Look for the evidence of this field.")] = None,
    top_k: Annotated[int | None, Option("--top-k", "-k", help="How many passages. Default: 10, or 2 of each.")] = None,
    min_relevance: Annotated[float | None, Option(help="The lowest score to show, from 0 to 1.")] = None,
    per_document: Annotated[int | None, Option(help="At most this many from one document.")] = None,
    each_document: Annotated[bool, Option("--each-document", help="Ask every document on its own.")] = False,
    brief: Annotated[bool, Option("--brief", help="Only each passage's best 300 characters.")] = False,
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
    """Find the passages that answer a question."""
    target = open_target(store, url, stack=stack, workspace=workspace)
    result, *later = pages(
        target.library.search,
        query,
        field=field,
        top_k=top_k,
        min_relevance=min_relevance,
        per_document=per_document,
        each_document=each_document,
        detail="brief" if brief else "full",
        collection=collection or target.settings.collection,
        path=path,
        document_ids=document or None,
        metadata=metadata_filter(metadata),
        section_id=section,
    )
    for page in later:
        result.results += page.results
        result.more |= page.more
        if result.without_hits is not None:
            result.without_hits += page.without_hits or []
    result.next_cursor = None
    result.weak = bool(result.results) and all(hit.weak for hit in result.results)
    if as_json:
        print_json(result)
        return
    if result.about:
        say(f"Taken to be about: {', '.join(each.filename for each in result.about)}\n")
    if result.corrected_query:
        say(f"Searched for: {result.corrected_query}\n")
    for rank, hit in enumerate(result.results, 1):
        place = [hit.filename]
        if hit.page:
            place.append(f"page {hit.page}")
        if hit.line:
            place.append(f"line {hit.line}")
        if hit.section:
            place.append(" > ".join(hit.section))
        say(f"{rank}. {', '.join(place)}  (score {hit.score:.2f}{', weak' * hit.weak}, document {hit.document_id})")
        say(textwrap.indent(hit.text, "   ") + "\n")
    if result.without_hits:
        say(f"No hit in: {', '.join(each.filename for each in result.without_hits)}")
    if result.pending and result.results:
        say(f"The answer may improve. Documents that are still being added: {result.pending:,}.")
    if result.more:
        say("More passages are relevant. Raise --top-k, or get every mention with `postil find`.")
    if result.message:
        say(result.message)


def read(
    document_id: Annotated[str, Argument(metavar="ID")],
    page: Annotated[int | None, Option(help="Only this page.")] = None,
    section: Annotated[
        str | None, Option(help="Only this section: a number such as 8.2, a title, or an id from `postil outline`.")
    ] = None,
    line: Annotated[int | None, Option(help="From this line of a plain-text file.")] = None,
    end_line: Annotated[int | None, Option(help="Up to and including this line.")] = None,
    start: Annotated[int | None, Option(help="From this character.")] = None,
    end: Annotated[int | None, Option(help="Up to this character.")] = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Print a document as Markdown."""
    target = open_target(store, url, stack=stack, workspace=workspace)
    place = {"page": page, "line": line, "end_line": end_line, "start": start, "end": end}
    named = {"section_id" if section and section.startswith(f"{document_id}-") else "section": section}
    parts = list(pages(target.library.read, document_id, **place, **named))
    text = "".join(part.text for part in parts)
    if as_json:
        print_json(parts[-1].model_copy(update={"text": text, "start": parts[0].start}))
    else:
        say(text)


def outline(
    document_id: Annotated[str, Argument(metavar="ID")],
    max_depth: Annotated[int, Option(help="How many levels.")] = 4,
    section: options.Section = None,
    brief: Annotated[bool, Option("--brief", help="Only ids, titles, depths and pages.")] = False,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Print a document's table of contents."""
    target = open_target(store, url, stack=stack, workspace=workspace)
    wanted = {"max_depth": max_depth, "section_id": section, "detail": "brief" if brief else "full"}
    index = whole("entries", target.library.get_document_index, document_id, **wanted)
    if as_json:
        print_json(index)
        return
    for entry in index.entries:
        indent = "  " * (entry.depth - 1)
        page = f"page {entry.page}, " if entry.page else ""
        say(f"{indent}{entry.title}  ({page}{entry.section_id})")
        if entry.long_description:
            say(textwrap.indent(entry.long_description, f"{indent}  | "))
    if index.message:
        say(index.message)


def show(
    document_id: Annotated[str | None, Argument(metavar="[ID]")] = None,
    status: Annotated[str | None, Option(help="Only documents in this state, such as failed.")] = None,
    source: Annotated[str | None, Option(help="Only documents from this path or URL.")] = None,
    limit: Annotated[int | None, Option(min=1, help="At most this many.")] = None,
    name: Annotated[str | None, Option(help="Only documents with this in their filename.")] = None,
    collection: options.Scope = None,
    path: options.PathPattern = None,
    document: options.Documents = None,
    metadata: options.MetadataFilter = None,
    has_warnings: Annotated[bool, Option("--has-warnings", help="Only documents with warnings.")] = False,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """List documents, newest first."""
    target = open_target(store, url, stack=stack, workspace=workspace)
    scope = collection or target.settings.collection
    listing = pages(
        target.library.show,
        document_id,
        collection=scope,
        path=path,
        document_ids=document or None,
        metadata=metadata_filter(metadata),
        has_warnings=has_warnings or None,
        name=name,
        status=status,
        source=source,
        limit=500,
    )
    first = next(listing)
    every_document = chain.from_iterable(page.documents for page in chain([first], listing))
    documents = list(islice(every_document, limit))
    if as_json:
        print_json(first.model_copy(update={"documents": documents, "next_cursor": None}))
        return
    for each in documents:
        describe(each)
    shown = f", {len(documents):,} shown" if len(documents) < first.total else ""
    say(counted(first.total, "document") + shown)
    if first.message:
        say(first.message)


def status(
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Count what the library holds."""
    from rich.filesize import decimal

    result = whole("collections", open_target(store, url, stack=stack, workspace=workspace).library.status)
    if as_json:
        print_json(result)
        return
    say(
        f"Documents    {result.document_count:,} ready, "
        f"{result.pending_count:,} pending, {result.failed_count:,} failed"
    )
    say(f"Passages     {result.chunk_count:,}")
    say(f"Size         {decimal(result.total_size_bytes)} of originals, {decimal(result.storage_bytes)} stored")
    names = ", ".join(f"{each.name} ({each.document_count:,})" for each in result.collections)
    say(f"Collections  {names or 'none; add documents with `postil add`'}")
    say(f"Model        {result.model}")
