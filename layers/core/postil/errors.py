"""The failures that Postil reports. Every message names the cause and the remedy."""

import errno
import sqlite3
from collections.abc import Iterable
from typing import Any, ClassVar

DISK_FULL = "The disk is full. Free some space, then try again or run `postil retry`."
RECORDS_REMEDY = (
    "Restore the store from a backup. Without one, begin a new store and add the files again: "
    "each lies in the old one as WORKSPACE/documents/ID/original, under `blobs` if that is a folder."
)


class PostilError(Exception):
    code: ClassVar[str] = "internal"
    transient: ClassVar[bool] = False
    """Whether the same work may succeed if it is simply tried again."""

    def __init__(self, message: str, valid_options: Iterable[str] | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.valid_options = None if valid_options is None else list(valid_options)

    def as_json(self) -> dict[str, Any]:
        options = {} if self.valid_options is None else {"valid_options": self.valid_options}
        return {"code": self.code, "message": self.message, **options}


class InvalidArgument(PostilError):
    code = "invalid_argument"


class NotFound(PostilError):
    code = "not_found"

    def __init__(
        self, message: str, valid_options: Iterable[str] | None = None, superseded_by: str | None = None
    ) -> None:
        super().__init__(message, valid_options)
        self.superseded_by = superseded_by
        """The current version, if the document was replaced."""

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | ({"superseded_by": self.superseded_by} if self.superseded_by else {})


class Expired(PostilError):
    code = "expired"


class Conflict(PostilError):
    code = "conflict"


class ConfirmationRequired(PostilError):
    code = "confirmation_required"


class Forbidden(PostilError):
    code = "forbidden"


class UnsupportedFormat(PostilError):
    code = "unsupported_format"


class Encrypted(PostilError):
    code = "encrypted"


class Unreadable(PostilError):
    code = "unreadable"


class LimitExceeded(PostilError):
    code = "limit_exceeded"

    @classmethod
    def of(cls, what: str, setting: str, limit: int, remedy: str) -> "LimitExceeded":
        """`what` states the excess, such as "The file has 12,000 pages"; `setting` is a field of Settings."""
        return cls(f"{what}; the limit is {limit:,} (POSTIL_{setting.upper()}). {remedy}")


class StorageFull(PostilError):
    code = "storage_full"


class Unavailable(PostilError):
    code = "unavailable"
    transient = True


class SetupNeeded(Unavailable):
    """A program, model or extra is missing. Waiting does not help; `postil retry` does, once it is there."""

    transient = False


class Damaged(Unavailable):
    """A stored file is not what Postil wrote. Waiting does not help, so the message names the file and the remedy."""

    transient = False


class Internal(PostilError):
    transient = True


_BY_CODE = {kind.code: kind for kind in PostilError.__subclasses__()}


def from_json(error: dict[str, Any]) -> PostilError:
    if error["code"] == NotFound.code:
        return NotFound(error["message"], error.get("valid_options"), error.get("superseded_by"))
    return _BY_CODE.get(error["code"], Internal)(error["message"], error.get("valid_options"))


def classify(error: BaseException) -> PostilError:
    """The one place that tells what any exception means to a user, and whether to try again."""
    if isinstance(error, PostilError):
        return error
    if _is_disk_full(error):
        return StorageFull(DISK_FULL)
    if isinstance(error, MemoryError):
        return LimitExceeded("There is not enough memory for this file. Split it, or give Postil more memory.")
    if isinstance(error, ImportError):
        return SetupNeeded(
            f"The Python module {error.name or 'that this needs'} is missing or cannot be loaded. "
            "Install Postil again, and run `postil retry`."
        )
    if isinstance(error, OSError | sqlite3.OperationalError):
        return Unavailable(f"The store could not be used ({error}). Try again; if it lasts, run `postil doctor`.")
    return Internal(f"Postil met an unexpected {type(error).__name__}. Try again; the server's log has the details.")


def _is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_IOERR_SHMSIZE:
        return True
    # Otherwise SQLite and the Rust libraries report it in words alone.
    words = str(error).lower()
    return any(sign in words for sign in ("no space left on device", "disk is full", "disk quota exceeded"))
