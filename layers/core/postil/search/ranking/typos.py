"""Corrects a word that the library lacks to one that it has, a slip of the finger away."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from postil.embedding.embedders import Embedder
from postil.search.index.filters import Filter
from postil.search.index.passages import Passage
from postil.search.index.reader import TableReader
from postil.search.index.table import stems

# Letters next to a digit belong to a number or a code, whose look-alike is another thing.
_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{4,30}(?![^\W_])")
_MAX_SUSPECTS = 4
# Most short words are one letter away from several others.
_ANY_SLIP_FROM = 6
_ROWS, _SAMPLES = 400, 8


def corrected(
    query: str, asked: str, found: Iterable[Passage], table: TableReader, where: Filter, embedder: Embedder
) -> str:
    """`asked` is the query without the names of documents. The words of what it `found` need not be looked up."""
    rare = [word for word in dict.fromkeys(_WORD.findall(asked)) if _is_spelt(word) and embedder.is_rare(word)]
    if not rare:
        return query
    seen = "\n".join(passage.all_text for passage in found).lower()
    suspects = [word for word in rare if not _has_word(seen, word)]
    corrections = {}
    for word in suspects[:_MAX_SUSPECTS]:
        # A word that only the documents in scope lack is no typo.
        if stems(word) and not table.having(word, Filter(), 1):
            corrections[word] = _correction(word, table, where)
    return _WORD.sub(lambda word: corrections.get(word[0], word[0]), query)


def _has_word(text: str, word: str) -> bool:
    lowered = word.lower()
    return lowered in text and re.search(rf"{re.escape(lowered)}\b", text) is not None


def _is_spelt(word: str) -> bool:
    """Not an abbreviation, nor a phrase in a script that has no spaces."""
    return not word.isupper() and unicodedata.east_asian_width(word[0]) != "W"


def _correction(word: str, table: TableReader, where: Filter) -> str:
    """The index has only stems, so the words themselves are taken from a sample of the rows that match."""
    slips = _one_slip_from(_folded(word))
    rows = table.best_matching(" ".join(sorted(slips)), where, _ROWS)
    sample = table.passages(rows[:: len(rows) // _SAMPLES + 1]).values()
    texts = ("\n".join([*passage.section, passage.all_text]) for passage in sample)
    spellings = Counter(each for text in texts for each in dict.fromkeys(_WORD.findall(text)) if _folded(each) in slips)
    if not spellings:
        return word
    # Two letters that changed places are the likeliest slip.
    best: str = max(spellings, key=lambda each: (sorted(_folded(each)) == sorted(_folded(word)), spellings[each]))
    if best.istitle() or best.isupper() or best.islower():
        return best.capitalize() if word[0].isupper() else best.lower()
    return best


def _one_slip_from(word: str) -> set[str]:
    letters = _alphabet_around(min(word))
    slips = set()
    for at in range(len(word)):
        before, letter, after = word[:at], word[at], word[at + 1 :]
        slips.add(before + after[:1] + letter + after[1:])
        slips.update(before + letter + other + after for other in letters)
        if after.startswith(letter):
            slips.add(before + after)
        # People seldom get the first letter wrong.
        if at and len(word) >= _ANY_SLIP_FROM:
            slips.update(before + other + after for other in ["", *letters])
    return slips - {word}


@lru_cache(64)
def _alphabet_around(letter: str) -> list[str]:
    """An alphabet's letters lie together in Unicode."""
    near = map(chr, range(ord(letter) - 32, ord(letter) + 48))
    return [other for other in near if other.isalpha() and other == _folded(other)]


def _folded(word: str) -> str:
    """Without capitals or accents, like the index."""
    if word.isascii():
        return word.lower()
    return "".join(each for each in unicodedata.normalize("NFD", word.lower()) if not unicodedata.combining(each))
