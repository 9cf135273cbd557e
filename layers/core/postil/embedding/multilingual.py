"""The built-in model for libraries that are not in English."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from postil.embedding.embedders import Vectors
from postil.embedding.modernbert import Weights, encoder_graph, inputs_for
from postil.embedding.onnx_models import OnnxEmbedder
from postil.models import MULTILINGUAL


class Multilingual(OnnxEmbedder):
    """IBM's granite-embedding-97m-multilingual-r2, quantised as it is loaded."""

    name = MULTILINGUAL
    repository = "ibm-granite/granite-embedding-97m-multilingual-r2"
    revision = "d0638e6c9b1f30388df3fd3187951b547c422883"
    # The model takes far more, but the time for each token grows with the window.
    window = 510
    dimensions = 384
    unrelated = 0.7
    # On encyclopedia paragraphs, 97% of answerable questions reach this, and 12% of off-topic ones.
    relevant_from = 0.35

    @cached_property
    def _weights(self) -> Weights:
        return Weights(self._file("model.safetensors"))

    @cached_property
    def _config(self) -> Any:
        return json.loads(Path(self._file("config.json")).read_bytes())

    def is_rare(self, word: str) -> bool:
        """The tokens of whole words begin with their space."""
        return super().is_rare(f" {word.lower()}")

    def _graph(self) -> bytes:
        return encoder_graph(self._weights, self._config, self.window + 2)

    def _embed_window(self, tokens: list[int]) -> Vectors:
        first: Vectors = self._session.run(None, inputs_for(tokens, self._weights, self._config))[0][0]
        return first * len(tokens)
