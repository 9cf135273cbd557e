"""Lets a reader have another one read a file that it holds in memory."""

import codecs
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from postil.formats.registry import reader_for
from postil.settings import Settings
from postil.text.model import Original, Part


@contextmanager
def as_file(data: bytes, filename: str, settings: Settings, force_ocr: bool = False) -> Iterator[Original]:
    """The name is only told to the reader. It never becomes a path."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "enclosed")
        path.write_bytes(data)
        yield Original(path, filename, settings, force_ocr)


def read_html(page: str, settings: Settings) -> Part:
    # The byte order mark overrules the encoding that the page may still declare.
    with as_file(codecs.BOM_UTF8 + page.encode(errors="replace"), "page.html", settings) as original:
        return reader_for("html").extract(original, None)
