"""The `postil` command."""

import gc


def main() -> None:
    # Importing LanceDB makes very many objects that all stay, and collecting among them slows every command.
    gc.set_threshold(200_000)
    # Imported here, so that a worker process does not load the commands.
    from postil.cli.app import run

    run()
