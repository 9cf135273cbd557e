"""The embedding models that come with Postil. Any other name is a sentence-transformers model.

A store names the model that made its vectors, so a name here must keep its weights for good, whatever the default.
"""

from typing import Final

MINILM: Final = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL: Final = "multilingual"

BUILT_IN_MODELS: Final = {
    MINILM: "minilm:MiniLm",
    MULTILINGUAL: "multilingual:Multilingual",
}
"""By name, the `module:Class` in `embedding` that runs it. It is imported on first use, since it needs numpy."""

DEFAULT_MODEL: Final = MINILM
