"""Which files an archive offers: those that it would offer as a folder. All limits are checked here, up front."""

import zipfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from pathspec import GitIgnoreSpec

from postil.catalog.claims import digest
from postil.catalog.model import Failure, Unpacking
from postil.catalog.stored import Stored
from postil.errors import Encrypted, LimitExceeded, PostilError, Unreadable, UnsupportedFormat
from postil.formats import archives
from postil.formats.archives import ArchiveEntry
from postil.formats.containers import open_zip
from postil.formats.registry import EXTENSIONS
from postil.ingest.files import check_size, sha256_of
from postil.ingest.folders import gitignore, is_hidden
from postil.settings import Settings

MAX_DEPTH = 3
"""An archive in an archive in an archive."""
# Entries that are passed over cost time too, so they are limited, to this many for each member that is allowed.
_ENTRIES_PER_MEMBER = 20
_MAX_GITIGNORE_BYTES = 256 * 1024
# A source has to fit into records many times over.
_MAX_NAME_CHARS = 255
_MAX_PATH_CHARS = 600
_NAMED_EXTENSIONS = 10
_IN_PARTS = "Pack it as several smaller archives."


class Member(Stored):
    path: str
    container: int = 0
    """The archive that it lies in: 0 for the outermost, and the others as they were found."""
    index: int
    size_bytes: int
    error: Failure | None = None
    """Why an inner archive could not be opened. It stands here in place of its members."""


@dataclass(frozen=True)
class _Container:
    archive: zipfile.ZipFile
    number: int
    depth: int
    folder: tuple[str, ...]


