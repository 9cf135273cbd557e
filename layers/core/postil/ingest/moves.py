"""Tells files that were moved, renumbered or swapped from edited ones, so that names and notes follow the bytes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from postil.catalog.model import DocumentRecord
from postil.catalog.sources import SourceRecord
from postil.ingest.files import is_local, is_missing, sha256_of, source_name
from postil.ingest.lifecycle import Lifecycle
from postil.ingest.tracking import Tracking


def in_order_of_moves(paths: Sequence[Path], collection: str, lifecycle: Lifecycle) -> Iterator[Path]:
    """Yields each path when it is its turn to be added.

    A path whose former bytes now lie at another of the paths comes after that one, and has let go of its document.
    """
    tracking = Tracking(lifecycle)
    before: dict[Path, DocumentRecord] = {}
    for each in paths if len(paths) > 1 else []:
        if document := tracking.document_at(source_name(each), collection):
            before[each] = document
    destinations = _destinations(paths, before)
    seen: set[Path] = set()
    for first in paths:
        chain = []
        path: Path | None = first
        while path is not None and path not in seen:
            seen.add(path)
            chain.append(path)
            path = destinations.get(path)
        for each in reversed(chain):
            if each in destinations:
                tracking.bytes_moved(source_name(each), before[each].history_id)
            yield each


def moved_with_folder(root: Path, files: Sequence[Path], records: Sequence[SourceRecord]) -> dict[str, SourceRecord]:
    """By their new sources, the records of a followed folder that is now `root`.

    That is a folder that no longer exists, of whose files at least half lie in `root` as they were.
    """
    known = {record.source for record in records}
    new_files = {path.relative_to(root).parts: path for path in files if source_name(path) not in known}
    elsewhere = [each for each in records if each.stamp is not None and each.history_id and is_local(each.source)]
    matches: dict[Path, list[tuple[SourceRecord, Path]]] = defaultdict(list)
    for record in elsewhere if new_files else []:
        old = Path(record.source)
        for depth, folder in enumerate(old.parents, 1):
            if path := new_files.get(old.parts[-depth:]):
                matches[folder].append((record, path))

    moved: dict[str, SourceRecord] = {}
    for folder, pairs in matches.items():
        if not is_missing(source_name(folder)):
            continue
        inside = [record for record in elsewhere if Path(record.source).is_relative_to(folder)]
        hashes = _hashes([path for _, path in pairs], sizes=None)
        unchanged = sum(path in hashes and hashes[path] == record.sha256 for record, path in pairs)
        if 2 * unchanged >= len(inside):
            moved |= {source_name(root / Path(each.source).relative_to(folder)): each for each in inside}
    return {source: record for source, record in moved.items() if source not in known}


def _destinations(paths: Sequence[Path], before: dict[Path, DocumentRecord]) -> dict[Path, Path]:
    """By path, the one to which its bytes have moved."""
    if not before:
        return {}
    hashes = _hashes(paths, sizes={document.size_bytes for document in before.values()})
    holders: dict[str | None, list[Path]] = {}
    for path, sha256 in hashes.items():
        holders.setdefault(sha256, []).append(path)
    destinations = {}
    for path, document in before.items():
        if hashes.get(path) == document.sha256:
            continue
        # A copy that was known before is no move: the file itself was edited.
        new_places = (other for other in holders.get(document.sha256, []) if source_name(other) not in document.sources)
        if destination := next(new_places, None):
            destinations[path] = destination
    return destinations


def _hashes(paths: Sequence[Path], sizes: set[int] | None) -> dict[Path, str]:
    """Of the files that have one of these sizes, or of all. One that cannot be read is reported when it is added."""
    hashes = {}
    for path in paths:
        with suppress(OSError):
            if sizes is None or path.stat().st_size in sizes:
                hashes[path] = sha256_of(path)
    return hashes
