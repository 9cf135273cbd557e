"""The formats that Postil reads. A new one is a Reader, and an entry here."""

from dataclasses import dataclass
from importlib import import_module

from postil.documents.reader import Reader


@dataclass(frozen=True)
class OfficePackage:
    """What tells one kind of Office's ZIP packages from the others."""

    folder: str
    main_type: bytes


@dataclass(frozen=True)
class Format:
    media_type: str
    extensions: tuple[str, ...]
    """Folders offer files with these."""
    reader: str
    """`module:Class` under `readers`, imported on first use: parsers load slowly, and the zip Lambda has none."""
    signature: bytes | None = None
    """A regular expression for a binary file's first bytes."""
    package: OfficePackage | None = None
    told_by_extension: bool = False
    """Whether a file of text is taken to be of this format for its name, where its content leaves that open."""
    shown_as_pages: bool = False
    """Whether the viewer shows its pages as images, instead of its text."""


_OFFICE = "application/vnd.openxmlformats-officedocument"
FORMATS = {
    "pdf": Format(
        "application/pdf",
        (".pdf",),
        "pdf:PdfReader",
        signature=rb"[\xef\xbb\xbf\0 \t\r\n]*%PDF-",
        shown_as_pages=True,
    ),
    "docx": Format(
        f"{_OFFICE}.wordprocessingml.document",
        (".docx", ".docm", ".dotx"),
        "docx:DocxReader",
        package=OfficePackage("word", b"wordprocessingml.document.main"),
    ),
    "pptx": Format(
        f"{_OFFICE}.presentationml.presentation",
        (".pptx", ".pptm", ".ppsx", ".potx"),
        "pptx:PptxReader",
        package=OfficePackage("ppt", b"presentationml.presentation.main"),
    ),
    "xlsx": Format(
        f"{_OFFICE}.spreadsheetml.sheet",
        (".xlsx", ".xlsm", ".xltx"),
        "xlsx:XlsxReader",
        package=OfficePackage("xl", b"spreadsheetml.sheet.main"),
    ),
    "csv": Format("text/csv", (".csv", ".tsv"), "csv:CsvReader", told_by_extension=True),
    "html": Format("text/html", (".html", ".htm", ".xhtml"), "html:HtmlReader", told_by_extension=True),
    "markdown": Format(
        "text/markdown", (".md", ".markdown", ".mdx"), "markdown:MarkdownReader", told_by_extension=True
    ),
    "text": Format("text/plain", (".txt", ".text"), "text:TextReader"),
    "jpeg": Format(
        "image/jpeg", (".jpg", ".jpeg"), "image:ImageReader", signature=rb"\xff\xd8\xff", shown_as_pages=True
    ),
    "png": Format("image/png", (".png",), "image:ImageReader", signature=rb"\x89PNG\r\n\x1a\n", shown_as_pages=True),
    "tiff": Format(
        "image/tiff", (".tif", ".tiff"), "image:ImageReader", signature=rb"II[*+]\0|MM\0[*+]", shown_as_pages=True
    ),
    "svg": Format("image/svg+xml", (".svg",), "svg:SvgReader"),
}
EXTENSIONS = frozenset(extension for known in FORMATS.values() for extension in known.extensions)


def reader_for(format_name: str) -> Reader:
    module, name = FORMATS[format_name].reader.split(":")
    reader: Reader = getattr(import_module(f"postil.documents.readers.{module}"), name)()
    return reader
