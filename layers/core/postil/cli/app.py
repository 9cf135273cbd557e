"""Gathers the commands, and turns failures into messages and exit statuses."""

import io
import json
import logging
import os
import sys
from typing import Annotated

import typer

from postil.cli import add, annotations, answers, doctor, exchange, findings, keys, maintain, query, serve, versions
from postil.cli.output import complain
from postil.errors import Internal, InvalidArgument, classify
from postil.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (
    serve.serve,
    add.add,
    query.search,
    answers.find,
    answers.table,
    query.read,
    query.outline,
    query.show,
    query.status,
    versions.diff,
    annotations.annotations,
    annotations.list_annotations,
    annotations.list_sessions,
    findings.define_fields,
    findings.record_findings,
    findings.get_findings,
    findings.review_finding,
    exchange.export,
    maintain.update,
    maintain.remove,
    maintain.clear,
    maintain.retry,
    maintain.reread,
    maintain.reindex,
    doctor.doctor,
):
    app.command()(_command)
app.command("import")(exchange.import_)
app.add_typer(keys.commands, name="keys")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _postil(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """A document library for AI agents at one MCP URL."""


def run() -> None:
    # The products here are tiny. BLAS threads would only spin, and take the cores from the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Documents hold any character. A pipe gets them all, and a terminal at least their numbers.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        app(prog_name="postil")
    except Exception as cause:
        error = classify(cause)
        if isinstance(error, Internal) and error is not cause:
            logging.exception("Unexpected failure")
        if "--json" in sys.argv:
            print(json.dumps({"error": error.as_json()}))
        complain(f"Error: {error.message}")
        sys.exit(2 if isinstance(error, InvalidArgument) else 1)
