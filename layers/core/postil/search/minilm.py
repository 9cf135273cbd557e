"""The default embedding model."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from postil.errors import SetupNeeded
from postil.models import MINILM
from postil.search.embedders import Embedder, Vectors


class MiniLm(Embedder):
    """all-MiniLM-L6-v2, quantised, on onnxruntime: twice torch's speed in a fifth of its memory."""

    name = MINILM
    english_only = True
    # The model takes 256 tokens, two of which mark the ends.
    window = 254
    dimensions = 384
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
