"""annotations."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from postil.annotation.export import ExportFile
from postil.cli import options
from postil.cli.output import complain
from postil.cli.target import Local, Target, open_target
from postil.errors import InvalidArgument, StorageFull, Unavailable, classify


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
    # Fetched whole before the file is opened, so that a failure leaves an earlier export as it was.
    content = b"".join(_export(open_target(store, url, stack=stack, workspace=workspace), session_id, include_source))
    if output is None:
        sys.stdout.buffer.write(content)
        return
    try:
        output.write_bytes(content)
    except OSError as error:
        if isinstance(meaning := classify(error), StorageFull):
            raise meaning from error
        raise InvalidArgument(f"{output} cannot be written ({error.strerror}). Give `-o` another path.") from None
    complain(f"Wrote {output}")


def _export(target: Target, session_id: str, include_source: bool) -> Iterator[bytes]:
    """The file itself: the tool's pages may shorten a long chunk."""
    if isinstance(target, Local):
        file = ExportFile.write(target.workspace.sessions.open(session_id), include_source)
        yield from target.workspace.backends.blobs.stream(file.key)
        return
    import httpx2

    link = target.call("export_annotations", session_id=session_id, include_source=include_source)["download_url"]
    try:
        yield httpx2.get(link, timeout=60).raise_for_status().content
    except httpx2.HTTPError as error:
        raise Unavailable(f"The export could not be downloaded ({type(error).__name__}). Try again.") from error
