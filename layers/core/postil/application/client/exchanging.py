"""Whole files in and out: OpenContracts corpora, and an annotation session's export."""

from itertools import count
from pathlib import Path

from postil.annotation.export import ExportFile
from postil.application.client.library import Library
from postil.application.client.loading import await_all
from postil.application.client.local import LocalLibrary
from postil.application.client.opening import on_store
from postil.application.client.reports import Progress, Report
from postil.errors import InvalidArgument, PostilError
from postil.exchange.archive import opened
from postil.exchange.exporting import Export, export_to
from postil.exchange.importing import Import
from postil.exchange.parts import Tally
from postil.settings import Settings


def export_corpus(settings: Settings, path: Path, progress: Progress) -> Tally:
    if path.is_dir() or not path.parent.is_dir():
        raise InvalidArgument(f"{path} cannot be written. Give the name of a file in a folder that exists.")
    job = Export(on_store(settings).call.workspace, settings.collection)
    done = count(1)
    export_to(job, path, lambda: progress("Exporting", next(done), len(job.documents)))
    return job.tally


def import_corpus(settings: Settings, path: Path, progress: Progress) -> tuple[Tally, Report]:
    """The archive is checked before the store is opened, so a bad one leaves no trace."""
    report = Report()
    with opened(path, settings) as archive:
        library = on_store(settings)
        workspace = library.call.workspace
        job = Import(workspace, archive, settings.collection)
        admitted = {}
        with library.store.workers():
            for key in archive.corpus.annotated_docs:
                try:
                    admitted[key] = job.admit(key)
                except PostilError as error:
                    report.refuse(key, error)
            read = await_all(workspace, admitted, report, progress)
            editions = {key: edition for key, document in read.items() if (edition := document.edition)}
            for key, failure in job.apply(editions).items():
                report.refuse(key, failure)
            library.store.await_queue(seconds=120)
    return job.tally, report


def export_session(library: Library, session_id: str, include_source: bool) -> bytes:
    """The export's file. The operation's pages may shorten a long chunk."""
    if isinstance(library, LocalLibrary):
        workspace = library.call.workspace
        file = ExportFile.write(workspace.sessions.open(session_id), include_source)
        return workspace.backends.blobs.get(file.key)
    from postil.application.client.remote import RemoteLibrary

    assert isinstance(library, RemoteLibrary)
    return library.download(library.export_annotations(session_id, include_source=include_source).download_url)
