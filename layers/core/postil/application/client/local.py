"""A library whose store this process opens itself."""

from contextlib import ExitStack
from pathlib import Path

from pydantic import BaseModel

from postil.application.call import Call, Caller
from postil.application.client.findings_files import FileFormat, findings_file
from postil.application.client.library import Json, Library
from postil.application.operations import OPERATIONS
from postil.application.operations.findings import GetArguments, get_findings
from postil.application.operations.operation import explained
from postil.application.operations.reviewing import review_finding
from postil.application.store import Store
from postil.formats.display import end_idle_children
from postil.ingest.files import AllowedFolders, AnyFolder
from postil.tables.queries import end_idle_engine

# How long closing waits for the search index to take up the last changes.
_CLOSING_SECONDS = 10


class LocalLibrary(Library):
    def __init__(self, store: Store, caller: Caller, base_url: str, folders: AllowedFolders | None) -> None:
        self.store = store
        self.call = Call(store.workspace(caller.workspace), caller, base_url, folders)
        self._workers = ExitStack()

    @classmethod
    def of_owner(cls, store: Store) -> "LocalLibrary":
        """For whoever can open the store, and so needs no key and may add any file of theirs."""
        settings, stack = store.settings, store.backends.stack
        base_url = settings.public_url or (stack and stack.url) or f"http://{settings.host}:{settings.port}"
        return cls(store, Caller(settings.workspace), base_url.rstrip("/"), AnyFolder())

    def start_workers(self) -> None:
        """They run until the library is closed."""
        self._workers.enter_context(self.store.workers())
        self._workers.callback(self.store.await_queue, _CLOSING_SECONDS)

    def _release(self) -> None:
        self._workers.close()
        end_idle_engine()
        end_idle_children()

    def run(self, operation: str, arguments: Json) -> BaseModel:
        """For the server, which gets an operation's name and its unchecked arguments from a client."""
        return OPERATIONS[operation](self.call, arguments)

    def _run(self, operation: str, arguments: Json) -> BaseModel:
        if operation == review_finding.name:
            return review_finding(self.call, arguments)
        return self.run(operation, arguments)

    def _findings_file(self, file_format: FileFormat, arguments: Json) -> bytes:
        given = get_findings.check(arguments)
        assert isinstance(given, GetArguments)
        with explained("export_findings"):
            return findings_file(self.call, given, file_format)

    def _naming_file(self, path: Path) -> Json:
        return {"file_path": str(path)}
