"""What a caller asks for in an add, and what came of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from postil.catalog.model import DocumentRecord, Metadata, Outcome
from postil.errors import InvalidArgument
from postil.formats.assembly import clean

_MAX_FILENAME_CHARS = 500


@dataclass(frozen=True)
class Request:
    filename: str = ""
    """The name that the caller chose, if any."""
    collection: str = "default"
    source: str | None = None
    stamp: str | None = None
    """What a follower saw of the source."""
    metadata: Metadata = field(default_factory=dict)
    force_ocr: bool = False
    replaces: str | None = None
    bulk: bool = False
    keep_previous: bool = False
    own_name: str = ""
    """The name that the bytes came under. A new version keeps its history's instead."""
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    """Patterns for the members, should the bytes be an archive."""
    is_member: bool = False
    """The bytes come out of an archive, whose job has already opened all the archives in it that it will."""
    is_wanted: Callable[[], bool] = field(default=lambda: True, compare=False)
    """Asked at the last moment, so that a member of an overtaken archive does not undo the newer one."""

    def named(self, own_name: str) -> "Request":
        return replace(self, own_name=own_name)

    @property
    def name(self) -> str:
        """For a document that has none yet."""
        return checked_filename(self.filename or self.own_name or "untitled")

    def name_after(self, old_name: str) -> str | None:
        """For the next version of a document, if that is not to keep the old name."""
        if self.filename:
            return self.name
        old_suffix, suffix = PurePosixPath(old_name).suffix, PurePosixPath(self.own_name).suffix
        is_other_format = old_suffix[1:].isalpha() and suffix and suffix.lower() != old_suffix.lower()
        if self.replaces and is_other_format:
            return checked_filename(old_name.removesuffix(old_suffix) + suffix)
        return None


@dataclass(frozen=True)
class Admitted:
    document: DocumentRecord
    duplicate: bool
    outcome: Outcome = "unchanged"


def checked_filename(given: str) -> str:
    filename = " ".join(clean(given).splitlines()).strip()
    if not 0 < len(filename) <= _MAX_FILENAME_CHARS:
        raise InvalidArgument(f"`filename` must have from 1 to {_MAX_FILENAME_CHARS} characters.")
    return filename
