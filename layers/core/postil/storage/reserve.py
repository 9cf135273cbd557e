"""Room that a store holds back on its disk. Even to list or remove documents, SQLite has to write a little."""

import random
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from postil.errors import DISK_FULL, StorageFull, classify

T = TypeVar("T")

# It is spent a piece at a time, since whatever filled the disk may take all that is left over.
_PIECES = 32
# SQLite's shared memory needs 32 KB for each open file.
_PIECE_BYTES = 64 * 1024
_FREE_BYTES_TO_REFILL = 4 * _PIECES * _PIECE_BYTES


class Reserve:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pieces = [folder / str(number) for number in range(_PIECES)]

    def refill(self) -> None:
        """Does nothing while the disk is nearly full."""
        missing = [piece for piece in self._pieces if not piece.exists()]
        if not missing or shutil.disk_usage(self.folder.parent).free < _FREE_BYTES_TO_REFILL:
            return
        self.folder.mkdir(exist_ok=True)
        for piece in missing:
            # Zeros would take no room on a disk that compresses.
            piece.write_bytes(random.randbytes(_PIECE_BYTES))

    def require_whole(self) -> None:
        """Before a write that can wait. It must not take the room that the reserve has given up."""
        first = self._pieces[0]
        if not first.exists():
            self.refill()
        if not first.exists():
            raise StorageFull(DISK_FULL)

    def size_bytes(self) -> int:
        return _PIECE_BYTES * sum(piece.exists() for piece in self._pieces)

    def backing(self, write: Callable[[], T]) -> T:
        """Repeats a write that meets a full disk, with more room each time, until the reserve is spent."""
        while True:
            try:
                return write()
            except Exception as error:
                if not isinstance(classify(error), StorageFull) or not self._spend():
                    raise

    def _spend(self) -> bool:
        for piece in self._pieces:
            with suppress(FileNotFoundError):
                piece.unlink()
                return True
        return False


def backed_by(reserve: Reserve | None, write: Callable[[], T]) -> T:
    """Only a store in a folder has a reserve."""
    return reserve.backing(write) if reserve else write()
