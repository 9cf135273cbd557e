"""Opens the compound files of Office 97 to 2003 and of Outlook."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import olefile

from postil.errors import PostilError, Unreadable


@contextmanager
def opened(file: io.BytesIO) -> Iterator[olefile.OleFileIO]:
    with parsing(), olefile.OleFileIO(file) as container:
        _check_length(container, file.getbuffer().nbytes)
        yield container


@contextmanager
def parsing() -> Iterator[None]:
    """The libraries for these files raise whatever they like on a damaged one."""
    try:
        yield
    except (PostilError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise damaged() from error


def check(data: bytes) -> None:
    """Refuses a file that is cut short."""
    with opened(io.BytesIO(data)):
        pass


def damaged() -> Unreadable:
    return Unreadable("The file is damaged or cut short. Save or download it again.")


def _check_length(container: olefile.OleFileIO, size: int) -> None:
    """Parsers fill the missing end of a stream with nothing, and follow a looping one as far as its stated size."""
    streams = [entry for entry in container.direntries if entry and entry.entry_type == olefile.STGTY_STREAM]
    if sum(entry.size for entry in streams) > size:
        raise damaged()
    for entry in streams:
        stream = container._open(entry.isectStart, entry.size)
        if stream.getbuffer().nbytes < entry.size:
            raise damaged()
