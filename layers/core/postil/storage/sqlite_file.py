"""One SQLite file, which any number of threads and processes may share, and what becomes of it when it is damaged."""

import logging
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from postil.errors import RECORDS_REMEDY, Damaged
from postil.storage.reserve import Reserve, backed_by

_log = logging.getLogger(__name__)


class SqliteFile:
    """One connection per process. Statements are short, so threads take turns."""

    def __init__(self, path: Path, schema: str, must_exist: bool = False, reserve: Reserve | None = None) -> None:
        """With `must_exist`, a file that is missing or has no tables is damaged, and not new."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.paths = [path.with_name(path.name + ending) for ending in ("", "-wal", "-shm")]
        self._schema = schema
        self._must_exist = must_exist
        self._reserve = reserve
        self._turn = threading.Lock()
        # Switching to WAL ignores the busy timeout, so two first users would collide.
        self._opening = FileLock(path.with_suffix(".lock"))
        with self._opening:
            try:
                backed_by(reserve, self._connect)
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
                self._answer_damage(str(error))

    def __del__(self) -> None:
        self._close()

    def _close(self) -> None:
        if hasattr(self, "_connection"):
            self._connection.close()

    def run(self, sql: str, *parameters: object) -> list[Any]:
        with self._turn:
            try:
                return self._execute(sql, parameters)
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
                self._answer_damage(str(error))
            return self._execute(sql, parameters)

    def verify(self) -> None:
        """Reads every page, and so meets damage that no request has met yet."""
        verdict = self.run("PRAGMA integrity_check(1)")[0][0]
        if verdict != "ok":
            with self._turn:
                self._answer_damage(verdict.splitlines()[-1])

    def empty_log(self) -> None:
        """The write-ahead log holds earlier versions of pages, with all that has since been deleted from them."""
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def size_bytes(self) -> int:
        size = 0
        for path in self.paths:
            with suppress(FileNotFoundError):
                size += path.stat().st_size
        return size

    def _connect(self) -> None:
        # This comes before SQLite sees the file, since it would make a missing one and delete an empty one's log.
        if self._must_exist and not (self.path.exists() and self.path.stat().st_size):
            self._answer_damage("it is missing or empty, though the store has been used")
        self._close()
        self._connection = sqlite3.connect(self.path, timeout=20, isolation_level=None, check_same_thread=False)
        self._inode = self.path.stat().st_ino
        is_new = not self._connection.execute("SELECT 1 FROM sqlite_master").fetchall()
        if is_new and self._must_exist:
            self._answer_damage("it holds no records, though the store has been used")
        self._connection.executescript(
            f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; {self._schema}"
        )
        if is_new:
            # A power cut must not leave a new store looking like one that has lost its tables.
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def _execute(self, sql: str, parameters: tuple[object, ...]) -> list[Any]:
        return backed_by(self._reserve, lambda: self._connection.execute(sql, parameters).fetchall())

    def _answer_damage(self, cause: str) -> None:
        raise Damaged(f"{self.path} is damaged: {cause}. {RECORDS_REMEDY}")


class DerivedSqliteFile(SqliteFile):
    """A file whose loss costs nothing, so a damaged one is replaced by an empty one."""

    def _execute(self, sql: str, parameters: tuple[object, ...]) -> list[Any]:
        if self._was_replaced():
            with self._opening:
                self._connect()
        return super()._execute(sql, parameters)

    def _answer_damage(self, cause: str) -> None:
        with self._opening:
            if not self._was_replaced():
                _log.warning(
                    "%s was damaged (%s), and is made anew. Unfinished work is queued again.", self.path, cause
                )
                for path in self.paths:
                    path.unlink(missing_ok=True)
            self._connect()

    def _was_replaced(self) -> bool:
        """Whether someone has deleted the file that this process has open."""
        try:
            return self.path.stat().st_ino != self._inode
        except FileNotFoundError:
            return True


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    # The low byte of an extended result code is its primary code.
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "no such table" in str(error)
