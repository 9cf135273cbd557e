"""Blobs: files by key. obstore serves a folder and every cloud's bucket alike."""

import errno
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import obstore
from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore

from postil.errors import NotFound, StorageFull, Unavailable, classify
from postil.storage.reserve import Reserve, backed_by


class MissingBlob(NotFound):
    pass


@dataclass(frozen=True, slots=True)
class BlobInfo:
    key: str
    size: int
    modified: datetime
    etag: str | None


class Blobs:
    """A put is atomic: readers see the old content or the new. Prefixes are whole path segments."""

    def __init__(self, store: ObjectStore, reserve: Reserve | None = None) -> None:
        self._store = store
        self._reserve = reserve

    @classmethod
    def in_folder(cls, folder: Path, reserve: Reserve | None = None) -> "Blobs":
        return cls(LocalStore(folder, mkdir=True), reserve)

    def put(self, key: str, content: bytes | Path | Iterable[bytes]) -> None:
        if self._reserve:
            self._reserve.require_whole()
        self._put(key, content)

    def put_even_if_full(self, key: str, content: bytes) -> None:
        """For what a caller needs to get their work out of a store whose disk is full."""
        # A larger file would leave nothing for removing documents.
        fits = self._reserve is not None and len(content) < self._reserve.size_bytes() / 2
        backed_by(self._reserve if fits else None, lambda: self._put(key, content))

    def _put(self, key: str, content: bytes | Path | Iterable[bytes]) -> None:
        with translated(key):
            obstore.put(self._store, key, content)

    def get(self, key: str) -> bytes:
        with translated(key):
            return bytes(obstore.get(self._store, key).bytes())

    def get_range(self, key: str, start: int, end: int) -> bytes:
        with translated(key):
            return bytes(obstore.get_range(self._store, key, start=start, end=end))

    def open(self, key: str) -> io.RawIOBase:
        """As a file, of which only what is read is fetched."""
        with translated(key):
            return _BlobFile(self, key, obstore.head(self._store, key)["size"])

    def stream(self, key: str) -> Iterator[bytes]:
        with translated(key):
            for piece in obstore.get(self._store, key).stream(min_chunk_size=1024 * 1024):
                yield bytes(piece)

    def head(self, key: str) -> BlobInfo | None:
        with suppress(MissingBlob), translated(key):
            meta = obstore.head(self._store, key)
            return BlobInfo(key, meta["size"], meta["last_modified"], meta["e_tag"])
        return None

    def list(self, prefix: str) -> Iterator[BlobInfo]:
        """In no promised order."""
        with translated(prefix):
            for batch in obstore.list(self._store, prefix, chunk_size=1000):
                for meta in batch:
                    yield BlobInfo(meta["path"], meta["size"], meta["last_modified"], meta["e_tag"])

    def delete(self, key: str) -> None:
        with suppress(MissingBlob), translated(key):
            obstore.delete(self._store, key)

    def delete_under(self, prefix: str) -> None:
        for blob in [*self.list(prefix)]:
            self.delete(blob.key)
        if (folder := self.local_path(prefix)) is not None:
            # obstore's own clean-up also removes shared parents, under the feet of other writers.
            # Unlike `rglob`, `walk` passes over a folder that another purge has just removed.
            for inner, _, names in os.walk(folder, topdown=False):
                with suppress(OSError):
                    # A put that was killed leaves a file that no listing shows.
                    for name in names:
                        Path(inner, name).unlink(missing_ok=True)
                    Path(inner).rmdir()

    def local_path(self, key: str) -> Path | None:
        """Where the blob can be read in place, if it is a file on this machine."""
        root = self._store.prefix if isinstance(self._store, LocalStore) else None
        return None if root is None else Path(root, key)


class _BlobFile(io.RawIOBase):
    def __init__(self, blobs: Blobs, key: str, size: int) -> None:
        self._blobs, self._key, self._size = blobs, key, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        if origin + offset < 0:
            raise OSError(errno.EINVAL, "The position lies before the start of the blob")
        self._position = origin + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._size)
        if end <= self._position:
            return 0
        data = self._blobs.get_range(self._key, self._position, end)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


@contextmanager
def translated(key: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise MissingBlob("The stored file is gone: its document was removed, or the store is damaged.") from None
    except BaseError as error:
        if isinstance(meaning := classify(error), StorageFull):
            raise meaning from error
        cause = str(error).splitlines()[0][:300]
        raise Unavailable(f"The store refused {key} ({cause}). Try again; if it lasts, run `postil doctor`.") from error
