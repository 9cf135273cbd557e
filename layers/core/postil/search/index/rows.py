"""The index rows that a document should have: one per chunk, and one per note with text."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from postil.catalog.claims import digest
from postil.catalog.contents import Contents
from postil.catalog.model import Edition
from postil.embedding.embedders import Embedder, Vectors
from postil.search.index.passage_making import PassageMaker, stem
from postil.search.index.terms import with_other_forms
from postil.search.index.vectors import CHUNKS_PER_PART, VectorStore, titles_before
from postil.search.overlay import Note, Overlay
from postil.search.ranking.cards import card_of, label_of
from postil.search.ranking.definitions import definition_notes

# Ends the id of a row that has no vector yet. No digest has this letter.
_WORDS_ONLY = "w"


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    """Made from the row's content, so that comparing ids tells what to add and what to delete."""
    position: int
    facets: list[str]
    note: Note | None = None


class RowMaker:
    """Makes rows for one generation of the index."""

    def __init__(self, contents: Contents, overlays: Sequence[Overlay], embedder: Embedder) -> None:
        self._contents = contents
        self._overlays = overlays
        self.embedder = embedder
        self.vectors = VectorStore(contents)

    def wanted(self, document: Edition) -> list[Row]:
        chunks = self._contents.chunks(document)
        facets: list[set[str]] = [set() for _ in chunks]
        texts: list[tuple[int, Note | None]] = [(position, None) for position in range(len(chunks))]
        notes = [note for overlay in self._overlays for note in overlay.notes(document)]
        for note in [*notes, *definition_notes(self._contents, document)]:
            first = bisect_right(chunks, note.start, key=lambda chunk: chunk.end)
            if note.facets:
                for position in range(first, bisect_left(chunks, note.end, key=lambda chunk: chunk.start)):
                    facets[position].update(note.facets)
            if note.text.strip() and chunks:
                texts.append((min(first, len(chunks) - 1), note))
        rows = {}
        for position, written in texts:
            text = written and (written.start, written.end, written.text)
            ordered = sorted(facets[position])
            label = label_of(document) if position == 0 else None
            whose = (document.text_key, document.filename, document.collection, document.epoch, label)
            row_id = digest(repr((whose, position, ordered, text)))[:24]
            if document.shows_words_first:
                row_id += _WORDS_ONLY
            rows[row_id] = Row(row_id, position, ordered, written)
        return list(rows.values())

    @staticmethod
    def is_words_only(row_id: str) -> bool:
        return row_id.endswith(_WORDS_ONLY)

    def fill(self, document: Edition, rows: Collection[Row]) -> Iterator[dict[str, Any]]:
        """The rows with every column of the table."""
        if not rows:
            return
        maker = PassageMaker(self._contents, document)
        reading, chunks = maker.structure.reading, maker.chunks

        @cache
        def part(number: int) -> Vectors:
            return self.vectors.part(document, self.embedder, number)

        def vector_of(row: Row) -> Vectors | None:
            if self.is_words_only(row.id):
                return None
            if row.note:
                return np.asarray(self.embedder.embed_passages([row.note.text])[0])
            return np.asarray(part(row.position // CHUNKS_PER_PART)[row.position % CHUNKS_PER_PART])

        for row in rows:
            chunk = chunks[row.position]
            vector = vector_of(row)
            passage = replace(maker.passage(chunk, row.position), note=row.note.text if row.note else "", vector=vector)
            text = passage.text
            if row.note is None:
                words = "\n".join([_name_words(document.filename), *titles_before(chunk, text), text])
            else:
                words = row.note.text
            has_card = row.position == 0 and row.note is None
            yield {
                "id": row.id,
                "document_id": document.id,
                "collection": document.collection,
                "epoch": document.epoch,
                "position": row.position,
                "start": (row.note or chunk).start,
                "stop": (row.note or chunk).end,
                "words": with_other_forms(words),
                "passage": passage.pack(),
                "card": card_of(label_of(document), reading.text, len(chunks)) if has_card else None,
                "facets": row.facets,
                "vector": vector,
            }


def _name_words(filename: str) -> str:
    """The tokenizer keeps `fee_schedule.pdf` whole, and people search for "fee schedule" too."""
    return f"{filename} {stem(filename).replace('_', ' ').replace('.', ' ')}"
