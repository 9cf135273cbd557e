"""Who is calling, and what a tool gets to work with."""

from dataclasses import dataclass
from typing import Final, Literal

from postil.errors import Forbidden
from postil.ingest.files import AllowedFolders
from postil.settings import Settings
from postil.wiring import Workspace

Role = Literal["read", "write", "admin"]
ROLES: Final[tuple[Role, ...]] = ("read", "write", "admin")


class Unauthenticated(Forbidden):
    """Over HTTP, a 401."""


@dataclass(frozen=True)
class Caller:
    workspace: str
    role: Role = "admin"
    name: str = "local"
    """Recorded as the author of what they write."""

    def require(self, role: Role, action: str) -> None:
        if ROLES.index(self.role) < ROLES.index(role):
            raise Forbidden(f"{action} needs the `{role}` role, and you have `{self.role}`. Use a key with that role.")


@dataclass(frozen=True)
class Call:
    workspace: Workspace
    caller: Caller
    base_url: str
    """This server as the caller reaches it, without a closing slash."""
    folders: AllowedFolders | None = None
    """None where the caller's machine is not the server's."""

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    def local_folders(self) -> AllowedFolders:
        if self.folders is None:
            raise Forbidden("A hosted server does not allow `file_path`. Send the file with knowledge-upload.")
        return self.folders
