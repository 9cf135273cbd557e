"""What an embedding model does. Each puts off loading until it is first used."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Embedder(ABC):
    name: str
    english_only = False
    """Whether documents in other languages get a warning."""
    relevant_from = 0.35
    """The similarity below which the best match is most likely off the topic."""

    @property
    @abstractmethod
    def window(self) -> int:
        """The tokens of text that one vector can stand for."""

    @property
    @abstractmethod
    def unrelated(self) -> float:
        """The usual cosine of texts that have nothing in common. Similarity runs from 0 there, to 1."""

    @cached_property
    def dimensions(self) -> int:
        """The length of a vector. A model that states it spares the index writer from loading it."""
        return len(self.embed_query("probe"))

    @property
    def signature(self) -> list[int]:
        """Tells these weights from others of the same name. Empty for a model whose revision is pinned."""
        return []

    @abstractmethod
    def count_tokens(self, text: str) -> int: ...

    def is_rare(self, word: str) -> bool:
        """Whether the model has no token for it, and so knows little of it."""
        return self.count_tokens(word) > 1

    def similarity(self, cosine: float) -> float:
        return min(max((cosine - self.unrelated) / (1 - self.unrelated), 0.0), 1.0)

    @abstractmethod
    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each. Text past the window is averaged in, never cut off."""

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self.embed_passages([text])[0]
        return vector
