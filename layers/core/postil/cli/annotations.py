"""postil annotations."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from postil.application.exchanging import export_session
from postil.cli import options
from postil.cli.output import complain
from postil.cli.target import open_target
from postil.errors import InvalidArgument, StorageFull, classify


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
        return
    try:
        output.write_bytes(content)
    except OSError as error:
        if isinstance(meaning := classify(error), StorageFull):
            raise meaning from error
        raise InvalidArgument(f"{output} cannot be written ({error.strerror}). Give `-o` another path.") from None
    complain(f"Wrote {output}")
