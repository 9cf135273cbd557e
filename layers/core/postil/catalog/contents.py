"""A document's blobs: its original, its text and block map, its tables, chunks, pictures and OCR words."""

import gzip
import io
import re
import shutil
import tempfile
import threading
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from cachetools import LRUCache
from pydantic import TypeAdapter

from postil.catalog.model import Edition
from postil.errors import Damaged, NotFound
from postil.formats import display
from postil.settings import Settings
from postil.storage.blobs import Blobs, MissingBlob
from postil.text.assembled import Assembly
from postil.text.model import Chunk, Original, Reading, Span, Word
from postil.text.structure.lookup import Structure
from postil.text.tables import Table, tables_in_markdown

T = TypeVar("T")

_PICTURE_ID = re.compile(r"[0-9a-f]{12}")
READING_FILES = ("text.md", "blocks.json.gz", "tables.json.gz", "chunks.json.gz")
_FIRST_READERS_WITH_CELLS = 3
_BATCH_ITEMS = 2000
_READ_AGAIN = "`postil reindex` makes it again from the original."


class Packed(Generic[T]):
    """A value as gzipped JSON."""

    def __init__(self, kind: Any) -> None:
        self._adapter: TypeAdapter[T] = TypeAdapter(kind)

    def pack(self, value: T) -> bytes:
        return gzip.compress(self._adapter.dump_json(value, exclude_defaults=True), compresslevel=3, mtime=0)

    def unpack(self, data: bytes) -> T:
        return self._adapter.validate_json(gzip.decompress(data))

    def pack_each(self, values: Iterable[T]) -> bytes:
        """A line of JSON for each value. Parsing takes several times a line's size, so long lists go in batches."""
        packed = io.BytesIO()
        with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=3, mtime=0) as file:
            for value in values:
                file.write(self._adapter.dump_json(value, exclude_defaults=True) + b"\n")
        return packed.getvalue()

    def unpack_each(self, data: bytes) -> Iterator[T]:
        """Also reads what `pack` wrote, which is one line."""
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            yield from map(self._adapter.validate_json, file)


def in_batches(items: list[T]) -> Iterator[list[T]]:
    for start in range(0, len(items), _BATCH_ITEMS):
        yield items[start : start + _BATCH_ITEMS]


_SPANS = Packed[list[Span]](list[Span])
_CHUNKS = Packed[list[Chunk]](list[Chunk])
_TABLES = Packed[Table](Table)
_WORDS = Packed[list[Word]](list[Word])


def pack_reading(assembly: Assembly, chunks: list[Chunk]) -> Iterator[tuple[str, bytes]]:
    """The name and the content of each of a reading's blobs."""
    yield "text.md", assembly.reading.text.encode()
    yield "blocks.json.gz", _SPANS.pack_each(in_batches(assembly.reading.spans))
    yield "tables.json.gz", _TABLES.pack_each(_slice_by_slice(assembly.tables))
    yield "chunks.json.gz", _CHUNKS.pack_each(in_batches(chunks))


class Recent:
    """The values last used, up to a total weight. They are immutable, so they never go stale."""

    def __init__(self, capacity: int) -> None:
        self._values = LRUCache[str, tuple[Any, int]](capacity, getsizeof=lambda entry: entry[1])
        # Any two values fit whatever they weigh, because one document's text and chunks are used together.
        self._heaviest = capacity // 2
        self._lock = threading.Lock()

    def get(self, key: str, load: Callable[[], T], weigh: Callable[[T], int]) -> T:
        with self._lock:
            entry = self._values.get(key)
        if entry is not None:
            return cast(T, entry[0])
        value = load()
        with self._lock:
            self._values[key] = (value, min(weigh(value), self._heaviest))
        return value


