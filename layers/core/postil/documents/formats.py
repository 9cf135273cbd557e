"""The formats that Postil reads, and how a file's content tells which it is."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from postil.documents.detection import identify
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


_OFFICE = "application/vnd.openxmlformats-officedocument"
FORMATS = {
    "pdf": Format("application/pdf", (".pdf",), "pdf:PdfReader", renders=True),
    "docx": Format(f"{_OFFICE}.wordprocessingml.document", (".docx", ".docm", ".dotx"), "docx:DocxReader"),
    "pptx": Format(f"{_OFFICE}.presentationml.presentation", (".pptx", ".pptm", ".ppsx", ".potx"), "pptx:PptxReader"),
    "xlsx": Format(f"{_OFFICE}.spreadsheetml.sheet", (".xlsx", ".xlsm", ".xltx"), "xlsx:XlsxReader"),
    "csv": Format("text/csv", (".csv", ".tsv"), "csv:CsvReader"),
    "html": Format("text/html", (".html", ".htm", ".xhtml"), "html:HtmlReader"),
    "markdown": Format("text/markdown", (".md", ".markdown"), "markdown:MarkdownReader"),
    "text": Format("text/plain", (".txt", ".text"), "text:TextReader"),
    "jpeg": Format("image/jpeg", (".jpg", ".jpeg"), "image:ImageReader", renders=True),
    "png": Format("image/png", (".png",), "image:ImageReader", renders=True),
    "tiff": Format("image/tiff", (".tif", ".tiff"), "image:ImageReader", renders=True),
    "svg": Format("image/svg+xml", (".svg",), "svg:SvgReader", renders=True),
}
EXTENSIONS = frozenset(extension for known in FORMATS.values() for extension in known.extensions)


def reader_for(format_name: str) -> Reader:
    module, name = FORMATS[format_name].reader.split(":")
    reader: Reader = getattr(import_module(f"postil.documents.readers.{module}"), name)()
    return reader


def detect(path: Path, filename: str) -> str:
    """A key of FORMATS. Cheap and safe enough for a request: it runs no parser."""
    found = identify(path, filename)
    if isinstance(found, str):
        return found
    remedy = f"Save it as {found.save_as}, and add that." if found.save_as else found.remedy
    raise UnsupportedFormat(
        f"This is {found.description} that Postil does not read. {remedy} The formats are: {', '.join(FORMATS)}.",
        FORMATS,
    )
