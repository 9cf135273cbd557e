"""Chunks' vectors, kept in Blobs by model so that the index can be rebuilt without embedding again."""

import math
import re
from typing import Final

import numpy as np

from postil.catalog.claims import digest
from postil.catalog.contents import Contents
from postil.catalog.model import Edition
from postil.embedding.embedders import Embedder, Vectors
from postil.storage.blobs import MissingBlob
from postil.text.links import without_targets
from postil.text.model import Chunk, Reading

CHUNKS_PER_PART: Final = 32
_CONTEXT_TOKENS = 32
_BYTES_PER_NUMBER = 2
_MARKS = re.compile(r"^\|[ :|-]+\|$|^#+ |\|[ |]*", re.MULTILINE)
# A cell with a digit and no letter. The first of a row is its label, and stays.
_FIGURE = re.compile(r"(?<=. \|) [^\w|\n]*\d(?:[^\w|\n]|\d)*+(?=\|)")
# A table's row that is not its header.
_ROW = re.compile(r"^\|.*$(?!\n\| :?---)", re.MULTILINE)


def chunk_window(embedder: Embedder) -> int:
    """The tokens that a chunk may take; the rest is for its section's titles."""
    return min(embedder.window, 254) - _CONTEXT_TOKENS


def part_count(chunk_count: int) -> int:
    return math.ceil(chunk_count / CHUNKS_PER_PART)


def titles_before(chunk: Chunk, text: str) -> list[str]:
    """The titles above a chunk that it does not hold itself."""
    words = without_targets(text)
    return [title for title in chunk.section if f"# {title}" not in words]


class VectorStore:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    def embed_part(self, document: Edition, embedder: Embedder, part: int) -> Vectors:
        reading = self._contents.reading(document)
        chunks = self._contents.chunks(document)[part * CHUNKS_PER_PART : (part + 1) * CHUNKS_PER_PART]
        halves = embedder.embed_passages([_in_context(chunk, reading, embedder) for chunk in chunks]).astype("<f2")
        self._contents.blobs.put(self._key(document, embedder, part), halves.tobytes())
        return halves.astype(np.float32)

    def part(self, document: Edition, embedder: Embedder, part: int) -> Vectors:
        """Embeds what is damaged, or is missing, as it is when the workspace has moved to another model."""
        stored = self._stored(document, embedder, part)
        return self.embed_part(document, embedder, part) if stored is None else stored

    def damaged_keys(self, document: Edition, embedder: Embedder) -> list[str]:
        parts = range(part_count(len(self._contents.chunks(document))))
        return [self._key(document, embedder, part) for part in parts if self._stored(document, embedder, part) is None]

    def _stored(self, document: Edition, embedder: Embedder, part: int) -> Vectors | None:
        try:
            data = self._contents.blobs.get(self._key(document, embedder, part))
        except MissingBlob:
            return None
        rows = min(CHUNKS_PER_PART, len(self._contents.chunks(document)) - part * CHUNKS_PER_PART)
        # A power cut can leave a file of the right size that holds only zeros.
        if len(data) != rows * embedder.dimensions * _BYTES_PER_NUMBER or not any(data):
            return None
        return np.frombuffer(data, "<f2").reshape(rows, -1).astype(np.float32)

    def _key(self, document: Edition, embedder: Embedder, part: int) -> str:
        model = digest(" ".join([embedder.name, *map(str, embedder.signature)]))[:12]
        return self._contents.reading_key(document, f"vectors/{model}/{part}")


def _in_context(chunk: Chunk, reading: Reading, embedder: Embedder) -> str:
    text = without_targets(chunk.text(reading))
    words = " > ".join(titles_before(chunk, text)).split()
    while embedder.count_tokens(" ".join(words)) > _CONTEXT_TOKENS:
        # The nearest title says the most.
        words = words[max(1, len(words) // 8) :]
    # To a model, a table's figures, bars and rules are tokens like any other, and drown its words.
    text = _ROW.sub(lambda row: _FIGURE.sub(" ", row[0]), text)
    return _MARKS.sub(" ", f"{' '.join(words)}\n{text}" if words else text)
