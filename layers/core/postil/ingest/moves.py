"""Tells files that were renumbered or swapped from files that were edited, so that names and notes follow the bytes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from postil.catalog.model import DocumentRecord
from postil.ingest.files import sha256_of, source_name
from postil.ingest.lifecycle import Lifecycle


def in_order_of_moves(paths: Sequence[Path], collection: str, lifecycle: Lifecycle) -> Iterator[Path]:
    """Yields each path when it is its turn to be added.

    A path whose former bytes now lie at another of the paths comes after that one, and has let go of its document.
    """
    destinations = _destinations(paths, collection, lifecycle)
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
                lifecycle.bytes_moved(source_name(each), collection)
            yield each


def _destinations(paths: Sequence[Path], collection: str, lifecycle: Lifecycle) -> dict[Path, Path]:
    """By path, the one to which its bytes have moved."""
    if len(paths) < 2:
        return {}
    before: dict[Path, DocumentRecord] = {}
    for path in paths:
        if document := lifecycle.current(source_name(path), collection):
            before[path] = document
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


def _hashes(paths: Sequence[Path], sizes: set[int]) -> dict[Path, str]:
    """Of the files that have one of these sizes. One that cannot be read is reported when it is added."""
    hashes = {}
    for path in paths:
        with suppress(OSError):
            if path.stat().st_size in sizes:
                hashes[path] = sha256_of(path)
    return hashes
