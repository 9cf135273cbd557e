"""Large libraries, written straight into the catalog and the index, since embedding them would take hours."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from postil.catalog.migrations import dump_document
from postil.catalog.model import DocumentRecord, ReadingRecord
from postil.catalog.state import INDEX_SCHEMA, Generation
from postil.search.embedders import Vectors
from postil.search.passages import Passage
from postil.search.table import TableWriter
from postil.search.terms import with_other_forms
from postil.wiring import Workspace

CHUNKS_PER_DOCUMENT = 30
_RECENT_ROWS = 10
_ROWS_PER_COMMIT = 6000


def document_id(number: int) -> str:
    return random.Random(number).randbytes(8).hex()


def rows(texts: Sequence[str], vectors: Vectors, first: int = 0) -> Iterator[dict[str, Any]]:
    for number, (text, vector) in enumerate(zip(texts, vectors, strict=True), first):
        owner, position = document_id(number // CHUNKS_PER_DOCUMENT), number % CHUNKS_PER_DOCUMENT
        passage = Passage(owner, 1, position, position // 3 + 1, 0, len(text), [], text, "", owner, vector)
        place = {"document_id": owner, "collection": "default", "epoch": 0, "position": position, "start": 0, "stop": 1}
        words = with_other_forms(text)
        yield place | {
            "id": str(number),
            "words": words,
            "facets": [],
            "passage": passage.pack(INDEX_SCHEMA),
            "vector": vector,
        }


def grow(table: TableWriter, texts: Sequence[str], vectors: Vectors, rows_per_commit: int = _ROWS_PER_COMMIT) -> None:
    """Commit by commit, leaving compaction and the indexes to the writer's own rules."""
    tidied = 0
    for first in range(0, len(texts), rows_per_commit):
        batch = slice(first, first + rows_per_commit)
        table.add(list(rows(texts[batch], vectors[batch], first)))
        table.make_searchable()
        if table.tidy(table.version - tidied, is_quiet=batch.stop >= len(texts)):
            # The time for which the writer keeps old versions would have passed.
            table.drop_old_versions(keep_seconds=0)
            tidied = table.version


def perturbed(texts: Sequence[str], vectors: Vectors, count: int) -> tuple[list[str], Vectors]:
    """Real passages many times over, each copy with a word of its own and a vector at a cosine of about 0.8."""
    chance = np.random.default_rng(0)
    picks = chance.integers(len(texts), size=count)
    copies = vectors[picks] + chance.standard_normal((count, vectors.shape[1]), np.float32) * 0.038
    copies /= np.linalg.norm(copies, axis=1, keepdims=True)
    return [f"{texts[pick]} QX{number}" for number, pick in enumerate(picks)], copies


def in_use(table: TableWriter, generation: Generation, texts: Sequence[str], vectors: Vectors) -> Generation:
    """Grows the table, and leaves the last rows outside its indexes, as they mostly are in a library in use."""
    first = len(texts) - _RECENT_ROWS
    grow(table, texts[:first], vectors[:first])
    tidied = table.described_in(generation).but(tidied_version=table.version)
    table.add(list(rows(texts[first:], vectors[first:], first)))
    return table.described_in(tidied)


def register(workspace: Workspace, documents: int, generation: Generation) -> None:
    catalog = workspace.catalog
    catalog.state.establish()
    catalog.state.change(lambda state: state.but(generation=generation))
    reading = ReadingRecord(number=1, chunk_count=CHUNKS_PER_DOCUMENT)
    ready = DocumentRecord(collection="default", filename="", published=reading)
    for number in range(documents):
        document = ready.but(id=document_id(number), filename=f"{number}.pdf")
        catalog.records.put(f"{workspace.name}/documents", document.id, dump_document(document))
