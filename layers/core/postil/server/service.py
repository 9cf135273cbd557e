"""What a running server is made of, apart from its transport."""

from dataclasses import dataclass

from postil.ingest.files import AllowedFolders
from postil.server.caller import Call, Caller
from postil.wiring import Library


@dataclass(frozen=True)
class Service:
    library: Library
    folders: AllowedFolders | None = None
    """None on a hosted server, which never reads `file_path`."""

    def call(self, caller: Caller, base_url: str) -> Call:
        base_url = (self.library.settings.public_url or base_url).rstrip("/")
        return Call(self.library.workspace(caller.workspace), caller, base_url, self.folders)