class Survey:
    """Lists the members of an archive, and of the archives in it. `store` keeps each of those under its number."""

    def __init__(self, settings: Settings, asked: Unpacking, store: Callable[[int, Path], None]) -> None:
        self._settings, self._store = settings, store
        self._wanted, self._unwanted = gitignore(asked.include), gitignore(asked.exclude)
        self.members: list[Member] = []
        self._skipped: Counter[str] = Counter()
        self._paths: Counter[str] = Counter()
        self._ignored: dict[tuple[str, ...], GitIgnoreSpec] = {}
        self._entry_count = self._inner_count = self._size_bytes = 0

    @property
    def skipped(self) -> dict[str, int]:
        """By extension, those that only it kept out. The rest count as `other`."""
        named = dict(self._skipped.most_common(_NAMED_EXTENSIONS))
        if unnamed := self._skipped.total() - sum(named.values()):
            named["other"] = named.get("other", 0) + unnamed
        return named

    def run(self, path: Path) -> None:
        with path.open("rb", buffering=0) as file, open_zip(file) as archive:
            self._list(_Container(archive, number=0, depth=1, folder=()))
        if not self.members:
            found = ", ".join(f"{kind} ({count:,})" for kind, count in self.skipped.items()) or "nothing"
            raise UnsupportedFormat(
                f"The archive has no file that a folder would offer; it holds {found}. Add its files one by one."
            )

    def _list(self, container: _Container) -> None:
        entries = archives.entries_of(container.archive)
        self._entry_count += len(container.archive.infolist())
        self._check_counts()
        for entry in entries:
            self._heed(container, entry)
        taken = [entry for entry in entries if self._takes(container.folder + entry.parts, entry.is_link)]
        self._spend(sum(entry.size_bytes for entry in taken))
        for entry in taken:
            path = self._unique_path(container.folder + entry.parts)
            member = Member(path=path, container=container.number, index=entry.index, size_bytes=entry.size_bytes)
            if _is_archive(path):
                self._enter(container, member)
            else:
                self.members.append(member)
            self._check_counts()

    def _heed(self, container: _Container, entry: ArchiveEntry) -> None:
        """Reads the entries that say something about the others."""
        if entry.parts[-1] == ".gitignore" and entry.size_bytes <= _MAX_GITIGNORE_BYTES:
            self._spend(entry.size_bytes)
            with archives.opened_member(container.archive, entry.index) as file:
                lines = file.read(_MAX_GITIGNORE_BYTES).decode(errors="replace").splitlines()
            self._ignored[container.folder + entry.parts[:-1]] = gitignore(lines)
        elif entry.parts == ("data.json",):
            self._spend(entry.size_bytes)
            if archives.is_corpus_export(container.archive, entry):
                raise UnsupportedFormat(
                    "This archive is an OpenContracts export. Load it with `postil import`, which keeps its notes."
                )

    def _enter(self, outer: _Container, member: Member) -> None:
        """An inner archive that cannot be opened costs only itself."""
        if outer.depth == MAX_DEPTH:
            raise LimitExceeded(
                f"Archives may be nested {MAX_DEPTH} deep, and {member.path!r} lies deeper. Unpack the inner ones."
            )
        self._inner_count += 1
        number, folder = self._inner_count, tuple(member.path.split("/"))
        with TemporaryDirectory(prefix="postil-") as scratch:
            path = Path(scratch, "inner")
            try:
                archives.unpack(outer.archive, member.index, path)
                with path.open("rb", buffering=0) as file, open_zip(file) as archive:
                    self._list(_Container(archive, number, outer.depth + 1, folder))
            except (Encrypted, Unreadable, UnsupportedFormat) as error:
                self.members.append(member.but(error=Failure(code=error.code, message=error.message)))
            else:
                self._store(number, path)

    def _takes(self, parts: tuple[str, ...], is_link: bool) -> bool:
        path = "/".join(parts)
        if is_link or any(map(is_hidden, parts)) or self._unwanted.match_file(path) or self._is_ignored(parts):
            self._skipped["other"] += 1
            return False
        extension = PurePosixPath(path).suffix
        if extension.lower() in EXTENSIONS or _is_archive(path) or self._wanted.match_file(path):
            return True
        self._skipped[extension[:_MAX_NAME_CHARS] or "other"] += 1
        return False

    def _is_ignored(self, parts: tuple[str, ...]) -> bool:
        """The nearest .gitignore that has a verdict decides."""
        for depth in reversed(range(len(parts) if self._ignored else 0)):
            spec = self._ignored.get(parts[:depth])
            verdict = spec.check_file("/".join(parts[depth:])).include if spec else None
            if verdict is not None:
                return verdict
        return False

    def _unique_path(self, parts: tuple[str, ...]) -> str:
        """An archive may hold one name twice, and a source names one document."""
        path = "/".join([*parts[:-1], parts[-1][-_MAX_NAME_CHARS:]])
        if len(path) > _MAX_PATH_CHARS:
            path = f"{digest(path)}/{path[-_MAX_PATH_CHARS:].partition('/')[2]}"
        unique = path
        while self._paths[unique]:
            self._paths[path] += 1
            unique = numbered(path, self._paths[path])
        self._paths[unique] = 1
        return unique

    def _spend(self, size_bytes: int) -> None:
        self._size_bytes += size_bytes
        if self._size_bytes > (limit := self._settings.max_unpacked_bytes):
            what = f"The archive unpacks to at least {self._size_bytes:,} bytes"
            raise LimitExceeded.of(what, "max_unpacked_bytes", limit, _IN_PARTS)

    def _check_counts(self) -> None:
        limit = self._settings.max_archive_members
        if len(self.members) + self._inner_count > limit or self._entry_count > _ENTRIES_PER_MEMBER * limit:
            raise LimitExceeded.of("The archive holds too many files", "max_archive_members", limit, _IN_PARTS)


def numbered(name: str, number: int) -> str:
    """As in `lease (2).pdf`. The first has no number."""
    suffix = PurePosixPath(name).suffix
    return name if number == 1 else f"{name.removesuffix(suffix)} ({number}){suffix}"


def unpack_member(archive: zipfile.ZipFile, member: Member, destination: Path, settings: Settings) -> None:
    check_size(archive.infolist()[member.index].file_size, settings)
    archives.unpack(archive, member.index, destination)


def hash_of(archive: zipfile.ZipFile, member: Member, settings: Settings) -> str | None:
    """None for one that cannot be unpacked, which is reported when it is added."""
    with TemporaryDirectory(prefix="postil-") as scratch:
        try:
            unpack_member(archive, member, Path(scratch, "member"), settings)
        except PostilError as error:
            if error.transient:
                raise
            return None
        return sha256_of(Path(scratch, "member"))


def _is_archive(path: str) -> bool:
    return path.lower().endswith(".zip")
