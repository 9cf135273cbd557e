"""The formats that Postil reads, and how a file's content tells which it is."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePath

from postil.documents.reader import Reader
from postil.errors import UnsupportedFormat


@dataclass(frozen=True)
class Format:
    media_type: str
    extensions: tuple[str, ...]
    reader: str
    """`module:Class` under `readers`, imported on first use: parsers load slowly, and the zip Lambda has none."""
    renders: bool = False
    """Whether its pages can be shown as images."""


FORMATS = {
    "pdf": Format("application/pdf", (".pdf",), "pdf:PdfReader", renders=True),
    "markdown": Format("text/markdown", (".md", ".markdown"), "markdown:MarkdownReader"),
    "text": Format("text/plain", (".txt", ".text"), "text:TextReader"),
}
EXTENSIONS = frozenset(extension for known in FORMATS.values() for extension in known.extensions)


def reader_for(format_name: str) -> Reader:
    module, name = FORMATS[format_name].reader.split(":")
    reader: Reader = getattr(import_module(f"postil.documents.readers.{module}"), name)()
    return reader


def detect(path: Path, filename: str) -> str:
    """A key of FORMATS. Cheap and safe enough for a request: it runs no parser."""
    with path.open("rb") as file:
        head = file.read(8192)
    if b"%PDF-" in head[:1024]:
        return "pdf"
    if b"\0" not in head or head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "markdown" if PurePath(filename).suffix.lower() in FORMATS["markdown"].extensions else "text"
    raise UnsupportedFormat(
        f"This is not a format that Postil reads. Convert it to one of: {', '.join(FORMATS)}.", FORMATS
    )
