"""Embedding models. Loading is put off until a model is first used."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from postil.catalog.state import Generation
from postil.errors import SetupNeeded
from postil.settings import DEFAULT_MODEL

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

    @property
    def signature(self) -> list[int]:
        """Tells these weights from others of the same name. Empty for a model whose revision is pinned."""
        return []

    @abstractmethod
    def count_tokens(self, text: str) -> int: ...

    @abstractmethod
    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each. Text past the window is averaged in, never cut off."""

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self.embed_passages([text])[0]
        return vector


class MiniLm(Embedder):
    """all-MiniLM-L6-v2, quantised, on onnxruntime: twice torch's speed in a fifth of its memory."""

    name = DEFAULT_MODEL
    english_only = True
    # The model takes 256 tokens, two of which mark the ends.
    window = 254
    unrelated = 0.0
    # Stored vectors must not meet those of a later upload under the same name.
    _REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

    def __init__(self) -> None:
        self._loading = threading.Lock()
        self._loaded: dict[str, Any] = {}
        self._count_word = lru_cache(2**16)(self._count)

    def count_tokens(self, text: str) -> int:
        """No token spans a space, and words recur. Chunking is the one step that a second core cannot share."""
        count, rest = 0, []
        for word in text.split(" "):
            if len(word) <= 24 and word.isalpha():
                count += self._count_word(word)
            else:
                rest.append(word)
        return count + self._count(" ".join(rest))

    def _count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        # One passage a call is the fastest, and int8 vectors would otherwise depend on their batch.
        return np.stack([self._embed(text) for text in texts])

    def _embed(self, text: str) -> Vectors:
        first, *tokens, last = self._tokenizer.encode(text).ids
        total = 0
        for start in range(0, max(len(tokens), 1), self.window):
            ids = np.array([[first, *tokens[start : start + self.window], last]], dtype=np.int64)
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            total = total + self._session.run(None, feed)[0][0].sum(axis=0)
        return np.asarray(total / np.linalg.norm(total), dtype=np.float32)

    @property
    def _tokenizer(self) -> Any:
        with self._loading:
            if "tokenizer" not in self._loaded:
                from tokenizers import Tokenizer

                tokenizer = Tokenizer.from_file(self._file("tokenizer.json"))
                # The file truncates and pads to 128.
                tokenizer.no_truncation()
                tokenizer.no_padding()
                self._loaded["tokenizer"] = tokenizer
            return self._loaded["tokenizer"]

    @property
    def _session(self) -> Any:
        with self._loading:
            if "session" not in self._loaded:
                import onnxruntime

                onnxruntime.disable_telemetry_events()
                options = onnxruntime.SessionOptions()
                # Workers and requests run side by side already.
                options.intra_op_num_threads = options.inter_op_num_threads = 1
                self._loaded["session"] = onnxruntime.InferenceSession(
                    self._file("onnx/model_quantized.onnx"), options, providers=["CPUExecutionProvider"]
                )
            return self._loaded["session"]

    def _file(self, name: str) -> str:
        return model_file(self.name, name, self._REVISION)


def model_file(model: str, name: str, revision: str) -> str:
    """From the Hugging Face cache if it is there, so that a laptop works offline."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, name, revision=revision)
    if isinstance(cached, str):
        return cached
    try:
        return hf_hub_download(model, name, revision=revision)
    except Exception as error:
        raise SetupNeeded(
            f"The model {model} is not on this machine, and could not be downloaded ({type(error).__name__}). "
            "Connect to the Hugging Face hub or set HF_ENDPOINT to a mirror, run `postil doctor`, then `postil retry`."
        ) from error


@cache
def embedder_for(model: str) -> Embedder:
    if model == DEFAULT_MODEL:
        return MiniLm()
    from postil.search.torch_models import SentenceTransformer

    return SentenceTransformer(model)


def embedder_of(generation: Generation) -> Embedder:
    """The model that made a table's vectors."""

    def fits(embedder: Embedder) -> bool:
        # Machines differ in the last digit.
        return all(abs(ours - theirs) <= 2 for ours, theirs in zip(embedder.signature, generation.signature))  # noqa: B905

    if not fits(embedder_for(generation.model)):
        # This process may have loaded it before it changed and the library was indexed again.
        embedder_for.cache_clear()
        if not fits(embedder_for(generation.model)):
            raise SetupNeeded(
                f"The model {generation.model} has changed since the library was indexed with it. Put it back, or "
                "run `postil reindex`; then `postil retry`, if documents have failed meanwhile."
            )
    return embedder_for(generation.model)
