"""Local files: which may be read, which a folder offers, and how one is added."""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from pathspec import GitIgnoreSpec

from postil.documents.formats import EXTENSIONS
from postil.errors import Forbidden, InvalidArgument, NotFound
from postil.ingest.admission import check_size
from postil.settings import Settings


def source_name(path: Path | str) -> str:
    """A path as valid Unicode, whatever bytes the file system holds."""
    return os.fsencode(path).decode(errors="backslashreplace")


class AllowedFolders:
    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = [folder.expanduser().resolve() for folder in folders]

    @classmethod
    def or_working_folder(cls, folders: Sequence[Path]) -> "AllowedFolders":
        """MCP clients often start servers in the root or the home folder, which nobody means to share."""
        here = Path.cwd().resolve()
        return cls(folders or ([] if here in (Path(here.anchor), Path.home().resolve()) else [here]))

    def resolve(self, file_path: str) -> Path:
        try:
            given = Path(file_path).expanduser()
            # A relative path is looked for in the working folder, and then in each allowed one.
            places = [given.resolve(), *((folder / given).resolve() for folder in self.folders)]
        except (ValueError, RuntimeError, OSError):
            raise InvalidArgument("`file_path` is not a valid path.") from None
        allowed = [place for place in places if any(place.is_relative_to(folder) for folder in self.folders)]
        if not allowed:
            raise Forbidden(
                "That path is outside the folders that this server allows (links are followed). "
                "Start it with `--allow DIR`, or send the file with knowledge-upload.",
                map(source_name, self.folders),
            )
        return next((place for place in allowed if os.path.lexists(place)), allowed[0])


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


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    skipped: int = 0
    """Files, and folders that were not entered."""
    unreadable: list[Path] = field(default_factory=list)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "node_modules"


def list_folder(
    root: Path, include: Sequence[str] = (), exclude: Sequence[str] = (), store: Path | None = None
) -> Listing:
    """The files worth adding under `root`, a resolved path. Patterns are those of .gitignore."""
    listing = Listing()
    wanted, unwanted = GitIgnoreSpec.from_lines(include), GitIgnoreSpec.from_lines(exclude)
    folders = [(root, _rules_above(root))]
    while folders:
        folder, rules = folders.pop()
        try:
            entries = sorted(folder.iterdir())
        except OSError:
            listing.unreadable.append(folder)
            continue
        rules = rules + _rules_in(folder)
        for path in entries:
            is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises where access is denied)
            name = path.relative_to(root).as_posix() + "/" * is_folder
            is_unseen = is_hidden(path.name) or path == store
            leads_away = os.path.islink(path) and (is_folder or not Path(os.path.realpath(path)).is_relative_to(root))  # noqa: PTH114
            if is_unseen or leads_away or unwanted.match_file(name) or _is_ignored(path, is_folder, rules):
                listing.skipped += 1
            elif is_folder:
                folders.append((path, rules))
            elif path.suffix.lower() in EXTENSIONS or wanted.match_file(name):
                listing.files.append(path)
            else:
                listing.skipped += 1
    listing.files.sort()
    return listing


_Rules = list[tuple[Path, GitIgnoreSpec]]


def _rules_in(folder: Path) -> _Rules:
    try:
        return [(folder, GitIgnoreSpec.from_lines((folder / ".gitignore").read_text("utf-8", "replace").splitlines()))]
    except OSError:
        return []


def _rules_above(root: Path) -> _Rules:
    """The repository's rules, unless they ignore the very folder that the user named."""
    chain = [root, *root.parents]
    top = next((place for place, folder in enumerate(chain) if os.path.lexists(folder / ".git")), 0)
    rules = [rule for folder in reversed(chain[1 : top + 1]) for rule in _rules_in(folder)]
    return [] if _is_ignored(root, True, rules) else rules


def _is_ignored(path: Path, is_folder: bool, rules: _Rules) -> bool:
    for folder, spec in reversed(rules):
        verdict = spec.check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False
