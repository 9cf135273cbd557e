"""In a report, an archive gives way to its members."""

import re
import time
from collections.abc import Iterator

from postil.application.client.library import Library
from postil.application.client.reports import Progress, Report
from postil.catalog.views import Document
from postil.errors import PostilError, from_json

_PAUSE_SECONDS = 0.3


def list_members(library: Library, report: Report, progress: Progress) -> None:
    """Waits for the members of each archive among the report's documents."""
    archives = [document for document in report.documents if document.members is not None]
    documents = {document.document_id: document for document in report.documents if document.members is None}
    for archive in archives:
        try:
            archive = _await_members(library, archive, progress)
        except PostilError as error:
            report.refuse(_name_of(archive), error)
            continue
        for kind, count in (archive.skipped or {}).items():
            report.skipped += count
            if kind.startswith("."):
                report.skipped_extensions[kind] += count
        for source, member in _members_of(library, archive):
            if member.error:
                report.refuse(source, from_json(member.error.model_dump()))
            elif member.status == "ready":
                documents[member.document_id] = member
    report.documents = list(documents.values())


def _await_members(library: Library, archive: Document, progress: Progress) -> Document:
    while True:
        (archive,) = library.show(archive.document_id).documents
        if archive.status != "processing":
            return archive
        progress(f"Reading {archive.filename}", archive.progress.done, archive.progress.total)
        time.sleep(_PAUSE_SECONDS)


def _members_of(library: Library, archive: Document) -> Iterator[tuple[str, Document]]:
    """Each with its source."""
    prefix = f"{_name_of(archive)}/"
    pattern = "/" + re.sub(r"[\\*?\[\]!#]", r"\\\g<0>", prefix.lstrip("/"))
    cursor = None
    while True:
        page = library.show(collection=archive.collection, path=pattern, cursor=cursor)
        for member in page.documents:
            if sources := [source for source in member.sources if source.startswith(prefix)]:
                yield sources[0], member
        cursor = page.next_cursor
        if cursor is None:
            return


def _name_of(archive: Document) -> str:
    return archive.sources[0] if archive.sources else archive.filename
