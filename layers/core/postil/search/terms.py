"""Words that must be found as they are written: identifiers, part numbers, and those of scripts without spaces."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

# Korean has spaces, but not before its particles.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_JOINT = "[-‐‑–_./:]"
_RUN = re.compile(f"[{_UNSPACED}]+")
_LETTER = f"[^\\W_{_UNSPACED}]"
_PIECE = re.compile(f"{_LETTER}+")
_TOKEN = re.compile(f"{_LETTER}+(?:{_JOINT}{_LETTER}+)*")
_CODED = re.compile(r"\d|_|[a-z][A-Z]")
_AMOUNT = re.compile(r"\d{1,4}(\.\d+)?")
_MAX_TERMS = 16


def _identifiers(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if 4 <= len(token) <= 80 and _CODED.search(token)]


def _pieces_of(code: str) -> list[str]:
    """Between these, a text may have a separator. `ab1234` does not say where, and `4.12.1` does."""
    return list(code) if code.isalnum() and not code.isdigit() else re.findall(r"\d+|[^\W\d_]+", code)


def with_other_forms(text: str) -> str:
    """For the full-text index and its queries alike.

    The tokenizer cuts `AB-12-34` into pieces that `AB-34-12` has too, keeps `os.path` whole, and cuts Chinese and
    Japanese differently in a query and in a sentence. So they get forms that do not depend on it.
    """
    compounds = [
        pieces
        for token in _identifiers(text)
        if len(pieces := _PIECE.findall(token)) > 1 and not _AMOUNT.fullmatch(token)
    ]
    dotted = (token for token in _TOKEN.findall(text) if re.search(r"_|[^\d][.:]", token))
    parts = [piece for token in dotted for piece in _PIECE.findall(token)]
    pairs = ["".join(pair) for run in _RUN.findall(text) for pair in pairwise(run)]
    return " ".join([text, *map("".join, compounds), *parts, *pairs])


def subject_of(query: str, is_rare: Callable[[str], bool]) -> list[re.Pattern[str]]:
    """The names and rare words of a short question, such as "what did Okonkwo say?". A model knows little of them."""
    words = _PIECE.findall(query)
    rare = [word for at, word in enumerate(words) if len(word) > 3 and ((at and word.istitle()) or is_rare(word))]
    is_the_subject = 4 * sum(map(len, rare)) >= sum(map(len, words))
    return [re.compile(f"(?<!{_LETTER}){word}(?!{_LETTER})", re.I) for word in rare[:_MAX_TERMS] if is_the_subject]


@dataclass(frozen=True)
class Terms:
    """Those of one query."""

    patterns: list[tuple[re.Pattern[str], re.Pattern[str]]]
    """Each on its own; and also as a part of a longer one, as `AB-12` is of `AB-12-B`."""
    is_unspaced: bool
    """Whether the query is mostly Chinese, Japanese or Korean."""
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
        loose = [f"(?:{_JOINT}| )?".join(_pieces_of(code)) for code in codes]
        within = [f"(?<!{_LETTER}){each}(?!{_LETTER})" for each in loose if each]
        sources = [(f"(?<!{_LETTER}{_JOINT}){each}(?!{_JOINT}{_LETTER})", each) for each in within]
        patterns = [
            (re.compile(a, re.I), re.compile(b, re.I))
            for a, b in [*sources, *zip(runs, runs, strict=True)][:_MAX_TERMS]
        ]
        # A character of these scripts says about as much as three letters.
        length = sum(map(len, codes)) + 3 * sum(map(len, runs))
        whole = len("".join(query.split())) + 2 * sum(map(len, runs))
        words = _PIECE.findall(query.casefold())
        joined = frozenset([*words, *map("".join, pairwise(words))])
        return cls(patterns, 6 * sum(map(len, runs)) > whole, min(length / max(whole, 1), 1), joined)

    def found_in(self, text: str) -> float:
        """The share of them that the text has."""
        if not self.patterns:
            return 0.0
        text = unicodedata.normalize("NFKC", text)
        return fmean(1 if alone.search(text) else 0.5 if within.search(text) else 0 for alone, within in self.patterns)

    def name(self, filename: str) -> frozenset[str]:
        """The words of the query that are in the filename, numbers aside."""
        pieces = _PIECE.findall((filename.rpartition(".")[0] or filename).casefold())
        return self.words.intersection(piece for piece in pieces if not piece.isdigit())
