"""Finds the embedder for a model's name."""

from functools import cache
from importlib import import_module

from postil.catalog.state import Generation
from postil.embedding.embedders import Embedder
from postil.embedding.torch_models import SentenceTransformer
from postil.errors import SetupNeeded
from postil.models import BUILT_IN_MODELS


@cache
def embedder_for(model: str) -> Embedder:
    if model not in BUILT_IN_MODELS:
        return SentenceTransformer(model)
    module, name = BUILT_IN_MODELS[model].split(":")
    embedder: Embedder = getattr(import_module(f"postil.embedding.{module}"), name)()
    return embedder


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
