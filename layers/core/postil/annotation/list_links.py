"""Links to a list of annotations as a file. The file is made only when someone follows the link."""

import secrets
from typing import Any, Final

from postil.storage.blobs import Blobs
from postil.storage.links import LINK_SECONDS, Links, ServerLinks
from postil.storage.records import Records

AUDIENCE: Final = "annotations"
FILENAME: Final = "annotations.csv"

# Gateways refuse a long URL, so a longer query is stored, and the link names it.
_QUERY_CHARS_IN_LINK = 1_000


class ListLinks:
    def __init__(self, records: Records, blobs: Blobs, links: Links, workspace: str) -> None:
        self._signer = ServerLinks(records)
        self._blobs = blobs
        self._links = links
        self._workspace = workspace
        self._folder = f"{workspace}/lists"

    def for_query(self, query: str, base_url: str) -> str:
        claims = {"query": query} if len(ascii(query)) <= _QUERY_CHARS_IN_LINK else {"key": self._put(query.encode())}
        return f"{base_url}/links/{self._signer.token(AUDIENCE, workspace=self._workspace, **claims)}/{FILENAME}"

    def query_of(self, claims: dict[str, Any]) -> str:
        return str(claims["query"]) if "query" in claims else self._blobs.get(claims["key"]).decode()

    def for_file(self, content: bytes, base_url: str) -> str:
        """For a file that is too large for a reply."""
        return self._links.download(self._put(content), FILENAME, base_url).url

    def drop_expired(self, now: float) -> None:
        for blob in [*self._blobs.list(self._folder)]:
            if now - blob.modified.timestamp() > 2 * LINK_SECONDS:
                self._blobs.delete(blob.key)

    def _put(self, content: bytes) -> str:
        key = f"{self._folder}/{secrets.token_hex(12)}"
        self._blobs.put(key, content)
        return key
