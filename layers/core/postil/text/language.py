"""Tells whether a text is in English, for embedding models that know no other language."""

import re
from functools import cache
from typing import Any, Final

NOT_ENGLISH: Final = "The document does not seem to be in English"
"""How the warning begins."""

_SAMPLES, _SAMPLE_CHARS = 40, 500
_MIN_CONFIDENCE = 0.4
# English, "not a language" and "undetermined".
_NOT_FOREIGN = ("en", "zxx", "und")
# English prose has one of these in every 35 characters or so. Other languages have few of them, and use those seldom.
_ENGLISH_WORD = re.compile(r"\b(?:the|and|that|with|which|this|from|are|not|any|shall|you|it|when|if|or|its)\b")
_CHARS_PER_ENGLISH_WORD = 55


def warnings_for(text: str, model: str) -> list[str]:
    """For a model that knows only English."""
    if not is_foreign(text):
        return []
    return [
        f"{NOT_ENGLISH}, the only language of the embedding model {model}. With that model, search finds its exact "
        "words, but little by meaning. To search it by meaning too, run `postil reindex --model multilingual` on "
        "this library (with its --store, --stack or --workspace, if it has one)."
    ]


def is_foreign(text: str) -> bool:
    """Only on evidence: figures, code and lists of names are in no language."""
    step = max(_SAMPLE_CHARS, len(text) // _SAMPLES)
    sample = "".join(text[start : start + _SAMPLE_CHARS] for start in range(0, len(text), step))
    # Loading the identifier takes over half a second.
    if len(_ENGLISH_WORD.findall(sample.lower())) * _CHARS_PER_ENGLISH_WORD >= len(sample):
        return False
    language, _ = _identifier().classify(sample)
    return language not in _NOT_FOREIGN


@cache
def _identifier() -> Any:
    # Importing this loads numpy, which the intake function does not have.
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True, min_confidence=_MIN_CONFIDENCE)
