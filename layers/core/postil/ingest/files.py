"""Local files: which may be read, and how one is taken in."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from postil.errors import Forbidden, InvalidArgument, LimitExceeded, NotFound, Unreadable
from postil.settings import Settings


def source_name(path: Path | str) -> str:
    """A path as valid Unicode, whatever bytes the file system holds."""
    return os.fsencode(path).decode(errors="backslashreplace")


def is_local(source: str) -> bool:
    return "://" not in source


def is_missing(source: str) -> bool:
    """Whether the source is a path at which there certainly is no file."""
    # A name that is not UTF-8 is stored with escapes, and cannot be looked up by them.
    if not is_local(source) or not Path(source).is_absolute() or "\\x" in source:
        return False
    try:
        os.lstat(source)
    except (FileNotFoundError, NotADirectoryError):
        # What lies in an archive cannot be looked up either. An uploaded archive's members have relative sources.
        return not any(map(os.path.isfile, Path(source).parents))
    except OSError:
        return False
    return False


def resolved(path: Path | str) -> Path:
    return Path(path).expanduser().resolve()


class AllowedFolders:
    """What `file_path` may read: whatever lies in `folders`, but nothing in `barred`."""

    def __init__(self, folders: Sequence[Path], barred: Sequence[Path] = ()) -> None:
        self._given, self._given_as_barred = folders, barred

    @cached_property
    def folders(self) -> list[Path]:
        """Each request has its AllowedFolders, and few name a file, so the disk is asked only then."""
        return [resolved(folder) for folder in self._given]

    @cached_property
    def _barred(self) -> list[Path]:
        return [resolved(folder) for folder in self._given_as_barred]

    def resolve(self, file_path: str) -> Path:
        try:
            given = Path(file_path).expanduser()
            # A relative path is looked for in the working folder, and then in each allowed one.
            places = [given.resolve(), *((folder / given).resolve() for folder in self.folders)]
        except (ValueError, RuntimeError, OSError):
            raise InvalidArgument("`file_path` is not a valid path.") from None
        allowed = [place for place in places if self._allows(place)]
        if not allowed:
            raise Forbidden(
                "That path is outside the folders that this server allows you (links are followed). "
                "Start it with `--allow DIR`, or send the file with knowledge-upload.",
                [source_name(folder) for folder in self.folders if self._allows(folder)],
            )
        return next((place for place in allowed if os.path.lexists(place)), allowed[0])

    def _allows(self, path: Path) -> bool:
        """The nearest folder above the path decides."""
        for folder in (path, *path.parents):
            if folder in self._barred:
                return False
            if folder in self.folders:
                return True
        return False


class AnyFolder(AllowedFolders):
    """For a caller in this very process, who can read the file anyway."""

    def __init__(self) -> None:
        super().__init__([])

    def _allows(self, path: Path) -> bool:
        return True


def check_size(size: int, settings: Settings) -> None:
    if size == 0:
        raise Unreadable("The file is empty. Add it once it has content.")
    if size > settings.max_file_bytes:
        raise LimitExceeded.of(f"The file has {size:,} bytes", "max_file_bytes", settings.max_file_bytes, "Split it.")


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def snapshot(path: Path, settings: Settings) -> Iterator[Path]:
    """A private copy, so that what is hashed is what is stored even if the file is being written."""
    name = source_name(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InvalidArgument(f"{name} is not a file. To add a folder, run `postil add` on it.")
        check_size(status.st_size, settings)
        original = path.open("rb")
    except PermissionError:
        raise Forbidden(f"Postil may not read {name}. Change the file's permissions.") from None
    except OSError as error:
        raise NotFound(f"{name} cannot be opened ({error.strerror}). Check the path.") from None
    with original, TemporaryDirectory(prefix="postil-") as folder:
        copy = Path(folder, "original")
        with copy.open("wb") as file:
            shutil.copyfileobj(original, file)
        yield copy
