"""The files that are made when someone follows a link from `ListLinks.for_query`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Final

from postil.application.call import Call, Caller
from postil.application.client.annotation_files import linked_csv
from postil.application.client.findings_files import linked_findings
from postil.application.store import Store
from postil.storage.links import HOSTED_REPLY_BYTES, ServerLinks


@dataclass(frozen=True)
class LinkedFile:
    media_type: str
    write: Callable[[Call, str], bytes]
    """From the link's query."""


LINKED_FILES: Final = {
    "annotations.csv": LinkedFile("text/csv", linked_csv),
    "findings.csv": LinkedFile("text/csv", partial(linked_findings, "csv")),
    "findings.xlsx": LinkedFile(
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", partial(linked_findings, "xlsx")
    ),
}


def follow(store: Store, token: str, filename: str, base_url: str) -> bytes | str:
    """The file, or where it is too large for a reply, a link to it in the bucket."""
    claims = ServerLinks(store.backends.records).verify(token, filename)
    workspace = store.workspace(claims["workspace"])
    caller = Caller(workspace.name, "read", key_id=claims.get("key_id"), grant_id=claims.get("grant_id"))
    call = Call(workspace, caller, base_url)
    content = LINKED_FILES[filename].write(call, workspace.list_links.query_of(claims))
    if store.backends.stack is None or len(content) <= HOSTED_REPLY_BYTES:
        return content
    return workspace.list_links.for_file(filename, content, call.requester)
