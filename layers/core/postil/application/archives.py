"""An archive as its sender sees it: at work until its last member is, and with the members that failed."""

import time

from postil.catalog.directory import Entry
from postil.catalog.model import DocumentRecord
from postil.catalog.views import Document, Progress, shorten_warnings, view
from postil.ingest.tracking import Tracking
from postil.plurals import counted
from postil.wiring import Workspace

_NAMED_FAILURES = 10
_PAUSE_SECONDS = 0.2


def view_with_members(workspace: Workspace, record: DocumentRecord) -> Document:
    """For any other document, its plain view."""
    document = view(record)
    if record.status != "unpacked":
        return document
    prefix = f"{record.archive_name}/"
    members = _members(workspace, record)
    if waiting := sum(entry.status in ("queued", "processing") for entry in members):
        document.status = "processing"
        document.progress = Progress(stage="extract", done=len(members) - waiting, total=len(members))
    failed = [entry.id for entry in members if entry.status == "failed"]
    failures = []
    for member in workspace.catalog.get_many(failed[:_NAMED_FAILURES]).values():
        path = next((each.removeprefix(prefix) for each in member.sources if each.startswith(prefix)), member.filename)
        if member.error:
            failures.append(f"{path}: {member.error.message}")
    if failed:
        count = f"{counted(len(failed), 'member')} failed. Each is listed as a failed document, with its cause."
        document.warnings = shorten_warnings([*document.warnings, count, *sorted(failures)])
    return document


def await_members(workspace: Workspace, record: DocumentRecord, deadline: float) -> Document:
    """`deadline` is on the monotonic clock."""
    while True:
        document = view_with_members(workspace, record)
        if record.status != "unpacked" or document.status == "ready" or time.monotonic() >= deadline:
            return document
        time.sleep(_PAUSE_SECONDS)


def own_members(workspace: Workspace, archive: DocumentRecord) -> list[DocumentRecord]:
    """Those that were added in no other way."""
    prefix = f"{archive.archive_name}/"
    members = workspace.catalog.get_many(entry.id for entry in _members(workspace, archive)).values()
    histories = workspace.catalog.histories.get_many(member.history_id for member in members)
    own = []
    for member in members:
        history = histories.get(member.history_id)
        if history and not history.pinned and all(source.startswith(prefix) for source in history.sources):
            own.append(member)
    return own


def remove(workspace: Workspace, archive: DocumentRecord, own: list[DocumentRecord], keep_earlier: bool) -> None:
    """Its other members only lose it as a source. It goes last, so a call that was cut off can be repeated."""
    for member in own:
        workspace.lifecycle.remove(member, keep_earlier)
    Tracking(workspace.lifecycle).archive_gone(archive.archive_name, archive.collection)
    workspace.lifecycle.remove(archive)


def _members(workspace: Workspace, record: DocumentRecord) -> list[Entry]:
    prefix = f"{record.archive_name}/"
    members = []
    for entry in workspace.catalog.entries(record.collection):
        if entry.status != "superseded" and any(source.startswith(prefix) for source in entry.sources):
            members.append(entry)
    return members
