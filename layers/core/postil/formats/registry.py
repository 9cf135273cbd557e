"""The formats that Postil reads. A new one is a Reader, and an entry here."""

from dataclasses import dataclass
from importlib import import_module

from postil.formats.reader import Reader


@dataclass(frozen=True)
class OfficePackage:
    """What tells one kind of Office's ZIP packages from the others."""

    folder: str
    main_type: bytes
    part: str = ""
    """A part in that folder, where the folder alone does not tell."""


@dataclass(frozen=True)
class Format:
    media_type: str
    extensions: tuple[str, ...]
    reader: str
    """`module:Class` in this package, imported on first use: parsers load slowly, and the zip Lambda has none."""
    signature: bytes | None = None
    """A regular expression for a binary file's first bytes."""
    package: OfficePackage | None = None
    streams: tuple[str, ...] = ()
    """A compound file that has a stream of one of these names is of this format."""
    names_itself: bool = False
    """Whether it is a ZIP whose part `mimetype` holds the media type."""
    opening: str | None = None
    """A regular expression for how a file of text begins. It counts where the file's name tells nothing."""
    told_by_extension: bool = False
    """Whether a file of text is taken to be of this format for its name, where its content leaves that open."""
    shown_as_pages: bool = False
    """Whether the viewer shows its pages as images, instead of its text."""
    taken_from_folders: bool = True
    """Whether a folder offers files with its extensions without being asked to."""


