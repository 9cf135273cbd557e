"""Where a workspace's Lance tables lie."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final

KEEP_VERSIONS_SECONDS: Final = 120
"""How long a version of a table stays, for the searches that are still reading it. Each search starts on the newest.

No longer, since every compaction reads each kept version's manifest twice, and each may hold a copy of a fragment.
"""
# A search of a disk takes milliseconds, and one that loses its files begins again on the newest version.
_KEEP_ON_A_DISK_SECONDS = 1


@dataclass(frozen=True)
class IndexLocation:
    uri: str
    options: Mapping[str, str] = field(default_factory=dict, repr=False)
    """LanceDB's storage options."""

    @property
    def is_remote(self) -> bool:
        return "://" in self.uri

    @property
    def keep_seconds(self) -> float:
        """How long the files that a compaction replaced stay, once searchers have been told of the new ones."""
        return KEEP_VERSIONS_SECONDS if self.is_remote else _KEEP_ON_A_DISK_SECONDS

    def of(self, workspace: str) -> "IndexLocation":
        """From the root of the Blobs, in which the tables lie too."""
        return IndexLocation(f"{self.uri.rstrip('/')}/{workspace}/index", self.options)


def table_prefix(workspace: str, generation_id: str) -> str:
    """A table's files, as Blobs sees them."""
    return f"{workspace}/index/{generation_id}.lance"
