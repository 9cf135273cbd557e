"""The ways of adding one document, and the wait for what becomes of it."""

import time
from dataclasses import replace
from pathlib import Path

from postil.catalog.model import DocumentRecord, Origin
from postil.errors import Conflict, InvalidArgument, from_json
from postil.ingest.files import source_name
from postil.ingest.request import Admitted, Request
from postil.ingest.web import filename_of
from postil.wiring import Workspace

_FAULTS_OF_THE_FILE = ("unsupported_format", "encrypted", "unreadable", "limit_exceeded", "not_found", "forbidden")


def admit_file(workspace: Workspace, path: Path, request: Request) -> Admitted:
    request = replace(request.named(source_name(path.name)), source=source_name(path))
    return workspace.admission.add_file(path, request)


def admit_url(workspace: Workspace, url: str, request: Request) -> Admitted:
    workspace.web.check(url)
    request = replace(request.named(filename_of(url)), source=url)
    return workspace.admission.add_later(Origin(kind="url", location=url), request)


def admit_upload(workspace: Workspace, upload_id: str, request: Request) -> Admitted:
    upload = workspace.uploads.require(upload_id)
    if upload.document_id:
        earlier = workspace.catalog.get(upload.document_id)
        if earlier and earlier.collection == request.collection:
            return Admitted(earlier, duplicate=True)
        raise InvalidArgument(
            "This upload has been used. Get a new one from knowledge-upload, and send the file again."
        )
    admitted = workspace.admission.add_later(Origin(kind="upload", location=upload.key), request.named(upload.filename))
    workspace.uploads.mark_used(upload.id, admitted.document.id)
    return admitted


def wait(workspace: Workspace, admitted: Admitted, seconds: float) -> Admitted:
    """The outcome, or the document as it stands when time is up."""
    deadline = time.monotonic() + seconds
    pause = 0.02
    while True:
        admitted = outcome(workspace, admitted, workspace.catalog.get(admitted.document.id))
        if not admitted.document.is_pending or time.monotonic() >= deadline:
            workspace.catalog.summaries.catch_up(admitted.document)
            return admitted
        time.sleep(pause)
        pause = min(pause * 1.2, 0.2)


def outcome(workspace: Workspace, admitted: Admitted, now: DocumentRecord | None) -> Admitted:
    """What has become of an add whose id nobody has been told yet. Raises its failure."""
    if now is None:
        raise Conflict("The document was removed or replaced while it was being added. Add it again if you need it.")
    if now.standing == "duplicate":
        workspace.lifecycle.remove_stray(now.id)
        holder = workspace.catalog.get(now.duplicate_of)
        return outcome(workspace, Admitted(holder or now, duplicate=True, outcome=now.duplicate_outcome), holder)
    if now.error:
        # No retry can mend these, so the library stays as it was. Other failures wait for `postil retry`.
        if now.error.code in _FAULTS_OF_THE_FILE and not admitted.duplicate:
            workspace.lifecycle.remove(now, keep_earlier=True)
        raise from_json(now.error.model_dump())
    if now.status == "ready" and now.replaces:
        # The writer does this too, a moment later; the caller must find all that was carried over.
        workspace.lifecycle.settle(now.history_id)
    return replace(admitted, document=now)
