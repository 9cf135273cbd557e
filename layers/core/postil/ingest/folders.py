"""Which files a folder offers."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from postil.formats.registry import EXTENSIONS

_Rules = list[tuple[Path, GitIgnoreSpec]]
"""Each .gitignore that applies, with its folder, the outermost first."""
_NAMED_EXTENSIONS = 5


def gitignore(lines: Iterable[str]) -> GitIgnoreSpec:
    # Left to itself, pathspec would choose RE2, which fails on a file's name that is not UTF-8.
    return GitIgnoreSpec.from_lines(lines, backend="simple")


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    skipped: int = 0
    """Files, and folders that were not entered."""
    skipped_extensions: Counter[str] = field(default_factory=Counter)
    """Of the files that only their extension kept out."""
    unreadable: list[Path] = field(default_factory=list)


def extension_advice(skipped: Mapping[str, int]) -> str:
    """Names the commonest of the skipped extensions, and the flags that would take them. Empty if there are none."""
    # Any other would need quoting in a pattern and in a shell.
    plain = Counter({extension: count for extension, count in skipped.items() if re.fullmatch(r"\.\w+", extension)})
    commonest = plain.most_common(_NAMED_EXTENSIONS)
    if not commonest:
        return ""
    counts = ", ".join(f"{extension} ({count:,})" for extension, count in commonest)
    if len(plain) > len(commonest):
        counts += ", and others"
    flags = " ".join(f'--include "*{extension}"' for extension, _ in commonest)
    return f"Skipped for their extension: {counts}. Those that hold text are taken with {flags}"


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("node_modules", "__MACOSX")


class Folder:
    """`root` and `store` are resolved paths. Patterns are those of .gitignore."""

    def __init__(
        self, root: Path, include: Sequence[str] = (), exclude: Sequence[str] = (), store: Path | None = None
    ) -> None:
        self._root = root
        self._store = store
        self._wanted = gitignore(include)
        self._unwanted = gitignore(exclude)

    def list(self) -> Listing:
        """The files worth adding. A folder that does not exist has none."""
        listing = Listing()
        folders = [(self._root, _rules_above(self._root))]
        while folders:
            folder, rules = folders.pop()
            try:
                entries = sorted(folder.iterdir())
            except FileNotFoundError:
                continue
            except OSError:
                listing.unreadable.append(folder)
                continue
            rules = rules + _rules_in(folder)
            for path in entries:
                is_folder = _is_folder(path)
                if not self._takes(path, is_folder, rules):
                    listing.skipped += 1
                    if path.suffix and not self._is_barred(path, is_folder, rules):
                        listing.skipped_extensions[path.suffix] += 1
                elif is_folder:
                    folders.append((path, rules))
                else:
                    listing.files.append(path)
        listing.files.sort()
        return listing

    def is_affected_by(self, path: Path) -> bool:
        """Whether a change to this file or folder may alter what is offered. It lists nothing."""
        if not path.is_relative_to(self._root):
            return False
        if path == self._root:
            return True
        folder = self._root
        rules = _rules_above(folder) + _rules_in(folder)
        for name in path.relative_to(folder).parts[:-1]:
            folder = folder / name
            if not self._takes(folder, True, rules):
                return False
            rules += _rules_in(folder)
        return path.name == ".gitignore" or self._takes(path, _is_folder(path), rules)

    def _takes(self, path: Path, is_folder: bool, rules: _Rules) -> bool:
        if self._is_barred(path, is_folder, rules):
            return False
        if is_folder or path.suffix.lower() in EXTENSIONS:
            return True
        return self._wanted.match_file(_pattern_name(path, self._root, is_folder))

    def _is_barred(self, path: Path, is_folder: bool, rules: _Rules) -> bool:
        """Whether it stays out whatever is included."""
        if is_hidden(path.name) or path == self._store or self._leads_away(path, is_folder):
            return True
        name = _pattern_name(path, self._root, is_folder)
        return self._unwanted.match_file(name) or _is_ignored(path, is_folder, rules)

    def _leads_away(self, path: Path, is_folder: bool) -> bool:
        if not os.path.islink(path):  # noqa: PTH114
            return False
        return is_folder or not Path(os.path.realpath(path)).is_relative_to(self._root)


def _is_folder(path: Path) -> bool:
    # Path.is_dir raises where access is denied.
    return os.path.isdir(path)  # noqa: PTH112


def _pattern_name(path: Path, folder: Path, is_folder: bool) -> str:
    name = path.relative_to(folder).as_posix()
    return f"{name}/" if is_folder else name


def _rules_in(folder: Path) -> _Rules:
    try:
        return [(folder, gitignore((folder / ".gitignore").read_text("utf-8", "replace").splitlines()))]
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
        verdict = spec.check_file(_pattern_name(path, folder, is_folder)).include
        if verdict is not None:
            return verdict
    return False
