"""The default embedding model."""

from functools import lru_cache

import numpy as np

from postil.embedding.embedders import Vectors
from postil.embedding.onnx_models import OnnxEmbedder
from postil.models import MINILM


class MiniLm(OnnxEmbedder):
    """all-MiniLM-L6-v2, quantised, on onnxruntime: twice torch's speed in a fifth of its memory."""

    name = repository = MINILM
    revision = "751bff37182d3f1213fa05d7196b954e230abad9"
    english_only = True
    # The model takes 256 tokens, two of which mark the ends.
    window = 254
    dimensions = 384
    unrelated = 0.0

    def __init__(self) -> None:
        super().__init__()
        self._count_word = lru_cache(2**16)(super().count_tokens)

    def count_tokens(self, text: str) -> int:
        """No token spans a space, and words recur. Chunking is the one step that a second core cannot share."""
        count, rest = 0, []
        for word in text.split(" "):
            # A table's bars and short figures recur too, and so does a word with a comma after it.
            if len(word) <= 4 or (len(word) <= 24 and word[:-1].isalpha()):
                count += self._count_word(word)
            else:
                rest.append(word)
        if rest:
            count += super().count_tokens(" ".join(rest))
        return count

    def _graph(self) -> str:
        return self._file("onnx/model_quantized.onnx")

    def _embed_window(self, tokens: list[int]) -> Vectors:
        ids = np.array([tokens], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        total: Vectors = self._session.run(None, feed)[0][0].sum(axis=0)
        return total
