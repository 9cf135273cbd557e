"""postil doctor."""

from itertools import chain

import typer

from postil.application.upkeep.doctor import examine
from postil.cli import options
from postil.cli.output import print_json, say
from postil.settings import load_settings


def doctor(
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    as_json: options.AsJson = False,
) -> None:
    """Check the store and its files, OCR, the model and the index, and give each remedy. Fetches the model.

    On a stack, also check that strangers are refused, that clients can sign in, and that a scan can be added, found
    and removed.
    """
    settings = load_settings(store=store, stack=stack, workspace=workspace)
    results = examine(settings)
    if settings.stack:
        # Importing this loads an HTTP client and Pillow, which other commands do not need.
        from postil.cli.stack_checks import examine_deployment

        results = chain(results, examine_deployment(settings))
    checks = []
    for check in results:
        checks.append(check)
        if not as_json:
            verdict = "ok" if check.ok else "FAULT"
            first, *details = check.message.splitlines()
            say(f"{verdict:<6} {check.name:<10} {first}")
            for line in details:
                say(f"{'':<18}{line}")
    if as_json:
        print_json({"checks": [check.model_dump() for check in checks]})
    if not all(check.ok for check in checks):
        raise typer.Exit(1)