class _Download:
    """A copy that is deleted with its last reference. It is closed, since Windows lets nobody else open it before."""

    def __init__(self, blobs: Blobs, key: str) -> None:
        folder = tempfile.mkdtemp(prefix="postil-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.key, self.path = key, Path(folder, "original")
        with self.path.open("wb") as file:
            file.writelines(blobs.stream(key))


class _Downloads:
    """Keeps the last original that came from a bucket: its page ranges tend to reach the same worker."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: _Download | None = None

    @contextmanager
    def of(self, blobs: Blobs, key: str) -> Iterator[Path]:
        with self._lock:
            if self._last is None or self._last.key != key:
                self._last = None
                self._last = _Download(blobs, key)
            # With this reference, the copy outlasts its place here for as long as it is read.
            in_use = self._last
        yield in_use.path


_recent = Recent(capacity=48_000_000)
_downloads = _Downloads()


class Contents:
    def __init__(self, blobs: Blobs, workspace: str, settings: Settings) -> None:
        self.blobs, self._workspace, self._settings = blobs, workspace, settings

    def folder(self, document_id: str) -> str:
        """Everything under this prefix is purged with the document."""
        return f"{self._workspace}/documents/{document_id}"

    def original_key(self, document_id: str) -> str:
        return f"{self.folder(document_id)}/original"

    def reading_key(self, document: Edition, name: str) -> str:
        return f"{self.folder(document.id)}/{document.reading.number}/{name}"

    def describe(self, document: Edition, path: Path = Path()) -> Original:
        """The document as readers see it. Without `path`, for steps that need only its name and options."""
        url = document.origin.location if document.origin and document.origin.kind == "url" else None
        return Original(path, document.filename, self._settings, document.reading.force_ocr, url)

    @contextmanager
    def original(self, document: Edition) -> Iterator[Original]:
        key = self.original_key(document.id)
        if (path := self.blobs.local_path(key)) is not None:
            yield self.describe(document, path)
        else:
            with _downloads.of(self.blobs, key) as path:
                yield self.describe(document, path)

    def put_reading(self, document: Edition, assembly: Assembly, chunks: list[Chunk]) -> None:
        for name, data in pack_reading(assembly, chunks):
            self.blobs.put(self.reading_key(document, name), data)

    def reading(self, document: Edition) -> Reading:
        return self.structure(document).reading

    def structure(self, document: Edition) -> Structure:
        """It is worked out when first asked, and never stored, so a reading of any age has one."""
        return _recent.get(
            self.reading_key(document, "text.md"),
            lambda: Structure(self.load_reading(document)),
            lambda structure: 3 * len(structure.reading.text) + 300 * len(structure.reading.spans) + 500,
        )

    def chunks(self, document: Edition) -> list[Chunk]:
        key = self.reading_key(document, "chunks.json.gz")
        return _recent.get(key, lambda: self.load_chunks(document), lambda chunks: 400 * len(chunks) + 500)

    def tables(self, document: Edition) -> list[Table]:
        """Not kept in this process's cache: those who need cells keep what they make of them."""
        if document.reading.readers_version < _FIRST_READERS_WITH_CELLS:
            return tables_in_markdown(self.reading(document))
        return self._load(self.reading_key(document, "tables.json.gz"), _unpack_tables)

    def load_reading(self, document: Edition) -> Reading:
        """From the store, and not from this process's cache."""
        spans = self.load_spans(document)
        key = self.reading_key(document, "text.md")
        text = self._load(key, bytes.decode)
        # A power cut leaves a file cut short, or ending in zeros.
        if (spans and len(text) < spans[-1].end) or text.endswith("\0"):
            raise Damaged(f"The stored file {key} is cut short. {_READ_AGAIN}")
        return Reading(text, spans)

    def load_spans(self, document: Edition) -> list[Span]:
        return self._load(self.reading_key(document, "blocks.json.gz"), partial(_unpack_batches, _SPANS))

    def load_chunks(self, document: Edition) -> list[Chunk]:
        return self._load(self.reading_key(document, "chunks.json.gz"), partial(_unpack_batches, _CHUNKS))

    def _load(self, key: str, parse: Callable[[bytes], T]) -> T:
        try:
            data = self.blobs.get(key)
        except MissingBlob:
            raise MissingBlob(
                f"The stored file {key} is gone. If its document is still listed, {_READ_AGAIN}"
            ) from None
        try:
            return parse(data)
        except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise Damaged(f"The stored file {key} is damaged. {_READ_AGAIN}") from error

    def put_picture(self, document_id: str, picture_id: str, data: bytes) -> None:
        self.blobs.put(f"{self.folder(document_id)}/pictures/{picture_id}", data)

    def picture(self, document_id: str, picture_id: str) -> bytes:
        if _PICTURE_ID.fullmatch(picture_id):
            with suppress(MissingBlob):
                return self.blobs.get(f"{self.folder(document_id)}/pictures/{picture_id}")
        raise NotFound(f"The document has no picture {picture_id[:80]!r}. Its text names each one as `(picture:ID)`.")

    def put_words(self, document: Edition, page: int, words: list[Word]) -> None:
        self.blobs.put(self.reading_key(document, f"words/{page}.json.gz"), _WORDS.pack(words))

    def words(self, document: Edition, page: int) -> list[Word]:
        """A page's words with their boxes: OCR's where the page was scanned, else its text layer's."""
        if document.reading.method != "text":
            with suppress(MissingBlob):
                return _WORDS.unpack(self.blobs.get(self.reading_key(document, f"words/{page}.json.gz")))
        assert document.format is not None
        with self.original(document) as original:
            return display.words(document.format, original, page)


def _slice_by_slice(tables: list[Table]) -> Iterator[Table]:
    """A long table is stored as a line for each slice, so that no long line has to be parsed."""
    for table in tables:
        yield replace(table, slices=table.slices[:1])
        for later in table.slices[1:]:
            yield Table([], table.start, table.end, slices=[later])


def _unpack_tables(data: bytes) -> list[Table]:
    if not data:
        raise ValueError("Even an empty list takes some bytes.")
    tables: list[Table] = []
    for table in _TABLES.unpack_each(data):
        if table.header:
            tables.append(table)
        else:
            tables[-1].slices += table.slices
    return tables


def _unpack_batches(packed: Packed[list[T]], data: bytes) -> list[T]:
    if not data:
        raise ValueError("Even an empty list takes some bytes.")
    return list(chain.from_iterable(packed.unpack_each(data)))
