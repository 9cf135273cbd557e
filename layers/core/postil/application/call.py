"""Who is calling, and what an operation gets to work with."""

from dataclasses import dataclass
from typing import Final, Literal

from postil.catalog.state import EVERY_COLLECTION
from postil.errors import Forbidden
from postil.ingest.files import AllowedFolders
from postil.settings import Settings
from postil.storage.links import Requester
from postil.wiring import Workspace

Role = Literal["read", "write", "admin"]
ROLES: Final[tuple[Role, ...]] = ("read", "write", "admin")


@dataclass(frozen=True)
class Caller:
    workspace: str
    role: Role = "admin"
    name: str = "local"
    """Recorded as the author of what they write."""
    key_id: str | None = None
    """The key that they hold, or that let them in."""
    grant_id: str | None = None
    """Set for a client that a key's holder has let in."""
    expires_at: float | None = None
    """When their token does, if it is an outside issuer's."""
    has_token: bool = False
    """They sent a bearer token, as agents do, and did not sign in. Only the route that reviews findings sets this."""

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

    @property
    def requester(self) -> Requester:
        """For signed links, which end with the caller's key."""
        return Requester(self.base_url, self.caller.key_id, self.caller.grant_id, self.caller.expires_at)

    def collection_to_read(self, given: str | None) -> str | None:
        """None stands for every collection."""
        return None if given == EVERY_COLLECTION else given or self.settings.collection

    def collection_to_add_to(self, given: str | None = None) -> str:
        return given or self.settings.collection or "default"

    def local_folders(self) -> AllowedFolders:
        if self.folders is None:
            raise Forbidden("A hosted server does not allow `file_path`. Send the file with knowledge-upload.")
        return self.folders
