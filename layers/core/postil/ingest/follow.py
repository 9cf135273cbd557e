"""Keeps a collection in step with a folder, or with one file."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import watchfiles

from postil.catalog.sources import MEMBER, UNSEEN
from postil.errors import PostilError, StorageFull, classify
from postil.ingest.admission import Admission, KeptOut
from postil.ingest.files import resolved, source_name
from postil.ingest.folders import Folder, Listing, extension_advice
from postil.ingest.lifecycle import Lifecycle
from postil.ingest.moves import in_order_of_moves, moved_with_folder
from postil.ingest.request import Request
from postil.ingest.tracking import Tracking
from postil.settings import Settings

_log = logging.getLogger(__name__)
# Events can be lost, on network drives above all.
_LOOK_ANYWAY_SECONDS = 60
_PAUSE_SECONDS = 10


class Follower:
    def __init__(
        self,
        settings: Settings,
        admission: Admission,
        lifecycle: Lifecycle,
        root: Path,
        collection: str = "default",
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        beside: Sequence["Follower"] = (),
    ) -> None:
        """`beside` are the followers of all paths that are served, some of which may lie within this one."""
        self._settings = settings
        self._admission = admission
        self._lifecycle = lifecycle
        self._tracking = Tracking(lifecycle)
        self._collection = collection
        self._include, self._exclude = include, exclude
        self._beside = beside
        self._root = root.resolve()
        self._folder = Folder(self._root, include, exclude, resolved(settings.store)) if self._root.is_dir() else None
        self._stamps: dict[str, str] | None = None
        """By source, what was last seen of each file. It is read from the store at the first look."""
        self._subfolders: set[Path] = set()
        """Those that hold followed files. Once one has vanished, only this tells that it was a folder."""

    def follow(self, stop: threading.Event) -> None:
        """Outlasts any failure, since a full disk or a missing drive is mended without a restart."""
        while not stop.is_set():
            try:
                self._watch(stop)
            except Exception as error:
                _log.warning("Following %s failed, and is tried again every ten seconds: %s", self._root, error)
                self._sync_if_possible(stop)
                stop.wait(_PAUSE_SECONDS)

    def sync(self, stop: threading.Event | None = None) -> None:
        is_first_look = self._stamps is None
        listing = self._folder.list() if self._folder else Listing([self._root])
        if self._stamps is None:
            self._stamps = self._stored_stamps(listing.files)
        known = self._stamps
        if is_first_look and (advice := extension_advice(listing.skipped_extensions)):
            _log.info("%s: %s", self._root, advice)
        stamps = {path: stamp for path in listing.files if (stamp := _stamp(path))}
        self._subfolders = {folder for path in stamps for folder in path.parents}
        changed = [path for path, stamp in stamps.items() if known.get(source_name(path)) != stamp]
        left_out = {path for path in changed if self._stays_out(path, stamps[path])}
        known.update({source_name(path): stamps[path] for path in left_out})
        changed = [path for path in changed if path not in left_out]
        if changed:
            _log.info("Adding %d files from %s; %d paths are skipped", len(changed), self._root, listing.skipped)
        # Adding comes first, so that a renamed file finds its document still there.
        for path in in_order_of_moves(changed, self._collection, self._lifecycle):
            try:
                self._add(path, stamps[path], bulk=len(changed) > 1)
            except KeptOut:
                left_out.add(path)
            known[source_name(path)] = stamps[path]
            if stop and stop.is_set():
                return
        if left_out:
            _log.info(
                "%d files in %s were removed from the library, and stay out until they change",
                len(left_out),
                self._root,
            )
        present = set(map(source_name, stamps))
        # A folder that may not be read says nothing about its files.
        vanished = [source for source in known.keys() - present if not _lies_in(source, listing.unreadable)]
        others = [other for other in self._beside if other is not self]
        unfollowed = [each for each in vanished if not any(other.offers(Path(each)) for other in others)]
        if unfollowed:
            self._let_go(unfollowed, present)
        for source in vanished:
            del known[source]

    def offers(self, path: Path) -> bool:
        """Whether there is a file at this path, and it is one that this follower adds."""
        is_taken = self._folder.is_affected_by(path) if self._folder else path == self._root
        return is_taken and _stamp(path) is not None

    def _sync_if_possible(self, stop: threading.Event) -> None:
        """For when the folder cannot be watched, as where the system allows no more watches."""
        try:
            self.sync(stop)
        except Exception as error:
            _log.warning("%s could not be brought up to date: %s", self._root, classify(error).message)

    def _watch(self, stop: threading.Event) -> None:
        """Returns when another folder takes the watched one's place, as when a drive is mounted or unmounted."""
        watched = self._root if self._folder else self._root.parent
        identity = _identity(watched)
        if identity is None:
            self.sync(stop)
            while _identity(watched) is None and not stop.wait(1):
                pass
            return
        looked = None
        # The first look comes with the first timeout, when the watch has begun, so no edit falls between the two.
        for changes in watchfiles.watch(
            watched,
            watch_filter=None,
            recursive=self._folder is not None,
            stop_event=stop,
            step=200,
            rust_timeout=200,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            if _identity(watched) != identity:
                return
            is_due = looked is None or time.monotonic() - looked > _LOOK_ANYWAY_SECONDS
            if is_due or any(self._matters(Path(path)) for _, path in changes):
                self.sync(stop)
                looked = time.monotonic()

    def _matters(self, path: Path) -> bool:
        if self._folder is None:
            return path == self._root
        return path in self._subfolders or self._folder.is_affected_by(path)

    def _stored_stamps(self, files: Sequence[Path]) -> dict[str, str]:
        records = [record for record in self._tracking.sources.named() if record.collection == self._collection]
        records = [record for record in records if record.stamp != MEMBER]
        stamps = {each.source: each.stamp for each in records if each.stamp is not None}
        moved = moved_with_folder(self._root, files, records) if self._folder else {}
        if moved:
            _log.info("%s is a folder that was followed elsewhere, so its documents move with it", self._root)
        for source, record in moved.items():
            self._tracking.file_moved(record, source)
            stamps[source] = UNSEEN
        return {source: stamp for source, stamp in stamps.items() if _lies_in(source, [self._root])}

    def _stays_out(self, path: Path, stamp: str) -> bool:
        return self._tracking.stays_out(source_name(path), self._collection, stamp)

    def _add(self, path: Path, stamp: str, bulk: bool) -> None:
        request = Request("", self._collection, source_name(path), stamp, bulk=bulk, own_name=source_name(path.name))
        request = replace(request, include=self._include, exclude=self._exclude)
        try:
            self._admission.add_file(path, request)
        except PostilError as error:
            if error.transient or isinstance(error, StorageFull):
                raise
            # A file that has vanished since it was listed is no failure.
            if _stamp(path):
                self._admission.record_refusal(request, error)

    def _let_go(self, vanished: list[str], present: set[str]) -> None:
        emptied = self._emptied_folders(vanished, present)
        counts: Counter[str] = Counter()
        for source in vanished:
            with_its_folder = not emptied.isdisjoint(Path(source).parents)
            setting = "missing_folder_seconds" if with_its_folder else "missing_file_seconds"
            counts[setting] += self._tracking.source_gone(source, self._collection, getattr(self._settings, setting))
        for setting, count in (+counts).items():
            _log.info(
                "%d files have vanished from %s, and their documents have left search. If they are back within %s "
                "(POSTIL_%s), the documents return with their ids and metadata",
                count,
                self._root,
                _in_words(getattr(self._settings, setting)),
                setting.upper(),
            )

    def _emptied_folders(self, vanished: list[str], present: set[str]) -> set[Path]:
        """The folders that have lost several files at once and have none left, or are missing themselves."""
        occupied = {folder for source in present for folder in Path(source).parents}
        losses = Counter(folder for source in vanished for folder in Path(source).parents)
        return {
            folder
            for folder, count in losses.items()
            if folder not in occupied and (count > 1 or _identity(folder) is None)
        }


def _lies_in(source: str, folders: Iterable[Path]) -> bool:
    return any(Path(source).is_relative_to(source_name(folder)) for folder in folders)


def _stamp(path: Path) -> str | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _in_words(seconds: int) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length} {unit}"
    return f"{seconds} seconds"
