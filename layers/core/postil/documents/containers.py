"""Looks inside the two containers that Office uses: ZIP, and the compound file of its legacy and locked files."""

import mmap
import struct
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from postil.documents.formats import FORMATS
from postil.errors import Encrypted, Unreadable


@dataclass(frozen=True)
class Foreign:
    """A kind of file that Postil does not read."""

    description: str
    save_as: str | None = None
    remedy: str = "Convert it."


UNKNOWN = Foreign("a kind of file")
ARCHIVE = Foreign("an archive", remedy="Unpack it, and add the files inside.")
LEGACY_WORD = Foreign("a legacy Word document (.doc)", ".docx")
LEGACY_EXCEL = Foreign("a legacy Excel workbook (.xls)", ".xlsx")
LEGACY_POWERPOINT = Foreign("a legacy PowerPoint presentation (.ppt)", ".pptx")

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, struct.error)
"""What `zipfile` raises on damage."""

OFFICE_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""Office packs in no other way, and `zipfile` unpacks the others without a bound on memory."""

# Far more than any Office file needs. `zipfile` holds the whole directory in memory, at ten times this size.
_MAX_DIRECTORY_BYTES = 16 * 1024 * 1024
_PACKAGES = {name: known.package for name, known in FORMATS.items() if known.package}
_MEDIA_TYPES = {
    b"opendocument.text": Foreign("an OpenDocument text", ".docx"),
    b"opendocument.spreadsheet": Foreign("an OpenDocument spreadsheet", ".xlsx"),
    b"opendocument.presentation": Foreign("an OpenDocument presentation", ".pptx"),
    b"epub": Foreign("an EPUB book", ".pdf or .html"),
}
_LEGACY_STREAMS = [
    ("WordDocument", ".do", LEGACY_WORD),
    ("PowerPoint Document", ".p", LEGACY_POWERPOINT),
    ("Workbook", ".xl", LEGACY_EXCEL),
    ("Book", ".xl", LEGACY_EXCEL),
]


def identify_zip(path: Path, head: bytes, tail: bytes) -> str | Foreign:
    if head[30:38] == b"mimetype":
        return next((foreign for sign, foreign in _MEDIA_TYPES.items() if sign in head[:200]), UNKNOWN)
    if _directory_bytes(tail) > _MAX_DIRECTORY_BYTES:
        return ARCHIVE
    try:
        with zipfile.ZipFile(path) as archive:
            if any(entry.flag_bits & 1 for entry in archive.infolist()):
                raise _locked()
            names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
            if "[content_types].xml" not in names:
                iwork = any(name.endswith(".iwa") for name in names)
                return Foreign("a Pages, Numbers or Keynote file", ".docx, .xlsx or .pptx") if iwork else ARCHIVE
            if archive.getinfo(names["[content_types].xml"]).compress_type not in OFFICE_METHODS:
                return ARCHIVE
            with archive.open(names["[content_types].xml"]) as file:
                types = file.read(4 * 1024 * 1024)
    # A damaged offset makes `zipfile` seek before the start of the file, which is an OSError.
    except (*ZIP_ERRORS, OSError):
        raise Unreadable(
            "The file is damaged or cut short: it cannot be unpacked. Save or download it again."
        ) from None
    if "xl/workbook.bin" in names:
        return Foreign("a binary Excel workbook (.xlsb)", ".xlsx")
    # Folders come first: the types also list embedded files, and differ for templates and files with macros.
    for name, package in _PACKAGES.items():
        if any(entry.startswith(f"{package.folder}/") for entry in names):
            return name
    return next((name for name, package in _PACKAGES.items() if package.main_type in types), UNKNOWN)


def _directory_bytes(tail: bytes) -> int:
    for signature, start, end in ((b"PK\x06\x06", 40, 48), (b"PK\x05\x06", 12, 16)):
        if (found := tail.rfind(signature)) >= 0 and (start == 12 or b"PK\x06\x07" in tail[found:]):
            return int.from_bytes(tail[found + start : found + end], "little")
    return 0


def identify_compound(path: Path, suffix: str) -> Foreign:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if _has_stream(data, "EncryptedPackage"):
            raise _locked()
        found = [(prefix, foreign) for stream, prefix, foreign in _LEGACY_STREAMS if _has_stream(data, stream)]
    # One legacy file may embed another, and a truncated one shows no stream: then the name decides.
    named = [foreign for prefix, foreign in found or [row[1:] for row in _LEGACY_STREAMS] if suffix.startswith(prefix)]
    if named or found:
        return named[0] if named else found[0][1]
    return Foreign("a legacy Microsoft Office file", ".docx, .xlsx, .pptx or .pdf")


def _has_stream(data: mmap.mmap, name: str) -> bool:
    """A directory entry is a name padded to 64 bytes, then its length, and starts at a multiple of 128."""
    encoded = f"{name}\0".encode("utf-16-le")
    at = -1
    for _ in range(10_000):
        if (at := data.find(encoded, at + 1)) < 0:
            break
        if at % 128 == 0 and data[at + 64 : at + 66] == len(encoded).to_bytes(2, "little"):
            return True
    return False


def _locked() -> Encrypted:
    return Encrypted("The file is encrypted. Open it, remove its password, save it, and add it again.")
