"""Words that must be found as they are written: identifiers, part numbers, and those of scripts without spaces."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_RUN = re.compile(f"[{_UNSPACED}]+")
_LETTER = f"[^\\W_{_UNSPACED}]"
_PIECE = re.compile(f"{_LETTER}+")
_TOKEN = re.compile(f"{_LETTER}+(?:[-‐‑–_./:]{_LETTER}+)*")
_CODED = re.compile(r"\d|_|[a-z][A-Z]")
_AMOUNT = re.compile(r"\d{1,4}(\.\d+)?")
_MAX_TERMS = 16


def _identifiers(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if 4 <= len(token) <= 80 and _CODED.search(token)]


def with_other_forms(text: str) -> str:
    """For the full-text index and its queries alike.

    The tokenizer cuts `AB-12-34` into pieces that `AB-34-12` has too, keeps `max_pages` whole, and cuts Chinese and
    Japanese differently in a query and in a sentence. So they get forms that do not depend on it.
    """
    compounds = [
        pieces
        for token in _identifiers(text)
        if len(pieces := _PIECE.findall(token)) > 1 and not _AMOUNT.fullmatch(token)
    ]
    parts = [piece for token in re.findall(r"\b\w+", text) if "_" in token for piece in token.split("_")]
    pairs = ["".join(pair) for run in _RUN.findall(text) for pair in pairwise(run)]
    return " ".join([text, *map("".join, compounds), *parts, *pairs])


@dataclass(frozen=True)
class Terms:
    """Those of one query."""

    patterns: list[re.Pattern[str]]
    share: float
    """How much of the query they make up, from 0 to 1."""
    words: frozenset[str]
    """Its words, and each pair of them run together, as filenames have them."""

    @classmethod
    def of(cls, query: str) -> "Terms":
        query = unicodedata.normalize("NFKC", query).strip()
        # A year or an amount among other words is no identifier.
        codes = [token for token in _identifiers(query) if token == query or not _AMOUNT.fullmatch(token)]
        runs = _RUN.findall(query)
        loose = [r"[-‐‑–_./: ]?".join(re.findall(r"\d+|[^\W\d_]+", code)) for code in codes]
        sources = [*(f"(?<!{_LETTER}){each}(?!{_LETTER})" for each in loose if each), *runs][:_MAX_TERMS]
        # A character of these scripts says about as much as three letters.
        length = sum(map(len, codes)) + 3 * sum(map(len, runs))
        whole = len("".join(query.split())) + 2 * sum(map(len, runs))
        words = _PIECE.findall(query.casefold())
        joined = frozenset([*words, *map("".join, pairwise(words))])
        return cls([re.compile(each, re.IGNORECASE) for each in sources], min(length / max(whole, 1), 1), joined)

    def found_in(self, text: str) -> float:
        """The share of them that the text has."""
        if not self.patterns:
            return 0.0
        text = unicodedata.normalize("NFKC", text)
        return sum(bool(pattern.search(text)) for pattern in self.patterns) / len(self.patterns)

    def name(self, filename: str) -> frozenset[str]:
        """The words of the query that are in the filename, numbers aside."""
        pieces = _PIECE.findall((filename.rpartition(".")[0] or filename).casefold())
        return self.words.intersection(piece for piece in pieces if not piece.isdigit())
