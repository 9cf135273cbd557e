"""Links to a query's whole answer as a file. The file is made only when someone follows the link."""

import secrets
from typing import Any

from postil.storage.blobs import Blobs
from postil.storage.links import LINK_SECONDS, Links, Requester, ServerLinks
from postil.storage.records import Records

# Gateways refuse a long URL, so a longer query is stored, and the link names it.
_QUERY_CHARS_IN_LINK = 1_000


class ListLinks:
    def __init__(self, records: Records, blobs: Blobs, links: Links, workspace: str) -> None:
        self._signer = ServerLinks(records)
        self._blobs = blobs
        self._links = links
        self._workspace = workspace
        self._folder = f"{workspace}/lists"

    def for_query(self, filename: str, query: str, requester: Requester) -> str:
        """`filename` is one of `LINKED_FILES`, and tells what is made of the query."""
        claims = {"query": query} if len(ascii(query)) <= _QUERY_CHARS_IN_LINK else {"key": self._put(query.encode())}
        return f"{self._signer.url(filename, requester, workspace=self._workspace, **claims)}/{filename}"

    def query_of(self, claims: dict[str, Any]) -> str:
        return str(claims["query"]) if "query" in claims else self._blobs.get(claims["key"]).decode()

    def for_file(self, filename: str, content: bytes, requester: Requester) -> str:
        """For a file that is too large for a reply."""
        return self._links.download(self._put(content), filename, requester).url

    def drop_expired(self, now: float) -> None:
        for blob in [*self._blobs.list(self._folder)]:
            if now - blob.modified.timestamp() > 2 * LINK_SECONDS:
                self._blobs.delete(blob.key)

    def _put(self, content: bytes) -> str:
        key = f"{self._folder}/{secrets.token_hex(12)}"
        self._blobs.put(key, content)
        return key
