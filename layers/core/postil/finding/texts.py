"""The texts that a find goes through: a reading's Markdown for a pattern, and its visible text for a phrase."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import Final

from postil.catalog.contents import Contents, Recent
from postil.catalog.directory import Entry
from postil.catalog.documents import Catalog
from postil.catalog.model import Edition
from postil.errors import Unavailable
from postil.storage.blobs import MissingBlob, translated
from postil.text.visible import Visible

VERSION: Final = 3
"""Of the stored visible texts and their sketches. Those of another version are passed over, and made again."""

_VISIBLE_NAME = f"visible-{VERSION}.txt"
# A power cut can leave a file cut short, which would hide matches. So a stored text ends with a byte that no text has.
_WHOLE = b"\x04"
_RECORDS_AT_ONCE = 100
# How many texts are fetched from a bucket ahead of the scan, and how many chunks they may have together.
_TEXTS_AHEAD, _CHUNKS_AHEAD = 24, 50_000

_recent = Recent(capacity=32_000_000)


def place_in_order(document: Entry | Edition) -> str:
    """The oldest document comes first, so that one which is added meanwhile does not upset a cursor."""
    return f"{int(document.added * 1_000_000):016d}-{document.id}"


class Texts:
    """Each comes in UTF-8."""

    def __init__(self, catalog: Catalog, contents: Contents) -> None:
        self._catalog = catalog
        self._contents = contents

    def editions(self, entries: Iterable[Entry], are_named: bool) -> Iterator[Edition]:
        """As their records have them now. A superseded document counts only if the caller has named it."""
        ids = (entry.id for entry in entries)
        state = self._catalog.state.get()
        while batch := list(islice(ids, _RECORDS_AT_ONCE)):
            documents = self._catalog.get_many(batch, state)
            for document in filter(None, map(documents.get, batch)):
                if edition := document.served if are_named else document.searched:
                    yield edition

    def of(self, documents: Iterable[Edition], visible: bool) -> Iterator[tuple[Edition, bytes]]:
        read = self._visible if visible else self._markdown
        if self._contents.blobs.local_path(self._catalog.workspace):
            yield from ((document, self._unless_removed(read, document)) for document in documents)
            return
        ahead: deque[tuple[Edition, Future[bytes]]] = deque()
        pool = ThreadPoolExecutor(_TEXTS_AHEAD)
        try:
            for document in documents:
                ahead.append((document, pool.submit(self._unless_removed, read, document)))
                while len(ahead) >= _TEXTS_AHEAD or sum(each.reading.chunk_count for each, _ in ahead) > _CHUNKS_AHEAD:
                    first, text = ahead.popleft()
                    yield first, text.result()
            yield from ((document, text.result()) for document, text in ahead)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def store_visible(self, document: Edition) -> str:
        """Making a visible text takes ten times as long as searching it, so it is kept beside its reading."""
        text = Visible.of(self._contents.load_reading(document)).text
        key = self._contents.reading_key(document, _VISIBLE_NAME)
        self._contents.blobs.put(key, text.encode() + _WHOLE)
        if self._catalog.get_kept(document.id) is None:
            # The document's purge may be over already.
            self._contents.blobs.delete(key)
        return text

    def _markdown(self, document: Edition) -> bytes:
        return self._bytes(self._contents.reading_key(document, "text.md"))

    def _visible(self, document: Edition) -> bytes:
        key = self._contents.reading_key(document, _VISIBLE_NAME)
        with suppress(MissingBlob):
            if (stored := self._bytes(key)).endswith(_WHOLE):
                return stored[: -len(_WHOLE)]
        return _recent.get(key, lambda: Visible.of(self._contents.load_reading(document)).text.encode(), len)

    def _bytes(self, key: str) -> bytes:
        """A scan of the library goes past the cache of readings, which it would only empty."""
        if (path := self._contents.blobs.local_path(key)) is None:
            return self._contents.blobs.get(key)
        # obstore hands each read to another thread, which takes longer than reading and scanning a text.
        with translated(key):
            return path.read_bytes()

    def _unless_removed(self, read: Callable[[Edition], bytes], document: Edition) -> bytes:
        try:
            return read(document)
        except MissingBlob:
            if self._catalog.get(document.id) is None:
                return b""
            raise Unavailable(
                f"The text of document {document.id} is missing. Try again; if it lasts, run `postil reindex`."
            ) from None
