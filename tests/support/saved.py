"""Reads a document that a test has in memory."""

import tempfile
from pathlib import Path

from tests.support.reading import read


def read_bytes(data, filename, **settings):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, filename)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read(path, **settings)


def lines(assembly):
    return [line for line in assembly.reading.text.split("\n") if line]


def headings(assembly):
    return [(span.level, assembly.reading.title(span)) for span in assembly.reading.spans if span.kind == "heading"]


def of_kind(assembly, kind):
    return [assembly.reading.of(span) for span in assembly.reading.spans if span.kind == kind]
