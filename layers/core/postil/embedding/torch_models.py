"""Any sentence-transformers model, and a cross-encoder, with the `models` extra."""

import copy
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from postil.embedding.embedders import Embedder, Vectors
from postil.errors import SetupNeeded

# Each question is answered by none of the statements. Their cosines show where a model's scale begins.
# Stores hold the first statement's vector as a signature, so that one must never change.
_QUESTIONS = (
    "how often should I change the oil in a motorbike",
    "what is the capital of Peru",
    "symptoms of a vitamin deficiency",
    "rules for a tie-break in tennis",
    "why is my database query slow",
    "who painted the ceiling of the chapel",
)
_STATEMENTS = (
    "The tenant shall give two months' notice in writing before leaving the premises.",
    "Glaciers carve wide valleys, and leave ridges of gravel where they melt.",
    "Whisk the egg whites until stiff, then fold them gently into the batter.",
    "Net revenue rose by four percent in the third quarter, driven by higher prices.",
    "The orchestra opened its season with a symphony that it had not played for decades.",
    "Wolves hunt in packs, and mark the borders of their territory by scent.",
)

_loading = threading.Lock()


def _load(kind: str, name: str, what: str, then: str) -> Any:
    """`what` it is to the user, and what they should do `then`, go into errors."""
    try:
        import sentence_transformers
        import torch
        import transformers
    except ImportError:
        raise SetupNeeded(
            f"{what} needs the `models` extra. Install it (`pip install '.[models]'` in Postil's folder). {then}"
        ) from None
    # Workers and requests run side by side already.
    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()
    make = getattr(sentence_transformers, kind)
    try:
        try:
            model = make(name, local_files_only=True)
        except (OSError, ValueError):
            model = make(name)
    # Each kind of damaged file has an exception of its own.
    except Exception as error:
        raise SetupNeeded(
            f"{what} could not be loaded ({type(error).__name__}). Give its name on the Hugging Face hub, and connect "
            f"to the hub or set HF_ENDPOINT; or give a folder with all its files, undamaged. {then}"
        ) from error
    # Many models are saved in half precision, which most CPUs run several times as slowly.
    return model.float() if model.device.type == "cpu" else model


@cache
def _cross_encoder(name: str) -> Any:
    what = f"The reranker {name}, which POSTIL_RERANKER names,"
    model = _load("CrossEncoder", name, what, "Or unset it.")
    # Any other model is given a random classifier, with a mere warning.
    scorer = "ForSequenceClassification"
    saved_as = model.model.config.architectures or [scorer]
    if type(model.model).__name__.endswith(scorer) and not any(each.endswith(scorer) for each in saved_as):
        raise SetupNeeded(f"{what} is no cross-encoder. Name one, such as cross-encoder/ms-marco-MiniLM-L6-v2.")
    return model


class SentenceTransformer(Embedder):
    def __init__(self, name: str) -> None:
        self.name = name
        self._model: Any = None
        self._tokenizer: Any = None
        self._unrelated = 0.0
        self._signature: list[int] = []

    @property
    def window(self) -> int:
        model = self._loaded()
        prompt = max((self.count_tokens(each or "") for each in model.prompts.values()), default=0)
        return int(min(model.max_seq_length or 512, 512)) - 2 - prompt

    @property
    def unrelated(self) -> float:
        self._loaded()
        return self._unrelated

    @property
    def signature(self) -> list[int]:
        """The start of a fixed sentence's vector, in thousandths."""
        self._loaded()
        return self._signature

    def count_tokens(self, text: str) -> int:
        self._loaded()
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed(self._loaded().encode_document, texts)

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self._embed(self._loaded().encode_query, [text])[0]
        return vector

    def _embed(self, encode: Any, texts: Sequence[str]) -> Vectors:
        window = self.window
        groups = [self._pieces(text, window) for text in texts]
        pieces = [piece for group in groups for piece in group]
        vectors = encode(pieces, batch_size=4, normalize_embeddings=True, show_progress_bar=False)
        sums = np.add.reduceat(vectors, np.cumsum([0, *map(len, groups[:-1])]))
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)

    def _pieces(self, text: str, window: int) -> list[str]:
        if self.count_tokens(text) <= window or len(text) < 2:
            return [text]
        middle = max(text.rfind(" ", len(text) // 3, len(text) // 2), 0) or len(text) // 2
        return [*self._pieces(text[:middle], window), *self._pieces(text[middle:], window)]

    def _loaded(self) -> Any:
        with _loading:
            if self._model is None:
                then = "Then try again; `postil retry` takes up documents that failed."
                model = _load("SentenceTransformer", self.name, f"The model {self.name}", then)
                # A copy, since the model's own is set to truncate.
                self._tokenizer = copy.deepcopy(getattr(model.tokenizer, "backend_tokenizer", model.tokenizer))
                self._tokenizer.no_truncation()
                self._tokenizer.no_padding()
                options = {"normalize_embeddings": True, "show_progress_bar": False}
                statements = model.encode_document([*_STATEMENTS], **options)
                cosines = model.encode_query([*_QUESTIONS], **options) @ statements.T
                self._signature = [round(1000 * each) for each in statements[0, :16].tolist()]
                self._model, self._unrelated = model, max(float(cosines.mean()), 0.0)
            return self._model


def rerank(name: str, query: str, texts: Sequence[str]) -> list[float]:
    """A score from 0 to 1 for each text."""
    with _loading:
        model = _cross_encoder(name)
    import torch

    pairs = [(query, text) for text in texts]
    scores = (
        model.predict(pairs, batch_size=4, activation_fn=torch.nn.Sigmoid(), show_progress_bar=False) if pairs else []
    )
    return list(map(float, scores))
