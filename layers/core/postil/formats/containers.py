"""Looks inside the two containers of office files: ZIP, and the compound file of Microsoft's older formats."""

import errno
import io
import mmap
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from postil.errors import Encrypted, LimitExceeded, Unreadable
from postil.formats.registry import FORMATS


@dataclass(frozen=True)
class Foreign:
    """A kind of file that Postil does not read."""

    description: str
    save_as: str | None = None
    remedy: str = "Convert it."


UNKNOWN = Foreign("a kind of file")
ARCHIVE = Foreign("an archive", remedy="Unpack it, and add the files inside.")
ZIP = replace(ARCHIVE, description="a ZIP archive inside another file")
COMPOUND_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, struct.error)
"""What `zipfile` raises on damage."""

OFFICE_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""Office packs in no other way, and `zipfile` unpacks the others without a bound on memory."""

# Far more than any Office file needs. `zipfile` holds the whole directory in memory, at ten times this size.
_MAX_DIRECTORY_BYTES = 16 * 1024 * 1024
# Each read of a bucket is a request, and neighbouring members tend to be read together.
_BUFFER_BYTES = 1024 * 1024
_PACKAGES = {name: known.package for name, known in FORMATS.items() if known.package}
_MAX_PEEK_BYTES = 4 * 1024 * 1024
_COMPOUND_FORMATS = {name: known for name, known in FORMATS.items() if known.streams}


class _BoundedReader(io.BufferedReader):
    """`zipfile` asks for the whole directory at once, at whatever size the file's last bytes claim."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _MAX_DIRECTORY_BYTES:
            raise LimitExceeded(
                f"The archive holds too many files: their list may take {_MAX_DIRECTORY_BYTES:,} bytes. "
                "Pack it as several smaller archives."
            )
        return super().read(size)


@contextmanager
def open_zip(file: io.RawIOBase) -> Iterator[zipfile.ZipFile]:
    """In bounded memory."""
    with _BoundedReader(file, _BUFFER_BYTES) as reader:
        with zip_damage_reported():
            archive = zipfile.ZipFile(reader)
        with archive:
            yield archive


@contextmanager
def zip_damage_reported() -> Iterator[None]:
    try:
        yield
    except (*ZIP_ERRORS, OverflowError, OSError) as error:
        # A damaged offset makes `zipfile` seek outside the file. Any other OSError is the disk's.
        if isinstance(error, OSError) and error.errno != errno.EINVAL:
            raise
        raise Unreadable(
            "The file is damaged or cut short: it cannot be unpacked. Save or download it again."
        ) from None


def identify_zip(path: Path) -> str | Foreign:
    with path.open("rb", buffering=0) as file, open_zip(file) as archive, zip_damage_reported():
        return _identify_archive(archive)


def _identify_archive(archive: zipfile.ZipFile) -> str | Foreign:
    if any(entry.flag_bits & 1 for entry in archive.infolist()):
        raise locked()
    entries = {entry.filename.replace("\\", "/").lower(): entry for entry in archive.infolist()}

    def peek(name: str) -> bytes:
        if name not in entries or entries[name].compress_type not in OFFICE_METHODS:
            return b""
        with archive.open(entries[name]) as file:
            return file.read(_MAX_PEEK_BYTES)

    if media_type := peek("mimetype").strip().decode("latin-1"):
        if b":encryption-data" in peek("meta-inf/manifest.xml"):
            raise locked()
        named = (name for name, known in FORMATS.items() if known.names_itself and known.media_type in media_type)
        return next(named, UNKNOWN)
    if types := peek("[content_types].xml"):
        return _identify_package(list(entries), types)
    if any(name.endswith(".iwa") for name in entries):
        return Foreign("a Pages, Numbers or Keynote file", ".docx, .xlsx or .pptx")
    return ZIP


def _identify_package(parts: list[str], types: bytes) -> str | Foreign:
    # Folders come first: the types also list embedded files, and differ for templates and files with macros.
    for name, package in _PACKAGES.items():
        if any(part.startswith(f"{package.folder}/{package.part}") for part in parts):
            return name
    return next((name for name, package in _PACKAGES.items() if package.main_type in types), UNKNOWN)


def identify_compound(path: Path, suffix: str) -> str | Foreign:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        found = [name for name, known in _COMPOUND_FORMATS.items() if any(_has_stream(data, s) for s in known.streams)]
        if _has_stream(data, "EncryptedPackage") and not found:
            raise locked()
    # One file may embed another, and a truncated one shows no stream: then the name decides.
    named = [name for name in found or _COMPOUND_FORMATS if suffix in FORMATS[name].extensions]
    if named or found:
        return (named or found)[0]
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


def locked() -> Encrypted:
    return Encrypted("The file is encrypted. Open it, remove its password, save it, and add it again.")
