"""What a running server is made of, apart from its transport."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from postil.application.call import Caller
from postil.application.client.local import LocalLibrary
from postil.application.store import Store
from postil.ingest.files import AllowedFolders


@dataclass(frozen=True)
class Service:
    store: Store
    folders: Sequence[Path] | None = None
    """What every workspace may read by `file_path`. None on a hosted server, which never reads one."""
    own_folders: Sequence[Path] = ()
    """What only the server's own workspace may read."""

    def library_of(self, caller: Caller, base_url: str) -> LocalLibrary:
        base_url = (self.store.settings.public_url or base_url).rstrip("/")
        return LocalLibrary(self.store, caller, base_url, self._folders_of(caller))

    def _folders_of(self, caller: Caller) -> AllowedFolders | None:
        if self.folders is None:
            return None
        # The store holds every workspace's documents.
        barred = self.store.backends.own_paths
        if caller.workspace == self.store.settings.workspace:
            return AllowedFolders([*self.own_folders, *self.folders], barred)
        return AllowedFolders(self.folders, [*barred, *self.own_folders])
