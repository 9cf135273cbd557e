"""postil doctor."""

import typer

from postil.application.doctor import examine
from postil.cli import options
from postil.cli.output import print_json, say
from postil.settings import load_settings


def doctor(
    store: options.Store = None,
    stack: options.Stack = None,
    workspace: options.Workspace = None,
    as_json: options.AsJson = False,
) -> None:
    """Check the store and its files, Tesseract, the model and the index, and give each remedy. Fetches the model."""
    checks = []
    for check in examine(load_settings(store=store, stack=stack, workspace=workspace)):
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
