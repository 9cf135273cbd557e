"""The texts that a find goes through, in their order."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from postil.catalog.directory import Entry
from postil.catalog.model import Edition
from postil.errors import Unavailable
from postil.finding.sketches import text_bytes
from postil.storage.blobs import MissingBlob
from postil.wiring import Workspace

_RECORDS_AT_ONCE = 100
# How many texts are fetched from a bucket ahead of the scan, and how many chunks they may have together.
_TEXTS_AHEAD, _CHUNKS_AHEAD = 24, 50_000


def place_in_order(document: Entry | Edition) -> str:
    """The oldest document comes first, so that one which is added meanwhile does not upset a cursor."""
    return f"{int(document.added * 1_000_000):016d}-{document.id}"


def editions(workspace: Workspace, entries: Iterable[Entry], are_named: bool) -> Iterator[Edition]:
    """As their records have them now. A superseded document counts only if the caller has named it."""
    ids = (entry.id for entry in entries)
    state = workspace.catalog.state.get()
    while batch := list(islice(ids, _RECORDS_AT_ONCE)):
        documents = workspace.catalog.get_many(batch, state)
        for document in filter(None, map(documents.get, batch)):
            if edition := document.served if are_named else document.searched:
                yield edition


def with_texts(workspace: Workspace, documents: Iterable[Edition]) -> Iterator[tuple[Edition, bytes]]:
    if workspace.contents.blobs.local_path(workspace.name):
        yield from ((document, _text(workspace, document)) for document in documents)
        return
    ahead: deque[tuple[Edition, Future[bytes]]] = deque()
    pool = ThreadPoolExecutor(_TEXTS_AHEAD)
    try:
        for document in documents:
            ahead.append((document, pool.submit(_text, workspace, document)))
            while len(ahead) >= _TEXTS_AHEAD or sum(each.reading.chunk_count for each, _ in ahead) > _CHUNKS_AHEAD:
                first, text = ahead.popleft()
                yield first, text.result()
        yield from ((document, text.result()) for document, text in ahead)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _text(workspace: Workspace, document: Edition) -> bytes:
    try:
        return text_bytes(workspace.contents, document.id, document.reading.number)
    except MissingBlob:
        if workspace.catalog.get(document.id) is None:
            return b""
        raise Unavailable(
            f"The text of document {document.id} is missing. Try again; if it lasts, run `postil reindex`."
        ) from None
