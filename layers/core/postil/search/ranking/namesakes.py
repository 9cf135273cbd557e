"""Asks a table which documents a word of a query names, and whether it is meant as a name at all."""

import re

from postil.search.index.filters import Filter
from postil.search.index.reader import TableReader

# A word that more filenames have is an ordinary word of the library.
_MAX_DOCUMENTS = 200
_SAMPLE_ROWS = 4
_COUNTED_ROWS = 30
_SHORTEST_BEGINNING = 3


class Namesakes:
    def __init__(self, table: TableReader, where: Filter) -> None:
        self._table, self._where = table, where

    def called(self, name: str) -> frozenset[str]:
        return _if_few(self._table.documents_named(name, self._where))

    def called_for_short(self, word: str, name: str) -> frozenset[str]:
        """As "Pepsi" means `PEPSICO.pdf`: the name begins with it, and other documents hardly have the word."""
        if len(name) < _SHORTEST_BEGINNING:
            return frozenset()
        documents = _if_few(self._table.documents_beginning(name, self._where))
        if not documents or self._is_in_lower_case(word, self._where.within(documents)):
            return frozenset()
        # Nearly all the word's best rows must be theirs, or "American" would name American Express.
        rows = self._table.having(word, self._where, _COUNTED_ROWS)
        elsewhere = self._table.having(word, self._where.outside(documents), _COUNTED_ROWS)
        return documents if 4 * len(elsewhere) < len(rows) else frozenset()

    def is_common(self, word: str, documents: frozenset[str]) -> bool:
        """Whether other documents have it in lower case, and these do not show it to be a proper name."""
        if not self._is_in_lower_case(word, self._where.outside(documents)):
            return False
        within_sentences = rf"[a-z,] {re.escape(word.title())}\b"
        return len(re.findall(within_sentences, self._sample(word, self._where.within(documents)))) < 2

    def _is_in_lower_case(self, word: str, where: Filter) -> bool:
        return re.search(rf" {re.escape(word.lower())}s?\b(?![.@-]\w)", self._sample(word, where)) is not None

    def _sample(self, word: str, where: Filter) -> str:
        passages = self._table.passages(self._table.having(word, where, _SAMPLE_ROWS))
        return "\n".join(passage.text for passage in passages.values())


def _if_few(documents: frozenset[str]) -> frozenset[str]:
    return documents if len(documents) <= _MAX_DOCUMENTS else frozenset()