_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPENDOCUMENT = "application/vnd.oasis.opendocument"
# Headers only, of which one names the sender and one is of a kind that no one types.
_HEADERS = r"(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)*?"
_MAIL = rf"(?i)(?:From .*+\n)?(?={_HEADERS}From:){_HEADERS}(?:MIME-Version|Message-ID|Received):"
MAILBOX_SEPARATOR = r"From \S++ (?=[^\n]{0,60}\d:\d\d)[^\n]*+\n(?=[!-9;-~]++:)"
"""The line before each message of a mailbox. It has a time of day, and a header follows it."""
FORMATS = {
    "pdf": Format(
        "application/pdf",
        (".pdf",),
        "pdf.reader:PdfReader",
        signature=rb"[\xef\xbb\xbf\0 \t\r\n]*%PDF-",
        shown_as_pages=True,
    ),
    "docx": Format(
        f"{_OFFICE}.wordprocessingml.document",
        (".docx", ".docm", ".dotx"),
        "office.docx:DocxReader",
        package=OfficePackage("word", b"wordprocessingml.document.main"),
    ),
    "pptx": Format(
        f"{_OFFICE}.presentationml.presentation",
        (".pptx", ".pptm", ".ppsx", ".potx"),
        "office.pptx:PptxReader",
        package=OfficePackage("ppt", b"presentationml.presentation.main"),
    ),
    "xlsb": Format(
        "application/vnd.ms-excel.sheet.binary.macroEnabled.12",
        (".xlsb",),
        "sheets.xlsb:XlsbReader",
        package=OfficePackage("xl", b"sheet.binary.macroEnabled.main", part="workbook.bin"),
    ),
    "xlsx": Format(
        f"{_OFFICE}.spreadsheetml.sheet",
        (".xlsx", ".xlsm", ".xltx"),
        "sheets.xlsx:XlsxReader",
        package=OfficePackage("xl", b"spreadsheetml.sheet.main"),
    ),
    "doc": Format("application/msword", (".doc",), "legacy.doc:DocReader", streams=("WordDocument",)),
    "ppt": Format(
        "application/vnd.ms-powerpoint", (".ppt", ".pps"), "legacy.ppt:PptReader", streams=("PowerPoint Document",)
    ),
    "xls": Format(
        "application/vnd.ms-excel",
        (".xls", ".xlt"),
        "sheets.xls:XlsReader",
        signature=rb"\x09[\0\x02\x04][\x04\x06]\0..\x10\0",
        streams=("Workbook", "Book", "WORKBOOK", "BOOK"),
    ),
    "odt": Format(f"{_OPENDOCUMENT}.text", (".odt", ".ott"), "legacy.odt:OdtReader", names_itself=True),
    "odp": Format(f"{_OPENDOCUMENT}.presentation", (".odp", ".otp"), "legacy.odp:OdpReader", names_itself=True),
    "ods": Format(f"{_OPENDOCUMENT}.spreadsheet", (".ods", ".ots"), "sheets.ods:OdsReader", names_itself=True),
    "rtf": Format("application/rtf", (".rtf",), "legacy.rtf:RtfReader", signature=rb"\{\\rtf", opening=r"\s*\{\\rtf"),
    "epub": Format("application/epub+zip", (".epub",), "legacy.epub:EpubReader", names_itself=True),
    "mbox": Format(
        "application/mbox", (".mbox",), "mail.eml:EmlReader", opening=MAILBOX_SEPARATOR, told_by_extension=True
    ),
    "eml": Format("message/rfc822", (".eml",), "mail.eml:EmlReader", opening=_MAIL, told_by_extension=True),
    "msg": Format("application/vnd.ms-outlook", (".msg",), "mail.msg:MsgReader", streams=("__properties_version1.0",)),
    "ipynb": Format(
        "application/x-ipynb+json",
        (".ipynb",),
        "plain.notebook:NotebookReader",
        opening=r'(?s)\s*\{\s*"(?:cells|metadata|nbformat\w*)"\s*:.*?"cell_type"\s*:',
        told_by_extension=True,
    ),
    "json": Format(
        "application/json",
        (".json", ".jsonl", ".ndjson"),
        "plain.json:JsonReader",
        opening=r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:',
        told_by_extension=True,
        taken_from_folders=False,
    ),
    "csv": Format("text/csv", (".csv", ".tsv"), "sheets.csv:CsvReader", told_by_extension=True),
    "html": Format("text/html", (".html", ".htm", ".xhtml"), "web.html:HtmlReader", told_by_extension=True),
    "markdown": Format("text/markdown", (".md", ".markdown"), "plain.markdown:MarkdownReader", told_by_extension=True),
    "mdx": Format("text/mdx", (".mdx",), "plain.mdx:MdxReader", told_by_extension=True),
    "rst": Format("text/x-rst", (".rst",), "plain.rst:RstReader", told_by_extension=True),
    "text": Format("text/plain", (".txt", ".text"), "plain.text:TextReader"),
    "jpeg": Format(
        "image/jpeg", (".jpg", ".jpeg"), "images.image:ImageReader", signature=rb"\xff\xd8\xff", shown_as_pages=True
    ),
    "png": Format(
        "image/png", (".png",), "images.image:ImageReader", signature=rb"\x89PNG\r\n\x1a\n", shown_as_pages=True
    ),
    "tiff": Format(
        "image/tiff",
        (".tif", ".tiff"),
        "images.image:ImageReader",
        signature=rb"II[*+]\0|MM\0[*+]",
        shown_as_pages=True,
    ),
    "webp": Format(
        "image/webp", (".webp",), "images.image:ImageReader", signature=rb"RIFF.{4}WEBPVP8", shown_as_pages=True
    ),
    "heic": Format(
        "image/heic",
        (".heic", ".heif"),
        "images.image:ImageReader",
        signature=rb"\0.{3}ftyp(?:he[iv][cxms]|m[is]f1(?!.{0,24}avif))",
        shown_as_pages=True,
    ),
    "gif": Format(
        "image/gif",
        (".gif",),
        "images.image:ImageReader",
        signature=rb"GIF8[79]a.{0,800}?[\0-\x08]",
        shown_as_pages=True,
    ),
    "bmp": Format("image/bmp", (".bmp",), "images.image:ImageReader", signature=rb"BM.{4}\0{4}", shown_as_pages=True),
    "svg": Format("image/svg+xml", (".svg",), "images.svg:SvgReader"),
}
EXTENSIONS = frozenset(
    extension for known in FORMATS.values() if known.taken_from_folders for extension in known.extensions
)
"""Those that folders offer."""
SHEETS = frozenset({"csv", "ods", "xls", "xlsb", "xlsx"})
"""Their rows do not say where a table or its header begins."""


def reader_for(format_name: str) -> Reader:
    module, name = FORMATS[format_name].reader.split(":")
    reader: Reader = getattr(import_module(f"postil.formats.{module}"), name)()
    return reader
