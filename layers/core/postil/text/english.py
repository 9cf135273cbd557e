"""English words, for telling a compound from a broken word, and a poor OCR's text from a good one's."""

from collections.abc import Container, Sequence
from functools import cache

_COMMONEST = frozenset(["the", "and", "of", "to", "that", "for", "with", "is", "are", "which", "this", "by"])


def is_language_of(words: Sequence[str]) -> bool:
    return sum(word.lower() in _COMMONEST for word in words) > 0.05 * len(words)


@cache
def dictionary() -> Container[str]:
    """In lower case. Loading it takes a tenth of a second, so callers ask only when other evidence is lacking."""
    from spellchecker import SpellChecker

    return SpellChecker(language="en").word_frequency.dictionary
