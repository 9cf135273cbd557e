"""Keeps a collection in step with a folder, or with one file."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import watchfiles

from postil.catalog.documents import Catalog
from postil.errors import PostilError
from postil.ingest.admission import Admission, Request
from postil.ingest.files import Listing, list_folder, snapshot, source_name
from postil.ingest.lifecycle import Lifecycle
from postil.settings import Settings

_log = logging.getLogger(__name__)
# Events can be lost, on network drives above all.
_LOOK_ANYWAY_SECONDS = 60


class Follower:
    def __init__(
        self,
        settings: Settings,
        catalog: Catalog,
        admission: Admission,
        lifecycle: Lifecycle,
        root: Path,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
    ) -> None:
        self._settings, self._admission, self._lifecycle = settings, admission, lifecycle
        self._root, self._include, self._exclude = root.resolve(), include, exclude
        self._is_folder = self._root.is_dir()
        self._store = Path(settings.store).expanduser().resolve()
        self._collection = settings.collection or "default"
        mine = [
            record
            for record in lifecycle.sources.named()
            if record.collection == self._collection
            and record.stamp
            and Path(record.source).is_relative_to(source_name(self._root))
        ]
        live = catalog.get_many(record.wanted or "" for record in mine)
        self._stamps = {record.source: record.stamp if record.wanted in live else None for record in mine}
        """What was last seen of each file. One whose document is removed stays out until an edit or a restart."""

    def follow(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self._watch(stop)
            except Exception as error:
                _log.warning("Watching %s failed (%s); it is looked at every ten seconds", self._root, error)
                with suppress(PostilError, OSError):
                    self.sync(stop)
                stop.wait(10)

    def _watch(self, stop: threading.Event) -> None:
        looked = None
        # The first look comes with the first timeout, when the watch has begun, so no edit falls between the two.
        for changes in watchfiles.watch(
            self._root if self._is_folder else self._root.parent,
            watch_filter=lambda _, path: not Path(path).is_relative_to(self._store),
            recursive=self._is_folder,
            stop_event=stop,
            step=200,
            rust_timeout=200,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            if changes or looked is None or time.monotonic() - looked > _LOOK_ANYWAY_SECONDS:
                self.sync(stop)
                looked = time.monotonic()

    def sync(self, stop: threading.Event | None = None) -> None:
        if self._is_folder:
            listing = list_folder(self._root, self._include, self._exclude, self._store)
        else:
            listing = Listing([self._root])
        stamps = {path: stamp for path in listing.files if (stamp := _stamp(path))}
        changed = [path for path, stamp in stamps.items() if self._stamps.get(source_name(path)) != stamp]
        if changed:
            _log.info("Adding %d files from %s; %d paths are skipped", len(changed), self._root, listing.skipped)
        # Adding comes first, so that a renamed file finds its document still there.
        for path in changed:
            if stop and stop.is_set():
                return
            self._add(path, stamps[path], bulk=len(changed) > 1)
            self._stamps[source_name(path)] = stamps[path]
        for source in set(self._stamps) - set(map(source_name, stamps)):
            # A folder that cannot be read, or is not mounted, says nothing about its files.
            if not any(Path(source).is_relative_to(source_name(folder)) for folder in listing.unreadable):
                self._lifecycle.source_gone(source, self._collection)
                del self._stamps[source]

    def _add(self, path: Path, stamp: str, bulk: bool) -> None:
        request = Request(source_name(path.name), self._collection, source_name(path), stamp, bulk=bulk)
        try:
            with snapshot(path, self._settings) as copy:
                self._admission.add(copy, request)
        except PostilError as error:
            if error.transient:
                raise
            self._admission.record_refusal(request, error)


def _stamp(path: Path) -> str | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
