"""Decides which history some bytes belong to. These functions change nothing."""

from pathlib import PurePosixPath

from postil.catalog.history import History
from postil.catalog.model import DocumentRecord
from postil.ingest.files import is_missing
from postil.ingest.request import Request


def branches_off(target: History, request: Request) -> bool:
    """Whether other bytes at a source begin a history of their own, since a copy of the current ones stays."""
    if request.replaces or target.current is None:
        return False
    copies = [source for source in target.holders(target.current_id) if source != request.source]
    return target.pinned or not all(map(is_missing, copies))


def history_for_known(
    holder: DocumentRecord, home: History, target: History | None, request: Request, young_since: float
) -> History | None:
    """For the bytes of `holder`, a version in `home`. None if they begin a history of their own.

    `target` is the history that `replaces` or the source names.
    """
    if target and request.replaces:
        return target
    if target and target.id != home.id and _was_saved_through(holder, home, target, request, young_since):
        return target
    is_named = target is not None and target.id == home.id
    if holder.id == home.current_id:
        # A copy of a file that has been edited since must not go with the version that is being replaced.
        is_left_behind = bool(request.source and not is_named and home.holders(home.incoming_id))
        return None if is_left_behind else home
    if holder.id == home.incoming_id or not (home.current or home.incoming):
        return home
    if request.source is None:
        return home if request.filename in ("", home.filename, holder.filename) else None
    # An old copy at another path is a file of its own, and rolls nothing back.
    return home if is_named and not branches_off(home, request) else None


def _was_saved_through(
    holder: DocumentRecord, home: History, target: History, request: Request, young_since: float
) -> bool:
    """Whether the holder is a draft of the target's file, which has now been moved over that.

    Otherwise one file took another's name, and takes neither its notes nor its metadata.
    """
    previous = target.latest
    if previous is None or request.source is None or holder.id != (home.incoming_id or home.current_id):
        return False
    if branches_off(target, request) or home.pinned or holder.added <= previous.since:
        return False
    stem = PurePosixPath(request.source).stem
    is_named_after_it = any(stem in PurePosixPath(source).name for source in home.sources)
    has_just_moved = holder.added > young_since and all(map(is_missing, home.sources))
    return is_named_after_it or (has_just_moved and target.current is not None)
