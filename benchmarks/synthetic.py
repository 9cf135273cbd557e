"""Large libraries, written straight into the catalog and the index, since embedding them would take hours."""

import random
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from postil.catalog.migrations import dump_document
from postil.catalog.model import DocumentRecord, ReadingRecord
from postil.catalog.state import Generation
from postil.embedding.embedders import Vectors
from postil.search.index.passages import Passage
from postil.search.index.table import TableWriter
from postil.search.index.terms import with_other_forms
from postil.search.ranking.cards import card_of
from postil.wiring import Workspace

CHUNKS_PER_DOCUMENT = 30
_RECENT_ROWS = 10
_BULK_ROWS_PER_COMMIT = 16_000
_LATE_COMMITS = 5
COLLECTIONS = ("north", "east", "south", "west")
_VOCABULARY = 200_000
_MADE_UP_WORDS = 25
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]


# The copies of a passage share its paragraphs.
_with_other_forms = lru_cache(4096)(with_other_forms)


class Commit(NamedTuple):
    start: int
    stop: int
    is_tidied: bool


@cache
def document_id(number: int) -> str:
    return random.Random(number).randbytes(8).hex()


def collection_of(document: int) -> str:
    return COLLECTIONS[document % len(COLLECTIONS)]


def made_up_words(count: int, seed: int) -> list[str]:
    """From a large vocabulary in which, as in a language, a word's frequency falls with its rank."""
    ranks = (_VOCABULARY ** np.random.default_rng(seed).random(count)).astype(int)
    return list(map(_word, ranks.tolist()))


@cache
def _word(rank: int) -> str:
    return "".join(random.Random(rank).choices(_SYLLABLES, k=4))


def rows(texts: Sequence[str], vectors: Vectors, first: int = 0) -> Iterator[dict[str, Any]]:
    for number, (text, vector) in enumerate(zip(texts, vectors, strict=True), first):
        owner, position = document_id(number // CHUNKS_PER_DOCUMENT), number % CHUNKS_PER_DOCUMENT
        passage = Passage(owner, 1, position, position // 3 + 1, 0, len(text), [], text, "", owner, vector)
        collection = collection_of(number // CHUNKS_PER_DOCUMENT)
        place = {
            "document_id": owner,
            "collection": collection,
            "epoch": 0,
            "position": position,
            "start": 0,
            "stop": 1,
        }
        words = "\n".join(map(_with_other_forms, text.split("\n\n")))
        yield place | {
            "id": str(number),
            "words": words,
            "card": None if position else card_of([owner], text, CHUNKS_PER_DOCUMENT),
            "facets": [],
            "passage": passage.pack(),
            "vector": vector,
        }


def grow(table: TableWriter, texts: Sequence[str], vectors: Vectors, rows_per_commit: int) -> None:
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
    """Real passages many times over, each copy with further words, a code and a vector at a cosine of about 0.8."""
    chance = np.random.default_rng(0)
    picks = chance.integers(len(texts), size=count)
    copies = vectors[picks] + chance.standard_normal((count, vectors.shape[1]), np.float32) * 0.038
    copies /= np.linalg.norm(copies, axis=1, keepdims=True)
    words = iter(made_up_words(count * _MADE_UP_WORDS, seed=0))
    endings = (f"{' '.join(islice(words, _MADE_UP_WORDS))} QX{number}" for number in range(count))
    return [f"{texts[pick]}\n\n{ending}" for pick, ending in zip(picks, endings, strict=True)], copies


def commits(count: int) -> list[Commit]:
    """As in a library in use: a bulk load, a tenth more in commits that each add a segment to the indexes, and a few
    rows that no index has yet."""
    bulk, indexed = count * 9 // 10, count - _RECENT_ROWS
    loading = pairwise([*range(0, bulk, _BULK_ROWS_PER_COMMIT), bulk])
    late = pairwise(np.linspace(bulk, indexed, _LATE_COMMITS + 1, dtype=int).tolist())
    return [
        *(Commit(start, stop, is_tidied=stop == bulk) for start, stop in loading),
        *(Commit(start, stop, is_tidied=True) for start, stop in late),
        Commit(indexed, count, is_tidied=False),
    ]


def in_use(table: TableWriter, generation: Generation, texts: Sequence[str], vectors: Vectors) -> Generation:
    for start, stop, is_tidied in commits(len(texts)):
        table.add(list(rows(texts[start:stop], vectors[start:stop], start)))
        if is_tidied:
            table.make_searchable()
            table.tidy(1)
            table.drop_old_versions(keep_seconds=0)
            generation = table.described_in(generation).but(tidied_version=table.version)
    return table.described_in(generation)


def register(workspace: Workspace, documents: int, generation: Generation) -> None:
    catalog = workspace.catalog
    catalog.state.establish()
    catalog.state.change(lambda state: state.but(generation=generation))
    reading = ReadingRecord(number=1, chunk_count=CHUNKS_PER_DOCUMENT)
    ready = DocumentRecord(collection="default", filename="", published=reading)
    for number in range(documents):
        key = document_id(number)
        document = ready.but(id=key, history_id=key, filename=f"{number}.pdf", collection=collection_of(number))
        catalog.records.put(f"{workspace.name}/documents", document.id, dump_document(document))
