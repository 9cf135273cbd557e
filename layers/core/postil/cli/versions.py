"""postil diff."""

import textwrap
from typing import Annotated

from typer import Argument, Option

from postil.cli import options
from postil.cli.annotations import place_in_words
from postil.cli.output import print_json, say
from postil.cli.target import open_target, whole
from postil.plurals import counted


def diff(
    document_id: Annotated[str, Argument(metavar="ID")],
    against: Annotated[str | None, Option(metavar="ID", help="The older one. Default: the one it replaced.")] = None,
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    url: options.Url = None,
    as_json: options.AsJson = False,
) -> None:
    """Show what a revision changed, added and removed."""
    library = open_target(store, url, stack=stack, workspace=workspace).library
    result = whole("changes", library.diff, document_id, against=against)
    if as_json:
        print_json(result)
        return
    for change in result.changes:
        shown = change.after or change.before
        assert shown is not None
        say(place_in_words(change.kind.capitalize(), shown.page, shown.section))
        if shown.header:
            say(f"  {shown.header}")
        for sign, side in (("- ", change.before), ("+ ", change.after)):
            if side:
                say(textwrap.indent(side.text + (" …" if "text" in (side.shortened or []) else ""), sign))
        say()
    say(f"{counted(result.total, 'change')} since document {result.against}")
