"""The `postil` command."""

import atexit
import gc


def main() -> None:
    # Importing LanceDB makes very many objects that all stay. Collecting among them slows a command, and its exit too.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # Imported here, so that a worker process does not load the commands.
    from postil.cli.app import run

    run()
