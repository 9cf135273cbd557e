"""What each step does with one part of a document. Outputs have keys made from ids, so any step can run twice."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from postil.catalog.contents import Contents, Packed
from postil.catalog.documents import Catalog
from postil.catalog.model import Edition, Job, Work
from postil.catalog.transitions import StepResult, after_step
from postil.catalog.views import shorten_warnings
from postil.embedding.embedders import Embedder
from postil.embedding.loading import embedder_of
from postil.formats import steps
from postil.formats.reader import READERS_VERSION
from postil.ingest import stored_parts
from postil.ingest.admission import Admission
from postil.ingest.lifecycle import Lifecycle
from postil.ingest.unpacking import Unpacker
from postil.search.index import vectors
from postil.text import chunking, language
from postil.text.model import Part, Plan, Scan

Fetcher = Callable[[str, Path], str | None]
"""Writes what lies at an Origin's location to a file. It may return the location that this one led to."""

_SCANS = Packed[list[Scan]](list[Scan])


class DocumentEnded(Exception):
    """The document was removed, was a duplicate, or is an unpacked archive, so its job has nothing more to do."""


class Stages:
    """Every method takes the document with the reading that its job is making."""

    def __init__(
        self,
        catalog: Catalog,
        contents: Contents,
        admission: Admission,
        lifecycle: Lifecycle,
        fetchers: Mapping[str, Fetcher],
    ) -> None:
        self._catalog, self._contents, self._blobs = catalog, contents, contents.blobs
        self._admission, self._claims, self._fetchers = admission, lifecycle.claims, fetchers
        self._lifecycle = lifecycle
        self._unpacker = Unpacker(contents, admission, lifecycle)
        self._vectors = vectors.VectorStore(contents)

    def run(self, document: Edition, part: int) -> StepResult | None:
        """A step of one part returns its result. A step of many returns nothing, and `after` follows it."""
        match _job(document).work.step:
            case "open":
                return self._open(document)
            case "extract":
                self._blobs.put(self._key(document, f"extract-{part}"), self._extract(document, part))
            case "gather":
                return self._gather(document, self._parts(document))
            case "ocr":
                self._recognise(document, part)
            case "chunk":
                return self._chunk(document, self._parts(document), self._scans(document))
            case "embed":
                self._vectors.embed_part(document, self._embedder(), part)
            case "unpack":
                self._unpacker.unpack(document, part)
            case "discard":
                self._unpacker.discard(document)
                raise DocumentEnded
        return None

    def after(self, document: Edition) -> StepResult:
        """What follows a step of many parts, once all are done."""
        match _job(document).work.step:
            case "extract":
                return StepResult(Work(step="gather"))
            case "ocr":
                return StepResult(Work(step="chunk"))
            case "unpack":
                return self._unpacker.let_go(document)
            case _:
                reading = document.reading.with_warnings(self._language_warning(document))
                return StepResult(Work(step="index"), reading, stored_bytes=self._drop_parts(document))

    def _open(self, document: Edition) -> StepResult:
        origin = document.origin
        if origin and document.sha256 is None:
            with tempfile.TemporaryDirectory(prefix="postil-") as folder:
                location = self._fetchers[origin.kind](origin.location, Path(folder, "original"))
                received = self._admission.receive(document, Path(folder, "original"), location)
            if received is None:
                raise DocumentEnded
            document = received.in_reading(document.reading)
        if origin and origin.kind == "upload":
            self._blobs.delete(origin.location)
        if document.is_archive:
            return self._unpacker.open(document)
        if document.published is None and not self._admission.claim(document):
            if origin and origin.kind == "inbox":
                # Nobody was told this id, and a renamed folder would leave one such entry for each of its files.
                self._lifecycle.remove_stray(document.id)
            raise DocumentEnded
        with self._contents.original(document) as original:
            plan = steps.inspect(_format(document), original)
        reading = document.reading.but(page_count=plan.page_count, readers_version=READERS_VERSION)
        opened = StepResult(Work(step="extract", total=plan.part_count), reading, plan.pages_per_part)
        if plan.part_count != 1:
            return opened
        result = self._read_whole(after_step(document, opened).draft)
        return replace(result, reading=result.reading or reading, pages_per_part=plan.pages_per_part)

    def _read_whole(self, document: Edition) -> StepResult:
        """A document of one part is spared two steps' records, and its part is stored only if OCR follows."""
        packed = self._extract(document, 0)
        result = self._gather(document, [packed])
        if result.work.step == "ocr":
            self._blobs.put(self._key(document, "extract-0"), packed)
        return result

    def _extract(self, document: Edition, number: int) -> bytes:
        with self._contents.original(document) as original:
            part = steps.extract(_format(document), original, _plan(document).pages(number))
        return self._packed(document, part)

    def _gather(self, document: Edition, parts: list[bytes]) -> StepResult:
        found = [scan for part in stored_parts.slices_of(parts) for scan in part.scans]
        first_of_each = {scan.id: scan for scan in reversed(found)}
        if not first_of_each:
            return self._chunk(document, parts, [])
        scans = sorted(first_of_each.values(), key=lambda scan: (scan.page or 0, scan.id))
        self._blobs.put(self._key(document, "scans"), _SCANS.pack(scans))
        return StepResult(Work(step="ocr", total=len(scans)))

    def _recognise(self, document: Edition, number: int) -> None:
        scan = self._scans(document)[number]
        if scan.is_picture:
            picture = self._contents.picture(document.id, scan.id)
            part = steps.recognise(_format(document), self._contents.describe(document), scan, picture)
        else:
            with self._contents.original(document) as original:
                part = steps.recognise(_format(document), original, scan, None)
        self._blobs.put(self._key(document, f"ocr-{number}"), self._packed(document, part))

    def _chunk(self, document: Edition, parts: list[bytes], scans: list[Scan]) -> StepResult:
        recognised = {scan.id: self._part(document, f"ocr-{number}") for number, scan in enumerate(scans)}
        with self._contents.original(document) as original:
            assembly = steps.assemble(_format(document), original, stored_parts.slices_of(parts), recognised)
        embedder = self._embedder()
        chunks = chunking.split(assembly.reading, embedder.count_tokens, vectors.chunk_window(embedder))
        self._contents.put_reading(document, assembly, chunks)
        warnings = shorten_warnings([*self._namesake_warning(document), *assembly.warnings])
        reading = document.reading.but(
            chunk_count=len(chunks),
            method=assembly.method,
            warnings=warnings,
            text_warnings=shorten_warnings(assembly.text_warnings),
            doubtful_tables=assembly.doubtful_tables,
        )
        return StepResult(Work(step="embed", total=vectors.part_count(len(chunks))), reading)

    def _namesake_warning(self, document: Edition) -> list[str]:
        earlier = self._claims.take_name(document)
        if earlier is None or document.sources or document.replaces:
            return []
        return [
            f"Document {earlier.id} has the same filename, and was kept. To put a new version in the place of an "
            "old one, add it with `replaces`."
        ]

    def _language_warning(self, document: Edition) -> list[str]:
        """This waits for the vectors, which it is about: loading the identifier would delay the words by a second."""
        embedder = self._embedder()
        if not embedder.english_only:
            return []
        return language.warnings_for(self._contents.reading(document).text, embedder.name)

    def _packed(self, document: Edition, part: Part) -> bytes:
        # Pictures and words are final already. Storing them here keeps them out of the memory of the fan-in.
        for picture_id, data in part.pictures.items():
            self._contents.put_picture(document.id, picture_id, data)
        for page, words in part.words.items():
            self._contents.put_words(document, page, words)
        return stored_parts.pack(part)

    def _part(self, document: Edition, name: str) -> Part:
        return stored_parts.unpack(self._blobs.get(self._key(document, name)))

    def _parts(self, document: Edition) -> list[bytes]:
        """Still packed, since a long text's blocks take several times its size."""
        keys = [self._key(document, f"extract-{number}") for number in range(_plan(document).part_count)]
        return [self._blobs.get(key) for key in keys]

    def _scans(self, document: Edition) -> list[Scan]:
        return _SCANS.unpack(self._blobs.get(self._key(document, "scans")))

    def _drop_parts(self, document: Edition) -> int:
        """Deletes this and earlier attempts' parts, and returns the size of what stays."""
        kept = 0
        for blob in [*self._blobs.list(self._contents.folder(document.id))]:
            *_, folder, name = blob.key.split("/")
            if folder == "parts" and int(name.partition("-")[0]) <= document.attempt:
                self._blobs.delete(blob.key)
            else:
                kept += blob.size
        return kept

    def _key(self, document: Edition, name: str) -> str:
        return f"{self._contents.folder(document.id)}/parts/{document.attempt}-{name}"

    def _embedder(self) -> Embedder:
        return embedder_of(self._catalog.state.get().generation)


def _job(document: Edition) -> Job:
    assert document.job is not None
    return document.job


def _plan(document: Edition) -> Plan:
    return Plan(document.reading.page_count, _job(document).pages_per_part)


def _format(document: Edition) -> str:
    assert document.format is not None
    return document.format
