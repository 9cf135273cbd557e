"""Calls anydoc, and words its failures.

Only `to_document` is used. It runs on this machine, whereas `to_markdown` has an option that sends the file away.
"""

import io
import zipfile
from collections.abc import Callable

import anydoc

from postil.errors import LimitExceeded
from postil.formats import compound, containers
from postil.formats.office.package import Damaged, Package
from postil.text.model import Original

_MAX_PART_BYTES = 128 * 1024 * 1024
_MAX_PACKAGE_BYTES = 512 * 1024 * 1024
"""These two are anydoc's own limits. Checking them first saves unpacking what it would refuse."""


def parse(data: bytes, kind: anydoc.Format) -> anydoc.Document:
    try:
        return anydoc.to_document(data, kind)
    except anydoc.EncryptedError:
        raise containers.locked() from None
    except anydoc.ResourceLimitError as error:
        raise _too_large(str(error)) from None
    except anydoc.ConvertError as error:
        raise compound.damaged() from error
    except BaseException as error:
        # A panic in Rust arrives as an exception that cannot be imported, and that `except Exception` lets by.
        if type(error).__name__ == "PanicException":
            raise compound.damaged() from None
        raise


def repack(original: Original, mend: Callable[[str, bytes], bytes]) -> bytes:
    """The file's ZIP again, with what `mend` makes of each part's name and content.

    Every part's checksum is tested on the way, because anydoc passes over a damaged part in silence.
    """
    packed = io.BytesIO()
    with zipfile.ZipFile(original.path) as archive, zipfile.ZipFile(packed, "w") as copy:
        entries = {entry.filename: entry for entry in _checked_entries(archive, original) if not entry.is_dir()}
        for name, entry in entries.items():
            copy.writestr(zipfile.ZipInfo(name), mend(name, _unpack(archive, entry)))
    return packed.getvalue()


def check_part(size: int) -> None:
    if size > _MAX_PART_BYTES:
        raise _too_large(f"one part unpacks to {size:,} bytes, and the limit is {_MAX_PART_BYTES:,}")


def _checked_entries(archive: zipfile.ZipFile, original: Original) -> list[zipfile.ZipInfo]:
    # Opening it as a package applies the limit on unpacking.
    Package(archive, original)
    sizes = [entry.file_size for entry in archive.infolist()]
    check_part(max(sizes, default=0))
    if sum(sizes) > _MAX_PACKAGE_BYTES:
        raise _too_large(f"it unpacks to {sum(sizes):,} bytes, and the limit is {_MAX_PACKAGE_BYTES:,}")
    return archive.infolist()


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.compress_type not in containers.OFFICE_METHODS:
        raise Damaged(entry.filename)
    try:
        with archive.open(entry) as file:
            # Asking for a size keeps a part that lies about its own from filling the memory.
            return file.read(entry.file_size + 1)
    except (*containers.ZIP_ERRORS, OSError, RuntimeError):
        raise Damaged(entry.filename) from None


def _too_large(reason: str) -> LimitExceeded:
    return LimitExceeded(
        f"The file is too large for the reader of its format ({reason[:200]}). "
        "Split it, or save it as .docx, .xlsx or .pptx."
    )
