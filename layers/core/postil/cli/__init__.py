"""The `postil` command."""


def main() -> None:
    # Imported here, so that a worker process does not load the commands.
    from postil.cli.app import run

    run()
