"""What the built-in models share: files from the Hugging Face hub, a tokenizer, and a session of onnxruntime."""

import threading
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from postil.embedding.embedders import Embedder, Vectors
from postil.errors import SetupNeeded


class OnnxEmbedder(Embedder):
    repository: str
    revision: str
    """Pinned, since stored vectors must not meet those of a later upload under the same name."""

    def __init__(self) -> None:
        self._loading = threading.Lock()
        self._loaded: dict[str, Any] = {}

    @abstractmethod
    def _graph(self) -> str | bytes:
        """An ONNX model, or the path of one."""

    @abstractmethod
    def _embed_window(self, tokens: list[int]) -> Vectors:
        """A vector whose length grows with the number of tokens, so that the windows of a text can be summed."""

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        # One passage a call is the fastest, and int8 vectors would otherwise depend on their batch.
        return np.stack([self._embed(text) for text in texts])

    def _embed(self, text: str) -> Vectors:
        first, *tokens, last = self._tokenizer.encode(text).ids
        starts = range(0, max(len(tokens), 1), self.window)
        total = sum(self._embed_window([first, *tokens[start : start + self.window], last]) for start in starts)
        return np.asarray(total / np.linalg.norm(total), dtype=np.float32)

    @property
    def _tokenizer(self) -> Any:
        with self._loading:
            if "tokenizer" not in self._loaded:
                from tokenizers import Tokenizer

                tokenizer = Tokenizer.from_file(self._file("tokenizer.json"))
                # The file may ask for both.
                tokenizer.no_truncation()
                tokenizer.no_padding()
                self._loaded["tokenizer"] = tokenizer
            return self._loaded["tokenizer"]

    @property
    def _session(self) -> Any:
        with self._loading:
            if "session" not in self._loaded:
                import onnxruntime

                # For a program that imported it before Postil could set ORT_DISABLE_TELEMETRY.
                onnxruntime.disable_telemetry_events()
                options = onnxruntime.SessionOptions()
                # Workers and requests run side by side already.
                options.intra_op_num_threads = options.inter_op_num_threads = 1
                self._loaded["session"] = onnxruntime.InferenceSession(
                    self._graph(), options, providers=["CPUExecutionProvider"]
                )
            return self._loaded["session"]

    def _file(self, name: str) -> str:
        return model_file(self.repository, name, self.revision)


def model_file(model: str, name: str, revision: str) -> str:
    """From the Hugging Face cache if it is there, so that a laptop works offline."""
    from huggingface_hub.constants import HF_HUB_CACHE

    # The cache's layout is documented. The hub's own look-up would first import an HTTP client, in every process.
    cached = Path(HF_HUB_CACHE, f"models--{model.replace('/', '--')}", "snapshots", revision, name)
    if cached.is_file():
        return str(cached)
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(model, name, revision=revision)
    except Exception as error:
        raise SetupNeeded(
            f"The model {model} is not on this machine, and could not be downloaded ({type(error).__name__}). "
            "Connect to the Hugging Face hub or set HF_ENDPOINT to a mirror, run `postil doctor`, then `postil retry`."
        ) from error
