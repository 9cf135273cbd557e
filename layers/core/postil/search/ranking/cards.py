"""A document's card: the words by which a question may name it.

They come from its label (filename, folders and metadata) and from its opening. A card is made when the document is
indexed, and holds only a number for each word, so that the cards of a large library are read and compared at once.
"""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Final

import numpy as np
from numpy.typing import NDArray

from postil.catalog.model import DocumentRecord
from postil.search.index.spellings import spelt_out
from postil.search.index.terms import STOP_WORDS

WORD: Final = re.compile(r"[^\W_]+")
OPENING_CHARS = 1500
_FOLDERS = 2
_LABEL_WORDS = 200
# Enough of a text to tell how it writes a word.
_SAMPLE_CHARS = 100_000
# A shorter document is all opening, and the search of its passages finds what it says.
_LEAST_PASSAGES = 3
# A name may stand in lower case now and then, as it does in an address on the web.
_CAPITALS_PER_LOWER_CASE = 4
_SHORTEST_PART = 3
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_FISCAL_YEAR = re.compile(r"fy(\d\d)(?!\d)")
_QUARTER = re.compile(r"(?<![a-z]{2})(?:q[1-4](?!\d)|q[1-4](?=(?:19|20)\d\d$))")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PLAIN_WORD = re.compile(r"(?<![\w@/.-])[^\W\d_]+(?![\w@]|\.\w)")
_IN_MID_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Z]\w+")
_TRAIT_BITS = 3

Numbers = NDArray[np.int64]
_NONE = np.zeros(0, np.int64)


class Trait:
    """Bits of a number. As an IntFlag they would take most of the time that finding names does."""

    LABEL = 1
    """The filename, a folder or the metadata has the word."""
    NAME = 2
    """The document does not use it as a common word, as `kiln.md` does if it speaks of "the kiln"."""
    PROPER = 4
    """The document writes it with a capital in the middle of a sentence."""


@lru_cache(4096)
def spellings(word: str) -> tuple[str, ...]:
    """The word in lower case, and then the year and the quarter that it holds, as `FY22` and `2024Q2` do."""
    folded = spelt_out(word)
    years = [*_YEAR.findall(folded), *(f"20{digits}" for digits in _FISCAL_YEAR.findall(folded))]
    return tuple(dict.fromkeys([folded, *years, *_QUARTER.findall(folded)]))


def is_period(spelling: str) -> bool:
    """A year or a quarter tells a firm's reports apart, and does not say whose they are."""
    return not _QUARTER.sub("", _YEAR.sub("", _FISCAL_YEAR.sub("", spelling))).removeprefix("fy")


def label_of(document: DocumentRecord) -> list[str]:
    folders: list[str] = []
    for source in list(document.sources)[:1]:
        folders += PurePosixPath(source.replace("\\", "/")).parts[-1 - _FOLDERS : -1]
    values = [str(value) for value in document.metadata.values() if not isinstance(value, bool)]
    return [PurePosixPath(document.filename).stem, *folders, *values]


def card_of(label: Sequence[str], text: str, passages: int) -> bytes:
    text = unicodedata.normalize("NFC", text[:_SAMPLE_CHARS])
    labelled = list(_label_words(label))[:_LABEL_WORDS]
    traits = dict.fromkeys(labelled, Trait.LABEL)
    run_together = " ".join(labelled)
    for word in _opening_words(text):
        # `CVSHEALTH_2022.pdf` has "CVS" in its label.
        is_labelled = word in labelled or (len(word) >= _SHORTEST_PART and word.isalpha() and word in run_together)
        if is_labelled:
            traits[word] = Trait.LABEL
        elif passages >= _LEAST_PASSAGES:
            traits[word] = 0
    common = _common_words(text)
    proper = set(map(spelt_out, set(_IN_MID_SENTENCE.findall(text))))
    keys = []
    for word, known in traits.items():
        is_name = not (word in common or word.isdigit() or len(word) == 1 or is_period(word))
        keys.append(_key(word) | known | Trait.NAME * is_name | Trait.PROPER * (word in proper))
    return np.array(keys, "<u8").tobytes()


def _label_words(label: Sequence[str]) -> Iterator[str]:
    for part in label:
        for word in WORD.findall(unicodedata.normalize("NFC", part)):
            yield from _forms(word)


def _opening_words(text: str) -> Iterator[str]:
    words = WORD.findall(text[:OPENING_CHARS])
    for word in words:
        if word[0].isupper() or word != word.lower() or word[0].isdigit():
            yield from _forms(word)
    # The cover of `acme_10k.pdf` has "10-K".
    for first, second in pairwise(words):
        if first.isdigit() and len(second) == 1 and second.isupper():
            yield spelt_out(first + second)


def _forms(word: str) -> list[str]:
    """With the parts of a word such as "PepsiCo"."""
    forms = [*spellings(word), *map(spelt_out, _HUMP.split(word))]
    return [form for form in dict.fromkeys(forms) if form not in STOP_WORDS]


def _common_words(text: str) -> set[str]:
    lower: Counter[str] = Counter()
    capital: Counter[str] = Counter()
    for word, count in Counter(_PLAIN_WORD.findall(text)).items():
        (lower if word == word.lower() else capital)[spelt_out(word)] += count
    common = {word for word, count in lower.items() if count * _CAPITALS_PER_LOWER_CASE > capital[word]}
    return common | {word.removesuffix("s") for word in common if word.removesuffix("s") not in capital}


def _key(word: str) -> int:
    """A number of 40 bits or so, with room below it for the word's traits."""
    data = word.encode(errors="replace")
    return (zlib.crc32(data) << 8 | zlib.adler32(data) & 0xFF) << _TRAIT_BITS


class Cards:
    """Those of one version of the index, arranged by word."""

    _NUMBER_BITS = 21

    def __init__(self, document_ids: list[str], collections: list[str], cards: list[bytes]) -> None:
        self.document_ids = document_ids
        self._collections = collections
        keys = np.frombuffer(b"".join(cards), "<u8")
        lengths = [len(card) // keys.itemsize for card in cards]
        numbers = np.repeat(np.arange(len(cards), dtype=np.uint64), lengths)
        self._entries = np.sort(keys << np.uint64(self._NUMBER_BITS) | numbers)

    def whose(self, number: int) -> tuple[str, str]:
        """A document's id and its collection."""
        return self.document_ids[number], self._collections[number]

    def having(self, word: str) -> tuple[Numbers, Numbers]:
        """The numbers of the documents whose cards have the word, and its traits on each."""
        first = _key(word) << self._NUMBER_BITS
        last = first + (1 << _TRAIT_BITS + self._NUMBER_BITS) - 1
        start, end = self._entries.searchsorted(np.array([first, last], np.uint64)).tolist()
        if start == end:
            return _NONE, _NONE
        found = (self._entries[start:end] - np.uint64(first)).astype(np.int64)
        return found & (1 << self._NUMBER_BITS) - 1, found >> self._NUMBER_BITS
